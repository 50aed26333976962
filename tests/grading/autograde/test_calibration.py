"""The model solution and the blank are graded first, and decide which zeros can be trusted."""

import pytest
from nbformat.v4 import new_code_cell
from typer.testing import CliRunner

from coursekit.cli import app
from coursekit.errors import CoursekitError
from coursekit.grading.autograde import calibration
from tests.grading.harness import RIGHT, WRONG, create_test
from tests.grading.helpers import save_manual_mark, write_files

TESTS = {
    "good": "assert double(2) == 4",
    "broken": "assert double(2) == 5",
    "free": "assert double",
}


@pytest.fixture
def harness(create_harness):
    harness = create_harness(TESTS)
    harness.submit_answers(right=RIGHT, wrong=WRONG)
    return harness


def test_a_test_that_the_model_fails_gives_no_final_zero_until_it_is_accepted(harness):
    summary = harness.grade_class()
    assert harness.get_points("right") == {"good": 3, "broken": None, "free": 3}
    assert harness.get_points("wrong") == {"good": 0, "broken": 3, "free": 3}
    assert "AssertionError" in summary.model_failures["broken"]
    assert [(cell, ids) for (cell, _), ids in summary.held.items()] == [("broken", ["right"])]
    assert summary.blank_passes == {"free": 3}

    harness.write_settings(accepted_tests=["broken", "free"])
    summary = harness.grade_class()
    assert (summary.held, summary.model_failures, summary.blank_passes) == ({}, {}, {})
    assert harness.get_points("right")["broken"] == 0


def test_a_manual_mark_settles_a_held_test(harness):
    harness.grade_class()
    save_manual_mark(harness.course, "right", "broken", 3, assignment="ps1")
    summary = harness.grade_class()
    assert (summary.held, sorted(summary.unchanged)) == ({}, ["right", "wrong"])


def test_the_command_names_the_cell_the_cause_and_the_setting(harness, monkeypatch):
    monkeypatch.chdir(harness.course.root)
    outcome = CliRunner().invoke(app, ["grade", "ps1", "--no-sandbox"])
    assert isinstance(outcome.exception, CoursekitError)
    for text in ("broken", "AssertionError", "free", "accepted_tests", "[assignments.ps1]"):
        assert text in outcome.output


def test_a_file_that_the_sandbox_lacks_holds_the_marks(sandbox, create_harness, tmp_path):
    write_files(tmp_path, {"data.txt": "4"})
    harness = create_harness(
        {"outside": f"assert double(2) == int(open({str(tmp_path / 'data.txt')!r}).read())"}
    )
    harness.submit_answers(right=RIGHT)
    assert "FileNotFoundError" in harness.grade_class().model_failures["outside"]
    assert harness.get_points("right") == {"outside": None}


def test_the_cause_includes_an_earlier_cells_error(create_harness):
    harness = create_harness({})
    harness.write_cells({}, new_code_cell("data = 1 / 0"), create_test("late", "assert data"))
    harness.submit_answers(right=RIGHT)
    assert "ZeroDivisionError" in harness.grade_class().model_failures["late"]


def test_the_references_run_once_for_each_version(create_harness, monkeypatch):
    calls, calibrate_tests = [], calibration.calibrate_tests
    monkeypatch.setattr(
        calibration, "calibrate_tests", lambda *a: calls.append(1) or calibrate_tests(*a)
    )
    harness = create_harness({"good": TESTS["good"]})
    harness.submit_answers(right=RIGHT)
    harness.grade_class()
    harness.grade_class(force=True)
    assert len(calls) == 1
    harness.write_cells({"good": "assert double(3) == 6"})
    harness.grade_class()
    assert len(calls) == 2
