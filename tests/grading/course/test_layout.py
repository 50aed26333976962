"""nbgrader's configuration is found where nbgrader finds it, and decides the course's paths."""

import shutil
import stat

import pytest

from coursekit.errors import CoursekitError, InputError
from coursekit.grading.course.layout import Course
from coursekit.grading.course.settings import load_settings
from tests.grading.harness import RIGHT
from tests.grading.helpers import run_command, write_files


@pytest.fixture
def write_user_config(tmp_path, monkeypatch):
    monkeypatch.setenv("JUPYTER_CONFIG_DIR", str(tmp_path / "config"))
    return lambda text: write_files(tmp_path / "config", {"nbgrader_config.py": text})


def test_the_courses_own_config_overrides_the_users(create_harness, write_user_config):
    write_user_config(
        "c.CourseDirectory.db_url = 'sqlite:///a.db'\nc.CourseDirectory.course_id = 'a'"
    )
    course = create_harness({}, config="c.CourseDirectory.course_id = 'b'").course
    assert (course.gradebook_path, course.course_id) == (course.root / "a.db", "b")


def test_delimiters_of_the_users_config_hide_tests(create_harness, write_user_config):
    write_user_config(
        "c.ClearHiddenTests.begin_test_delimeter = 'HIDE'\n"
        "c.ClearHiddenTests.end_test_delimeter = 'SHOW'"
    )
    harness = create_harness({"test": "# HIDE\nassert double(2718)\n# SHOW"})
    assert harness.create_notebook().cells[1].source == ""


def test_the_root_option_applies_only_outside_a_course(create_harness, write_user_config, tmp_path):
    root = create_harness({}).course.root
    with pytest.raises(CoursekitError):
        Course.find(tmp_path)
    write_user_config(f"c.CourseDirectory.root = {str(root)!r}")
    assert Course.find(tmp_path).root == root
    assert Course.find(shutil.copytree(root, tmp_path / "copy")).root == tmp_path / "copy"


def test_a_broken_user_config_is_not_skipped(write_user_config, tmp_path):
    write_user_config("1 / 0")
    with pytest.raises(CoursekitError, match="ZeroDivisionError"):
        Course.find(tmp_path)


def test_directory_structure_and_groupshared(create_harness):
    config = (
        "c.CourseDirectory.directory_structure = '{assignment_id}/{nbgrader_step}/{student_id}'"
    )
    config += "\nc.CourseDirectory.groupshared = True"
    harness = create_harness({"test": "assert double(2) == 4"}, config=config)
    root = harness.course.root
    harness.submit_answers(ann=RIGHT)
    run_command("coursekit", "grade", "ps1", "--no-sandbox", cwd=root)
    assert harness.get_points("ann") == {"test": 3}
    for name in (
        "gradebook.db",
        "ps1/autograded",
        "ps1/autograded/ann/ps1.ipynb",
        "ps1/feedback/ann/ps1.html",
    ):
        assert (root / name).stat().st_mode & stat.S_IWGRP


@pytest.mark.parametrize(
    ("config", "settings", "seconds"),
    [
        ("c.Execute.timeout = 5", "[limits]\ncell_seconds = 30", 30),
        ("c.Execute.timeout = 5\nc.ExecutePreprocessor.timeout = 7", "", 5),
        ("c.ExecutePreprocessor.timeout = -1", "", 3600),
        ("", "", 30),
    ],
)
def test_course_toml_overrides_nbgraders_timeout(tmp_path, config, settings, seconds):
    write_files(tmp_path, {"nbgrader_config.py": config, "course.toml": settings})
    assert load_settings(Course(tmp_path)).limits.cell_seconds == seconds


def test_a_question_mark_in_the_root_is_refused(tmp_path):
    (tmp_path / "Why ML? 2030").mkdir()
    with pytest.raises(InputError, match=r"Why ML\? 2030"):
        _ = Course(tmp_path / "Why ML? 2030").db_url


def test_work_for_an_assignment_with_a_shorter_name_is_not_misplaced(tmp_path):
    names = ["source/ps/a.ipynb", "source/ps_resit/a.ipynb", "submitted/ann/ps/a.ipynb"]
    write_files(tmp_path, dict.fromkeys([*names, "submitted/bob/a.ipynb"], ""))
    assert Course(tmp_path).find_misplaced_work("ps_resit") == ["submitted/bob/a.ipynb"]
