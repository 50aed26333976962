"""Blackboard: ``{title}_{username}_attempt_{time}_{file}``, and the Grade Center's download."""

import csv
import re
from collections.abc import Sequence
from contextlib import suppress
from datetime import datetime
from itertools import groupby

from coursekit.datasets import Sheet
from coursekit.grading.common.notes import Notes
from coursekit.grading.common.timestamps import validate_year
from coursekit.grading.course.names import get_short_name, is_title_of
from coursekit.grading.lms.adapters.protocol import (
    LmsAdapter,
    MarkColumn,
    PersonMarks,
    Rows,
    filter_identified,
)
from coursekit.grading.lms.archive import READ_ERRORS, ArchiveEntry
from coursekit.grading.lms.downloads import (
    GROUP_KIND,
    Download,
    DownloadContext,
    EntryMatch,
    Sender,
    match_entries,
)
from coursekit.grading.lms.roster import Roster, normalize_headings

_FILENAME = re.compile(  # the word "attempt" is translated
    r"(?P<prefix>.+?_.+?)_[^\d_]+_(?P<time>\d{4}(?:-\d\d){5})(?:_(?P<file>.+)|\.txt)"
)
_HEADING = re.compile(r"(?P<title>.*?) ?(?:\[(?P<points>[^\[]*)\])? ?\|\d+")
# "Total Pts: 100 Score". A calculated column has words before the number, as in "up to 100".
_POINTS = re.compile(r"[^:：\d]*[:：]?\s*(?P<maximum>\d+(?:[.,\s]\d+)*)\s*(?P<display>.*)")
# The other displays are percentages, letters and an institution's own scales.
_SCORE_DISPLAY = re.compile(
    r"|score|punt(?:en|uación|uació|aje|eggio)|punkt(?:e|zahl)|pontuação|note|poäng|poeng|puan"
    r"|points?|wynik|балл|分数|分數|得点|スコア|점수|الدرجة",
    re.I,
)
_RECEIPT_NAME = re.compile(r"[^:：]+[:：]\s*(?P<name>.*?)(?:\s*[(（](?P<login>[^\s()]+)[)）])?")
_NO_USERNAME = (
    "its user name or group is ambiguous: keep Blackboard's receipts in the download, give a "
    "--roster, or use --student"
)


class BlackboardAdapter(LmsAdapter):
    name, label = "blackboard", "Blackboard"
    csv_encoding, csv_quoting = "utf-8-sig", csv.QUOTE_ALL
    feedback_instructions = (
        "Blackboard has no bulk upload: attach each page to its student's attempt."
    )

    def parse_download(
        self, entries: Sequence[ArchiveEntry], context: DownloadContext
    ) -> Download | None:
        if not (parsed := match_entries(entries, _FILENAME, self.label)):
            return None
        items, download = parsed
        senders = _resolve_senders(items, context)
        for item in items:
            if not (sender := senders[item.match["prefix"]]):
                download.unmatched.append((item.entry, _NO_USERNAME))
                continue
            time_text = item.match["time"]
            upload = download.ensure_upload(sender, time_text)
            upload.group = sender.value if sender.kind == GROUP_KIND else ""
            if upload.group and not item.match["file"]:
                upload.member_logins = _read_member_logins(item.entry)
            upload.add_file(item.entry, item.match["file"] or "receipt.txt", *item.subpath)
            with suppress(ValueError):
                upload.time = validate_year(datetime.strptime(time_text, "%Y-%m-%d-%H-%M-%S"))
        return download

    def detect_roster_columns(self, sheet: Sheet) -> dict[str, int] | None:
        if not any(map(_match_heading, sheet.names)):
            return None
        if "username" in normalize_headings(sheet):
            return {}
        return {"last_name": 0, "first_name": 1, "login": 2}  # translated, but in a fixed order

    def get_column_title(self, heading: str) -> str:
        match = _match_heading(heading)
        return match["title"] if match else heading

    def find_maximum(self, roster: Roster, column_index: int) -> tuple[int, str] | None:
        sheet, heading = roster.sheet, roster.sheet.names[column_index]
        if not (points := match["points"] if (match := _match_heading(heading)) else ""):
            return None
        match = _POINTS.fullmatch(points)
        if not match or not _SCORE_DISPLAY.fullmatch(match["display"]):
            raise sheet.error(
                sheet.header,
                f"{heading!r} does not hold a score: set its display to Score in Blackboard or, "
                "if it is that in another language, write Score in this heading",
            )
        return sheet.header, re.sub(r"\s", "", match["maximum"])

    def build_export_rows(
        self, people: Sequence[PersonMarks], columns: Sequence[MarkColumn], notes: Notes
    ) -> Rows:
        headings = [column.heading for column in columns]
        for heading in (heading for heading in headings if "|" not in heading):
            notes.add(
                "Blackboard will add a text column; --template fills an existing one", heading
            )
        rows = [["Username", *headings]]
        for person in filter_identified(people, PersonMarks.get_login, "user name", notes):
            rows.append([person.get_login(), *(mark or "" for mark in person.marks)])
        return rows


