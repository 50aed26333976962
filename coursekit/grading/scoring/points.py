"""The points of each submission in the gradebook, and whether they are final."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property

from coursekit.grading.assignment.model import CellKey
from coursekit.grading.assignment.plan import load_plan
from coursekit.grading.common.notes import format_count
from coursekit.grading.course.layout import Course
from coursekit.grading.results import Result, load_result
from coursekit.grading.scoring.policy import AssignmentPolicy
from coursekit.grading.scoring.tally import Tally, compute_tally
from coursekit.grading.storage.gradebook.marks import Mark, list_recorded_students, read_marks
from coursekit.grading.storage.validity import ResultValidator


@dataclass
class SubmissionPoints:
    """The points of the cells that are not void.

    Attributes
    ----------
    tally : Tally
        All of it is pending if the submission has no valid result.
    remarks : list of str
        Why points are pending.
    issues : list of (str, str)
        The heading and the detail of each thing that the instructor must decide.
    """

    points: list[float | None]
    tally: Tally
    is_graded: bool = False
    has_stale_mark: bool = False
    remarks: list[str] = field(default_factory=list)
    issues: list[tuple[str, str]] = field(default_factory=list)


class PointsReader:
    """Reads submissions on demand. With `partial`, unmarked written answers count as 0."""

    def __init__(self, course: Course, policy: AssignmentPolicy, *, partial: bool) -> None:
        self._course, self._policy, self._partial = course, policy, partial
        self._name, self._cells = policy.name, policy.cells
        has_one_notebook = len({cell.notebook for cell in policy.graded_cells}) == 1
        self.questions = [c.name if has_one_notebook else "/".join(c.key) for c in self._cells]
        self.submitted_ids = set(course.list_students(self._name))
        self._class_marks: Mapping[str, Mapping[CellKey, Mark]] | None = None
        self._points: dict[str, SubmissionPoints] = {}

    @cached_property
    def recorded_ids(self) -> set[str]:
        """Stock nbgrader's marks count even if their directory has left submitted/."""
        return list_recorded_students(self._course, self._name)

    @cached_property
    def _validator(self) -> ResultValidator:
        return ResultValidator(self._course, load_plan(self._course, self._name))

    def preload_class(self) -> None:
        """Read all marks in one query, in place of one query per submission."""
        self._class_marks = read_marks(self._course, self._name)

    def get_points(self, owner_id: str) -> SubmissionPoints:
        if owner_id not in self._points:
            self._points[owner_id] = self._read_points(owner_id)
        return self._points[owner_id]

    def _read_points(self, owner_id: str) -> SubmissionPoints:
        course, name, cells = self._course, self._name, self._cells
        class_marks = self._class_marks or read_marks(course, name, owner_id)
        marks = class_marks.get(owner_id, {})
        result = load_result(course, owner_id, name) if owner_id in self.submitted_ids else None
        cell_marks = [marks.get(cell.key, Mark()) for cell in cells]
        record = SubmissionPoints([None] * len(cells), compute_tally(cells, {}))
        if result:
            is_outdated = not self._validator.is_valid(result)
        else:  # stock nbgrader stores marks, but no result
            is_outdated = [m.max_points for m in cell_marks] != [c.max_points for c in cells]
        if is_outdated:
            record.remarks.append("changed since grading" if result or marks else "not graded yet")
            record.issues.append((f"not graded, or outdated: run `coursekit grade {name}`", ""))
        elif result and not result.graded:
            record.remarks.append(f"no mark: {result.cause}")
            record.issues.append(("no mark, left empty", result.cause or ""))
        else:
            points = [mark.score for mark in cell_marks]
            record = SubmissionPoints(points, compute_tally(cells, marks), is_graded=True)
            self._review_pending_cells(record, result)
            self._review_manual_marks(record, cell_marks)
        return record

    def _review_pending_cells(self, record: SubmissionPoints, result: Result | None) -> None:
        reasons = {cell.key: cell.hold_reason for cell in result.cells} if result else {}
        held_cells = [
            f"{question}: {reasons.get(cell.key) or 'it has no points'}"
            for cell, question, score in zip(
                self._cells, self.questions, record.points, strict=True
            )
            if score is None and (cell.role == "test" or reasons.get(cell.key))
        ]
        record.issues += (("tests held for your decision, left empty", x) for x in held_cells)
        if held_cells:
            record.remarks.append(f"{format_count(len(held_cells), 'test')} held")
        if unmarked_count := record.points.count(None) - len(held_cells):
            answers = format_count(unmarked_count, "answer")
            record.remarks.append(f"{answers} not marked yet")
            action = "counted as 0" if self._partial else "left empty (--partial counts 0)"
            record.issues.append((f"answers not marked yet, {action}", answers))
        if self._partial and not held_cells:
            record.tally = Tally(record.tally.earned, record.tally.possible)

    def _review_manual_marks(self, record: SubmissionPoints, cell_marks: list[Mark]) -> None:
        for question, mark in zip(self.questions, cell_marks, strict=True):
            if (mark.manual or 0) > (mark.max_points or 0):
                record.issues.append(("a manual mark was capped at its maximum", question))
            if mark.stale:
                record.has_stale_mark = True
                record.issues.append(("marked before the answer changed", question))
