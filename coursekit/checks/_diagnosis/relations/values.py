"""Answers as lists and numbers, whatever their container."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from coursekit.checks._comparators.close import Close
from coursekit.checks._comparators.sequences import convert_to_list

#: Takes the expected and the actual answer. It may raise where it does not apply.
Relation = Callable[[Any, Any], Any]


@dataclass(frozen=True)
class Answer:
    """The decoded arguments, expected answer and student's answer of one case."""

    arguments: dict[str, Any]
    expected: Any
    actual: Any


def is_close(expected: Any, actual: Any) -> bool:
    return Close().difference(expected, actual) is None


def list_items(value: Any) -> list[Any]:
    """The items of an ordered container. Raises ``TypeError`` for any other value."""
    if (items := convert_to_list(value)) is None:
        raise TypeError(f"expected an ordered container, got {type(value).__name__}")
    return items


def flatten_value(value: Any) -> list[Any]:
    """The scalars in `value`. Those of a dict are in the order of its sorted keys."""
    if isinstance(value, dict):
        value = [value[key] for key in sorted(value, key=repr)]
    items = convert_to_list(value)
    return [value] if items is None else [leaf for item in items for leaf in flatten_value(item)]
