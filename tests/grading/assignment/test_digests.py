"""What outdates a stored mark, what regrades it, and what only makes `grade` compare."""

import shutil

import pytest
from nbgrader.preprocessors import InstantiateTests

from coursekit.grading.assignment import digests
from coursekit.grading.assignment.plan import load_plan
from tests.grading.helpers import HW1, edit_source, write_files


def compute_digests(course):
    plan = load_plan(course, HW1)
    return {
        "tests": digests.compute_tests_digest(plan),
        "settings": digests.compute_settings_digest(plan),
        "grader": digests.compute_grader_digest(plan),
    }


@pytest.fixture
def list_changes(course):
    """Returns the names of the digests that have changed since the previous call."""
    history = [compute_digests(course)]

    def list_changed_digests():
        history.append(compute_digests(course))
        return [name for name in history[-1] if history[-1][name] != history[-2][name]]

    return list_changed_digests


def append_text(course, name, text):
    edit_source(course, lambda _, cells: cells[name].update(source=cells[name].source + text))


@pytest.mark.parametrize(
    ("name", "text", "expected"),
    [
        ("q_shares", " Be brief.", []),
        ("q_remedy", " No AUTOTEST covers this.", []),
        ("type_shares", "\n# In percent.", []),
        ("remedy", " Or so.", []),
        ("setup", "\n# A comment.", []),
        ("setup", "\nK = 5", ["tests"]),
        ("shares", "\nassert True", ["tests"]),
    ],
)
def test_editing_a_cell(course, list_changes, name, text, expected):
    append_text(course, name, text)
    assert list_changes() == expected


def test_points_files_declarations_and_limits(course, list_changes):
    source = course.get_source_directory(HW1)
    write_files(source, {"cases.txt": "1"})
    write_files(course.root, {"exercises/hw9.py": "EXERCISES = []"})
    assert list_changes() == []
    edit_source(course, lambda _, cells: cells["remedy"].metadata.nbgrader.update(points=1))
    assert list_changes() == ["tests"]
    append_text(course, "shares", "\nopen('cases.txt')")
    assert list_changes() == ["tests"]
    for name, text in {
        f"source/{HW1}/cases.txt": "2",
        "exercises/hw1.py": "from helper import EXERCISES",
        "exercises/helper.py": "EXERCISES = []",
    }.items():
        write_files(course.root, {name: text})
        assert list_changes() == ["tests"]
    write_files(course.root, {"course.toml": "[limits]\ncell_seconds = 60"})
    assert list_changes() == ["settings"]


def test_a_new_coursekit_outdates_no_mark(course, list_changes, monkeypatch):
    monkeypatch.setattr(digests, "__version__", "9.0.0")
    assert list_changes() == ["grader"]
    directory = shutil.copytree(digests.BUILT_IN_DIRECTORY, course.root / "built-in")
    monkeypatch.setattr(digests, "BUILT_IN_DIRECTORY", directory)
    for module, expected in (("hw2", []), ("hw1", ["grader"])):
        max((directory / module).glob("*.py")).write_text("EXERCISES = []")
        assert list_changes() == expected


@pytest.mark.parametrize("has_autotests", [False, True])
@pytest.mark.parametrize(
    ("name", "template", "expected"),
    [
        ("type_shares", "# {}\n# - [1] Says why\n# {}", []),
        ("setup", "# {}\n# - [1] Says why\n# {}", []),
        ("setup", "# {}\n'''- [1] Says why'''\n# {}", []),
        ("shares", "# {}\nassert True\n# {}", ["tests"]),
    ],
)
def test_adding_a_guide_to_a_code_cell(
    course, list_changes, monkeypatch, has_autotests, name, template, expected
):
    monkeypatch.setattr(InstantiateTests, "preprocess", lambda _, *args: args)  # needs a kernel
    append_text(course, "type_shares", "\n### AUTOTEST 1" * has_autotests)
    list_changes()
    append_text(
        course, name, "\n" + template.format("=== BEGIN MARK SCHEME ===", "=== END MARK SCHEME ===")
    )
    assert list_changes() == expected
