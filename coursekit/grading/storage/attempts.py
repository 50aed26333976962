"""attempts/STUDENT/ASSIGNMENT/: every attempt as it was uploaded, and which one counts.

Stored files are never changed or removed. submitted/ holds a working copy of the current attempt.
Writers hold the assignment's lock.
"""

import shutil
from datetime import datetime, tzinfo
from itertools import count
from pathlib import Path

import msgspec

from coursekit.grading.common.file_tree import Files, replace_directory
from coursekit.grading.common.files import compute_files_digest, write_file_atomically
from coursekit.grading.common.records import read_record, write_record
from coursekit.grading.common.timestamps import (
    TIMESTAMP_FILENAME,
    format_timestamp,
    localize_time,
    read_timestamp,
)
from coursekit.grading.course.layout import Course

ATTEMPTS_DIRECTORY = "attempts"
RECORD_FILENAME = "attempts.json"


class Attempt(msgspec.Struct):
    """One upload by one student.

    Attributes
    ----------
    time : str
        In ISO format. It is naive if the LMS gave no time zone, so that a corrected course.toml
        corrects it.
    is_time_unverified : bool
        `time` is from a file that the student may have written. Any other source replaces it.
    is_late : bool or None
        The flag of an LMS that gives no time.
    serial : int
        The LMS's sequence number, or 0.
    file_date : float
        Orders attempts that have neither `serial` nor `time`. It never decides lateness.
    group : str
        The group that uploaded it, according to the LMS.
    sender_id : str
        The student who uploaded it, if known.
    sender_name : str
        The name in the download, if no roster could tell it from a group's.
    lms_reference : str
        What the LMS needs in a file name to route feedback to this upload.
    """

    digest: str
    download: str
    lms_label: str = msgspec.field(name="form")
    time: str = ""
    is_late: bool | None = msgspec.field(default=None, name="late")
    serial: int = 0
    file_date: float = 0.0
    has_notebook: bool = True
    refused: list[str] = []
    is_time_unverified: bool = False
    group: str = ""
    sender_id: str = ""
    sender_name: str = ""
    lms_reference: str = ""

    def get_time(self, zone: tzinfo | None) -> datetime | None:
        return localize_time(datetime.fromisoformat(self.time), zone) if self.time else None


class _AttemptsRecord(msgspec.Struct):
    current_index: int | None = msgspec.field(default=None, name="current")
    # The timestamp.txt and the digest of the working copy, as they were written.
    installed_timestamp: str = msgspec.field(default="", name="stamp")
    installed_digest: str = msgspec.field(default="", name="installed")
    attempts: list[Attempt] = []


