"""Run nbgrader's release preprocessors, and build the assignment model from their output."""

import contextlib
import json
import logging
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from urllib.parse import unquote

import nbformat
from nbformat import NotebookNode
from nbgrader import preprocessors, utils
from nbgrader.converters import GenerateAssignment
from nbgrader.coursedir import CourseDirectory
from traitlets.config import Config
from traitlets.utils.importstring import import_item

from coursekit._utils.check_calls import has_input_declaration
from coursekit.errors import CoursekitError
from coursekit.grading.assignment.model import (
    Assignment,
    AssignmentCell,
    AssignmentNotebook,
    CellRole,
    Region,
    Regions,
)
from coursekit.grading.assignment.notebooks import CONTINUE_TAG
from coursekit.grading.assignment.source_text import find_question_heading
from coursekit.grading.course.layout import Course

# A copy of each cell at one stage of preprocessing, by `_get_cell_identity`.
_Snapshot = dict[str | int, NotebookNode]


@dataclass(frozen=True)
class Preprocessed:
    """The model, and the notebooks that students receive, by file name."""

    assignment: Assignment
    student_notebooks: dict[str, NotebookNode]


def create_converter(course: Course | None) -> GenerateAssignment:
    """nbgrader's converter, which resolves the options of releasing."""
    config = Config({"ClearMarkScheme": {"enforce_metadata": False}})
    config.merge(course.config if course else Config())
    log = logging.Logger(__name__, logging.CRITICAL)  # failures arrive as exceptions
    return GenerateAssignment(CourseDirectory(config=config, log=log), config=config, log=log)


def preprocess_assignment(name: str, directory: Path, course: Course | None = None) -> Preprocessed:
    """Preprocess the source notebooks in `directory`, with the configuration of `course`."""
    converter = create_converter(course)
    regions = _read_regions(converter)
    notebooks, student_notebooks = [], {}
    for path in sorted(directory.resolve().glob("[!.]*.ipynb")):
        try:
            with contextlib.chdir(course.root if course else "."):  # headers are relative to it
                student_notebook, *snapshots = _run_preprocessors(converter, name, path)
        except Exception as error:
            cause = str(error.__context__ or error).strip().splitlines() or [repr(error)]
            raise CoursekitError(f"Cannot preprocess source notebook {path}: {cause[0]}") from error
        if not student_notebook.cells:
            raise CoursekitError(f"Source notebook {path} has no cells: add some, or remove it.")
        declarations = _extract_declarations(path, *snapshots[:2])
        cells = tuple(_build_cells(path.stem, regions, *snapshots))
        metadata = _copy(student_notebook.metadata)
        notebooks.append(AssignmentNotebook(path.stem, metadata, cells, declarations))
        student_notebooks[path.name] = student_notebook
    return Preprocessed(Assignment(name, tuple(notebooks), regions), student_notebooks)


def _is_declaration(cell: NotebookNode) -> bool:
    return cell.cell_type == "code" and has_input_declaration(cell.source)


def _extract_declarations(
    path: Path, as_written: _Snapshot, as_graded: _Snapshot
) -> dict[int, list[str]]:
    """Remove the cells that call ``declare_inputs`` from `as_graded`, and return their sources."""
    declarations: dict[int, list[str]] = {}
    index = 0
    for identity, cell in list(as_graded.items()):
        if not _is_declaration(written := as_written.get(identity, cell)):
            index += 1
        elif name := _get_grade_id(cell):  # nbgrader would restore it into each submission
            raise CoursekitError(
                f"The cell {name} of {path} calls declare_inputs, so it cannot be released: move "
                'that call to a cell of its own, whose nbgrader type is "-".'
            )
        else:
            declarations.setdefault(index, []).append(written.source)
            del as_graded[identity]
    return declarations


def _read_regions(converter: GenerateAssignment) -> Regions:
    solution = preprocessors.ClearSolutions(parent=converter)
    tests = preprocessors.ClearHiddenTests(parent=converter)
    guide = preprocessors.ClearMarkScheme(parent=converter)
    return Regions(
        Region(solution.begin_solution_delimeter, solution.end_solution_delimeter),
        Region(tests.begin_test_delimeter, tests.end_test_delimeter),
        Region(guide.begin_mark_scheme_delimeter, guide.end_mark_scheme_delimeter),
    )


