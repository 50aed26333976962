"""The paths of an nbgrader course."""

from __future__ import annotations

import glob
import os
import re
from contextlib import AbstractContextManager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from coursekit.errors import CoursekitError, InputError
from coursekit.grading.common.files import acquire_lock
from coursekit.grading.course.config import CONFIG_FILENAME, get_option, load_nbgrader_config

STATE_DIRECTORY = ".coursekit"  # caches and locks; safe to delete between runs
STEPS = ("source", "release", "submitted", "autograded", "feedback")
MISPLACED_MESSAGE = "Skipped, as it is not in submitted/STUDENT/{}/: move it there"
_DEFAULT_STRUCTURE = os.path.join("{nbgrader_step}", "{student_id}", "{assignment_id}")
_WILDCARD = "\0"  # no path contains it


@dataclass(frozen=True)
class Course:
    """A course directory. This class does not import nbgrader, which takes over a second.

    `config_directory` is the directory whose configuration named `root`, if it is another one.
    """

    root: Path
    config_directory: Path | None = None

    @classmethod
    def find(cls, start: Path | None = None) -> Course:
        """The course that contains `start`, or else the one that the configuration names."""
        start = (start or Path.cwd()).resolve()
        directories = (
            path for path in (start, *start.parents) if (path / CONFIG_FILENAME).is_file()
        )
        course = cls(next(directories, start))
        # A copy of a course keeps the original's `root` option, but must not write there.
        if course.list_assignments():
            return course
        root = (course.root / course.get_option("root", ".")).resolve()
        if root != course.root and root.is_dir():
            return cls(root, course.root)
        if (course.root / CONFIG_FILENAME).is_file() or course.get_step_directory(
            "source"
        ).is_dir():
            return course
        raise CoursekitError(
            f"{start} is not a course directory: change to one, or run `coursekit init DIR`."
        )

    @cached_property
    def config(self) -> Any:
        """The course's nbgrader configuration, a traitlets ``Config``."""
        return load_nbgrader_config(*filter(None, [self.config_directory, self.root]))

    def get_option(self, name: str, default: Any) -> Any:
        """An option of nbgrader's ``CourseDirectory``."""
        return get_option(self.config, "CourseDirectory", name, default)

    @property
    def course_id(self) -> str:
        return self.get_option("course_id", "").strip()

    @property
    def db_url(self) -> str:
        url = self.get_option("db_url", "")
        if not url and "?" in str(self.root):  # the URL would end there, in nbgrader too
            raise InputError(f"nbgrader cannot keep a gradebook in {self.root}: remove the `?`.")
        return url or f"sqlite:///{self.root}/gradebook.db"

    @property
    def gradebook_path(self) -> Path:
        """The gradebook's file, if the database is SQLite."""
        return self.root / self.db_url.removeprefix("sqlite:///")

    @property
    def ignore_patterns(self) -> list[str]:
        """Patterns of the file and directory names that nbgrader neither releases nor grades."""
        return self.get_option("ignore", [".ipynb_checkpoints", "*.pyc", "__pycache__", "feedback"])

    def acquire_lock(self, name: str) -> AbstractContextManager[None]:
        """Hold the lock of a shared record, against other commands and threads."""
        return acquire_lock(self.root / STATE_DIRECTORY / f"{name}.lock")

    def _format_path(self, step: str, student: str, assignment: str) -> Path:
        return self.root / self.get_option("directory_structure", _DEFAULT_STRUCTURE).format(
            nbgrader_step=self.get_option(f"{step}_directory", step),
            student_id=student,
            assignment_id=assignment,
        )

    def get_step_directory(self, step: str) -> Path:
        """The top directory of one of `STEPS`, if ``directory_structure`` starts with the step."""
        return self.root / self.get_option(f"{step}_directory", step)

    def get_source_directory(self, assignment: str) -> Path:
        return self._format_path("source", ".", assignment)

    def get_release_directory(self, assignment: str) -> Path:
        return self._format_path("release", ".", assignment)

    def get_submitted_directory(self, student: str, assignment: str) -> Path:
        return self._format_path("submitted", student, assignment)

    def get_autograded_directory(self, student: str, assignment: str) -> Path:
        return self._format_path("autograded", student, assignment)

    def get_feedback_directory(self, student: str, assignment: str) -> Path:
        return self._format_path("feedback", student, assignment)

    def list_notebooks(self, assignment: str) -> list[Path]:
        """The source notebooks of an assignment, in the order in which nbgrader runs them."""
        return sorted(self.get_source_directory(assignment).glob("[!.]*.ipynb"))

    def list_assignments(self) -> list[str]:
        names = _match_directories(self.get_source_directory(_WILDCARD))
        return [name for name in names if self.list_notebooks(name)]

    def list_released_assignments(self) -> list[str]:
        return _match_directories(self.get_release_directory(_WILDCARD))

    def list_students(self, assignment: str) -> list[str]:
        """The ids of the students who have submitted an assignment."""
        excluded_ids = self.get_option("student_id_exclude", "").split(",")
        ids = _match_directories(self.get_submitted_directory(_WILDCARD, assignment))
        return [student for student in ids if student not in excluded_ids]

    def resolve_assignment(self, name: str) -> str:
        """The assignment that a user means by `name`, such as ``hw1`` or ``HW1_typology/``."""
        assignments = self.list_assignments()
        if name in assignments:
            return name
        folded_name = Path(name).name.casefold()
        for matches in (
            [other for other in assignments if other.casefold() == folded_name],
            [other for other in assignments if other.casefold().startswith(f"{folded_name}_")],
        ):
            if len(matches) == 1:
                return matches[0]
        choices = ", ".join(assignments) or "none in source/"
        raise CoursekitError(f"There is no assignment {name!r}: choose from {choices}.")

    def find_misplaced_work(self, assignment: str) -> list[str]:
        """Paths in submitted/ that hold work, but not where grading looks for it."""
        if self.get_option("directory_structure", _DEFAULT_STRUCTURE) != _DEFAULT_STRUCTURE:
            return []
        top = self.get_step_directory("submitted")
        names = {assignment.casefold(), assignment.partition("_")[0].casefold()}
        names -= {other.casefold() for other in self.list_assignments() if other != assignment}
        misplaced_paths = []
        for path in [*top.glob("[!.]*"), *top.glob("[!.]*/[!.]*")]:
            if path.is_dir() and path.name.casefold() in names:
                if path.parent == top or not (path.parent / assignment).is_dir():
                    misplaced_paths.append(path)
            elif path.suffix.lower() in (".ipynb", ".zip"):
                misplaced_paths.append(path)
        return sorted(path.relative_to(top.parent).as_posix() for path in misplaced_paths)


def _match_directories(template: Path) -> list[str]:
    """The values of `_WILDCARD` for which `template` is a directory."""
    parts = str(template).split(_WILDCARD)
    pattern = re.compile("(.+)".join(map(re.escape, parts)))
    paths = filter(os.path.isdir, glob.glob("*".join(map(glob.escape, parts))))
    return sorted({match[1] for path in paths if (match := pattern.fullmatch(path))})
