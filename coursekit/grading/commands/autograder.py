"""What the scripts of the Gradescope zip run, as root, in Gradescope's directory layout."""

import json
import shutil
from pathlib import Path
from typing import Any

import msgspec

from coursekit.errors import CoursekitError
from coursekit.grading.assignment.loader import load_assignment
from coursekit.grading.assignment.plan import load_plan
from coursekit.grading.commands.grade import GradingSummary, grade_assignment
from coursekit.grading.common.files import write_file_atomically
from coursekit.grading.course.layout import Course
from coursekit.grading.gradescope import package
from coursekit.grading.gradescope.results import RETRY_MESSAGE, format_missing_mark, format_results
from coursekit.grading.reports.redaction import Redactor
from coursekit.grading.results import load_result
from coursekit.grading.storage.gradebook.marks import read_marks
from coursekit.grading.storage.submissions import EXCHANGE_FILENAMES

_BACKENDS = ("landlock", "unprivileged-user")  # gVisor has no Landlock
_STUDENT = "student"


def prepare_autograder(root: Path) -> GradingSummary:
    """Check the packed course, and grade the blank, which fills the caches of the image."""
    course, manifest = _open_package(root)
    if package.compute_plan_digest(load_plan(course, manifest.assignment)) != manifest.plan_digest:
        raise CoursekitError(
            f"The tests of {manifest.assignment} differ from those in your course, whose nbgrader "
            "configuration holds code that the zip cannot carry: set its options to plain values."
        )
    release_directory = course.get_release_directory(manifest.assignment)
    return _grade_directory(course, manifest.assignment, release_directory)


def run_autograder(root: Path) -> GradingSummary:
    """Grade `root`/submission, and write `root`/results/results.json."""
    # This stays if grading raises, or if Gradescope kills it for its time or memory.
    _write_results(root, format_missing_mark(f"Grading did not finish. {RETRY_MESSAGE}"))
    course, manifest = _open_package(root)
    name = manifest.assignment
    summary = _grade_directory(course, name, root / "submission")
    assignment, result = load_assignment(course, name), load_result(course, _STUDENT, name)
    assert result
    marks = read_marks(course, name, _STUDENT).get(_STUDENT, {})
    submission = Redactor(course, assignment).redact_submission(_STUDENT, result, marks)
    hidden_names = {cell.name for cell in result.cells if cell.hidden}
    _write_results(root, format_results(submission, hidden_names))
    return summary


def _open_package(root: Path) -> tuple[Course, package.AutograderManifest]:
    content = (root / "source" / package.MANIFEST_FILENAME).read_bytes()
    # The unprivileged user's only barrier to the course and the results. The probe tests it.
    root.chmod(0o700)
    course = Course(root.resolve() / "source" / package.COURSE_DIRECTORY)
    return course, msgspec.json.decode(content, type=package.AutograderManifest)


def _grade_directory(course: Course, assignment: str, directory: Path) -> GradingSummary:
    for step in ("submitted", "autograded", "feedback"):  # of an earlier run
        shutil.rmtree(course.get_step_directory(step), ignore_errors=True)
    course.gradebook_path.unlink(missing_ok=True)
    shutil.copytree(
        directory,
        course.get_submitted_directory(_STUDENT, assignment),
        symlinks=True,  # a link may lead to the solutions
        ignore=shutil.ignore_patterns(*EXCHANGE_FILENAMES),
    )
    return grade_assignment(course, assignment, jobs=1, sandbox=_BACKENDS)


def _write_results(root: Path, results: dict[str, Any]) -> None:
    write_file_atomically(root / "results" / "results.json", json.dumps(results, indent=1).encode())
