"""The record of one graded submission, stored beside its autograded notebooks.

The gradebook holds the marks. This record holds the reasons. It imports nothing heavy, so that
a thousand records load quickly.
"""

from __future__ import annotations

import json
from typing import TYPE_CHECKING, Any, Literal

import msgspec

from coursekit.errors import CoursekitError
from coursekit.grading.common.files import write_file_atomically
from coursekit.grading.course.layout import Course

if TYPE_CHECKING:
    from coursekit.checks import Verdict

RESULT_FILENAME = "coursekit-result.json"
FORMAT = 2


class CellResult(msgspec.Struct, frozen=True):
    """The automatic mark of one cell that carries points.

    Attributes
    ----------
    points : float or None
        ``None`` where a marker must decide.
    checks : list of dict
        The fields of each ``Verdict``.
    error : str or None
        A sentence on a failure that no verdict explains. It may quote the submission's exception.
    safe_error : str or None
        The same without any text that the submission's code controls.
    hidden : bool
        The cell has hidden tests, so students may see neither its source nor its output.
    hold_reason : str or None
        Why a test's points wait for the instructor's decision. Not for students.
    """

    notebook: str
    name: str
    points: float | None
    max_points: float
    manual: bool = False
    checks: list[dict[str, Any]] = []
    error: str | None = None
    hidden: bool = False
    safe_error: str | None = None
    hold_reason: str | None = None

    @property
    def key(self) -> tuple[str, str]:
        return self.notebook, self.name

    @property
    def verdicts(self) -> list[Verdict]:
        from coursekit.checks import Verdict

        return [Verdict(**fields) for fields in self.checks]


class Result(msgspec.Struct, frozen=True):
    """The outcome of grading one submission.

    Attributes
    ----------
    status : {"graded", "no mark"}
        No mark is not a zero. `cause` says why there is none, and `cells` is empty.
    retry : bool
        The grading machine or the course caused a missing mark, so the next run tries again.
    files : dict
        For each source notebook's name, the submitted file that was graded.
    repairs, warnings : list of str
        Sentences on what the grader repaired, and on what the instructor should review. They may
        quote the submission. `warnings` is stored as ``doubts``.
    unanswered : list of [notebook, cell]
        Answer cells that are still as released.
    changed : list of [notebook, cell]
        Manual marks whose answer had changed since marking, when this was graded. The gradebook's
        ``Mark.stale`` says whether that is still so.
    fingerprint : str
        Of the submission, and of the assignment's tests, points and files. The marks are valid
        while it matches.
    submission_digest : str
        Of the submitted files alone.
    settings_digest : str
        Of the instructor's limits and decisions. ``grade`` regrades when it changes.
    grader_digest : str
        Of coursekit's version and declarations. When it changes, ``grade`` compares the marks.
    pending_changes : list of str
        The marks that the grader of `grader_digest` would change, if the instructor regrades.
    private_files : bool
        Files that students did not receive were readable during the run.
    """

    student: str
    assignment: str
    status: Literal["graded", "no mark"] = "graded"
    cause: str | None = None
    retry: bool = False
    cells: list[CellResult] = []
    files: dict[str, str] = {}
    repairs: list[str] = []
    warnings: list[str] = msgspec.field(default_factory=list, name="doubts")
    unanswered: list[list[str]] = []
    changed: list[list[str]] = []
    seconds: float = 0.0
    fingerprint: str = ""
    submission_digest: str = ""
    settings_digest: str = ""
    grader_digest: str = ""
    pending_changes: list[str] = []
    private_files: bool = True  # format 1 does not record it
    format: int = FORMAT

    @property
    def graded(self) -> bool:
        return self.status == "graded"

    @property
    def points(self) -> float:
        """The points of the test cells."""
        return sum(cell.points or 0.0 for cell in self.cells if not cell.manual)

    @property
    def max_points(self) -> float:
        return sum(cell.max_points for cell in self.cells if not cell.manual)


def save_result(course: Course, result: Result) -> None:
    path = course.get_autograded_directory(result.student, result.assignment) / RESULT_FILENAME
    write_file_atomically(path, json.dumps(msgspec.to_builtins(result)).encode())


def load_result(course: Course, student: str, assignment: str) -> Result | None:
    """The stored result, or ``None`` if there is no readable one."""
    path = course.get_autograded_directory(student, assignment) / RESULT_FILENAME
    try:
        data = json.loads(path.read_bytes())
        if data["format"] > FORMAT:
            raise CoursekitError(f"{path} was written by a newer coursekit: upgrade this one.")
        return msgspec.convert(data, Result)
    except (FileNotFoundError, ValueError, KeyError, TypeError, msgspec.ValidationError):
        return None


def load_results(course: Course, assignment: str) -> dict[str, Result]:
    """The stored results of the students who have submitted, by student id."""
    students = course.list_students(assignment)
    results = (load_result(course, student, assignment) for student in students)
    return {result.student: result for result in results if result}
