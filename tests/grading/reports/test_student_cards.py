"""The report's links to each student, and its means by marker."""

from urllib.parse import unquote

import pytest
from playwright.sync_api import expect

from coursekit.grading.commands.mark import mark_answer
from coursekit.grading.reports.report import write_report
from tests.grading.formgrader.helpers import run_server
from tests.grading.helpers import HW1, save_manual_mark
from tests.grading.reports.helpers import assert_inert, extract_text, parse_html


@pytest.fixture
def report_path(graded_course):
    mark_answer(graded_course, HW1, "ana", "remedy", [1, 2], marker="<Mia>", comment="Count them.")
    mark_answer(graded_course, HW1, "ben", "remedy", [1, 2, 3, 4], marker="<Mia>")
    mark_answer(graded_course, HW1, "cem", "remedy", [], marker="Tom")
    save_manual_mark(graded_course, "ana", "trust", 3)
    return write_report(graded_course, HW1)


def test_each_student_links_to_work_and_feedback_and_markers_are_compared(report_path):
    assert_inert(report := parse_html(report_path))
    cards = [report.find(id=name["popovertarget"]) for name in report.select("#students button")]
    assert len(cards) == 4 and "No mark" in cards[3].text
    assert "Count them." in cards[0].text and len(cards[0].select(".rubric .earned")) == 2
    assert "It helps the borderline loans most." in cards[1].text
    links = [link["href"] for card in cards for link in card.select(".files a")]
    assert len(links) == 8 and all((report_path.parent / unquote(u)).is_file() for u in links)
    rows = [extract_text(row) for row in report.select("#markers tr:has(td)")]
    assert rows == ["<Mia> 1.5 ± 0.5 2", "Tom 0 1", "Not recorded 3 1"]


@pytest.mark.slow
def test_links_work_inside_jupyterlab(graded_course, report_path, open_page, tmp_path):
    with run_server(graded_course, tmp_path, "jupyterlab") as info:
        page = open_page(viewport={"width": 1280, "height": 800})
        page.goto(f"{info['url']}lab/tree/reports/{report_path.name}?token={info['token']}")
        frame = page.wait_for_selector(".jp-HTMLViewer iframe[src^=blob]").content_frame()
        page.wait_for_selector("#jupyterlab-splash", state="detached")
        frame.click(".tiles .section-link")
        expect(frame.locator("#students h2")).to_be_in_viewport(timeout=60_000)
        frame.click("#students button")
        assert "Count them." in frame.wait_for_selector(".card:popover-open").inner_text()
        frame.click(".card:popover-open .close")
        frame.wait_for_selector(".card:popover-open", state="detached")
        assert frame.url.startswith("blob:") and frame.is_visible("#students")
