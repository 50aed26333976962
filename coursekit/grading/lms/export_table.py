"""Build and write the table of an export that has no template."""

import csv
import io
from pathlib import Path

from coursekit._utils.csv import escape_formula
from coursekit.errors import InputError
from coursekit.grading.common.files import (
    write_file_atomically,
)
from coursekit.grading.common.notes import Notes
from coursekit.grading.course.student import Student
from coursekit.grading.lms.adapters.protocol import LmsAdapter, MarkColumn, PersonMarks, Rows
from coursekit.grading.lms.filler import (
    EXCUSE_MESSAGE,
    MarkGetter,
    MarkSource,
)
from coursekit.grading.scoring.final_marks import (
    AssignmentMarks,
    format_mark,
)


def list_ids(records: list[Student]) -> list[str]:
    return [student.id for student in records]


def build_detailed_rows(
    people: list[list[Student]], assignments: list[AssignmentMarks], get_total: MarkGetter
) -> Rows:
    """One row per person: each question's points, then the raw and the final mark."""
    summary = ("raw", "submitted", "days late", "penalty", "final", "out of", "status")
    headings = (f"{m.name}: {x}" for m in assignments for x in (*m.reader.questions, *summary))
    rows = [["student", "name", "email", *headings, "total %"]]
    for records in people:
        ids = list_ids(records)
        row = [ids[0], records[0].name, PersonMarks(records, ()).get_identifier("email")]
        for assignment in assignments:
            row += _build_detailed_cells(assignment, ids)
        rows.append([*row, format_mark(get_total(ids))])
    return rows


def _build_detailed_cells(assignment: AssignmentMarks, ids: list[str]) -> list[str]:
    policy = assignment.policy
    if marks := assignment.get_student_marks(ids):
        mark, status, time = marks.mark, marks.status, marks.mark.lateness.submitted
        cells = [
            *map(format_mark, (*marks.submission.points, mark.raw)),
            time.isoformat(" ", "seconds") if time else "",
            *map(format_mark, (mark.lateness.late_days, mark.penalty, mark.final)),
        ]
        if group := policy.groups.get_group(marks.owner_id):
            status += f"; with {group.name}"
    else:
        cells, status = [""] * (len(policy.cells) + 5), "not submitted"
        if not policy.is_excused(ids) and assignment.list_unclaimed_work(ids):
            status = "no submission is matched yet"
    return [*cells, format_mark(policy.out_of), status + "; excused" * policy.is_excused(ids)]


def build_lms_rows(
    adapter: LmsAdapter,
    people: list[list[Student]],
    getters: dict[MarkColumn, MarkSource],
    notes: Notes,
) -> Rows:
    marked_people = []
    for records in people:
        ids = list_ids(records)
        marks = [
            None if source.is_excused(ids) else format_mark(source.get_mark(ids))
            for source in getters.values()
        ]
        for column, mark in zip(getters, marks, strict=True):
            if mark is None and not adapter.excused_text:
                notes.add(EXCUSE_MESSAGE.format(column.name), records[0].name or ids[0])
        # An empty cell may clear a mark in the LMS.
        if any(marks) or (adapter.excused_text and None in marks):
            marked_people.append(PersonMarks(records, marks))
    if (rows := adapter.build_export_rows(marked_people, list(getters), notes)) is None:
        raise InputError(f"The format {adapter.name} has no upload of marks: choose csv.")
    return rows


def write_csv(path: Path, rows: Rows, adapter: LmsAdapter) -> None:
    buffer = io.StringIO()
    writer = csv.writer(buffer, quoting=adapter.csv_quoting)  # type: ignore[arg-type]
    writer.writerows(map(escape_formula, row) for row in rows)
    write_file_atomically(path, buffer.getvalue().encode(adapter.csv_encoding))
