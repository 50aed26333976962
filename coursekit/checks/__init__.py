"""Checks of students' code, and the declarations that they come from.

A student needs only :func:`check`. An instructor declares an :class:`Exercise`, which a seed turns
into :class:`Cases`. The :func:`judge` compares those with what :func:`answer` returns. Only plain
data passes between the two, so they can run in different processes.
"""

from coursekit._utils.check_calls import check_names
from coursekit.checks._cases import Case, Cases
from coursekit.checks._check import CheckFailed, check
from coursekit.checks._comparators.close import Close
from coursekit.checks._comparators.score import Score
from coursekit.checks._exercise import Exercise, Mistake
from coursekit.checks._judge import DIAGNOSIS_SECONDS, NoAnswer, judge
from coursekit.checks._probe import answer
from coursekit.checks._probe.history import is_defined_in
from coursekit.checks._progress import OUTLINE_FILENAME, Outline, OutlineCell, show_progress
from coursekit.checks._verdict import Verdict
from coursekit.checks.authoring import declare_inputs
from coursekit.checks.catalog import declared, find_exercise, store_cases
from coursekit.checks.practice import ask_choice, ask_number

__all__ = [
    "DIAGNOSIS_SECONDS",
    "OUTLINE_FILENAME",
    "Case",
    "Cases",
    "CheckFailed",
    "Close",
    "Exercise",
    "Mistake",
    "NoAnswer",
    "Outline",
    "OutlineCell",
    "Score",
    "Verdict",
    "answer",
    "ask_choice",
    "ask_number",
    "check",
    "check_names",
    "declare_inputs",
    "declared",
    "find_exercise",
    "is_defined_in",
    "judge",
    "show_progress",
    "store_cases",
]
