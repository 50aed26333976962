"""Digests of the files that a directory last received: the base of a three-way merge."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import msgspec

from coursekit.grading.assignment.notebooks import (
    InvalidNotebookError,
    get_cell_id,
    get_nbgrader_metadata,
    join_text,
    parse_cells,
)
from coursekit.grading.common.files import compute_digest
from coursekit.grading.common.records import read_record

ORIGINS_FILENAME = ".origins.json"
# 0.1.0 recorded nothing, so these are the digests of the files that it handed out.
_FIRST_RELEASE_PATH = Path(__file__).with_name("origins_0.1.0.json")
_ROLE_FLAGS = ("grade", "solution", "locked", "task")


class CellVersion(msgspec.Struct, frozen=True, array_like=True):
    """A cell's ``grade_id`` and id, or "", and digests of its text and of role and points."""

    name: str
    cell_id: str
    content: str
    grading: str


class FileVersion(msgspec.Struct, frozen=True, omit_defaults=True):
    digest: str
    cells: tuple[CellVersion, ...] = ()


class Origins(msgspec.Struct):
    """`files` are keyed by relative path. `issued` is the ISO time of the newest handout."""

    files: dict[str, FileVersion] = {}
    issued: str = ""


def read_origins(directory: Path, first_release_prefixes: tuple[str, ...]) -> Origins:
    """The directory's record. Without one, that of 0.1.0 for the paths with these prefixes."""
    if (directory / ORIGINS_FILENAME).exists():
        return read_record(directory / ORIGINS_FILENAME, Origins)
    files = read_record(_FIRST_RELEASE_PATH, Origins).files
    return Origins({name: files[name] for name in files if name.startswith(first_release_prefixes)})


def compute_file_version(name: str, content: bytes) -> FileVersion:
    try:
        cells = parse_cells(content) if name.endswith(".ipynb") else []
    except InvalidNotebookError:
        cells = []
    return FileVersion(compute_digest([content])[:16], tuple(map(compute_cell_version, cells)))


def compute_cell_version(cell: dict[str, Any]) -> CellVersion:
    flags = get_nbgrader_metadata(cell)
    text = join_text(cell.get("source")).replace("\r\n", "\n").strip()
    attachments = msgspec.json.encode(cell.get("attachments") or {}, order="sorted")
    points = str(flags.get("points", 0) if flags.get("grade") or flags.get("task") else 0)
    roles = [flag for flag in _ROLE_FLAGS if flags.get(flag)]
    return CellVersion(
        name=str(flags.get("grade_id") or ""),
        cell_id=get_cell_id(cell) or "",
        content=compute_digest([str(cell.get("cell_type")), text, attachments])[:10],
        grading=compute_digest([points.removesuffix(".0"), *roles])[:6],
    )


def align_cells(first: Sequence[CellVersion], second: Sequence[CellVersion]) -> dict[int, int]:
    """The index in `second` of each cell of `first` that it has: by name, id, or content."""
    matches: dict[int, int] = {}
    for field in ("name", "cell_id", "content"):
        taken = set(matches.values())
        free: dict[str, list[int]] = {}
        for index, cell in reversed(list(enumerate(second))):
            if index not in taken and getattr(cell, field):
                free.setdefault(getattr(cell, field), []).append(index)
        for index, cell in enumerate(first):
            candidates = free.get(getattr(cell, field), []) if index not in matches else []
            # Two names are two cells, although all written answers start from the same text.
            if candidates and not (field != "name" and cell.name and second[candidates[-1]].name):
                matches[index] = candidates.pop()
    return matches
