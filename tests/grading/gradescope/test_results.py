"""The packed course grades as the original does, and its results show nothing hidden."""

import json
import zipfile

import pytest

from coursekit.errors import CoursekitError
from coursekit.grading.commands import autograder
from coursekit.grading.course.layout import Course
from coursekit.grading.execution.client.selection import NoSandboxError
from coursekit.grading.gradescope.package import write_autograder
from coursekit.grading.release import release_assignment
from tests.grading.harness import (
    RIGHT,
    GradingHarness,
    create_test,
    create_written_question,
    is_backend_available,
)
from tests.grading.helpers import KERNEL_METADATA, create_cell, write_files, write_source

pytestmark = pytest.mark.skipif(not is_backend_available("landlock"), reason="needs Landlock")

HIDDEN_TEST = "### BEGIN SECRET\nassert double(31337) == 62674\n### END SECRET"
USER_CONFIG = """
c.ClearHiddenTests.begin_test_delimeter = "BEGIN SECRET"
c.ClearHiddenTests.end_test_delimeter = "END SECRET"
"""
SETTINGS = """timezone = "UTC"
[assignments.ps1]
due = "2030-02-01"
withheld = ["notes.md"]
extensions = { "Zoe Private" = 2 }
"""
LEAKS_TEST = "def double(x):\n    raise ValueError(f'<b>{x}</b> {In[-1]}')"


@pytest.fixture(scope="module")
def harness(create_harness, tmp_path_factory):
    """The delimiters come from the user's own configuration, which Gradescope lacks."""
    config_directory = tmp_path_factory.mktemp("jupyter")
    write_files(config_directory, {"nbgrader_config.py": USER_CONFIG})
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("JUPYTER_CONFIG_DIR", str(config_directory))
        harness = create_harness({}, config="c.IncludeHeaderFooter.footer = 'source/end.ipynb'")
        tests = {"visible": "assert double(int(open('data[1].txt').read())) == 4"}
        harness.write_cells(tests | {"hidden": HIDDEN_TEST}, create_written_question())
        footer = {"cells": [create_test("last", "assert double(0) == 0", 1)], "nbformat": 4}
        footer |= {"nbformat_minor": 5, "metadata": KERNEL_METADATA}
        files = {"course.toml": SETTINGS, "source/end.ipynb": footer}
        files |= {"source/ps1/data[1].txt": "2", "source/ps1/notes.md": "private"}
        write_files(harness.course.root, files)
        other_source = "".join(f"constant_{number} = {number}\n" for number in range(5))
        other_source += "### BEGIN SOLUTION\ndef triple(x): return 3 * x\n### END SOLUTION"
        write_source(harness.course, "ps2", [create_cell("triple", other_source, solution=True)])
        for name in ("ps1", "ps2"):
            release_assignment(harness.course, name)
        harness.autograder = write_autograder(harness.course, "ps1")
    return harness


@pytest.fixture
def root(harness, tmp_path):
    with zipfile.ZipFile(harness.autograder.path) as archive:
        archive.extractall(tmp_path / "source")
    return tmp_path


def grade_submission(root, files):
    write_files(root / "submission", files)
    autograder.run_autograder(root)
    return read_results(root)


def read_results(root):
    return json.loads((root / "results/results.json").read_text())


def create_submission(root, code):
    packed = GradingHarness(Course(root / "source/course"), "ps1")
    return {"ps1 (1).ipynb": packed.create_notebook(double=code)}


def test_the_zip_holds_no_student_data_and_no_withheld_file(harness, root):
    assert (harness.autograder.automatic_points, harness.autograder.manual_points) == (7, 2)
    contents = b"".join(p.read_bytes() for p in root.glob("source/course/**/*") if p.is_file())
    assert b"31337" in contents
    assert not any(text in contents for text in (b"Zoe", b"private", b"3 * x"))
    assert str(harness.course.root).encode() not in contents


def test_each_test_has_an_entry_and_hidden_ones_wait_for_publication(root):
    results = grade_submission(root, create_submission(root, LEAKS_TEST))
    entries = [(t["name"], t["score"], t["max_score"], t["visibility"]) for t in results["tests"]]
    assert entries == [
        ("visible", 0, 3, "visible"),
        ("hidden", 0, 3, "after_published"),
        ("last", 0, 1, "visible"),
    ]
    assert "<b>2</b>" in results["tests"][0]["output"]
    assert (results["test_output_format"], results["stdout_visibility"]) == ("text", "hidden")
    assert "31337" not in json.dumps(results)


@pytest.mark.slow
def test_the_prepared_course_gives_a_right_answer_all_automatic_points(root):
    assert autograder.prepare_autograder(root).model_failures == {}
    results = grade_submission(root, create_submission(root, RIGHT))
    assert (results["score"], results["extra_data"]) == (7, {"is_final": True})


@pytest.mark.slow
@pytest.mark.parametrize("kind", ["pdf", "other assignment", "link to the solution"])
def test_a_submission_without_a_mark_is_no_silent_zero(root, kind):
    course, files = root / "source/course", {"answers.pdf": b"%PDF-1.4"}
    if kind == "other assignment":
        files = {"ps1.ipynb": (course / "source/ps2/ps2.ipynb").read_bytes()}
    elif kind == "link to the solution":
        (root / "submission").mkdir()
        (root / "submission/ps1.ipynb").symlink_to(course / "source/ps1/ps1.ipynb")
    results = grade_submission(root, files)
    assert (results["score"], results["extra_data"]) == (0, {"is_final": False})
    assert [(t["status"], t["output"]) for t in results["tests"]] == [("failed", results["output"])]


@pytest.mark.slow
def test_a_test_that_the_model_fails_has_no_score(root):
    (root / "source/course/source/ps1/data[1].txt").write_text("5")
    results = grade_submission(root, create_submission(root, RIGHT))
    assert ["score" in entry for entry in results["tests"]] == [False, True, True]
    assert results["extra_data"] == {"is_final": False}


def test_without_a_sandbox_the_submission_gets_no_mark(root, monkeypatch):
    monkeypatch.setattr("landlockpy.abi_version", lambda: 0)
    monkeypatch.setattr("os.getuid", lambda: 1000)
    with pytest.raises(NoSandboxError):
        grade_submission(root, create_submission(root, RIGHT))
    assert read_results(root)["extra_data"] == {"is_final": False}


def test_the_build_fails_if_the_packed_tests_differ(root):
    (root / "source/course/nbgrader_config.py").write_text("")
    with pytest.raises(CoursekitError, match="ps1"):
        autograder.prepare_autograder(root)
