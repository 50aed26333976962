import subprocess
from dataclasses import replace

import pytest

from coursekit.errors import CoursekitError
from coursekit.grading.commands.init import init_course
from coursekit.grading.commands.next_term import init_next_term
from coursekit.grading.common.files import list_content_files
from coursekit.grading.course.settings import load_settings
from tests.grading.helpers import HW1, write_files

SETTINGS = """
timezone = "Europe/Berlin"
[late]
percent_per_day = 10  # Zoe asked for this
[limits]
cell_seconds = 5
[assignments.hw1]
due = "2030-02-01"
weight = 3
late = { max_percent = 50 }
extensions = { Zoe = 2 }
"""
STUDENT_DATA = {
    f"submitted/Zoe/{HW1}/{HW1}.ipynb": "Zoe",
    "students.json": '{"version": 1, "students": []}',
    "submissions.zip": "Zoe",
    "roster.csv": "Zoe",
    "reports/hw1.html": "Zoe",
    "course.toml": SETTINGS,
}


def test_init_overwrites_no_course(course):
    write_files(course.root, {"course.toml": "# mine"})
    with pytest.raises(CoursekitError, match=r"nbgrader_config\.py"):
        init_course(course.root)
    assert (course.root / "course.toml").read_text() == "# mine"


def test_git_gets_the_material_and_no_student_data(course):
    write_files(course.root, STUDENT_DATA | {"exercises/hw7.py": ""})
    subprocess.run(["git", "init", "-q"], cwd=course.root, check=True)
    command = ["git", "ls-files", "--others", "--exclude-standard"]
    assert subprocess.check_output(command, cwd=course.root, text=True).split() == [
        ".gitignore",
        ".origins.json",
        "exercises/hw7.py",
        "nbgrader_config.py",
        f"source/{HW1}/{HW1}.ipynb",
    ]


def test_the_next_term_has_the_material_and_settings_and_no_student_data(course, tmp_path):
    material = {"exercises/hw7.py": "# own", f"source/{HW1}/.settings": "1", "rubrics/a.json": "{}"}
    write_files(course.root, STUDENT_DATA | material)
    term = init_next_term(tmp_path / "next", course.root)
    root = term.course.root
    assert {name: (root / name).read_text() for name in material} == material
    assert not [name for name in list_content_files(root) if b"Zoe" in (root / name).read_bytes()]
    last = load_settings(course)
    rules = replace(last.assignments[HW1], due=None, extensions={})
    assert load_settings(term.course) == replace(last, assignments={HW1: rules})
    assert (term.undated, term.course.course_id) == ([HW1], "next")
    assert {"gradebook.db", "submitted", "roster.csv"} <= set(term.not_copied)


def test_the_next_term_shares_no_gradebook_or_submissions(course, tmp_path):
    options = {"root": str(course.root), "db_url": f"sqlite:///{tmp_path}/all.db"}
    options["submitted_directory"] = str(tmp_path / "inbox")
    with (course.root / "nbgrader_config.py").open("a") as file:
        file.writelines(f"c.CourseDirectory.{k} = {v!r}\n" for k, v in options.items())
    new = init_next_term(tmp_path / "next", course.root).course
    assert new.get_option("root", "") == str(new.root)
    assert new.gradebook_path.parent == new.get_step_directory("submitted").parent == new.root


def test_the_last_term_must_be_a_course(tmp_path):
    with pytest.raises(CoursekitError, match="nowhere"):
        init_next_term(tmp_path / "next", tmp_path / "nowhere")
    assert not (tmp_path / "next").exists()
