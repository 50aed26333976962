"""Find the columns of marks in an LMS's gradebook file, and read its numbers."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from coursekit.errors import InputError
from coursekit.grading.course.names import get_short_name, is_title_of
from coursekit.grading.course.settings import Settings
from coursekit.grading.lms.adapters.protocol import MarkColumn
from coursekit.grading.lms.adapters.registry import get_adapter
from coursekit.grading.lms.matching import RowMatches
from coursekit.grading.lms.roster import Roster


@dataclass(frozen=True)
class ColumnScale:
    """A column's maximum points, or None if the file states none, and its decimal separator."""

    maximum: float | None
    decimal_separator: str


def describe_column(assignment: str, assignments: list[str], settings: Settings) -> MarkColumn:
    title = settings.get_assignment(assignment).lms_column
    return MarkColumn(assignment, get_short_name(assignment, assignments), title)


def list_matching_columns(roster: Roster, column: MarkColumn) -> list[int]:
    """The indexes of the headings that spell the column's title, or else its name or short name."""
    get_title = get_adapter(roster.lms_name).get_column_title
    headings = {j: h for j, h in enumerate(roster.sheet.names) if j not in roster.columns.values()}
    if exact_matches := [j for j, heading in headings.items() if heading == column.title != ""]:
        return exact_matches
    for name in [column.title] if column.title else [column.name, column.short_name]:
        if matches := [
            index
            for index, heading in headings.items()
            if is_title_of(get_title(heading), name)
            or (column.title and is_title_of(heading, name))
        ]:
            return matches
    return []


def find_mark_column(roster: Roster, column: MarkColumn) -> int | None:
    """The index of the column to fill. Raises InputError if several match."""
    matches = list_matching_columns(roster, column)
    if len(matches) > 1:
        headings = " and ".join(repr(roster.sheet.names[index]) for index in matches)
        raise InputError(
            f"{roster.filename} has {headings} for {column.name}: name one with --column."
        )
    return matches[0] if matches else get_adapter(roster.lms_name).find_mark_column(roster)


def is_excused_cell(roster: Roster, row_index: int, column_index: int) -> bool:
    text = roster.sheet.cell(row_index, column_index)
    return text.upper() in get_adapter(roster.lms_name).excused_values


def record_exemptions(
    roster: Roster, columns: Sequence[MarkColumn], matches: RowMatches
) -> dict[str, int]:
    """Store who is excused from each assignment that has one column. Return those columns."""
    indexes = {}
    for column in columns:
        if len(candidates := list_matching_columns(roster, column)) == 1:
            indexes[column.name] = candidates[0]
            for row_index, records in matches.items():
                is_excused = is_excused_cell(roster, row_index, candidates[0])
                for student in records:
                    student.update_status(column.name, is_excused=is_excused)
    return indexes


def read_scale(roster: Roster, column_index: int) -> ColumnScale:
    adapter, sheet = get_adapter(roster.lms_name), roster.sheet
    row_index, text = adapter.find_maximum(roster, column_index) or (sheet.header, "")
    maximum = parse_number(roster, text)
    if text and maximum is None:
        cause = f"the column's maximum is {text!r}, not a number: fix it, or give --column"
        raise sheet.error(row_index, cause)
    # Decimals have no trailing zero, so 1,250 is an integer. 33.333 may not be.
    if adapter.uses_digit_grouping and re.fullmatch(r"\d[.,]\d\d[1-9]|\d\d+[.,]\d{3}", text):
        cause = f"the column's maximum is {text!r}, which may have decimals or thousands"
        raise sheet.error(row_index, f"{cause}: give it two decimals, or none, in the LMS")
    has_comma = "," in _remove_grouping(roster, text) or (
        sheet.separator == ";" and "." not in text
    )
    return ColumnScale(maximum, "," if has_comma else ".")


def parse_number(roster: Roster, text: str) -> float | None:
    text = _remove_grouping(roster, text).replace(",", ".")
    return float(text) if re.fullmatch(r"\d{1,9}(\.\d+)?", text) else None


def _remove_grouping(roster: Roster, text: str) -> str:
    if not get_adapter(roster.lms_name).uses_digit_grouping:
        return text
    return re.sub(r"[.,](?=\d{3}(?!\d))", "", text)
