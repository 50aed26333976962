"""Each student's work and feedback, embedded in the report.

JupyterLab shows an HTML file in a sandboxed frame, whose requests carry no login cookie. So a plain
click there can show only what the page itself holds.
"""

import os
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import quote

from coursekit.grading.assignment.model import Assignment, CellKey
from coursekit.grading.course.layout import Course
from coursekit.grading.reports.content import ContentRenderer
from coursekit.grading.reports.redaction import Redactor, StudentSubmission
from coursekit.grading.results import Result
from coursekit.grading.storage.autograded import list_student_files
from coursekit.grading.storage.gradebook.marks import Mark

# Shared equally by the class.
MAX_TEXT_CHARACTERS = 30_000_000
MAX_IMAGE_CHARACTERS = 10_000_000
MAX_FILE_LINKS = 20


@dataclass(frozen=True)
class StudentCard:
    """`submission` is None before grading. `links` has relative URLs, by path in the course."""

    student: str
    submission: StudentSubmission | None
    links: dict[str, str]
    renderer: ContentRenderer


def generate_student_cards(
    course: Course,
    assignment: Assignment,
    results: Mapping[str, Result],
    marks: Mapping[str, Mapping[CellKey, Mark]],
    void_keys: Collection[CellKey],
    report_path: Path,
) -> Iterator[StudentCard]:
    """One card at a time, so that memory holds only one student's notebooks."""
    name, redactor = assignment.name, Redactor(course, assignment, void_keys)
    students, report_directory = course.list_students(name), report_path.resolve().parent
    for student in students:
        submission = None
        if student in results or student in marks:
            submission = redactor.redact_submission(
                student, results.get(student), marks.get(student, {})
            )
        paths = sorted(course.get_feedback_directory(student, name).glob("*.html"))[:1]
        paths += list_student_files(course, name, student).values()
        links = {
            os.path.relpath(path, course.root): _format_url(path, report_directory)
            for path in paths[:MAX_FILE_LINKS]
        }
        renderer = ContentRenderer([course.get_submitted_directory(student, name)])
        renderer.limit_budgets(
            MAX_TEXT_CHARACTERS // len(students), MAX_IMAGE_CHARACTERS // len(students)
        )
        yield StudentCard(student, submission, links, renderer)


def _format_url(path: Path, directory: Path) -> str:
    if path.anchor != directory.anchor:  # another drive on Windows
        return path.as_uri()
    return quote(Path(os.path.relpath(path, directory)).as_posix(), errors="replace")
