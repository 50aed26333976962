"""Serve ``check`` under ``nbgrader autograde``, whose kernel knows only its own directory.

Run in the course's root with that directory as ``argv[1]``. It writes the pickled exercises by
name to ``argv[2]``.
"""

import pickle
import sys
from pathlib import Path

from coursekit.grading.assignment.plan import load_plan
from coursekit.grading.course.layout import Course


def find_pickled_exercises(course: Course, directory: Path) -> dict[str, bytes]:
    for name in course.list_assignments():
        if any(
            course.get_autograded_directory(part, name) == directory for part in directory.parts
        ):
            return load_plan(course, name).answer_key.exercises
    return {}


if __name__ == "__main__":
    exercises = find_pickled_exercises(Course.find(), Path(sys.argv[1]).resolve())
    Path(sys.argv[2]).write_bytes(pickle.dumps(exercises))
