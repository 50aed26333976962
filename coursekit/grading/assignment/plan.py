"""All that grading an assignment needs, as plain data that can be sent to any worker."""

import filecmp
import os
import pickle
import re
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache
from pathlib import Path
from typing import TYPE_CHECKING

from coursekit._utils.check_calls import check_names
from coursekit.errors import CoursekitError
from coursekit.grading.assignment.answer_key import AnswerKey, ModelSolution, load_answer_key
from coursekit.grading.assignment.files import classify_files
from coursekit.grading.assignment.loader import load_assignment
from coursekit.grading.assignment.model import Assignment
from coursekit.grading.assignment.notebooks import join_text, read_cells
from coursekit.grading.assignment.source_text import extract_distinctive_lines, extract_imports
from coursekit.grading.common.files import list_files_recursively
from coursekit.grading.common.limits import Limits
from coursekit.grading.course.config import get_option
from coursekit.grading.course.layout import Course
from coursekit.grading.course.settings import load_settings

if TYPE_CHECKING:
    from coursekit.checks import Exercise
    from coursekit.checks.authoring import ValueExercise

_unpickle_exercise = lru_cache(maxsize=256)(pickle.loads)  # an exercise caches its visible cases
_IMPORTS_CHECK = re.compile(r"coursekit\.checks|from coursekit import .*\bchecks\b")


@dataclass(frozen=True)
class GradingPlan:
    """An assignment, ready to grade.

    Attributes
    ----------
    files : dict
        What lies beside the notebook while it runs. It replaces the student's copy, except for
        `editable_files`. Students did not receive the `private_files`.
    undecided_files : list of str
        Files beside the source notebooks that are absent during grading, for want of a decision.
    course_root : Path or None
        The directory whose exercises/ holds the course's own declarations. `declarations` is a
        copy of those files.
    other_assignment_lines : dict
        For each other assignment of the course, lines that this one lacks.
    ignored_stderr_pattern : str
        That of nbgrader's ``IgnorePattern`` preprocessor, if it is enabled.
    answer_key : AnswerKey
        The exercises of the checks that have no declaration in exercises/.
    """

    assignment: Assignment
    limits: Limits = field(default_factory=Limits)
    files: dict[str, bytes] = field(default_factory=dict)
    executable_files: frozenset[str] = frozenset()
    private_files: frozenset[str] = frozenset()
    editable_files: frozenset[str] = frozenset()
    undecided_files: list[str] = field(default_factory=list)
    course_root: Path | None = None
    declarations: dict[str, bytes] = field(default_factory=dict)
    other_assignment_lines: dict[str, set[str]] = field(default_factory=dict)
    accepted_tests: tuple[str, ...] = ()
    forbidden_libraries: tuple[str, ...] = ()
    ignored_stderr_pattern: str = ""
    answer_key: AnswerKey = field(default_factory=AnswerKey)

    @cached_property
    def model_code(self) -> list[str]:
        """The code cells of the model solution, with all tests."""
        return [
            cell.grading_source if cell.is_locked else cell.solution_source
            for cell in self.assignment.iterate_cells()
            if cell.cell_type == "code"
        ]

    @cached_property
    def uses_checks(self) -> bool:
        """False for a plain nbgrader course, where ``check`` may be anything."""
        return any(map(_IMPORTS_CHECK.search, self.model_code))

    @cached_property
    def check_names(self) -> list[str]:
        tests = (cell for cell in self.assignment.iterate_cells() if cell.role == "test")
        return [name for c in tests for name in check_names(c.grading_source)] * self.uses_checks

    def find_exercise(self, name: str) -> "Exercise | ValueExercise":
        """The exercise of a check: the source notebook's own, or else a declared one."""
        from coursekit.checks import find_exercise

        if name in self.answer_key.errors:
            self.answer_key.raise_errors()
        if name in self.answer_key.exercises:
            return _unpickle_exercise(self.answer_key.exercises[name])
        return find_exercise(name, self.course_root)

    @cached_property
    def imports(self) -> list[str]:
        """The installed modules that the model solution imports, or may import."""
        local_modules = {Path(name).parts[0].removesuffix(".py") for name in self.files}
        modules = (module for code in self.model_code for module, _ in extract_imports(code))
        return [m for m in dict.fromkeys(modules) if m.partition(".")[0] not in local_modules]


def load_plan(course: Course, name: str) -> GradingPlan:
    settings, assignment = load_settings(course), load_assignment(course, name)
    for notebook in assignment.notebooks:
        language = notebook.metadata.get("kernelspec", {}).get("language", "python")
        if language.lower() != "python":
            raise CoursekitError(
                f"{notebook.name}.ipynb is in {language}, not Python: use `nbgrader autograde`."
            )
    options, config = settings.get_assignment(name), course.config
    filters_stderr = get_option(config, "IgnorePattern", "enabled", False)
    editable_files = get_option(config, "Autograde", "exclude_overwriting", {}).get(name, ())
    declarations = list_files_recursively(course.root / "exercises")
    released_notebooks = course.get_release_directory(name).glob("*.ipynb")
    own_lines = read_distinctive_lines([*course.list_notebooks(name), *released_notebooks])
    plan = GradingPlan(
        assignment,
        limits=settings.limits,
        editable_files=frozenset(Path(path).as_posix() for path in editable_files),
        course_root=course.root,
        declarations={filename: path.read_bytes() for filename, path in declarations.items()},
        other_assignment_lines={
            other: read_distinctive_lines(course.list_notebooks(other)) - own_lines
            for other in course.list_assignments()
            if other != name
        },
        accepted_tests=options.accepted_tests,
        forbidden_libraries=options.forbidden_libraries,
        ignored_stderr_pattern=get_option(config, "IgnorePattern", "pattern", "") * filters_stderr,
    )

    source, release = course.get_source_directory(name), course.get_release_directory(name)
    roles = classify_files(source, assignment, options, course.ignore_patterns)
    # nbgrader releases every file, so students may depend on any that release/ has or may have had.
    in_release = {
        filename
        for filename in (*roles.undecided, *roles.test_files)
        if (release / filename).is_file() and filecmp.cmp(source / filename, release / filename)
    }
    assumed = {f for f in roles.undecided if (release / f).exists()}
    assumed |= set() if release.exists() else {*roles.undecided} - {*roles.generated}
    filenames = sorted({*roles.released, *roles.test_files, *assumed})
    plan = replace(
        plan,
        files={filename: (source / filename).read_bytes() for filename in filenames},
        executable_files=frozenset(f for f in filenames if os.access(source / f, os.X_OK)),
        private_files=frozenset(filenames) - {*roles.released, *in_release},
        undecided_files=[filename for filename in roles.undecided if filename not in filenames],
    )
    if not plan.uses_checks:
        return plan
    model = ModelSolution(assignment, plan.files, plan.executable_files, plan.limits.cell_seconds)
    return replace(plan, answer_key=load_answer_key(model, course.root))


def read_distinctive_lines(notebook_paths: list[Path]) -> set[str]:
    cells = (cell for path in notebook_paths for cell in read_cells(path))
    return extract_distinctive_lines(join_text(cell.get("source")) for cell in cells)