def _match_heading(heading: str) -> re.Match[str] | None:
    return _HEADING.fullmatch(heading[-300:])  # bounds the backtracking


def _resolve_senders(items: list[EntryMatch], context: DownloadContext) -> dict[str, Sender | None]:
    """The sender of each ``{title}_{username or group}``. Both parts may contain underscores."""
    senders: dict[str, Sender | None] = {}
    group_prefixes = set()
    for item in items:
        prefix = item.match["prefix"]
        if item.match["file"] or not (receipt := _read_receipt(item.entry)):
            continue
        if receipt["login"] and prefix.endswith(f"_{receipt['login']}"):
            senders[prefix] = Sender("login", receipt["login"], receipt["name"])
        elif prefix.endswith(f"_{receipt['name']}"):
            senders[prefix] = Sender(GROUP_KIND, receipt["name"])
        else:
            group_prefixes.add(prefix)
    prefixes = {item.match["prefix"] for item in items}
    titles = [prefix.removesuffix(sender.value) for prefix, sender in senders.items() if sender]
    title = titles[0] if titles else _find_title(prefixes, context)
    for prefix in prefixes - senders.keys():
        name = prefix[len(title) :] if title and prefix.startswith(title) else ""
        # A group's name may have spaces, but a user name has none.
        is_group = prefix in group_prefixes or " " in name
        senders[prefix] = Sender(GROUP_KIND if is_group else "login", name) if name else None
    return senders


def _read_receipt(entry: ArchiveEntry) -> re.Match[str] | None:
    """The first line: ``Name: Full Name (username)``, or a group's name, in any language."""
    return next(map(_RECEIPT_NAME.fullmatch, _read_name_lines(entry)), None)


def _read_member_logins(entry: ArchiveEntry) -> list[str]:
    """A group's user names. A single one may be only the sender's, so it does not count."""
    matches = filter(None, map(_RECEIPT_NAME.fullmatch, _read_name_lines(entry)))
    logins = [match["login"] for match in matches if match["login"]]
    return logins if len(logins) > 1 else []


def _read_name_lines(entry: ArchiveEntry) -> list[str]:
    """A receipt's leading lines with the first one's label. Students write only later lines."""
    lines = []
    if not entry.refusal and entry.size < 2**20:
        with suppress(*READ_ERRORS):
            lines = entry.read_content().decode("utf-8-sig", "replace").split("\n")
    _, name_lines = next(groupby(lines, lambda line: re.split("[:：]", line)[0]), ("", ()))
    return [line[:500].strip() for line in name_lines]


def _find_title(prefixes: set[str], context: DownloadContext) -> str:
    """The title and the underscore that all `prefixes` start with, if only one is plausible."""
    first = min(prefixes)
    titles = [first[: match.end()] for match in re.finditer("_", first)]
    titles = [title for title in titles if all(prefix.startswith(title) for prefix in prefixes)]
    names = context.assignment, get_short_name(context.assignment, list(context.notebooks))
    find_records = context.students.find_records
    for matches in (
        titles,
        [title for title in titles if is_title_of(title, names[0])],
        [t for t in titles if any(find_records({"login": p[len(t) :]}) for p in prefixes)],
        [title for title in titles if is_title_of(title, names[1])],
    ):
        if len(matches) == 1:
            return matches[0]
    return ""
