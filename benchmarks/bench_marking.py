"""Marking by question with 1,000 students, in Chromium: from Enter to the next answer on screen."""

import shutil
import statistics
import tempfile
from pathlib import Path

from playwright.sync_api import sync_playwright

from benchmarks.bench_pages import create_graded_course
from benchmarks.harness import print_figure
from coursekit.grading.storage.gradebook.marks import read_marks
from tests.grading.formgrader.helpers import run_server
from tests.grading.helpers import HW1

ANSWER_COUNT = 100
# The task after an animation frame runs once that frame is painted.
MEASURE_NEXT_ANSWER = """async (shouldWait) => {
    const pressKey = (key) => document.activeElement.dispatchEvent(
        new KeyboardEvent("keydown", { key, bubbles: true }));
    if (shouldWait) await state.queue;
    const previousId = state.answer.id;
    pressKey("1");
    const start = performance.now();
    pressKey("Enter");
    do await new Promise(requestAnimationFrame);
    while (!state.answer || state.answer.id === previousId);
    await new Promise((resolve) => setTimeout(resolve));
    return performance.now() - start;
}"""


def measure_marking(directory: Path, student_count: int = 1000) -> None:
    course = create_graded_course(directory / "course", student_count)
    with run_server(course, directory, "coursekit", "mark", HW1) as info, sync_playwright() as api:
        browser = api.chromium.launch(
            executable_path=shutil.which("chromium") or shutil.which("chromium-browser"),
            args=["--disable-background-networking", "--disable-component-update"],
        )
        page = browser.new_page(viewport={"width": 1280, "height": 800})
        page.goto(f"{info['url']}formgrader/mark/{HW1}/?token={info['token']}")
        page.fill("#name-dialog input", "Simulated marker")
        page.keyboard.press("Enter")
        page.wait_for_selector(".answer")
        for name, should_wait in (("prefetched", True), ("with no pause to read", False)):
            times = [page.evaluate(MEASURE_NEXT_ANSWER, should_wait) for _ in range(ANSWER_COUNT)]
            label = f"next answer, {student_count:,} students, {name}"
            print_figure(f"{label}, median", statistics.median(times), "ms", limit=100)
            percentile = statistics.quantiles(times, n=20)[-1]
            print_figure(
                f"{label}, 95th percentile", percentile, "ms", 100 if should_wait else None
            )
        page.evaluate("state.queue")
    scores = [marks[HW1, "remedy"].manual for marks in read_marks(course, HW1).values()]
    assert scores.count(0.5) == 2 * ANSWER_COUNT


def main() -> None:
    with tempfile.TemporaryDirectory() as directory:
        measure_marking(Path(directory))


if __name__ == "__main__":
    main()
