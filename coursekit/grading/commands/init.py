"""``coursekit init``: create a course directory."""

import os
from collections.abc import Sequence
from pathlib import Path

from coursekit._utils.paths import ASSIGNMENTS_DIRECTORY
from coursekit.errors import CoursekitError
from coursekit.grading.common.files import TEMPLATES_DIRECTORY, write_file_atomically
from coursekit.grading.course.config import CONFIG_FILENAME
from coursekit.grading.course.layout import Course
from coursekit.grading.course.settings import SETTINGS_FILENAME
from coursekit.grading.updates.directory import DirectoryUpdate
from coursekit.grading.updates.origins import Origins


def list_built_in_assignments() -> list[str]:
    """The assignments that come with coursekit, in teaching order."""
    if not ASSIGNMENTS_DIRECTORY.is_dir():
        raise CoursekitError(
            "This is the student build of coursekit, which holds no source notebooks: "
            "install coursekit from its repository for this command."
        )
    return sorted({path.parent.name for path in ASSIGNMENTS_DIRECTORY.glob("*/*.ipynb")})


def read_built_in_files(course: Course, assignment: str) -> dict[str, bytes]:
    """A built-in assignment's source files, by their path relative to the course's root."""
    directory = Path(os.path.relpath(course.get_source_directory(assignment), course.root))
    paths = sorted((ASSIGNMENTS_DIRECTORY / assignment).glob("[!.]*.*"))
    return {(directory / path.name).as_posix(): path.read_bytes() for path in paths}


def init_course(directory: Path, assignments: Sequence[str] | None = None) -> Course:
    """Create a course with the given built-in assignments, or all. Nothing is overwritten."""
    validate_new_directory(directory)
    names = list_built_in_assignments() if assignments is None else assignments
    for name in (CONFIG_FILENAME, SETTINGS_FILENAME):  # not copied: they may be read-only
        write_file_atomically(directory / name, (TEMPLATES_DIRECTORY / name).read_bytes())
    course = Course(directory.resolve())
    files: dict[str, bytes] = {}
    for name in names:
        files |= read_built_in_files(course, name)
    DirectoryUpdate(course.root, Origins(), files, is_coursework=False).apply_changes()
    for path in (course.get_step_directory("source"), directory / "exercises"):
        path.mkdir(exist_ok=True)
    write_gitignore(course)
    return Course(course.root)


def validate_new_directory(directory: Path) -> None:
    for name in (CONFIG_FILENAME, SETTINGS_FILENAME, "source"):
        if (directory / name).exists():
            raise CoursekitError(
                f"{directory} has {name} already: choose a new or empty directory."
            )


def write_gitignore(course: Course) -> None:
    """Keep student data out of git. The rules of an existing .gitignore follow, so they win."""
    path = course.root / ".gitignore"
    rules = (TEMPLATES_DIRECTORY / "gitignore").read_bytes()
    own_rules = path.read_bytes() if path.exists() else b""
    if b"/*" not in own_rules.splitlines():
        write_file_atomically(path, rules + own_rules)
