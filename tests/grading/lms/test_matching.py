import pytest

from coursekit.grading.common.notes import Notes
from coursekit.grading.course.student import Student
from coursekit.grading.course.students import Students
from coursekit.grading.lms.downloads import Sender, Upload
from coursekit.grading.lms.matching import SenderMatcher, enroll_students
from coursekit.grading.lms.roster import Roster, RosterRow
from tests.grading.lms.helpers import NOTEBOOK, list_notes


def create_students():
    return Students(
        [
            Student("ada", "Ada King", "A", {"login": "ada", "email": "a@x.edu", "number": "7"}),
            Student("bo", "Bo Ek", "", {"login": "bo", "canvas": "104"}),
            Student("l1", "Li Lei", "", {"login": "l1", "canvas": "1"}),
            Student("l2", "Li Lei", "", {"login": "l2"}),
            Student("55", "Cy Young", "", {"login": "55"}),
            Student("Di_Wu", "Di Wu", "", {"folder": "Di Wu"}),
        ]
    )


def create_canvas_sender(user, name):
    return Sender("canvas", user, name, has_joined_name=True)


def create_directory_sender(name):
    return Sender("folder", name, name)


@pytest.mark.parametrize(
    ("senders", "expected_ids", "name_match_count"),
    [
        ([create_directory_sender("A@x.edu")], ["ada"], 0),
        ([create_directory_sender("7")], ["ada"], 0),
        ([create_directory_sender("104")], ["bo"], 0),
        ([create_directory_sender("Ek, Bo")], ["bo"], 1),
        ([create_directory_sender("Li Lei")], ["Li_Lei"], 0),
        ([create_directory_sender("Wu Di")], ["Wu_Di"], 0),
        ([create_directory_sender("ekbo")], ["ekbo"], 0),
        ([create_directory_sender("ada"), create_directory_sender("7")], ["ada", "7"], 0),
        ([Sender("login", "ADA"), Sender("login", "new")], ["ada", "new"], 0),
        ([create_canvas_sender("55", "youngcy")], ["55"], 0),
        ([create_canvas_sender("55", "smithjo")], ["55_2"], 0),
        ([create_canvas_sender("7", "smithjo")], ["7"], 0),
        ([create_canvas_sender("7", "kingada")], ["ada"], 0),
        ([create_canvas_sender("8", "king_ada")], ["ada"], 1),
        ([create_canvas_sender("8", "wudi")], ["Di_Wu"], 1),
        ([create_canvas_sender("8", "ekbo")], ["8"], 0),
        ([create_canvas_sender("8", "lilei")], ["l2"], 1),
        ([create_canvas_sender("8", "")], ["8"], 0),
        ([create_canvas_sender(user, "kingada") for user in "89"], ["8", "9"], 0),
        ([Sender("moodle:hw", "104", "Jo Smith")], ["104"], 0),
        ([Sender("moodle:hw", "55", "")], ["55_2"], 0),
        ([Sender("email", "other@x.edu", "Ada King")], ["other@x.edu"], 0),
        ([Sender("email", "other@x.edu", "Bo Ek")], ["bo"], 1),
        ([Sender("login", "ada2", "Ada King")], ["ada2"], 0),
    ],
)
def test_sender_matching(senders, expected_ids, name_match_count):
    notes = Notes()
    matcher = SenderMatcher(create_students(), list(map(Upload, senders)), set(), notes)
    assert [matcher.matches[sender].id for sender in senders] == expected_ids
    assert sum(map(len, notes.values())) == name_match_count


def test_record_with_a_submission_is_preferred():
    students = Students(Student(name, identifiers={"canvas": "1"}) for name in "abc")
    sender = create_canvas_sender("1", "x")
    assert SenderMatcher(students, [Upload(sender)], {"b"}, Notes()).matches[sender].id == "b"


@pytest.mark.parametrize(
    ("rows", "expected_ids"),
    [
        ([("Ada Lovelace", {"email": "A@x.edu"})], [["ada"]]),
        ([("Bo Ek", {"login": "renamed", "canvas": "104"})], [["bo"]]),
        ([("Bo Ek", {"login": "bo", "canvas": "105"})], [["bo_2"]]),
        ([("Jo Smith", {"login": "jo", "email": "a@x.edu"})], [["jo"]]),
        ([("Jo Smith", {"number": "104"})], [["104"]]),
        ([("Bo Ek", {"number": "8"})], [["bo"]]),
        ([("Ada King", {"email": "other@x.edu"})], [["other@x.edu"]]),
        ([("Bo Ek", {"number": "8"}), ("Bo Ek", {"number": "9"})], [["8"], ["9"]]),
        ([("Li Lei", {})], [[]]),
        ([("Li Lei", {}), ("Lei", {"login": "l1"})], [["l2"], ["l1"]]),
        ([("a@x.edu", {}), ("Nobody", {})], [["ada"], []]),
        ([("ada", {"canvas": "9"})], [["9"]]),
        ([("Jo", {"login": "jo"}), ("Jo", {"login": "jo"})], [["jo"], ["jo"]]),
        ([("Jo", {"email": "j@x.edu", "number": "9"})], [["9"]]),
    ],
)
def test_row_matching(rows, expected_ids):
    roster_rows = [RosterRow(i, name, "", ids) for i, (name, ids) in enumerate(rows)]
    roster = Roster("r.csv", None, "plain", {}, roster_rows)
    matches = enroll_students(create_students(), roster, "hw", Notes())
    assert [[student.id for student in records] for records in matches.values()] == expected_ids


def test_directory_names_that_differ_only_in_case_are_two_students(driver):
    for files in ({"Ada": "upper", "ada": "lower"}, {"ada": "lower", "Ada": "upper"}):
        driver.collect({f"{name}/{NOTEBOOK}": text for name, text in files.items()})
    assert driver.read_submission("Ada") == {NOTEBOOK: "upper"}
    assert driver.read_submission("ada_2") == {NOTEBOOK: "lower"}


def test_row_matched_by_name_is_listed(driver):
    driver.collect({"Ada King_1_assignsubmission_file/x.ipynb": ""})
    result = driver.collect({f"ada/{NOTEBOOK}": ""}, roster="username,name\nada,Ada King")
    assert list(result.submissions) == ["1"] and "Ada King (1)" in list_notes(result)[0]


def test_named_upload_stores_no_link():
    sender = create_canvas_sender("104", "ekbo")
    uploads = [Upload(sender, link=("attachment:hw", "5"))]
    student = SenderMatcher(create_students(), uploads, set(), Notes()).matches[sender]
    assert student.identifiers == {"login": "bo", "canvas": "104"}
