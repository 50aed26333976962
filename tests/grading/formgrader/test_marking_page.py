"""The marking page in a real server and browser."""

import csv
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from coursekit.grading.commands.grade import grade_assignment
from coursekit.grading.reports.feedback import write_feedback
from coursekit.grading.storage.gradebook.marks import read_marks
from tests.grading.formgrader.helpers import get_submission_path
from tests.grading.helpers import HW1, create_cell, edit_source, run_command, save_manual_mark
from tests.grading.reports.helpers import parse_html, store_graded_submission, submit_notebook

pytestmark = pytest.mark.slow

EDIT_URL = "**/api/grades"


@pytest.fixture
def open_submission(graded_course, open_formgrader):
    return lambda student="ben": open_formgrader(get_submission_path(graded_course, student))


@pytest.fixture
def read_mark(graded_course):
    return lambda cell, student="ben": read_marks(graded_course, HW1)[student][HW1, cell]


def wait_until_idle(page):
    page.evaluate("Promise.all(fields.map(field => field.queue))")


def enter_text(page, selector, text):
    page.focus(selector)
    page.keyboard.press("ControlOrMeta+a")
    page.keyboard.type(text)
    page.locator(selector).blur()
    wait_until_idle(page)


def click_button(page, selector):
    page.click(selector)
    wait_until_idle(page)


def go_to_next_submission(page, selector):
    page.focus(selector)
    path = page.url.partition("?")[0]
    page.keyboard.press("Control+.")
    page.wait_for_url(lambda url: not url.startswith(path))


def test_two_markers_of_one_submission_lose_nothing(open_submission, read_mark):
    first, second, idle = open_submission(), open_submission(), open_submission()
    enter_text(first, "#remedy", "2.5")
    enter_text(first, "#remedy-comment", "First <b>opinion</b>.")
    go_to_next_submission(idle, "#remedy")
    enter_text(second, "#remedy_extra_credit", "1")
    assert (read_mark("remedy").manual, read_mark("remedy").extra) == (2.5, 1)

    enter_text(second, "#remedy", "1")
    assert second.locator(".conflict pre").all_inner_texts() == ["2.5", "1"]
    second.keyboard.press("Control+.")
    wait_until_idle(second)
    assert read_mark("remedy").manual == 2.5
    click_button(second, ".keep-mine")
    assert read_mark("remedy").manual == 1

    enter_text(second, "#remedy-comment", "Second opinion.")
    assert second.inner_text(".their-value") == "First <b>opinion</b>."
    click_button(second, ".use-theirs")
    assert second.input_value("#remedy-comment") == read_mark("remedy").comment
    assert read_mark("remedy").comment == "First <b>opinion</b>."
    go_to_next_submission(second, "#remedy")


def test_typed_points_are_parsed_or_refused_and_never_stepped(open_submission, read_mark):
    page = open_submission()
    for text, expected in (("0,5", 0.5), ("2,5", 2.5)):
        enter_text(page, "#remedy", text)
        assert (read_mark("remedy").manual, page.input_value("#remedy")) == (
            expected,
            str(expected),
        )
    for text in ("1/2", "25"):
        enter_text(page, "#remedy", text)
        assert text in page.inner_text(".save-error")
        assert read_mark("remedy").manual == 2.5
    enter_text(page, "#remedy", "2")
    enter_text(page, "#remedy_extra_credit", "0,5")
    assert read_mark("remedy").score == 2.5
    assert page.locator(".save-error").count() == 0

    page.click("#remedy")
    page.wait_for_function("!$('html').is(':animated')")
    for scroll_down in (lambda: page.keyboard.press("ArrowDown"), lambda: page.mouse.wheel(0, 30)):
        page.hover("#remedy")
        offset = page.evaluate("window.scrollY")
        scroll_down()
        page.wait_for_function("offset => window.scrollY > offset", arg=offset)
        assert page.input_value("#remedy") == "2"

    click_button(page, "[data-cell=remedy] .full-credit")
    assert read_mark("remedy").score == 3.5
    click_button(page, "[data-cell=remedy] .no-credit")
    assert read_mark("remedy").score == 0


def test_a_failed_save_is_shown_blocks_leaving_and_can_be_retried(open_submission, read_mark):
    def drop_response(route):
        route.fetch()
        route.abort()

    page, dialog_types = open_submission(), []
    page.on("dialog", lambda dialog: (dialog_types.append(dialog.type), dialog.dismiss()))
    for text, fail_request in (
        ("1", lambda route: route.abort()),
        ("2", lambda route: route.fulfill(status=502, body="<h1>Bad Gateway</h1>")),
        ("3", drop_response),
    ):
        page.route(EDIT_URL, fail_request)
        enter_text(page, "#remedy", text)
        page.keyboard.press("Control+.")
        wait_until_idle(page)
        assert page.is_visible(".save-error") and page.is_visible("#unsaved-banner")
        assert (read_mark("remedy").manual == float(text)) == (fail_request is drop_response)
        page.unroute(EDIT_URL)
        click_button(page, ".retry")
        assert read_mark("remedy").manual == float(text)
        assert page.locator(".unsaved").count() == 0

    page.route(EDIT_URL, lambda route: route.abort())
    page.click("#trust-comment")
    page.keyboard.type("Half a sent")
    with page.expect_event("dialog"):
        page.evaluate("setTimeout(() => location.reload())")
    wait_until_idle(page)
    assert dialog_types == ["beforeunload"]
    page.unroute(EDIT_URL)
    with page.expect_response(lambda response: response.ok and "api/grades" in response.url):
        page.keyboard.type("ence.")  # saved while the field keeps the focus
    page.wait_for_function("!fields.some(field => field.isUnsaved)")
    assert read_mark("trust").comment == "Half a sentence."


