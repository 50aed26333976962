"""``coursekit grade`` on the Landlock backend against bubblewrap: whole commands, equal marks."""

import sys
import tempfile
from pathlib import Path

import psutil

from benchmarks.bench_grading import HW1, copy_course, create_simulated_course, measure_command
from benchmarks.harness import print_figure
from coursekit.grading.course.layout import Course
from coursekit.grading.storage.gradebook.marks import read_marks

BACKENDS = ("bubblewrap", "landlock", "landlock-abi4")
MAX_RATIO = 1.15


def measure_grading(course: Course, backend: str) -> tuple[float, float]:
    """Elapsed seconds and CPU seconds."""
    start = read_cpu_seconds()
    seconds, _ = measure_command(course, "coursekit", "grade", HW1, "--backend", backend)
    return seconds, read_cpu_seconds() - start


def read_cpu_seconds() -> float:
    """Of the whole machine: the fork server does not wait for kernels, so rusage omits them."""
    times = psutil.cpu_times()
    return times.user + times.nice + times.system


def compare_backends(directory: Path, student_count: int, repeat: int) -> None:
    course = create_simulated_course(directory, HW1, student_count)
    measure_grading(reference := copy_course(course, "warm-up"), BACKENDS[0])
    timings: dict[str, list[tuple[float, float]]] = {backend: [] for backend in BACKENDS}
    for index in range(repeat):
        for backend in BACKENDS:
            copy = copy_course(course, f"{backend}-{index}")
            timings[backend].append(measure_grading(copy, backend))
            assert read_marks(copy, HW1) == read_marks(reference, HW1)
    for column, label in enumerate(("elapsed", "CPU")):
        best = {backend: min(row[column] for row in rows) for backend, rows in timings.items()}
        print_figure(f"{student_count} students, {label}, bubblewrap", best["bubblewrap"], "s")
        for backend in BACKENDS[1:]:
            print_figure(f"  {backend}", best[backend] / best["bubblewrap"], "times", MAX_RATIO)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as name:
        compare_backends(Path(name), *map(int, sys.argv[1:] or (40, 3)))
