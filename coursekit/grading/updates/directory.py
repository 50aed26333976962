"""Update a directory's files from newer versions. No edit is lost, and each change has a backup."""

import difflib
import json
import os
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from datetime import datetime
from itertools import count
from pathlib import Path
from uuid import uuid4

from coursekit.grading.assignment.notebooks import get_nbgrader_metadata, join_text, parse_cells
from coursekit.grading.common.files import parse_json, write_file_atomically
from coursekit.grading.common.records import write_record
from coursekit.grading.updates.merge import Action, Cell, CellChange, NotebookMerge
from coursekit.grading.updates.origins import (
    ORIGINS_FILENAME,
    FileVersion,
    Origins,
    align_cells,
    compute_file_version,
)

BACKUPS_DIRECTORY = "backups"
DIFF_FILENAME = "changes.diff"


@dataclass(frozen=True)
class FileChange:
    """What happens to the file `name`. `content` is None if it stays as it is."""

    name: str
    action: Action
    content: bytes | None
    new_content: bytes
    cells: list[CellChange] = field(default_factory=list)

    @property
    def has_conflict(self) -> bool:
        return "conflict" in (self.action, *(cell.action for cell in self.cells))


class DirectoryUpdate:
    """The changes that bring `files`, keyed by relative path, into `directory`.

    `is_coursework` selects a student's rules: corrected questions override edits, and a missing
    file is restored. An instructor's edits and deletions always stay.
    """

    def __init__(
        self, directory: Path, origins: Origins, files: Mapping[str, bytes], *, is_coursework: bool
    ) -> None:
        self._directory, self._is_coursework = directory, is_coursework
        versions = {name: compute_file_version(name, content) for name, content in files.items()}
        changes = (
            self._plan_file(name, origins.files.get(name), files[name], versions[name])
            for name in files
        )
        self.changes = [change for change in changes if change]
        self.backup_directory: Path | None = None
        self._origins = Origins(origins.files | versions, origins.issued)

    def apply_changes(self) -> None:
        """Write the backups, then the files, then the record, so that a rerun finishes the job."""
        if changes := [change for change in self.changes if change.action != "added"]:
            self.backup_directory = self._write_backups(changes)
        for change in self.changes:
            if change.content is not None:
                write_file_atomically(self._directory / change.name, change.content)
        write_record(self._directory / ORIGINS_FILENAME, self._origins)

    def _plan_file(
        self, name: str, base: FileVersion | None, content: bytes, version: FileVersion
    ) -> FileChange | None:
        path = self._directory / name
        if not os.path.lexists(path):
            is_added = self._is_coursework or base is None
            return FileChange(name, "added", content, content) if is_added else None
        if base == version or not path.is_file():
            return None
        local = compute_file_version(name, local_content := path.read_bytes())
        if local == version:
            return None
        is_unedited = base is not None and local.digest == base.digest
        if not _is_mergeable(base, local, version):
            action: Action = "updated" if is_unedited else "conflict"
            return FileChange(name, action, content if is_unedited else None, content)
        cells = parse_cells(local_content)
        merge = NotebookMerge(
            base.cells if base else (),
            cells,
            parse_cells(content),
            prefers_new_questions=self._is_coursework,
        )
        if is_unedited:
            return FileChange(name, "updated", content, content, merge.changes)
        merged = _encode_notebook(local_content, merge.cells) if merge.cells != cells else None
        is_changed = merged or merge.changes
        return FileChange(name, "updated", merged, content, merge.changes) if is_changed else None

    def _write_backups(self, changes: list[FileChange]) -> Path:
        stem = self._directory / BACKUPS_DIRECTORY / f"{datetime.now():%Y-%m-%d-%H%M%S}"
        candidates = (Path(f"{stem}-{number}") if number > 1 else stem for number in count(1))
        directory = next(path for path in candidates if not path.exists())
        for change in changes:
            if change.content is not None:
                content = (self._directory / change.name).read_bytes()
                write_file_atomically(directory / "before" / change.name, content)
            if change.has_conflict:
                write_file_atomically(directory / "new" / change.name, change.new_content)
        diff = "".join(f"{line}\n" for change in changes for line in _format_diff(change))
        write_file_atomically(directory / DIFF_FILENAME, diff.encode())
        return directory


def _is_mergeable(base: FileVersion | None, local: FileVersion, new: FileVersion) -> bool:
    """Whether `local` is a notebook that derives from `base`, or else from a version of `new`."""
    # Without a base or cell names, an answer cannot be told from a cell of the student's own.
    if not (local.cells and new.cells and (base or any(cell.name for cell in local.cells))):
        return False
    original = (base or new).cells
    return 2 * len(align_cells(original, local.cells)) > min(len(original), len(local.cells))


def _format_diff(change: FileChange) -> Iterator[str]:
    """A unified diff of each cell, from the local version to the new one."""
    for cell in change.cells:
        title = f"{change.name}: {cell.label}"
        yield from difflib.unified_diff(
            _list_lines(cell.before), _list_lines(cell.after), title, cell.action, lineterm=""
        )


def _list_lines(cell: Cell | None) -> list[str]:
    flags = get_nbgrader_metadata(cell or {})
    points = [f"[points: {flags['points']}]"] if "points" in flags else []
    return points + join_text((cell or {}).get("source")).splitlines()


def _encode_notebook(content: bytes, cells: list[Cell]) -> bytes:
    """The notebook in `content` with other cells, whose ids follow its nbformat version."""
    notebook, seen_ids = parse_json(content), {None}
    notebook["cells"] = [{key: cell[key] for key in cell if key != "id"} for cell in cells]
    if notebook.get("nbformat_minor", 0) >= 5:
        for cell, stored in zip(cells, notebook["cells"], strict=True):
            stored["id"] = uuid4().hex[:8] if cell.get("id") in seen_ids else cell["id"]
            seen_ids.add(stored["id"])
    return f"{json.dumps(notebook, indent=1, sort_keys=True, ensure_ascii=False)}\n".encode()
