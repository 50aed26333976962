"""Write marks into an LMS's own gradebook file."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass

from coursekit.errors import InputError
from coursekit.grading.common.notes import Notes
from coursekit.grading.course.settings import SETTINGS_FILENAME
from coursekit.grading.course.student import Student
from coursekit.grading.course.students import Students
from coursekit.grading.lms.adapters.protocol import MarkColumn
from coursekit.grading.lms.adapters.registry import get_adapter
from coursekit.grading.lms.matching import RowMatches
from coursekit.grading.lms.roster import Roster
from coursekit.grading.lms.template import (
    find_mark_column,
    is_excused_cell,
    parse_number,
    read_scale,
)
from coursekit.grading.scoring.final_marks import format_mark

EXCUSE_MESSAGE = "{}: excused, which this file cannot say; exempt them in the LMS"
MarkGetter = Callable[[list[str]], float | None]  # takes the ids of one person's records


@dataclass(frozen=True)
class ExportedColumn:
    """`heading` and `maximum` are those of the template's column, if there is a template."""

    name: str
    mark_count: int
    out_of: float
    heading: str = ""
    maximum: float = 0.0


@dataclass(frozen=True)
class MarkSource:
    """The marks of one column. Both functions take the ids of one person's records."""

    get_mark: MarkGetter
    is_excused: Callable[[list[str]], bool] = lambda _: False


class TemplateFiller:
    """Writes marks into the sheet of `roster`, and changes no other student data."""

    def __init__(
        self,
        roster: Roster,
        matches: RowMatches,
        people: list[list[Student]],
        students: Students,
        notes: Notes,
    ) -> None:
        self._roster, self._people, self._students, self._notes = roster, people, students, notes
        self._adapter = get_adapter(roster.lms_name)
        self._row_counts = Counter(s.id for records in matches.values() for s in records)
        exported_ids = {student.id for records in people for student in records}
        self._matches = {
            i: each for i, each in matches.items() if each and each[0].id in exported_ids
        }
        for row in roster.rows:
            if not row.identifiers and any(self._row_counts[s.id] > 1 for s in matches[row.index]):
                self._skip_row(row.index, "Not filled, as several rows have only this name")

    def skip_unattributed_exemptions(self, known_columns: set[int]) -> None:
        """Leave the total empty where an exemption may be from an assignment without a column."""
        roster = self._roster
        columns = set(range(len(roster.sheet.names))) - {*known_columns, *roster.columns.values()}
        for row_index in list(self._matches):
            if any(is_excused_cell(roster, row_index, index) for index in columns):
                self._skip_row(
                    row_index,
                    "No total, as an excused column may be an assignment's; set lms_column for "
                    f"each in {SETTINGS_FILENAME}",
                )

    def _skip_row(self, row_index: int, heading: str) -> None:
        self._notes.add(heading, self._students.get_label(self._matches.pop(row_index)[0].id))

    def fill_columns(
        self, getters: dict[MarkColumn, MarkSource], *, require_all: bool
    ) -> list[ExportedColumn]:
        filename = self._roster.filename
        indexes = {column: find_mark_column(self._roster, column) for column in getters}
        missing = [column for column, index in indexes.items() if index is None]
        if missing and (require_all or len(missing) == len(getters)):
            raise InputError(
                f"{filename} has no column {missing[0].heading!r}: give its heading with --column, "
                f"or as lms_column in {SETTINGS_FILENAME}."
            )
        if len(set(indexes.values()) - {None}) + len(missing) < len(indexes):
            raise InputError(
                f"Two assignments have one column: fix lms_column in {SETTINGS_FILENAME}."
            )
        has_unlisted_marks, filled_columns = False, []
        for column, index in indexes.items():
            if index is None:
                heading = f"No column in {filename}; set lms_column in {SETTINGS_FILENAME}"
                self._notes.add(heading, column.name)
            else:
                filled_columns.append(self._fill_column(column, index, getters[column]))
                has_unlisted_marks |= self._list_marks_without_row(column, getters[column].get_mark)
        row_ids = ([student.id for student in records] for records in self._matches.values())
        row_marks = (source.get_mark(ids) for ids in row_ids for source in getters.values())
        if has_unlisted_marks and all(mark is None for mark in row_marks):
            raise InputError(
                f"{filename} lists none of the students who have a mark: check that it is from "
                "this course and assignment, and give it to `coursekit collect` as --roster."
            )
        return filled_columns

    def _fill_column(
        self, column: MarkColumn, column_index: int, source: MarkSource
    ) -> ExportedColumn:
        roster, scale = self._roster, read_scale(self._roster, column_index)
        if scale.maximum is None:
            heading = f"{roster.filename} states no maximum, so marks are not scaled"
            self._notes.add(heading, column.name)
        maximum = scale.maximum or column.out_of  # a column of 0 points takes extra credit unscaled
        extra_cells, mark_count = self._adapter.get_extra_cells(roster), 0
        for row_index, records in self._matches.items():
            ids, label = [s.id for s in records], self._students.get_label(records[0].id)
            old_text = roster.sheet.cell(row_index, column_index)
            if is_excused_cell(roster, row_index, column_index):
                continue
            if source.is_excused(ids):
                self._excuse_student(column, row_index, column_index, label)
                continue
            if (mark := source.get_mark(ids)) is None:
                continue
            text = format_mark(mark * maximum / column.out_of if column.out_of else mark)
            if self._adapter.caps_marks and float(text) > maximum:
                self._notes.add(f"{column.name}: capped at the maximum", f"{label}: {text}")
                text = format_mark(maximum)
            old_mark = parse_number(roster, old_text)
            if old_mark is not None and abs(old_mark - float(text)) > 0.005:
                heading = f"{column.name}: another mark was replaced"
                self._notes.add(heading, f"{label}: {old_text} by {text}")
            new_cells = extra_cells | {column_index: text.replace(".", scale.decimal_separator)}
            self._write_cells(row_index, new_cells)
            mark_count += 1
        heading = roster.sheet.names[column_index]
        return ExportedColumn(column.name, mark_count, column.out_of, heading, maximum)

    def _excuse_student(
        self, column: MarkColumn, row_index: int, column_index: int, label: str
    ) -> None:
        if not (text := self._adapter.excused_text):
            self._notes.add(EXCUSE_MESSAGE.format(column.name), label)
            return
        if old_text := self._roster.sheet.cell(row_index, column_index):
            self._notes.add(
                f"{column.name}: another mark was replaced", f"{label}: {old_text} by {text}"
            )
        self._write_cells(row_index, {column_index: text})

    def _write_cells(self, row_index: int, values: dict[int, str]) -> None:
        cells = self._roster.sheet.rows[row_index]
        for index, value in values.items():
            cells += [""] * (index + 1 - len(cells))
            cells[index] = value

    def _list_marks_without_row(self, column: MarkColumn, get_mark: MarkGetter) -> bool:
        heading = f"{column.name}: marked, but with no row in {self._roster.filename}"
        for student, *others in self._people:
            ids = [each.id for each in (student, *others)]
            if self._row_counts.keys().isdisjoint(ids) and (mark := get_mark(ids)) is not None:
                points = f"{format_mark(mark)} of {format_mark(column.out_of)}"
                self._notes.add(heading, f"{self._students.get_label(student.id)}: {points}")
        return heading in self._notes
