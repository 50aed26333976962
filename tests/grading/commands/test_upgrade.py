"""A course that coursekit 0.1.0 (commit c87b946) made and graded keeps its marks.

course_0.1.0.tar.xz holds hw1 and an instructor's own assignment, four simulated students, a roster,
manual marks, comments, a resubmission, late work, an unreadable submission, the released cases, and
marks.csv as that commit exported it. Never regenerate it.
"""

import csv
import json
import shutil
from pathlib import Path

import nbformat
import numpy as np
import pytest

from coursekit.checks import CheckFailed, check
from coursekit.grading.commands.simulate import load_model_answers
from coursekit.grading.course.layout import Course
from coursekit.grading.lms.export import export_marks
from coursekit.grading.release import release_assignment
from coursekit.grading.reports.feedback import write_feedback
from coursekit.grading.reports.report import write_report
from coursekit.grading.results import RESULT_FILENAME
from coursekit.grading.storage.gradebook.cells import sync_assignment
from coursekit.grading.storage.gradebook.marks import read_marks
from coursekit.grading.storage.validity import find_outdated_students
from tests.grading.harness import GradingHarness
from tests.grading.helpers import HW1, get_grade_id, write_files

STUDENTS = {"cem", "lei", "zoe"}


@pytest.fixture
def course(tmp_path):
    shutil.unpack_archive(Path(__file__).with_name("course_0.1.0.tar.xz"), tmp_path / "course")
    return Course(tmp_path.resolve() / "course")


def read_rows(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def assert_export_is_unchanged(course, *, with_status=True):
    export_marks(course, course.root / "new.csv")
    old, new = (read_rows(course.root / name) for name in ("marks.csv", "new.csv"))
    for row in () if with_status else (*old, *new):
        del row["ps2: status"]  # it quotes a message
    assert [row["total %"] for row in old] == ["", "0", "69.11", "98.13"]
    assert new == old


def edit_cell(course, assignment, name, edit):
    (path,) = course.list_notebooks(assignment)
    notebook = nbformat.read(path, as_version=4)
    edit(next(cell for cell in notebook.cells if get_grade_id(cell) == name))
    nbformat.write(notebook, path)


def test_export_gives_the_same_file_without_a_regrade(course):
    assert_export_is_unchanged(course)


@pytest.mark.parametrize("force", [False, True])
def test_grading_gives_the_same_marks(course, force):
    for assignment in (HW1, "ps2"):
        expected = read_marks(course, assignment)
        summary = GradingHarness(course, assignment).grade_class(force=force)
        assert (summary.pending_changes, summary.held) == ({}, {})
        assert {*(summary.graded if force else summary.unchanged), *summary.no_mark} == STUDENTS
        assert read_marks(course, assignment) == expected
    assert_export_is_unchanged(course, with_status=False)


def test_feedback_and_report_show_the_stored_comments(course):
    assert "A comment for zoe." in write_feedback(course, HW1)["zoe"].read_text("utf-8")
    assert "Zoë" in write_report(course, "ps2").read_text("utf-8")


def test_released_cases_still_judge_a_solution(course, monkeypatch, capsys):
    monkeypatch.chdir(course.get_release_directory(HW1))
    namespace = {"np": np}
    exec(load_model_answers(HW1)["type_shares"], namespace)
    check("hw1.shares", namespace["type_shares"])
    with pytest.raises(CheckFailed):
        check("hw1.shares", lambda types: dict.fromkeys("SBRO", 25.0))
    assert "hw1.shares" in capsys.readouterr().out


def test_rewording_and_releasing_again_keep_the_marks(course):
    edit_cell(course, "ps2", "question", lambda cell: cell.update(source="Why?\n" + cell.source))
    edit_cell(course, HW1, "q_remedy", lambda cell: cell.update(source=cell.source + "\nBe brief."))
    release_assignment(course, HW1)
    assert_export_is_unchanged(course, with_status=False)


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        ({"source/ps2/labels.txt": "11"}, STUDENTS),
        ({"source/ps2/data/numbers.txt": "1"}, STUDENTS),
        ({"exercises/hw7.py": "EXERCISES = []"}, STUDENTS),
        ({"submitted/zoe/ps2/helper.py": ""}, {"zoe"}),
        ({"source/ps2/notes.md": "Reworded."}, set()),
    ],
)
def test_a_changed_file_outdates_the_marks_that_depend_on_it(course, files, expected):
    write_files(course.root, files)
    assert find_outdated_students(course, "ps2") == expected
    assert find_outdated_students(course, HW1) == set()


@pytest.mark.parametrize(
    "edit",
    [
        lambda cell: cell.update(source=cell.source + "\nassert double(0) == 0"),
        lambda cell: cell.metadata.nbgrader.update(points=4),
    ],
)
def test_a_changed_test_outdates_the_marks(course, edit):
    edit_cell(course, "ps2", "doubles", edit)
    assert find_outdated_students(course, "ps2") == STUDENTS


def test_a_mark_that_this_version_would_change_waits_for_the_instructor(course):
    harness = GradingHarness(course, "ps2")
    path = course.get_autograded_directory("zoe", "ps2") / RESULT_FILENAME
    stored = json.loads(path.read_text())
    stored["cells"][0]["points"] = 0.0  # as if the earlier grader had judged it so
    path.write_text(json.dumps(stored))
    settings = (course.root / "course.toml").read_text()
    for limit in ("", "", "memory_mb = 4096"):
        write_files(course.root, {"course.toml": settings + limit})
        assert harness.grade_class().pending_changes == {"zoe": ["test 0 -> 2"]}
        assert harness.get_result("zoe").cells[0].points == 0
        assert find_outdated_students(course, "ps2") == set()
    assert harness.grade_class(force=True, students=["zoe"]).pending_changes == {}
    assert harness.get_result("zoe").cells[0].points == 2


def test_an_unused_file_outdates_no_mark(course):
    write_files(course.root, {"source/ps2/solutions.pdf": ""})
    assert find_outdated_students(course, "ps2") == set()


def test_a_guide_in_an_answer_cell_outdates_no_mark(course):
    guide = "\n# === BEGIN MARK SCHEME ===\n# - [1] Is clear\n# === END MARK SCHEME ==="
    edit_cell(course, HW1, "type_shares", lambda cell: cell.update(source=cell.source + guide))
    assert find_outdated_students(course, HW1) == set()
    sync_assignment(course, HW1)  # this overwrites the gradebook's copy of the cell
    assert_export_is_unchanged(course)
