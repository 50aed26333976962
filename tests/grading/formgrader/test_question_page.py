"""``coursekit mark`` in a real server and browser, at 1280 x 800 and with the keyboard alone."""

import csv
import re

import pytest
from playwright.sync_api import expect

from coursekit.grading.commands.grade import grade_assignment
from coursekit.grading.storage.gradebook.history import read_mark_history, read_markers
from coursekit.grading.storage.gradebook.marks import read_marks
from tests.grading.formgrader.helpers import get_submission_path, run_server
from tests.grading.helpers import HW1, edit_source, run_command
from tests.grading.reports.helpers import submit_notebook

pytestmark = pytest.mark.slow
expect.set_options(timeout=60_000)

PAGE_PATH = f"formgrader/mark/{HW1}/"
VIEWPORT = {"width": 1280, "height": 800}
ACCOUNT_CONFIG = """
from jupyter_server.auth import IdentityProvider, User

class AccountProvider(IdentityProvider):
    def generate_anonymous_user(self, handler):
        return User("ta.lee")

c.ServerApp.identity_provider_class = AccountProvider
c.ServerApp.base_url = "/user/ta.lee/"
"""


@pytest.fixture
def open_marker(graded_course, open_page, tmp_path):
    with run_server(graded_course, tmp_path, "coursekit", "mark", "hw1") as info:

        def open_as(name):
            page = open_page(viewport=VIEWPORT, base_url=info["url"])
            page.goto(f"{PAGE_PATH}?token={info['token']}")
            page.wait_for_selector("#name-dialog[open]")
            page.keyboard.type(f"{name}\n")
            page.wait_for_selector(".answer")
            wait_until_idle(page)
            return page

        yield open_as


def wait_until_idle(page):
    page.evaluate("""async () => {
        for (let queue; queue !== state.queue; await new Promise(requestAnimationFrame)) {
            await (queue = state.queue);
        }
    }""")


def press_keys(page, *keys):
    """Each of `keys` is a key's name, or text to type."""
    for key in keys:
        is_name = re.fullmatch(r"Enter|Escape|Tab|Arrow\w+|\w+\+.+", key)
        (page.keyboard.press if is_name else page.keyboard.type)(key)
        wait_until_idle(page)


def get_title(page):
    return page.inner_text("#title")


def list_marks(course, cell="remedy"):
    marks = (cells[HW1, cell] for cells in read_marks(course, HW1).values())
    return sorted((mark for mark in marks if mark.manual is not None), key=lambda m: m.manual)


def list_points(course, cell="remedy"):
    return [mark.manual for mark in list_marks(course, cell)]


def test_two_markers_mark_correct_and_rescore(graded_course, open_marker):
    mia, tom = open_marker("Mia"), open_marker("Tom")
    mia.evaluate("window.isFirstLoad = true")
    first_title = get_title(mia)
    assert first_title != get_title(tom)
    assert mia.evaluate("document.documentElement.scrollHeight") == 800
    assert {cookie["path"] for cookie in mia.context.cookies()} == {"/"}  # formgrader is signed in
    for selector in ("#guide", ".context table", ".item:last-child", "#comment", ".primary"):
        expect(mia.locator(selector).first).to_be_in_viewport()

    press_keys(mia, "Enter")  # no selection is not a zero
    assert mia.is_visible("#refusal") and list_points(graded_course) == []
    press_keys(mia, "12", "c", "A **1** for $x$")
    expect(mia.locator("#preview strong")).to_have_text("1")
    press_keys(mia, "Control+Enter")
    press_keys(tom, "a", "Enter")  # Tom takes the last free answer, or Mia does
    press_keys(mia if mia.is_visible(".answer") else tom, "0", "Enter")
    assert list_points(graded_course) == [0, 1, 3]
    assert list_marks(graded_course)[1].comment == "A **1** for $x$"
    assert set(read_markers(graded_course, HW1).values()) == {"Mia", "Tom"}
    assert mia.inner_text("#progress-text") == "3 of 3"

    press_keys(mia, "ArrowLeft", "ArrowLeft")
    assert get_title(mia) == first_title
    press_keys(mia, "3", "Enter", "Overlooked", "Enter")
    assert list_points(graded_course) == [0, 1.5, 3]
    history = [c for s in ("ana", "ben", "cem") for c in read_mark_history(graded_course, s)]
    (change,) = (change for change in history if change.reason == "Overlooked")
    assert (change.author, change.old_value, change.new_value) == ("Mia", 1, 1.5)

    press_keys(tom, "e", "Too long", "Tab", "-0,5", *["Shift+Tab"] * 2, "0", "Enter")
    assert list_points(graded_course) == [0, 1.5, 2.5]
    press_keys(mia, "l", "2.5 p", "Enter", "7", "Enter", "New item", "Enter")
    assert list_points(graded_course) == [0, 1.5, 2]

    press_keys(mia, "Enter")  # the next question
    for _ in range(3):
        press_keys(mia, "w", "w", "a", "Enter")
    assert list_points(graded_course, "trust") == [3, 3, 3]
    assert mia.evaluate("window.isFirstLoad && !window.ran") and not tom.evaluate("window.ran")

    run_command("nbgrader", "export", cwd=graded_course.root)
    with (graded_course.root / "grades.csv").open(encoding="utf-8") as file:
        exported = {row["student_id"]: float(row["score"]) for row in csv.DictReader(file)}
    for student, marks in read_marks(graded_course, HW1).items():
        assert exported[student] == sum(mark.score or 0 for mark in marks.values())


