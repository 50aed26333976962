"""Class lists: an LMS's gradebook file, or the instructor's own table."""

import re
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import datetime, tzinfo
from functools import cached_property

from coursekit.datasets import Sheet
from coursekit.grading.course.groups import GROUP_WORD, get_group_slug
from coursekit.grading.course.names import (
    are_names_compatible,
    fold_text,
    get_name_key,
    strip_punctuation,
)
from coursekit.grading.course.student import LOCAL_KINDS, Identifiers
from coursekit.grading.lms.times import infer_day_first, parse_time

# Headings by column role, without case and punctuation. The first one that is present is used.
HEADINGS = {
    "login": "sisloginid username login loginid user netid benutzername anmeldename "
    "nomdutilisateur nombredeusuario gebruikersnaam userid id studentid",
    "number": "sisuserid studentnumber studentno idnumber studentid matrikelnummer number id",
    "lms": "lmsuserid lmsid",
    "email": "email emailaddress mail emailadresse",
    "name": "fullname name studentname student",
    "first_name": "firstname givenname first vorname prénom nombre voornaam",
    "last_name": "lastname surname familyname last nachname nom apellido apellidos achternaam",
    "section": "section group",
    "time": "submittedat submitted submissiontime submissiondate datesubmitted timesubmitted "
    "lastmodifiedsubmission",
    "unspecified_time": "timestamp time datetime date",  # may be the time of enrollment
}
# Every other role is a kind of identifier. One that ends in ":" is scoped to the assignment.
DESCRIPTIVE_ROLES = {"name", "first_name", "last_name", "section", "time", "unspecified_time"}
MISSING_VALUE = re.compile(r"[-–—?`.]*|#?n/a|null|nan|#.*[!?]", re.I)
GROUP_HEADING = re.compile(
    rf"(?:project|lab|homework|hw|assignment|submission)?{GROUP_WORD}n?"
    r"(?:name|number|no|nr|nummer|id|code)?"
)
_SUMMARY_LABEL = re.compile(
    r"(?i:(?:(?:grand|class) )?(?:totals?|totaal|totale|gesamt|summe|average|mean|median|count)"
    r"(?: students)?|(?-i:Sum|SUM))(?: ?:? ?\(?\d+(?: \w+)?\)?|:)?"
)


@dataclass
class RosterRow:
    """One student's row. `index` is its position in the sheet.

    Attributes
    ----------
    status : dict
        Fields of `AssignmentStatus` that the row states.
    pseudonym : str
        The name that the LMS shows during anonymous marking.
    """

    index: int
    name: str
    section: str
    identifiers: Identifiers
    status: dict[str, object] = field(default_factory=dict)
    pseudonym: str = ""
    is_test_account: bool = False

    @property
    def is_unlinked(self) -> bool:
        """Whether it has only a GitHub account, which may be that of any other row's student."""
        return not self.name and self.identifiers.keys() == {"github"}

    def get_identifiers(self, assignment: str) -> Identifiers:
        return {k + assignment * k.endswith(":"): value for k, value in self.identifiers.items()}


@dataclass
class Roster:
    """A class list. `columns` has the column index of each role, and `lms_name` its adapter.

    `group_columns` are the indexes of the columns that may name submission groups.
    """

    filename: str
    sheet: Sheet
    lms_name: str
    columns: dict[str, int]
    rows: list[RosterRow]
    group_columns: list[int] = field(default_factory=list)

    @property
    def used_headings(self) -> list[str]:
        indexes = (index for role, index in self.columns.items() if role != "unspecified_time")
        return [self.sheet.names[index] for index in sorted(set(indexes))]

    @cached_property
    def _groups_by_key(self) -> dict[str, dict[tuple[int, str], list[int]]]:
        """For each group's slug, the row indexes of each column and spelling."""
        groups: dict[str, dict[tuple[int, str], list[int]]] = defaultdict(dict)
        for row in self.rows:
            for column in self.group_columns:
                if key := get_group_slug(name := self.sheet.cell(row.index, column)):
                    groups[key].setdefault((column, name), []).append(row.index)
        return dict(groups)

    def find_group(self, name: str) -> tuple[str, list[int]] | None:
        """The spelling and the row indexes of the one group that a download calls `name`."""
        matches = self._groups_by_key.get(get_group_slug(name), {})
        if len({tuple(rows) for rows in matches.values()}) != 1:
            return None
        (_, spelling), rows = next(iter(matches.items()))
        return spelling, rows

    def confirms_name(self, row: RosterRow, name: str) -> bool:
        """Whether `name`, from a download, is the student of `row` and not a group."""
        if row.pseudonym and strip_punctuation(name) in ("", strip_punctuation(row.pseudonym)):
            return True
        if row.name:
            return are_names_compatible(name, row.name)
        return get_group_slug(name) not in self._groups_by_key

    def read_times(self, zone: tzinfo | None) -> dict[int, datetime]:
        """The submission times, by row index."""
        if "time" not in self.columns:
            return {}
        texts = {row.index: self.sheet.cell(row.index, self.columns["time"]) for row in self.rows}
        return parse_time_cells(self.sheet, texts, zone)


