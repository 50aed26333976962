"""Canvas: ``{name}_[LATE_]{user}_{attachment}_{file}``, and the gradebook's CSV export."""

import re
from collections import Counter
from collections.abc import Sequence
from datetime import tzinfo
from typing import NamedTuple

from coursekit.datasets import Sheet
from coursekit.grading.common.notes import Notes
from coursekit.grading.course.names import (
    are_names_compatible,
    fold_text,
    get_name_key,
    strip_punctuation,
)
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
    Download,
    DownloadContext,
    Sender,
    match_entries,
    remove_copy_suffix,
)
from coursekit.grading.lms.roster import Roster, normalize_headings
from coursekit.grading.storage.attempts import Attempt

_FILENAME = re.compile(
    r"(?:(?P<name>.*?)_)??(?:(?P<late>LATE|late)_)?"
    r"(?:anon_(?P<pseudonym>[A-Za-z0-9]{5})|(?(name)(?P<user>[1-9]\d*)|(?!)))_"  # an id has a name
    r"(?:(?P<serial>[1-9]\d{0,17})_(?P<file>.+)|(?P<entry>(?:text|link)\.html))"
)
_AMBIGUOUS_NAME = "it may be from Canvas user {}: give the gradebook as --roster, or use --student"


class _ParsedName(NamedTuple):
    name: str
    user: str
    serial: str
    filename: str


class CanvasAdapter(LmsAdapter):
    name, label = "canvas", "Canvas"
    roster_headings = {"canvas": "canvasid canvasuserid"}  # noqa: RUF012
    excused_values = LmsAdapter.excused_values | {"N/A"}  # not assigned to this student
    excused_text = "EX"
    feedback_instructions = "On the assignment's page in Canvas, choose Re-Upload Submissions."

    def parse_download(
        self, entries: Sequence[ArchiveEntry], context: DownloadContext
    ) -> Download | None:
        if not (parsed := match_entries(entries, _FILENAME, self.label)):
            return None
        items, download = parsed
        candidates = [_list_candidates(item.match) for item in items]
        senders = {(names[0].user, names[0].name) for names in candidates if len(names) == 1}
        if len(senders) > len(dict(senders)):  # as in ada_2030_11_hw1.ipynb, bob_2030_11_hw1.ipynb
            return None
        selections = [_select_candidate(names, senders, context) for names in candidates]
        senders |= {(selected.user, selected.name) for selected in selections if selected}
        user_counts = Counter(name for _, name in senders)
        for item, names, selected in zip(items, candidates, selections, strict=True):
            if not (selected := selected or _select_candidate(names, senders, context)):
                users = " or ".join(name.user for name in names)
                download.unmatched.append((item.entry, _AMBIGUOUS_NAME.format(users)))
                continue
            if item.match["pseudonym"]:
                sender = Sender(f"anonymous:{context.assignment}", selected.user, is_anonymous=True)
            else:
                sender = Sender("canvas", selected.user, selected.name, has_joined_name=True)
            upload = download.ensure_upload(sender)
            upload.add_file(item.entry, selected.filename, *item.subpath)
            upload.is_late = bool(upload.is_late or item.match["late"])
            upload.serial = max(upload.serial, int(selected.serial or 0))
            if upload.serial:  # an attachment keeps its id when anonymous grading ends
                upload.link = f"attachment:{context.assignment}", str(upload.serial)
            # A group's files have the group's name, and the id of one member.
            is_own_name = _check_name(selected, context)
            if user_counts[selected.name] <= 1:
                upload.group = selected.name if is_own_name is False else ""
                upload.sender_name = selected.name if is_own_name is None else ""
        return download

    def detect_roster_columns(self, sheet: Sheet) -> dict[str, int] | None:
        names = normalize_headings(sheet)
        has_sis_columns = "id" in names and not {"sisuserid", "sisloginid"}.isdisjoint(names)
        if has_sis_columns or names[:3] == ["student", "id", "section"]:
            return {"canvas": names.index("id")}
        if "canvasuserid" in names and "groupname" in names:  # the CSV of a group set
            roles = {"canvas": "canvasuserid", "number": "userid", "login": "loginid"}
            return {role: names.index(name) for role, name in roles.items() if name in names}
        return None

    def annotate_roster(self, roster: Roster, zone: tzinfo | None) -> None:
        for row in roster.rows:
            # The name of Student View's account is translated. Its login is a SHA-1 digest.
            has_digest = re.fullmatch("[0-9a-f]{40}", row.identifiers.get("login", ""))
            is_named = get_name_key(row.name) == "student test"
            row.is_test_account = bool(has_digest or is_named) and "number" not in row.identifiers

    def get_column_title(self, heading: str) -> str:
        return re.sub(r" ?\(\d+\)$", "", fold_text(heading))

    def find_maximum(self, roster: Roster, column_index: int) -> tuple[int, str] | None:
        sheet, student_rows = roster.sheet, {row.index for row in roster.rows}
        for index in (index for index in sheet.body if index not in student_rows):
            text = sheet.cell(index, column_index)
            # The row's label is translated, but it is above the first student.
            is_number_above = index < roster.rows[0].index and text[:1].isdecimal()
            if is_number_above or "pointspossible" in map(strip_punctuation, sheet.rows[index]):
                return index, text
        return None

    def build_export_rows(
        self, people: Sequence[PersonMarks], columns: Sequence[MarkColumn], notes: Notes
    ) -> Rows:
        rows = [
            ["Student", "ID", "SIS User ID", "SIS Login ID", "Section"],
            ["Points Possible", "", "", "", ""],
        ]
        rows[0] += (column.heading for column in columns)
        rows[1] += (f"{round(column.out_of, 2):g}" for column in columns)
        for person in filter_identified(
            people, lambda p: p.get_identifier("canvas", "lms") or p.get_login(), "Canvas id", notes
        ):
            student = person.records[0]
            ids = person.get_identifier("canvas", "lms"), person.get_identifier("number")
            marks = [self.excused_text if mark is None else mark for mark in person.marks]
            name = student.name or student.id
            rows.append([name, *ids, person.get_login(), student.section, *marks])
            if "" in marks:
                notes.add("An empty cell may clear a mark in Canvas; --template keeps it", name)
        return rows

    def get_feedback_filename(
        self, student: Student, assignment: str, attempts: Sequence[Attempt]
    ) -> str | None:
        # Canvas takes the first two numbers between underscores as the user and the attachment.
        if not (serial := next((attempt.serial for attempt in attempts if attempt.serial), 0)):
            return None
        suffix = f"{serial}_{assignment}-feedback.html"
        if user := student.identifiers.get("canvas"):
            name = re.sub(r"[\W\d_]", "", student.name).lower() or "student"
            return f"{name}_{user}_{suffix}"
        pseudonym = student.identifiers.get(f"anonymous:{assignment}")
        return pseudonym and f"anon_{pseudonym}_{suffix}"

    def get_group_feedback_filename(
        self, members: Sequence[Student], assignment: str, attempts: Sequence[Attempt]
    ) -> str | None:
        # In a group assignment, Canvas copies a comment for one member to all.
        group_attempts = [attempt for attempt in attempts if attempt.group]
        names = (self.get_feedback_filename(s, assignment, group_attempts) for s in members)
        return next(filter(None, names), None)


