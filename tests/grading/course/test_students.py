import pytest
from nbgrader.api import Gradebook

from coursekit.grading.course.layout import Course
from coursekit.grading.course.student import Student
from coursekit.grading.course.students import Students, load_students


@pytest.mark.parametrize(
    ("preferred_id", "student_id"),
    [("../Zoë O'B", "Zoë_O_B"), ("...", "student"), ("NUL", "student_NUL"), ("ADA", "ADA_3")],
)
def test_new_id_is_unique_and_a_valid_directory_name(preferred_id, student_id):
    students = Students([Student("ada"), Student("ada_2")])
    assert students.add_student(preferred_id).id == student_id


def test_id_has_priority_over_identifiers_and_names():
    students = Students([Student("7"), Student("a", "8", "", {"number": "7"}), Student("8")])
    assert [[s.id for s in students.find_by_text(text)] for text in "78"] == [["7"], ["8"]]


def test_replaced_identifier_no_longer_matches():
    students = Students([Student("a", "Ada", "", {"email": "old@x.edu"})])
    students.update(students["a"], {"email": "new@x.edu"})
    assert students.find_by_text("old@x.edu") == []
    assert students.find_by_text("NEW@x.edu") == students.find_by_text("ada") == [students["a"]]


@pytest.mark.parametrize(
    ("student", "identifiers", "is_match"),
    [
        (Student("104"), {"canvas": "104"}, True),
        (Student("104", "Bo Ek"), {"canvas": "104"}, False),
        (Student("104", identifiers={"email": "e"}), {"canvas": "104"}, False),
        (Student("104", identifiers={"email": "e"}), {"login": "104"}, True),
        (Student("104", identifiers={"moodle:hw": "104"}), {"login": "104"}, False),
        (Student("a", identifiers={"number": "104"}), {"canvas": "104"}, False),
        (Student("a", identifiers={"canvas": "104"}), {"number": "104"}, False),
        (Student("a", identifiers={"canvas": "104"}), {"login": "104"}, True),
        (Student("a", identifiers={"canvas": "104"}), {"other_lms": "104"}, False),
        (Student("a", "Bo Ek", "", {"canvas": "104"}), {"login": "104"}, False),
        (Student("a", "Bo Ek", "", {"number": "104"}), {"login": "104"}, True),
        (Student("a", "", "", {"number": "104", "login": "a"}), {"login": "104"}, False),
        (Student("104", "104", "", {"folder": "104"}), {"canvas": "104"}, True),
    ],
)
def test_matching_across_identifier_kinds(student, identifiers, is_match):
    assert Students([student]).find_records(identifiers, "Ada King") == [student] * is_match


def test_case_matters_only_in_directory_names_and_lms_ids():
    students = Students([Student("a", identifiers={"login": "Ada", "anonymous:hw": "aB3xZ"})])
    assert students.find_by_identifier("login", "ADA") == [students["a"]]
    assert students.find_by_identifier("anonymous:hw", "Ab3Xz") == []


def test_one_differing_lms_id_is_a_conflict():
    student = Student("a", identifiers={"canvas": "1", "moodle:hw": "2"})
    assert student.has_conflict({"canvas": "1", "moodle:hw": "3"})


def test_record_with_a_permanent_identifier_is_not_provisional():
    assert Student("a", identifiers={"moodle:hw": "2"}).is_provisional
    assert not Student("a", identifiers={"moodle:hw": "2", "email": "e"}).is_provisional


def test_all_records_of_a_person_are_listed():
    students = Students(Student(name, identifiers={"canvas": "1"}) for name in "ab")
    assert [record.id for record in students.list_records(students["b"])] == ["b", "a"]


def test_gradebook_adds_students_names_and_addresses(tmp_path):
    course = Course(tmp_path)
    Students([Student("ada"), Student("bo", "Bo Ek")]).save(course)
    with Gradebook(course.db_url) as gradebook:
        gradebook.add_student("ada", first_name="Ada", last_name="King", email="a@x.edu")
        gradebook.add_student("bo", last_name="Other")
        gradebook.add_student("cy", last_name="cy")
    assert list(load_students(course)) == [
        Student("ada", "Ada King", identifiers={"email": "a@x.edu"}),
        Student("bo", "Bo Ek"),
        Student("cy"),
    ]
