"""Select the adapter for a download, a roster or a ``--format``."""

from collections.abc import Sequence
from pathlib import Path

from coursekit.datasets import Sheet, read_sheet
from coursekit.errors import InputError
from coursekit.grading.course.settings import Settings
from coursekit.grading.lms.adapters.blackboard import BlackboardAdapter
from coursekit.grading.lms.adapters.brightspace import BrightspaceAdapter
from coursekit.grading.lms.adapters.canvas import CanvasAdapter
from coursekit.grading.lms.adapters.generic import GenericAdapter
from coursekit.grading.lms.adapters.github_classroom import GitHubClassroomAdapter
from coursekit.grading.lms.adapters.moodle import MoodleAdapter
from coursekit.grading.lms.adapters.nbgrader_exchange import ExchangeAdapter
from coursekit.grading.lms.adapters.protocol import LmsAdapter
from coursekit.grading.lms.archive import ArchiveEntry
from coursekit.grading.lms.downloads import Download, DownloadContext
from coursekit.grading.lms.roster import (
    DESCRIPTIVE_ROLES,
    GROUP_HEADING,
    HEADINGS,
    Roster,
    find_columns,
    normalize_headings,
    parse_rows,
)

GENERIC_ADAPTER = GenericAdapter()
# In the order of detection: the more specific a file name pattern, the earlier.
ADAPTERS: tuple[LmsAdapter, ...] = (
    MoodleAdapter(),
    BlackboardAdapter(),
    BrightspaceAdapter(),
    ExchangeAdapter(),
    CanvasAdapter(),
    GitHubClassroomAdapter(),
    GENERIC_ADAPTER,
)


def get_adapter(name: str) -> LmsAdapter:
    adapters = {adapter.name: adapter for adapter in ADAPTERS}
    if name not in adapters:
        raise InputError(f"There is no format {name!r}: choose from {', '.join(adapters)}.")
    return adapters[name]


def parse_download(entries: Sequence[ArchiveEntry], context: DownloadContext) -> Download:
    return next(filter(None, (adapter.parse_download(entries, context) for adapter in ADAPTERS)))


def read_roster(
    path: Path, settings: Settings, *, encoding: str | None = None, require_times: bool = False
) -> Roster:
    return parse_roster(read_sheet(path, encoding=encoding), settings, require_times=require_times)


def parse_roster(sheet: Sheet, settings: Settings, *, require_times: bool = False) -> Roster:
    filename = sheet.source.name
    row_count, max_students = len(sheet.body), settings.uploads.students
    if row_count > max_students + 2:  # a gradebook may have rows of maxima and posting policies
        raise InputError(
            f"{filename} has {row_count:,} rows, over students = {max_students}: "
            "raise that under [uploads] in course.toml."
        )
    adapter, columns = next(
        (adapter, columns)
        for adapter in ADAPTERS
        if (columns := adapter.detect_roster_columns(sheet)) is not None
    )
    lms_headings = {kind: text for each in ADAPTERS for kind, text in each.roster_headings.items()}
    columns = find_columns(sheet, columns, HEADINGS | lms_headings)
    if columns.keys() <= DESCRIPTIVE_ROLES - {"name", "last_name"}:
        cause = "no column identifies the students: name one id, username, email or name"
        raise sheet.error(sheet.header, cause)
    if require_times and "time" not in columns:
        if "unspecified_time" not in columns:
            raise sheet.error(sheet.header, "no column holds the times: name one Submitted")
        columns["time"] = columns.pop("unspecified_time")
    if not (rows := parse_rows(sheet, columns, require_id=adapter is not GENERIC_ADAPTER)):
        raise InputError(f"{filename} lists no students: download it again.")
    headings = enumerate(normalize_headings(sheet))
    group_columns = [index for index, heading in headings if GROUP_HEADING.fullmatch(heading)]
    roster = Roster(filename, sheet, adapter.name, columns, rows, group_columns)
    adapter.annotate_roster(roster, settings.lms_timezone)
    return roster
