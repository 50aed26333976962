"""Find the cases of a ``check`` in a kernel: a student's, the author's, or nbgrader's."""

import os
import pickle
import secrets
import subprocess
import sys
import tempfile
from collections.abc import Iterable
from functools import cache
from pathlib import Path
from typing import Any

from coursekit.checks._cases import Cases
from coursekit.checks._declarations import DeclarationError
from coursekit.checks.authoring import create_exercise, has_declared_inputs
from coursekit.checks.catalog import declared, find_exercise, load_visible_cases
from coursekit.errors import CoursekitError

# Jupyter starts a kernel in the notebook's directory. Search it even after a later `%cd`.
_INITIAL_DIRECTORY = Path.cwd()
_STUDENT_DIRECTORIES = {"release", "submitted", "autograded", "feedback"}


def load_case_groups(name: str, solution: Any, options: dict[str, Any]) -> Iterable[Cases]:
    directories = (Path.cwd(), _INITIAL_DIRECTORY)
    ancestors = (path for start in directories for path in (start, *start.parents))
    course = next((path for path in ancestors if os.path.isfile(path / "course.toml")), None)
    is_autograding = os.environ.get("NBGRADER_EXECUTION") == "autograde"
    try:
        if is_autograding:
            return find_exercise(name, course).for_grading(secrets.randbits(64))
        return [load_visible_cases(name, directories, course)]
    except CoursekitError as error:
        if not course or isinstance(error, DeclarationError) or declared(name.partition(".")[0]):
            raise
        if is_autograding and name in (exercises := _load_answer_key(course)):
            return pickle.loads(exercises[name]).for_grading(secrets.randbits(64))
        is_authoring = not is_autograding and _is_authoring(course)
        if is_authoring and (not callable(solution) or has_declared_inputs(name)):
            return [create_exercise(name, solution, **options).visible]
        raise


def _is_authoring(course: Path) -> bool:
    """Whether the kernel runs in the course, and not on a student's version of a notebook."""
    directory = next(d for d in (Path.cwd(), _INITIAL_DIRECTORY) if d.is_relative_to(course))
    return not _STUDENT_DIRECTORIES.intersection(directory.relative_to(course).parts)


@cache
def _load_answer_key(course: Path) -> dict[str, bytes]:
    """From another process, since the grader is a layer above, and changes global state."""
    with tempfile.TemporaryDirectory() as directory:
        path = Path(directory, "key")
        module = "coursekit.grading.assignment.export_key"
        command = [sys.executable, "-P", "-m", module, str(_INITIAL_DIRECTORY), str(path)]
        process = subprocess.run(command, cwd=course, capture_output=True, check=False)
        if process.returncode:
            raise CoursekitError("Cannot run the model solution: run `coursekit verify`.")
        return pickle.loads(path.read_bytes())
