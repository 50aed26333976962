"""Read the submissions of earlier terms, which this course has not graded."""

from collections.abc import Iterator
from pathlib import Path

from coursekit.errors import InputError
from coursekit.grading.assignment.matching import CellMatching
from coursekit.grading.assignment.model import Assignment
from coursekit.grading.assignment.notebooks import InvalidNotebookError, parse_notebook
from coursekit.grading.common.files import list_files_recursively
from coursekit.grading.common.limits import Limits
from coursekit.grading.course.layout import Course
from coursekit.grading.plagiarism.clustering import AnswerLocation, Fragment


def read_earlier_submissions(
    course: Course, assignment: Assignment, directory: Path
) -> dict[str, list[Fragment]]:
    """The answers in each notebook of `assignment`, labelled by its path.

    `directory` is another course, or any directory that holds notebooks.
    """
    root = directory.resolve()
    own_directory = course.get_step_directory("submitted").resolve()
    if own_directory.is_relative_to(root) or root.is_relative_to(own_directory):
        raise InputError(f"{directory} holds this term's submissions: name an earlier term's.")
    # Its configuration is not loaded: in an unpacked download, that file could be a student's.
    is_course = (root / course.get_step_directory("source").name).is_dir()
    files = list_files_recursively(root / own_directory.name if is_course else root).values()
    paths = [path for path in files if path.suffix.lower() == ".ipynb"]
    paths = [path for path in paths if assignment.name in path.parent.parts] or paths
    submissions = {
        path.relative_to(root.parent).as_posix(): fragments
        for path in paths
        if (fragments := _read_fragments(assignment, path))
    }
    if not submissions:
        raise InputError(
            f"{directory} has no submitted notebook of {assignment.name}: name a course "
            "directory, or a directory with the unpacked notebooks."
        )
    return submissions


def _read_fragments(assignment: Assignment, path: Path) -> list[Fragment]:
    """The answers, or none if the file is not a version of one of the assignment's notebooks."""
    if path.stat().st_size > Limits.submission_mb * 2**20:
        return []
    try:
        cells = parse_notebook(path.read_bytes(), Limits.cells)
    except InvalidNotebookError:
        return []
    matchings = (CellMatching(notebook, cells) for notebook in assignment.notebooks)
    matching = max(matchings, key=lambda matching: len(matching.positions) / len(matching.cells))
    is_version = 2 * len(matching.positions) > len(matching.cells)
    return list(_iterate_fragments(matching)) if is_version else []


def _iterate_fragments(matching: CellMatching) -> Iterator[Fragment]:
    definitions = {position: matching.cells[i] for i, position in matching.positions.items()}
    previous = matching.cells[0]
    for position, cell in enumerate(matching.submitted_cells):
        previous = (definition := definitions.get(position)) or previous
        is_added = definition is None and not cell.nbgrader_metadata.get("locked")
        if is_added or (definition and definition.role == "answer"):
            location = AnswerLocation(
                previous.notebook, previous.question, cell.cell_type == "code"
            )
            yield Fragment(location, cell.source, is_added)
