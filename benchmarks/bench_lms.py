"""`collect` and `export`, as whole commands, against nbgrader's `zip_collect` and `export`."""

import csv
import tempfile
import zipfile
from pathlib import Path

import nbformat

from benchmarks.bench_grading import HW1, measure_command
from benchmarks.harness import measure_new_process, print_figure, print_ratio
from coursekit.grading.assignment.loader import load_assignment
from coursekit.grading.assignment.plan import load_plan
from coursekit.grading.commands.init import init_course
from coursekit.grading.commands.simulate import simulate_notebooks
from coursekit.grading.course.layout import Course
from coursekit.grading.release import release_assignment
from coursekit.grading.results import CellResult, Result, save_result
from coursekit.grading.storage.gradebook.marks import record_result
from coursekit.grading.storage.validity import ResultValidator

NAME_PATTERN = r".*_(?P<student_id>\d+)_\d+_(?P<file_id>.*)"


def create_course_with_download(directory: Path, student_count: int) -> tuple[Course, Path]:
    """A released course, with a Canvas download where `nbgrader zip_collect` looks for one."""
    course = init_course(directory, [HW1])
    release_assignment(course, HW1)
    notebooks = [nbformat.writes(notebook) for _, notebook in simulate_notebooks(course, HW1, 12)]
    download = course.root / "downloaded" / HW1 / "archive" / "submissions.zip"
    download.parent.mkdir(parents=True)
    with zipfile.ZipFile(download, "w", zipfile.ZIP_DEFLATED) as archive:
        for index in range(student_count):
            archive.writestr(
                f"student_{10000 + index}_{90000 + index}_{HW1}.ipynb", notebooks[index % 12]
            )
    return course, download


def read_submissions(course: Course) -> dict[str, bytes]:
    paths = {
        s: course.get_submitted_directory(s, HW1) / f"{HW1}.ipynb"
        for s in course.list_students(HW1)
    }
    return {student: path.read_bytes() for student, path in paths.items()}


def store_marks(course: Course) -> None:
    """Store synthetic marks as `grade` does. Their origin does not affect the export."""
    validator = ResultValidator(course, load_plan(course, HW1))
    graded_cells = load_assignment(course, HW1).graded_cells
    for index, student in enumerate(course.list_students(HW1)):
        cells = [
            CellResult(
                cell.notebook, cell.name, cell.max_points * bool((index + i) % 3), cell.max_points
            )
            for i, cell in enumerate(graded_cells)
        ]
        digest = validator.read_submission(student).digest
        result = Result(
            student, HW1, cells=cells, fingerprint=validator.compute_fingerprint(digest)
        )
        record_result(course, result)
        save_result(course, result)


def read_column(path: Path, key: str, value: str) -> dict[str, float]:
    with open(path, encoding="utf-8-sig", newline="") as file:
        return {row[key]: float(row[value]) for row in csv.DictReader(file)}


def compare_with_nbgrader(directory: Path, student_count: int) -> None:
    ours, download = create_course_with_download(directory / "ours", student_count)
    theirs, _ = create_course_with_download(directory / "theirs", student_count)
    pattern = f"--FileNameCollectorPlugin.named_regexp={NAME_PATTERN}"
    print_ratio(
        f"collect, {student_count} students",
        measure_command(ours, "coursekit", "collect", HW1, str(download))[0],
        measure_command(theirs, "nbgrader", "zip_collect", HW1, pattern)[0],
        target=2,
    )
    assert (
        read_submissions(ours) == read_submissions(theirs)
        and len(read_submissions(ours)) == student_count
    )

    store_marks(ours)
    print_ratio(
        f"export, {student_count} students",
        measure_command(ours, "coursekit", "export", "-o", "ours.csv")[0],
        measure_command(ours, "nbgrader", "export", "--to", "theirs.csv")[0],
        target=2,
    )
    final_marks = read_column(ours.root / "ours.csv", "student", f"{HW1}: final")
    assert final_marks == read_column(ours.root / "theirs.csv", "student_id", "score")


def main() -> None:
    with tempfile.TemporaryDirectory() as temporary_directory:
        for student_count in (30, 300):
            compare_with_nbgrader(Path(temporary_directory, str(student_count)), student_count)
        course, download = create_course_with_download(Path(temporary_directory, "large"), 3000)
        seconds, megabytes = measure_new_process(
            "from pathlib import Path\n"
            "from coursekit.grading.lms.collect import collect_submissions\n"
            "from coursekit.grading.course.layout import Course\n"
            f"course = Course(Path({str(course.root)!r}))\n"
            f"collect_submissions(course, {HW1!r}, Path({str(download)!r}))"
        )
        print_figure("collect, 3,000 students", seconds, "s")
        print_figure("collect, 3,000 students, peak memory", megabytes, "MB")


if __name__ == "__main__":
    main()
