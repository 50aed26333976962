"""``coursekit new``: a working source notebook with one question of each kind."""

import re
from pathlib import Path
from typing import Any

import nbformat

from coursekit._utils.paths import ASSIGNMENTS_DIRECTORY, BUILT_IN_DIRECTORY
from coursekit.checks import check_names
from coursekit.errors import InputError
from coursekit.grading.assignment.notebooks import (
    create_cell_json,
    create_notebook_json,
    join_text,
    read_cells,
)
from coursekit.grading.common.files import write_file_atomically
from coursekit.grading.course.layout import Course

# A template's cell starts with "%% KIND", "%% KIND ID" or "%% KIND ID POINTS".
_CELL_HEADER = re.compile(r"^%% (\w+) ?(\w*) ?(\d*)\n", re.MULTILINE)
_FLAGS_BY_KIND = {
    "text": ["locked"],
    "given": ["locked"],
    "answer": ["solution"],
    "test": ["grade", "locked"],
    "written": ["grade", "solution"],
}
_KERNEL = {"display_name": "Python 3", "language": "python", "name": "python3"}


def create_assignment(course: Course, name: str) -> Path:
    """Write source/NAME/NAME.ipynb, and return its path. Nothing is overwritten."""
    if not re.fullmatch(r"[A-Za-z][\w-]{0,99}", name, re.ASCII):
        raise InputError(
            f"{name!r} cannot name an assignment: start with a letter, and use at most 100 "
            "letters, digits, - and _, as in hw7_sales."
        )
    directory = course.get_source_directory(name)
    if name.casefold() in map(str.casefold, course.list_assignments()):
        raise InputError(f"The assignment {name} exists already: choose another name.")
    # It holds solutions, so it is among the assignments, which the student build leaves out.
    template = (ASSIGNMENTS_DIRECTORY / "template.txt").read_text("utf-8")
    text = template.replace("TITLE", name).replace("PREFIX", _choose_prefix(course, name))
    path = directory / f"{name}.ipynb"
    write_file_atomically(path, f"{nbformat.writes(parse_template(text))}\n".encode())
    return path


def _choose_prefix(course: Course, name: str) -> str:
    """A module name for the checks that no declaration and no other assignment uses."""
    used = {p.stem for d in (BUILT_IN_DIRECTORY, course.root / "exercises") for p in d.glob("*")}
    for other in course.list_assignments():
        cells = (cell for path in course.list_notebooks(other) for cell in read_cells(path))
        sources = "\n".join(join_text(cell.get("source")) for cell in cells)
        used |= {check.partition(".")[0] for check in check_names(sources)}
    identifier = name.replace("-", "_")
    prefix = identifier.partition("_")[0]
    while prefix.casefold() in map(str.casefold, used):
        prefix = identifier if len(prefix) < len(identifier) else f"{prefix}_own"
    return prefix


def parse_template(text: str) -> nbformat.NotebookNode:
    cells: list[dict[str, Any]] = []
    parts = iter(_CELL_HEADER.split(text)[1:])
    for kind, grade_id, points, source in zip(parts, parts, parts, parts, strict=True):
        metadata = {}
        if flags := _FLAGS_BY_KIND.get(kind):
            fields: dict[str, Any] = {"schema_version": 3, "grade_id": grade_id}
            fields |= {flag: flag in flags for flag in ("grade", "locked", "solution", "task")}
            metadata["nbgrader"] = fields | ({"points": int(points)} if points else {})
        is_text = kind in ("text", "written")
        cell = create_cell_json(
            "markdown" if is_text else "code", source.strip(), metadata, len(cells)
        )
        cells.append(cell)
    return nbformat.from_dict(create_notebook_json(cells, {"kernelspec": _KERNEL}))
