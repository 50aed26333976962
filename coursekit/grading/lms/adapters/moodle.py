"""Moodle: ``{name}_{id}_assignsubmission_file/``, and the grading worksheet.

The id is a participant's or a group's. Both are numbered independently, and only the worksheet
tells them apart. Headings and statuses are translated, so columns are also found by position.
"""

import re
from collections import defaultdict
from collections.abc import Sequence
from datetime import tzinfo

from coursekit.datasets import Sheet
from coursekit.errors import InputError
from coursekit.grading.common.notes import Notes
from coursekit.grading.course.names import are_names_compatible, strip_punctuation
from coursekit.grading.course.student import Student
from coursekit.grading.lms.adapters.protocol import (
    LmsAdapter,
    MarkColumn,
    PersonMarks,
    Rows,
    filter_identified,
)
from coursekit.grading.lms.archive import ArchiveEntry
from coursekit.grading.lms.downloads import (
    GROUP_KIND,
    Download,
    DownloadContext,
    Sender,
    match_entries,
)
from coursekit.grading.lms.roster import Roster, normalize_headings, parse_time_cells
from coursekit.grading.storage.attempts import Attempt

KIND = "moodle:"
# Moodle skips a row whose "Last modified (grade)" is older than its grade record, which uploading
# feedback creates. It parses the cell with PHP's strtotime, which reads ISO dates in any locale.
GRADE_MODIFIED_TIME = "2099-12-31 00:00"

_FILENAME = re.compile(r"(?P<name>.*?)(?:_(?P<id>\d+))?_assignsubmission_[a-z]+(?:_(?P<file>.*))?")
_PARTICIPANT = re.compile(r"(\D{2,}?)\d+")  # "Participant 123", "Teilnehmer/in123"
_NUMBER = re.compile(r"\d+(?:[.,]\d+)*")
# A status is a list of phrases. In each language, only a draft's first phrase has parentheses,
# and only an extension has a time of day.
_DRAFT = re.compile(r"(?:(?! - ).)+[(（][^)）]+[)）](?:\s+-\s.*|\n.*)?", re.DOTALL)
_EXTENSION = re.compile(r"(?: - |\n)(?:[^\d\n]*[:：] ?)?((?:(?! - ).)*\d:\d\d(?:(?! - ).)*)$")
_UNCONFIRMED = (
    "it may be a group's, not participant {}'s: give this assignment's worksheet as --roster"
)
_NOT_IN_WORKSHEET = "no one participant or group of the worksheet has its name: use --student"


