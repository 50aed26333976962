"""Submit work to one assignment, grade it, and read what came of it."""

import shutil

import nbformat

from coursekit.grading.commands.grade import grade_assignment
from coursekit.grading.execution.sandbox.backend import BackendError
from coursekit.grading.execution.sandbox.registry import AUTOMATIC_BACKENDS, get_backend
from coursekit.grading.results import load_result
from coursekit.grading.storage.gradebook.marks import read_marks
from tests.grading.helpers import (
    HW1,
    create_cell,
    create_student_version,
    get_grade_id,
    write_files,
    write_source,
)


def is_backend_available(name):
    try:
        get_backend(name).check_availability()
    except BackendError:
        return False
    return True


HAS_SANDBOX = any(map(is_backend_available, AUTOMATIC_BACKENDS))
DOUBLE_SOURCE = "def double(x):\n    ### BEGIN SOLUTION\n    return 2 * x\n    ### END SOLUTION"
RIGHT = "def double(x):\n    return x + x"
WRONG = "def double(x):\n    return x + 3"


def create_test(name, source, points=3):
    return create_cell(name, source, grade=True, locked=True, points=points)


def create_written_question(name="why", points=2):
    markdown = nbformat.v4.new_markdown_cell
    return create_cell(name, "Because.", markdown, grade=True, solution=True, points=points)


def hide(source):
    return f"### BEGIN HIDDEN TESTS\n{source}\n### END HIDDEN TESTS"


class GradingHarness:
    def __init__(self, course, assignment=HW1):
        self.course, self.assignment = course, assignment
        self.source_directory = course.get_source_directory(assignment)

    def write_cells(self, tests, *other_cells):
        """An answer cell for `double`, a test of 3 points for each of `tests`, and other cells."""
        cells = [create_cell("double", DOUBLE_SOURCE, solution=True)]
        cells += [create_test(name, source) for name, source in tests.items()]
        write_source(self.course, self.assignment, [*cells, *other_cells])

    def write_settings(self, table=None, **values):
        lines = [f"[{table or f'assignments.{self.assignment}'}]"]
        lines += [f"{name} = {value!r}" for name, value in values.items()]
        (self.course.root / "course.toml").write_text("\n".join(lines))

    def create_notebook(self, name=None, **answers):
        """The released notebook, with `answers` by cell id."""
        path = self.source_directory / f"{name or self.assignment}.ipynb"
        notebook = create_student_version(path, self.course)
        for cell in notebook.cells:
            cell.source = answers.get(get_grade_id(cell), cell.source)
        return notebook

    def submit_work(self, student, work):
        """`work` is a notebook, or files by name: notebooks, text or bytes."""
        directory = self.course.get_submitted_directory(student, self.assignment)
        shutil.rmtree(directory, ignore_errors=True)
        write_files(directory, {f"{self.assignment}.ipynb": work} if "cells" in work else work)

    def submit_answers(self, **code_by_student):
        """Submit `double` for each student. None leaves the stub."""
        for student, code in code_by_student.items():
            self.submit_work(student, self.create_notebook(**{"double": code} if code else {}))

    def grade_class(self, **options):
        self.summary = grade_assignment(
            self.course, self.assignment, **{"sandbox": HAS_SANDBOX} | options
        )
        return self.summary

    def get_result(self, student):
        return load_result(self.course, student, self.assignment)

    def get_marks(self, student):
        marks = read_marks(self.course, self.assignment, student).get(student, {})
        return {cell: mark for (_, cell), mark in marks.items()}

    def get_points(self, student):
        """The gradebook's automatic points of each graded cell."""
        marks = self.get_marks(student).items()
        return {cell: mark.auto for cell, mark in marks if mark.max_points is not None}

    def list_failed_tests(self, student):
        """The tests with final marks below their maximum. No test may be held."""
        result, points = self.get_result(student), self.get_points(student)
        assert result.graded, result.cause
        tests = [cell for cell in result.cells if not cell.manual]
        assert tests and all(points[cell.name] is not None for cell in tests), tests
        return {cell.name for cell in tests if points[cell.name] != cell.max_points}

    def read_notebook(self, student):
        directory = self.course.get_autograded_directory(student, self.assignment)
        return nbformat.read(directory / f"{self.assignment}.ipynb", as_version=4)

    def get_outputs(self, student, prefix):
        """The outputs of the cell whose source starts with `prefix`."""
        cells = self.read_notebook(student).cells
        return next(cell for cell in cells if cell.source.startswith(prefix)).outputs

    def read_feedback(self, student):
        (path,) = self.course.get_feedback_directory(student, self.assignment).glob("*.html")
        return path.read_text("utf-8")
