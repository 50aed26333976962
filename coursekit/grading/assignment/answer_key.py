"""The answer key: the exercises that a source notebook defines by its own solutions.

It is cached in the course's state directory, which no sandbox shows. Of it, students get only
`AnswerKey.visible_cases`.
"""

import json
import os
import pickle
import subprocess
import sys
import sysconfig
import tempfile
from collections.abc import Collection, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import msgspec

from coursekit import __version__
from coursekit._utils.check_calls import check_names
from coursekit._utils.paths import BUILT_IN_DIRECTORY, PACKAGE_DIRECTORY
from coursekit.errors import CoursekitError
from coursekit.grading.assignment.model import Assignment, AssignmentNotebook
from coursekit.grading.common.cache import read_cached_value, write_cached_value
from coursekit.grading.common.files import (
    compute_digest,
    compute_files_digest,
    write_file_atomically,
)
from coursekit.grading.course.layout import STATE_DIRECTORY

_RECORDER_MODULE = "coursekit.grading.assignment.recorder"
_HASH_SEEDS = (1, 2)  # one run for each, so that a dependence on the order of a set shows too


class AnswerKeyError(CoursekitError):
    """The model solution gives no usable answer for the checks in `errors`."""

    def __init__(self, errors: dict[str, str]) -> None:
        super().__init__(" ".join(errors.values()))
        self.errors = errors


class Recording(msgspec.Struct):
    """One run of the model solution, with a pickled exercise for each call of a check."""

    exercises: dict[str, list[bytes]] = {}
    errors: dict[str, str] = {}
    first_error: str = ""


class AnswerKey(msgspec.Struct):
    """By check name: `exercises` are pickled, and `visible_cases` are JSON."""

    exercises: dict[str, bytes] = {}
    visible_cases: dict[str, str] = {}
    digests: dict[str, str] = {}
    value_names: set[str] = set()
    errors: dict[str, str] = {}

    def raise_errors(self) -> None:
        if self.errors:
            raise AnswerKeyError(self.errors)


@dataclass(frozen=True)
class ModelSolution:
    """`timeout_seconds` is that of one cell."""

    assignment: Assignment
    files: dict[str, bytes]
    executable_files: Collection[str]
    timeout_seconds: float


def load_answer_key(model: ModelSolution, course_root: Path) -> AnswerKey:
    """Run the model solution if it has undeclared checks, and has changed since the last run."""
    assignment = model.assignment
    sources = [list(_iterate_sources(notebook)) for notebook in assignment.notebooks]
    all_names = {name for cells in sources for source in cells for name in check_names(source)}
    if not (names := sorted(name for name in all_names if not _is_declared(name, course_root))):
        return AnswerKey()
    engine = map(Path.read_bytes, sorted((PACKAGE_DIRECTORY / "checks").rglob("*.py")))
    library_time = Path(sysconfig.get_path("purelib")).stat().st_mtime_ns  # changed by an upgrade
    parts = [__version__, sys.version, str(library_time), json.dumps([names, sources])]
    cache_key = compute_digest([*parts, *engine, compute_files_digest(model.files)])
    path = course_root / STATE_DIRECTORY / f"{assignment.name}.key"
    if cached := read_cached_value(path, cache_key, AnswerKey):
        return cached
    with ThreadPoolExecutor() as pool:
        recordings = list(pool.map(lambda seed: _record_run(model, names, seed), _HASH_SEEDS))
    key = AnswerKey()
    for name in names:
        if error := _add_exercise(key, name, recordings):
            key.errors[name] = error
    if not key.errors:  # an error may be the machine's fault
        with suppress(OSError):  # an archived course may be read-only
            write_cached_value(path, cache_key, key)
    return key


def _is_declared(name: str, course_root: Path) -> bool:
    module = name.partition(".")[0]
    if not (course_root / "exercises" / f"{module}.py").is_file():
        return (BUILT_IN_DIRECTORY / module).is_dir()
    from coursekit.checks import declared

    with suppress(CoursekitError):  # the lookup of the exercise reports it
        return name in declared(module, course_root) or name in declared(module)
    return True


def _iterate_sources(notebook: AssignmentNotebook) -> Iterator[str]:
    for index, cell in enumerate(notebook.cells):
        yield from notebook.declaration_cells.get(index, ())
        if cell.cell_type == "code" and "skip-execution" not in cell.metadata.get("tags", ()):
            yield cell.grading_source if cell.is_locked else cell.solution_source


def _record_run(model: ModelSolution, names: list[str], hash_seed: int) -> Recording:
    result = Recording()
    environment = os.environ | {"PYTHONHASHSEED": str(hash_seed), "MPLBACKEND": "agg"}
    with tempfile.TemporaryDirectory(prefix="coursekit-") as root:
        directory, output_path = Path(root, "work"), Path(root, "recording.json")
        directory.mkdir()
        for filename, content in model.files.items():
            write_file_atomically(directory / filename, content)
            if filename in model.executable_files:
                (directory / filename).chmod(0o700)
        for notebook in model.assignment.notebooks:
            sources = list(_iterate_sources(notebook))
            try:
                subprocess.run(
                    [sys.executable, "-P", "-m", _RECORDER_MODULE, output_path],
                    input=json.dumps([sources, names]).encode(),
                    cwd=directory,
                    env=environment,
                    timeout=model.timeout_seconds * (len(sources) + 1),
                    capture_output=True,
                    check=True,
                )
            except subprocess.SubprocessError as error:
                result.first_error = result.first_error or type(error).__name__
                continue
            recording = msgspec.json.decode(output_path.read_bytes(), type=Recording)
            for name, exercises in recording.exercises.items():
                result.exercises.setdefault(name, []).extend(exercises)
            result.errors |= recording.errors
            result.first_error = result.first_error or recording.first_error
    return result


def _add_exercise(key: AnswerKey, name: str, recordings: list[Recording]) -> str | None:
    """Add the exercise on which all `recordings` agree, or return why there is none."""
    from coursekit.checks.authoring import are_cases_equivalent, summarize_cases

    for recording in recordings:
        if name in recording.errors:
            return recording.errors[name]
        if name not in recording.exercises:
            cause = f": it raised {recording.first_error}" if recording.first_error else ""
            return f"The model solution does not reach the check {name}{cause}."
    pickles = [data for recording in recordings for data in recording.exercises[name]]
    try:
        exercises: list[Any] = list(map(pickle.loads, pickles))
        groups, *other_runs = (list(exercise.for_grading(0)) for exercise in exercises)
        summary = json.dumps(list(map(summarize_cases, groups)))
    except Exception as error:
        return f"The inputs or the model solution of {name} raised {error!r}."
    if not all(all(map(are_cases_equivalent, groups, other)) for other in other_runs):
        return (
            f"The model solution's answer to {name} differs between runs or checks: seed its "
            "random numbers, widen `rtol` or `atol`, and give each check its own name."
        )
    key.exercises[name], key.digests[name] = pickles[0], compute_digest([name, summary])
    key.visible_cases[name] = json.dumps(exercises[0].visible.to_data())
    key.value_names |= {name} if groups[0].call == "value" else set()
    return None
