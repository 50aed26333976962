"""Route each upload of a download to the student or group whose submission it is."""

import logging
import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from contextlib import suppress
from datetime import datetime

from coursekit.errors import InputError
from coursekit.grading.common.files import compute_digest
from coursekit.grading.common.notes import Notes
from coursekit.grading.common.timestamps import localize_time
from coursekit.grading.course.layout import Course
from coursekit.grading.course.settings import Settings
from coursekit.grading.course.student import Student
from coursekit.grading.course.students import UnmatchedFile
from coursekit.grading.lms.adapters.registry import parse_download
from coursekit.grading.lms.archive import READ_ERRORS, ArchiveEntry
from coursekit.grading.lms.downloads import GROUP_KIND, Download, DownloadContext, Sender, Upload
from coursekit.grading.lms.group_table import GroupTable
from coursekit.grading.lms.matching import SenderMatcher, enroll_students, match_rows
from coursekit.grading.lms.membership import MembershipResolver
from coursekit.grading.lms.regroup import select_owners
from coursekit.grading.lms.roster import Roster
from coursekit.grading.lms.template import describe_column, record_exemptions
from coursekit.grading.lms.validation import validate_download

_ADMINISTRATIVE_FILE = re.compile(r"(?:^|/)\.|\.(?:txt|md|csv|tsv|xlsx?)$", re.I)

logger = logging.getLogger(__name__)


