"""Match submitted cells to the assignment's: by metadata, text, cell id, function or position."""

from collections import defaultdict

from coursekit.grading.assignment.model import AssignmentNotebook
from coursekit.grading.assignment.notebooks import SubmittedCell
from coursekit.grading.assignment.source_text import (
    extract_defined_names,
    extract_distinctive_lines,
    normalize_whitespace,
)


class CellMatching:
    """An `index` counts the assignment's cells, and a `position` the submitted ones.

    Attributes
    ----------
    positions : dict
        The position of each index that has a match.
    duplicates : dict
        All positions of each index whose cell was copied with its metadata.
    metadata_matches : set
        The indices that were matched by their metadata.
    """

    def __init__(self, notebook: AssignmentNotebook, submitted_cells: list[SubmittedCell]) -> None:
        self.cells, self.submitted_cells = notebook.cells, submitted_cells
        self.positions: dict[int, int] = {}
        self.duplicates: dict[int, list[int]] = {}
        self._texts = [normalize_whitespace(cell.source) for cell in submitted_cells]
        self._released_texts = [normalize_whitespace(cell.student_source) for cell in self.cells]
        self._match_by_metadata()
        self.metadata_matches = set(self.positions)
        for find_matches in (
            self._find_by_text,
            self._find_by_cell_id,
            self._find_by_function,
            self._find_by_shared_lines,
            self._find_by_position,
        ):
            for index in range(len(self.cells)):
                if index not in self.positions and (
                    matches := find_matches(index, self._list_free_positions(index))
                ):
                    self.positions[index] = matches[0]

    def is_unchanged(self, index: int, position: int) -> bool:
        return self._texts[position] == self._released_texts[index]

    def _match_by_metadata(self) -> None:
        positions_by_name = defaultdict(list)
        for position, submitted in enumerate(self.submitted_cells):
            positions_by_name[str(submitted.nbgrader_metadata.get("grade_id"))].append(position)
        for index, cell in enumerate(self.cells):
            if not (cell.name and (positions := positions_by_name.get(cell.name))):
                continue
            # Of duplicates, the answer is the last with work in it, and a test the last that is
            # intact. The others run as the student's own cells.
            is_answer = cell.role == "answer"
            preferred = [p for p in positions if self.is_unchanged(index, p) != is_answer]
            self.positions[index] = (preferred or positions)[-(cell.role in ("answer", "test"))]
            if len(positions) > 1:
                self.duplicates[index] = positions

    def _list_free_positions(self, index: int) -> list[int]:
        taken, cell_type = set(self.positions.values()), self.cells[index].cell_type
        cells = enumerate(self.submitted_cells)
        return [p for p, cell in cells if p not in taken and cell.cell_type == cell_type]

    def _get_previous_position(self, index: int) -> int:
        """The position of the nearest earlier cell that has a match."""
        return next((self.positions[i] for i in range(index, -1, -1) if i in self.positions), -1)

    def _filter_between_matches(self, index: int, free: list[int]) -> list[int]:
        start = self._get_previous_position(index)
        end = min((p for p in self.positions.values() if p > start), default=len(self._texts))
        return [position for position in free if start < position < end]

    def _find_by_text(self, index: int, free: list[int]) -> list[int]:
        role, text = self.cells[index].role, self._released_texts[index]
        equal = [] if role == "answer" or not text else [p for p in free if self._texts[p] == text]
        matches = [p for p in equal if p > self._get_previous_position(index)] or equal
        is_unique_test = role == "test" and self._released_texts.count(text) == 1
        return matches[::-1] if is_unique_test else matches

    def _find_by_cell_id(self, index: int, free: list[int]) -> list[int]:
        cell_id = self.cells[index].cell_id
        return [p for p in free if cell_id and self.submitted_cells[p].cell_id == cell_id]

    def _find_by_function(self, index: int, free: list[int]) -> list[int]:
        cell = self.cells[index]
        names = extract_defined_names(cell.grading_source) if cell.role == "answer" else set()
        return [
            p for p in reversed(free) if names and names & extract_defined_names(self._texts[p])
        ]

    def _find_by_shared_lines(self, index: int, free: list[int]) -> list[int]:
        """A question that the student or the instructor has edited must not become an answer."""
        cell = self.cells[index]
        if cell.role == "answer" or cell.cell_type == "code":
            return []
        lines = extract_distinctive_lines([cell.student_source])
        return [
            position
            for position in self._filter_between_matches(index, free)
            if 2 * len(lines & extract_distinctive_lines([self._texts[position]])) > len(lines)
        ]

    def _find_by_position(self, index: int, free: list[int]) -> list[int]:
        if self.cells[index].role != "answer":
            return []
        positions = [p for p in self._filter_between_matches(index, free) if self._texts[p]]
        if index + 1 in self.positions:  # the others are the student's notes, not later answers
            positions.sort(key=lambda position: -len(self._texts[position]))
        return positions
