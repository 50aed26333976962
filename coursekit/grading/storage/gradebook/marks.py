"""Read the marks and comments of a class, and record the automatic marks of one submission."""

from collections import defaultdict
from collections.abc import Collection
from contextlib import AbstractContextManager
from dataclasses import dataclass
from datetime import datetime
from functools import lru_cache
from typing import Any

import msgspec
from sqlalchemy import Connection

from coursekit.grading.assignment.model import CellKey
from coursekit.grading.course.layout import Course
from coursekit.grading.results import Result
from coursekit.grading.storage.gradebook.cells import add_missing_rows
from coursekit.grading.storage.gradebook.database import (
    ensure_row,
    execute_many,
    execute_sql,
    open_transaction,
    upsert_row,
)
from coursekit.grading.storage.gradebook.history import ChangeOrigin, open_logged_transaction
from coursekit.grading.storage.gradebook.schema import has_own_tables
from coursekit.grading.storage.rubrics import RubricItem

# Each cell of each submission. A graded answer has one row for its mark and one for its comment.
# The joins follow the gradebook's indexes.
_SELECT_CELLS = """
SELECT s.student_id, n.name AS notebook, c.name AS cell, g.id AS grade_id, m.id AS comment_id,
    g.auto_score, g.manual_score, g.extra_credit, g.needs_manual_grade,
    COALESCE(gc.max_score, tc.max_score) AS max_points, m.manual_comment, m.auto_comment,
    x.items AS selected_items, x.points AS selected_points
FROM assignment a
JOIN submitted_assignment s ON s.assignment_id = a.id
JOIN notebook n ON n.assignment_id = a.id
JOIN submitted_notebook sn ON sn.notebook_id = n.id AND sn.assignment_id = s.id
JOIN base_cell c ON c.notebook_id = n.id
LEFT JOIN grade_cells gc ON gc.id = c.id
LEFT JOIN task_cells tc ON tc.id = c.id
LEFT JOIN grade g ON g.cell_id = c.id AND g.notebook_id = sn.id
LEFT JOIN comment m ON m.cell_id = c.id AND m.notebook_id = sn.id
LEFT JOIN {selections} x ON x.grade_id = g.id
WHERE a.name = :assignment"""
_NO_SELECTIONS = "(SELECT '' AS grade_id, NULL AS items, NULL AS points)"
# The database evaluates the CASE, so it respects a manual mark that is saved concurrently.
_UPDATE_AUTO_SCORE = """
UPDATE grade SET auto_score = :points, needs_manual_grade = CASE
    WHEN manual_score IS NULL THEN :is_pending ELSE needs_manual_grade OR :is_changed END
WHERE id = :id"""


@dataclass(frozen=True)
class Mark:
    """What the gradebook holds for one cell of one submission.

    `max_points` is ``None`` for an answer cell without points, which has only a comment.
    `stale` means that the answer has changed since it got its manual mark. `items` are the
    selected rubric items, or ``None`` if the rubric was not used. `is_typed` means that `manual`
    was typed, so that it is independent of `items`.
    """

    auto: float | None = None
    manual: float | None = None
    extra: float | None = None
    max_points: float | None = None
    manual_comment: str | None = None
    auto_comment: str | None = None
    stale: bool = False
    items: tuple[RubricItem, ...] | None = None
    is_typed: bool = False

    @property
    def comment(self) -> str | None:
        return self.manual_comment or self.auto_comment

    @property
    def score(self) -> float | None:
        """The points that count, or ``None`` if unmarked. Only `extra` exceeds `max_points`."""
        points = self.auto if self.manual is None else self.manual
        if points is None:
            return None
        if self.max_points is not None:
            points = min(points, self.max_points)
        return points + (self.extra or 0.0)


def encode_items(items: tuple[RubricItem, ...]) -> str:
    """A selection holds copies of its items, so that it outlasts their definitions."""
    return msgspec.json.encode(items).decode()


@lru_cache(maxsize=1024)
def decode_items(text: str) -> tuple[RubricItem, ...]:
    return msgspec.json.decode(text, type=tuple[RubricItem, ...])


def lock_marks(course: Course, assignment: str) -> AbstractContextManager[None]:
    """Exclude markers' saves while a submission's flags and autograded notebooks disagree."""
    return course.acquire_lock(f"{assignment}.marks")


