"""Each assignment has 8 automatic and 2 written points."""

import shutil

import msgspec
import nbformat
import pytest
from nbgrader.api import Gradebook

from coursekit.errors import InputError
from coursekit.grading.course.layout import Course
from coursekit.grading.course.students import edit_students
from coursekit.grading.results import RESULT_FILENAME, load_result, save_result
from coursekit.grading.scoring.final_marks import format_mark
from tests.grading.helpers import HW1, create_cell, edit_source, save_manual_mark
from tests.grading.lms.helpers import (
    HW2,
    NOTEBOOK,
    SETTINGS,
    CourseDriver,
    create_notebook,
    find_notes,
    list_notes,
)


@pytest.fixture
def driver(tmp_path):
    return CourseDriver.copy_graded_course(tmp_path)


def test_marks_with_time_zones_extensions_and_weights(driver):
    assert driver.export_columns(
        "test", "why", "raw", "days late", "penalty", "final", "total %"
    ) == {
        "zoe": ["8", "1.5", "9.5", "0", "0", "9.5", "93.75"],  # 0.75 · 95 + 0.25 · 90
        "li1": ["8", "2", "10", "2", "2", "8", "60"],
        "li2": ["8", "2", "10", "1", "1", "9", "67.5"],
        "sum": ["0", "0", "0", "", "0", "0", "0"],
        "pdf": ["", "", "", "0", "", "", ""],
        "open": ["8", "", "", "0", "", "", ""],
        "absent": ["", "", "", "", "", "", "0"],
    }


def test_statuses_and_notes(driver):
    columns = driver.export_columns("status", "submitted")
    assert columns["zoe"] == ["marked", "2020-02-01 23:00:00+01:00"]
    assert [columns[student][0] for student in ("open", "absent", "sum", "li1")] == [
        "1 answer not marked yet",
        "not submitted",
        "time unknown, on time says Canvas",
        "2 days late",
    ]
    assert columns["pdf"][0].startswith("no mark: ")
    result = driver.export()
    assert [item.split(":")[0] for item in list_notes(result)] == [
        "Olga Open (open)",
        "Pat Doe (pdf)",
    ]
    assert result.penalty_counts == {HW1: 2, HW2: 1}


def test_partial_counts_unmarked_answers_but_not_an_unreadable_submission(driver):
    columns = driver.export_columns("final", partial=True)
    assert (columns["open"], columns["pdf"]) == (["8"], [""])


@pytest.mark.parametrize("partial", [False, True])
@pytest.mark.parametrize(
    ("cell", "reason"), [("test", "Cause."), ("test", None), ("why", "Cause.")]
)
def test_held_cell_gives_no_mark(driver, partial, cell, reason):
    result = load_result(driver.course, "zoe", HW1)
    changes = {"points": None, "hold_reason": reason}
    cells = [msgspec.structs.replace(c, **changes) if c.name == cell else c for c in result.cells]
    save_result(driver.course, msgspec.structs.replace(result, cells=cells))
    with Gradebook(driver.course.db_url) as gradebook:
        grade = gradebook.find_grade(cell, HW1, HW1, "zoe")
        grade.auto_score = grade.manual_score = None
        gradebook.db.commit()
    columns = driver.export_columns("raw", "final", "total %", "status", partial=partial)
    assert columns["zoe"] == ["", "", "", "1 test held"]
    assert any(f"(zoe): {cell}: {reason or ''}" in item for item in list_notes(driver.export()))
    save_manual_mark(driver.course, "zoe", cell, 1)
    assert driver.export_columns("final")["zoe"] == ["2.5" if cell == "test" else "9"]


def test_mark_is_scaled_after_a_penalty_on_the_possible_points(driver):
    driver.write_settings(SETTINGS + 'out_of = 50\nlate.percent_of = "possible"')
    save_manual_mark(driver.course, "li1", "why", 0)
    assert driver.export_columns("penalty", "final", "total %")["li1"] == ["2", "30", "45"]


def test_missing_work_is_pending_until_its_deadline(driver):
    driver.write_settings(SETTINGS + "extensions.absent = 2999-01-01")
    assert driver.export_columns("total %")["absent"] == [""]


def test_time_from_the_exchange_gets_the_late_policy(driver):
    shutil.rmtree(driver.course.root / "attempts")
    (driver.course.root / "students.json").unlink()
    driver.write_settings(SETTINGS.replace("@x.edu", ""))
    times = {"zoe": "2020-02-01 23:00:00.5 UTC", "li1": "2020-02-01 22:59:59 UTC", "li2": "soon"}
    for student, text in times.items():
        driver.write_file(f"course/submitted/{student}/{HW1}/timestamp.txt", text)
    columns = driver.export_columns("final", "status")
    expected = [["8.55", "1 day late"], ["10", "marked"], ["10", "time unknown"]]
    assert [columns[student] for student in times] == expected


def test_due_date_only_in_formgrader_is_listed_and_blocks_a_late_policy(driver):
    with Gradebook(driver.course.db_url) as gradebook:
        gradebook.update_or_create_assignment(HW1, duedate="2020-01-01 00:00:00 UTC")
    assert find_notes(driver.export(), "Formgrader") == []
    driver.write_settings("")
    assert find_notes(driver.export(), "Formgrader") == [HW1]
    driver.write_settings("late.percent_per_day = 10")
    with pytest.raises(InputError, match=f"assignments.{HW1}"):
        driver.export()