class UploadRouter:
    """Adds the students and groups of one download, and of its tables, to `context.students`."""

    def __init__(
        self,
        course: Course,
        settings: Settings,
        context: DownloadContext,
        group_table: GroupTable | None,
        notes: Notes,
    ) -> None:
        self._course, self._settings, self._context, self._notes = course, settings, context, notes
        self._students, self._assignment = context.students, context.assignment
        self._groups = self._students.get_groups(self._assignment)
        self._submitted_ids = set(course.list_students(self._assignment))
        self.lms_label = "one student"
        names = list(context.notebooks)
        columns = [describe_column(name, names, settings) for name in names]
        for roster in context.rosters:
            matches = enroll_students(self._students, roster, self._assignment, notes)
            record_exemptions(roster, columns, matches)
        self._membership = MembershipResolver(
            self._students,
            self._assignment,
            context.rosters,
            group_table,
            self._submitted_ids,
            notes,
        )

    def route_uploads(
        self, entries: list[ArchiveEntry], student_text: str | None
    ) -> dict[str, list[Upload]]:
        """The uploads, by the id of the record that holds their submission."""
        if student_text and entries:
            routes = [self._route_to_student(entries, student_text)]
        else:
            routes = self._route_download(entries)
        select_owners(self._course, self._assignment, self._groups)
        uploads = defaultdict(list)
        for upload, record_id in routes:
            uploads[self._groups.get_owner_id(record_id)].append(upload)
        self._apply_roster_times(routes, set(uploads))
        return uploads

    def _route_to_student(self, entries: list[ArchiveEntry], text: str) -> tuple[Upload, str]:
        self._membership.apply_table()
        upload = Upload(Sender("folder", text))
        for entry in entries:
            upload.add_file(entry, *entry.parts)
        _mark_collected(self._students.unmatched_files.get(self._assignment, {}).values(), entries)
        if not self._students.find_by_text(text) and (group := self._groups.find_by_name(text)):
            return upload, group.id
        upload.sender_id = self._resolve_student(text).id
        return upload, upload.sender_id

    def _resolve_student(self, text: str) -> Student:
        matches = self._students.find_by_text(text)
        if len(matches) > 1:
            ids = " or ".join(student.id for student in matches)
            raise InputError(f"{text!r} matches more than one student: give the id, {ids}.")
        if not matches:
            matches = [self._students.add_unlisted_student(text)]
            self._notes.add("Not known before, and added to the course", text)
        return matches[0]

    def _route_download(self, entries: list[ArchiveEntry]) -> list[tuple[Upload, str]]:
        context, download = self._context, parse_download(entries, self._context)
        logger.info("Parsed %s as a download of %s.", context.download_name, download.lms_label)
        self._membership.identify_group_senders(download.uploads)
        validate_download(context.download_name, download, context, self._settings)
        self.lms_label = download.lms_label
        self._record_unmatched_files(entries, download)
        uploads = [upload for upload in download.uploads if upload.sender.kind != GROUP_KIND]
        matcher = SenderMatcher(self._students, uploads, self._submitted_ids, self._notes)
        self._review_new_students([matcher.matches[sender] for sender in matcher.new_senders])
        self._membership.apply_table()
        routes = []
        for upload in download.uploads:
            sender = matcher.matches.get(upload.sender)
            upload.sender_id = sender.id if sender else ""
            routes.append((upload, self._membership.resolve_owner(upload, sender)))
        return routes

    def _record_unmatched_files(self, entries: Sequence[ArchiveEntry], download: Download) -> None:
        """List them, and remember those that may be a student's work."""
        files = self._students.unmatched_files.setdefault(self._assignment, {})
        previous = {entry.name: files.pop(entry.name) for entry in entries if entry.name in files}
        _mark_collected(files.values(), entries)  # they may be here under a corrected name
        for entry, cause in download.unmatched:
            if not (
                _ADMINISTRATIVE_FILE.search(entry.name) or entry.name in download.foreign_names
            ):
                digest = _compute_digest(entry)
                is_collected = previous.get(entry.name) == UnmatchedFile(digest, True)
                files[entry.name] = UnmatchedFile(digest, is_collected)
                if is_collected:
                    continue
            heading = "Refused" if entry.refusal else "Not matched to a student"
            self._notes.add(heading, f"{entry.name}: {entry.refusal or cause}")

    def _review_new_students(self, new_students: list[Student]) -> None:
        new_ids = {student.id for student in new_students}
        has_class_list = any(map(_is_class_list, self._context.rosters))
        for student in new_students:
            label = self._students.get_label(student.id)
            if has_class_list:
                self._notes.add("Not on the roster, and collected under a new id", label)
            elif {other.id for other in self._students.find_by_name(student.name)} - new_ids:
                self._notes.add("Has a namesake; if they are one person, give --roster", label)

    def _apply_roster_times(self, routes: list[tuple[Upload, str]], owner_ids: set[str]) -> None:
        """Give each sender's last upload their time in the rosters. A group has its latest."""
        zone, times = self._settings.lms_timezone, self._read_roster_times(owner_ids)
        routes = sorted(routes, key=lambda route: route[0].get_sort_key(zone))
        for record_id, upload in {u.sender_id or id_: u for u, id_ in routes}.items():
            is_own_time = upload.sender_id in times
            ids = [record_id] if is_own_time else self._groups.list_member_ids(record_id)
            if known_times := [times[each] for each in ids if each in times]:
                upload.roster_time = max(known_times, key=lambda time: localize_time(time, zone))

    def _read_roster_times(self, owner_ids: set[str]) -> dict[str, datetime]:
        """Each student's latest time in the last roster that has one. Lists the unused rows."""
        zone = self._settings.lms_timezone
        times: dict[str, datetime] = {}
        submitted_ids, absent_ids = owner_ids | self._submitted_ids, {}
        for roster in self._context.rosters:
            if "unspecified_time" in roster.columns and "time" not in roster.columns:
                column = roster.sheet.names[roster.columns["unspecified_time"]]
                heading = "Not read as submission times; if they are, give --times"
                self._notes.add(heading, f"{roster.filename}: {column}")
            # Matched again, because a row with only a name may be a sender who was just added.
            matches = match_rows(self._students, roster, self._assignment, Notes())
            for row in roster.rows:
                ids = [student.id for student in matches[row.index]]
                for student in matches[row.index]:
                    student.is_unlisted &= row.is_unlinked
                if not ids:
                    location = f"{roster.filename}, line {roster.sheet.lines[row.index]}"
                    self._notes.add("Rows that match no one student", f"{row.name} ({location})")
                elif submitted_ids.isdisjoint([*ids, *map(self._groups.get_owner_id, ids)]):
                    absent_ids[ids[0]] = not row.is_test_account
            row_times = roster.read_times(zone)
            for index in sorted(row_times, key=lambda i: localize_time(row_times[i], zone)):
                times |= {student.id: row_times[index] for student in matches[index]}
        for student_id in filter(absent_ids.get, absent_ids):
            label = self._students.get_label(student_id)
            self._notes.add("On the roster, without a submission", label)
        return times


def _is_class_list(roster: Roster) -> bool:
    """A table with only ids and times may list only the late students."""
    return len(roster.columns.keys() - {"time"}) > 1 or "time" not in roster.columns


def _mark_collected(files: Iterable[UnmatchedFile], entries: Sequence[ArchiveEntry]) -> None:
    """Mark those `files` whose content is among `entries`."""
    if open_files := [file for file in files if file.digest and not file.is_collected]:
        digests = set(map(_compute_digest, entries))
        for file in open_files:
            file.is_collected = file.digest in digests


def _compute_digest(entry: ArchiveEntry) -> str:
    with suppress(*READ_ERRORS):
        return "" if entry.refusal else compute_digest([entry.read_content()])
    return ""
