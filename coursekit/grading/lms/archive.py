"""List the files of an untrusted zip or directory. Nothing is extracted by its own path."""

import io
import os
import re
import stat
import time
import unicodedata
import zipfile
import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path

from coursekit.errors import InputError
from coursekit.grading.common.limits import MB, Limits
from coursekit.grading.course.settings import Settings

MAX_ENTRIES = 200_000
MAX_PATH_BYTES = 700
MAX_COMPRESSION_RATIO = 500  # real data has 3 to 50; one repeated byte has 1000
IGNORED_NAMES = re.compile(
    r"__MACOSX|\.ipynb_checkpoints|__pycache__|\.git|\.?venv|\.DS_Store|\._.*|Thumbs\.db"
    r"|desktop\.ini"
)
READ_ERRORS = (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError, OSError, ValueError)


@dataclass
class ArchiveEntry:
    """A file. One with a `refusal`, which states the cause, is never read."""

    name: str
    size: int
    modified_time: float
    read_content: Callable[[], bytes]
    refusal: str = ""
    is_executable: bool = False

    def __post_init__(self) -> None:
        if len(self.name.encode()) > MAX_PATH_BYTES or self.name.count("/") > 30:
            # Truncated, because matching a name of 60,000 characters takes a minute.
            self.name, self.refusal = self.name[:MAX_PATH_BYTES], "its path is too long"

    @cached_property
    def parts(self) -> list[str]:
        return [part for part in self.name.split("/") if part not in ("", ".")]


@contextmanager
def open_download(path: Path, settings: Settings) -> Iterator[list[ArchiveEntry]]:
    """The files of a zip, of a directory, or one file."""
    limits, max_gigabytes = settings.limits, settings.uploads.download_gb
    if not path.exists():
        raise InputError(f"There is no {path}: give the zip from the LMS, or a directory.")
    if path.is_dir():
        yield _validate_size(path, _list_directory(path, limits), max_gigabytes)
    elif path.suffix.lower() == ".zip" or zipfile.is_zipfile(path):
        with _BoundedReader(io.FileIO(path)) as file:
            try:
                entries = _list_zip(file, MAX_ENTRIES, limits)
            except READ_ERRORS as error:
                raise InputError(
                    f"{path.name} cannot be read as a zip ({error}): download it again."
                ) from error
            yield _validate_size(path, entries, max_gigabytes)
    else:
        yield [_create_file_entry(path.resolve(), path.name, limits)]


def list_zip_entries(content: bytes, limits: Limits) -> list[ArchiveEntry]:
    """The files of a student's zip. Raises one of `READ_ERRORS`."""
    # The factor allows for ignored entries, such as those of .git.
    return _list_zip(_BoundedReader(io.BytesIO(content)), 10 * limits.files, limits)


def normalize_filename(name: str) -> str:
    """`name` in NFC, with undecodable bytes replaced."""
    return unicodedata.normalize("NFC", name.encode("utf-8", "replace").decode("utf-8"))


def _validate_size(
    path: Path, entries: Iterable[ArchiveEntry], max_gigabytes: float
) -> list[ArchiveEntry]:
    accepted, total_size = [], 0
    for entry in entries:
        accepted.append(entry)
        total_size += 0 if entry.refusal else entry.size
        if len(accepted) > MAX_ENTRIES:
            raise InputError(f"{path.name} has over {MAX_ENTRIES:,} files: collect it in parts.")
        if total_size > max_gigabytes * 1024 * MB:
            raise InputError(
                f"{path.name} unpacks to over {max_gigabytes:g} GB: collect it in parts, "
                "or raise download_gb under [uploads] in course.toml."
            )
    return sorted(accepted, key=lambda entry: entry.name)


def _list_directory(root: Path, limits: Limits) -> Iterator[ArchiveEntry]:
    def raise_error(error: OSError) -> None:
        raise error  # os.walk would skip an unreadable directory, and with it a student

    for directory, subdirectories, filenames in os.walk(root, onerror=raise_error):
        subdirectories[:] = [name for name in subdirectories if not IGNORED_NAMES.fullmatch(name)]
        links = [name for name in subdirectories if Path(directory, name).is_symlink()]
        for name in filenames + links:
            if not IGNORED_NAMES.fullmatch(name):
                path = Path(directory, name)
                yield _create_file_entry(path, path.relative_to(root).as_posix(), limits)


def _create_file_entry(path: Path, name: str, limits: Limits) -> ArchiveEntry:
    status = path.lstat()
    return ArchiveEntry(
        normalize_filename(name),
        status.st_size,
        status.st_mtime,
        path.read_bytes,
        _check_type_and_size(status.st_mode, status.st_size, limits),
        bool(status.st_mode & stat.S_IXUSR),
    )


class _BoundedReader(io.BufferedReader):
    """Rejects large reads: `zipfile` reads the central directory before it counts the entries."""

    max_read_size: int | None = None

    def read(self, size: int | None = -1, /) -> bytes:
        if self.max_read_size and size and size > self.max_read_size:
            raise zipfile.BadZipFile("it lists too many files")
        return super().read(size)


def _list_zip(file: _BoundedReader, max_entries: int, limits: Limits) -> list[ArchiveEntry]:
    file.max_read_size = 200 * max_entries + 2**17  # bytes per entry, and the archive's comment
    archive = zipfile.ZipFile(file)
    file.max_read_size = None
    return [
        ArchiveEntry(
            name,
            info.file_size,
            time.mktime((*info.date_time, 0, 0, -1)),
            partial(_read_member, archive, info),
            _check_member(name, info, limits),
            bool(info.external_attr >> 16 & stat.S_IXUSR),
        )
        for info in archive.infolist()
        if not (name := _decode_member_name(info)).endswith("/")
        and not any(map(IGNORED_NAMES.fullmatch, name.split("/")))
    ]


def _read_member(archive: zipfile.ZipFile, info: zipfile.ZipInfo) -> bytes:
    # The size bounds memory if the header understates it; the checksum then fails.
    with archive.open(info) as file:
        return file.read(info.file_size + 1)


def _decode_member_name(info: zipfile.ZipInfo) -> str:
    name = info.filename
    if not info.flag_bits & 0x800:  # macOS writes UTF-8 without setting this flag
        with suppress(UnicodeError):
            name = name.encode("cp437").decode("utf-8")
    return normalize_filename(name.replace("\\", "/"))


def _check_member(name: str, info: zipfile.ZipInfo, limits: Limits) -> str:
    """The cause for refusing a zip member, or an empty string."""
    if re.match(r"/|[A-Za-z]:/", name) or ".." in name.split("/") or not name.strip("./"):
        return "its path is outside the archive"
    if info.flag_bits & 0x1:
        return "it is encrypted"
    if info.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        return "its compression method is not supported"  # zipfile does not bound its output
    # A valid notebook with repetitive output compresses as well as a zip bomb.
    max_size = max(10 * MB, MAX_COMPRESSION_RATIO * info.compress_size)
    if info.file_size > max_size and ".ipynb" not in name:
        return f"it expands from {info.compress_size:,} bytes to {info.file_size / MB:,.0f} MB"
    return _check_type_and_size(info.external_attr >> 16, info.file_size, limits)


def _check_type_and_size(mode: int, size: int, limits: Limits) -> str:
    if stat.S_IFMT(mode) not in (0, stat.S_IFREG):
        return "it is a link, not a file"
    if size > limits.submission_mb * MB:
        limit = f"submission_mb = {limits.submission_mb:g}"
        return f"it has {size / MB:,.0f} MB, over {limit} in course.toml"
    return ""
