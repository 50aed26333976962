import sqlite3
from contextlib import closing
from datetime import UTC, datetime, timedelta

import pytest
from nbgrader.api import Gradebook

from coursekit.errors import CoursekitError
from coursekit.grading.storage.gradebook.cells import sync_assignment
from coursekit.grading.storage.gradebook.database import execute_sql
from coursekit.grading.storage.gradebook.edits import MarkEdit, save_edit
from coursekit.grading.storage.gradebook.history import (
    ChangeOrigin,
    open_logged_transaction,
    read_mark_history,
    read_markers,
)
from coursekit.grading.storage.gradebook.marks import read_marks
from tests.grading.formgrader.helpers import get_submission_id
from tests.grading.helpers import HW1, edit_source, save_manual_mark
from tests.grading.reports.helpers import store_graded_submission


@pytest.fixture
def list_changes(course, hw1_notebook, monkeypatch):
    """Grades ana, and lists the changes that follow."""
    monkeypatch.setenv("JUPYTERHUB_USER", "instructor")
    store_graded_submission(course, "ana", hw1_notebook())
    initial_count = len(read_mark_history(course, "ana"))
    return lambda: [
        (c.cell, c.field, c.old_value, c.new_value, c.author, c.source)
        for c in read_mark_history(course, "ana")[initial_count:]
    ]


def test_a_regrade_logs_only_the_marks_that_changed(course, hw1_notebook, list_changes):
    points = read_marks(course, HW1)["ana"][HW1, "numeric"].auto
    store_graded_submission(course, "ana", hw1_notebook(), failing=["numeric"])
    assert list_changes() == [("numeric", "automatic", points, 0, "instructor", "grade")]
    timestamp = read_mark_history(course, "ana", HW1)[-1].timestamp
    assert abs(datetime.now(UTC) - timestamp) < timedelta(minutes=30)
    assert read_mark_history(course, "ana", "hw2") == read_mark_history(course, "ben") == []


def test_formgrader_logs_the_marker_and_the_reason(course, list_changes):
    edit = MarkEdit(get_submission_id(course, "ana"), "remedy", "points", "2", None, "", "Appeal")
    save_edit(course, edit, "Mia")
    assert list_changes() == [("remedy", "manual", None, 2, "Mia", "formgrader")]
    assert read_mark_history(course, "ana")[-1].reason == "Appeal"
    assert read_markers(course, HW1) == {("ana", (HW1, "remedy")): "Mia"}


def test_changes_by_stock_nbgrader_are_logged(course, list_changes):
    save_manual_mark(course, "ana", "remedy", 1)
    save_manual_mark(course, "ana", "remedy", 2.5)
    with Gradebook(course.db_url, course.course_id) as gradebook:
        gradebook.find_grade("remedy", HW1, HW1, "ana").extra_credit = 1
        gradebook.db.commit()
        gradebook.remove_student("ana")
    changes = [change[1:] for change in list_changes() if change[0] == "remedy"]
    assert changes[:3] == [
        ("manual", None, 1, "", "nbgrader"),
        ("manual", 1, 2.5, "", "nbgrader"),
        ("extra credit", None, 1, "", "nbgrader"),
    ]
    assert {change[:3] for change in changes[3:]} == {
        ("manual", 2.5, None),
        ("extra credit", 1, None),
    }


def test_a_lower_maximum_is_logged_for_the_marks_that_it_caps(course, list_changes):
    save_manual_mark(course, "ana", "remedy", 3)
    save_manual_mark(course, "ana", "trust", 1)
    for name in ("remedy", "trust"):
        edit_source(course, lambda _, cells, n=name: cells[n].metadata.nbgrader.update(points=2))
    sync_assignment(course, HW1)
    assert list_changes()[2:] == [("remedy", "maximum", 3, 2, "instructor", "source")]


def test_a_failed_transaction_leaves_no_entry_and_no_author(course, list_changes):
    with pytest.raises(KeyError), open_logged_transaction(course, ChangeOrigin("mark")) as db:
        execute_sql(db, "UPDATE grade SET manual_score = 1")
        raise KeyError
    save_manual_mark(course, "ana", "remedy", 2)
    assert list_changes() == [("remedy", "manual", None, 2, "", "nbgrader")]


def test_a_newer_schema_is_refused(course):
    with closing(sqlite3.connect(course.gradebook_path)) as db, db:
        db.execute("UPDATE coursekit_version SET version = 99")
    with pytest.raises(CoursekitError, match="99"):
        read_mark_history(course, "ana")
