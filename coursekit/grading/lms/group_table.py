"""Read the file of ``collect --groups``: a row per student, or a row or a column per group."""

import re
from dataclasses import dataclass
from pathlib import Path

from coursekit.datasets import Sheet, read_sheet
from coursekit.errors import InputError
from coursekit.grading.course.groups import GROUP_WORD, get_group_key
from coursekit.grading.course.names import fold_text, strip_punctuation
from coursekit.grading.course.settings import Settings
from coursekit.grading.lms.adapters.registry import GENERIC_ADAPTER, parse_roster
from coursekit.grading.lms.roster import (
    GROUP_HEADING,
    HEADINGS,
    MISSING_VALUE,
    Roster,
    list_student_rows,
    normalize_headings,
)

_PERSON_ROLES = ("login", "number", "email", "name", "last_name")
_PERSON_HEADING = "|".join(word for role in _PERSON_ROLES for word in HEADINGS[role].split())
_MEMBERS_HEADING = re.compile(
    rf"(?:{GROUP_WORD}|your|first|second|third)?(?:member|partner|mate|mitglied)(?:er|s)?"
    rf"\d?(?:{_PERSON_HEADING})?s?\d?|(?:{_PERSON_HEADING})(?:s|\d(?:{_PERSON_HEADING})?)"
)
_GROUP_NAME = re.compile(rf"{GROUP_WORD}(?:[\W_].*|\d+|[a-z])|\d{{1,2}}|[a-z]")
_NO_GROUP = re.compile(r"none|nogroup|defaultgroup|unassigned")


@dataclass(frozen=True)
class GroupEntry:
    """A row of `sheet` and its `group`, which is empty for a student who works alone.

    `cells` name the members. Without them, the member is the roster's row at `row_index`.
    Unless `is_named`, `group` only joins the cells.
    """

    row_index: int
    group: str
    cells: tuple[str, ...] = ()
    is_named: bool = True


@dataclass(frozen=True)
class GroupTable:
    """`roster` is set if the table has one row per student."""

    sheet: Sheet
    entries: list[GroupEntry]
    roster: Roster | None = None

    @property
    def is_from_lms(self) -> bool:
        """Whether its identifiers were exported, so that none is misspelt."""
        return bool(self.roster and self.roster.lms_name != GENERIC_ADAPTER.name)


def read_group_table(path: Path, settings: Settings, *, encoding: str | None = None) -> GroupTable:
    sheet = read_sheet(path, encoding=encoding)
    if len(sheet.body) > settings.uploads.students:
        raise InputError(
            f"{path.name} has {len(sheet.body):,} rows, over students = "
            f"{settings.uploads.students}: raise that under [uploads] in course.toml."
        )
    # With rows of unequal length, the reader may take the header for a title.
    headers = [i for i in range(sheet.header + 1) if _is_header(sheet.rows[i])]
    if headers:
        sheet.header = headers[-1]
        has_member_columns = any(map(_MEMBERS_HEADING.fullmatch, normalize_headings(sheet)))
        table = _parse_group_rows(sheet) if has_member_columns else _parse_roster(sheet, settings)
    elif len(sheet.names) > 1 and all(_is_group_name(name) for name in sheet.names if name):
        columns = [(j, _clean_name(name)) for j, name in enumerate(sheet.names) if name]
        entries = [GroupEntry(i, n, (sheet.cell(i, j),)) for i in sheet.body for j, n in columns]
        table = GroupTable(sheet, entries)
    else:
        table = _parse_headerless_rows(sheet)
    if not any(entry.group for entry in table.entries):
        raise InputError(f"{path.name} lists no groups: give each student's group in a column.")
    return table


def _is_header(cells: list[str]) -> bool:
    pattern = f"{GROUP_HEADING.pattern}|{_MEMBERS_HEADING.pattern}|{_PERSON_HEADING}"
    # "student1" may be a user name.
    names = (name for name in map(strip_punctuation, cells) if not re.fullmatch(r"\w+\d", name))
    is_numbered = any(re.fullmatch(r"\w+ #?1", cell.strip()) for cell in cells) and all(
        _MEMBERS_HEADING.fullmatch(strip_punctuation(cell)) for cell in cells if cell.strip()
    )
    has_heading = any(re.fullmatch(pattern, name) for name in names)
    return sum(bool(cell.strip()) for cell in cells) > 1 and (is_numbered or has_heading)


def _is_group_name(text: str) -> bool:
    return bool(_GROUP_NAME.fullmatch(fold_text(text)))