def test_no_work_of_a_marker_is_lost(graded_course, open_marker, hw1_notebook):
    mia, tom = open_marker("Mia"), open_marker("Tom")
    title = get_title(mia)
    press_keys(tom, "l", title, "Enter")
    for text in ("1/2", "3,5"):
        press_keys(mia, "p", text, "Enter", "Escape")
        assert mia.is_visible("#refusal") and list_points(graded_course) == []
    press_keys(mia, "p", "2,5", "ArrowDown", "Enter")
    press_keys(tom, "Enter", "ArrowRight")
    assert list_points(graded_course) == [2.5]

    # A conflict shows both values.
    press_keys(tom, "l", title, "Enter")
    press_keys(mia, "ArrowLeft", "p", "2", "Enter", "Too kind", "Enter")
    press_keys(tom, "1", "Enter", "Too high", "Enter")
    assert tom.is_visible("#unsaved") and list_points(graded_course) == [2]
    press_keys(tom, "s")
    assert "2" in tom.inner_text("#their-decision") and "0.5" in tom.inner_text("#my-decision")
    press_keys(tom, "m", "Enter")
    assert list_points(graded_course) == [0.5] and tom.is_hidden("#unsaved")

    # A reload warns and keeps the draft. A failed save is shown, and can be retried.
    dialogs = []
    mia.on("dialog", lambda dialog: (dialogs.append(dialog.type), dialog.accept()))
    press_keys(mia, "a", "c", "Half a thought")
    mia.reload()
    expect(mia.locator("#comment")).to_have_value("Half a thought")
    assert dialogs == ["beforeunload"]
    mia.route("**/save", lambda route: route.abort())
    press_keys(mia, "Enter")
    assert mia.is_visible("#unsaved") and list_points(graded_course) == [0.5]
    mia.unroute("**/save")
    press_keys(mia, "r")
    assert mia.is_hidden("#unsaved") and list_marks(graded_course)[1].comment == "Half a thought"

    # A resubmission flags marks, and neither a skip nor an outdated page clears the flag.
    for student in ("ana", "ben", "cem"):
        submit_notebook(graded_course, student, hw1_notebook(remedy="Revised.", trust="Yes."))
    grade_assignment(graded_course, HW1, sandbox=False, jobs=1)
    press_keys(mia if mia.is_visible(".answer") else tom, "0", "Enter")
    assert [mark.stale for mark in list_marks(graded_course)] == [True] * 3
    mia.reload()
    expect(mia.locator(".answer")).to_have_text("Revised.")
    press_keys(mia, "ArrowRight", "ArrowLeft")
    assert [mark.stale for mark in list_marks(graded_course)] == [True] * 3
    press_keys(mia, "Enter")
    assert sorted(mark.stale for mark in list_marks(graded_course)) == [False, True, True]


def test_on_a_hub_the_account_marks_behind_the_sign_in(graded_course, open_page, tmp_path):
    """An identity provider with accounts and a base URL stand in for the hub."""
    (config := tmp_path / "accounts.py").write_text(ACCOUNT_CONFIG)
    prose = "Why?\n=== BEGIN MARK SCHEME ===\nBe kind.\n=== END MARK SCHEME ==="
    edit_source(graded_course, lambda _, cells: cells["q_remedy"].update(source=prose))
    for student in ("ana", "ben", "cem"):
        directory = graded_course.get_submitted_directory(student, HW1)
        (directory / f"{student}.html").write_text("<b>notes</b>")
    with run_server(graded_course, tmp_path, "jupyterlab", f"--config={config}") as info:
        page = open_page(viewport=VIEWPORT, base_url=info["url"])
        page.goto(PAGE_PATH)
        assert "/user/ta.lee/login" in page.url
        assert page.request.post(f"{PAGE_PATH}list", data="{}").status == 403
        page.goto(f"{PAGE_PATH}?token={info['token']}")
        page.wait_for_selector(".answer")
        assert page.request.post(f"{PAGE_PATH}list", data="{}").status == 403  # no XSRF token
        with page.expect_download() as download:
            page.press("#files a", "Enter")
        assert download.value.suggested_filename == "File 1.html"
        page.focus("#work")
        press_keys(page, "1.5", "Enter")  # a prose guide takes typed points
        assert list_points(graded_course) == [1.5]
        (((student, _), marker),) = read_markers(graded_course, HW1).items()
        assert marker == "ta.lee"

        page.goto(f"formgrader/{get_submission_path(graded_course, student)}")
        assert page.input_value("#remedy") == "1.5"
        page.fill("#change-reason", "Appeal")
        page.fill("#remedy", "2")
        with page.expect_response("**/api/grades"):
            page.press("#remedy", "Enter")
    change = read_mark_history(graded_course, student)[-1]
    assert (change.author, change.source, change.reason) == ("ta.lee", "formgrader", "Appeal")