def parse_time_cells(
    sheet: Sheet, texts: Mapping[int, str], zone: tzinfo | None
) -> dict[int, datetime]:
    """Parse the non-empty `texts` of one column, by row index."""
    day_first, times = infer_day_first(texts.values()), {}
    for index, text in texts.items():
        try:
            if not MISSING_VALUE.fullmatch(text):
                times[index] = parse_time(text, zone, day_first=day_first)
        except (ValueError, OverflowError) as error:
            cause = f"cannot parse the time {text!r} ({error}): write it as 2030-02-01 23:59"
            raise sheet.error(index, cause) from error
    return times


def normalize_headings(sheet: Sheet) -> list[str]:
    return [strip_punctuation(name) for name in sheet.names]


def find_columns(
    sheet: Sheet, known_columns: Mapping[str, int], headings_by_role: Mapping[str, str]
) -> dict[str, int]:
    """Extend `known_columns` with the roles that a heading identifies."""
    names, columns = normalize_headings(sheet), dict(known_columns)
    for role, headings in headings_by_role.items():
        for heading in headings.split():
            indexes = [j for j, n in enumerate(names) if n == heading and j not in columns.values()]
            if role in columns or not indexes:
                continue
            first, *others = indexes
            if any(sheet.cell(i, j) != sheet.cell(i, first) for j in others for i in sheet.body):
                cause = f"two columns have the heading {sheet.names[first]!r}: remove one"
                raise sheet.error(sheet.header, cause)
            columns[role] = first
    return columns


def list_student_rows(sheet: Sheet) -> list[int]:
    """The indexes of the rows below the header, without final ones such as ``Total, 25``."""
    indexes = sheet.body
    while indexes:
        cells = (sheet.cell(indexes[-1], j) for j in range(len(sheet.rows[indexes[-1]])))
        label, *values = filter(None, cells)
        has_text = any(not re.fullmatch(r"[\d\W]+(?: students| groups)?|=.*", v) for v in values)
        if has_text or not _SUMMARY_LABEL.fullmatch(label):
            break
        indexes.pop()
    return indexes


def parse_rows(sheet: Sheet, columns: dict[str, int], *, require_id: bool) -> list[RosterRow]:
    """The rows that have an identifier or, unless `require_id`, a name."""
    names = sheet.names
    rows = [_parse_row(sheet, names, index, columns) for index in list_student_rows(sheet)]
    students = [row for row in rows if row and (row.identifiers or (row.name and not require_id))]
    _validate_unique_identifiers(sheet, students)
    return students


def _parse_row(
    sheet: Sheet, headings: list[str], index: int, columns: dict[str, int]
) -> RosterRow | None:
    if any(sheet.cell(index, j) for j in range(len(headings), len(sheet.rows[index]))):
        raise sheet.error(index, "it has more cells than the header: quote names that have commas")
    cells = {role: sheet.cell(index, column) for role, column in columns.items()}
    if all(cells[role] == headings[column] for role, column in columns.items()):
        return None  # a repeated header, where two lists were concatenated
    identifiers = {
        kind: _parse_identifier(sheet, index, kind, text.removeprefix("#"))  # as in Brightspace
        for kind, text in cells.items()
        if kind not in DESCRIPTIVE_ROLES and not MISSING_VALUE.fullmatch(text) and text != "#"
    }
    name = cells.get("name", "")
    if not name or ("first_name" in columns and "last_name" not in columns):
        name = f"{cells.get('first_name', '')} {cells.get('last_name') or name}".strip()
    if not identifiers and MISSING_VALUE.fullmatch(name):
        return None
    return RosterRow(index, name, cells.get("section", ""), identifiers)


def _parse_identifier(sheet: Sheet, index: int, kind: str, text: str) -> str:
    text = fold_text(text) if text.isdigit() else text  # full-width digits
    text = re.sub(r'^="(.*)"$|^\'(\d+)$|^(\d+)[.,]0{1,2}$', r"\1\2\3", text)  # by spreadsheets
    if re.fullmatch(r"\d(?:[.,]\d+)?E\+\d+", text, re.I):
        cause = f"a spreadsheet has rounded the id {text}: use the file as it was downloaded"
        raise sheet.error(index, cause)
    if re.fullmatch(r"\d{1,3}(?:[,.'\s]\d{3})+", text):
        return re.sub(r"\D", "", text)
    if kind in (*LOCAL_KINDS, "github"):
        return text
    # An LMS's ids are numbers. A scoped one follows a label, as in "Participant 12".
    if not (match := re.fullmatch(r"\D*(\d+)" if kind.endswith(":") else r"(\d+)", text)):
        raise sheet.error(index, f"{text!r} is not a numeric id: use the file as it was downloaded")
    return match[1]


def _validate_unique_identifiers(sheet: Sheet, rows: list[RosterRow]) -> None:
    """Reject an id under two names. A shared email address or student number is dropped."""
    rows_by_identifier = defaultdict(list)
    for row in rows:
        for kind, value in row.identifiers.items():
            rows_by_identifier[kind, fold_text(value)].append(row)
    for (kind, value), (first, *others) in rows_by_identifier.items():
        conflict = next(
            (r for r in others if get_name_key(r.name) != get_name_key(first.name)), None
        )
        if conflict is None:
            continue
        if kind not in ("email", "number") or any(
            len(r.identifiers) == 1 for r in (first, *others)
        ):
            line = sheet.lines[first.index]
            cause = f"{value!r} is also on line {line}, under another name: fix one of the two"
            raise sheet.error(conflict.index, cause)
        for row in (first, *others):
            del row.identifiers[kind]
