"""Reject the wrong download before anything is written."""

import re
from collections import Counter
from contextlib import suppress

from coursekit.errors import InputError
from coursekit.grading.common.notes import escape_control_characters
from coursekit.grading.course.settings import Settings
from coursekit.grading.lms.adapters.registry import GENERIC_ADAPTER, parse_download
from coursekit.grading.lms.archive import READ_ERRORS, list_zip_entries
from coursekit.grading.lms.downloads import GROUP_KIND, Download, DownloadContext, Upload

# What a program writes into a name, and an instructor does not: a date, a serial number, or a
# number among several fields.
_GENERATED_NAME = re.compile(
    r"(?<!\d)20\d\d([-_.]?)[01]\d\1[0-3]\d(?:$|\D|\d{4,6}(?!\d))(?<![a-z]\d{8})(?<!^\d{8})"
    r"|(?<!\d)\d\d?[-_.]\d\d?[-_.]20\d\d|\b\d\d?,? (?:[^\W\d]+,? )?20\d\d\b"
    r"|(?:submission|attempt|assignment|upload|response)s?[\W_]*(?:\d{3}|file)"
    r"|(?<!\d)\d{4,}_\d{4,}|^(?=.*(?<![^\W_])\d{3,}(?![^\W_]))(?:[^_]+_){3}|\d{3} - .+ - "
    r"|\(\S+@\S+\)$",
    re.I,
)
# A path inside one student's upload: Sakai, Schoology, OpenOlat, Teams and Turnitin.
_GENERATED_PATH = re.compile(
    r"Submission attachment\(s\)/|Revision \d+ - [^/]+/|\d_submissions/|[^/]+/Version \d+/"
    r"|\d{4,} - [^/]+ - [^/]+$"
)
# A directory that holds a part of the class.
_CLASS_PART = re.compile(
    r"(?:section|sec|tutorial|class|cohort|period)(?:[\W_]+\w{1,3}|\d+)|late|on[\W_]?time", re.I
)


def validate_download(
    filename: str, download: Download, context: DownloadContext, settings: Settings
) -> None:
    sender_count, max_students = len(download.senders), settings.uploads.students
    if not sender_count:
        causes = [f"{entry.name}: {cause}" for entry, cause in download.unmatched[:3]]
        detail = escape_control_characters("; ".join(causes)) or "it is empty"
        raise InputError(f"{filename} has no file that can be attributed to a student ({detail}).")
    if sender_count > max_students:
        raise InputError(
            f"{filename} has {sender_count:,} students, over students = {max_students}: "
            "raise that under [uploads] in course.toml."
        )
    if download.lms_label == GENERIC_ADAPTER.label:
        if sender_count == 1:
            _reject_nested_download(download, context, settings)
        _reject_unknown_form(filename, download, context)
    _validate_assignment(filename, download, context)


def _reject_unknown_form(filename: str, download: Download, context: DownloadContext) -> None:
    """Reject names that another system generated: as students, they would get the wrong marks."""
    samples = [
        next(iter(upload.files.values())).name
        for upload in download.uploads
        if upload.files
        and not context.students.find_by_text(upload.sender.value)
        and upload.sender.kind != GROUP_KIND
        and (
            _GENERATED_NAME.search(upload.sender.value)
            or any(map(_GENERATED_PATH.match, upload.files))
            or _CLASS_PART.fullmatch(upload.sender.value)
            or _count_named_students(upload, context) > 1
        )
    ]
    if 2 * len(samples) > len(download.senders):
        raise InputError(
            f"{filename} is in no known form, with names such as "
            f"{', '.join(map(repr, samples[:3]))}: give each student one directory, named by "
            "their id or name. If these are the students' ids, give a --roster that has them; "
            "if they are groups, give --groups."
        )


def _count_named_students(upload: Upload, context: DownloadContext) -> int:
    """The known students after whom the top files and directories of `upload` are named."""
    names = {path.partition("/")[0].removesuffix(".ipynb") for path in upload.files}
    return sum(bool(context.students.find_by_text(name)) for name in names)


def _reject_nested_download(
    download: Download, context: DownloadContext, settings: Settings
) -> None:
    for entry in download.uploads[0].files.values():
        inner_entries = []
        if entry.name.lower().endswith(".zip") and not entry.refusal:
            with suppress(*READ_ERRORS):
                inner_entries = list_zip_entries(entry.read_content(), settings.limits)
        if parse_download(inner_entries, context).lms_label != GENERIC_ADAPTER.label:
            raise InputError(f"{entry.name} is itself an LMS download: name that zip instead.")


def _validate_assignment(filename: str, download: Download, context: DownloadContext) -> None:
    """Reject a download in which most notebooks are named after another assignment."""
    paths = [path for upload in download.uploads for path in upload.files]
    own_notebooks = set(context.notebooks[context.assignment])
    match_counts = Counter[str]()
    for name, notebooks in context.notebooks.items():
        distinct = own_notebooks if name == context.assignment else set(notebooks) - own_notebooks
        if stems := "|".join(re.escape(notebook.removesuffix(".ipynb")) for notebook in distinct):
            pattern = re.compile(rf"\b(?:{stems})\b.*\.ipynb", re.I)
            match_counts[name] = sum(bool(pattern.search(path)) for path in paths)
    other, count = match_counts.most_common(1)[0]
    if count > max(1, len(download.senders) / 2) and not match_counts[context.assignment]:
        raise InputError(
            f"{filename} holds notebooks of {other}: collect it as {other}, or "
            f"download the submissions of {context.assignment}."
        )
