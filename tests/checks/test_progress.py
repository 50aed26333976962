import contextlib

import pytest

from coursekit.checks import CheckFailed, _progress, check, show_progress
from coursekit.grading.commands.init import init_course
from coursekit.grading.commands.simulate import load_model_answers
from coursekit.grading.release import release_assignment
from tests.grading.helpers import HW1


@pytest.fixture
def run_check(monkeypatch):
    monkeypatch.delenv("NBGRADER_EXECUTION", raising=False)
    _progress.latest_verdicts.clear()
    namespace = {}
    exec("import numpy as np\n" + load_model_answers(HW1)["nearest_neighbors"], namespace)

    def run(name, solution=namespace["nearest_neighbors"]):
        with contextlib.suppress(CheckFailed):
            check(name, solution)

    return run


def raise_stub(*_):
    raise NotImplementedError


def test_each_question_has_its_state_and_points(run_check, tmp_path, monkeypatch):
    release_assignment(course := init_course(tmp_path, [HW1]), HW1)
    monkeypatch.chdir(course.get_release_directory(HW1))
    run_check("hw1.numeric", raise_stub)
    run_check("hw1.neighbors")
    run_check("hw1.neighbors_ties", lambda *_: 0)
    rows = show_progress().rows
    assert [row[0].partition(".")[0] for row in rows] == list(map(str, range(1, 11)))
    assert [rows[index][1:] for index in (0, 1, 3, 8)] == [
        ("Not written yet", "0 / 2"),
        ("Not run", "0 / 2"),
        ("Failed", "1 / 2"),
        ("Marked by a person", "? / 3"),
    ]
    run_check("hw1.neighbors_ties")
    assert show_progress().rows[3] == ("4. Nearest neighbours", "Passed", "2 / 2")
    assert "2 of 14" in repr(show_progress())
    monkeypatch.setenv("NBGRADER_EXECUTION", "autograde")
    assert show_progress() is None


def test_without_the_outline_it_lists_the_checks_that_ran(run_check, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    run_check("hw1.neighbors")
    assert show_progress().rows == [("hw1.neighbors", "Passed", "")]
