"""Relations between the student's answers and the expected ones that hold on all cases."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from coursekit.checks._diagnosis.evidence import Evidence
from coursekit.checks._diagnosis.relations.numbers import NUMERIC_RELATIONS, find_offset_or_factor
from coursekit.checks._diagnosis.relations.structure import STRUCTURAL_RELATIONS, find_wrong_part
from coursekit.checks._diagnosis.relations.values import Answer, Relation, flatten_value, is_close

MIN_CASE_COUNT = 2
MAX_RESULT_ITEMS = 20_000


def find_relations(answers: list[Answer], wrong_answers: list[Answer]) -> Iterator[Evidence]:
    """Sentences that are true of all `wrong_answers`, the most specific first."""
    if any(len(flatten_value(answer.actual)) > MAX_RESULT_ITEMS for answer in wrong_answers):
        return
    first = wrong_answers[0]
    if all(answer.actual is None for answer in answers):
        text = "Your code returns `None` for every input. Is a `return` missing?"
        yield Evidence.from_safe_text(text)
    if len(wrong_answers) < MIN_CASE_COUNT:
        return
    if len(answers) > 2 and all(is_close(first.actual, answer.actual) for answer in answers):
        yield Evidence.from_safe_text("Your code returns the same result for every input.")
    for name in first.arguments:
        if all(is_close(answer.arguments[name], answer.actual) for answer in answers):
            yield Evidence.from_safe_text(f"Your code returns its argument `{name}` unchanged.")
    for text, relation in (STRUCTURAL_RELATIONS | NUMERIC_RELATIONS).items():
        if all(_holds(relation, answer.expected, answer.actual) for answer in wrong_answers):
            yield Evidence.from_safe_text(text)
    yield from find_offset_or_factor(answers)
    yield from find_wrong_part(wrong_answers)


def _holds(relation: Relation, expected: Any, actual: Any) -> bool:
    try:
        with np.errstate(all="ignore"):
            return bool(relation(expected, actual))
    except (TypeError, ValueError, LookupError, AttributeError, OverflowError):
        return False
