"""Decide who gets each file beside the source notebooks: students, the tests, or nobody.

A file is released only on certain evidence. Any other that may be the instructor's is undecided,
and `release` asks.
"""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from msgspec.structs import astuple

from coursekit.grading.assignment.model import Assignment
from coursekit.grading.assignment.references import CodeReferences, contains_path, mentions_module
from coursekit.grading.assignment.source_text import extract_distinctive_lines
from coursekit.grading.common.files import list_content_files
from coursekit.grading.course.settings import AssignmentSettings

# Such a name never withholds a file. It only makes weaker evidence insufficient.
_SECRET_NAME = re.compile(
    r"solution|solved|answer|secret|private|hidden|rubric|marking|grading|(?<![a-z])(keys?|soln?)(?![a-z])"
)


@dataclass
class FileRoles:
    """Relative paths. `test_files` are present during grading, but not released.

    `generated` are those of `undecided` that the notebook writes: left over from running it.
    """

    released: list[str] = field(default_factory=list)
    test_files: list[str] = field(default_factory=list)
    withheld: list[str] = field(default_factory=list)
    undecided: list[str] = field(default_factory=list)
    generated: list[str] = field(default_factory=list)


def list_source_files(directory: Path, ignore_patterns: Sequence[str] = ()) -> list[str]:
    """The files that nbgrader would copy from `directory`, and notebooks in subdirectories."""
    names = list_content_files(directory, ignore_patterns)
    return [name for name in names if "/" in name or not name.endswith(".ipynb")]


def classify_files(
    directory: Path,
    assignment: Assignment,
    settings: AssignmentSettings,
    ignore_patterns: Sequence[str] = (),
) -> FileRoles:
    if not (names := list_source_files(directory, ignore_patterns)):
        return FileRoles()
    withheld = _match_patterns(directory, names, settings.withheld)
    test_files = _match_patterns(directory, names, settings.test_files) - withheld
    candidates = set(names) - withheld - test_files
    listed = _match_patterns(directory, candidates, settings.files)
    listed |= {name for name in candidates if name.endswith(".gitkeep")}  # it keeps a directory

    code_cells = [cell for cell in assignment.iterate_cells() if cell.cell_type == "code"]
    student_code = [cell.student_source for cell in code_cells]
    test_code = [cell.grading_source for cell in code_cells if cell.has_hidden_tests]
    answers = CodeReferences(cell.solution_source for cell in code_cells if cell.role == "answer")
    solution_inputs = set(filter(answers.names_file, candidates))
    model = CodeReferences(cell.solution_source for cell in code_cells)
    generated = set(filter(model.writes_file, candidates)) - listed
    tested, tested_groups = _follow_references(directory, candidates, test_code, set())

    # Weak evidence does not release a file that hidden tests name, or that has a secret's name.
    suspects = (tested - solution_inputs) | {
        n for n in candidates if _SECRET_NAME.search(n.lower())
    }
    mentioned = _find_mentioned_files(assignment, candidates, solution_inputs)
    named, matched = _follow_references(
        directory, candidates, student_code, listed | (mentioned - suspects)
    )
    used = named | matched | mentioned
    doubtful = (used - named) & suspects | (tested & solution_inputs) - used
    doubtful |= {name for name in used - listed if _has_secret_region(directory / name, assignment)}
    released = used - doubtful - generated
    test_files |= (tested | tested_groups | doubtful) - released - generated
    unused = candidates - released - test_files
    withheld |= {name for name in unused - generated if name.endswith((".ipynb", ".gitignore"))}
    undecided = doubtful | unused - withheld
    return FileRoles(*map(sorted, (released, test_files, withheld, undecided, generated)))


def find_solved_notebooks(assignment: Assignment, settings: AssignmentSettings) -> list[str]:
    """Source notebooks without nbgrader cells that seem to be a copy with the solutions."""
    answers = [cell for cell in assignment.iterate_cells() if cell.role == "answer"]
    solution_lines = extract_distinctive_lines(map(assignment.get_model_answer, answers))
    solution_lines -= extract_distinctive_lines(cell.student_source for cell in answers)
    return [
        f"{notebook.name}.ipynb"
        for notebook in assignment.notebooks
        if not any(cell.name for cell in notebook.cells)
        and f"{notebook.name}.ipynb" not in settings.files
        and (
            lines := solution_lines
            & extract_distinctive_lines(c.student_source for c in notebook.cells)
        )
        and (
            _SECRET_NAME.search(notebook.name.lower())
            or len(lines) > max(2, len(solution_lines) / 2)
        )
    ]


def _find_mentioned_files(
    assignment: Assignment, candidates: set[str], solution_inputs: set[str]
) -> set[str]:
    """The files in the prose, and those in a comment that the model solution reads."""
    prose = "\n".join(c.student_source for c in assignment.iterate_cells() if c.cell_type != "code")
    mentioned = {n for n in candidates if contains_path(prose, n) or mentions_module(prose, n)}
    return mentioned | {n for n in solution_inputs if contains_path(assignment.student_text, n)}


def _has_secret_region(path: Path, assignment: Assignment) -> bool:
    content = path.read_bytes()
    return any(region.begin.encode() in content for region in astuple(assignment.regions))


def _match_patterns(directory: Path, names: Iterable[str], patterns: Sequence[str]) -> set[str]:
    matches = {path for pattern in patterns for path in directory.glob(pattern)}
    return {name for name in names if matches & {directory / name, *(directory / name).parents}}


def _follow_references(
    directory: Path, candidates: set[str], sources: list[str], named: set[str]
) -> tuple[set[str], set[str]]:
    """The files that `sources` name, and others that they match. Imported modules count too."""
    named, matched, scanned = set(named), set[str](), set[str]()
    while True:
        modules = {name for name in named | matched if name.endswith(".py")} - scanned
        modules = {n for n in modules if n in named or not _SECRET_NAME.search(n.lower())}
        sources = sources + [(directory / n).read_text("utf-8", "replace") for n in sorted(modules)]
        if not sources:
            return named, matched - named
        references, sources, scanned = CodeReferences(sources), [], scanned | modules
        named |= set(filter(references.names_file, candidates - named))
        matched |= set(filter(references.matches_file, candidates - named - matched))
