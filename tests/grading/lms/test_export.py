"""Each assignment has 8 automatic and 2 written points."""

import shutil
from pathlib import Path

import pytest
from nbgrader.api import Gradebook

from coursekit.errors import InputError
from coursekit.grading.lms.adapters.moodle import GRADE_MODIFIED_TIME
from coursekit.grading.lms.export import export_marks
from tests.grading.helpers import HW1, save_manual_mark
from tests.grading.lms.helpers import (
    BLACKBOARD,
    CANVAS,
    HW2,
    MOODLE,
    SETTINGS,
    find_notes,
    list_notes,
)

EMPTY_CANVAS = CANVAS.format("", "", "")
TOTAL_TEMPLATE = """Student,ID,SIS Login ID,HW1 (1),{} (2),Course total (3)
Points Possible,,,10,10,100
"O'Brien, Zoë",101,zoe,,,
李雷,103,li2,,{},
"""


@pytest.mark.parametrize("lms_format", ["csv", "canvas"])
def test_name_is_never_a_formula(graded_driver, lms_format):
    roster = "username,name\nzoe,@SUM(A1)\nli1,Li;=1+1\nli2,-2+3"
    graded_driver.collect(graded_driver.directory / "canvas.zip", roster=roster)
    cells = {cell for row in graded_driver.export(lms_format=lms_format).rows for cell in row}
    assert {"'=1+1", "'@SUM(A1)", "Li;'=1+1", "'-2+3"} <= cells


def test_worksheet_gives_the_times_that_collect_did_not_get(graded_driver):
    course = graded_driver.course
    shutil.rmtree(course.root / "attempts")
    (course.get_submitted_directory("zoe", HW2) / "timestamp.txt").unlink()
    assert graded_driver.export(MOODLE["en"].format("", "-")).rows[1][4] == "90"


@pytest.mark.parametrize(
    ("text", "cells", "encoding"),
    [
        (CANVAS, ("95", "90", "80"), "utf-8"),
        (CANVAS, ("95", "90", "80"), "utf-8-sig"),
        (CANVAS.replace("Points Possible", "Mögliche Punkte"), ("95", "90", "80"), "utf-8"),
        (CANVAS.replace("100.00", '"1,000.00"'), ("950", "900", "800"), "utf-8"),
        (CANVAS.replace("100.00", "0.00"), ("9.5", "9", "8"), "utf-8"),
        (BLACKBOARD, ("19",), "utf-16"),
        (BLACKBOARD.replace("20", "1,250"), ("1187.5",), "utf-16"),
        (MOODLE["en"].replace("100.00", "100.000"), ("90", GRADE_MODIFIED_TIME), "utf-8"),
        (MOODLE["de"].replace("25,00", "25,000"), ('"22,5"', GRADE_MODIFIED_TIME), "utf-8"),
        (MOODLE["en"], ("90", GRADE_MODIFIED_TIME), "utf-8"),
        (MOODLE["de"], ('"22,5"', GRADE_MODIFIED_TIME), "utf-8"),
        ("username;HW1\nzoe;{}\n", ("9,5",), "utf-8"),
    ],
    ids=lambda value: str(value)[:12],
)
def test_template_changes_only_in_its_marks(graded_driver, tmp_path, text, cells, encoding):
    template = graded_driver.write_file("t.csv", text.format("", "", ""), encoding=encoding)
    result = export_marks(graded_driver.course, tmp_path / "out.csv", template=template)
    assert result.path.read_bytes() == text.format(*cells).encode(encoding)


def test_template_in_a_code_page_needs_its_encoding(graded_driver, tmp_path):
    text = "username,name,HW1\nzoe,Łukasz Wałęsa,{}\n"
    template = graded_driver.write_file("t.csv", text.format(""), encoding="cp1250")
    arguments = graded_driver.course, tmp_path / "out.csv"
    with pytest.raises(InputError, match=r"t\.csv, line 2.*--encoding"):
        export_marks(*arguments, template=template)
    result = export_marks(*arguments, template=template, encoding="cp1250")
    assert result.path.read_bytes() == text.format("9.5").encode("cp1250")


