"""An assignment in one notebook, through each command that handles it."""

import io
import json
import zipfile
from functools import partial

import nbformat
import pytest
from nbclient import NotebookClient
from nbgrader.api import Gradebook

from coursekit.errors import CoursekitError, InputError
from coursekit.grading.assignment.answer_key import AnswerKeyError
from coursekit.grading.assignment.digests import compute_tests_digest
from coursekit.grading.assignment.plan import load_plan
from coursekit.grading.commands import autograder
from coursekit.grading.commands.grade import grade_assignment
from coursekit.grading.commands.new import create_assignment
from coursekit.grading.commands.selfcheck import check_notebook, grade_notebook
from coursekit.grading.commands.simulate import fill_answers
from coursekit.grading.commands.verify import verify_assignments
from coursekit.grading.distribution.handout import write_handout
from coursekit.grading.gradescope.package import write_autograder
from coursekit.grading.release import release_assignment
from coursekit.grading.results import load_results
from tests.grading.authoring.students import ANSWERS, EXPECTED_POINTS, NAME
from tests.grading.commands.test_grade_environments import cluster  # noqa: F401
from tests.grading.helpers import create_jupyter_environment, run_command, write_files

pytestmark = pytest.mark.slow

MODEL_TOTAL = 'sales[\\"revenue\\"].sum()'  # as the notebook's JSON spells it
FILENAME = f"{NAME}.ipynb"


def replace_in_source(course, old, new):
    (path,) = course.list_notebooks(NAME)
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new, 1))


def load_points(course):
    return {student: result.points for student, result in load_results(course, NAME).items()}


def read_archive_texts(content):
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        for name in archive.namelist():
            data = archive.read(name)
            yield from read_archive_texts(data) if name.endswith(".whl") else [data]


def test_grading_marks_each_kind_and_discloses_no_answer(authored_course):
    course = authored_course
    assert all(result.is_sound for result in verify_assignments(course))
    grade_assignment(course, NAME, sandbox=False)
    assert load_points(course) == EXPECTED_POINTS
    verdicts = {v.name: v for c in load_results(course, NAME)["wrong"].cells for v in c.verdicts}
    assert [name for name, v in verdicts.items() if v.hint] == ["hw7.spread", "hw7.account"]

    page = (course.get_feedback_directory("wrong", NAME) / f"{NAME}.html").read_bytes()
    released = [path.read_bytes() for path in course.get_release_directory(NAME).iterdir()]
    for secret in (b"675.0", b"156.875", b"declare_inputs"):
        assert not any(secret in text for text in (page, *released))
    handout = read_archive_texts(write_handout(course).read_bytes())
    assert not any(b'choice = "b"' in text or b"156.875" in text for text in handout)


def test_sandboxed_code_can_neither_read_nor_guess_the_answer(authored_course, sandbox):
    course = authored_course
    key_path = course.root / ".coursekit" / f"{NAME}.key"
    assert key_path.exists()
    # It tries each option during an earlier test cell, and keeps the one that seems to pass.
    guessing = f"""
import os
total = 675.0 if not os.path.exists({str(key_path)!r}) else 0
def try_options(info):
    global choice
    if "hw7.total" in info.raw_cell:
        for option in "cba":
            try:
                _coursekit_check("hw7.choice", option)
                choice = option
            except AssertionError:
                pass
get_ipython().events.register("pre_run_cell", try_options)
"""
    blank = nbformat.read(course.get_release_directory(NAME) / FILENAME, as_version=4)
    notebook = fill_answers(blank, {"total": guessing, "choice": "print(choice)"})
    write_files(course.get_submitted_directory("guess", NAME), {FILENAME: notebook})
    grade_assignment(course, NAME, sandbox=True)
    assert load_points(course) == EXPECTED_POINTS | {"guess": 1}
    points = {cell.name: cell.points for cell in load_results(course, NAME)["guess"].cells}
    assert (points["total_test"], points["choice_test"]) == (1, 0)


def test_stock_nbgrader_gives_the_same_marks(authored_course, tmp_path):
    course, environment = authored_course, create_jupyter_environment(tmp_path)
    nbgrader = partial(run_command, "nbgrader", cwd=course.root, env=environment)
    directory = course.get_release_directory(NAME)
    expected_files = {path.name: path.read_text() for path in directory.iterdir()}
    nbgrader("generate_assignment", NAME, "--force")
    assert {path.name: path.read_text() for path in directory.iterdir()} == expected_files
    for passing in (
        course.get_source_directory(NAME),
        course.get_submitted_directory("right", NAME),
    ):
        assert "Success" in nbgrader("validate", passing / FILENAME)
    nbgrader("autograde", NAME)
    with Gradebook(course.db_url, course.course_id) as gradebook:
        points = {s: gradebook.find_submission(NAME, s).code_score for s in ANSWERS}
    assert points == EXPECTED_POINTS