def test_late_flag_without_a_time_holds_the_mark(driver):
    driver.collect({"s_LATE_104_1040_hw1.ipynb": driver.read_submission("sum")["hw1.ipynb"]})
    save_manual_mark(driver.course, "sum", "why", 2)
    assert driver.export_columns("raw", "final")["sum"] == ["2", ""]
    assert find_notes(driver.export(), f"{HW1}.submitted") == ["=1+1 (sum)"]
    assert driver.export_columns("final", partial=True)["sum"] == ["2"]
    driver.write_settings(SETTINGS + 'submitted.104 = "2020-02-02 00:01"')
    assert driver.export_columns("raw", "final")["sum"] == ["2", "1.8"]


def test_manual_mark_is_capped_when_the_maximum_is_lowered(driver):
    edit_source(driver.course, lambda _, cells: cells["why"].metadata.nbgrader.update(points=0))
    driver.grade()
    assert driver.export_columns("why", "final", "out of")["zoe"] == ["0", "8", "8"]
    assert "Zoë O'Brien (zoe): why" in list_notes(driver.export())


def test_assignment_without_points_exports_extra_credit_unscaled(driver):
    def remove_points(_, cells):
        for name in ("test", "why"):
            cells[name].metadata.nbgrader.points = 0

    edit_source(driver.course, remove_points)
    driver.grade()
    with Gradebook(driver.course.db_url) as gradebook:
        gradebook.find_grade("why", HW1, HW1, "zoe").extra_credit = 0.5
        gradebook.db.commit()
    assert driver.export_columns("final", "out of", "total %")["zoe"] == ["0.5", "0", "60"]


def test_exemption_on_one_of_a_persons_records_applies(driver):
    with edit_students(driver.course) as students:
        students.update(record := students.add_student("other"), {"canvas": "103"})
        record.update_status(HW2, is_excused=True)
    assert driver.export_columns("total %")["li2"] == ["90"]


def test_footer_test_counts(tmp_path):
    driver = CourseDriver(tmp_path, [HW1])
    test = create_cell("footer_test", "assert x == 1", grade=True, locked=True, points=4)
    driver.write_file(
        "course/footer.ipynb", nbformat.writes(nbformat.v4.new_notebook(cells=[test]))
    )
    config = 'c = get_config()\nc.IncludeHeaderFooter.footer = "footer.ipynb"'
    driver.write_file("course/nbgrader_config.py", config)
    driver.course = Course(driver.course.root)
    driver.collect({f"ada/{NOTEBOOK}": create_notebook()})
    driver.grade()
    assert driver.export_columns("final", "out of", partial=True) == {"ada": ["12", "14"]}


def test_marks_of_stock_nbgrader_count_until_the_points_change(driver):
    (driver.course.get_autograded_directory("zoe", HW1) / RESULT_FILENAME).unlink()
    assert driver.export_columns("final")["zoe"] == ["9.5"]
    edit_source(driver.course, lambda _, cells: cells["test"].metadata.nbgrader.update(points=4))
    assert driver.export_columns("final", partial=True)["zoe"] == [""]


def test_resubmission_has_no_mark_until_it_is_graded(driver):
    notebook = create_notebook(2, "No idea.")
    driver.collect({"s_101_2000_hw1.ipynb": notebook, "s_107_2001_hw1.ipynb": notebook})
    columns = driver.export_columns("final", "status", partial=True)
    assert columns["zoe"] == ["", "changed since grading"]
    assert columns["absent"] == ["", "not graded yet"]
    driver.grade()
    final, status = driver.export_columns("final", "status")["zoe"]
    assert final == "1.5" and status.endswith("answer changed since marking")


def test_person_with_two_submissions_stops_the_export(driver):
    with edit_students(driver.course) as students:
        students.update(students["li2"], students["li1"].identifiers)
    driver.write_settings("")
    with pytest.raises(InputError, match=r"li1.*li2"):
        driver.export()
    shutil.rmtree(driver.course.get_submitted_directory("li1", HW1))
    assert driver.export_columns("submitted", "final")["li1"] == ["2020-02-03 08:00:00+00:00", "10"]


def test_misplaced_work_and_refused_files_are_listed(driver):
    paths = ["submitted/ann.ipynb", "submitted/bob/hw1", "submitted/cy/hw1.ipynb"]
    for name in ("ann.ipynb", "bob/hw1/hw1.ipynb", "cy/hw1.ipynb"):
        driver.write_file(f"course/submitted/{name}", create_notebook())
    driver.collect({"s_101_2000_x.ipynb": "", "s_101_2001_x/../y.py": ""}, HW2)
    notes = list_notes(driver.export())
    assert set(paths) < set(notes) and any("../y.py" in item for item in notes)


@pytest.mark.parametrize(
    ("value", "text"),
    [(None, ""), (100.0, "100"), (2.675, "2.68"), (0.125, "0.13"), (0.1249, "0.12"), (-0.0, "0")],
)
def test_mark_is_rounded_half_up(value, text):
    assert format_mark(value) == text
