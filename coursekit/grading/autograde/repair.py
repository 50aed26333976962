"""Repair a submitted notebook: the student's cells in their order, with the assignment's tests."""

import ast
import hashlib
import re
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass, field, replace

from coursekit.grading.assignment.matching import CellMatching
from coursekit.grading.assignment.model import AssignmentCell, AssignmentNotebook
from coursekit.grading.assignment.notebooks import SubmittedCell, has_skip_tag
from coursekit.grading.assignment.source_text import (
    extract_defined_names,
    normalize_whitespace,
    parse_code,
)

MAX_ADDITIONS = 50  # statements that are kept of one read-only cell


@dataclass
class RepairedCell:
    """`definition` is the assignment's cell, or ``None`` for one that the student added.

    A stub with `is_missing` is not run, since the student's work may be in another cell.
    """

    content: SubmittedCell
    definition: AssignmentCell | None = None
    is_missing: bool = False
    is_unanswered: bool = False

    @property
    def is_student_work(self) -> bool:
        if self.definition is None:
            return True
        texts = (self.content.source, self.definition.student_source)
        return not self.definition.is_locked and len(set(map(normalize_whitespace, texts))) > 1


@dataclass
class RepairedNotebook:
    cells: list[RepairedCell] = field(default_factory=list)
    repairs: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)


def repair_notebook(notebook: AssignmentNotebook, cells: list[SubmittedCell]) -> RepairedNotebook:
    matching, repaired = CellMatching(notebook, cells), RepairedNotebook()
    indices = {position: index for index, position in matching.positions.items()}
    deleted_cells = _locate_deleted_cells(matching)
    for position in range(len(cells) + 1):
        for cell in deleted_cells.get(position, ()):
            repaired.cells.append(replace(_restore_cell(cell), is_missing=cell.role == "answer"))
        if position in indices:
            repaired.cells += _repair_cell(matching, indices[position], repaired.repairs)
        elif position < len(cells):
            repaired.cells.append(RepairedCell(cells[position]))
    _describe_matching(matching, repaired)
    _find_misplaced_answers(repaired)
    _skip_overriding_stubs(notebook, repaired)
    return repaired


def _locate_deleted_cells(matching: CellMatching) -> dict[int, list[AssignmentCell]]:
    """The cells to restore, by the position that they go before."""
    deleted_cells: dict[int, list[AssignmentCell]] = {}
    taken, position = set(matching.positions.values()), 0
    for index, cell in enumerate(matching.cells):
        if index in matching.positions:
            position = matching.positions[index] + 1
        elif cell.name:
            # A test follows the student's own cells, which may hold a part of the answer.
            cell_count = len(matching.submitted_cells)
            while cell.role == "test" and position < cell_count and position not in taken:
                position += 1
            deleted_cells.setdefault(position, []).append(cell)
    return deleted_cells


def _restore_cell(cell: AssignmentCell) -> RepairedCell:
    # Feedback shows an answer cell as the student's own, and its grading version may hold a guide.
    source = cell.student_source if cell.role == "answer" else cell.grading_source
    content = SubmittedCell(
        cell.cell_type,
        source,
        attachments=cell.student_attachments,
        skips_execution=has_skip_tag(cell.metadata),
    )
    return RepairedCell(content, cell)


def _repair_cell(matching: CellMatching, index: int, repairs: list[str]) -> list[RepairedCell]:
    cell, position = matching.cells[index], matching.positions[index]
    submitted, is_unchanged = (
        matching.submitted_cells[position],
        matching.is_unchanged(index, position),
    )
    if cell.name and submitted.cell_type != cell.cell_type:
        repairs.append(f"The cell {cell.name} was made a {cell.cell_type} cell again.")
    if not cell.is_locked:
        content = replace(submitted, cell_type=cell.cell_type) if cell.name else submitted
        if is_unchanged and has_skip_tag(cell.metadata):  # an editor may have stripped the tag
            content = replace(content, skips_execution=True)
        return [RepairedCell(content, cell, is_unanswered=is_unchanged and cell.role == "answer")]
    restored = _restore_cell(cell)
    has_grading_source = normalize_whitespace(submitted.source) == normalize_whitespace(
        cell.grading_source
    )
    if is_unchanged or has_grading_source or _matches_own_checksum(submitted):
        return [restored]
    repairs.append(f"The cell {cell.name} had been edited. The original was restored.")
    additions = _extract_additions(cell.student_source, submitted)
    added_cells = [
        RepairedCell(SubmittedCell(submitted.cell_type, text, attachments=submitted.attachments))
        for text in additions
    ]
    if cell.role != "test":
        return [restored, *added_cells]
    stubs = "\n".join(other.grading_source for other in matching.cells if other.role == "answer")
    holds_answer = extract_defined_names(stubs) & extract_defined_names("\n".join(additions))
    return [*added_cells, restored] if holds_answer else [restored]


