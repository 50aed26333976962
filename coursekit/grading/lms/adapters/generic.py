"""No LMS: a directory or a file per student, and any table as a roster."""

import re
from collections.abc import Sequence
from itertools import takewhile

from coursekit.datasets import Sheet
from coursekit.grading.common.timestamps import TIMESTAMP_FILENAME
from coursekit.grading.course.names import fold_text, get_short_name
from coursekit.grading.lms.adapters.protocol import LmsAdapter
from coursekit.grading.lms.archive import ArchiveEntry
from coursekit.grading.lms.downloads import (
    COPY_SUFFIX,
    NO_SENDER,
    Download,
    DownloadContext,
    Sender,
    find_common_root,
    is_submission_file,
)


class GenericAdapter(LmsAdapter):
    name, label = "plain", "plain folders"
    csv_encoding = "utf-8-sig"  # Excel needs the byte order mark

    def parse_download(self, entries: Sequence[ArchiveEntry], context: DownloadContext) -> Download:
        parser, download = _PathParser(context), Download(self.label)
        root = parser.find_root(entries)
        for entry in entries:
            parts = entry.parts[len(root) :]
            is_outside = ".." in parts or re.match("([A-Za-z]:)?/", entry.name)
            is_inside = entry.parts[: len(root)] == root and not is_outside
            name = parser.get_student_name(parts) if is_inside else ""
            subpath = parts[1:] or parts
            if len(subpath) > 1 and subpath[0] in context.notebooks:  # nbgrader's own layout
                assignment, *subpath = subpath
                if assignment != context.assignment:
                    continue
            if not name or name.startswith("."):
                download.unmatched.append((entry, NO_SENDER))
                continue
            upload = download.ensure_upload(Sender("folder", name, name))
            if subpath == [TIMESTAMP_FILENAME] and upload.read_time(entry):
                upload.is_time_unverified = True
            else:
                upload.add_file(entry, *subpath)
        return download

    def detect_roster_columns(self, sheet: Sheet) -> dict[str, int]:
        return {}


class _PathParser:
    def __init__(self, context: DownloadContext) -> None:
        assignments = list(context.notebooks)
        own_names = context.assignment, get_short_name(context.assignment, assignments)
        self._assignment_name = re.compile(
            rf"(?:^|[ _-]+)(?:{'|'.join(map(re.escape, own_names))})(?:$|[ _-]+)", re.I
        )
        # hw1-1.ipynb is a copy of the notebook, and not student 1's file.
        names = [*assignments, *(get_short_name(name, assignments) for name in assignments)]
        names += (
            name.removesuffix(".ipynb") for each in context.notebooks.values() for name in each
        )
        self._course_filename = re.compile(
            rf"(?:{'|'.join(map(re.escape, names))})(?:{COPY_SUFFIX})?", re.I
        )
        self._assignments = set(assignments)

    def get_student_name(self, parts: list[str]) -> str:
        """The directory's name, or the file's stem without the assignment's name, or ""."""
        if len(parts) > 1:
            return parts[0]
        stem = parts[0].rpartition(".")[0] if parts and is_submission_file(parts[0]) else ""
        stem = re.sub(r" ?\(\d{1,2}\)$|^Copy of ", "", stem)
        if self._course_filename.fullmatch(stem):
            return ""
        return self._assignment_name.sub("", stem, count=1)

    def find_root(self, entries: Sequence[ArchiveEntry]) -> list[str]:
        """The directories that contain the class, as opposed to the only student's directory."""
        root = find_common_root(entries)
        paths = (entry.parts[len(root) :] for entry in entries if is_submission_file(entry.name))
        names = set(map(self.get_student_name, paths))
        student_names = names - {"", *self._assignments}
        # One student's directory may hold two drafts beside the notebook.
        if len(student_names) >= (2 if names == student_names else 3):
            return root
        return list(takewhile(self._is_generic_name, root))

    def _is_generic_name(self, directory: str) -> bool:
        name = fold_text(self._assignment_name.sub("", directory))
        return bool(re.fullmatch(r"(?:submi\w+|downloads?)?", name))
