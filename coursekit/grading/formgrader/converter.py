"""Make ``nbgrader generate_feedback`` write our pages: its own show guides and hidden tests."""

from fnmatch import fnmatch
from functools import cache
from typing import Any

from nbgrader.converters import GenerateFeedback, NbGraderException

from coursekit.errors import CoursekitError
from coursekit.grading.course.layout import Course
from coursekit.grading.formgrader.patching import patch_method


@cache
def patch_feedback_converter() -> None:
    patch_method(GenerateFeedback, "convert_notebooks", _write_feedback_pages)


def _write_feedback_pages(converter: Any, course: Course, _: Any) -> None:
    from coursekit.grading.reports.feedback import write_feedback

    options = converter.coursedir  # its ids are glob patterns
    try:
        for name in (a for a in course.list_assignments() if fnmatch(a, options.assignment_id)):
            students = [s for s in course.list_students(name) if fnmatch(s, options.student_id)]
            pages = write_feedback(course, name, students)
            converter.log.info("coursekit wrote %d feedback pages for %s.", len(pages), name)
    except CoursekitError as error:
        converter.log.error(error)
        raise NbGraderException(error) from error
