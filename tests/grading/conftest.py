import os
import shutil

import nbformat
import pytest

from coursekit.grading.commands.init import init_course
from coursekit.grading.commands.simulate import fill_answers, load_model_answers
from coursekit.grading.course.layout import Course
from coursekit.grading.release import release_assignment
from tests.grading.harness import HAS_SANDBOX, GradingHarness, is_backend_available
from tests.grading.helpers import HW1


@pytest.fixture(scope="session")
def new_course(tmp_path_factory):
    """Creates a course in which hw1 is released. Each call gives a copy of its own."""
    original = init_course(tmp_path_factory.mktemp("original"), [HW1])
    release_assignment(original, HW1)

    def copy_course():
        directory = tmp_path_factory.mktemp("course")
        return Course(shutil.copytree(original.root, directory, dirs_exist_ok=True).resolve())

    return copy_course


@pytest.fixture
def course(new_course):
    return new_course()


@pytest.fixture(scope="session")
def hw1_notebook(new_course):
    """Creates the released hw1 with the model's answers, but for those given by cell id."""
    blank = nbformat.read(new_course().get_release_directory(HW1) / f"{HW1}.ipynb", as_version=4)
    model = load_model_answers(HW1)
    return lambda **answers: fill_answers(blank, model | answers)


@pytest.fixture(scope="session")
def sandbox():
    """For tests of the sandbox itself."""
    if not HAS_SANDBOX:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("needs Linux with a sandbox")


@pytest.fixture(scope="session", params=["bubblewrap", "landlock", "landlock-abi4"])
def sandbox_backend(request):
    """The name of each backend, for ``grade_assignment(sandbox=...)`` or ``grade --backend``."""
    if not is_backend_available(request.param):
        is_required = os.environ.get("CI") and not os.environ.get("SKIP_UNAVAILABLE_SANDBOXES")
        (pytest.fail if is_required else pytest.skip)(f"needs the {request.param} sandbox")
    return request.param


@pytest.fixture(scope="session")
def create_harness(tmp_path_factory):
    """Creates a plain nbgrader course with the assignment ps1. See `write_cells`."""

    def create(tests, *other_cells, config=None):
        root = tmp_path_factory.mktemp("plain").resolve()
        if config:
            (root / "nbgrader_config.py").write_text(config)
        harness = GradingHarness(Course(root), "ps1")
        harness.write_cells(tests, *other_cells)
        return harness

    return create
