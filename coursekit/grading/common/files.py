"""List, write, lock and hash files."""

import hashlib
import json
import logging
import os
import re
import shutil
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from fnmatch import fnmatch
from pathlib import Path
from typing import Any
from uuid import uuid4

from coursekit.errors import InputError

TEMPLATES_DIRECTORY = Path(__file__).parents[1] / "templates"
# What operating systems, editors and tools leave in a directory. It is nobody's content.
METADATA_PATTERNS = [".git", ".ipynb_checkpoints", ".venv", ".idea", ".vscode", ".*_cache"]
METADATA_PATTERNS += [".DS_Store", "._*", "__MACOSX", "Thumbs.db", "__pycache__", "*.pyc"]

logger = logging.getLogger(__name__)


def list_files_recursively(directory: Path) -> dict[str, Path]:
    """The files below `directory` by relative path, without dotfiles and bytecode caches."""
    paths = {path.relative_to(directory).as_posix(): path for path in sorted(directory.rglob("*"))}
    return {
        name: path
        for name, path in paths.items()
        if path.is_file() and not re.search(r"(^|/)(\.|__pycache__)", name)
    }


def list_content_files(directory: Path, ignore_patterns: Iterable[str] = ()) -> list[str]:
    """The relative paths of all files below `directory`, except ignored names and metadata."""
    patterns, names = [*ignore_patterns, *METADATA_PATTERNS], []
    for parent, subdirectories, filenames in os.walk(directory, followlinks=True):
        for entries in (subdirectories, filenames):
            entries[:] = [e for e in entries if not any(fnmatch(e, p) for p in patterns)]
        paths = (Path(parent, filename) for filename in filenames)
        names += [path.relative_to(directory).as_posix() for path in paths if path.is_file()]
    return sorted(names)


@contextmanager
def replace_atomically(path: Path) -> Iterator[Path]:
    """Yield a temporary path that replaces `path` if the block ends without an exception."""
    path.parent.mkdir(parents=True, exist_ok=True)
    temporary_path = path.with_name(f".{uuid4().hex}.part")
    try:
        yield temporary_path
        with suppress(FileNotFoundError):
            shutil.copymode(path, temporary_path)
        temporary_path.replace(path)
    finally:
        temporary_path.unlink(missing_ok=True)


def write_file_atomically(path: Path, content: bytes) -> None:
    """Write `path` so that neither a reader nor an interruption sees partial content."""
    with replace_atomically(path) as temporary_path:
        temporary_path.write_bytes(content)


@contextmanager
def acquire_lock(path: Path) -> Iterator[None]:
    """Hold an exclusive lock, reentrant within a thread. The OS frees it if the process dies."""
    from filelock import FileLock, Timeout

    path.parent.mkdir(parents=True, exist_ok=True)
    lock = FileLock(path, mode=0o664, is_singleton=True)
    try:
        lock.acquire(timeout=2)
    except Timeout:
        logger.warning("Waiting for another coursekit command to release %s.", path)
        lock.acquire()
    try:
        yield
    finally:
        lock.release()


def validate_output_path(path: Path, *suffixes: str) -> Path:
    """Refuse another file type: ``-o gradebook.db`` is an easy typo for ``gradebook.csv``."""
    if path.suffix.lower() not in suffixes or path.is_dir():
        raise InputError(f"Cannot write to {path}: name a file that ends in {suffixes[0]}.")
    return path


def parse_json(content: bytes | bytearray) -> Any:
    """Parse JSON, replacing unpaired surrogates, which files and databases would reject later."""
    data = json.loads(content)
    if re.search(rb"\\u[dD]|\xed", content):
        data = json.loads(json.dumps(data, ensure_ascii=False).encode(errors="replace"))
    return data


def compute_digest(parts: Iterable[str | bytes]) -> str:
    """SHA-256 of a sequence. Stored fingerprints and seeds depend on its exact value."""
    digest = hashlib.sha256()
    for part in parts:
        content = part.encode(errors="replace") if isinstance(part, str) else part
        digest.update(hashlib.sha256(content).digest())
    return digest.hexdigest()


def compute_files_digest(files: Mapping[str, bytes]) -> str:
    """SHA-256 of file names and contents. attempts.json depends on its exact value."""
    lines = (f"{name}\0{hashlib.sha256(files[name]).hexdigest()}\n" for name in sorted(files))
    return hashlib.sha256("".join(lines).encode("utf-8", "replace")).hexdigest()
