"""What formgrader's buttons run. Each action returns its log, or raises ``CoursekitError``."""

import os
import subprocess
import sys

from coursekit.errors import CoursekitError
from coursekit.grading.course.layout import Course
from coursekit.grading.results import load_result


def run_release(course: Course, assignment: str) -> str:
    return _run_command(course, "release", "--", assignment)


def run_autograde(course: Course, assignment: str, student: str) -> str:
    log = _run_command(course, "grade", f"--student={student}", "--", assignment)
    # The command succeeds when a submission gets no mark, as that must not stop a batch.
    result = load_result(course, student, assignment)
    if result is None or not result.graded:
        raise CoursekitError(log)
    return log


def run_feedback(course: Course, assignment: str, *students: str) -> str:
    from coursekit.grading.reports.feedback import write_feedback

    pages = write_feedback(course, course.resolve_assignment(assignment), students or None)
    return f"Feedback pages written: {len(pages)}."


def _run_command(course: Course, *arguments: str) -> str:
    """Run coursekit in a subprocess, as these commands fork and change the working directory."""
    process = subprocess.run(
        [sys.executable, "-X", "utf8", "-m", "coursekit", *arguments],
        cwd=course.root,
        env=os.environ | {"TQDM_DISABLE": "1"},  # the output is shown after the command ends
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        encoding="utf-8",
    )
    if process.returncode:
        raise CoursekitError(process.stdout)
    return process.stdout
