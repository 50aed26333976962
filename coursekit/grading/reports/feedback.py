"""Write one self-contained feedback page per student."""

import filecmp
import logging
from collections.abc import Iterable, Mapping
from pathlib import Path

from coursekit._utils.progress import track_progress
from coursekit.errors import CoursekitError
from coursekit.grading.assignment.loader import load_assignment
from coursekit.grading.assignment.model import CellKey
from coursekit.grading.common.files import write_file_atomically
from coursekit.grading.course.layout import Course
from coursekit.grading.course.students import load_students
from coursekit.grading.reports.content import ContentRenderer
from coursekit.grading.reports.redaction import Redactor
from coursekit.grading.reports.templates import render_template
from coursekit.grading.results import RESULT_FILENAME, load_result
from coursekit.grading.scoring.final_marks import CourseMarks
from coursekit.grading.scoring.rubric_sync import sync_required_rubrics
from coursekit.grading.storage.attempts import list_refused_files
from coursekit.grading.storage.gradebook.marks import Mark, read_marks
from coursekit.grading.storage.submissions import read_exchange_files

logger = logging.getLogger(__name__)


class FeedbackWriter:
    """Writes the feedback pages of an assignment. One instance serves the whole class."""

    def __init__(self, course: Course, assignment: str) -> None:
        self._course, self._assignment = course, load_assignment(course, assignment)
        self._students = load_students(course)
        self.final_marks = CourseMarks(course, self._students).get_assignment(assignment)
        self._redactor = Redactor(course, self._assignment, self.final_marks.policy.void_keys)

    def write(self, student: str, marks: Mapping[CellKey, Mark] | None = None) -> dict[str, Path]:
        """Write the pages of a submission, and return them by id. There are none before grading.

        A group has a page for each member, and one that they share. `marks` are read from the
        gradebook unless they are given.
        """
        course, name = self._course, self._assignment.name
        if marks is None:
            marks = read_marks(course, name, student).get(student, {})
        result = load_result(course, student, name)
        if result is None and not marks:
            return {}
        submission = self._redactor.redact_submission(student, result, marks)
        directories = [
            course.get_submitted_directory(student, name),
            course.get_release_directory(name),
        ]
        refused_files = [] if submission.is_graded else list_refused_files(course, student, name)
        group, pages = self.final_marks.policy.groups.get_group(student), {}
        for recipient in [group.id, *group.member_ids] if group else [student]:
            page = render_template(
                "feedback.html",
                title=self._assignment.title,
                student_label=self._students.get_label(recipient),
                group_label=group and self._students.get_submission_label(student, name),
                is_shared=bool(group and recipient == group.id),
                submission=submission,
                final_mark=self.final_marks.compute_final_mark(recipient, submission.total),
                refused_files=refused_files,
                renderer=ContentRenderer(directories),
            )
            pages[recipient] = self._save_page(recipient, page)
        return pages

    def _save_page(self, student: str, page: bytes) -> Path:
        course, name = self._course, self._assignment.name
        directory = course.get_feedback_directory(student, name)
        autograded_directory = course.get_autograded_directory(student, name)
        page_name = f"{self._assignment.notebooks[0].name}.html"
        # nbgrader's release_feedback reads the graded attempt's exchange files beside the page.
        files = {page_name: page} | read_exchange_files(autograded_directory)
        if "submission_secret.txt" in files:
            # fetch_feedback requests a page under the name of each submitted notebook.
            notebooks = course.get_submitted_directory(student, name).glob("*.ipynb")
            files |= {f"{path.stem}.html": page for path in notebooks}
        for filename, content in files.items():
            write_file_atomically(directory / filename, content)
        origins = (autograded_directory, course.get_source_directory(name))
        for path in list(directory.rglob("*")):
            relative_path = path.relative_to(directory)
            if str(relative_path) not in files and _is_obsolete(path, relative_path, origins):
                logger.info("Removing %s, which students must not receive.", path)
                path.unlink(missing_ok=True)
        return directory / page_name


def _is_obsolete(path: Path, relative_path: Path, origins: Iterable[Path]) -> bool:
    """An earlier page, or a possibly private file that nbgrader's generate_feedback copied.

    Any other file is a marker's own, such as an annotated PDF.
    """
    if not path.is_file():
        return False
    if str(relative_path) in (RESULT_FILENAME, f"{path.stem}.html"):
        return True
    originals = (origin / relative_path for origin in origins)
    return any(other.is_file() and filecmp.cmp(path, other, shallow=False) for other in originals)


def write_feedback(
    course: Course, assignment: str, students: Iterable[str] | None = None
) -> dict[str, Path]:
    """Rebuild feedback from the current marks and comments. Returns each student's page."""
    sync_required_rubrics(course, [assignment])
    writer, marks = FeedbackWriter(course, assignment), read_marks(course, assignment)
    students = course.list_students(assignment) if students is None else list(students)
    policy = writer.final_marks.policy
    # A penalty may fall on the student whose extension is misspelt.
    penalties = (policy.get_lateness(student).penalty_percent for student in students)
    if policy.problems or any(penalties):
        writer.final_marks.validate_rules()
    pages: dict[str, Path] = {}
    for student in track_progress(students, label="Feedback", unit="page"):
        pages |= writer.write(student, marks.get(student, {}))
    if not pages:
        raise CoursekitError(f"Nothing is graded yet: run `coursekit grade {assignment}` first.")
    return pages
