"""The parsed form of an LMS download, and the helpers that adapters build it with."""

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import UTC, datetime, tzinfo

from coursekit.grading.common.timestamps import localize_time, parse_timestamp
from coursekit.grading.course.student import Identifiers
from coursekit.grading.course.students import Students
from coursekit.grading.lms.archive import READ_ERRORS, ArchiveEntry
from coursekit.grading.lms.roster import Roster

COPY_SUFFIX = r"(?:-\d{1,2}| ?\(\d{1,2}\))+"  # that an LMS or a browser adds to a second copy
GROUP_KIND = "group"  # of a sender that is a group, whose value is its name
NO_SENDER = "its name identifies no student: collect it with --student"


@dataclass(frozen=True)
class Sender:
    """The author of an upload. `kind` and `value` are an identifier, as in `Student`.

    Attributes
    ----------
    is_anonymous : bool
        The identifier is a pseudonym.
    has_joined_name : bool
        `name` has no spaces, as in ``obrienzoë``. It may be the name of the sender's group.
    login : str
        The user name, if the download gives it beside the identifier.
    """

    kind: str
    value: str
    name: str = field(default="", compare=False)
    is_anonymous: bool = field(default=False, compare=False)
    has_joined_name: bool = field(default=False, compare=False)
    login: str = field(default="", compare=False)

    @property
    def identifiers(self) -> Identifiers:
        return {self.kind: self.value} | ({"login": self.login} if self.login else {})


@dataclass
class Upload:
    """One attempt by one sender. The fields are those of `Attempt`.

    `link` is an identifier that is equal in the anonymous and the named download of this upload.
    `member_logins` are the user names of all of `group`, if the download lists them.
    `roster_time` applies unless the download gives a verified time.
    """

    sender: Sender
    files: dict[str, ArchiveEntry] = field(default_factory=dict)
    time: datetime | None = None
    is_time_unverified: bool = False
    is_late: bool | None = None
    serial: int = 0
    group: str = ""
    member_logins: list[str] = field(default_factory=list)
    sender_id: str = ""
    sender_name: str = ""
    lms_reference: str = ""
    link: tuple[str, str] | None = None
    roster_time: datetime | None = None

    @property
    def file_date(self) -> float:
        return max((entry.modified_time for entry in self.files.values()), default=0)

    def get_sort_key(self, zone: tzinfo | None) -> float:
        return localize_time(self.time, zone).timestamp() if self.time else 0.0

    def add_file(self, entry: ArchiveEntry, *parts: str | None) -> None:
        """Add `entry` under the path of the non-empty `parts`, with a suffix if that is in use."""
        path = "/".join(filter(None, parts)) or "unnamed"
        while path in self.files:
            path = re.sub(r"(\.[^./]*)?$", r" (1)\1", path, count=1)
        self.files[path] = entry

    def read_time(self, entry: ArchiveEntry) -> bool:
        """Set `time` from a timestamp.txt. Return whether the file is valid."""
        if not entry.refusal and entry.size < 100:
            with suppress(*READ_ERRORS, OverflowError):
                self.time = parse_timestamp(entry.read_content().decode()).astimezone(UTC)
                return True
        return False


@dataclass
class Download:
    """Each file is in an upload, or in `unmatched` with the cause and the remedy.

    `foreign_names` are the unmatched files that belong to another assignment.
    """

    lms_label: str
    unmatched: list[tuple[ArchiveEntry, str]] = field(default_factory=list)
    foreign_names: set[str] = field(default_factory=set)
    _uploads: dict[tuple[Sender, str], Upload] = field(default_factory=dict)

    @property
    def uploads(self) -> list[Upload]:
        return list(self._uploads.values())

    @property
    def senders(self) -> list[Sender]:
        return list(dict.fromkeys(upload.sender for upload in self.uploads))

    def ensure_upload(self, sender: Sender, attempt_key: str = "") -> Upload:
        return self._uploads.setdefault((sender, attempt_key), Upload(sender))


@dataclass(frozen=True)
class DownloadContext:
    """What an adapter may use to interpret file names. `students` includes those of `rosters`.

    `notebooks` has the file names of the source notebooks of every assignment.
    `has_repositories` is true if the download's directories are git repositories.
    """

    assignment: str
    notebooks: dict[str, list[str]]
    students: Students = field(default_factory=Students)
    rosters: Sequence[Roster] = ()
    download_name: str = ""
    has_repositories: bool = False


@dataclass(frozen=True)
class EntryMatch:
    """An entry, the match of the path component that the LMS named, and the components after it."""

    entry: ArchiveEntry
    match: re.Match[str]
    subpath: list[str]


def match_entries(
    entries: Sequence[ArchiveEntry], pattern: re.Pattern[str], lms_label: str
) -> tuple[list[EntryMatch], Download] | None:
    """Match the top-level names. Return the matches, and a download that lists the other entries.

    Return None if fewer than half of the names that can hold a submission match.
    """
    for depth in range(len(find_common_root(entries)) + 1):
        matches, download, other_names = [], Download(lms_label), set()
        for entry in entries:
            name, *subpath = entry.parts[depth:] or [""]
            if match := pattern.fullmatch(name):
                matches.append(EntryMatch(entry, match, subpath))
            else:
                download.unmatched.append((entry, NO_SENDER))
                if not entry.refusal and is_submission_file(entry.name):
                    other_names.add(name)
        if matches and len({item.match[0] for item in matches}) >= len(other_names):
            return matches, download
    return None


def find_common_root(entries: Sequence[ArchiveEntry]) -> list[str]:
    """The directories that contain all submissions, as after unpacking and zipping again."""
    paths = [e.parts for e in entries if not e.refusal and is_submission_file(e.name)]
    depth = 0
    while paths and all(len(p) > depth + 1 and p[depth] == paths[0][depth] for p in paths):
        depth += 1
    return paths[0][:depth] if paths else []


def is_submission_file(name: str) -> bool:
    return name.lower().endswith((".ipynb", ".zip", ".pdf"))


def remove_copy_suffix(filename: str) -> str:
    return re.sub(rf"{COPY_SUFFIX}(\.\w+)$", r"\1", filename)
