"""The commands ``verify`` and ``check``, and the errors of ``grade``."""

import shutil

import nbformat
import pytest
from nbformat.v4 import new_code_cell
from typer.testing import CliRunner

from coursekit.cli import app
from coursekit.errors import CoursekitError
from coursekit.grading.commands.verify import verify_assignments
from tests.grading.helpers import HW1, write_files

WRONG = "def type_shares(types):\n    return dict.fromkeys('SBRO', 25.0)"


@pytest.fixture
def invoke(monkeypatch):
    def invoke_command(directory, *arguments):
        monkeypatch.chdir(directory)
        return CliRunner().invoke(app, arguments)

    return invoke_command


def test_verify_finds_a_failing_model_and_a_test_that_the_blank_passes(create_harness, invoke):
    tests = {
        "good": "assert double(2) == 4",
        "free": "assert double",
        "bad": "assert not double(1)",
    }
    course = create_harness(tests, new_code_cell("1 / 0")).course
    (result,) = verify_assignments(course)
    assert (result.model_points, result.blank_points, result.max_points) == (6, 3, 9)
    assert (list(result.model_failures), result.blank_passes) == (["bad", "cell 5"], {"free": 3})
    outcome = invoke(course.root, "verify")
    assert isinstance(outcome.exception, CoursekitError)
    assert all(name in outcome.output for name in ("bad", "free", "ZeroDivisionError"))


@pytest.mark.slow
def test_verify_passes_a_sound_course(course, invoke):
    outcome = invoke(course.root, "verify", "hw1")
    assert (outcome.exit_code, "14 of 14" in outcome.output) == (0, True)


def test_verify_refuses_a_second_declaration_of_a_built_in_check(course, invoke):
    declaration = "from coursekit.checks import Exercise\n"
    declaration += (
        "EXERCISES = [Exercise('hw1.shares', inputs=lambda rng, size: {}, reference=int)]"
    )
    write_files(course.root, {"exercises/extra.py": declaration})
    error = invoke(course.root, "verify").exception
    assert (error.path.name, error.check_name) == ("extra.py", "hw1.shares")


@pytest.fixture
def student_directory(course, hw1_notebook, tmp_path):
    shutil.copytree(course.get_release_directory(HW1), tmp_path, dirs_exist_ok=True)
    nbformat.write(hw1_notebook(type_shares=WRONG, oversampled_rows="1 +"), tmp_path / "my.ipynb")
    return tmp_path


def test_check_lists_the_checks_and_leaves_the_file_unchanged(student_directory, invoke):
    content = (student_directory / "my.ipynb").read_bytes()
    outcome = invoke(student_directory, "check", "my.ipynb")
    for text in ("Passed: hw1.hvdm.", "Failed: hw1.shares", "SyntaxError", "9 of 11"):
        assert text in outcome.output
    assert "hw1.shares" in str(outcome.exception)
    assert (student_directory / "my.ipynb").read_bytes() == content


@pytest.mark.slow
def test_check_full_gives_the_mark_without_a_course(student_directory, invoke):
    assert "12 of 14" in invoke(student_directory, "check", "my.ipynb", "--full").output


@pytest.mark.parametrize(
    ("arguments", "name"),
    [
        (["check", "absent.ipynb"], "absent.ipynb"),
        (["check", "course.toml"], "course.toml"),
        (["grade", "hw1"], "coursekit collect hw1_typology"),
        (["grade", "hw9"], "'hw9'"),
    ],
)
def test_a_wrong_argument_is_named(course, invoke, arguments, name):
    error = invoke(course.root, *arguments).exception
    assert isinstance(error, CoursekitError) and name in str(error)
