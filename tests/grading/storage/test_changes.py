"""A manual mark is flagged when the work that it was given for changes, and only then."""

import pytest

from tests.grading.harness import RIGHT, WRONG, create_test, create_written_question
from tests.grading.helpers import create_cell, save_manual_mark

TESTS = {"test": "assert double(2) == 4"}


@pytest.fixture
def harness(create_harness):
    harness = create_harness(TESTS, create_written_question())
    harness.submit_work("ann", {"ps1.ipynb": harness.create_notebook(double=WRONG), "why.pdf": "1"})
    harness.grade_class()
    for cell in ("test", "why"):
        save_manual_mark(harness.course, "ann", cell, 1, assignment="ps1")
    return harness


def list_flagged_cells(harness):
    harness.grade_class()
    return [cell for cell, mark in sorted(harness.get_marks("ann").items()) if mark.stale]


def test_a_new_exercise_flags_nothing(harness):
    exercise = [create_cell("half", "half = 0.5", solution=True), create_test("halves", "half")]
    harness.write_cells(TESTS, create_written_question(), *exercise)
    assert list_flagged_cells(harness) == []
    assert "halves" in harness.get_marks("ann")


def test_a_new_file_beside_an_untouched_answer_flags_it(harness):
    harness.submit_work("ann", {"ps1.ipynb": harness.create_notebook(double=WRONG), "why.pdf": "2"})
    assert list_flagged_cells(harness) == ["why"]


def test_new_code_flags_an_overridden_test(harness):
    harness.submit_work("ann", harness.create_notebook(double=RIGHT))
    assert "test" in list_flagged_cells(harness)
