"""A student's first ten minutes, in JupyterLab."""

import itertools
import os
import sys
import time

import pytest

from coursekit.grading.commands.simulate import load_model_answers

pytestmark = pytest.mark.slow

HW1 = "hw1_typology"
# Until then, JupyterLab drops the cells that it is asked to run.
KERNEL_IS_READY = """() => {
    const session = window.jupyterapp?.shell.currentWidget?.sessionContext;
    return session?.isReady && session.kernelDisplayStatus == 'idle';
}"""
ALL_CELLS_HAVE_RUN = """() => [...jupyterapp.shell.currentWidget.model.cells].every(
    cell => cell.type != 'code' || (cell.executionCount && cell.executionState != 'running')
) && jupyterapp.shell.currentWidget.model.dirty"""
# JupyterLab draws only the cells that are in view.
SCROLL_TO = """text => {
    const notebook = jupyterapp.shell.currentWidget.content;
    const holds = cell => cell.model.type == 'code' && cell.model.sharedModel.source.includes(text);
    return notebook.scrollToItem(notebook.widgets.findIndex(holds), 'center');
}"""


def test_a_wrong_answer_gets_a_hint_and_the_fixed_one_passes(running_lab, find_program, tmp_path):
    from playwright.sync_api import expect, sync_playwright

    right = load_model_answers(HW1)["numeric_terms"]
    env = os.environ | {"HOME": str(tmp_path)}
    with (
        running_lab([sys.executable, "-m", "coursekit"], tmp_path / "work", env=env) as get_url,
        sync_playwright() as playwright,
    ):
        browser = playwright.chromium.launch(executable_path=find_program("chromium"))
        page = browser.new_page(viewport={"width": 1200, "height": 1000})
        page.route(lambda url: "//127.0.0.1:" not in url, lambda route: route.abort())
        page.set_default_timeout(60_000)
        page.goto(get_url(f"lab/tree/assignments/{HW1}/{HW1}.ipynb"))
        page.wait_for_function(KERNEL_IS_READY)

        execution_counts = itertools.count(1)

        def run_cell(text, new_source=None):
            page.evaluate(SCROLL_TO, text)
            cell = page.locator(".jp-CodeCell", has_text=text).first
            cell.locator(".cm-content").click()
            if new_source:
                page.keyboard.press("Control+A")
                page.keyboard.insert_text(new_source)
            page.keyboard.press("Control+Enter")
            expect(cell.locator(".jp-InputPrompt")).to_have_text(
                f"[{next(execution_counts)}]:", timeout=120_000
            )
            return cell.locator(".jp-OutputArea")

        run_cell("import numpy")
        run_cell("def numeric_terms", right.replace("ddof=1", ""))
        output = run_cell('check("hw1.numeric"')
        expect(output).to_contain_text(
            "Hint: This standard deviation divides by n", timeout=120_000
        )
        expect(output).not_to_contain_text("Traceback")
        for theme in ("Dark", "Light"):
            command = f"'apputils:change-theme', {{theme: 'JupyterLab {theme}'}}"
            page.evaluate(f"jupyterapp.commands.execute({command})")
            page.wait_for_selector(
                f"body[data-jp-theme-name='JupyterLab {theme}']", state="attached"
            )
            page.wait_for_selector("#jupyterlab-splash", state="detached")
            output.scroll_into_view_if_needed()
            page.screenshot(path=tmp_path / f"{theme}.png")

        run_cell("def numeric_terms", right)
        expect(run_cell('check("hw1.numeric"')).to_contain_text(
            "Passed: hw1.numeric", timeout=120_000
        )


def test_run_all_sliders_links_and_the_terminal(running_lab, find_program, tmp_path):
    from playwright.sync_api import expect, sync_playwright

    def open_notebook(name):
        page.goto(get_url(f"lab/tree/{name}"))
        page.wait_for_function(
            f"() => window.jupyterapp?.shell.currentWidget?.context?.path == '{name}'"
        )
        page.wait_for_function(KERNEL_IS_READY)

    def run_command(name, arguments=None):
        page.evaluate(
            "([name, args]) => { jupyterapp.commands.execute(name, args ?? {}) }", [name, arguments]
        )

    # As after `make lab`: the environment is not active.
    env = os.environ | {"HOME": str(tmp_path), "PATH": os.defpath, "SHELL": "/bin/bash"}
    del env["MPLBACKEND"]
    work = tmp_path / "work"
    with (
        running_lab([sys.executable, "-m", "coursekit"], work, env=env) as get_url,
        sync_playwright() as playwright,
    ):
        browser = playwright.chromium.launch(executable_path=find_program("chromium"))
        page = browser.new_page(viewport={"width": 1200, "height": 1000})
        page.route(lambda url: "//127.0.0.1:" not in url, lambda route: route.abort())
        page.set_default_timeout(120_000)
        expect.set_options(timeout=120_000)
        open_notebook("notebooks/00_start.ipynb")
        assert "nbgrader" not in page.locator("#jp-MainMenu").inner_text().lower()
        assert not page.evaluate(
            "jupyterapp.commands.listCommands().filter(c => /nbgrader/.test(c))"
        )
        page.get_by_role("link", name=HW1).click()
        page.wait_for_function(
            f"() => jupyterapp.shell.currentWidget.context.path.includes('{HW1}')"
        )
        page.wait_for_function(KERNEL_IS_READY)
        run_command("notebook:run-all-cells")
        summary = page.locator(".jp-OutputArea", has_text="automatic points")
        expect(summary).to_contain_text("0 of 14")
        assert summary.inner_text().count("Not written yet") == 8
        page.screenshot(path=tmp_path / "progress.png")

        open_notebook("notebooks/02_vdbc.ipynb")
        run_command("notebook:run-all-cells")
        page.wait_for_function(ALL_CELLS_HAVE_RUN)
        page.evaluate(SCROLL_TO, "explore(show_cells")
        cell = page.locator(".jp-CodeCell", has_text="explore(show_cells")
        first_figure = cell.locator("img").get_attribute("src")
        cell.locator(".noUi-handle").press("ArrowRight")
        expect(cell.locator("img")).not_to_have_attribute("src", first_figure)
        page.screenshot(path=tmp_path / "slider.png")

        run_command("terminal:create-new", {"cwd": "assignments"})
        page.locator(".jp-Terminal .xterm-screen").click()
        page.keyboard.type("coursekit lab --no-open > ../.part 2>&1; mv ../.part ../output.txt\n")
        deadline = time.monotonic() + 120
        while not (work / "output.txt").exists() and time.monotonic() < deadline:
            page.wait_for_timeout(200)
    assert "0 notebooks added" in (work / "output.txt").read_text()
    assert not list(work.rglob("coursework"))