def _list_candidates(match: re.Match[str]) -> list[_ParsedName]:
    """Every way to parse a file name.

    ``team_2_104_5004_hw.ipynb`` is ``5004_hw.ipynb`` from user 2, or ``hw.ipynb`` from user 104.
    """
    name, user = match["name"] or "", match["user"] or match["pseudonym"]
    if match["pseudonym"]:
        name = ""
    candidates = [_ParsedName(name, user, match["serial"] or "", match["file"] or match["entry"])]
    while match["user"] and not match["late"] and (last := candidates[-1]).serial:
        rest = re.fullmatch(r"([1-9]\d{0,17})_(.+)|((?:text|link)\.html)", last.filename)
        if not rest:
            break
        name = f"{last.name}_{last.user}"
        candidates.append(_ParsedName(name, last.serial, rest[1] or "", rest[2] or rest[3]))
    return candidates


def _select_candidate(
    candidates: list[_ParsedName], senders: set[tuple[str, str]], context: DownloadContext
) -> _ParsedName | None:
    """The one candidate that the other files, the roster or the source notebooks confirm."""
    if len(candidates) == 1:
        return candidates[0]
    notebooks = context.notebooks[context.assignment]
    confirmed = [c for c in candidates if (c.user, c.name) in senders or _check_name(c, context)]
    enrolled = [c for c in candidates if context.students.find_by_identifier("canvas", c.user)]
    sources = [c for c in candidates if remove_copy_suffix(c.filename) in notebooks]
    # A student may put a number before the notebook's name, so that needs an enrolled user too.
    plausible = [c for c in sources if c in enrolled or c is candidates[0]]
    if not sources and candidates[0] not in enrolled:
        plausible = enrolled
    matches = confirmed or plausible
    return matches[0] if len(matches) == 1 else None


def _check_name(candidate: _ParsedName, context: DownloadContext) -> bool | None:
    """Whether the user's known name agrees with the file's, or None if it is unknown."""
    names = [
        s.name for s in context.students.find_by_identifier("canvas", candidate.user) if s.name
    ]
    if not (names and candidate.name):
        return None
    return any(are_names_compatible(candidate.name, name) for name in names)
