"""Find exercises: in a course directory, in this package, or as stored cases.

The exercise ``"hw1.hvdm"`` is in a list ``EXERCISES``: of a course's ``exercises/hw1.py``, or of a
file in this package's ``exercises/hw1/``. Its visible cases are stored in ``hw1.cases.json``.
"""

import difflib
import json
import re
import uuid
from collections.abc import Iterable, Mapping
from contextlib import suppress
from importlib import import_module
from pathlib import Path
from pkgutil import iter_modules
from typing import Any, TypeVar

from coursekit import __version__
from coursekit._utils.paths import BUILT_IN_DIRECTORY
from coursekit.checks._cases import Cases
from coursekit.checks._declarations import (
    DeclarationError,
    find_declaration_file,
    load_declarations,
    parse_module_name,
    validate_declarations,
)
from coursekit.checks._exercise import Exercise
from coursekit.errors import CoursekitError

T = TypeVar("T")

FORMAT_VERSION = 1
#: Of the files with the cases that a source notebook defines by its own solutions.
NOTEBOOK_CASES_SUFFIX = ".notebook.cases.json"


class UnknownCheckError(CoursekitError):
    """A module has no check of this name."""


def declared(module: str, course: Path | None = None) -> dict[str, Exercise]:
    """The exercises of `module` by name: the course's own, or else the package's, or else none.

    Raises a `CoursekitError` if `course` has any declaration that no lookup would find.
    """
    if course:
        validate_declarations(course)
    if path := find_declaration_file(module, course):
        exercises = load_declarations(path, path.read_bytes())
    else:
        prefix = f"coursekit.checks.exercises.{module}."
        files = iter_modules([str(BUILT_IN_DIRECTORY / module)], prefix)
        exercises = [exercise for file in files for exercise in import_module(file.name).EXERCISES]
    return {exercise.name: exercise for exercise in exercises}


def find_exercise(name: str, course: Path | None = None) -> Exercise:
    """The declaration of an exercise."""
    module = _require_module_name(name)
    exercises = declared(module, course)
    path = find_declaration_file(module, course)
    if path and name not in exercises and name in declared(module):
        raise DeclarationError(
            f"{path} replaces all built-in checks of {module}, but does not declare {name!r}. "
            f'Add coursekit.checks.find_exercise("{name}") to its EXERCISES to keep the built-in '
            "check, or move your checks to a file with another name, such as extra.py, and rename "
            'them to "extra.<check>".',
            path,
            name,
        )
    if not exercises:
        raise CoursekitError(
            f"The cases of {name} were not found: put {module}.cases.json or {module}"
            f"{NOTEBOOK_CASES_SUFFIX} from the handout beside the notebook or, as the instructor, "
            f"call declare_inputs above the check, or declare it in exercises/{module}.py."
        )
    return _get_by_check_name(exercises, name)


def store_cases(names: Iterable[str], folder: Path, course: Path | None = None) -> None:
    """Write into `folder` the visible cases of the modules that the named exercises belong to."""
    for module in {_require_module_name(find_exercise(name, course).name) for name in names}:
        exercises = {
            name: exercise.visible.to_data() for name, exercise in declared(module, course).items()
        }
        # Not `tempfile`, whose files only their owner can read.
        temporary_path = folder / f".{uuid.uuid4().hex}.tmp"
        try:
            temporary_path.write_text(serialize_cases(exercises), encoding="utf-8")
            temporary_path.replace(folder / f"{module}.cases.json")
        finally:
            temporary_path.unlink(missing_ok=True)


def serialize_cases(exercises: Mapping[str, Any]) -> str:
    """A cases file, from the `Cases.to_data` of each check."""
    data = {"format": FORMAT_VERSION, "coursekit": __version__, "exercises": exercises}
    return json.dumps(data)


def load_visible_cases(name: str, directories: Iterable[Path], course: Path | None = None) -> Cases:
    """The cases that students see: from the first of `directories` to store them, or generated."""
    module, directories = _require_module_name(name), list(directories)
    for directory in directories:
        if (path := directory / f"{module}{NOTEBOOK_CASES_SUFFIX}").is_file():
            with suppress(UnknownCheckError):  # the module may have declarations too
                return _read_stored_cases(path, name)
    if course:
        validate_declarations(course)
    # A course's own declaration has priority, so that an edit takes effect without a release.
    if not find_declaration_file(module, course):
        for directory in directories:
            if (path := directory / f"{module}.cases.json").is_file():
                return _read_stored_cases(path, name)
    return find_exercise(name, course).visible


def _read_stored_cases(path: Path, name: str) -> Cases:
    try:
        data = json.loads(path.read_bytes())
        is_newer = _parse_version(data["coursekit"]) > _parse_version(__version__)
        if is_newer or data["format"] > FORMAT_VERSION:
            raise CoursekitError(
                f"This assignment needs coursekit {data['coursekit']}, and you have {__version__}: "
                "run the install command of the newest handout, then restart the kernel."
            )
        return Cases.from_data(_get_by_check_name(data["exercises"], name))
    except (ValueError, LookupError, TypeError) as error:
        raise CoursekitError(f"{path.name} is corrupt: copy it from the handout again.") from error


def _require_module_name(check_name: str) -> str:
    if module := parse_module_name(check_name):
        return module
    raise CoursekitError(f'{check_name!r} is not a check name: expected one such as "hw1.hvdm".')


def _get_by_check_name(entries: Mapping[str, T], name: str) -> T:
    if name not in entries:
        suggestion = difflib.get_close_matches(name, entries, n=1, cutoff=0)[0]
        raise UnknownCheckError(f"There is no check called {name!r}. Did you mean {suggestion!r}?")
    return entries[name]


def _parse_version(version: str) -> list[int]:
    return [int(part) for part in re.findall(r"\d+", version)[:3]]
