"""A directory tree held in memory."""

import shutil
from pathlib import Path

Files = dict[str, bytes]  # contents by relative POSIX path


class ExecutableContent(bytes):
    """The content of a file with the executable bit. Digests and comparisons ignore the bit."""


def replace_directory(directory: Path, files: Files, *, backup: Path | None = None) -> None:
    """Replace `directory` by `files`, and move its old content to `backup` or delete it.

    A reader never sees a partial tree, and an exception leaves the old tree in place.
    """
    new_directory, old_directory = (
        directory.with_name(f".{directory.name}.{suffix}") for suffix in ("new", "old")
    )
    try:
        _write_tree(new_directory, files)
        if directory.exists():
            if backup:
                shutil.copytree(directory, backup, symlinks=True)
            shutil.rmtree(old_directory, ignore_errors=True)
            directory.rename(old_directory)
        new_directory.rename(directory)
    except BaseException:
        shutil.rmtree(new_directory, ignore_errors=True)
        if old_directory.exists() and not directory.exists():
            old_directory.rename(directory)
        raise
    shutil.rmtree(old_directory, ignore_errors=True)


def _write_tree(directory: Path, files: Files) -> None:
    if directory.exists():  # left by a killed process
        shutil.rmtree(directory)
    directory.mkdir(parents=True)
    for name, content in files.items():
        path = directory / name
        if "/" in name:
            path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content)
        if isinstance(content, ExecutableContent):
            mode = path.stat().st_mode
            path.chmod(mode | (mode & 0o444) >> 2)
