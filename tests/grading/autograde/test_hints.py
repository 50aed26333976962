"""Diagnosis during grading: its hints reach the feedback, and it changes nothing else."""

import pytest
from bs4 import BeautifulSoup

from coursekit.grading.autograde import run
from coursekit.grading.autograde.first_cause import find_first_cause
from coursekit.grading.execution.protocol.messages import CellError
from tests.grading.harness import GradingHarness, hide
from tests.grading.helpers import edit_source, insert_code_cells

SLIP = """calls = []
def type_shares(types):
    calls.append(1)
    count = sum(types != "X")
    return {t: 100 * sum(types == t) // count for t in "SBRO"}"""
LATER_CELL = (
    "def recall_per_type(types, predicted_minority):\n    pass\nprint('calls:', len(calls))"
)


@pytest.fixture(scope="module")
def harness(new_course, hw1_notebook):
    harness = GradingHarness(new_course())
    harness.submit_work("slip", hw1_notebook(type_shares=SLIP, recall_per_type=LATER_CELL))
    harness.submit_work("syntax", hw1_notebook(type_shares="def type_shares(types)\n    pass"))
    notebook = hw1_notebook(type_shares="def type_shares(types):\n    return Counter(types)")
    harness.submit_work(
        "import", insert_code_cells(notebook, "from collections import Countr, Counter")
    )
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(run, "DIAGNOSIS_SECONDS", 30)
        harness.grade_class(jobs=1)
    return harness


def read_feedback_text(harness, student):
    return BeautifulSoup(harness.read_feedback(student), "html.parser").get_text()


def test_feedback_quotes_the_line_that_an_edit_repairs(harness):
    assert "line 5, in type_shares" in read_feedback_text(harness, "slip")


def test_later_cell_sees_no_call_of_the_diagnosis(harness):
    (output,) = harness.get_outputs("slip", "def recall_per_type")
    assert int(output.text.split()[1]) <= 3  # up to the first failing case


@pytest.mark.parametrize(
    ("student", "fragments"),
    [("syntax", ["SyntaxError", "line 1"]), ("import", ["ImportError", "Countr"])],
)
def test_failed_test_names_the_first_cause(harness, student, fragments):
    cell = next(cell for cell in harness.get_result(student).cells if cell.name == "shares")
    text = cell.error or cell.verdicts[0].hint
    assert all(fragment in text for fragment in fragments)
    assert text.replace("`", "") in read_feedback_text(harness, student)


def test_first_cause_follows_a_chain_of_undefined_names():
    cells = [
        ("import nump as np", CellError("ModuleNotFoundError", "nump")),
        ("other = 1 / 0", CellError("ZeroDivisionError", "")),
        ("ONE = np.ones(1)\ndef f(): pass", CellError("NameError", "", undefined_name="np")),
    ]
    cause = find_first_cause([CellError("NameError", "", undefined_name="f")], cells)
    assert "nump" in cause.text
    assert "ModuleNotFoundError" in cause.safe_text
    assert "nump" not in cause.safe_text
    assert not find_first_cause([CellError("NameError", "", undefined_name="g")], cells)


@pytest.mark.slow
def test_hint_after_a_hidden_test_holds_no_text_of_the_submission(course, hw1_notebook):
    def add_hidden_test(_, cells):
        cells["numeric"].source += "\n" + hide("assert True")

    edit_source(course, add_hidden_test)
    harness = GradingHarness(course)
    source = "def type_shares(types):\n    return {}['sec' + 'ret']"
    harness.submit_work("leak", hw1_notebook(type_shares=source))
    harness.grade_class(jobs=1)
    cell = next(cell for cell in harness.get_result("leak").cells if cell.name == "shares")
    assert "'secret'" in cell.verdicts[0].hint
    assert "'secret'" not in read_feedback_text(harness, "leak")


@pytest.mark.slow
def test_edits_are_tried_in_each_sandbox(course, hw1_notebook, sandbox_backend):
    harness = GradingHarness(course)
    harness.submit_work("slip", hw1_notebook(type_shares=SLIP))
    harness.grade_class(jobs=1, sandbox=sandbox_backend)
    assert "line 5, in type_shares" in read_feedback_text(harness, "slip")
