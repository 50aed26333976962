"""The one write that a command makes before it reads final marks."""

from collections.abc import Sequence

from coursekit.grading.course.layout import Course
from coursekit.grading.course.settings import load_settings
from coursekit.grading.scoring.slip_days import list_earlier_names
from coursekit.grading.storage.gradebook.rescoring import sync_rubrics


def sync_required_rubrics(course: Course, names: Sequence[str], reason: str = "") -> None:
    """Apply edited rubrics to `names`, and to the assignments that decide their slip days."""
    settings = load_settings(course)
    earlier_names = {other for name in names for other in list_earlier_names(settings, name)}
    for name in sorted(earlier_names.union(names)):
        sync_rubrics(course, name, reason if name in names else "")
