"""nbgrader's ``groupshared`` option: instructors with one Unix group share the course."""

import stat
from contextlib import suppress

from coursekit.grading.course.layout import STATE_DIRECTORY, Course

_GROUP_FILE = stat.S_IRGRP | stat.S_IWGRP
_GROUP_DIRECTORY = stat.S_IRWXG | stat.S_ISGID


def apply_group_permissions(course: Course) -> None:
    """Let the group write all that commands create, if the course is ``groupshared``."""
    if not course.get_option("groupshared", False):
        return
    names = (STATE_DIRECTORY, "attempts", "rubrics", "students.json", "handout.zip")
    roots = [course.gradebook_path, *(course.root / name for name in names)]
    for assignment in course.list_assignments():
        roots.append(course.get_release_directory(assignment))
        for student in course.list_students(assignment):
            roots.append(course.get_submitted_directory(student, assignment))
            roots.append(course.get_autograded_directory(student, assignment))
            roots.append(course.get_feedback_directory(student, assignment))
    paths = {path for root in roots for path in (root, *root.rglob("*"))}
    paths |= {parent for root in roots for parent in root.parents if course.root in parent.parents}
    for path in paths:
        with suppress(FileNotFoundError, PermissionError):  # absent, or another instructor's
            mode = path.lstat().st_mode
            if not stat.S_ISLNK(mode):
                path.chmod(mode | (_GROUP_DIRECTORY if stat.S_ISDIR(mode) else _GROUP_FILE))
