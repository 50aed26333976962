import pytest
from typer.testing import CliRunner

from coursekit.cli import app
from coursekit.errors import InputError
from tests.grading.lms.helpers import CANVAS, ROSTER, CourseDriver


@pytest.fixture
def driver(tmp_path, monkeypatch):
    driver = CourseDriver.copy_graded_course(tmp_path)
    monkeypatch.chdir(driver.course.root)
    return driver


def run_cli(command):
    return CliRunner().invoke(app, command, catch_exceptions=False)


@pytest.mark.parametrize(
    ("command", "expected_values"),
    [
        ("collect hw1 ../canvas.zip --roster ../r.csv --roster ../r.csv", ["6 unchanged", "\\x1b"]),
        ("export hw1 --format Canvas -o marks.csv", ["marks.csv", "4 final marks"]),
        ("export hw1 --template ../t.csv -o marks.csv", ["Homework 1 (9)", "100"]),
        ("export hw1 -o marks.csv", ["hw1_typology 75%", "hw2_vdbc: 25%"]),
        ("feedback hw1", ["6 pages", "hw1_typology-feedback-canvas.zip"]),
        ("report hw1", [".html"]),
    ],
)
def test_command_prints_its_result(driver, command, expected_values):
    driver.write_file("r.csv", ROSTER.replace("Pat Doe", "Pat\x1bDoe"))
    driver.write_file("t.csv", CANVAS.format("", "", ""))
    output = run_cli(command).output
    assert [value for value in expected_values if value not in output] == []


@pytest.mark.parametrize(
    ("command", "option"),
    [
        ("collect hw1 ../canvas.zip", "--student"),
        ("collect hw1 ../canvas.zip", "--times"),
        ("export -o marks.csv", "--template"),
        ("export hw1 -o marks.csv", "--column"),
    ],
)
def test_repeated_option_is_refused(driver, command, option):
    result = run_cli(f"{command} {option} a {option} b")
    assert result.exit_code == 2 and option in result.output


@pytest.mark.parametrize("command", ["export", "report hw1", "feedback hw1"])
def test_output_cannot_overwrite_the_gradebook(driver, command):
    with pytest.raises(InputError, match=r"gradebook\.db"):
        run_cli(f"{command} -o gradebook.db")
    assert driver.course.gradebook_path.read_bytes().startswith(b"SQLite")
