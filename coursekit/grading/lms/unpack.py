"""Convert the files that a student uploaded into the directory that is graded."""

import re
from collections import defaultdict
from collections.abc import Iterable
from pathlib import PurePosixPath

from coursekit.grading.common.file_tree import ExecutableContent, Files
from coursekit.grading.common.limits import MB, Limits
from coursekit.grading.common.timestamps import TIMESTAMP_FILENAME
from coursekit.grading.course.names import fold_text, is_device_name
from coursekit.grading.lms.archive import READ_ERRORS, ArchiveEntry, list_zip_entries
from coursekit.grading.lms.downloads import remove_copy_suffix

MAX_ZIP_DEPTH = 3


class SubmissionReader:
    """Reads one submission within `limits`, and records each file that it refuses."""

    def __init__(self, limits: Limits) -> None:
        self.refusals: list[str] = []
        self.warnings: list[str] = []
        self._limits = limits
        self._byte_count, self._file_count = 100, 1  # reserved for timestamp.txt

    def read_files(self, entries: Iterable[tuple[str, ArchiveEntry]], zip_name: str = "") -> Files:
        """Read notebooks first and then by size, so that a limit refuses the largest files."""
        files: Files = {}
        for name, entry in sorted(entries, key=lambda e: (not is_notebook(e[0]), e[1].size, e[0])):
            if not (refusal := entry.refusal or self._reserve_space(entry.size)):
                try:
                    content = entry.read_content()
                    files[name] = ExecutableContent(content) if entry.is_executable else content
                except READ_ERRORS as error:
                    refusal = f"it cannot be read ({error})"
            if refusal:
                self.refusals.append(f"{entry.name:.200}{zip_name and ' in '}{zip_name}: {refusal}")
        return sanitize_paths(files)

    def prepare_files(self, uploaded_files: Files, notebooks: list[str]) -> Files:
        """Unpack zips, move the notebook's directory to the top, and undo renaming by the LMS."""
        files = _promote_notebook_directory(self._unpack_zips(uploaded_files, 1), notebooks)
        directories = [path.parent for path in map(PurePosixPath, files) if path.name in notebooks]
        if len({directory for directory in directories if directory.parts}) > len(notebooks):
            self.warnings.append(
                f"{directories[0]}/ and {directories[-1]}/ each hold the notebook: if those are "
                "students, collect their parent directory"
            )
        self._restore_original_names(files, notebooks)
        # A student's own timestamp.txt must not become the submission time.
        return sanitize_paths(
            {n: c for n, c in files.items() if fold_text(n) != TIMESTAMP_FILENAME}
        )

    def _restore_original_names(self, files: Files, notebooks: list[str]) -> None:
        copies = defaultdict(list)
        for name in files:
            if "/" not in name:
                copies[name if name in notebooks else remove_copy_suffix(name)].append(name)
        for original, names in copies.items():
            if original in names:
                if len(names) > 1:
                    self.warnings.append(f"{', '.join(names)} may be versions of one file")
            elif len(names) > 1:  # part-1.csv and part-2.csv are not copies
                continue
            elif original in notebooks:
                files[original] = files.pop(names[0])
            elif not is_notebook(original) and not self._reserve_space(len(files[names[0]])):
                files[original] = files[names[0]]  # the notebook may use either name

    def _unpack_zips(self, packed_files: Files, depth: int) -> Files:
        files = dict(packed_files)
        for name, content in packed_files.items():
            if re.search(r"\.(rar|7z|tgz|tar(\.\w+)?)$", name, re.I):
                self.warnings.append(f"{name} was not unpacked: only zips are")
            if not name.lower().endswith(".zip") or depth > MAX_ZIP_DEPTH:
                continue
            try:
                entries = list_zip_entries(content, self._limits)
            except READ_ERRORS as error:
                self.warnings.append(f"{name} cannot be unpacked ({error})")
                continue
            self._byte_count -= len(content)
            self._file_count -= 1
            members = self.read_files((("/".join(entry.parts), entry) for entry in entries), name)
            members = self._unpack_zips(members, depth + 1)
            # Keep a zip of data, which the notebook may open itself.
            if any(map(is_notebook, members)) or self._reserve_space(len(content)):
                del files[name]
            for member_name, member_content in members.items():
                path = str(PurePosixPath(name).parent / member_name)
                if files.setdefault(path, member_content) != member_content:
                    # Both versions stay, so that `grade` can choose between two notebooks.
                    files[f"{name.rpartition('.')[0]}/{member_name}"] = member_content
                    self.warnings.append(f"{path} has a different version in {name}")
        return files

    def _reserve_space(self, size: int) -> str:
        """Count one more file, or return the limit that it would exceed."""
        max_megabytes, max_files = self._limits.submission_mb, self._limits.files
        if self._file_count >= max_files:
            return f"the submission is over files = {max_files} in course.toml"
        if self._byte_count + size > max_megabytes * MB:
            return f"the submission is over submission_mb = {max_megabytes} in course.toml"
        self._byte_count += size
        self._file_count += 1
        return ""


def is_notebook(name: str) -> bool:
    return name.lower().endswith((".ipynb", ".ipynb.txt", ".ipynb.json"))  # as browsers save it


def _promote_notebook_directory(files: Files, notebooks: list[str]) -> Files:
    """Make the notebook's directory the root, so that modules and data stay beside it."""
    paths = [PurePosixPath(name) for name in files if is_notebook(name)]
    directories = {p.parent for p in paths if p.name in notebooks} or {p.parent for p in paths}
    if len(directories) != 1 or any(len(path.parts) == 1 for path in paths):
        return files
    if any(re.search(rb"""["']\.\./""", files[str(path)]) for path in paths):
        return files  # it reads from a parent directory
    prefix = f"{directories.pop()}/"
    outside = {name: content for name, content in files.items() if not name.startswith(prefix)}
    return outside | {n.removeprefix(prefix): c for n, c in files.items() if n not in outside}


def sanitize_paths(files: Files) -> Files:
    """`files` under paths that are valid and distinct on every file system."""
    sanitized: Files = {}
    paths = {name: [_sanitize_part(part) for part in name.split("/")] for name in sorted(files)}
    used_paths = {fold_text("/".join(p[:i])) for p in paths.values() for i in range(1, len(p))}
    for name, parts in paths.items():
        path = preferred_path = PurePosixPath(*parts)
        count = 1
        while fold_text(str(path)) in used_paths:
            count += 1
            path = preferred_path.with_stem(f"{preferred_path.stem}~{count}")
        used_paths.add(fold_text(str(path)))
        sanitized[str(path)] = files[name]
    return sanitized


def _sanitize_part(part: str) -> str:
    part = re.sub(r'[\x00-\x1f<>:"\\|?*]', "_", part).rstrip(". ") or "_"
    if len(part.encode()) > 200:
        part = part[:30] + part[-15:]
    return f"_{part}" if is_device_name(part) else part
