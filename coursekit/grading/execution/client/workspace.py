"""The files that a kernel starts with."""

import io
import tarfile
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Workspace:
    """A new directory with the content of the tar `archive`, or else an existing `directory`.

    The kernel works in `subdirectory`. `student_modules` are the paths of the student's own Python
    files. With `is_exported` the archive comes from an earlier kernel. The client never parses it.
    """

    seed: int = 0
    archive: bytes = b""
    is_exported: bool = False
    initial_bytes: int = 0
    directory: Path | None = None
    subdirectory: str = "."
    student_modules: tuple[str, ...] = ()


def create_workspace(files: Mapping[str, bytes], executables: Collection[str] = ()) -> Workspace:
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode="w") as archive:
        for name, content in files.items():
            member = tarfile.TarInfo(name)
            member.size, member.mode = len(content), 0o755 if name in executables else 0o644
            member.mtime = 10**9  # zipfile refuses dates before 1980
            archive.addfile(member, io.BytesIO(content))
    initial_bytes = sum(len(content) + 4096 for content in files.values())
    return Workspace(archive=buffer.getvalue(), initial_bytes=initial_bytes)
