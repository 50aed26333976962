import pytest

from coursekit.grading.assignment.loader import load_assignment
from coursekit.grading.scoring.tally import Tally, compute_tally
from coursekit.grading.storage.gradebook.marks import Mark
from tests.grading.helpers import HW1


@pytest.mark.parametrize(
    ("mark", "expected"),
    [
        (Mark(max_points=3), None),
        (Mark(extra=1, max_points=3), None),
        (Mark(auto=3, manual=0, max_points=3), 0),
        (Mark(manual=3, max_points=0), 0),
        (Mark(auto=3, max_points=2), 2),
        (Mark(manual=3, extra=0.5, max_points=2), 2.5),
    ],
)
def test_only_extra_credit_exceeds_the_maximum(mark, expected):
    assert mark.score == expected


def test_unmarked_cells_are_pending_and_the_source_sets_the_maximum(course):
    marks = {
        (HW1, "numeric"): Mark(auto=0, max_points=2),
        (HW1, "remedy"): Mark(manual=5, max_points=5),
    }
    assignment = load_assignment(course, HW1)
    pending_count = len(assignment.graded_cells) - 2
    assert compute_tally(assignment.iterate_cells(), marks) == Tally(3, 20, 15, pending_count)
