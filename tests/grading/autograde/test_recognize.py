"""Which submitted file counts, and when an untouched answer is a zero."""

import shutil

import pytest
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook

from tests.grading.harness import RIGHT, WRONG, create_test, create_written_question
from tests.grading.helpers import create_cell, write_files

PDF = b"%PDF-1.7"


@pytest.fixture(scope="module")
def harness(create_harness):
    question = new_markdown_cell("Why does doubling keep the order of numbers?")
    harness = create_harness({"test": "assert double(2) == 4"}, question, create_written_question())
    shutil.copytree(harness.source_directory, harness.course.get_source_directory("ps1_resit"))
    harness.write_settings("limits", files=3, cells=10)
    create = harness.create_notebook
    finished, in_question, large = create(double=RIGHT, why="Signs."), create(), create()
    in_question.cells[2].source += "\n\nAs two is positive."
    large.cells *= 3
    scratch = new_notebook(cells=[new_code_cell("def double(x): pass")])
    write_files(harness.source_directory, {"report.md": "Answer here."})
    for student, work in {
        "model_like": create(double="def double(x):\n    return 2 * x", why="Because."),
        "blank": create(),
        "blank_and_final": {"ps1.ipynb": create(), "ps1_final.ipynb": finished},
        "draft_and_final": {"ps1.ipynb": create(double=RIGHT), "final.ipynb": finished},
        "placeholders": {
            "ps1.ipynb": create(double="def double(x): pass", why="TODO"),
            "final.ipynb": finished,
        },
        "two_answers": {"ps1.ipynb": create(double=WRONG), "ps1 (1).ipynb": create(double=RIGHT)},
        "scratch": {"ps1.ipynb": finished, "Untitled.ipynb": scratch},
        "edited_file": {"ps1.ipynb": create(double=RIGHT), "report.md": "My answer."},
        "pdf": {"ps1.ipynb": create(double=RIGHT), "written_answers.pdf": PDF},
        "photo": {"ps1.ipynb": create(double=RIGHT), "scans/1.jpg": b"\xff\xd8"},
        "clutter": {"ps1.ipynb": create(double=RIGHT), ".DS_Store": "", "hw1.cases.json": "{}"},
        "in_question": in_question,
        "many_files": {"ps1.ipynb": finished} | {f"{n}.txt": "" for n in range(3)},
        "many_cells": large,
    }.items():
        harness.submit_work(student, work)
    harness.grade_class()
    return harness


@pytest.mark.parametrize("student", ["model_like", "blank_and_final", "draft_and_final", "scratch"])
def test_the_notebook_with_all_the_work_counts(harness, student):
    assert harness.get_points(student) == {"test": 3, "why": None}


@pytest.mark.parametrize(
    ("student", "names"),
    [
        ("placeholders", ["ps1.ipynb", "final.ipynb"]),
        ("two_answers", ["ps1.ipynb", "ps1 (1).ipynb"]),
        ("many_files", ["3 files"]),
        ("many_cells", ["10 cells"]),
    ],
)
def test_an_uncertain_or_oversized_submission_gets_no_mark(harness, student, names):
    assert all(name in harness.summary.no_mark[student] for name in names)
    assert harness.get_marks(student) == {}


@pytest.mark.parametrize(
    ("student", "points"),
    [
        ("blank", 0),
        ("clutter", 0),
        ("pdf", None),
        ("photo", None),
        ("edited_file", None),
        ("in_question", None),
    ],
)
def test_an_untouched_answer_is_a_zero_only_if_it_can_be_nowhere_else(harness, student, points):
    assert harness.get_points(student)["why"] == points


def test_the_marker_gets_the_file_that_may_hold_the_answer(harness):
    directory = harness.course.get_autograded_directory("pdf", "ps1")
    assert (directory / "written_answers.pdf").read_bytes() == PDF
    assert "written_answers.pdf" in " ".join(harness.get_result("pdf").warnings)


def test_a_function_pasted_from_another_notebook_does_not_confuse_the_two(create_harness):
    harness = create_harness({"test": "assert double(2) == 4"})
    cells = [
        create_cell("double", "four = 4", solution=True),
        create_test("test", "assert four == 2 + 2"),
    ]
    write_files(harness.source_directory, {"ps2.ipynb": new_notebook(cells=cells)})
    second = harness.create_notebook("ps2", double=f"{RIGHT}\nfour = double(2)")
    harness.submit_work(
        "ann", {"ps1.ipynb": harness.create_notebook(double=RIGHT), "ps2.ipynb": second}
    )
    harness.grade_class()
    assert harness.get_result("ann").points == 6
