"""Simulated students, for the demo, the tests and the benchmarks.

Beside each built-in assignment, ``simulated/*.py`` are correct solutions in other styles, and
``simulated/mistakes.toml`` lists typical mistakes as edits of the model solution.
``simulated/class.toml`` is a class in which each student has work of their own.
"""

import copy
import random
import re
import tomllib
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import cycle, islice

import msgspec
import nbformat
from nbformat import NotebookNode

from coursekit._utils.paths import ASSIGNMENTS_DIRECTORY
from coursekit.grading.assignment.notebooks import get_nbgrader_metadata
from coursekit.grading.course.layout import Course

STUDENT_KINDS = (
    "model solution",
    "correct in another way",
    "one mistake",
    "two mistakes",
    "half done",
    "correct in mixed styles",
    "three mistakes",
    "blank",
    "one mistake",
    "two mistakes",
    "half done",
    "three mistakes",
)
_MISTAKE_COUNTS = {"one mistake": 1, "two mistakes": 2, "three mistakes": 3}
_DELIMITER_LINE = re.compile(
    r"^.*(BEGIN|END) (SOLUTION|MARK SCHEME|HIDDEN TESTS).*\n?", re.MULTILINE
)


@dataclass(frozen=True)
class SimulatedMistake:
    """An edit of one cell of the model solution, and the known mistake that a check sees in it."""

    cell: str
    old: str
    new: str
    check: str
    mistake: str


class SimulatedStudent(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """An entry of class.toml, which explains the fields."""

    kind: str
    style: str = ""
    answers: dict[str, str] = {}
    edits: list[dict[str, str]] = []
    rubric: dict[str, list[str]] = {}
    late_days: int = 0

    def build_answers(self, assignment: str) -> dict[str, str]:
        answers = load_alternative_answers(assignment).get(self.style, {}) | self.answers
        for edit in self.edits:
            answers[edit["cell"]] = answers[edit["cell"]].replace(edit["old"], edit["new"])
        return answers


def load_simulated_class(assignment: str) -> dict[str, SimulatedStudent]:
    """The assignment's class by student id, or {} if it has none."""
    path = ASSIGNMENTS_DIRECTORY / assignment / "simulated" / "class.toml"
    content = path.read_bytes() if path.exists() else b""
    return msgspec.toml.decode(content, type=dict[str, SimulatedStudent])


def remove_delimiters(source: str) -> str:
    """A source cell's text as a student would write it."""
    return _DELIMITER_LINE.sub("", source).rstrip()


def load_model_answers(assignment: str) -> dict[str, str]:
    """The model solution's code and written answers, by cell id."""
    notebook = nbformat.read(
        ASSIGNMENTS_DIRECTORY / assignment / f"{assignment}.ipynb", as_version=4
    )
    answers = (cell for cell in notebook.cells if get_nbgrader_metadata(cell).get("solution"))
    return {
        get_nbgrader_metadata(cell)["grade_id"]: remove_delimiters(cell.source) for cell in answers
    }


def load_alternative_answers(assignment: str) -> dict[str, dict[str, str]]:
    """The differently written solutions: for each style, its code by cell id."""
    styles = {}
    for path in sorted((ASSIGNMENTS_DIRECTORY / assignment / "simulated").glob("*.py")):
        parts = re.split(r"^# %% (\S+)\n", path.read_text("utf-8"), flags=re.MULTILINE)
        styles[path.stem] = dict(zip(parts[1::2], map(str.strip, parts[2::2]), strict=True))
    return styles


def load_simulated_mistakes(assignment: str) -> list[SimulatedMistake]:
    text = (ASSIGNMENTS_DIRECTORY / assignment / "simulated" / "mistakes.toml").read_text("utf-8")
    return [SimulatedMistake(**mistake) for mistake in tomllib.loads(text)["mistakes"]]


def fill_answers(blank: NotebookNode, answers: Mapping[str, str]) -> NotebookNode:
    """A copy of a released notebook with `answers`, by cell id, filled in."""
    notebook = copy.deepcopy(blank)
    for cell in notebook.cells:
        cell.source = answers.get(get_nbgrader_metadata(cell).get("grade_id", ""), cell.source)
    return notebook


def simulate_notebooks(
    course: Course, assignment: str, count: int
) -> Iterator[tuple[str, NotebookNode]]:
    """The kind and the notebook of each of `count` students. The assignment must be released."""
    blank = nbformat.read(
        course.get_release_directory(assignment) / f"{assignment}.ipynb", as_version=4
    )
    model, mistakes = load_model_answers(assignment), load_simulated_mistakes(assignment)
    styles = list(load_alternative_answers(assignment).values())
    for number, kind in enumerate(islice(cycle(STUDENT_KINDS), count)):
        rng = random.Random(number)
        answers = {cell: rng.choice([model, *styles]).get(cell, model[cell]) for cell in model}
        if kind == "model solution":
            answers = model
        elif kind == "correct in another way":
            answers = model | rng.choice(styles)
        elif kind == "half done":
            answers = dict(islice(answers.items(), len(answers) // 2))
        elif kind == "blank":
            answers = {}
        mistakes_by_cell = {
            mistake.cell: mistake for mistake in rng.sample(mistakes, len(mistakes))
        }
        for mistake in islice(mistakes_by_cell.values(), _MISTAKE_COUNTS.get(kind, 0)):
            answers[mistake.cell] = model[mistake.cell].replace(mistake.old, mistake.new)
        notebook = fill_answers(blank, answers)
        signature = f"student_number = {number}  # a simulated student"
        notebook.cells.insert(1, nbformat.v4.new_code_cell(signature, id="simulated"))
        yield kind, notebook


def simulate_class(course: Course, assignment: str, count: int) -> dict[str, str]:
    """Write `count` submissions into submitted/, and return each student's kind by id."""
    kinds = {}
    for number, (kind, notebook) in enumerate(simulate_notebooks(course, assignment, count), 1):
        student = f"sim{number:04}"
        course.get_submitted_directory(student, assignment).mkdir(parents=True, exist_ok=True)
        nbformat.write(
            notebook, course.get_submitted_directory(student, assignment) / f"{assignment}.ipynb"
        )
        kinds[student] = kind
    return kinds
