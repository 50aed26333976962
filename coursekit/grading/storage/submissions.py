"""Read a submission's files."""

import os
from collections.abc import Iterator
from dataclasses import dataclass, field
from fnmatch import fnmatch
from functools import cached_property
from pathlib import Path

from coursekit.grading.common.files import METADATA_PATTERNS, compute_digest, compute_files_digest
from coursekit.grading.common.limits import MB, Limits
from coursekit.grading.results import RESULT_FILENAME

EXCHANGE_FILENAMES = ("timestamp.txt", "submission_secret.txt")
_SKIPPED_PATTERNS = (*METADATA_PATTERNS, "feedback", RESULT_FILENAME)


@dataclass(frozen=True)
class Submission:
    """A student's files by relative path. `refusal` says why they were not read, if so."""

    student: str
    files: dict[str, bytes] = field(default_factory=dict)
    executable_files: frozenset[str] = frozenset()
    links: list[str] = field(default_factory=list)
    refusal: str | None = None

    @cached_property
    def digest(self) -> str:
        return compute_digest([self.refusal or "", compute_files_digest(self.files)])


def read_submission(directory: Path, student: str, limits: Limits) -> Submission:
    """Read a submitted directory. Links are not followed: they could lead to the solutions."""
    files, executable_files, links, total_bytes = {}, set(), [], 0
    try:
        for file_count, entry in enumerate(_scan_directory(directory), 1):
            name = Path(entry.path).relative_to(directory).as_posix()
            name, status = name.encode(errors="replace").decode(), entry.stat(follow_symlinks=False)
            total_bytes += status.st_size
            if file_count > limits.files or total_bytes > limits.submission_mb * MB:
                return Submission(
                    student,
                    refusal=f"It has more than {limits.files} files or {limits.submission_mb} MB: "
                    "remove what is not needed, or raise the [limits] in course.toml.",
                )
            if not entry.is_file(follow_symlinks=False):
                links.append(name)
            elif name not in EXCHANGE_FILENAMES:
                files[name] = Path(entry.path).read_bytes()
                executable_files |= {name} if status.st_mode & 0o100 else set()
    except (OSError, RecursionError) as error:
        return Submission(student, refusal=f"Its files cannot be read: {error}.")
    return Submission(
        student, dict(sorted(files.items())), frozenset(executable_files), sorted(links)
    )


def _scan_directory(directory: Path | str) -> Iterator[os.DirEntry[str]]:
    with os.scandir(directory) as scan:
        entries = [e for e in scan if not any(fnmatch(e.name, p) for p in _SKIPPED_PATTERNS)]
    for entry in entries:
        if entry.is_dir(follow_symlinks=False):
            yield from _scan_directory(entry.path)
        else:
            yield entry


def read_exchange_files(directory: Path) -> dict[str, bytes]:
    """The time of a submission, and the secret under which nbgrader returns its feedback."""
    paths = (directory / name for name in EXCHANGE_FILENAMES)
    return {p.name: p.read_bytes() for p in paths if p.is_file() and not p.is_symlink()}
