"""`explain`, the feedback pages and the report give the marks of the export."""

import pytest
from typer.testing import CliRunner

from coursekit.cli import app
from coursekit.errors import InputError
from coursekit.grading.commands.explain import explain_student
from coursekit.grading.reports.feedback import write_feedback
from coursekit.grading.reports.report import write_report
from tests.grading.helpers import HW1, save_manual_mark
from tests.grading.lms.helpers import SETTINGS, CourseDriver, create_notebook
from tests.grading.reports.helpers import SCRIPT, extract_numbers, parse_html


@pytest.fixture
def driver(tmp_path):
    """li1 and absent are a group, two days late, with one slip day each."""
    driver = CourseDriver.copy_graded_course(tmp_path)
    files = {"s_102_1020_hw1.ipynb": create_notebook(answer="My answer.")}
    driver.collect(files, groups="Owls: li1, absent")
    driver.write_settings(
        SETTINGS.replace("[late]", "[total]\ndrop_lowest = 1\n[late]\nslip_days = 1")
        + f'void = ["why"]\nadjustments.absent = {{points = -2, reason = "{SCRIPT}"}}'
    )
    return driver


def test_pages_agree_with_the_export(driver):
    finals = driver.export_columns("final")
    assert (finals["li1"], finals["li2"], finals["absent"]) == (["7.2"], ["8"], ["5.2"])
    pages = {s: parse_html(path) for s, path in write_feedback(driver.course, HW1).items()}
    for student in ("li1", "absent"):
        assert [b.text for b in pages[student].select("#summary .box b")] == finals[student]
    assert "1 slip day" in pages["li2"].select_one("#late").text
    assert pages["open"].select_one(".headline").text == "8 of 8 points"
    assert pages["open"].select(".void") and not pages["open"].select("#pending")
    assert [student for student, page in pages.items() if SCRIPT in page.text] == ["absent"]
    rows = parse_html(write_report(driver.course, HW1)).select("#students .final .right")
    assert [row.text for row in rows] == ["final 7.2", "final 5.2", "final 8"]


def test_page_rounds_and_scales_as_the_export(driver):
    driver.write_settings(SETTINGS + 'out_of = 5\nadjustments.zoe = {points = -0.25, reason = "x"}')
    assert driver.export_columns("final")["zoe"] == ["4.63"]
    page = parse_html(write_feedback(driver.course, HW1, ["zoe"])["zoe"])
    assert extract_numbers(page.select_one("#adjustment")) == [0.25, 9.25, 4.63, 5]


def test_command_prints_the_arithmetic_and_the_history(driver, monkeypatch):
    monkeypatch.chdir(driver.course.root)
    save_manual_mark(driver.course, "li1", "test", 7)
    output = CliRunner().invoke(app, ["explain", "Abe Sent"], catch_exceptions=False).output
    assert driver.export_columns("total %")["absent"] == ["53.75"]
    values = ["Owls", "7 / 8", "void", "-0.7", "-2", "4.3 / 8", "dropped", "53.75%", "1 of 1"]
    assert [value for value in values if value not in output] == []
    change = explain_student(driver.course, "absent").assignments[0].history[-1]
    assert (change.cell, change.old_value, change.new_value) == ("test", 8, 7)
    assert "test, manual" in output


@pytest.mark.parametrize(("text", "named_value"), [("zoey", "'zoe'"), ("李雷", "li1 or li2")])
def test_uncertain_student_is_refused(driver, text, named_value):
    with pytest.raises(InputError, match=named_value):
        explain_student(driver.course, text)
