"""Compare a class's marks before and after a regrade, without writing anything."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace

from coursekit.grading.assignment.model import Assignment, CellKey
from coursekit.grading.results import Result
from coursekit.grading.scoring.tally import get_mark
from coursekit.grading.storage.gradebook.marks import Mark
from coursekit.grading.storage.rubrics import Rubric

_Scores = dict[CellKey, float | None]


@dataclass(frozen=True)
class TotalChange:
    """One student's points before late penalties, without the void cells.

    Attributes
    ----------
    new_total : float or None
        None if a cell has lost its mark, as when a test is held. That is not a zero.
    cells : dict
        The old and the new points of each cell that differs, by label. None means unmarked.
    """

    student: str
    old_total: float
    new_total: float | None
    cells: dict[str, tuple[float | None, float | None]]


def compute_total_changes(
    assignment: Assignment,
    old_marks: Mapping[str, Mapping[CellKey, Mark]],
    results: Mapping[str, Result],
    rubrics: Mapping[CellKey, Rubric],
    void_keys: Collection[CellKey],
) -> list[TotalChange]:
    """What recording `results` and rescoring by `rubrics` changes. A first mark is no change."""
    changes = []
    for student, marks in sorted(old_marks.items()):
        result = results.get(student)
        old = {key: mark.score for key, mark in marks.items()}
        new = _predict_scores(assignment, marks, result, rubrics)
        old, new = ({k: v for k, v in x.items() if k not in void_keys} for x in (old, new))
        cells = {
            assignment.get_cell_label(key): (old.get(key), new.get(key))
            for key in new | old
            if old.get(key) != new.get(key)
        }
        if cells and any(score is not None for score in old.values()):
            is_open = any(new[key] is None and old.get(key) is not None for key in new)
            new_total = None if is_open else _sum_scores(new)
            changes.append(TotalChange(student, _sum_scores(old), new_total, cells))
    return changes


def _predict_scores(
    assignment: Assignment,
    marks: Mapping[CellKey, Mark],
    result: Result | None,
    rubrics: Mapping[CellKey, Rubric],
) -> _Scores:
    automatic_points = {cell.key: cell.points for cell in result.cells} if result else {}
    scores = {}
    for cell in assignment.graded_cells:
        mark, rubric = get_mark(cell, marks), rubrics.get(cell.key)
        if result:
            mark = replace(mark, auto=automatic_points.get(cell.key))
        if rubric and mark.items is not None and not mark.is_typed:
            mark = replace(mark, manual=rubric.compute_points(rubric.refresh_items(mark.items)))
        scores[cell.key] = mark.score
    return scores


def _sum_scores(scores: _Scores) -> float:
    return round(sum(score or 0.0 for score in scores.values()), 6)
