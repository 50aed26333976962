"""coursekit's own tables in the gradebook, and the triggers that log each change of a mark.

nbgrader ignores these tables. Triggers run in the transaction of whichever program writes, so the
log is complete and atomic also for stock nbgrader. They exist for SQLite only.
"""

from collections.abc import Iterator

from sqlalchemy import Column, Connection, Double, Integer, MetaData, String, Table, Text

from coursekit.errors import CoursekitError
from coursekit.grading.storage.gradebook.database import execute_sql

SCHEMA_VERSION = 1

_METADATA = MetaData()
Table(
    "coursekit_mark_change",
    _METADATA,
    Column("id", Integer, primary_key=True),
    Column("student", String(128), index=True),
    *(Column(name, Text) for name in ("assignment", "notebook", "cell", "field", "timestamp")),
    *(Column(name, Double) for name in ("old_value", "new_value")),
    *(Column(name, Text) for name in ("author", "source", "reason")),
)
# Its one row exists only inside a transaction of coursekit, where the triggers read it.
Table("coursekit_origin", _METADATA, *(Column(n, Text) for n in ("author", "source", "reason")))
# `items` is JSON. `points` is their total, or NULL once the manual mark was typed instead.
Table(
    "coursekit_selection",
    _METADATA,
    Column("grade_id", String(32), primary_key=True),
    Column("items", Text),
    Column("points", Double),
)
Table(
    "coursekit_lease",
    _METADATA,
    Column("grade_id", String(32), primary_key=True),
    Column("marker", Text),
    Column("is_prefetch", Integer),
    Column("expires_at", Double),
)
# A copy of source_cell from before this version first wrote to it: see `storage.format1`.
Table(
    "coursekit_format1_cell",
    _METADATA,
    *(Column(name, Text) for name in ("notebook_id", "name", "source")),
)
_VERSION_TABLE = Table("coursekit_version", MetaData(), Column("version", Integer))

# Logs a change for each row of `grades`, a query with the columns that the SELECT names.
INSERT_CHANGES = """
INSERT INTO coursekit_mark_change (student, assignment, notebook, cell, field, old_value,
    new_value, timestamp, author, source, reason)
SELECT s.student_id, a.name, n.name, c.name, '{field}', g.old_value, g.new_value,
    strftime('%Y-%m-%dT%H:%M:%fZ', 'now'), o.author, o.source, o.reason
FROM ({grades}) g
JOIN submitted_notebook sn ON sn.id = g.notebook_id
JOIN submitted_assignment s ON s.id = sn.assignment_id
JOIN assignment a ON a.id = s.assignment_id
JOIN notebook n ON n.id = sn.notebook_id
JOIN base_cell c ON c.id = g.cell_id
LEFT JOIN coursekit_origin o"""
# For each logged field: its column, and its value in the row `{0}`.
_FIELDS = {
    "automatic": ("auto_score", "{0}.auto_score"),
    "manual": ("manual_score", "COALESCE({0}.manual_score, {0}.auto_score)"),
    "extra credit": ("extra_credit", "{0}.extra_credit"),
}


def has_own_tables(db: Connection) -> bool:
    """False for a gradebook that this version of coursekit has only read."""
    if not db.dialect.has_table(db, _VERSION_TABLE.name):
        return False
    version = execute_sql(db, "SELECT MAX(version) FROM coursekit_version").scalar()
    if version not in (None, SCHEMA_VERSION):
        raise CoursekitError(
            f"The gradebook has coursekit's tables in version {version}, expected "
            f"{SCHEMA_VERSION}: use the version of coursekit that wrote it."
        )
    return version is not None


def ensure_own_tables(db: Connection) -> None:
    if has_own_tables(db):
        return
    # This takes the write lock, so that DDL joins the transaction. It fails for an old schema.
    execute_sql(db, "DELETE FROM task_cells WHERE id IS NULL")
    if has_own_tables(db):
        return
    _METADATA.create_all(db)
    execute_sql(
        db, "INSERT INTO coursekit_format1_cell SELECT notebook_id, name, source FROM source_cell"
    )
    for index, trigger in enumerate(_generate_triggers() if db.dialect.name == "sqlite" else ()):
        db.exec_driver_sql(f"CREATE TRIGGER IF NOT EXISTS coursekit_trigger_{index} {trigger}; END")
    _VERSION_TABLE.create(db, checkfirst=True)
    db.execute(_VERSION_TABLE.insert().values(version=SCHEMA_VERSION))


def _generate_triggers() -> Iterator[str]:
    for field, (column, value) in _FIELDS.items():
        old, new = value.format("OLD"), value.format("NEW")
        for event, row, condition, old_value, new_value in (
            ("INSERT", "NEW", f"NEW.{column} IS NOT NULL", "NULL", new),
            (f"UPDATE OF {column}", "NEW", f"OLD.{column} IS NOT NEW.{column}", old, new),
            ("DELETE", "OLD", f"OLD.{column} IS NOT NULL", old, "NULL"),
        ):
            grades = f"""SELECT {row}.notebook_id AS notebook_id, {row}.cell_id AS cell_id,
                {old_value} AS old_value, {new_value} AS new_value"""
            statement = INSERT_CHANGES.format(field=field, grades=grades)
            yield f"AFTER {event} ON grade WHEN {condition} BEGIN {statement}"
    # A manual mark above the cell's maximum counts as that maximum.
    grades = """SELECT notebook_id, cell_id, MIN(manual_score, OLD.max_score) AS old_value,
        MIN(manual_score, NEW.max_score) AS new_value
        FROM grade WHERE cell_id = NEW.id AND old_value != new_value"""
    statement = INSERT_CHANGES.format(field="maximum", grades=grades)
    for table in ("grade_cells", "task_cells"):
        yield f"AFTER UPDATE ON {table} WHEN OLD.max_score != NEW.max_score BEGIN {statement}"
    yield """AFTER UPDATE OF manual_score ON grade BEGIN UPDATE coursekit_selection
        SET points = NULL WHERE grade_id = NEW.id AND points IS NOT NEW.manual_score"""
    yield "AFTER DELETE ON grade BEGIN DELETE FROM coursekit_selection WHERE grade_id = OLD.id"
