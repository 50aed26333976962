"""Decide, by content and not by name, which submitted file is which notebook of the assignment."""

from dataclasses import dataclass, field
from pathlib import PurePosixPath

from coursekit.grading.assignment.model import AssignmentNotebook
from coursekit.grading.assignment.notebooks import (
    InvalidNotebookError,
    SubmittedCell,
    parse_notebook,
)
from coursekit.grading.assignment.plan import GradingPlan
from coursekit.grading.assignment.source_text import (
    extract_defined_names,
    extract_distinctive_lines,
    normalize_whitespace,
)
from coursekit.grading.common.errors import SubmissionError
from coursekit.grading.storage.submissions import Submission

_MIN_SHARE = 0.5  # of a notebook's lines, cell ids or functions


@dataclass
class RecognizedFiles:
    """`notebooks` maps a source notebook's name to the submitted file's name and cells.

    `other_files` may hold answers too: all that is neither a graded notebook nor the instructor's.
    """

    notebooks: dict[str, tuple[str, list[SubmittedCell]]] = field(default_factory=dict)
    other_files: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)


def recognize_files(plan: GradingPlan, submission: Submission) -> RecognizedFiles:
    """Raises ``SubmissionError`` unless it is certain which files to grade."""
    if submission.refusal:
        raise SubmissionError(submission.refusal)
    recognized, problems = RecognizedFiles(), []
    versions: dict[str, dict[str, list[SubmittedCell]]] = {}
    for name, content in submission.files.items():
        if content == plan.files.get(name) or PurePosixPath(name).name.startswith("."):
            continue
        if name in plan.files:
            recognized.other_files.append(name)
            if name not in plan.editable_files:
                recognized.warnings.append(f"{name} was edited, and ran as the course has it.")
            continue
        if ".ipynb" in name.lower() or b'"nbformat"' in content[:200] + content[-200:]:
            try:
                cells = parse_notebook(content, plan.limits.cells)
                versions.setdefault(_identify_notebook(plan, name, cells).name, {})[name] = cells
                continue
            except InvalidNotebookError as error:
                problems.append(f"{name} {error}")
        recognized.other_files += [] if name.endswith(".cases.json") else [name]
    if len(versions) < len(plan.assignment.notebooks) and (problems or not versions):
        names = ", ".join([*submission.files, *submission.links][:5])
        absence = f"There is no notebook, only {names}" if names else "The directory is empty"
        cause = "; ".join(problems[:5]) or absence
        raise SubmissionError(f"{cause}: the student must submit the right .ipynb file.")

    for notebook in (nb for nb in plan.assignment.notebooks if nb.name in versions):
        candidates = versions[notebook.name]
        name = _select_version(notebook, candidates)
        recognized.notebooks[notebook.name] = (name, candidates[name])
        if others := ", ".join(other for other in candidates if other != name):
            recognized.warnings.append(f"{name} was graded, and not {others}.")
    recognized.warnings += [f"{problem}, and was skipped." for problem in problems]
    recognized.warnings += [f"{name} is a link, and was skipped." for name in submission.links]
    return recognized


def _identify_notebook(
    plan: GradingPlan, filename: str, cells: list[SubmittedCell]
) -> AssignmentNotebook:
    lines = extract_distinctive_lines(cell.source for cell in cells)
    notebooks, stem = plan.assignment.notebooks, PurePosixPath(filename).stem
    shares = {notebook.name: _compute_shares(notebook, cells, lines) for notebook in notebooks}
    released_lines = {
        notebook.name: extract_distinctive_lines(cell.student_source for cell in notebook.cells)
        for notebook in notebooks
    }

    def rank_notebook(notebook: AssignmentNotebook) -> tuple[float, bool, bool, float]:
        # Notebooks share stock phrases and ids such as "q1", so their other lines decide.
        others = (other for name, other in released_lines.items() if name != notebook.name)
        unique_lines = released_lines[notebook.name].difference(*others)
        share = len(unique_lines & lines) / len(unique_lines) if unique_lines else _MIN_SHARE
        return share, notebook.name == stem, notebook.name in stem, sum(shares[notebook.name])

    best = max(notebooks, key=rank_notebook)
    own_lines = released_lines[best.name]
    for other, other_lines in plan.other_assignment_lines.items():
        if len(lines & other_lines - own_lines) > max(4, len(lines) / 5) and own_lines - lines:
            raise InvalidNotebookError(f"is the notebook of {other}")
    if max(shares[best.name]) < _MIN_SHARE:
        raise InvalidNotebookError(f"is not a notebook of {plan.assignment.name}")
    return best


def _compute_shares(
    notebook: AssignmentNotebook, cells: list[SubmittedCell], lines: set[str]
) -> list[float]:
    """The submitted share of the notebook's lines, of its cell ids and of its functions."""
    stubs = "\n".join(cell.grading_source for cell in notebook.cells if cell.role == "answer")
    pairs = [
        (extract_distinctive_lines(cell.student_source for cell in notebook.cells), lines),
        (
            {cell.name for cell in notebook.cells if cell.name},
            {str(cell.nbgrader_metadata.get("grade_id")) for cell in cells},
        ),
        (extract_defined_names(stubs), extract_defined_names("\n".join(c.source for c in cells))),
    ]
    return [len(expected & actual) / max(1, len(expected)) for expected, actual in pairs]


def _is_copy(notebook: AssignmentNotebook, cells: list[SubmittedCell]) -> bool:
    """Whether `cells` hold the notebook's cell ids, or most of what it gives besides the stubs."""
    given = extract_distinctive_lines(
        c.student_source for c in notebook.cells if c.role != "answer"
    )
    lines = extract_distinctive_lines(cell.source for cell in cells)
    has_ids = any("grade_id" in cell.nbgrader_metadata for cell in cells)
    return has_ids or len(given & lines) >= _MIN_SHARE * len(given)


def _select_version(notebook: AssignmentNotebook, versions: dict[str, list[SubmittedCell]]) -> str:
    """The version that contains every cell which the student wrote in any of them."""
    released_texts = {normalize_whitespace(cell.student_source) for cell in notebook.cells} | {""}
    locked_names = {cell.name for cell in notebook.cells if cell.is_locked}
    work = {
        name: {
            normalize_whitespace(cell.source)
            for cell in cells
            if str(cell.nbgrader_metadata.get("grade_id")) not in locked_names
        }
        - released_texts
        for name, cells in versions.items()
    }
    # A scratch notebook, which has only the functions' names, yields to a copy with answers.
    copies = [name for name, cells in versions.items() if _is_copy(notebook, cells) and work[name]]
    all_work = set().union(*(work[name] for name in copies or versions))
    if complete := [name for name in copies or versions if work[name] == all_work]:
        return max(complete, key=lambda name: name == f"{notebook.name}.ipynb")
    raise SubmissionError(
        f"{', '.join(name for name in versions if work[name])} are versions of {notebook.name} "
        "with different answers: the instructor must keep only the one that counts in submitted/."
    )
