"""A scratch directory on the machine's own file system, for backends without a mount namespace."""

import os
import shutil
import stat
import subprocess
import sys
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

MAX_FILE_COUNT = 50_000
# Substitutes for files in /etc that libraries read. The real ones name the machine's users.
SYSTEM_FILES = {
    "passwd": "student:x:{user}:{group}::{scratch}/home:/bin/sh",
    "group": "student:x:{group}:",
    "hosts": "127.0.0.1 localhost",
}
_BLOCK_BYTES = 512  # the unit of st_blocks


@dataclass
class DiskUsage:
    byte_count: int = 0
    file_count: int = 0

    def exceeds_limit(self, max_bytes: int) -> bool:
        return self.byte_count > max_bytes or self.file_count > MAX_FILE_COUNT


@contextmanager
def create_temporary_directory() -> Iterator[Path]:
    directory = Path(tempfile.mkdtemp(prefix="coursekit-")).resolve()
    try:
        yield directory
    finally:
        remove_directory(directory)


def remove_directory(directory: Path) -> None:
    """Unlike ``TemporaryDirectory``, this never changes permissions through a symbolic link."""
    with suppress(RecursionError):
        shutil.rmtree(directory, ignore_errors=True)
    if directory.is_dir() and not directory.is_symlink():  # unreadable or very deep directories
        for command in (["chmod", "-R", "u+rwx"], ["rm", "-rf"]):
            subprocess.run([*command, directory], stderr=subprocess.DEVNULL)


def write_system_files(scratch_directory: Path) -> None:
    for name, template in SYSTEM_FILES.items():
        text = template.format(user=os.getuid(), group=os.getgid(), scratch=scratch_directory)
        (scratch_directory / name).write_text(f"{text}\n")


def measure_disk_usage(directory: Path, pids: Iterable[int] = ()) -> DiskUsage:
    """Of the files below `directory`, and of deleted ones that the processes `pids` hold open.

    A directory that cannot be listed could hold anything, so it exceeds every limit.
    """
    usage, sizes, pending = DiskUsage(), {}, [str(directory)]
    while pending and usage.file_count <= MAX_FILE_COUNT:
        try:
            with os.scandir(pending.pop()) as entries:
                for entry in entries:
                    usage.file_count += 1
                    if entry.is_dir(follow_symlinks=False):
                        pending.append(entry.path)
                    elif not entry.is_symlink():
                        with suppress(FileNotFoundError):
                            sizes[entry.inode()] = entry.stat(follow_symlinks=False).st_blocks
        except (FileNotFoundError, NotADirectoryError):  # it was removed in the meantime
            pass
        except OSError:
            return DiskUsage(sys.maxsize, usage.file_count)
    for pid in pids:
        with suppress(OSError):
            for descriptor in os.listdir(f"/proc/{pid}/fd"):
                with suppress(OSError):
                    status = os.stat(f"/proc/{pid}/fd/{descriptor}")
                    if stat.S_ISREG(status.st_mode) and status.st_nlink == 0:
                        sizes[status.st_ino] = status.st_blocks
    usage.byte_count = _BLOCK_BYTES * sum(sizes.values())
    return usage
