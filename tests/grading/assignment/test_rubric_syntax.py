import pytest
from msgspec.structs import replace

from coursekit._utils.paths import ASSIGNMENTS_DIRECTORY
from coursekit.grading.assignment.loader import load_assignment
from coursekit.grading.assignment.preprocess import preprocess_assignment
from coursekit.grading.assignment.rubric_syntax import (
    GuideItem,
    RubricError,
    parse_guide,
    validate_rubrics,
)
from coursekit.grading.commands.init import list_built_in_assignments
from coursekit.grading.commands.verify import verify_assignments
from coursekit.grading.release import release_assignment
from tests.grading.helpers import HW1, edit_source


@pytest.fixture(scope="module")
def parse_text(new_course):
    """Validates and parses a guide for a question of 3 points."""
    assignment = load_assignment(new_course(), HW1)
    template = next(cell for cell in assignment.graded_cells if cell.name == "remedy")

    def parse_valid_guide(text):
        cell = replace(template, marking_guide=text)
        notebook = replace(assignment.notebooks[0], cells=(cell,))
        validate_rubrics(replace(assignment, notebooks=(notebook,)))
        return parse_guide(cell)

    return parse_valid_guide


@pytest.mark.parametrize(
    "line",
    [
        "- [0.5] Names the cause {#why}",
        "* [ +0,5 ]: Names the cause  { #Why }",
        "2. [½ point] {#why} Names the cause",
        "# - [1/2 pt] Names the\n#   cause {#why}",
        "  -[.5 Marks] Names the\r\n    cause {#why}",
        "-\N{NO-BREAK SPACE}\\[0.5\\] Names the cause {#why}",
    ],
)
def test_spellings_of_an_item_are_equivalent(parse_text, line):
    guide = parse_text(f"Be kind.\n{line}\nSecret note.\n- [2.5] Rest\n  - Nested note.")
    assert guide.items == [GuideItem("Names the cause", 0.5, "why"), GuideItem("Rest", 2.5)]
    assert guide.prose == "Be kind.\nSecret note.\n  - Nested note."


@pytest.mark.parametrize(
    "text", ["", "- 1 point: the cause\n- [x] done", "[1] Smith", "- [1](https://example.org) link"]
)
def test_a_prose_guide_has_no_items(parse_text, text):
    guide = parse_text(text)
    assert (guide.items, guide.prose) == ([], text)


@pytest.mark.parametrize(
    ("text", "named"),
    [
        ("- [3] A\n- [1..5] B", "1..5"),
        ("- [3] A\n- [1½] B", "1½"),
        ("- [3] A\n- [1/0] B", "1/0"),
        ("- [3] A\n[1] No bullet", "No bullet"),
        ("- [3] A\n- [1]", "2"),
        ("- [2] Same\n- [1] same.", "same"),
        ("- [2] A {#twice}\n- [1] B {#twice}", "twice"),
        ("- [1] A\n- [1.5] B\n- [-1] C", "2.5"),
        ("- [30] A", "30"),
    ],
)
def test_an_invalid_rubric_is_refused(parse_text, text, named):
    with pytest.raises(RubricError) as error:
        parse_text(text)
    assert error.value.cell == (HW1, "remedy") and named in str(error.value)


def test_release_and_verify_validate_rubrics(course):
    edit_source(course, lambda _, cells: cells["trust"].metadata.nbgrader.update(points=5))
    with pytest.raises(RubricError, match="trust"):
        release_assignment(course, HW1)
    with pytest.raises(RubricError, match="trust"):
        list(verify_assignments(course))


@pytest.mark.parametrize("name", list_built_in_assignments())
def test_each_built_in_question_has_a_labelled_rubric_worth_its_points(name):
    assignment = preprocess_assignment(name, ASSIGNMENTS_DIRECTORY / name).assignment
    for cell in (cell for cell in assignment.graded_cells if cell.is_manually_graded):
        items = parse_guide(cell).items
        assert sum(max(item.points, 0) for item in items) == cell.max_points
        assert len(items) <= 9 and all(item.label for item in items)
        assert not any(item.text in assignment.student_text for item in items)