class MoodleAdapter(LmsAdapter):
    name, label = "moodle", "Moodle"
    is_per_assignment = caps_marks = True
    uses_digit_grouping = False
    feedback_instructions = (
        "In Moodle's grading actions, choose Upload multiple feedback files in a zip."
    )

    def parse_download(
        self, entries: Sequence[ArchiveEntry], context: DownloadContext
    ) -> Download | None:
        if not (parsed := match_entries(entries, _FILENAME, self.label)):
            return None
        items, download = parsed
        owners = {(item.match["name"], item.match["id"]) for item in items}
        worksheets = [roster for roster in context.rosters if roster.lms_name == self.name]
        senders = _resolve_owners(owners, worksheets, context)
        for item in items:
            name, number = item.match["name"], item.match["id"]
            sender, group = senders[name, number]
            if sender is None:
                cause = _UNCONFIRMED.format(number) if number and not worksheets else ""
                download.unmatched.append((item.entry, cause or _NOT_IN_WORKSHEET))
                continue
            upload = download.ensure_upload(sender)
            upload.add_file(item.entry, item.match["file"], *item.subpath)
            upload.group = group
            # Without a worksheet, the id may still turn out to be a group's.
            upload.lms_reference = number if sender.kind == GROUP_KIND or not worksheets else ""
        sender_ids = {sender.value for sender in download.senders}
        for worksheet in worksheets:
            participant_ids = (row.identifiers.get(KIND) for row in worksheet.rows)
            has_group = any(worksheet.find_group(upload.group) for upload in download.uploads)
            if sender_ids.isdisjoint(participant_ids) and not has_group:
                raise InputError(
                    f"{worksheet.filename} has none of this download's participants or groups: "
                    f"download the grading worksheet of {context.assignment}."
                )
        return download

    def detect_roster_columns(self, sheet: Sheet) -> dict[str, int] | None:
        names, time_columns = normalize_headings(sheet), _find_time_columns(sheet)
        if "identifier" in names and (time_columns or "lastmodifiedgrade" in names):
            return {KIND: names.index("identifier")}
        body = sheet.body if time_columns else []
        id_columns = [
            j
            for j in range(len(names))
            if any(_PARTICIPANT.fullmatch(sheet.cell(i, j)) for i in body[:5])
        ]
        if not id_columns:
            return None
        columns = {KIND: id_columns[0], "time": time_columns[0]}
        for j in range(id_columns[0] + 1, time_columns[0]):
            cells = [sheet.cell(i, j) for i in body]
            if any(cells) and all(re.fullmatch(r"[^@\s]+@\S+|", cell) for cell in cells):
                columns.setdefault("email", j)
        # Anonymous marking has neither an email address nor a name: the status follows the id.
        next_cells = [sheet.cell(i, id_columns[0] + 1) for i in body]
        grade_column = _find_grade_column(sheet, body, columns) or len(names)
        is_distinct = len({cell.partition(" - ")[0] for cell in next_cells}) > len(body) / 2
        if "email" in columns or (is_distinct and grade_column > id_columns[0] + 2):
            columns["name"] = id_columns[0] + 1
        return columns

    def annotate_roster(self, roster: Roster, zone: tzinfo | None) -> None:
        sheet, names = roster.sheet, normalize_headings(roster.sheet)
        grade_column = _find_grade_column(sheet, [r.index for r in roster.rows], roster.columns)
        unknown_columns = [j for j in range(grade_column or 0) if j not in roster.columns.values()]
        status_columns = [names.index("status")] if "status" in names else unknown_columns
        if "identifier" not in names:  # not English
            roster.group_columns = roster.group_columns or unknown_columns
        deadlines = {}
        for row in roster.rows:
            statuses = [sheet.cell(row.index, j) for j in status_columns]
            row.pseudonym = sheet.cell(row.index, roster.columns[KIND]).rstrip("0123456789")
            row.status = {"is_draft": any(map(_DRAFT.fullmatch, statuses)), "extension": None}
            if extension := next(filter(None, map(_EXTENSION.search, statuses)), None):
                deadlines[row.index] = extension[1]
            elif "duedate" in names:  # present if the assignment has user or group overrides
                deadlines[row.index] = sheet.cell(row.index, names.index("duedate"))
        extensions = parse_time_cells(sheet, deadlines, zone)
        for row in roster.rows:
            row.status["extension"] = extensions.get(row.index)

    def find_mark_column(self, roster: Roster) -> int | None:
        return _find_grade_column(roster.sheet, [r.index for r in roster.rows], roster.columns)

    def find_maximum(self, roster: Roster, column_index: int) -> tuple[int, str] | None:
        sheet, names = roster.sheet, normalize_headings(roster.sheet)
        if "scale" in names:
            raise sheet.error(sheet.header, "the assignment is graded on a scale: give it points")
        if "grade" in names and "maximumgrade" not in names:
            return None
        column = names.index("maximumgrade") if "maximumgrade" in names else column_index + 1
        cells = ((row.index, sheet.cell(row.index, column)) for row in roster.rows)
        return next((cell for cell in cells if cell[1]), None)

    def get_extra_cells(self, roster: Roster) -> dict[int, str]:
        names = normalize_headings(roster.sheet)
        if "lastmodifiedgrade" in names:
            return {names.index("lastmodifiedgrade"): GRADE_MODIFIED_TIME}
        return dict.fromkeys(_find_time_columns(roster.sheet)[1:], GRADE_MODIFIED_TIME)

    def build_export_rows(
        self, people: Sequence[PersonMarks], columns: Sequence[MarkColumn], notes: Notes
    ) -> Rows:
        (column,) = columns

        def get_participant(person: PersonMarks) -> str:
            may_be_group = all(s.is_provisional and s.name for s in person.records)
            return "" if may_be_group else person.get_identifier(KIND + column.name)

        maximum = f"{round(column.out_of, 2):g}"
        rows = [["Identifier", "Full name", "Grade", "Maximum grade", "Last modified (grade)"]]
        for person in filter_identified(people, get_participant, "participant number", notes):
            identity = f"Participant {get_participant(person)}", person.records[0].name
            rows.append([*identity, person.marks[0] or "", maximum, GRADE_MODIFIED_TIME])
        if people and len(rows) == 1:
            raise InputError(
                f"No participant number of {column.name} is certain, because the ids in a download "
                "may be those of groups: give the grading worksheet as --template."
            )
        return rows

    def get_feedback_filename(
        self, student: Student, assignment: str, attempts: Sequence[Attempt]
    ) -> str | None:
        participant = student.identifiers.get(KIND + assignment)
        # In a group assignment, Moodle would read a participant's id as a group's.
        if not participant or self.get_group_feedback_filename([], assignment, attempts):
            return None
        name = " ".join(re.findall(r"[^\W\d_]+", student.name)) or "student"
        return f"{name}_{participant}_assignsubmission_file_/{assignment}-feedback.html"

    def get_group_feedback_filename(
        self, members: Sequence[Student], assignment: str, attempts: Sequence[Attempt]
    ) -> str | None:
        for attempt in attempts:
            if attempt.lms_label == self.label and attempt.group and attempt.lms_reference:
                name = " ".join(re.findall(r"[^\W_]+", attempt.group)) or "group"
                directory = f"{name}_{attempt.lms_reference}_assignsubmission_file_"
                return f"{directory}/{assignment}-feedback.html"
        return None


