import json
import re

import numpy as np
import pytest
from IPython.core.interactiveshell import InteractiveShell
from traitlets.config import Config

from coursekit.checks import CheckFailed, catalog, check, check_names, store_cases
from coursekit.errors import CoursekitError


def compute_shares(types):
    return {t: 100 * np.mean(types[types != "X"] == t) for t in "SBRO"}


@pytest.fixture
def student_directory(tmp_path, monkeypatch):
    """Stored cases, and no declarations."""
    store_cases(["hw1.shares"], tmp_path)
    monkeypatch.setattr(catalog, "BUILT_IN_DIRECTORY", tmp_path / "absent")
    monkeypatch.chdir(tmp_path)
    return tmp_path


def test_a_pass_prints_one_line_and_returns_none(capsys):
    assert check("hw1.shares", compute_shares) is None
    stdout, stderr = capsys.readouterr()
    assert re.fullmatch(r"Passed: hw1\.shares\b.* 7 .*\n", stdout)
    assert stderr == ""


def test_stock_autograde_adds_new_cases(capsys, monkeypatch):
    monkeypatch.setenv("NBGRADER_EXECUTION", "autograde")
    check("hw1.shares", compute_shares)
    assert " 14 " in capsys.readouterr().out


def test_stored_cases_are_enough_for_a_hint(student_directory):
    with pytest.raises(CheckFailed) as raised:
        check("hw1.shares", lambda types: {t: s / 100 for t, s in compute_shares(types).items()})
    verdict = raised.value.verdict
    stored = json.loads((student_directory / "hw1.cases.json").read_text())
    assert verdict.hint == stored["exercises"]["hw1.shares"]["hints"][verdict.mistake]


def test_cases_of_an_older_version_load_and_of_a_newer_version_are_rejected(student_directory):
    path = student_directory / "hw1.cases.json"
    data = json.loads(path.read_text())
    path.write_text(json.dumps(data | {"coursekit": "0.0.9"}))
    check("hw1.shares", compute_shares)
    path.write_text(json.dumps(data | {"coursekit": "99.0.0"}))
    with pytest.raises(CoursekitError, match=r"99\.0\.0"):
        check("hw1.shares", compute_shares)


def test_error_names_a_truncated_or_missing_cases_file(student_directory):
    path = student_directory / "hw1.cases.json"
    path.write_text(path.read_text()[:100])
    with pytest.raises(CoursekitError, match=r"hw1\.cases\.json"):
        check("hw1.shares", compute_shares)
    path.unlink()
    with pytest.raises(CoursekitError, match=r"hw1\.cases\.json.*exercises/hw1\.py"):
        check("hw1.shares", compute_shares)


@pytest.mark.parametrize(
    ("name", "solution", "pattern"),
    [
        ("hw1.share", compute_shares, "'hw1.share'.*'hw1.shares'"),
        ("shares", compute_shares, "'shares'.*hw1.hvdm"),
        ("hw1.shares", {"S": 1}, r"check\('hw1.shares', f\)"),
    ],
)
def test_invalid_argument_error_shows_a_valid_call(name, solution, pattern):
    with pytest.raises(CoursekitError, match=pattern):
        check(name, solution)


def test_the_library_under_an_alias_is_refused():
    from coursekit.typology import pairwise_distances as aliased_distances

    def compute_distances(column):
        return aliased_distances(column[:, None], np.arange(len(column)) == 0) ** 2

    with pytest.raises(CheckFailed, match=r"pairwise_distances of coursekit\.typology"):
        check("hw1.numeric", compute_distances)


def test_ipython_shows_the_verdict_without_a_traceback(capsys):
    shell = InteractiveShell(config=Config({"HistoryManager": {"enabled": False}}))
    shell.run_cell("from coursekit.checks import check\ncheck('hw1.shares', lambda types: 0)")
    stdout = capsys.readouterr().out
    assert "Failed: hw1.shares" in stdout
    assert "Traceback" not in stdout


def test_check_names_skips_comments_and_other_functions():
    source = '# check("a.b", f)\ngrader.check("q.1")\nrecheck("a.c", f)\ncheck(\n  "a.d", f)'
    assert check_names(source) == ["a.d"]


def test_interrupt_shows_the_students_line_and_no_engine_frames():
    def wait_forever(types):
        raise KeyboardInterrupt  # endless

    with pytest.raises(KeyboardInterrupt) as raised:
        check("hw1.shares", wait_forever)
    lines = raised.value._render_traceback_()
    assert len(lines) <= 4
    assert "# endless" in lines[2]
