"""Read a student's graded work: the autograded cells, matched to the assignment, and the files."""

import filecmp
import json
from collections.abc import Iterable
from pathlib import Path
from typing import Any, Literal

import msgspec

from coursekit.grading.assignment.model import Assignment, AssignmentCell
from coursekit.grading.assignment.notebooks import get_nbgrader_metadata, join_text, read_cells
from coursekit.grading.common.files import compute_digest, list_files_recursively
from coursekit.grading.course.layout import Course
from coursekit.grading.results import Result, load_result
from coursekit.grading.storage.submissions import EXCHANGE_FILENAMES

GradedRole = Literal["given", "answer", "test", "task", "added", "removed"]


class GradedCell(msgspec.Struct, frozen=True):
    """A cell as it was graded. It may hold secrets, so it is not for students.

    Attributes
    ----------
    role : str
        That of `definition`. Without one, "added" for the student's cell, and "removed" for a
        locked cell that the source notebook has lost since grading.
    question : str
        The heading that the cell stands under.
    source : str
        The released text of a cell that has a `definition` and is no answer, else the stored text.
    stored : dict
        The cell's JSON in the autograded notebook, or {} if that lacks the cell.
    was_locked : bool
        Grading replaced the student's text with the instructor's.
    """

    role: GradedRole
    question: str
    is_code: bool
    source: str
    stored: dict[str, Any] = {}
    definition: AssignmentCell | None = None
    was_locked: bool = False

    @property
    def attachments(self) -> dict[str, Any]:
        """The attachments that `source` can refer to."""
        if self.definition and self.role != "answer":
            return self.definition.student_attachments
        return self.stored.get("attachments") or {}


def read_graded_cells(
    course: Course, assignment: Assignment, notebook: str, student: str
) -> list[GradedCell]:
    """A notebook's cells in the student's order, then each answer, test or task that it lacks."""
    path = course.get_autograded_directory(student, assignment.name) / f"{notebook}.ipynb"
    definitions = [cell for cell in assignment.iterate_cells() if cell.notebook == notebook]
    unmatched = {cell.name: cell for cell in definitions if cell.name}
    given = {cell.student_source.strip(): cell for cell in definitions if cell.role == "given"}
    cells, question = [], notebook
    for stored in read_cells(path):
        flags, source = get_nbgrader_metadata(stored), join_text(stored.get("source"))
        name, is_code = str(flags.get("grade_id")), stored.get("cell_type") == "code"
        was_locked = not flags.get("solution") and any(map(flags.get, ("grade", "locked", "task")))
        if was_locked and name in unmatched and unmatched[name].role == "answer":
            definition = None  # it became an answer cell after grading, so the text is not one
        else:
            definition = unmatched.pop(name, None) or given.get(source.strip())
        role: GradedRole = "removed" if was_locked else "added"
        if definition:
            role, question = definition.role, definition.question
            if role != "answer":
                source, is_code = definition.student_source, definition.cell_type == "code"
        cells.append(GradedCell(role, question, is_code, source, stored, definition, was_locked))
    for cell in unmatched.values():
        if cell.role != "given":
            source = "" if cell.role == "answer" else cell.student_source
            is_code = cell.cell_type == "code"
            cells.append(GradedCell(cell.role, cell.question, is_code, source, {}, cell))
    return cells


def is_file_inside(path: Path, directory: Path) -> bool:
    """False for a link or a ``..`` that leaves `directory`, as it could lead to the solutions."""
    return path.is_file() and path.resolve().is_relative_to(directory.resolve())


def list_student_files(course: Course, assignment: str, student: str) -> dict[str, Path]:
    """The submitted files by relative path, except the exchange's and unchanged released ones."""
    directory = course.get_submitted_directory(student, assignment)
    released_files = list_files_recursively(course.get_release_directory(assignment))
    return {
        name: path
        for name, path in list_files_recursively(directory).items()
        if name not in EXCHANGE_FILENAMES
        and is_file_inside(path, directory)
        and not (name in released_files and filecmp.cmp(path, released_files[name], shallow=False))
    }


def list_other_files(course: Course, assignment: Assignment, student: str) -> dict[str, Path]:
    """The student's files besides the notebooks that were graded."""
    result = load_result(course, student, assignment.name) or Result(student, assignment.name)
    graded_files = result.files.values() or [f"{nb.name}.ipynb" for nb in assignment.notebooks]
    files = list_student_files(course, assignment.name, student)
    return {name: path for name, path in files.items() if name not in graded_files}


def compute_work_version(
    course: Course, assignment: Assignment, student: str, cells: Iterable[GradedCell]
) -> str:
    """A digest of what a marker reads. A resubmission changes it, and a regrade does not."""
    parts = []
    for cell in cells:
        source = join_text(cell.stored.get("source"))
        answer = cell.definition if cell.role == "answer" else None
        is_stub = answer and source == answer.student_source  # a new exercise adds one
        if cell.stored and not cell.was_locked and not is_stub:
            parts.append(json.dumps([source, cell.stored.get("attachments")]))
    for name, path in list_student_files(course, assignment.name, student).items():
        if path.suffix != ".ipynb":
            parts.append(compute_digest([name, path.read_bytes()]))
    return compute_digest(parts)
