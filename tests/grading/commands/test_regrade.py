import nbformat
import pytest

from coursekit.grading.commands.mark import mark_answer
from coursekit.grading.commands.verify import verify_assignments
from coursekit.grading.storage.gradebook.history import read_mark_history
from tests.grading.harness import WRONG, create_test, create_written_question
from tests.grading.helpers import KERNEL_METADATA, run_command, write_files


def create_guide(points):
    rubric = f"- [{points}] Says why {{#why}}\n- [2] Says more"
    text = f"Why?\n=== BEGIN MARK SCHEME ===\n{rubric}\n=== END MARK SCHEME ==="
    return nbformat.v4.new_markdown_cell(text)


def read_course_files(course):
    paths = (path for path in course.root.rglob("*") if ".coursekit" not in path.parts)
    return {path: path.read_bytes() for path in paths if path.is_file()}


@pytest.mark.slow
def test_a_dry_run_lists_what_the_regrade_then_changes(create_harness):
    question = create_written_question()
    harness = create_harness({"t": "assert double(1) == 2"}, create_guide(1), question)
    harness.submit_answers(ana="def double(x): return 2", ben=WRONG, cem="def double(x): return 0")
    assert harness.grade_class().total_changes == []
    mark_answer(harness.course, "ps1", "ben", "why", ["why"], marker="Mia")
    harness.write_cells({"t": "assert double(3) == 6"}, create_guide(0.5), question)

    files = read_course_files(harness.course)
    output = run_command(
        "coursekit", "grade", "ps1", "--dry-run", "--no-sandbox", cwd=harness.course.root
    )
    assert read_course_files(harness.course) == files
    assert output.index("ben: 1 -> 3.5") < output.index("ana: 3 -> 0") and "cem" not in output

    changes = harness.grade_class(reason="Wrong test").total_changes
    assert [(c.student, c.old_total, c.new_total, c.cells) for c in changes] == [
        ("ana", 3, 0, {"t": (3, 0)}),
        ("ben", 1, 3.5, {"t": (0, 3), "why": (1, 0.5)}),
    ]
    assert [harness.get_marks("ben")[cell].score for cell in ("t", "why")] == [3, 0.5]
    history = read_mark_history(harness.course, "ben")[-2:]
    assert [(c.cell, c.reason) for c in history] == [("why", "Wrong test"), ("t", "Wrong test")]

    harness.write_cells({"t": "assert double(3) == 6"}, create_guide(2), question)
    summary = harness.grade_class()
    assert (summary.graded, [c.new_total for c in summary.total_changes]) == ([], [5])

    harness.write_cells({"t": "assert False"}, create_guide(2), question)  # held, so not a zero
    assert [c.new_total for c in harness.grade_class(dry_run=True).total_changes] == [None] * 3


def test_messages_keep_equal_cell_ids_of_two_notebooks_apart(create_harness):
    harness = create_harness({"bad": "assert 1 / 0", "free": "pass"})
    cells = [create_test("bad", "assert unknown_name"), create_test("free", "pass", points=1)]
    second = nbformat.v4.new_notebook(cells=cells, metadata=KERNEL_METADATA)
    write_files(harness.source_directory, {"ps2.ipynb": second})
    harness.submit_work("ana", {f"{n}.ipynb": harness.create_notebook(n) for n in ("ps1", "ps2")})
    for outcome in (harness.grade_class(), *verify_assignments(harness.course)):
        assert outcome.blank_passes == {"ps1/free": 3, "ps2/free": 1}
        assert "ZeroDivisionError" in outcome.model_failures["ps1/bad"]
        assert "NameError" in outcome.model_failures["ps2/bad"]
    assert {"ps1/bad", "ps2/bad"} <= {cell for cell, _ in harness.summary.held}


def test_void_cells_are_in_no_listed_total(create_harness):
    harness = create_harness({"t": "assert double(1) == 2", "u": "assert double(1) == 2"})
    harness.submit_answers(ana="def double(x): return 2")
    harness.grade_class()
    write_files(harness.course.root, {"course.toml": 'assignments.ps1.void = ["u"]'})
    harness.submit_answers(ana="def double(x): return 0")
    (change,) = harness.grade_class().total_changes
    assert (change.old_total, change.new_total, change.cells) == (3, 0, {"t": (3, 0)})
