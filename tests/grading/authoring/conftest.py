import shutil

import nbformat
import pytest

from coursekit.grading.commands.init import init_course
from coursekit.grading.commands.new import create_assignment
from coursekit.grading.commands.simulate import fill_answers
from coursekit.grading.course.layout import Course
from coursekit.grading.release import release_assignment
from tests.grading.authoring.students import ANSWERS, NAME
from tests.grading.helpers import write_files


@pytest.fixture(scope="session")
def original_authored_course(tmp_path_factory):
    course = init_course(tmp_path_factory.mktemp("authored"), [])
    create_assignment(course, NAME)
    release_assignment(course, NAME)
    blank = nbformat.read(course.get_release_directory(NAME) / f"{NAME}.ipynb", as_version=4)
    for student, answers in ANSWERS.items():
        directory = course.get_submitted_directory(student, NAME)
        shutil.copytree(course.get_release_directory(NAME), directory)
        write_files(directory, {f"{NAME}.ipynb": fill_answers(blank, answers)})
    return course


@pytest.fixture
def authored_course(original_authored_course, tmp_path):
    """The assignment of ``coursekit new``, released, with the submissions of `ANSWERS`."""
    return Course(shutil.copytree(original_authored_course.root, tmp_path / "course").resolve())
