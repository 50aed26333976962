"""The course that a command works on."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from coursekit.grading.course.layout import Course


@contextmanager
def open_course() -> Iterator[Course]:
    """The course of the working directory. What the command writes follows ``groupshared``."""
    from coursekit.grading.course.layout import Course
    from coursekit.grading.course.permissions import apply_group_permissions

    course = Course.find()
    try:
        yield course
    finally:
        apply_group_permissions(course)
