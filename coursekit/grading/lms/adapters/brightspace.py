"""Brightspace: ``{id}-{folder} - {name} - Sep 20, 2024 1035 PM/``, and the grades export.

The download's user id is in no export, so a student's first upload is matched by name. In a group
assignment, the id and the name are the group's, and the sender's name may follow.
"""

import re
from collections.abc import Sequence
from contextlib import suppress
from datetime import tzinfo

from coursekit.datasets import Sheet
from coursekit.grading.common.notes import Notes
from coursekit.grading.course.names import are_names_compatible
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
from coursekit.grading.lms.roster import Roster, normalize_headings
from coursekit.grading.lms.times import infer_day_first, parse_time
from coursekit.grading.storage.attempts import Attempt

_FILENAME = re.compile(
    r"(?P<prefix>(?P<id>\d+)-\d+ - (?P<owner>.+?) ?- "
    r"(?P<date>(?:(?! - ).){0,25}\d{4}(?:(?! - ).){0,15}?) (?P<hour>\d\d?)[:_h]?(?P<minute>\d\d)"
    r"\s?(?P<period>[AaPp]\.? ?[Mm]\.?)?)(?: - (?P<file>.+))?"
)
_HEADING = re.compile(r"(?P<title>.*?) Points Grade(?: ?<(?P<details>.*)>)?", re.I)
_OTHER_GRADE_HEADING = re.compile(r"<.*>$|(?:Grade|Symbol|Numerator|Denominator|Indicator)$")
_END_OF_LINE = "End-of-Line Indicator"


class BrightspaceAdapter(LmsAdapter):
    name, label = "brightspace", "Brightspace"
    roster_headings = {"brightspace": "brightspaceid brightspaceuserid"}  # noqa: RUF012
    uses_digit_grouping = False
    feedback_instructions = "On the assignment's Submissions tab, choose Add Feedback Files."

    def parse_download(
        self, entries: Sequence[ArchiveEntry], context: DownloadContext
    ) -> Download | None:
        if not (parsed := match_entries(entries, _FILENAME, self.label)):
            return None
        items, download = parsed
        # index.html lists the students' comments.
        download.unmatched = [u for u in download.unmatched if u[0].parts[-1:] != ["index.html"]]
        day_first = infer_day_first(item.match["date"] for item in items)
        for item in items:
            match = item.match
            sender = _parse_sender(match["id"], match["owner"], context)
            upload = download.ensure_upload(sender, match["prefix"])
            upload.add_file(item.entry, match["file"], *item.subpath)
            upload.lms_reference = match["prefix"]
            upload.group = sender.value if sender.kind == GROUP_KIND else ""
            text = f"{match['date']} {match['hour']}:{match['minute']} {match['period'] or ''}"
            with suppress(ValueError):
                upload.time = parse_time(text, None, day_first=day_first)
        return download

    def detect_roster_columns(self, sheet: Sheet) -> dict[str, int] | None:
        names = normalize_headings(sheet)
        if "orgdefinedid" in names:
            return {"number": names.index("orgdefinedid")}
        return {} if "endoflineindicator" in names else None

    def annotate_roster(self, roster: Roster, zone: tzinfo | None) -> None:
        # Each group category is a column, under the name that the instructor gave it.
        roster.group_columns = [
            index
            for index, heading in enumerate(roster.sheet.names)
            if not _OTHER_GRADE_HEADING.search(heading)
            and (index in roster.group_columns or index not in roster.columns.values())
            and heading != "Sections"
        ]

    def get_column_title(self, heading: str) -> str:
        match = _HEADING.fullmatch(heading)
        return match["title"] if match else heading

    def find_maximum(self, roster: Roster, column_index: int) -> tuple[int, str] | None:
        sheet, heading = roster.sheet, roster.sheet.names[column_index]
        match = _HEADING.fullmatch(heading)
        if not match or not (match["details"] or "Numeric").startswith("Numeric"):
            cause = f"{heading!r} is not the Points Grade of a numeric item: export that column"
            raise sheet.error(sheet.header, cause)
        maximum = re.search(r"MaxPoints: ?([^\s>]+)", heading)
        return (sheet.header, maximum[1]) if maximum else None

    def build_export_rows(
        self, people: Sequence[PersonMarks], columns: Sequence[MarkColumn], notes: Notes
    ) -> Rows:
        headings = [
            column.heading
            if _HEADING.fullmatch(column.heading)
            else f"{column.heading} Points Grade <Numeric MaxPoints:{round(column.out_of, 2):g}>"
            for column in columns
        ]
        rows = [["OrgDefinedId", "Username", *headings, _END_OF_LINE]]
        for person in filter_identified(
            people, lambda p: p.get_identifier("number") or p.get_login(), "user name", notes
        ):
            ids = (v and f"#{v}" for v in (person.get_identifier("number"), person.get_login()))
            rows.append([*ids, *(mark or "" for mark in person.marks), "#"])
        return rows

    def get_feedback_filename(
        self, student: Student, assignment: str, attempts: Sequence[Attempt]
    ) -> str | None:
        # Brightspace routes a file by the two ids at the start of its path.
        user = student.identifiers.get("brightspace")
        references = self._list_references(attempts)
        if not (user and references):
            return None
        own_references = (text for text in references if text.startswith(f"{user}-"))
        folder_id = re.split(r"\D", references[0])[1]
        name = " ".join(re.findall(r"\w+", student.name))
        prefix = next(own_references, f"{user}-{folder_id} - {name}")
        return f"{prefix}/{assignment}-feedback.html"

    def get_group_feedback_filename(
        self, members: Sequence[Student], assignment: str, attempts: Sequence[Attempt]
    ) -> str | None:
        references = self._list_references([attempt for attempt in attempts if attempt.group])
        return f"{references[0]}/{assignment}-feedback.html" if references else None

    def _list_references(self, attempts: Sequence[Attempt]) -> list[str]:
        return [a.lms_reference for a in attempts if a.lms_label == self.label and a.lms_reference]


def _parse_sender(user: str, owner: str, context: DownloadContext) -> Sender:
    """`owner` is ``Full Name``, ``username Full Name``, ``Group`` or ``Group - Full Name``."""
    students = context.students
    group, separator, _ = owner.rpartition(" - ")
    if separator and not students.find_by_name(owner):
        is_whole_name = any(roster.find_group(owner) for roster in context.rosters)
        return Sender(GROUP_KIND, owner if is_whole_name else group)
    login, _, name = owner.partition(" ")
    records = [] if students.find_by_name(owner) else students.find_by_identifier("login", login)
    if name and any(are_names_compatible(name, student.name) for student in records):
        return Sender("brightspace", user, name, login=login)
    return Sender("brightspace", user, owner)
