"""Replace a method of nbgrader, for adopted courses only."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from coursekit.grading.course.layout import Course

ADOPTED_ROOTS: set[Path] = set()


def find_adopted_course(instance: Any) -> Course | None:
    """The course of one of nbgrader's handlers or converters, if it is adopted."""
    root = Path(instance.coursedir.root).resolve()
    return Course(root) if root in ADOPTED_ROOTS else None


def patch_method(cls: type, name: str, replacement: Callable[..., Any]) -> None:
    """In adopted courses, call ``replacement(instance, course, bound stock method, ...)``."""
    stock_method = getattr(cls, name)

    def dispatch_call(self: Any, *args: Any, **kwargs: Any) -> Any:
        if course := find_adopted_course(self):
            return replacement(self, course, partial(stock_method, self), *args, **kwargs)
        return stock_method(self, *args, **kwargs)

    setattr(cls, name, dispatch_call)