def _run_preprocessors(
    converter: GenerateAssignment, assignment: str, path: Path
) -> tuple[NotebookNode, _Snapshot, _Snapshot, _Snapshot]:
    """The students' notebook, and its cells as written, as graded and as released."""
    resources = {
        "metadata": {"path": str(path.parent), "name": path.stem},
        "nbgrader": {"assignment": assignment, "notebook": path.stem, "student": "."},
    }
    notebook = nbformat.read(path, as_version=4)
    as_written: _Snapshot = {}
    as_graded: _Snapshot = {}
    live_cells = []  # keeps the identity of a removed cell from being reused
    for step in converter.preprocessors:
        step = import_item(step) if isinstance(step, str) else step
        live_cells += notebook.cells
        as_written = _take_snapshot(notebook) | as_written  # a header adds cells
        if step is preprocessors.SaveCells:  # it refuses new tests once there are submissions
            as_graded = _take_snapshot(notebook)
        else:
            step = step(parent=converter) if isinstance(step, type) else step
            notebook, resources = step(notebook, resources)
    prepare_for_students(notebook)
    as_released = _take_snapshot(notebook)
    return notebook, as_written, as_graded or as_released, as_released


def prepare_for_students(notebook: NotebookNode) -> None:
    """Our steps of a release, which follow nbgrader's."""
    _remove_author_content(notebook)
    code_cells = [cell for cell in notebook.cells if cell.cell_type == "code"]
    if any("coursekit.checks" in cell.source for cell in code_cells):
        for cell in code_cells:  # JupyterLab's Run All then goes on after an error
            tags = [*cell.metadata.get("tags", []), CONTINUE_TAG]
            cell.metadata["tags"] = list(dict.fromkeys(tags))


def _remove_author_content(notebook: NotebookNode) -> None:
    """Remove what nbgrader leaves: declarations, and a solution's attachments and widgets."""
    notebook.cells = [cell for cell in notebook.cells if not _is_declaration(cell)]
    notebook.metadata.pop("widgets", None)
    for cell in notebook.cells:
        if attachments := cell.pop("attachments", None):
            source = f"{cell.source}\n{unquote(cell.source)}"
            for name in attachments:
                if re.search(rf"attachment:{re.escape(name)}(?![\w.-])", source):
                    cell.setdefault("attachments", {})[name] = attachments[name]


def _copy(node: NotebookNode) -> Any:
    return json.loads(json.dumps(node))


def _get_grade_id(cell: NotebookNode) -> str:
    flags = cell.metadata.get("nbgrader", {})
    is_named = any(flags.get(flag) for flag in ("grade", "solution", "locked", "task"))
    return flags.get("grade_id", "") if is_named else ""


def _get_cell_identity(cell: NotebookNode) -> str | int:
    return _get_grade_id(cell) or id(cell)  # preprocessors edit cells in place


def _take_snapshot(notebook: NotebookNode) -> _Snapshot:
    return {
        _get_cell_identity(cell): nbformat.from_dict(_copy(cell | {"outputs": []}))
        for cell in notebook.cells
    }


def _get_role(cell: NotebookNode) -> CellRole:
    if utils.is_solution(cell):
        return "answer"
    if utils.is_grade(cell) and cell.cell_type == "code":
        return "test"
    return "task" if utils.is_grade(cell) or utils.is_task(cell) else "given"


def _build_cells(
    notebook: str,
    regions: Regions,
    as_written: _Snapshot,
    as_graded: _Snapshot,
    as_released: _Snapshot,
) -> Iterator[AssignmentCell]:
    question, guide = notebook, ""
    for identity, cell in as_graded.items():
        written = as_written.get(identity, cell)
        released = as_released.get(identity, NotebookNode())
        student_source, role = released.get("source", ""), _get_role(cell)
        if cell.cell_type != "code":
            question = find_question_heading(student_source) or question
        guide = f"{guide}\n\n{regions.marking_guide.extract_content(written.source)}".strip()
        has_points = utils.is_grade(cell) or utils.is_task(cell)
        takes_guide = has_points and role != "test"
        yield AssignmentCell(
            notebook=notebook,
            name=_get_grade_id(cell),
            cell_id=cell.get("id"),
            role=role,
            cell_type=cell.cell_type,
            question=question,
            max_points=float(cell.metadata.nbgrader.points) if has_points else None,
            is_locked=utils.is_locked(cell),
            student_source=student_source,
            grading_source=cell.source,
            solution_source=written.source,
            marking_guide=guide if takes_guide else "",
            metadata=_copy(cell.metadata),
            student_attachments=_copy(released.get("attachments", {})),
            solution_attachments=_copy(written.get("attachments", {})),
        )
        guide = "" if takes_guide else guide