class AttemptHistory:
    """The attempts of one student at one assignment. `zone` is the LMS's time zone."""

    def __init__(self, course: Course, student: str, assignment: str, zone: tzinfo | None = None):
        self._directory = course.root / ATTEMPTS_DIRECTORY / student / assignment
        self._submitted_directory = course.get_submitted_directory(student, assignment)
        self._zone = zone
        self._record = read_record(self._directory / RECORD_FILENAME, _AttemptsRecord)
        self.attempts = self._record.attempts
        self.had_submission = self._submitted_directory.is_dir()

    @property
    def current_attempt(self) -> Attempt | None:
        """The attempt in submitted/, unless the exchange or the instructor has replaced it."""
        if self._record.current_index is None or not self._submitted_directory.is_dir():
            return None
        timestamp = read_timestamp(self._submitted_directory)
        if (format_timestamp(timestamp) if timestamp else "") != self._record.installed_timestamp:
            return None
        return self.attempts[self._record.current_index]

    @property
    def submission_time(self) -> datetime | None:
        if attempt := self.current_attempt:
            return attempt.get_time(self._zone)
        return read_timestamp(self._submitted_directory)

    def get_attempt_directory(self, index: int) -> Path:
        return self._directory / f"{index + 1}-{self.attempts[index].digest[:8]}"

    def add_attempt(
        self, attempt: Attempt, files: Files, *, force: bool, has_own_time: bool
    ) -> tuple[Attempt, bool]:
        """Store `attempt` if it is new. Return its record, and whether to install it.

        `has_own_time` is true if its time came with the files, and not from a roster.
        """
        stored = self._merge_duplicate(attempt, has_own_time)
        if stored is None:
            self.attempts.append(attempt)
            replace_directory(self.get_attempt_directory(len(self.attempts) - 1), files)
        elif force and attempt.time and not attempt.is_time_unverified:
            stored.time = attempt.time
        if force or not self._submitted_directory.is_dir():
            return stored or attempt, True
        was_compared = stored is not None and self.had_submission
        return stored or attempt, not was_compared and self._is_newer(attempt)

    def _merge_duplicate(self, attempt: Attempt, has_own_time: bool) -> Attempt | None:
        """If `attempt` was collected before, update and return its record."""
        current = self.current_attempt
        duplicates = [
            a for a in self.attempts if (a.digest, a.serial) == (attempt.digest, attempt.serial)
        ]
        for stored in sorted(duplicates, key=lambda a: (a.time != attempt.time, a is not current)):
            if (
                stored is current
                and attempt.time
                and (stored.is_time_unverified or not stored.time)
            ):
                stored.time, stored.is_time_unverified = attempt.time, attempt.is_time_unverified
            # An old download that comes with a newer roster is still the old attempt.
            is_old_download = stored is not current and stored.file_date == attempt.file_date
            is_same_time = attempt.time in ("", stored.time) or attempt.is_time_unverified
            if is_same_time or (is_old_download and not has_own_time):
                stored.is_late = stored.is_late if attempt.is_late is None else attempt.is_late
                stored.group = attempt.group or stored.group
                stored.lms_reference = attempt.lms_reference or stored.lms_reference
                return stored
        return None

    def _is_newer(self, attempt: Attempt) -> bool:
        current = self.current_attempt
        if current and current.serial and attempt.serial and current.serial != attempt.serial:
            return attempt.serial > current.serial
        current_time, new_time = self.submission_time, attempt.get_time(self._zone)
        if current_time and new_time and current_time != new_time:
            return new_time > current_time
        return not current or attempt.file_date >= current.file_date

    def install_attempt(self, attempt: Attempt, files: Files) -> Path | None:
        """Write `files` to submitted/. Return the backup of any edited or unrecorded work there."""
        digest, backup = compute_files_digest(files), None
        known_digests = (self._record.installed_digest, digest)
        if self._submitted_directory.is_dir() and self._compute_digest() not in known_digests:
            backup = self._get_backup_path()
        timestamp = self._format_time(attempt)
        timestamp_file = {TIMESTAMP_FILENAME: timestamp.encode()} if timestamp else {}
        replace_directory(self._submitted_directory, files | timestamp_file, backup=backup)
        self._record.current_index = [other is attempt for other in self.attempts].index(True)
        self._record.installed_digest, self._record.installed_timestamp = digest, timestamp
        return backup

    def withdraw_work(self) -> Path:
        """Move the working copy out of submitted/, and return its new path."""
        self._directory.mkdir(parents=True, exist_ok=True)
        return Path(shutil.move(self._submitted_directory, self._get_backup_path()))

    def _get_backup_path(self) -> Path:
        paths = (self._directory / f"replaced-{number}" for number in count(1))
        return next(path for path in paths if not path.exists())

    def save_record(self) -> None:
        """Write attempts.json, and timestamp.txt if the current attempt's time has changed."""
        attempt = self.current_attempt
        if attempt and (text := self._format_time(attempt)) != self._record.installed_timestamp:
            write_file_atomically(self._submitted_directory / TIMESTAMP_FILENAME, text.encode())
            self._record.installed_timestamp = text
        write_record(self._directory / RECORD_FILENAME, self._record)

    def _format_time(self, attempt: Attempt) -> str:
        time = attempt.get_time(self._zone)
        return format_timestamp(time) if time else ""

    def _compute_digest(self) -> str:
        root = self._submitted_directory
        paths = (p for p in root.rglob("*") if p.is_file() and p != root / TIMESTAMP_FILENAME)
        return compute_files_digest({p.relative_to(root).as_posix(): p.read_bytes() for p in paths})


def list_refused_files(course: Course, student: str, assignment: str) -> list[str]:
    """The files that `collect` left out of the current attempt, each with the cause."""
    attempt = AttemptHistory(course, student, assignment).current_attempt
    return attempt.refused if attempt else []
