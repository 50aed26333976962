"""Save the mark of one answer as a whole: its rubric items or typed points, and its comment."""

from collections.abc import Sequence

import msgspec

from coursekit.errors import InputError
from coursekit.grading.assignment.model import Assignment, CellKey
from coursekit.grading.course.layout import Course
from coursekit.grading.storage.autograded import compute_work_version, read_graded_cells
from coursekit.grading.storage.gradebook.database import execute_sql, update_row
from coursekit.grading.storage.gradebook.edits import parse_points
from coursekit.grading.storage.gradebook.history import (
    ChangeOrigin,
    log_unchanged_mark,
    open_logged_transaction,
)
from coursekit.grading.storage.gradebook.marks import (
    Mark,
    build_marks,
    encode_items,
    lock_marks,
    select_cell_rows,
)
from coursekit.grading.storage.gradebook.rescoring import refresh_rubrics
from coursekit.grading.storage.rubrics import Rubric, RubricItem


class ReasonRequiredError(InputError):
    """The edit corrects a mark, and gives no reason."""


class Decision(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """What a marker decides about an answer. A rescore does not change it.

    Attributes
    ----------
    item_ids : frozenset of str, or None
        None if the rubric was not used. An empty set means that no item applies.
    points : str
        Typed points, which count instead of the items' total, or "".
    """

    item_ids: frozenset[str] | None = None
    points: str = ""
    comment: str = ""

    @classmethod
    def from_mark(cls, mark: Mark) -> "Decision":
        item_ids = None if mark.items is None else frozenset(item.id for item in mark.items)
        points = _format_points(mark.manual if mark.is_typed else None)
        return cls(item_ids, points, mark.manual_comment or "")


class SaveOutcome(msgspec.Struct, frozen=True):
    """`is_saved` is False if another marker has changed the answer. `mark` is the stored one."""

    is_saved: bool
    mark: Mark


def save_decision(
    course: Course,
    assignment: Assignment,
    key: CellKey,
    student: str,
    decision: Decision,
    origin: ChangeOrigin,
    *,
    previous: Decision | None = None,
    work_version: str | None = None,
) -> SaveOutcome:
    """Store `decision` unless the stored one differs from `previous`. Repeating it is harmless.

    The mark is flagged as stale if `work_version` is not that of the student's current work.
    None skips either check.
    """
    name = assignment.name
    with lock_marks(course, name):
        rubric = refresh_rubrics(course, assignment)[key]
        typed_points = parse_points(decision.points, rubric.max_points)
        decision = msgspec.structs.replace(decision, points=_format_points(typed_points))
        cells = read_graded_cells(course, assignment, key[0], student)
        current_version = compute_work_version(course, assignment, student, cells)
        is_outdated = work_version not in (None, current_version)
        with open_logged_transaction(course, origin) as db:
            rows = [r for r in select_cell_rows(db, name, student) if (r.notebook, r.cell) == key]
            if not (grade_id := next((row.grade_id for row in rows if row.grade_id), None)):
                raise InputError(
                    f"The gradebook has no cell {key[1]!r} for this submission: run "
                    f"`coursekit grade {name}`, and retry."
                )
            mark = build_marks(rows)[student][key]
            stored = Decision.from_mark(mark)
            if previous is not None and stored not in (previous, decision):
                return SaveOutcome(False, mark)
            is_changed = (stored.item_ids, stored.points) != (decision.item_ids, decision.points)
            if is_changed and mark.manual is not None and not (mark.stale or origin.reason):
                raise ReasonRequiredError("This answer has a mark: give a reason to change it.")

            items = _resolve_items(rubric, mark.items or (), decision.item_ids or frozenset())
            total = rubric.compute_points(items) if typed_points is None else None
            points = total if typed_points is None else typed_points
            if points is None or (typed_points is None and decision.item_ids is None):
                raise InputError("The answer has no mark: select rubric items, or type points.")
            update_row(db, "grade", grade_id, manual_score=points, needs_manual_grade=is_outdated)
            execute_sql(db, "DELETE FROM coursekit_selection WHERE grade_id = :id", id=grade_id)
            if decision.item_ids is not None:
                statement = "INSERT INTO coursekit_selection VALUES (:id, :items, :total)"
                execute_sql(db, statement, id=grade_id, items=encode_items(items), total=total)
            for row in (row for row in rows if row.comment_id):
                update_row(db, "comment", row.comment_id, manual_comment=decision.comment or None)
            if points == mark.manual and (is_changed or (mark.stale and not is_outdated)):
                log_unchanged_mark(db, grade_id)
            return SaveOutcome(True, build_marks(select_cell_rows(db, name, student))[student][key])


def _resolve_items(
    rubric: Rubric, stored_items: Sequence[RubricItem], item_ids: frozenset[str]
) -> tuple[RubricItem, ...]:
    items = {item.id: item for item in (*stored_items, *rubric.items)}
    if unknown_ids := item_ids - items.keys():
        raise InputError(f"The rubric has no item {min(unknown_ids)!r}: select the items again.")
    return rubric.refresh_items(items[item_id] for item_id in item_ids)


def _format_points(points: float | None) -> str:
    return "" if points is None else f"{points:.10f}".rstrip("0").rstrip(".")
