"""Load and validate the declaration files in a course's ``exercises/`` directory."""

import logging
import runpy
import symtable
import sys
from collections import Counter
from contextlib import suppress
from functools import lru_cache
from importlib.util import decode_source
from pathlib import Path

from coursekit.checks._exercise import Exercise
from coursekit.errors import CoursekitError

logger = logging.getLogger(__name__)


class DeclarationError(CoursekitError):
    """The file at `path` cannot be loaded, or declares `check_name` in the wrong way."""

    def __init__(self, message: str, path: Path | None = None, check_name: str | None = None):
        super().__init__(message)
        self.path, self.check_name = path, check_name


def parse_module_name(check_name: str) -> str | None:
    """``"hw1"`` for ``"hw1.hvdm"``, or ``None`` if `check_name` does not have that form."""
    module, separator, _ = check_name.partition(".")
    return module if separator and module.isidentifier() else None


def find_declaration_file(module: str, course: Path | None) -> Path | None:
    path = course / "exercises" / f"{module}.py" if course else None
    return path if path and path.is_file() else None


@lru_cache(maxsize=128)
def load_declarations(path: Path, source: bytes) -> list[Exercise]:
    """`source` is part of the cache key, so that an edited file is run again."""
    try:
        exercises = list(runpy.run_path(str(path), run_name=f"exercises.{path.stem}")["EXERCISES"])
        for item in exercises:
            if not isinstance(item, Exercise):
                raise TypeError(f"expected an Exercise, got {type(item).__name__}")
    except (Exception, SystemExit) as error:
        raise DeclarationError(
            f"{path} must run and define the list EXERCISES, but it raised {error!r}.", path
        ) from error
    return exercises


def validate_declarations(course: Path) -> None:
    """Raise `DeclarationError` for a declaration that a lookup by its name would not return."""
    directory = course / "exercises"
    sources = []
    for path in sorted(directory.rglob("*.py")):
        # Hidden directories hold copies, such as Jupyter's .ipynb_checkpoints.
        if not any(part.startswith(".") for part in path.relative_to(directory).parts):
            with suppress(OSError):
                sources.append((path, path.read_bytes()))
    _validate_sources(directory, tuple(sources))


@lru_cache(maxsize=8)
def _validate_sources(directory: Path, sources: tuple[tuple[Path, bytes], ...]) -> None:
    declarations: dict[Path, list[Exercise] | None] = {}
    for path, source in sources:
        if _defines_exercises(path, source):  # helper modules and scripts are not run
            try:
                declarations[path] = load_declarations(path, source)
            except DeclarationError as error:  # raised again by a lookup that needs this file
                logger.info("Cannot validate the declarations: %s", error)
                declarations[path] = None
    for path, exercises in declarations.items():
        if exercises is None and path.parent != directory and not _get_imported_exercises(path):
            raise DeclarationError(
                f"{path} defines EXERCISES in a subdirectory, where no check is looked up: "
                f"move the declarations to {directory / '<module>.py'}.",
                path,
            )
        for name, count in Counter(exercise.name for exercise in exercises or ()).items():
            if count > 1:
                raise DeclarationError(
                    f"{path} declares the check {name!r} {count} times: remove or rename all "
                    "declarations but one.",
                    path,
                    name,
                )
            _validate_location(name, path, directory, declarations)


def _validate_location(
    name: str, path: Path, directory: Path, declarations: dict[Path, list[Exercise] | None]
) -> None:
    module = parse_module_name(name)
    if module is None:
        raise DeclarationError(
            f"{path} declares the invalid check name {name!r}: rename it to "
            '"<module>.<check>", where <module>.py is the file name and <module> an identifier.',
            path,
            name,
        )
    expected_path = directory / f"{module}.py"
    if path == expected_path:
        return
    if imported := [item for item in _get_imported_exercises(path) if item.name == name]:
        reachable = declarations.get(expected_path, [])
        if reachable is None or any(item is imported[0] for item in reachable):
            return  # the expected file imports this declaration
    fix = "move the declaration there"
    if path.parent == directory and path.stem.isidentifier():
        new_name = f"{path.stem}.{name.partition('.')[2]}"
        fix = f"rename it to {new_name!r} here and in the notebook, or {fix}"
    raise DeclarationError(
        f"{path} declares the check {name!r}, which is looked up only in {expected_path}: {fix}.",
        path,
        name,
    )


def _defines_exercises(path: Path, source: bytes) -> bool:
    """Whether the module assigns or imports the name ``EXERCISES``, without running it."""
    try:
        symbols = symtable.symtable(decode_source(source), str(path), "exec")
        return symbols.lookup("EXERCISES").is_local()
    except (SyntaxError, ValueError, KeyError):
        return False


def _get_imported_exercises(path: Path) -> list[Exercise]:
    """The ``EXERCISES`` of the module at `path`, if another file has imported it."""
    for name, module in list(sys.modules.items()):
        if name.rpartition(".")[2] in (path.stem, path.parent.name):
            file = getattr(module, "__file__", None)
            if file and Path(file).resolve() == path.resolve():
                return list(getattr(module, "EXERCISES", ()))
    return []