def _clean_name(text: str) -> str:
    if MISSING_VALUE.fullmatch(text) or _NO_GROUP.fullmatch(strip_punctuation(text)):
        return ""
    match = re.fullmatch(r"0*(\d+)(?:[.,]0+)?|([A-Za-z])", text)
    return f"Group {match[1] or match[2]}" if match else " ".join(text.split())


def _parse_roster(sheet: Sheet, settings: Settings) -> GroupTable:
    roster = parse_roster(sheet, settings)
    headings = normalize_headings(sheet)
    columns = [j for j in roster.group_columns if any(sheet.cell(r.index, j) for r in roster.rows)]
    columns = [j for j in columns if re.search(GROUP_WORD, headings[j])] or columns
    columns = [j for j in columns if re.fullmatch(f"{GROUP_WORD}name", headings[j])] or columns
    if len(columns) != 1:
        names = " and ".join(repr(sheet.names[j]) for j in columns)
        cause = f"{names} may each hold the groups: keep one" if names else ""
        raise sheet.error(sheet.header, cause or "no column holds the groups: name one Group")
    entries = [GroupEntry(r.index, _clean_name(sheet.cell(r.index, *columns))) for r in roster.rows]
    table = GroupTable(sheet, entries, roster)
    for entry in entries:
        if re.fullmatch(r"#.*[!?]", text := sheet.cell(entry.row_index, *columns)):
            raise sheet.error(entry.row_index, f"its group is the error {text}: fix the formula")
    listed_rows = {row.index for row in roster.rows}
    for index in () if table.is_from_lms else list_student_rows(sheet):
        if index not in listed_rows and sheet.cell(index, *columns) not in ("", *sheet.names):
            raise sheet.error(index, "it has a group but no student: name one, or remove the row")
    keys = [get_group_key(entry.group) for entry in entries if entry.group]
    blank = next((entry for entry in entries if not sheet.cell(entry.row_index, *columns)), None)
    if blank and entries[0].group and len(set(keys)) == len(keys) and not table.is_from_lms:
        cause = "its group is empty, as under a merged cell: repeat the group's name, or write none"
        raise sheet.error(blank.row_index, cause)
    return table


def _parse_group_rows(sheet: Sheet) -> GroupTable:
    headings = normalize_headings(sheet)
    name_columns = [j for j, heading in enumerate(headings) if GROUP_HEADING.fullmatch(heading)]
    if not name_columns and headings[0] == "name" and headings[1].endswith("s"):
        name_columns = [0]
    pattern = re.compile(f"{_MEMBERS_HEADING.pattern}|{_PERSON_HEADING}|")
    other_columns = {j for j, heading in enumerate(headings) if not pattern.fullmatch(heading)}
    other_columns |= {j for j, heading in enumerate(headings) if heading in ("id", "number")}
    entries = []
    for index in list_student_rows(sheet):
        if sheet.rows[index] == sheet.rows[sheet.header]:
            continue
        columns = sorted(set(range(len(sheet.rows[index]))) - other_columns - {*name_columns})
        cells = [sheet.cell(index, j) for j in columns]
        name = sheet.cell(index, name_columns[0]) if name_columns else ""
        if name_columns and not name and len(list(filter(None, cells))) == 1:
            raise sheet.error(index, "its group is empty: write the group's name, or none")
        entries.append(_create_entry(index, name, cells))
    return GroupTable(sheet, entries)


def _parse_headerless_rows(sheet: Sheet) -> GroupTable:
    """Lines such as ``ada, bob``, ``Team 1, ada, bob``, ``ada, Team 1`` or ``Owls: ada, bob``."""
    entries = []
    for index, row in enumerate(sheet.rows):
        if not (cells := [text for j in range(len(row)) if (text := sheet.cell(index, j))]):
            continue
        name, colon, first_member = cells[0].partition(":")
        if colon:
            cells[0] = first_member.strip()
        elif len(cells) > 1 and (name := next(filter(_is_group_name, cells), "")):
            cells.remove(name)
        elif _is_group_name(cells[0]):
            raise sheet.error(index, f"{cells[0]!r} has no members: put them on its line")
        else:
            name = ""
        entries.append(_create_entry(index, name, cells))
    return GroupTable(sheet, entries)


def _create_entry(row_index: int, name: str, cells: list[str]) -> GroupEntry:
    cells = [cell for cell in cells if not MISSING_VALUE.fullmatch(cell)]
    group = _clean_name(name.strip()) if name else " + ".join(sorted(cells, key=fold_text))
    return GroupEntry(row_index, group, tuple(cells), bool(name))
