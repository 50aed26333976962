"""``coursekit demo``: the main job, from release to report, on a simulated class."""

import zipfile
from dataclasses import dataclass
from datetime import datetime, timedelta
from itertools import cycle
from pathlib import Path

import nbformat

from coursekit.errors import CoursekitError
from coursekit.grading.assignment.loader import load_assignment
from coursekit.grading.commands.grade import grade_assignment
from coursekit.grading.commands.init import init_course, list_built_in_assignments
from coursekit.grading.commands.mark import mark_answer
from coursekit.grading.commands.simulate import (
    SimulatedStudent,
    fill_answers,
    load_alternative_answers,
    load_simulated_class,
)
from coursekit.grading.course.layout import Course
from coursekit.grading.course.settings import SETTINGS_FILENAME
from coursekit.grading.distribution.handout import write_handout
from coursekit.grading.lms.collect import collect_submissions
from coursekit.grading.lms.export import export_marks
from coursekit.grading.release import release_assignment
from coursekit.grading.reports.feedback import write_feedback
from coursekit.grading.reports.report import write_report
from coursekit.grading.results import Result, load_results

_FIRST_DUE_DATE = datetime(2025, 2, 14, 18)
_SETTINGS = 'timezone = "UTC"\n\n[late]\npercent_per_day = 10\nslip_days = 1\n'
_MARKERS = ("Simulated marker A", "Simulated marker B")


@dataclass(frozen=True)
class DemoRound:
    """One graded assignment. `kinds` says how each student or group was simulated."""

    kinds: dict[str, str]
    results: dict[str, Result]
    report_path: Path
    feedback_path: Path


def create_demo_course(directory: Path, *, whole_course: bool = False) -> Course:
    """Create it in `directory`, or else in directory-2 and so on: a demo may hold manual marks."""
    candidate, number = directory, 1
    while candidate.exists() and (candidate.is_file() or any(candidate.iterdir())):
        number += 1
        candidate = directory.resolve().with_name(f"{directory.resolve().name}-{number}")
    course = init_course(candidate, list_built_in_assignments()[: None if whole_course else 1])
    tables = [_SETTINGS, *["[total]\ndrop_lowest = 1\n"] * whole_course]
    for name in course.list_assignments():
        tables.append(f'[assignments.{name}]\ndue = "{_get_due_date(course, name)}"\n')
    (course.root / SETTINGS_FILENAME).write_text("\n".join(tables), encoding="utf-8")
    return course


def run_demo_round(course: Course, name: str) -> DemoRound:
    release_assignment(course, name)
    students, groups_path = load_simulated_class(name), None
    if not students:
        groups_path = course.root / f"{name}-groups.csv"
        students = _form_groups(course, name, groups_path)
    download_path = course.root / f"{name}-download.zip"
    _write_download(course, name, students, download_path)
    collect_submissions(course, name, download_path, groups=groups_path)
    # These are our own notebooks, so the demo also runs where there is no sandbox.
    summary = grade_assignment(course, name, sandbox=False)
    for student, cause in summary.no_mark.items():
        raise CoursekitError(f"{student} got no mark: {cause}")
    if not groups_path:
        _mark_answers(course, name, students)
    results = load_results(course, name)
    kinds = dict(zip(results, (student.kind for student in students.values()), strict=True))
    feedback_path = course.get_feedback_directory("sim03", name) / f"{name}.html"
    return DemoRound(kinds, results, write_report(course, name), feedback_path)


def finish_demo(course: Course) -> tuple[Path, Path]:
    """Write the exported marks and the handout, and return their paths."""
    export_marks(course, course.root / "marks.csv")
    return course.root / "marks.csv", write_handout(course)


def _get_due_date(course: Course, assignment: str) -> datetime:
    return _FIRST_DUE_DATE + timedelta(weeks=2 * course.list_assignments().index(assignment))


def _form_groups(course: Course, name: str, path: Path) -> dict[str, SimulatedStudent]:
    """Write the first assignment's class as one group for each style, and return the senders."""
    ids, styles = load_simulated_class(course.list_assignments()[0]), load_alternative_answers(name)
    rows = zip(ids, cycle(range(1, len(styles) + 1)))
    path.write_text("username,group\n" + "".join(f"{s},team{n}\n" for s, n in rows), "utf-8")
    cells = load_assignment(course, name).graded_cells
    written = {cell.name: "A simulated answer." for cell in cells if cell.cell_type == "markdown"}
    return {
        student: SimulatedStudent(f"correct, as a group ({style})", style, written)
        for student, style in zip(ids, styles, strict=False)
    }


def _write_download(
    course: Course, name: str, students: dict[str, SimulatedStudent], path: Path
) -> None:
    """Write a zip as Blackboard does."""
    blank = nbformat.read(course.get_release_directory(name) / f"{name}.ipynb", as_version=4)
    with zipfile.ZipFile(path, "w") as archive:
        for number, (student_id, student) in enumerate(students.items(), 1):
            time = _get_due_date(course, name) + timedelta(student.late_days, minutes=-37 * number)
            filename = f"Homework_{student_id}_attempt_{time:%Y-%m-%d-%H-%M-%S}_{name}.ipynb"
            notebook = fill_answers(blank, student.build_answers(name))
            archive.writestr(filename, nbformat.writes(notebook))


def _mark_answers(course: Course, name: str, students: dict[str, SimulatedStudent]) -> None:
    for (student_id, student), marker in zip(students.items(), cycle(_MARKERS)):
        for cell, items in student.rubric.items():
            mark_answer(course, name, student_id, cell, items, marker=marker)
    items = [*students["sim03"].rubric["remedy"], "trend"]
    reason = "Regrade request: the first sentence does give the trend"
    mark_answer(course, name, "sim03", "remedy", items, marker=_MARKERS[1], reason=reason)
    write_feedback(course, name)
