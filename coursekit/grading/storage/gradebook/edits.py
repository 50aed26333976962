"""Save a marker's edit of one field, with optimistic concurrency control.

An edit names its submission and cell, so one page can edit any number of submissions.
"""

import re
from typing import Literal

import msgspec

from coursekit._utils.messages import format_value
from coursekit.errors import InputError
from coursekit.grading.assignment.loader import load_assignment
from coursekit.grading.course.layout import Course
from coursekit.grading.storage.autograded import compute_work_version, read_graded_cells
from coursekit.grading.storage.gradebook.database import execute_sql, open_transaction, update_row
from coursekit.grading.storage.gradebook.history import (
    ChangeOrigin,
    get_login_name,
    open_logged_transaction,
)
from coursekit.grading.storage.gradebook.marks import lock_marks, select_cell_rows

FieldValue = float | str | None

_COLUMNS = {"points": "manual_score", "extra_credit": "extra_credit", "comment": "manual_comment"}
# A comma before three digits may separate thousands, and "2/3" may mean 2 out of 3.
_DECIMAL = re.compile(r"\d{1,6}\.?|\d{0,6}(?:\.\d+|,\d{1,2})", re.ASCII)
_SELECT_SUBMISSION = """
SELECT a.name, n.name, s.student_id FROM submitted_notebook sn
JOIN notebook n ON n.id = sn.notebook_id
JOIN submitted_assignment s ON s.id = sn.assignment_id
JOIN assignment a ON a.id = s.assignment_id
WHERE sn.id = :id"""


class MarkEdit(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """One field as a marker typed it.

    Attributes
    ----------
    submission_id : str
        The gradebook's id of the submitted notebook.
    text : str
        An empty text clears the field.
    previous_value : float, str or None
        The stored value that the page showed.
    work_version : str
        ``compute_work_version`` of the submission that the page showed.
    reason : str
        For the log of mark changes.
    """

    submission_id: str
    cell: str
    field: Literal["points", "extra_credit", "comment"]
    text: str
    previous_value: FieldValue
    work_version: str
    reason: str = ""


class EditOutcome(msgspec.Struct, frozen=True):
    """The field's state after an edit.

    Attributes
    ----------
    is_saved : bool
        False if another marker has changed the field. `value` is then that marker's.
    is_stale : bool
        The cell's manual mark is for an earlier version of the answer.
    is_page_outdated : bool
        The student's work has changed since the page was rendered.
    """

    is_saved: bool
    value: FieldValue
    is_stale: bool
    is_page_outdated: bool


def parse_points(text: str, max_points: float | None = None) -> float | None:
    """A decimal number from 0 to `max_points`, with a point or a comma, or None for no text.

    >>> parse_points("0,5"), parse_points(" 2.50 ", 3), parse_points("")
    (0.5, 2.5, None)
    """
    if not (text := text.strip()):
        return None
    if not _DECIMAL.fullmatch(text):
        raise InputError(f"{format_value(text)} is not a number of points: type one such as 0.5.")
    points = float(text.replace(",", "."))
    if max_points is not None and points > max_points:
        raise InputError(
            f"{text} is above the maximum of {max_points:g}: enter the excess as extra credit."
        )
    return points


def save_edit(course: Course, edit: MarkEdit, marker: str = "") -> EditOutcome:
    """Store the field unless another marker has changed it. Repeating an edit is harmless.

    Only an edit of the points, on a page that shows the current work, clears ``Mark.stale``.
    """
    with open_transaction(course) as db:
        submission = execute_sql(db, _SELECT_SUBMISSION, id=edit.submission_id).first()
    if submission is None:
        raise InputError(f"The gradebook has no submission {edit.submission_id}: reload the page.")
    assignment_name, notebook, student = submission
    assignment = load_assignment(course, assignment_name)
    origin = ChangeOrigin("formgrader", edit.reason.strip(), marker or get_login_name())
    with lock_marks(course, assignment_name), open_logged_transaction(course, origin) as db:
        cells = read_graded_cells(course, assignment, notebook, student)
        is_outdated = edit.work_version != compute_work_version(course, assignment, student, cells)
        is_comment = edit.field == "comment"
        rows = [
            row
            for row in select_cell_rows(db, assignment_name, student)
            if (row.notebook, row.cell) == (notebook, edit.cell)
        ]
        row = next((row for row in rows if (row.comment_id if is_comment else row.grade_id)), None)
        if row is None:
            raise InputError(
                f"The gradebook has no cell {edit.cell!r} for this submission: run "
                f"`coursekit grade {assignment_name}`, and retry."
            )
        is_stale = any(row.manual_score is not None and row.needs_manual_grade for row in rows)
        column = _COLUMNS[edit.field]
        stored_value = getattr(row, column)
        value: FieldValue
        if is_comment:
            value, stored_value = edit.text or None, stored_value or None
        else:
            value = parse_points(edit.text, row.max_points if edit.field == "points" else None)
        if stored_value not in (edit.previous_value, value):
            return EditOutcome(False, stored_value, is_stale, is_outdated)

        changes: dict[str, FieldValue] = {column: value}
        if edit.field == "points":
            is_stale = value is not None and is_outdated
            is_pending = value is None and row.auto_score is None
            changes["needs_manual_grade"] = is_stale or is_pending
        table, row_id = ("comment", row.comment_id) if is_comment else ("grade", row.grade_id)
        update_row(db, table, row_id, **changes)
    return EditOutcome(True, value, is_stale, is_outdated)
