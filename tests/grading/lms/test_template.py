import pytest

from coursekit.errors import InputError
from coursekit.grading.course.settings import Settings
from coursekit.grading.lms.adapters.protocol import MarkColumn
from coursekit.grading.lms.adapters.registry import read_roster
from coursekit.grading.lms.template import describe_column, find_mark_column

ASSIGNMENTS = ["ps_1", "ps_1_2", "hw1_typology", "hw2_vdbc", "hw2_resit", "project_final"]


@pytest.fixture
def find_heading(driver):
    def find_in_headings(column, *headings):
        text = f"Student,ID,SIS Login ID,{','.join(headings)}\nAda,1,ada{',' * len(headings)}"
        roster = read_roster(driver.write_file("t.csv", text), Settings())
        index = find_mark_column(roster, column)
        return index and roster.sheet.names[index]

    return find_in_headings


@pytest.mark.parametrize(
    ("assignment", "heading", "is_match"),
    [
        ("ps_1", "PS 1 (7)", True),
        ("ps_1", "ps01", True),
        ("ps_1", "PS 1 （7）", True),
        ("ps_1", "PS 10", False),
        ("ps_1", "PS 11", False),
        ("ps_1", "PS 1.0", False),
        ("ps_1", "PS", False),
        ("ps_1", "PS quiz 1", False),
        ("ps_1_2", "PS 12", False),
        ("ps_1_2", "PS 1", False),
        ("ps_1_2", "PS 1.2", True),
        ("hw1_typology", "HW1", True),
        ("hw1_typology", "Homework 1: Typology (9)", True),
        ("hw1_typology", "Homework 1: Typology quiz", False),
        ("hw1_typology", "HW 10", False),
        ("hw2_resit", "HW2", False),
        ("project_final", "Project", False),
    ],
)
def test_heading_must_spell_the_assignment(find_heading, assignment, heading, is_match):
    column = describe_column(assignment, ASSIGNMENTS, Settings())
    assert find_heading(column, heading) == (heading if is_match else None)


def test_title_is_compared_number_by_number(find_heading):
    assert find_heading(MarkColumn("hw1", "hw1", "Lab 1.1"), "Lab 11", "HW1") is None


def test_two_matching_columns_need_the_full_heading(find_heading):
    headings = "HW1 (1)", "Homework 1 (2)"
    with pytest.raises(InputError, match="--column"):
        find_heading(MarkColumn("hw1", "hw1"), *headings)
    assert find_heading(MarkColumn("hw1", "hw1", "HW1 (1)"), *headings) == "HW1 (1)"
