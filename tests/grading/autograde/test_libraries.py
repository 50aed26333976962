"""A missing library costs marks only where the import is certainly the student's mistake."""

import pytest
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook

from tests.grading.harness import RIGHT, WRONG, create_test
from tests.grading.helpers import KERNEL_METADATA, write_files

ANSWERS = {
    "right": RIGHT,
    "wrong": WRONG,
    "typo": f"import collection\n{RIGHT}",
    "unnamed": f"import unheard_of\n{RIGHT}",
    "submodule": f"import numpy.absent\n{RIGHT}",
    "named": f"import fastboost\n{RIGHT}",
    "named_inside": "def double(x):\n    import fastboost",
    "named_unused": f"{RIGHT}\nimport fastboost",
    "installed": f"!pip install own_choice\nimport own_choice\n{RIGHT}",
    "alias": "def double(x):\n    return pretty.double(x)",
}


@pytest.fixture(scope="module")
def harness(create_harness):
    harness = create_harness(
        {"test": "assert double(2) == 4"},
        new_markdown_cell("Count a collection. You may use FastBoost or NumPy."),
        new_code_cell("from collections import Counter\nimport prettyplots as pretty"),
    )
    extra = new_notebook(
        cells=[new_code_cell("import only_for_the_tour")], metadata=KERNEL_METADATA
    )
    write_files(harness.source_directory, {"tour.ipynb": extra})
    for student, code in ANSWERS.items():
        files = {"ps1.ipynb": harness.create_notebook(double=code), "tour.ipynb": extra}
        harness.submit_work(student, files)
    harness.grade_class()
    return harness


@pytest.mark.parametrize(
    ("student", "points"),
    [
        ("right", 3),
        ("wrong", 0),
        ("typo", 0),
        ("unnamed", 0),
        ("submodule", 0),
        ("named_unused", 3),
    ],
)
def test_graded_despite_a_failing_import(harness, student, points):
    assert harness.get_points(student) == {"test": points}


@pytest.mark.parametrize(
    ("student", "module"),
    [
        ("named", "fastboost"),
        ("named_inside", "fastboost"),
        ("installed", "own_choice"),
        ("alias", "prettyplots"),
    ],
)
def test_no_mark_where_the_student_may_rely_on_the_library(harness, student, module):
    assert module in harness.summary.no_mark[student]
    assert student in harness.summary.retry
    assert harness.get_marks(student) == {}


def test_a_forbidden_library_fails_its_cell(create_harness):
    harness = create_harness({"test": "assert double(2) == 4"}, new_markdown_cell("No fastboost."))
    harness.write_settings(forbidden_libraries=["fastboost"])
    harness.submit_answers(ann=ANSWERS["named"])
    harness.grade_class()
    assert harness.get_points("ann") == {"test": 0}


def test_no_mark_until_a_library_of_the_tests_is_installed(create_harness, tmp_path, monkeypatch):
    harness = create_harness({"uses": "import rare_library\nassert double(rare_library.ONE) == 2"})
    harness.submit_answers(ann=RIGHT)
    summary = harness.grade_class()
    assert "rare_library" in summary.no_mark["ann"]
    assert (summary.retry, harness.get_marks("ann")) == (["ann"], {})

    write_files(tmp_path, {"rare_library.py": "ONE = 1"})
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    assert harness.grade_class().graded == ["ann"]
    assert harness.list_failed_tests("ann") == set()


def test_a_broken_test_is_not_blamed_on_an_unused_library(create_harness):
    tests = {"good": "assert double(2) == 4", "broken": "assert double(2) == 5"}
    harness = create_harness({})
    harness.write_cells(
        {}, new_code_cell("import prettyplots"), *map(create_test, tests, tests.values())
    )
    harness.submit_answers(ann=RIGHT)
    harness.grade_class()
    assert harness.get_points("ann") == {"good": 3, "broken": None}
