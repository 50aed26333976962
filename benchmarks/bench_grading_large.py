"""Time and memory of grading 100 and 1,000 submissions, and of their report."""

import tempfile
from pathlib import Path

from benchmarks.bench_grading import HW1, create_simulated_course, measure_command
from benchmarks.harness import print_figure


def measure_class(directory: Path, count: int) -> None:
    course = create_simulated_course(directory, HW1, count)
    seconds, peak = measure_command(course, "coursekit", "grade", HW1)
    print_figure(f"{count} submissions, each", seconds / count, "s")
    print_figure(f"{count} submissions, main process", peak, "MB")
    print_figure(
        f"{count} submissions, rerun", measure_command(course, "coursekit", "grade", HW1)[0], "s"
    )
    print_figure(
        f"{count} submissions, report",
        measure_command(course, "coursekit", "report", HW1)[0],
        "s",
        60,
    )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as name:
        for count in (100, 1000):
            measure_class(Path(name), count)
