"""``coursekit update``: bring this version's built-in assignments into a course."""

from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path

from coursekit.errors import CoursekitError
from coursekit.grading.commands.init import (
    list_built_in_assignments,
    read_built_in_files,
    write_gitignore,
)
from coursekit.grading.course.layout import Course
from coursekit.grading.storage.gradebook.marks import read_marks
from coursekit.grading.updates.directory import DirectoryUpdate
from coursekit.grading.updates.origins import read_origins


@dataclass(frozen=True)
class UpdateSummary:
    """`changed` were updated. `skipped` have changes and submissions. `available` are new."""

    update: DirectoryUpdate
    changed: list[str]
    skipped: list[str]
    available: list[str]


def update_course(
    course: Course, assignments: Sequence[str] = (), *, dry_run: bool = False
) -> UpdateSummary:
    """Update or add `assignments`. By default, update those that have no submissions."""
    built_in, present = list_built_in_assignments(), course.list_assignments()
    named = [_resolve_built_in_assignment(name, built_in) for name in assignments]
    origins = read_origins(course.root, ("source/",))
    files: dict[str, bytes] = {}
    changed, skipped, available = [], [], []
    with ExitStack() as locks:
        for name in sorted(set(named)) or built_in:
            new_files = read_built_in_files(course, name)
            if name not in present and not named:
                # A new assignment would count in the total, and a deleted one is not new.
                available += [] if origins.files.keys() & new_files else [name]
                continue
            if name not in present:
                origins.files = {k: v for k, v in origins.files.items() if k not in new_files}
            locks.enter_context(course.acquire_lock(name))
            if DirectoryUpdate(course.root, origins, new_files, is_coursework=False).changes:
                if not named and (course.list_students(name) or read_marks(course, name)):
                    skipped.append(name)
                    continue
                changed.append(name)
            files |= new_files
        update = DirectoryUpdate(course.root, origins, files, is_coursework=False)
        if not dry_run and (files or skipped):
            update.apply_changes()
            write_gitignore(course)
    return UpdateSummary(update, changed, skipped, available)


def _resolve_built_in_assignment(name: str, built_in: list[str]) -> str:
    folded_name = Path(name).name.casefold()
    for candidate in built_in:
        if folded_name in (candidate, candidate.partition("_")[0]):
            return candidate
    raise CoursekitError(
        f"{name!r} does not come with coursekit: choose from {', '.join(built_in)}."
    )
