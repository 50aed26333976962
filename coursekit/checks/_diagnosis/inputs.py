"""How the student's answers depend on the inputs, and on earlier calls."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from coursekit.checks._diagnosis.evidence import Evidence
from coursekit.checks._diagnosis.investigation import Investigation
from coursekit.checks._diagnosis.mistakes import are_replies_equal
from coursekit.checks._diagnosis.relations.values import flatten_value
from coursekit.checks._serialization import decode_value

# One is false and one is true, and neither supports any operation.
_UNUSABLE_ARGUMENTS = (None, {"opaque": "<unused>"})
MIN_CASES_PER_SIDE = 2


def _has_constant_column(value: Any) -> bool:
    is_table = isinstance(value, np.ndarray) and value.ndim in (1, 2) and len(value) > 1
    return is_table and bool((value == value[0]).all(axis=0).any())


_FEATURES: dict[str, Callable[[Any], bool]] = {
    "is empty": lambda value: hasattr(value, "__len__") and len(value) == 0,
    "is or holds a missing value": lambda value: any(
        item is None or item != item for item in flatten_value(value)
    ),
    "has a constant column": _has_constant_column,
    "is true": lambda value: value is True,
    "is false": lambda value: value is False,
}


def find_dependence_on_calls(investigation: Investigation) -> Iterator[Evidence]:
    """Evidence that the same input gives another result when it is given again."""
    replay, reply = investigation.replays.get(0), investigation.reply
    has_values = replay and "value" in replay.reply and "value" in reply
    if replay and has_values and not are_replies_equal(investigation.group, reply, replay.reply):
        yield Evidence.from_safe_text(
            "Your code gives another result when it is called again with the same input. "
            "Does it keep data from an earlier call, or use random numbers?"
        )


def find_ignored_arguments(investigation: Investigation) -> Iterator[Evidence]:
    """The arguments that vary between the cases, and never affect the student's result."""
    group, case = investigation.group, investigation.case
    for index, name in enumerate(case.arguments):
        if all(other.arguments.get(name) == case.arguments[name] for other in group.cases):
            continue
        requests, replies = [], []
        for other_case, reply in investigation.replies:
            for data in _UNUSABLE_ARGUMENTS:
                requests.append(investigation.create_request(other_case))
                requests[-1]["arguments"][index] = data
                replies.append(reply)
        replays = investigation.replay_requests(requests, investigation.budget_seconds)
        if len(replays) == len(requests) and all(
            "value" in reply and are_replies_equal(group, reply, replays[i].reply)
            for i, reply in enumerate(replies)
        ):
            text = f"Your result does not depend on the argument `{name}`. Should it?"
            yield Evidence.from_safe_text(text)


def find_failing_inputs(investigation: Investigation) -> Iterator[Evidence]:
    """A feature of one argument that all failing cases have, and no passing case."""
    cases = [case for case, _ in investigation.replies]
    failures = [not investigation.is_correct(*pair) for pair in investigation.replies]
    if failures.count(False) < MIN_CASES_PER_SIDE:
        return
    for name in investigation.case.arguments:
        values = [decode_value(case.arguments.get(name)) for case in cases]
        for description, has_feature in _FEATURES.items():
            if list(map(has_feature, values)) == failures:
                text = f"Your code fails only where `{name}` {description}. Does it handle that?"
                yield Evidence.from_safe_text(text)
