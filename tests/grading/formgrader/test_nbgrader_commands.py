"""Stock nbgrader's commands on our course."""

import getpass
import shutil
import sys
from functools import partial

import nbformat
import pytest
from nbgrader.validator import Validator

from coursekit._utils.paths import NOTEBOOKS_DIRECTORY
from coursekit.grading.commands.simulate import fill_answers, load_model_answers
from coursekit.grading.reports.feedback import write_feedback
from coursekit.grading.storage.gradebook.marks import read_marks
from tests.grading.helpers import HW1, create_jupyter_environment, run_command, save_manual_mark
from tests.grading.reports.helpers import (
    assert_inert,
    extract_numbers,
    parse_html,
)

pytestmark = pytest.mark.slow


@pytest.mark.skipif(sys.platform == "win32", reason="nbgrader has no exchange on Windows")
def test_the_exchange_round_trip(course, tmp_path):
    env, home, student = create_jupyter_environment(tmp_path), tmp_path / "home", getpass.getuser()
    for directory in (home, tmp_path / "exchange", tmp_path / "JUPYTER_CONFIG_DIR"):
        directory.mkdir()
    (tmp_path / "JUPYTER_CONFIG_DIR" / "nbgrader_config.py").write_text(
        f"c.Exchange.root = {str(tmp_path / 'exchange')!r}\n"
        f"c.CourseDirectory.course_id = {course.course_id!r}\n"
    )
    run_as_instructor = partial(run_command, cwd=course.root, env=env)
    run_as_student = partial(run_command, "nbgrader", cwd=home, env=env)

    run_as_instructor("nbgrader", "generate_assignment", HW1, "--force")
    run_as_instructor("nbgrader", "release_assignment", HW1)
    run_as_student("fetch_assignment", HW1)
    path = home / HW1 / f"{HW1}.ipynb"
    assert "Marking guide" not in path.read_text("utf-8")
    nbformat.write(fill_answers(nbformat.read(path, as_version=4), load_model_answers(HW1)), path)
    assert "Success!" in run_as_student("validate", path)
    path.rename(path.with_name("mine.ipynb"))
    run_as_student("submit", HW1)
    run_as_instructor("nbgrader", "collect", HW1)
    run_as_instructor("coursekit", "grade", HW1, "--no-sandbox")
    save_manual_mark(course, student, "remedy", 3, "Well argued.")
    save_manual_mark(course, student, "trust", 2)
    run_as_instructor("coursekit", "feedback", HW1)
    run_as_instructor("nbgrader", "release_feedback", HW1)
    run_as_student("fetch_feedback", HW1)

    (page,) = map(parse_html, (home / HW1 / "feedback").glob("*/*.html"))
    assert extract_numbers(page.select_one(".headline")) == [19, 20]
    assert "Well argued." in page.text


def test_generate_feedback_writes_our_pages_in_an_adopted_course(graded_course, tmp_path):
    shutil.rmtree(graded_course.root / "feedback")
    arguments = ["generate_feedback", HW1, "--student=ana"]
    run_command(
        "nbgrader", *arguments, cwd=graded_course.root, env=create_jupyter_environment(tmp_path)
    )
    (path,) = graded_course.root.glob("feedback/*/*/*")
    page = parse_html(path)
    assert extract_numbers(page.select_one(".headline")) == [12, 14]
    assert "Marking guide" not in page.text
    assert_inert(page)


def test_validate_reports_the_failing_check_of_the_start_page(tmp_path):
    notebook = nbformat.read(NOTEBOOKS_DIRECTORY / "00_start.ipynb", as_version=4)
    nbformat.write(notebook, path := tmp_path / "start.ipynb")
    (failure,) = Validator().validate(str(path))["failed"]
    assert "start.ratio" in failure["raw_error"]
    notebook.cells[1].source = notebook.cells[1].source.replace("sum(sizes)", "max(sizes)")
    nbformat.write(notebook, path)
    assert Validator().validate(str(path)) == {}


def test_stock_autograde_gives_the_same_marks_and_our_feedback_still_works(graded_course, tmp_path):
    ours = read_marks(graded_course, HW1)["cem"]
    arguments = ["autograde", HW1, "--student=cem", "--force"]
    run_command(
        "nbgrader", *arguments, cwd=graded_course.root, env=create_jupyter_environment(tmp_path)
    )
    assert read_marks(graded_course, HW1)["cem"] == ours
    page = parse_html(write_feedback(graded_course, HW1)["cem"])
    assert extract_numbers(page.select_one(".headline")) == [14, 14]
    assert "Marking guide" not in page.text
