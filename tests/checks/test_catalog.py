import json
import pickle
import sys
from pathlib import Path

import pytest

from coursekit.checks import declared, find_exercise, store_cases
from coursekit.checks._declarations import DeclarationError
from coursekit.checks.catalog import load_visible_cases
from coursekit.errors import CoursekitError


def build_source(*names):
    return (
        "from coursekit.checks import Exercise\n"
        "EXERCISES = [Exercise(name, inputs=lambda rng, size: {'x': size}, reference=abs)"
        f" for name in {names!r}]\n"
    )


@pytest.fixture
def write_file(tmp_path):
    def write_exercise_file(name, source):
        path = tmp_path / "exercises" / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(source)
        return path

    return write_exercise_file


@pytest.mark.parametrize(
    ("filename", "names"),
    [
        ("extra.py", ["extra.first", "hw1.shares"]),
        ("extra.py", ["hw7.entropy"]),
        ("extra.py", ["extra.first", "extra.first"]),
        ("extra.py", ["extra"]),
        ("hw-7.py", ["hw-7.entropy"]),
        ("hw1/shares.py", ["hw1.shares"]),
        ("old/hw7.py", ["hw7.entropy"]),
    ],
)
def test_unreachable_declaration_fails_every_lookup(tmp_path, write_file, filename, names):
    store_cases(["start.ratio"], tmp_path, tmp_path)
    path = write_file(filename, build_source(*names))
    for look_up in (
        lambda: find_exercise("start.ratio", tmp_path),
        lambda: declared("start", tmp_path),
        lambda: store_cases(["start.ratio"], tmp_path, tmp_path),
        lambda: load_visible_cases("start.ratio", [tmp_path], tmp_path),
    ):
        with pytest.raises(DeclarationError) as raised:
            look_up()
        error = pickle.loads(pickle.dumps(raised.value))  # as from a worker process
        assert (error.path, error.check_name) == (path, names[-1])
        assert str(path) in str(error)
        assert names[-1] in str(error)


def test_check_declared_in_two_files_is_rejected_until_renamed(tmp_path, write_file):
    write_file("hw7.py", build_source("hw7.entropy"))
    write_file("extra.py", build_source("hw7.entropy"))
    with pytest.raises(DeclarationError, match=r"extra\.entropy"):
        find_exercise("hw7.entropy", tmp_path)
    write_file("extra.py", build_source("extra.entropy"))
    assert find_exercise("extra.entropy", tmp_path).reference is abs


def test_declarations_in_a_subdirectory_are_rejected_even_if_they_fail_to_run(tmp_path, write_file):
    path = write_file("hw1/shares.py", "from . import helper\n" + build_source("hw1.shares"))
    with pytest.raises(DeclarationError) as raised:
        find_exercise("hw1.shares", tmp_path)
    assert raised.value.path == path


@pytest.mark.parametrize(
    "source", ["EXERCISES = [", "EXERCISES = [1 / 0]", "EXERCISES = ['text']", "EXERCISES = exit()"]
)
def test_broken_file_fails_only_its_own_checks(tmp_path, write_file, source):
    path = write_file("hw8.py", source)
    write_file("hw7.py", build_source("hw7.entropy"))
    assert find_exercise("hw7.entropy", tmp_path).reference is abs
    with pytest.raises(DeclarationError) as raised:
        find_exercise("hw8.first", tmp_path)
    assert raised.value.path == path


def test_helper_modules_and_checkpoints_are_not_run(tmp_path, write_file):
    marker_path = tmp_path / "was_run"
    script = f"open({str(marker_path)!r}, 'w').close()  # no EXERCISES\n"
    write_file("helper.py", script)
    write_file("data/generate.py", script)
    write_file(".ipynb_checkpoints/hw7-checkpoint.py", script + build_source("hw7.entropy"))
    write_file("hw7.py", build_source("hw7.entropy"))
    assert list(declared("hw7", tmp_path)) == ["hw7.entropy"]
    assert not marker_path.exists()


def test_declarations_imported_by_the_expected_file_are_accepted(tmp_path, write_file, monkeypatch):
    path = write_file("parts/entropy_part.py", build_source("hw7.entropy"))
    write_file("hw7.py", "from entropy_part import EXERCISES")
    monkeypatch.syspath_prepend(path.parent)
    try:
        assert find_exercise("hw7.entropy", tmp_path).reference is abs
    finally:
        sys.modules.pop("entropy_part", None)


def test_course_file_replaces_all_built_in_checks_of_its_module(tmp_path, write_file):
    path = write_file("hw1.py", build_source("hw1.shares"))
    assert find_exercise("hw1.shares", tmp_path).reference is abs
    with pytest.raises(DeclarationError) as raised:
        find_exercise("hw1.hvdm", tmp_path)
    assert (raised.value.path, raised.value.check_name) == (path, "hw1.hvdm")

    fix = 'coursekit.checks.find_exercise("hw1.hvdm")'
    assert fix in str(raised.value)
    write_file("hw1.py", f"{build_source('hw1.shares')}import coursekit\nEXERCISES += [{fix}]")
    assert find_exercise("hw1.hvdm", tmp_path) is find_exercise("hw1.hvdm")


def test_interrupted_write_keeps_the_stored_cases(tmp_path, monkeypatch):
    def write_partially(path, text, encoding):
        path.write_bytes(text[:10].encode())
        raise OSError(28, "No space left on device")

    store_cases(["start.ratio"], tmp_path)
    monkeypatch.setattr(Path, "write_text", write_partially)
    with pytest.raises(OSError):
        store_cases(["start.ratio"], tmp_path)
    assert [path.name for path in tmp_path.iterdir()] == ["start.cases.json"]
    assert load_visible_cases("start.ratio", [tmp_path]) == find_exercise("start.ratio").visible


@pytest.mark.parametrize(
    "fields",
    [
        {"cases": [{"arguments": [], "expected": 1, "mistakes": {}}]},
        {"compare": ["Close", {"rtol": "small"}]},
        {"compare": ["Unknown", {}]},
        {"call": "unknown"},
        {"forbid": "numpy"},
    ],
)
def test_stored_cases_with_an_invalid_field_are_rejected(tmp_path, fields):
    store_cases(["start.ratio"], tmp_path)
    path = tmp_path / "start.cases.json"
    data = json.loads(path.read_text())
    data["exercises"]["start.ratio"] |= fields
    path.write_text(json.dumps(data))
    with pytest.raises(CoursekitError, match=r"start\.cases\.json"):
        load_visible_cases("start.ratio", [tmp_path])