def _matches_own_checksum(cell: SubmittedCell) -> bool:
    """Whether a locked cell is as nbgrader released it: then only the source has changed since."""
    with suppress(KeyError, TypeError, ValueError, OverflowError):
        flags = cell.nbgrader_metadata
        is_graded = bool(flags["grade"])
        points = float(flags["points"]) if is_graded else ""
        text = f"{cell.source}{cell.cell_type}{is_graded}FalseTrue{flags['grade_id']}{points}"
        return hashlib.md5(text.encode(), usedforsecurity=False).hexdigest() == flags["checksum"]
    return False


def _extract_additions(released_source: str, submitted: SubmittedCell) -> list[str]:
    """Text, imports and new names that a student typed into a read-only cell, as Colab allows.

    Each statement gets a cell of its own, so that a failing import stops no other.
    """
    released_lines = normalize_whitespace(released_source).splitlines()
    if submitted.cell_type != "code":
        lines = normalize_whitespace(submitted.source).splitlines()
        text = "\n".join(line for line in lines if line not in released_lines)
        return [text] if text else []
    additions, released_words = [], set(re.findall(r"\w+", released_source))
    for node in getattr(parse_code(submitted.source), "body", ()):
        with suppress(RecursionError):
            match node:
                case ast.Import() | ast.ImportFrom():
                    is_new = ast.unparse(node) not in released_lines
                case ast.FunctionDef(name) | ast.ClassDef(name):
                    is_new = name not in extract_defined_names(released_source)
                case ast.Assign([ast.Name(name)]):
                    is_new = name not in released_words
                case _:
                    is_new = False
            additions += [ast.unparse(node)] if is_new else []
    return additions[:MAX_ADDITIONS]


def _describe_matching(matching: CellMatching, repaired: RepairedNotebook) -> None:
    cells, repairs, warnings = matching.cells, repaired.repairs, repaired.warnings
    if count := sum(
        bool(cells[i].name) for i in matching.positions.keys() - matching.metadata_matches
    ):
        repairs.append(
            f"{count} cells had lost their metadata, and were matched by id and content."
        )
    for index, positions in matching.duplicates.items():
        cell = cells[index]
        repairs.append(f"The cell {cell.name} was duplicated. The copies were run in order.")
        edited = (p for p in positions if not matching.is_unchanged(index, p))
        texts = {normalize_whitespace(matching.submitted_cells[p].source) for p in edited}
        if cell.role == "answer" and cell.is_manually_graded and len(texts) > 1:
            warnings.append(f"The answer {cell.name} is spread over {len(texts)} cells: read all.")
    deleted = [cell for i, cell in enumerate(cells) if cell.name and i not in matching.positions]
    if names := ", ".join(cell.name for cell in deleted if cell.role != "answer"):
        repairs.append(f"Missing cells were restored: {names}.")
    if names := ", ".join(cell.name for cell in deleted if cell.role == "answer"):
        warnings.append(f"Answer cells were not found, so look for the work in others: {names}.")


def _find_misplaced_answers(repaired: RepairedNotebook) -> None:
    """An untouched answer gets no zero if a cell of the student's own may hold it instead."""
    cells = [cell for cell in repaired.cells if cell.definition or cell.content.source.strip()]
    has_own_prose = any(
        cell.content.cell_type != "code"
        and cell.is_student_work
        and not (cell.definition and cell.definition.name)
        for cell in cells
    )
    for index, cell in enumerate(cells):
        if not (cell.definition and cell.is_unanswered and cell.definition.is_manually_graded):
            continue
        neighbors = [c.content for c in cells[max(0, index - 1) : index + 2] if not c.definition]
        has_text_answer = has_own_prose or not all(map(_is_program, neighbors))
        if bool(neighbors) if cell.content.cell_type == "code" else has_text_answer:
            cell.is_unanswered = False
            repaired.warnings.append(
                f"The answer {cell.definition.name} may be in a cell that the student added."
            )


def _is_program(cell: SubmittedCell) -> bool:
    """False for prose in a code cell: bare, as comments or as a string."""
    tree = parse_code(cell.source)
    return tree is not None and len(tree.body) > (ast.get_docstring(tree) is not None)


def _skip_overriding_stubs(notebook: AssignmentNotebook, repaired: RepairedNotebook) -> None:
    """An untouched stub would replace a function that the student wrote above it."""
    stubs = {normalize_whitespace(c.student_source) for c in notebook.cells if c.role == "answer"}
    counts = Counter(
        n for cell in notebook.cells for n in extract_defined_names(cell.grading_source)
    )
    written_names: set[str] = set()
    for cell in repaired.cells:
        if cell.content.cell_type != "code" or cell.is_missing:
            continue
        names = extract_defined_names(cell.content.source)
        if normalize_whitespace(cell.content.source) not in stubs:
            written_names |= {name for name in names if counts[name] == 1}  # else asked for again
        elif names and names <= written_names:
            listing = ", ".join(sorted(names))
            if cell.definition:
                cell.is_missing, cell.is_unanswered = True, False
                repaired.repairs.append(f"{listing} was written above its stub, which was not run.")
            else:  # duplicates run in the student's order
                repaired.warnings.append(f"A copy of the stub, further down, replaces {listing}.")
