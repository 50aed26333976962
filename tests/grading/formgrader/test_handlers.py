"""Formgrader in a real server and browser."""

import shutil

import nbformat
import pytest
from nbgrader.api import Gradebook

from coursekit.grading.results import load_result
from tests.grading.formgrader.helpers import get_submission_path
from tests.grading.helpers import HW1
from tests.grading.reports.helpers import (
    SCRIPT,
    extract_numbers,
    parse_html,
)

pytestmark = pytest.mark.slow


def click_action(page, student, button):
    page.locator("tr", has_text=student).locator(f".{button} a").click()
    modal = page.locator(".modal")
    return modal.get_attribute("id"), modal.inner_text()


def test_markers_see_the_guide_and_no_script_runs(graded_course, open_formgrader):
    with Gradebook(graded_course.db_url, graded_course.course_id) as gradebook:
        gradebook.update_or_create_student("ana", first_name=SCRIPT)
    (graded_course.get_autograded_directory("ana", HW1) / "own.html").write_text(SCRIPT)
    page = open_formgrader(get_submission_path(graded_course, "ana"))
    page.wait_for_function("formgrader.loaded")
    panel = page.locator(".nbgrader_cell", has=page.locator("#remedy"))
    answer, guide = panel.locator(".prose").first, panel.locator(".guide")
    assert "Marking guide" in guide.inner_text()
    assert guide.bounding_box()["x"] > answer.bounding_box()["x"]
    assert "<script>window.ran" in answer.inner_text()
    assert SCRIPT in page.locator("a.name-shown").text_content()
    assert answer.locator("mfrac").is_visible()
    assert page.evaluate("window.ran") is None
    list_paths = [f"gradebook/{HW1}/{HW1}", f"manage_submissions/{HW1}", "manage_students"]
    for path in list_paths:
        page.goto(path)
        page.wait_for_function("document.body.textContent.includes('<script>window.ran')")
        assert page.evaluate("window.ran") is None
    page.goto("manage_students/%3Cimg%20src=x%20onerror=window.ran=1%3E")
    assert "<img" in page.locator(".breadcrumb").inner_text()
    page.goto(get_submission_path(graded_course, "ana") + "own.html")
    assert page.evaluate("window.ran") is None


def test_each_course_on_a_server_keeps_its_own_formgrader(
    graded_course, shared_graded_course, open_formgrader
):
    page = open_formgrader("gradebook")
    for name, adopted in (("plain", False), ("ours", True)):
        directory = shutil.copytree(shared_graded_course.root, graded_course.root / name)
        if not adopted:
            (directory / "nbgrader_config.py").write_text("")
        page.request.get(".", params={"path": name})
        assert adopted == (
            "data-work-version"
            in page.request.get(get_submission_path(graded_course, "ben")).text()
        )


def test_the_buttons_use_our_commands(graded_course, open_formgrader, hw1_notebook):
    outside_path = graded_course.root / "escaped.txt"
    notebook = hw1_notebook()
    notebook.cells.append(nbformat.v4.new_code_cell(f"open({str(outside_path)!r}, 'w').close()"))
    nbformat.write(notebook, graded_course.get_submitted_directory("cem", HW1) / f"{HW1}.ipynb")
    old_fingerprint = load_result(graded_course, "cem", HW1).fingerprint

    page = open_formgrader(f"manage_submissions/{HW1}")
    modal_id, message = click_action(page, "cem", "autograde")
    assert not outside_path.exists()
    if "--no-sandbox" in message:  # this machine has none
        assert modal_id == "error-modal"
    else:
        assert modal_id == "success-modal"
        assert load_result(graded_course, "cem", HW1).fingerprint != old_fingerprint

    feedback = graded_course.get_feedback_directory("ben", HW1) / f"{HW1}.html"
    feedback.unlink()
    page.reload()
    assert click_action(page, "ben", "generate-feedback")[0] == "success-modal"
    assert extract_numbers(parse_html(feedback).select_one(".headline")) == [14, 14]

    (graded_course.root / "handout.zip").unlink(missing_ok=True)
    (graded_course.get_release_directory(HW1) / f"{HW1}.ipynb").unlink()
    page.goto("manage_assignments")
    assert click_action(page, HW1, "assign")[0] == "success-modal"
    assert (graded_course.get_release_directory(HW1) / f"{HW1}.ipynb").exists()
    assert (graded_course.root / "handout.zip").exists()


def test_autograde_reports_a_file_that_is_not_a_notebook(graded_course, open_formgrader):
    (graded_course.get_submitted_directory("cem", HW1) / f"{HW1}.ipynb").write_bytes(b"%PDF-1.7")
    page = open_formgrader(f"manage_submissions/{HW1}")
    modal_id, message = click_action(page, "cem", "autograde")
    assert modal_id == "error-modal"
    assert "PDF" in message or "--no-sandbox" in message


def test_other_files_are_linked_and_cannot_run_or_escape(graded_course, open_formgrader):
    directory = graded_course.get_submitted_directory("ben", HW1)
    files = {"written answers #1.pdf": "%PDF-1.7", "draft.ipynb": "{}", "sub/<b>.html": SCRIPT}
    (directory / "sub").mkdir()
    for name, text in files.items():
        (directory / name).write_text(text)
    (directory / "link.pdf").symlink_to(graded_course.list_notebooks(HW1)[0])
    page = open_formgrader(path := get_submission_path(graded_course, "ben"))
    links = {a.inner_text(): a.get_attribute("href") for a in page.locator("#other-files a").all()}
    responses = {name: page.request.get(path + href) for name, href in links.items()}
    assert {name: response.text() for name, response in responses.items()} == files
    assert responses["written answers #1.pdf"].headers["content-type"] == "application/pdf"
    assert responses["sub/<b>.html"].headers["content-disposition"].startswith("attachment")
    for name in ("link.pdf", f"../../ana/{HW1}/{HW1}.ipynb"):
        assert page.request.get(path, params={"file": name}).status == 404


def test_the_endpoints_require_a_login(graded_course, open_formgrader):
    page = open_formgrader(path := get_submission_path(graded_course, "ben"))
    assert page.request.patch("api/grades", data={}).status == 403  # no XSRF token
    page.context.clear_cookies()
    response = page.request.get(path, params={"file": f"{HW1}.ipynb"}, max_redirects=0)
    assert response.status == 302 and "login" in response.headers["location"]
