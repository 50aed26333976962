"""Feedback against nbgrader's, and the report on 1,000 students, hundreds of them similar."""

import random
import tempfile
import time
from pathlib import Path

import nbformat

from benchmarks.harness import measure_best_time, measure_new_process, print_figure, print_ratio
from coursekit.grading.commands.init import init_course
from coursekit.grading.commands.simulate import (
    fill_answers,
    load_alternative_answers,
    load_model_answers,
)
from coursekit.grading.course.layout import Course
from coursekit.grading.formgrader.patching import ADOPTED_ROOTS
from coursekit.grading.release import release_assignment
from coursekit.grading.reports.feedback import write_feedback
from tests.grading.helpers import HW1
from tests.grading.reports.helpers import (
    extract_text,
    load_independent_solutions,
    obfuscate_source,
    parse_html,
    store_graded_submission,
)


def create_graded_course(directory: Path, student_count: int) -> Course:
    """A third submit one solution, obfuscated. The others mix eight styles, and write freely."""
    course = init_course(directory, [HW1])
    release_assignment(course, HW1)
    blank = nbformat.read(course.get_release_directory(HW1) / f"{HW1}.ipynb", as_version=4)
    styles = [
        *load_independent_solutions().values(),
        *load_alternative_answers(HW1).values(),
        load_model_answers(HW1),
    ]
    vocabulary = " ".join(cell.source for cell in blank.cells if cell.id[:2] == "q_").split()
    vocabulary = [word for word in vocabulary if word.isalpha()]
    rng = random.Random(0)
    for index in range(student_count):
        pool = styles if index % 3 else styles[:1]
        answers = {
            cell: obfuscate_source(rng.choice(pool)[cell], f"_{index}") for cell in styles[0]
        }
        for cell in ("remedy", "trust"):
            answers[cell] = " ".join(rng.choices(vocabulary, k=150)) + rf" $r = {index}/n$"
        failing = rng.sample(["numeric", "hvdm", "types_rare", "recall"], rng.randrange(4))
        store_graded_submission(
            course, f"s{index:04}", fill_answers(blank, answers), failing=failing
        )
    return course


def generate_stock_feedback(course: Course) -> None:
    from nbgrader.apps import NbGraderAPI

    api = NbGraderAPI(config=course.config)
    ADOPTED_ROOTS.clear()  # in an adopted course, the converter writes our pages
    api.log_level = "CRITICAL"
    assert api.generate_feedback(HW1)["success"]


def main() -> None:
    with tempfile.TemporaryDirectory() as directory:
        course = create_graded_course(Path(directory, "small"), 10)
        page_path = course.get_feedback_directory("s0001", HW1) / f"{HW1}.html"
        stock_seconds = measure_best_time(
            lambda: generate_stock_feedback(course), repeat=2, budget_seconds=20
        )
        stock_heading = extract_text(parse_html(page_path).h4)
        seconds = measure_best_time(lambda: write_feedback(course, HW1))
        print_ratio("feedback, 10 students", seconds, stock_seconds, 2)
        headline = extract_text(parse_html(page_path).select_one(".headline"))
        assert f"Score: {float(headline.split()[0])} /" in stock_heading

        course = create_graded_course(Path(directory, "large"), 1000)
        start = time.perf_counter()
        pages = write_feedback(course, HW1)
        print_figure("feedback, 1,000 students", time.perf_counter() - start, "ms a page")
        print_figure("a feedback page", pages["s0001"].stat().st_size / 1e3, "kB")
        command = f"""import os, sys; from coursekit.cli import app
os.chdir({str(course.root)!r}); app(["report", {HW1!r}], standalone_mode=False)"""
        seconds, megabytes = measure_new_process(command)
        report = course.root / "reports" / f"{HW1}.html"
        similar_count = parse_html(report).select_one("[href='#similar'] .headline").text
        assert int(similar_count.replace(",", "")) >= 334
        print_figure("coursekit report, 1,000 students", seconds, "s", limit=60)
        print_figure("its peak memory", megabytes, "MB")
        print_figure("its page", report.stat().st_size / 1e6, "MB")


if __name__ == "__main__":
    main()
