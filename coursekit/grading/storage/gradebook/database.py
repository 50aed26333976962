"""Open the gradebook, and run the few kinds of statement that all its users need."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache
from pathlib import Path
from typing import Any
from uuid import uuid4

from sqlalchemy import Connection, Engine, NullPool, create_engine, make_url, text
from sqlalchemy.exc import DBAPIError

from coursekit.errors import CoursekitError
from coursekit.grading.course.layout import Course

_parse_statement = lru_cache(maxsize=128)(text)


@contextmanager
def open_transaction(course: Course) -> Iterator[Connection]:
    """A connection whose changes are committed together or not at all. Creates the gradebook."""
    engine = _get_engine(course.db_url, str(course.root))
    try:
        with engine.begin() as db:
            if not engine.dialect.has_table(db, "alembic_version"):
                _create_schema(db)
            yield db
    except DBAPIError as error:
        raise CoursekitError(
            f"Cannot use the gradebook ({error.orig}): close the program that locks it, run "
            "`nbgrader db upgrade` if its schema is old, or restore it from a backup."
        ) from error


@lru_cache(maxsize=8)
def _get_engine(db_url: str, course_root: str) -> Engine:
    url = make_url(db_url)
    if url.get_backend_name() != "sqlite":
        return create_engine(url)
    url = url.set(database=str(Path(course_root, url.database or "")))
    # No connection stays open between transactions, so a fork never inherits one.
    return create_engine(url, poolclass=NullPool, connect_args={"timeout": 60})


def _create_schema(db: Connection) -> None:
    """As nbgrader's ``Gradebook`` does, but without the alembic command on the PATH."""
    from alembic.migration import MigrationContext
    from alembic.script import ScriptDirectory
    from nbgrader.api import Base
    from nbgrader.dbutil import ALEMBIC_DIR

    Base.metadata.create_all(db)
    MigrationContext.configure(db).stamp(ScriptDirectory(ALEMBIC_DIR), "head")


def execute_sql(db: Connection, statement: str, /, **parameters: Any) -> Any:
    return db.execute(_parse_statement(statement), parameters)


def execute_many(db: Connection, statement: str, parameter_sets: list[dict[str, Any]]) -> None:
    if parameter_sets:
        db.execute(_parse_statement(statement), parameter_sets)


def insert_rows(db: Connection, table: str, rows: list[dict[str, Any]]) -> list[str]:
    """Insert rows with equal columns, and return their ids, which are new unless given."""
    rows = [{"id": uuid4().hex} | row for row in rows]
    if rows:
        columns, placeholders = ", ".join(rows[0]), ", ".join(f":{name}" for name in rows[0])
        execute_many(db, f"INSERT INTO {table} ({columns}) VALUES ({placeholders})", rows)
    return [row["id"] for row in rows]


def update_row(db: Connection, table: str, row_id: str, /, **columns: Any) -> None:
    assignments = ", ".join(f"{name} = :{name}" for name in columns)
    execute_sql(db, f"UPDATE {table} SET {assignments} WHERE id = :id", id=row_id, **columns)


def ensure_row(db: Connection, table: str, key: dict[str, Any], /, **columns: Any) -> str:
    """The id of the row that matches `key`. A missing row is inserted, with `columns`."""
    condition = " AND ".join(f"{name} = :{name}" for name in key)
    row_id = execute_sql(db, f"SELECT id FROM {table} WHERE {condition}", **key).scalar()
    return insert_rows(db, table, [key | columns])[0] if row_id is None else row_id


def upsert_row(db: Connection, table: str, key: dict[str, Any], /, **columns: Any) -> str:
    """Like :func:`ensure_row`, but an existing row gets `columns` too."""
    row_id = ensure_row(db, table, key, **columns)
    update_row(db, table, row_id, **columns)
    return row_id
