from concurrent.futures import ThreadPoolExecutor

import pytest
from nbformat.v4 import new_markdown_cell

from coursekit.errors import InputError
from coursekit.grading.assignment.loader import load_assignment
from coursekit.grading.storage.autograded import compute_work_version, read_graded_cells
from coursekit.grading.storage.gradebook.edits import MarkEdit, parse_points, save_edit
from coursekit.grading.storage.gradebook.marks import read_marks
from tests.grading.formgrader.helpers import get_submission_id
from tests.grading.helpers import HW1, edit_source
from tests.grading.reports.helpers import store_graded_submission


@pytest.fixture
def edit_field(course, hw1_notebook):
    """Edits a field of ana's submission, on a page that is loaded now."""
    store_graded_submission(course, "ana", hw1_notebook())
    assignment, submission_id = load_assignment(course, HW1), get_submission_id(course, "ana")
    cells = read_graded_cells(course, assignment, HW1, "ana")
    version = compute_work_version(course, assignment, "ana", cells)
    return lambda field, text, previous_value=None, cell="remedy": save_edit(
        course, MarkEdit(submission_id, cell, field, text, previous_value, version)
    )


def read_mark(course, cell="remedy"):
    return read_marks(course, HW1)["ana"][HW1, cell]


@pytest.mark.parametrize(
    ("text", "expected"),
    [("0,5", 0.5), ("2,25", 2.25), (".5", 0.5), ("2.", 2), (" 3 ", 3), ("0", 0), (" ", None)],
)
def test_decimal_points_and_commas_are_parsed(text, expected):
    assert parse_points(text, 3) == expected


@pytest.mark.parametrize(
    "text", ["1/2", "2/3", "1,000", "1 5", "1_0", "-1", "1e0", "nan", "inf", "2+", ".", "½", "3.01"]
)
def test_ambiguous_and_out_of_range_points_are_refused(text):
    with pytest.raises(InputError) as error:
        parse_points(text, 3)
    assert text in str(error.value)


def test_an_edit_changes_only_its_field(course, edit_field):
    for field, text in (("points", "2,5"), ("comment", "Good."), ("extra_credit", "4")):
        assert edit_field(field, text).is_saved
    mark = read_mark(course)
    assert (mark.manual, mark.comment, mark.extra, mark.stale) == (2.5, "Good.", 4, False)
    assert edit_field("points", "", 2.5).is_saved
    assert (read_mark(course).score, read_mark(course).extra) == (None, 4)


def test_a_repeated_edit_is_no_conflict(edit_field):
    assert edit_field("points", "2") == edit_field("points", "2")


def test_exactly_one_of_concurrent_edits_is_saved(course, edit_field):
    with ThreadPoolExecutor(8) as pool:
        outcomes = list(pool.map(lambda index: edit_field("points", f"1.{index}"), range(8)))
    assert sum(outcome.is_saved for outcome in outcomes) == 1
    assert {outcome.value for outcome in outcomes} == {read_mark(course).manual}


def test_an_edit_of_an_unknown_cell_is_refused(edit_field):
    with pytest.raises(InputError, match="no_such_cell"):
        edit_field("points", "1", cell="no_such_cell")


@pytest.mark.parametrize("change", ["answer", "added cell", "file", "regrade", "question"])
def test_a_mark_is_stale_only_if_the_work_changed(course, edit_field, hw1_notebook, change):
    notebook = hw1_notebook(remedy="Revised.") if change == "answer" else hw1_notebook()
    if change == "added cell":
        notebook.cells.append(new_markdown_cell("More on this."))
    elif change == "file":
        (course.get_submitted_directory("ana", HW1) / "answers.pdf").write_text("%PDF")
    elif change == "question":
        edit_source(course, lambda cells, _: cells[0].update(source="# A new title"))
    store_graded_submission(course, "ana", notebook, failing=["numeric"])
    is_stale = change not in ("regrade", "question")
    assert edit_field("points", "2").is_page_outdated == is_stale
    assert (read_mark(course).manual, read_mark(course).stale) == (2, is_stale)
