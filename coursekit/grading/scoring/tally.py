"""Sums of marks, in which "not marked yet" is never taken for zero."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace

from coursekit.grading.assignment.model import AssignmentCell, CellKey
from coursekit.grading.storage.gradebook.marks import Mark


@dataclass(frozen=True)
class Tally:
    """Points earned and possible. `pending_count` cells, worth `pending_points`, have no mark."""

    earned: float = 0.0
    possible: float = 0.0
    pending_points: float = 0.0
    pending_count: int = 0

    @property
    def is_full(self) -> bool:
        return not self.pending_count and self.earned >= self.possible - 1e-9


def get_mark(cell: AssignmentCell, marks: Mapping[CellKey, Mark]) -> Mark:
    """The cell's mark, under the source's maximum: the gradebook's lags until the next `grade`."""
    mark = marks.get(cell.key) or Mark()
    return mark if mark.max_points == cell.max_points else replace(mark, max_points=cell.max_points)


def compute_tally(cells: Iterable[AssignmentCell], marks: Mapping[CellKey, Mark]) -> Tally:
    """Sum the marks of those `cells` that carry points."""
    earned = possible = pending_points = 0.0
    pending_count = 0
    for cell in cells:
        if cell.max_points is None:
            continue
        possible += cell.max_points
        if (score := get_mark(cell, marks).score) is None:
            pending_points += cell.max_points
            pending_count += 1
        else:
            earned += score
    return Tally(earned, possible, pending_points, pending_count)
