"""Helpers for the tests and the benchmark of the pages."""

import base64
import builtins
import io
import json
import keyword
import re
import tokenize
from pathlib import Path

from bs4 import BeautifulSoup
from PIL import Image

from coursekit.grading.assignment.loader import load_assignment
from coursekit.grading.commands.simulate import load_simulated_class
from coursekit.grading.course.students import load_students
from coursekit.grading.results import CellResult, Result, save_result
from coursekit.grading.storage.gradebook.marks import record_result
from tests.grading.helpers import HW1

SCRIPT = "<script>window.ran = 1</script><img src=x onerror='window.ran = 1'>"


def load_independent_solutions():
    """Correct code for hw1, as close as honest work gets: the demo's, without its mistakes."""
    students = load_simulated_class(HW1)
    ids = {"ana": "sim01", "ben": "sim04", "cem": "sim03", "dia": "sim07", "eli": "sim10"}
    return {
        name: {
            cell: code for cell, code in students[key].answers.items() if code.startswith("def ")
        }
        for name, key in ids.items()
    }


def obfuscate_source(source, suffix="_2"):
    """`source` with new variable names, new comments, a docstring and other spacing."""
    reserved = {*keyword.kwlist, *dir(builtins), "np", "pd", "axis", "ddof", "kind", "dtype"}
    tokens, previous_text = [], ""
    for token in tokenize.generate_tokens(io.StringIO(source).readline):
        text = token.string
        if (
            token.type == tokenize.NAME
            and text not in reserved
            and previous_text not in (".", "def")
        ):
            text = text[::-1] + suffix
        if token.type == tokenize.COMMENT:
            continue
        if token.type == tokenize.NEWLINE:
            tokens.append((tokenize.COMMENT, "# my own idea"))
        tokens.append((token.type, text))
        previous_text = token.string
    return tokenize.untokenize(tokens).replace("\n    ", '\n    """Mine."""\n    ', 1)


def submit_notebook(course, student, notebook, *, assignment=HW1, name=None, stem=None):
    directory = course.get_submitted_directory(student, assignment)
    directory.mkdir(parents=True, exist_ok=True)
    (directory / f"{stem or assignment}.ipynb").write_text(json.dumps(notebook), encoding="utf-8")
    if name:
        students = load_students(course)
        students.update(students[student], {}, name=name)
        students.save(course)
    return directory


def store_graded_submission(
    course, student, notebook, *, failing=(), cell_fields=None, **result_fields
):
    """Store a notebook of hw1 as graded, without running it. `failing` cells get no points.

    `cell_fields` holds further fields of ``CellResult``, by cell name.
    """
    submit_notebook(course, student, notebook)
    cells = []
    for cell in load_assignment(course, HW1).graded_cells:
        points = None if cell.is_manually_graded else cell.max_points * (cell.name not in failing)
        fields = {"points": points, "max_points": cell.max_points, "manual": points is None}
        cells.append(CellResult(HW1, cell.name, **fields | (cell_fields or {}).get(cell.name, {})))
    fields = {"cells": [] if "cause" in result_fields else cells, "private_files": False}
    result = Result(student, HW1, **fields | result_fields)
    save_result(course, result)
    path = course.get_autograded_directory(student, HW1) / f"{HW1}.ipynb"
    path.write_text(json.dumps(notebook), encoding="utf-8")
    record_result(course, result)


def parse_html(page):
    return BeautifulSoup(page.read_bytes() if isinstance(page, Path) else page, "html.parser")


def extract_text(element):
    return " ".join(element.get_text(" ").split())


def extract_numbers(element):
    return [float(number) for number in re.findall(r"\d+(?:\.\d+)?", extract_text(element))]


def assert_inert(page):
    """Nothing in the page can run, or be fetched without a click."""
    assert not page.select("script, iframe, object, embed, form, svg, base, video, audio")
    for element in page.find_all(True):
        assert not any(name.startswith("on") for name in element.attrs)
        assert element.get("src", "data:image/").startswith("data:image/")
        prefixes = ("#", "https://", "http://", "data:,")
        if element.find_parent(class_="files"):  # the report's links into the course
            prefixes = ("#", "../")
        assert element.get("href", "#").startswith(prefixes)


def encode_png():
    file = io.BytesIO()
    Image.new("RGB", (40, 30), "teal").save(file, "PNG")
    return base64.b64encode(file.getvalue()).decode()