def test_the_source_notebook_runs_in_jupyter(authored_course):
    (path,) = authored_course.list_notebooks(NAME)
    notebook = nbformat.read(path, as_version=4)
    NotebookClient(notebook, resources={"metadata": {"path": path.parent}}).execute()
    assert json.dumps(notebook).count("judged in grading.\\n") == 4
    assert all(verdict.passed for verdict in check_notebook(path).verdicts.values())


def test_check_tests_the_form_and_full_the_value(authored_course):
    path = authored_course.get_submitted_directory("wrong", NAME) / FILENAME
    verdicts = check_notebook(path).verdicts
    assert [name for name, v in verdicts.items() if not v.passed] == ["hw7.spread", "hw7.account"]
    assert sum(verdict.is_provisional for verdict in verdicts.values()) == 4
    assert grade_notebook(path).points == 0


def test_an_unanswered_value_gets_a_hint(authored_course):
    verdicts = check_notebook(authored_course.get_release_directory(NAME) / FILENAME).verdicts
    assert verdicts["hw7.total"].hint
    assert not any(verdict.passed for verdict in verdicts.values())


def test_dask_workers_get_the_answer_key(authored_course, cluster):  # noqa: F811
    grade_assignment(authored_course, NAME, sandbox=False, scheduler=cluster[0])
    assert load_points(authored_course) == EXPECTED_POINTS


def test_the_gradescope_zip_gives_the_same_mark(authored_course, tmp_path, sandbox):
    root = tmp_path / "autograder"
    with zipfile.ZipFile(write_autograder(authored_course, NAME).path) as archive:
        archive.extractall(root / "source")
    autograder.prepare_autograder(root)
    authored_course.get_submitted_directory("right", NAME).rename(root / "submission")
    autograder.run_autograder(root)
    results = json.loads((root / "results" / "results.json").read_text())
    assert sum(test.get("score", 0) for test in results["tests"]) == EXPECTED_POINTS["right"]


def test_marks_are_outdated_only_by_another_answer(authored_course):
    digest = compute_tests_digest(load_plan(authored_course, NAME))
    replace_in_source(authored_course, MODEL_TOTAL, "sum(sales.revenue / 7) * 7")
    assert compute_tests_digest(load_plan(authored_course, NAME)) == digest
    replace_in_source(authored_course, "/ 7) * 7", "/ 7)")
    assert compute_tests_digest(load_plan(authored_course, NAME)) != digest


def test_a_varying_model_value_is_refused(authored_course):
    replace_in_source(authored_course, MODEL_TOTAL, "__import__('random').randrange(10**12)")
    with pytest.raises(AnswerKeyError) as error:
        list(verify_assignments(authored_course))
    assert list(error.value.errors) == ["hw7.total"]
    with pytest.raises(AnswerKeyError):
        release_assignment(authored_course, NAME)


def test_verify_reports_a_check_without_points(authored_course):
    replace_in_source(authored_course, '"points": 1', '"points": 0')
    (result,) = verify_assignments(authored_course)
    assert (result.unscored_checks, result.is_sound) == ({"hw7.total": "total_test"}, False)


def test_a_declaration_in_an_nbgrader_cell_is_refused(authored_course):
    replace_in_source(authored_course, MODEL_TOTAL, "declare_inputs('hw7.total')")
    with pytest.raises(CoursekitError, match="total"):
        release_assignment(authored_course, NAME)


@pytest.mark.parametrize("name", [NAME, NAME.upper(), "../up", "", "7 days"])
def test_new_refuses_a_taken_or_invalid_name(authored_course, name):
    with pytest.raises(InputError):
        create_assignment(authored_course, name)


@pytest.mark.parametrize(("name", "prefix"), [("hw7_b", "hw7_b"), ("hw1", "hw1_own"), ("a-b", "a")])
def test_new_chooses_an_unused_check_prefix(authored_course, name, prefix):
    assert f"{prefix}.total" in create_assignment(authored_course, name).read_text()