def _resolve_owners(
    owners: set[tuple[str, str | None]], worksheets: list[Roster], context: DownloadContext
) -> dict[tuple[str, str | None], tuple[Sender | None, str]]:
    """The sender and the group of each name and id. The sender is None if it is uncertain."""
    kind = KIND + context.assignment
    rows = {row.identifiers.get(KIND): (sheet, row) for sheet in worksheets for row in sheet.rows}
    owner_counts: dict[str, int] = defaultdict(int)
    for name, _ in owners:
        owner_counts[strip_punctuation(name)] += 1
    senders = {}
    for name, number in owners:
        key = strip_punctuation(name)
        worksheet, row = rows.get(number, (None, None))
        # During anonymous marking, everyone's name is the translation of "Participant".
        own_name = "" if name == "Participant" or 2 < owner_counts[key] == len(owners) else name
        sender, group = None, ""
        is_group = any(sheet.find_group(name) for sheet in worksheets)
        if number and worksheet and row and worksheet.confirms_name(row, name):
            sender = Sender(kind, number, row.name)
            # Older versions write one directory per member, as "Team A-Bo Ek".
            cells = (worksheet.sheet.cell(row.index, j) for j in worksheet.group_columns)
            prefixes = (c for c in cells if c and key == strip_punctuation(c + row.name))
            group = next(prefixes, "")
        elif is_group or context.students.get_groups(context.assignment).find_by_name(name):
            if number and owner_counts[key] == 1:
                sender, group = Sender(GROUP_KIND, name), name
        elif number and not row:
            known = context.students.find_by_identifier(kind, number)
            if all(are_names_compatible(own_name, student.name) for student in known):
                sender = Sender(kind, number, own_name)
        senders[name, number] = sender, group
    return senders


def _find_time_columns(sheet: Sheet) -> list[int]:
    """The indexes of "Last modified (submission)" and "Last modified (grade)", in any language."""
    columns_by_stem = defaultdict(list)
    for index, heading in enumerate(sheet.names):
        if len(parts := re.split(r"[(（]", heading)) == 2:
            columns_by_stem[parts[0]].append(index)
    for indexes in columns_by_stem.values():
        cells = (sheet.cell(i, indexes[0]) for i in sheet.body)
        if len(indexes) == 2 and any(re.search(r"^-$|\d:\d\d", cell) for cell in cells):
            return indexes
    return []


def _find_grade_column(sheet: Sheet, rows: list[int], columns: dict[str, int]) -> int | None:
    """The index of "Grade", in any language: it precedes the maximum, which all rows share."""
    names = normalize_headings(sheet)
    if "grade" in names:
        return names.index("grade")
    for index in range(columns.get("time", len(names)) - 2, 0, -1):
        maxima = {sheet.cell(row, index + 1) for row in rows}
        grades = {sheet.cell(row, index) for row in rows} - {"", "-"}
        is_numeric = len(maxima) == 1 and all(map(_NUMBER.fullmatch, maxima | grades))
        if is_numeric and index not in columns.values():
            return index
    return None
