"""Keep the gradebook's notebooks and cells equal to the assignment's, with no mark lost."""

import json

from sqlalchemy import Connection

from coursekit.errors import CoursekitError
from coursekit.grading.assignment.loader import load_assignment
from coursekit.grading.assignment.model import AssignmentNotebook, CellKey
from coursekit.grading.course.layout import Course
from coursekit.grading.storage.gradebook.database import (
    ensure_row,
    execute_sql,
    insert_rows,
    open_transaction,
    upsert_row,
)
from coursekit.grading.storage.gradebook.history import ChangeOrigin, open_logged_transaction

# For each flag of a cell's nbgrader metadata: its type in base_cell, and that type's own table.
_CELL_TABLES = {
    "grade": ("GradeCell", "grade_cells"),
    "solution": ("SolutionCell", "solution_cells"),
    "task": ("TaskCell", "task_cells"),
}
_SELECT_MARKED_STUDENTS = """
SELECT s.student_id FROM submitted_assignment s
JOIN submitted_notebook n ON n.assignment_id = s.id
WHERE n.id IN (
    SELECT notebook_id FROM grade
    WHERE cell_id = :id AND (manual_score IS NOT NULL OR extra_credit IS NOT NULL)
    UNION SELECT notebook_id FROM comment WHERE cell_id = :id AND manual_comment != '')
ORDER BY 1"""


def sync_assignment(course: Course, assignment: str, reason: str = "") -> None:
    """Make the gradebook's assignment match the source, also when it has submissions."""
    notebooks = load_assignment(course, assignment).notebooks
    origin = ChangeOrigin("source", reason or "The source notebook changed.")
    with open_logged_transaction(course, origin) as db:
        course_id = ensure_row(db, "course", {"id": course.course_id or "default_course"})
        assignment_id = ensure_row(db, "assignment", {"name": assignment}, course_id=course_id)
        current_ids = {_sync_notebook(db, assignment_id, notebook) for notebook in notebooks}
        statement = "SELECT id FROM notebook WHERE assignment_id = :id"
        for row_id in set(execute_sql(db, statement, id=assignment_id).scalars()) - current_ids:
            _delete_obsolete_cells(db, row_id, set())
            execute_sql(db, "DELETE FROM submitted_notebook WHERE notebook_id = :id", id=row_id)
            execute_sql(db, "DELETE FROM notebook WHERE id = :id", id=row_id)
        add_missing_rows(db, "assignment_id", assignment_id)


def read_format1_sources(course: Course, assignment: str) -> dict[CellKey, str]:
    """The text of each cell as coursekit 0.1.0 last stored it."""
    with open_transaction(course) as db:
        has_copy = db.dialect.has_table(db, "coursekit_format1_cell")
        statement = f"""SELECT n.name, c.name, c.source
        FROM {"coursekit_format1_cell" if has_copy else "source_cell"} c
        JOIN notebook n ON n.id = c.notebook_id
        JOIN assignment a ON a.id = n.assignment_id WHERE a.name = :name"""
        rows = execute_sql(db, statement, name=assignment)
        return {(notebook, name): source for notebook, name, source in rows}


def _sync_notebook(db: Connection, assignment_id: str, notebook: AssignmentNotebook) -> str:
    kernelspec = json.dumps(notebook.metadata.get("kernelspec", {}))
    key = {"name": notebook.name, "assignment_id": assignment_id}
    notebook_id = upsert_row(db, "notebook", key, kernelspec=kernelspec)
    current_ids = set()
    for cell in (cell for cell in notebook.cells if cell.name):
        flags, key = cell.metadata["nbgrader"], {"name": cell.name, "notebook_id": notebook_id}
        columns = {
            "cell_type": cell.cell_type,
            "locked": cell.is_locked,
            "source": cell.grading_source,
            "checksum": flags.get("checksum"),
        }
        current_ids.add(upsert_row(db, "source_cell", key, **columns))
        for flag, (base_type, table) in _CELL_TABLES.items():
            if not flags.get(flag):
                continue
            row_key = {"id": ensure_row(db, "base_cell", key | {"type": base_type})}
            current_ids.add(row_key["id"])
            if flag == "solution":
                ensure_row(db, table, row_key)
            else:
                upsert_row(db, table, row_key, max_score=cell.max_points, cell_type=cell.cell_type)
    _delete_obsolete_cells(db, notebook_id, current_ids)
    return notebook_id


def _delete_obsolete_cells(db: Connection, notebook_id: str, current_ids: set[str]) -> None:
    def list_obsolete_rows(table: str) -> list[tuple[str, str]]:
        statement = f"SELECT id, name FROM {table} WHERE notebook_id = :id"
        rows = execute_sql(db, statement, id=notebook_id)
        return [(row_id, name) for row_id, name in rows if row_id not in current_ids]

    for row_id, _ in list_obsolete_rows("source_cell"):
        execute_sql(db, "DELETE FROM source_cell WHERE id = :id", id=row_id)
    for row_id, name in list_obsolete_rows("base_cell"):
        if students := execute_sql(db, _SELECT_MARKED_STUDENTS, id=row_id).scalars().all():
            examples = ", ".join(students[:5]) + ", ..." * (len(students) > 5)
            raise CoursekitError(
                f"The cell {name!r} is no longer in the source, but has manual marks or comments "
                f"(of {examples}): restore the cell's id and its notebook's name, "
                "or clear those in formgrader."
            )
        for table in ("grade", "comment"):
            execute_sql(db, f"DELETE FROM {table} WHERE cell_id = :id", id=row_id)
        for table in (*(table for _, table in _CELL_TABLES.values()), "base_cell"):
            execute_sql(db, f"DELETE FROM {table} WHERE id = :id", id=row_id)


def add_missing_rows(db: Connection, column: str, value: str) -> None:
    """Give the submissions with `value` in `column` a row for each notebook, mark and comment.

    Formgrader expects them all.
    """
    statement = f"""
    SELECT s.id AS assignment_id, n.id AS notebook_id FROM submitted_assignment s
    JOIN notebook n ON n.assignment_id = s.assignment_id
    WHERE s.{column} = :value AND NOT EXISTS (
        SELECT 1 FROM submitted_notebook WHERE notebook_id = n.id AND assignment_id = s.id)"""
    rows = execute_sql(db, statement, value=value).mappings()
    insert_rows(db, "submitted_notebook", [{**row, "flagged": False} for row in rows])
    for table, base_type, defaults in (
        ("grade", "GradeCell", {"needs_manual_grade": True}),
        ("comment", "SolutionCell", {}),
    ):
        statement = f"""
        SELECT sn.id AS notebook_id, c.id AS cell_id FROM submitted_assignment s
        JOIN notebook n ON n.assignment_id = s.assignment_id
        JOIN submitted_notebook sn ON sn.notebook_id = n.id AND sn.assignment_id = s.id
        JOIN base_cell c ON c.notebook_id = n.id AND c.type IN (:type, 'TaskCell')
        WHERE s.{column} = :value AND NOT EXISTS (
            SELECT 1 FROM {table} WHERE cell_id = c.id AND notebook_id = sn.id)"""
        rows = execute_sql(db, statement, value=value, type=base_type).mappings()
        insert_rows(db, table, [{**row, **defaults} for row in rows])