@pytest.mark.parametrize("excused_value", ["EX", "ex", "N/A"])
def test_excused_cell_is_not_filled(graded_driver, excused_value):
    result = graded_driver.export(CANVAS.format(excused_value, "10", ""))
    assert [row[6] for row in result.rows[3:7]] == [excused_value, "90", "80", "55"]
    assert find_notes(result, "t.csv") == ["=1+1 (sum): 0 of 10", HW2]
    assert "李雷 (li2): 10 by 90" in list_notes(result)


@pytest.mark.parametrize(
    ("heading", "cell", "total"),
    [("HW2", "EX", "90"), ("HW2", "N/A", "90"), ("HW2", "", "67.5"), ("Second", "EX", "")],
)
def test_total_omits_an_excused_assignment(graded_driver, heading, cell, total):
    result = graded_driver.export(TOTAL_TEMPLATE.format(heading, cell), course_total=True)
    assert [row[5] for row in result.rows[2:]] == ["93.75", total]
    assert bool(find_notes(result, "lms_column")) == (total == "")


def test_exemption_on_a_collected_roster_applies_without_a_template(graded_driver):
    roster = TOTAL_TEMPLATE.format("HW2", "EX")
    graded_driver.collect(graded_driver.directory / "canvas.zip", roster=roster)
    columns = graded_driver.export_columns("status", "total %", assignment=HW2)
    assert columns["li2"] == ["not submitted; excused", "90"]
    assert graded_driver.export(lms_format="canvas").rows[3][3:] == ["li2", "", "9", "EX"]


def test_rows_with_only_the_same_name_are_not_filled(graded_driver):
    result = graded_driver.export("name,HW1\nZoë O'Brien,\nZoë O'Brien,\n=1+1,\n李雷,\n")
    assert [row[1] for row in result.rows[1:]] == ["", "", "0", ""]


def test_moodle_mark_is_capped_at_the_maximum(graded_driver):
    with Gradebook(graded_driver.course.db_url) as gradebook:
        gradebook.find_grade("why", HW2, HW2, "zoe").extra_credit = 5
        gradebook.db.commit()
    result = graded_driver.export(MOODLE["en"].format("", "-"))
    assert result.rows[1][4] == "100" and "Zoë O'Brien (zoe): 135" in list_notes(result)


def test_column_option_names_another_heading(graded_driver):
    template = EMPTY_CANVAS.replace("Homework 1", "HW1 quiz")
    with pytest.raises(InputError, match="--column"):
        graded_driver.export(template)
    assert graded_driver.export(template, assignments=["hw1"], column="HW1 quiz").rows[3][6] == "95"


@pytest.mark.parametrize(
    ("options", "named_value"),
    [
        ({"column": "Quiz"}, HW2),
        ({"lms_format": "sakai"}, "sakai"),
        ({"lms_format": "nbgrader"}, "nbgrader"),
        ({"lms_format": "moodle", "template": EMPTY_CANVAS}, "Canvas"),
        ({"assignments": ["hw1", "hw2"], "template": EMPTY_CANVAS}, HW2),
    ],
)
def test_inconsistent_options_are_refused(graded_driver, options, named_value):
    with pytest.raises(InputError, match=named_value):
        graded_driver.export(**options)
    assert not (graded_driver.directory / "out.csv").exists()


def test_two_assignments_cannot_share_a_column(graded_driver):
    graded_driver.write_settings(SETTINGS.replace("weight = 1", 'lms_column = "Homework 1"'))
    with pytest.raises(InputError, match="lms_column"):
        graded_driver.export(EMPTY_CANVAS)


def test_template_is_not_overwritten(graded_driver):
    template = graded_driver.write_file("t.csv", EMPTY_CANVAS)
    with pytest.raises(InputError, match=r"t\.csv"):
        export_marks(graded_driver.course, template, template=template)


@pytest.mark.parametrize("template", [None, EMPTY_CANVAS])
def test_write_error_leaves_the_previous_file(graded_driver, monkeypatch, template):
    previous_content = graded_driver.export(template).path.read_bytes()
    save_manual_mark(graded_driver.course, "zoe", "why", 0)
    template = template and graded_driver.directory / "t.csv"
    write_bytes = Path.write_bytes

    def write_partially(path, content):
        write_bytes(path, content[:10])
        raise OSError("No space left on device")

    monkeypatch.setattr(Path, "write_bytes", write_partially)
    output = graded_driver.directory / "out.csv"
    with pytest.raises(OSError):
        export_marks(graded_driver.course, output, assignments=[HW1], template=template)
    assert output.read_bytes() == previous_content
