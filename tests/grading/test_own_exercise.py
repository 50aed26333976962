"""The worked example of docs/authoring.md, followed as written."""

import re
from functools import partial
from pathlib import Path

import nbformat
import pytest

from coursekit.grading.commands.simulate import fill_answers, remove_delimiters
from coursekit.grading.results import load_results
from tests.grading.helpers import create_cell, run_command, write_source

PAGE = Path(__file__).parents[2] / "docs" / "authoring.md"
NAME = "hw7_entropy"


@pytest.mark.slow
def test_an_instructor_adds_an_assignment_without_touching_the_package(course):
    section = PAGE.read_text("utf-8").partition("## Declarations in")[2]
    blocks = re.findall(r"```py(?:thon)?\n(.*?)\n```", section, re.DOTALL)
    declaration, setup, answer, test = blocks
    (course.root / "exercises" / "hw7.py").write_text(declaration)
    cells = [create_cell("setup", setup, locked=True), create_cell("answer", answer, solution=True)]
    write_source(
        course, NAME, [*cells, create_cell("test", test, grade=True, locked=True, points=2)]
    )
    coursekit = partial(run_command, "coursekit", cwd=course.root)
    coursekit("verify", "hw7")
    coursekit("release", "hw7")
    assert "log2" not in "".join(
        path.read_text() for path in course.get_release_directory(NAME).iterdir()
    )

    blank = nbformat.read(course.get_release_directory(NAME) / f"{NAME}.ipynb", as_version=4)
    right = remove_delimiters(answer)
    for student, code in {"ann": right, "bob": right.replace("log2", "log")}.items():
        course.get_submitted_directory(student, NAME).mkdir(parents=True)
        path = course.get_submitted_directory(student, NAME) / f"{NAME}.ipynb"
        nbformat.write(fill_answers(blank, {"answer": code}), path)
    coursekit("grade", "hw7", "--no-sandbox")
    results = load_results(course, NAME)
    assert (results["ann"].points, results["bob"].points) == (2, 0)
    assert "This is in nats" in (
        course.get_feedback_directory("bob", NAME) / f"{NAME}.html"
    ).read_text("utf-8")
