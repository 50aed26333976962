"""Load an assignment through a cache: importing nbgrader takes longer than several submissions."""

import contextlib
import logging
import re
from pathlib import Path

from coursekit import __version__
from coursekit.grading.assignment.model import Assignment
from coursekit.grading.common.cache import read_cached_value, write_cached_value
from coursekit.grading.common.files import compute_digest
from coursekit.grading.course.config import get_option
from coursekit.grading.course.layout import STATE_DIRECTORY, Course

logger = logging.getLogger(__name__)


def load_assignment(course: Course, name: str) -> Assignment:
    """The assignment as its source notebooks and the configuration define it now."""
    key = _compute_cache_key(course, name)
    cache_path = course.root / STATE_DIRECTORY / f"{name}.json"
    if cached := read_cached_value(cache_path, key, Assignment):
        return cached

    from coursekit.grading.assignment.preprocess import preprocess_assignment

    logger.info("Preprocessing the source notebooks of %s.", name)
    assignment = preprocess_assignment(name, course.get_source_directory(name), course).assignment
    with contextlib.suppress(OSError):  # an archived course may be read-only
        write_cached_value(cache_path, key, assignment)
    return assignment


def _compute_cache_key(course: Course, name: str) -> str:
    paths = [*course.get_source_directory(name).rglob("*"), course.root / "autotests.yml"]
    paths += [
        course.root / get_option(course.config, "IncludeHeaderFooter", option, "")
        for option in ("header", "footer")
    ]
    paths += [*course.root.glob("*.py"), Path(__file__).with_name("preprocess.py")]
    options = {name: section for name, section in course.config.items() if section}
    options.pop("CourseDirectory", None)  # it changes when the course moves
    parts = [__version__, re.sub(r" at 0x\w+", "", repr(options))]
    parts += (compute_digest([p.name, p.read_bytes()]) for p in sorted(paths) if p.is_file())
    return compute_digest(parts)
