"""``coursekit grade`` against ``nbgrader autograde`` plus ``generate_feedback``: whole commands.

It takes about three minutes, nearly all of them nbgrader's.
"""

import os
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import psutil

from benchmarks.harness import print_figure, print_ratio
from coursekit.grading.commands.init import init_course
from coursekit.grading.commands.simulate import simulate_class
from coursekit.grading.course.layout import Course
from coursekit.grading.release import release_assignment
from coursekit.grading.storage.gradebook.marks import read_marks

HW1 = "hw1_typology"


def create_simulated_course(directory: Path, assignment: str, count: int) -> Course:
    course = init_course(directory / f"{assignment}-{count}", [assignment])
    release_assignment(course, assignment)
    simulate_class(course, assignment, count)
    return course


def copy_course(course: Course, name: str) -> Course:
    return Course(shutil.copytree(course.root, Path(f"{course.root}-{name}")))


def measure_command(
    course: Course, *command: str, cache: Path | None = None
) -> tuple[float, float]:
    """Seconds, and the peak megabytes of the command's main process."""
    variables = {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
    variables |= {"XDG_CACHE_HOME": str(cache)} if cache else {}
    start, peak_bytes = time.perf_counter(), 0
    with tempfile.TemporaryFile() as log:
        options = {"cwd": course.root, "env": os.environ | variables, "stdout": log, "stderr": log}
        process = psutil.Popen([sys.executable, "-m", *command], **options)
        while process.poll() is None:
            peak_bytes = max(peak_bytes, process.memory_info().rss)
            time.sleep(0.02)
        if process.returncode:
            log.seek(0)
            raise subprocess.SubprocessError(log.read().decode()[-2000:])
    return time.perf_counter() - start, peak_bytes / 2**20


def compare_with_nbgrader(
    directory: Path, assignment: str, count: int, target: float | None = None
) -> None:
    course = create_simulated_course(directory, assignment, count)
    stock_course = copy_course(course, "nbgrader")
    steps = ("autograde", "generate_feedback")
    baseline = sum(measure_command(stock_course, "nbgrader", step, assignment)[0] for step in steps)
    # The first run on a machine also runs the model solution, and fills the cache.
    for name, options in (("first run", []), ("all cores", []), ("--jobs 1", ["--jobs", "1"])):
        our_course = copy_course(course, name)
        seconds, _ = measure_command(
            our_course, "coursekit", "grade", assignment, *options, cache=directory / "cache"
        )
        assert read_marks(our_course, assignment) == read_marks(stock_course, assignment)
        print_ratio(
            f"{assignment}, {count}, {name}", seconds, baseline, None if options else target
        )
    if target:
        print_figure(
            "a rerun with nothing to do",
            measure_command(our_course, "coursekit", "grade", assignment)[0],
            "s",
        )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as name:
        compare_with_nbgrader(Path(name), HW1, 40, target=8)
