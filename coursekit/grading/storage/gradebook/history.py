"""The log of mark changes: attribute a transaction's changes, and read them back."""

import getpass
import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field
from datetime import datetime
from typing import Literal

from sqlalchemy import Connection

from coursekit.grading.assignment.model import CellKey
from coursekit.grading.course.layout import Course
from coursekit.grading.storage.gradebook.database import execute_sql, open_transaction
from coursekit.grading.storage.gradebook.schema import (
    INSERT_CHANGES,
    ensure_own_tables,
    has_own_tables,
)

ChangeSource = Literal["grade", "source", "formgrader", "mark", "rubric", "nbgrader"]


def get_login_name() -> str:
    """The hub's user, or else the operating system's."""
    try:
        return os.environ.get("JUPYTERHUB_USER") or getpass.getuser()
    except (KeyError, OSError):  # a container's uid may have no name
        return ""


@dataclass(frozen=True)
class ChangeOrigin:
    """What the log records about each mark that a transaction changes."""

    source: ChangeSource
    reason: str = ""
    author: str = field(default_factory=get_login_name)


@dataclass(frozen=True)
class MarkChange:
    """One entry of the log.

    Attributes
    ----------
    timestamp : datetime
        In UTC.
    field : {"automatic", "manual", "extra credit", "maximum"}
        "maximum" means that a new maximum of the cell changed what its manual mark counts as.
    old_value, new_value : float or None
        None for no mark. For "manual", the automatic mark stands in for an absent manual one.
    author : str
        Empty if `source` is "nbgrader", which stands for any program other than coursekit.
    """

    timestamp: datetime
    assignment: str
    notebook: str
    cell: str
    field: Literal["automatic", "manual", "extra credit", "maximum"]
    old_value: float | None
    new_value: float | None
    author: str
    source: ChangeSource
    reason: str


@contextmanager
def open_logged_transaction(course: Course, origin: ChangeOrigin) -> Iterator[Connection]:
    """A write transaction whose changes of marks are logged with `origin`."""
    with open_transaction(course) as db:
        ensure_own_tables(db)
        statement = "INSERT INTO coursekit_origin VALUES (:author, :source, :reason)"
        execute_sql(db, statement, **asdict(origin))
        yield db
        execute_sql(db, "DELETE FROM coursekit_origin")


def log_unchanged_mark(db: Connection, grade_id: str) -> None:
    """Log a marker's decision that leaves the manual points equal, which no trigger sees."""
    if db.dialect.name == "sqlite":
        grades = """SELECT notebook_id, cell_id, manual_score AS old_value,
            manual_score AS new_value FROM grade WHERE id = :id"""
        execute_sql(db, INSERT_CHANGES.format(field="manual", grades=grades), id=grade_id)


def read_mark_history(
    course: Course, student: str, assignment: str | None = None
) -> list[MarkChange]:
    """A student's changes in one assignment or in all, oldest first."""
    statement = """SELECT timestamp, assignment, notebook, cell, field, old_value, new_value,
        COALESCE(author, ''), COALESCE(source, 'nbgrader'), COALESCE(reason, '')
    FROM coursekit_mark_change WHERE student = :student ORDER BY id"""
    with open_transaction(course) as db:
        rows = execute_sql(db, statement, student=student).all() if has_own_tables(db) else []
    changes = (MarkChange(datetime.fromisoformat(row[0]), *row[1:]) for row in rows)
    return [change for change in changes if assignment in (None, change.assignment)]


def read_markers(course: Course, assignment: str) -> dict[tuple[str, CellKey], str]:
    """Who last decided each manual mark, by student and cell. A rescore is no decision."""
    statement = """SELECT student, notebook, cell, COALESCE(author, '') FROM coursekit_mark_change
    WHERE assignment = :name AND field = 'manual' AND COALESCE(source, '') != 'rubric'
    ORDER BY id"""
    with open_transaction(course) as db:
        rows = execute_sql(db, statement, name=assignment).all() if has_own_tables(db) else []
    return {(student, (notebook, cell)): author for student, notebook, cell, author in rows}