def test_only_a_mark_for_the_current_answer_clears_the_flag(
    graded_course, open_submission, read_mark, hw1_notebook
):
    save_manual_mark(graded_course, "ben", "remedy", 1)
    old_page = open_submission()
    submit_notebook(graded_course, "ben", hw1_notebook(remedy="Revised.", trust="Revised too."))
    grade_assignment(graded_course, HW1, sandbox=False, jobs=1, students=["ben"])
    enter_text(old_page, "#remedy", "2")
    enter_text(old_page, "#trust", "2")
    assert old_page.is_visible("[data-cell=trust] .outdated")
    assert read_mark("remedy").stale and read_mark("trust").stale

    page = open_submission()
    enter_text(page, "#remedy-comment", "Better.")
    enter_text(page, "#remedy_extra_credit", "1")
    enter_text(page, "#remedy", "typo")
    enter_text(page, "#remedy", "2")
    go_to_next_submission(page, "#remedy")
    assert read_mark("remedy").stale

    page = open_submission()
    click_button(page, "[data-cell=remedy] .confirm-mark")
    enter_text(page, "#trust", "3")
    assert not read_mark("remedy").stale and not read_mark("trust").stale
    assert page.locator(".stale:visible").count() == 0


def test_a_new_exercise_flags_no_overridden_test(graded_course, open_submission, read_mark):
    page = open_submission()
    enter_text(page, "#numeric", "1")
    new_cells = [
        create_cell("triple", "def triple(v):\n    return 3 * v", solution=True),
        create_cell("triple_test", "assert triple(1) == 3", grade=True, points=1),
    ]
    edit_source(graded_course, lambda cells, _: cells.extend(new_cells))
    grade_assignment(graded_course, HW1, sandbox=False, jobs=1, students=["ben"])
    enter_text(page, "#hvdm", "1")
    assert [(mark.score, mark.stale) for mark in map(read_mark, ("numeric", "hvdm"))] == [
        (1, False)
    ] * 2
    assert not parse_html(write_feedback(graded_course, HW1)["ben"]).select(".stale")


def test_a_held_test_shows_its_reason_and_takes_a_manual_mark(
    graded_course, open_submission, read_mark, hw1_notebook
):
    held = {"points": None, "hold_reason": "The model solution fails it."}
    store_graded_submission(graded_course, "ben", hw1_notebook(), cell_fields={"numeric": held})
    page = open_submission()
    assert held["hold_reason"] in page.inner_text("[data-cell=numeric] .held")
    assert page.get_attribute("#numeric", "placeholder") == ""
    enter_text(page, "#numeric", "2")
    assert read_mark("numeric").score == 2


def test_marks_saved_during_a_regrade_reach_the_export(graded_course, open_submission, read_mark):
    root = graded_course.root
    pages = {student: open_submission(student) for student in ("ana", "ben")}
    enter_text(pages["ana"], "#remedy", "2.5")
    enter_text(pages["ana"], "#remedy-comment", "Count the *loans*.")
    enter_text(pages["ben"], "#remedy", "1")
    edit_source(graded_course, lambda _, cells: cells["shares"].metadata.nbgrader.update(points=2))
    with ThreadPoolExecutor() as pool:
        regrade = pool.submit(run_command, "coursekit", "grade", HW1, "--no-sandbox", cwd=root)
        points, is_last_round = 1, False
        while not is_last_round:
            points, is_last_round = 3 - points, regrade.done()
            time.sleep(0.2)
            for student, page in pages.items():
                enter_text(page, "#trust", str(points))
                mark = read_mark("trust", student)
                assert (mark.score, mark.stale) == (points, False)
        regrade.result()

    pages["ana"].reload()
    assert pages["ana"].input_value("#remedy") == "2.5"
    assert pages["ana"].input_value("#remedy-comment") == "Count the *loans*."
    assert pages["ana"].get_attribute("#shares", "placeholder") == "2"
    run_command("coursekit", "export", "-o", "marks.csv", cwd=root)
    with (root / "marks.csv").open(encoding="utf-8-sig", newline="") as file:
        rows = {row[0]: row for row in csv.reader(file)}
    assert f"{13 + 2.5 + points:g}" in rows["ana"]
    assert f"{15 + 1 + points:g}" in rows["ben"]
