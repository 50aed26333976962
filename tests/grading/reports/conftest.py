import shutil
from urllib.parse import urlsplit

import nbformat
import pytest

from coursekit.grading.commands.simulate import load_model_answers, load_simulated_mistakes
from tests.grading.helpers import HW1, run_command
from tests.grading.reports.helpers import (
    SCRIPT,
    load_independent_solutions,
    obfuscate_source,
    submit_notebook,
)

ANSWER = rf"""Recall falls as $r_t = \frac{{h_t}}{{n_t}}$ from **safe** to outlier:

$$\sum_{{t \in T}} n_t \, (r'_t - r_t) \approx 70$$

{SCRIPT}"""
FIGURE = f"""import matplotlib.pyplot as plt
from IPython.display import HTML, SVG, Javascript, display

plt.plot([0.9, 0.6, 0.3, 0.1])
plt.show()
display(HTML({SCRIPT!r}), Javascript("window.ran = 1"))
display(SVG('<svg xmlns="http://www.w3.org/2000/svg"><script>top.ran = 1</script></svg>'))
print({SCRIPT!r} * 5000)"""


@pytest.fixture(scope="session")
def shared_graded_course(new_course, hw1_notebook):
    """A small class after `coursekit grade`. "ana" has a mistake, a figure and scripts."""
    course, solutions = new_course(), load_independent_solutions()
    mistake = load_simulated_mistakes(HW1)[0]
    wrong_answers = {
        mistake.cell: load_model_answers(HW1)[mistake.cell].replace(mistake.old, mistake.new)
    }
    written_answers = {
        "remedy": ANSWER,
        "trust": "Most of them are not safe, whatever the setting.",
    }
    ana = hw1_notebook(**solutions["ana"] | written_answers | wrong_answers)
    ana.cells.insert(-1, nbformat.v4.new_code_cell(FIGURE))
    submit_notebook(course, "ana", ana, name=f"O'Brien, Zoë {SCRIPT}")
    written_answers["remedy"] = "It helps the borderline loans most."
    ben = hw1_notebook(**solutions["ben"] | written_answers)
    ben.cells = [cell for cell in ben.cells if cell.id != "numeric"]
    submit_notebook(course, "ben", ben, name="李雷")
    copy = {cell: obfuscate_source(code) for cell, code in solutions["ben"].items()}
    submit_notebook(course, "cem", hw1_notebook(**copy | written_answers), name="=1+1")
    (submit_notebook(course, "dia", {}) / f"{HW1}.ipynb").write_text('{"cells": [')
    run_command("coursekit", "grade", HW1, "--no-sandbox", "--jobs=1", cwd=course.root)
    return course


@pytest.fixture
def graded_course(shared_graded_course, tmp_path):
    """A copy of that class, to change."""
    return type(shared_graded_course)(
        shutil.copytree(shared_graded_course.root, tmp_path / "course").resolve()
    )


@pytest.fixture(scope="module")
def browser():
    sync_api = pytest.importorskip("playwright.sync_api")
    if not (executable := shutil.which("chromium") or shutil.which("chromium-browser")):
        pytest.skip("needs chromium on the PATH")
    offline_flags = [
        "--disable-background-networking",
        "--disable-component-update",
        "--disable-sync",
    ]
    with sync_api.sync_playwright() as playwright:
        yield playwright.chromium.launch(
            executable_path=executable, args=[*offline_flags, "--disable-quic"]
        )


@pytest.fixture
def open_page(browser):
    """Opens pages that reach only this machine. Any other request, or a script error, fails."""
    contexts, errors = [], []

    def route_request(route):
        url = urlsplit(route.request.url)
        if url.scheme == "file" or url.hostname == "127.0.0.1":
            route.continue_()
        else:
            errors.append(route.request.url)
            route.abort()

    def create_page(**options):
        contexts.append(context := browser.new_context(**options))
        context.set_default_timeout(120_000)
        context.route("**/*", route_request)
        page = context.new_page()
        page.on("pageerror", lambda error: errors.append(str(error)))
        return page

    yield create_page
    for context in contexts:
        context.close()
    assert errors == []
