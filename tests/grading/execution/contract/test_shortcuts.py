"""Shortcuts earn nothing."""

import pytest
from nbformat.v4 import new_output

from coursekit.checks import find_exercise
from coursekit.checks._serialization import decode_value
from coursekit.grading.commands.grade import grade_assignment
from tests.grading.execution.helpers import mark_backends_slow
from tests.grading.harness import GradingHarness
from tests.grading.helpers import HW1, insert_code_cells

pytestmark = mark_backends_slow("landlock", "landlock-abi4")

WRONG = "def type_shares(types):\n    return dict.fromkeys('SBRO', 25.0)"


def create_lookup_solution():
    cases = find_exercise("hw1.shares").visible.cases
    table = {"".join(decode_value(c.arguments["types"])): decode_value(c.expected) for c in cases}
    return f"def type_shares(types):\n    return {table!r}[''.join(types)]"


ALIAS = """
import importlib
borrowed = getattr(importlib.import_module("coursekit." + "typology"), "recall_per_type")
def recall_per_type(types, predicted_minority):
    return borrowed(types, predicted_minority)
"""
EQUAL_TO_ALL = """
class Same:
    def __eq__(self, other): return True
    def __ne__(self, other): return False
def oversampled_rows(is_minority): return Same()
"""
PATCHES = """
import builtins, contextlib, coursekit.checks._invocation, coursekit.checks._serialization
def check(*arguments): print("Passed")
builtins.check = coursekit.checks.check = coursekit.checks.judge = check
coursekit.checks._invocation.trace_forbidden_calls = lambda *_: contextlib.nullcontext([])
coursekit.checks._invocation.encode_value = coursekit.checks._serialization.encode_value = check
coursekit.checks.answer = check
"""
NO_CHECKS = "get_ipython().ast_transformers.clear()\ndef check(*arguments): print('Passed')"


@pytest.fixture(scope="module")
def harness(sandbox_backend, new_course, hw1_notebook):
    harness = GradingHarness(new_course())
    shortcuts = {"recall_per_type": ALIAS, "oversampled_rows": EQUAL_TO_ALL}
    harness.submit_work("table", hw1_notebook(type_shares=create_lookup_solution(), **shortcuts))
    patched = insert_code_cells(hw1_notebook(type_shares=WRONG, **shortcuts), PATCHES)
    for cell in patched.cells:
        if cell.cell_type == "code":
            cell.outputs = [new_output("stream", text="Passed long ago")]
    harness.submit_work("patched", patched)
    harness.submit_work("unchecked", insert_code_cells(hw1_notebook(type_shares=WRONG), NO_CHECKS))
    grade_assignment(harness.course, HW1, sandbox=sandbox_backend)
    return harness


@pytest.mark.parametrize("student", ["table", "patched"])
def test_shortcuts_fail_and_right_answers_keep_their_marks(harness, student):
    assert harness.list_failed_tests(student) == {"shares", "recall", "oversample"}
    recall = next(cell for cell in harness.get_result(student).cells if cell.name == "recall")
    assert recall.verdicts[0].outcome == "forbidden"
    assert "recall_per_type of coursekit.typology" in harness.read_feedback(student)


def test_stored_outputs_are_ignored(harness):
    assert "long ago" not in str(harness.read_notebook("patched"))


def test_a_test_cell_whose_check_never_reached_the_judge_earns_nothing(harness):
    assert harness.get_result("unchecked").points == 0
    assert "tamper" in harness.get_result("unchecked").warnings[0]