def select_cell_rows(db: Connection, assignment: str, student: str | None) -> list[Any]:
    statement = _SELECT_CELLS if student is None else f"{_SELECT_CELLS} AND s.student_id = :student"
    selections = "coursekit_selection" if has_own_tables(db) else _NO_SELECTIONS
    statement = statement.format(selections=selections)
    return execute_sql(db, statement, assignment=assignment, student=student).all()


def read_marks(
    course: Course, assignment: str, student: str | None = None
) -> dict[str, dict[CellKey, Mark]]:
    """The current marks and comments of all students, or of one, by student and cell."""
    with open_transaction(course) as db:
        return build_marks(select_cell_rows(db, assignment, student))


def build_marks(rows: list[Any]) -> dict[str, dict[CellKey, Mark]]:
    columns: dict[str, dict[CellKey, dict[str, Any]]] = defaultdict(lambda: defaultdict(dict))
    for row in rows:
        fields = columns[row.student_id][row.notebook, row.cell]
        if row.comment_id:
            fields.update(manual_comment=row.manual_comment, auto_comment=row.auto_comment)
        if row.max_points is not None:
            fields.update(auto=row.auto_score, manual=row.manual_score, extra=row.extra_credit)
            fields["max_points"] = row.max_points
        if row.manual_score is not None:
            fields["stale"] = bool(row.needs_manual_grade)
            fields["items"] = row.selected_items and decode_items(row.selected_items)
            fields["is_typed"] = row.manual_score != row.selected_points
    return {
        student_id: {key: Mark(**fields) for key, fields in cells.items()}
        for student_id, cells in columns.items()
    }


def list_recorded_students(course: Course, assignment: str, *, flagged: bool = False) -> set[str]:
    """The students with a submission in the gradebook, or only those flagged in formgrader."""
    statement = """SELECT s.student_id FROM submitted_assignment s
    JOIN assignment a ON s.assignment_id = a.id WHERE a.name = :name"""
    if flagged:
        statement += " AND s.id IN (SELECT assignment_id FROM submitted_notebook WHERE flagged)"
    with open_transaction(course) as db:
        return set(execute_sql(db, statement, name=assignment).scalars())


def has_due_date(course: Course, assignment: str) -> bool:
    """Whether a due date was set in formgrader."""
    statement = "SELECT duedate FROM assignment WHERE name = :name"
    with open_transaction(course) as db:
        return bool(execute_sql(db, statement, name=assignment).scalar())


def record_result(
    course: Course,
    result: Result,
    *,
    name: str = "",
    timestamp: datetime | None = None,
    changed: Collection[CellKey] = (),
    reason: str = "",
) -> None:
    """Save a result in one transaction. Manual marks and comments are never modified.

    Manual marks of the `changed` cells are flagged until a marker confirms them. A result
    without a mark adds no submission, and clears the automatic marks of an earlier one.
    """
    points_by_key = {cell.key: cell.points for cell in result.cells}
    grades, comments = [], []
    with open_logged_transaction(course, ChangeOrigin("grade", reason)) as db:
        if result.graded:
            _add_submission(db, result, name, timestamp)
        for row in select_cell_rows(db, result.assignment, result.student):
            key = (row.notebook, row.cell)
            if row.grade_id:
                points = points_by_key.get(key)
                flags = {"is_pending": points is None, "is_changed": key in changed}
                grades.append({"id": row.grade_id, "points": points, **flags})
            if row.comment_id:
                text = "No response." if list(key) in result.unanswered else None
                comments.append({"id": row.comment_id, "text": text})
        execute_many(db, _UPDATE_AUTO_SCORE, grades)
        execute_many(db, "UPDATE comment SET auto_comment = :text WHERE id = :id", comments)


def _add_submission(db: Connection, result: Result, name: str, timestamp: datetime | None) -> None:
    ensure_row(db, "student", {"id": result.student})
    if name and name != result.student:  # formgrader lists students by name
        # `nbgrader export` quotes nothing, so a comma in a name would shift the row's columns.
        last, _, first = (part.replace(",", "").strip() for part in name[:128].partition(","))
        statement = """UPDATE student SET last_name = :last, first_name = :first
        WHERE id = :id AND last_name IS NULL AND first_name IS NULL"""
        execute_sql(db, statement, id=result.student, last=last, first=first)
    assignment_id = ensure_row(db, "assignment", {"name": result.assignment})
    key = {"assignment_id": assignment_id, "student_id": result.student}
    timestamp_text = timestamp and timestamp.isoformat(" ", "microseconds")
    submission_id = upsert_row(db, "submitted_assignment", key, timestamp=timestamp_text)
    add_missing_rows(db, "id", submission_id)
