"""Compare the marks that several markers gave for one question."""

import statistics
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from coursekit.grading.assignment.model import AssignmentCell, CellKey
from coursekit.grading.storage.gradebook.marks import Mark


@dataclass(frozen=True)
class MarkerMean:
    """`marker` is empty if the log has no name. `standard_error` is None for a single answer."""

    marker: str
    answer_count: int
    mean: float
    standard_error: float | None


def compute_marker_means(
    cells: Sequence[AssignmentCell],
    marks: Mapping[str, Mapping[CellKey, Mark]],
    markers: Mapping[tuple[str, CellKey], str],
) -> list[tuple[AssignmentCell, list[MarkerMean]]]:
    """For each written question with a manual mark, the means without extra credit."""
    questions = []
    for cell in (cell for cell in cells if cell.is_manually_graded):
        points: dict[str, list[float]] = defaultdict(list)
        for student, student_marks in marks.items():
            if (manual := student_marks.get(cell.key, Mark()).manual) is not None:
                marker = markers.get((student, cell.key), "")
                points[marker].append(min(manual, cell.max_points or 0.0))
        if points:
            questions.append((cell, [_summarize_points(*item) for item in sorted(points.items())]))
    return questions


def _summarize_points(marker: str, points: list[float]) -> MarkerMean:
    error = statistics.stdev(points) / len(points) ** 0.5 if len(points) > 1 else None
    return MarkerMean(marker, len(points), statistics.fmean(points), error)
