"""Parse and create notebooks. Of a submitted one, only the cells' text and identity are trusted."""

import math
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from coursekit.errors import InputError
from coursekit.grading.assignment.model import CellType
from coursekit.grading.common.files import parse_json

CONTINUE_TAG = "raises-exception"
_IMAGE_TYPES = ("image/png", "image/jpeg", "image/gif")


class InvalidNotebookError(InputError):
    """The file is not a usable notebook. The message is a predicate, to follow the file's name."""


@dataclass(frozen=True)
class SubmittedCell:
    """A cell as it was submitted. `nbgrader_metadata` is empty if an editor has stripped it."""

    cell_type: CellType
    source: str
    cell_id: str | None = None
    nbgrader_metadata: dict[str, Any] = field(default_factory=dict)
    attachments: dict[str, Any] = field(default_factory=dict)
    skips_execution: bool = False


def parse_notebook(content: bytes, max_cells: float = math.inf) -> list[SubmittedCell]:
    """The cells of any nbformat 4 notebook, also one that does not follow the schema."""
    # Counted before parsing too, which takes many times the memory of the file.
    if content.count(b'"cell_type"') > max_cells or len(cells := parse_cells(content)) > max_cells:
        raise InvalidNotebookError(f"has more than {max_cells} cells")
    return [_convert_cell(cell) for cell in cells]


def read_cells(path: Path) -> list[dict[str, Any]]:
    """The cells of a notebook as it stores them, with outputs, or none if it is unreadable."""
    try:
        return parse_cells(path.read_bytes())
    except (OSError, InvalidNotebookError):
        return []


def parse_cells(content: bytes) -> list[dict[str, Any]]:
    """The cells of a notebook as it stores them. Raises InvalidNotebookError."""
    if not content.strip():
        raise InvalidNotebookError("is empty")
    try:
        cells = parse_json(content)["cells"]
    except (ValueError, RecursionError):
        if content.startswith(b"%PDF"):
            raise InvalidNotebookError("is a PDF, not a notebook") from None
        if content.lstrip(b"\xef\xbb\xbf \r\n").startswith(b"{"):
            raise InvalidNotebookError("is truncated or corrupt") from None
        cells = None
    except (KeyError, TypeError):
        cells = None
    if not isinstance(cells, list):
        raise InvalidNotebookError("is not a notebook")
    return [cell for cell in cells if isinstance(cell, dict)]


def _convert_cell(cell: dict[str, Any]) -> SubmittedCell:
    metadata = _ensure_dict(cell.get("metadata"))
    cell_type = cell.get("cell_type")
    return SubmittedCell(
        cell_type=cell_type if cell_type in ("code", "markdown") else "raw",
        source=join_text(cell.get("source")).replace("\r\n", "\n"),
        cell_id=get_cell_id(cell),
        nbgrader_metadata=get_nbgrader_metadata(cell),
        attachments={
            name: {key: join_text(data) for key, data in bundle.items() if key in _IMAGE_TYPES}
            for name, bundle in _ensure_dict(cell.get("attachments")).items()
            if isinstance(bundle, dict)
        },
        skips_execution=has_skip_tag(metadata),
    )


def _ensure_dict(value: Any) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}


def get_cell_id(cell: dict[str, Any]) -> str | None:
    """nbformat's id. Colab keeps it in the metadata."""
    cell_id = cell.get("id") or _ensure_dict(cell.get("metadata")).get("id")
    return cell_id if isinstance(cell_id, str) else None


def get_nbgrader_metadata(cell: dict[str, Any]) -> dict[str, Any]:
    return _ensure_dict(_ensure_dict(cell.get("metadata")).get("nbgrader"))


def has_skip_tag(metadata: dict[str, Any]) -> bool:
    """Whether nbclient, and so nbgrader, skips the cell with this metadata."""
    return isinstance(tags := metadata.get("tags"), list) and "skip-execution" in tags


def join_text(value: Any) -> str:
    """A notebook's text, which is stored as one string or as a list of lines."""
    parts = value if isinstance(value, list) else [value]
    return "".join(part for part in parts if isinstance(part, str))


def create_cell_json(
    cell_type: CellType, source: str, metadata: dict[str, Any], index: int
) -> dict[str, Any]:
    cell = {"cell_type": cell_type, "id": f"cell-{index}", "metadata": metadata, "source": source}
    return cell | ({"execution_count": None, "outputs": []} if cell_type == "code" else {})


def create_notebook_json(cells: list[dict[str, Any]], metadata: dict[str, Any]) -> dict[str, Any]:
    metadata = {"language_info": {"name": "python", "pygments_lexer": "ipython3"}} | metadata
    return {"cells": cells, "metadata": metadata, "nbformat": 4, "nbformat_minor": 5}
