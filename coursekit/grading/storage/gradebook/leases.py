"""Give each marker other answers, through leases in the gradebook, which all servers share.

An answer's id is that of its row in the table ``grade``. It is random, so neither it nor the order
by it reveals the student.
"""

import time
from collections.abc import Collection
from typing import Any

from sqlalchemy import Connection

from coursekit.errors import InputError
from coursekit.grading.assignment.model import CellKey
from coursekit.grading.storage.gradebook.database import execute_many, execute_sql
from coursekit.grading.storage.gradebook.schema import ensure_own_tables

LEASE_SECONDS = 150

_QUESTION_GRADES = """
FROM assignment a
JOIN notebook n ON n.assignment_id = a.id AND a.name = :assignment AND n.name = :notebook
JOIN base_cell c ON c.notebook_id = n.id AND c.name = :cell
JOIN grade g ON g.cell_id = c.id"""
_STUDENT_JOINS = """
JOIN submitted_notebook sn ON sn.id = g.notebook_id
JOIN submitted_assignment s ON s.id = sn.assignment_id"""
# Unmarked, or marked before a resubmission. A blank answer has an automatic zero.
_IS_PENDING = """(COALESCE(g.manual_score, g.auto_score) IS NULL
    OR (g.manual_score IS NOT NULL AND g.needs_manual_grade))"""


def _query_question(
    db: Connection, statement: str, assignment: str, key: CellKey, **parameters: Any
) -> Any:
    return execute_sql(
        db, statement, assignment=assignment, notebook=key[0], cell=key[1], **parameters
    )


def count_answers(db: Connection, assignment: str, key: CellKey) -> tuple[int, int]:
    """The number of finished answers, and of all."""
    statement = f"SELECT COUNT(CASE WHEN NOT {_IS_PENDING} THEN 1 END), COUNT(*) {_QUESTION_GRADES}"
    return tuple(_query_question(db, statement, assignment, key).one())


def list_answers(db: Connection, assignment: str, key: CellKey) -> list[Any]:
    statement = f"""SELECT g.id, s.student_id, COALESCE(g.manual_score, g.auto_score) AS points,
    {_IS_PENDING} AS is_pending {_QUESTION_GRADES} {_STUDENT_JOINS} ORDER BY g.id"""
    return _query_question(db, statement, assignment, key).all()


def find_answer(db: Connection, assignment: str, key: CellKey, answer_id: str) -> tuple[str, int]:
    """The answer's student, and its number in the question's order."""
    statement = f"""SELECT s.student_id,
    (SELECT COUNT(*) FROM grade WHERE cell_id = c.id AND id <= g.id)
    {_QUESTION_GRADES} {_STUDENT_JOINS} WHERE g.id = :id"""
    if row := _query_question(db, statement, assignment, key, id=answer_id).first():
        return tuple(row)
    raise InputError(f"The gradebook has no answer {answer_id!r} to {key[1]!r}: reload the page.")


def lease_answers(
    db: Connection,
    assignment: str,
    key: CellKey,
    marker: str,
    current_id: str | None = None,
    skipped_ids: Collection[str] = (),
) -> tuple[list[str], list[str]]:
    """Replace the marker's leases with up to two: the answer to show, and one to prefetch.

    `current_id` comes first if it is still available. Once no answer is free, another marker's
    prefetched one is taken over. Returns the ids, and the other markers at this question.
    """
    ensure_own_tables(db)
    now = time.time()
    # This first write takes the database's lock, so that two markers never read the same state.
    execute_sql(db, "DELETE FROM coursekit_lease WHERE expires_at < :now", now=now)
    statement = f"""SELECT g.id, l.marker, l.is_prefetch {_QUESTION_GRADES}
    LEFT JOIN coursekit_lease l ON l.grade_id = g.id WHERE {_IS_PENDING}"""
    rows = _query_question(db, statement, assignment, key).all()
    other_markers = sorted({owner for _, owner, _ in rows} - {None, marker})
    owner_ranks: dict[str | None, int] = {marker: 0, None: 1}
    ranked = sorted(
        (answer_id != current_id, owner_ranks.get(owner, 2), bool(is_prefetch), answer_id, owner)
        for answer_id, owner, is_prefetch in rows
        if answer_id not in skipped_ids and (owner in owner_ranks or is_prefetch)
    )
    ids = [answer_id for *_, answer_id, _ in ranked[:1]]
    ids += [answer_id for *_, answer_id, owner in ranked[1:2] if owner in owner_ranks]
    execute_sql(db, "DELETE FROM coursekit_lease WHERE marker = :marker", marker=marker)
    leases = [
        {"id": answer_id, "marker": marker, "is_prefetch": index, "expiry": now + LEASE_SECONDS}
        for index, answer_id in enumerate(ids)
    ]
    execute_many(db, "DELETE FROM coursekit_lease WHERE grade_id = :id", leases)
    statement = "INSERT INTO coursekit_lease VALUES (:id, :marker, :is_prefetch, :expiry)"
    execute_many(db, statement, leases)
    return ids, other_markers
