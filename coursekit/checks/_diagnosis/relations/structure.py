"""Relations between the shapes, lengths and orders of two answers."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from coursekit.checks._comparators.sequences import convert_to_list
from coursekit.checks._diagnosis.evidence import Evidence
from coursekit.checks._diagnosis.relations.values import (
    Answer,
    Relation,
    flatten_value,
    is_close,
    list_items,
)
from coursekit.checks._formatting import format_value
from coursekit.checks._serialization import OpaqueValue


def _match_part(*indices: int | slice) -> Relation:
    """The answer is the part of the expected one at one of `indices`."""
    return lambda expected, actual: any(is_close(list_items(expected)[i], actual) for i in indices)


def _is_nested(expected: Any, actual: Any) -> bool:
    return len(items := list_items(actual)) == 1 and is_close(expected, items[0])


def _is_transposed(expected: Any, actual: Any) -> bool:
    return np.ndim(expected) == 2 and is_close(np.array(expected).T, actual)


def _has_extra_tail(expected: Any, actual: Any) -> bool:
    return is_close(expected, list_items(actual)[: len(expected)])


def _has_extra_head(expected: Any, actual: Any) -> bool:
    return is_close(expected, list_items(actual)[-len(expected) :])


def _is_prefix(expected: Any, actual: Any) -> bool:
    return len(actual) > 0 and _has_extra_tail(actual, expected)


def _is_reshaped(expected: Any, actual: Any) -> bool:
    return is_close(flatten_value(expected), flatten_value(actual))


def _is_text(expected: Any, actual: Any) -> bool:
    return list(map(str, flatten_value(expected))) == flatten_value(actual)


def _differs_in_none(expected: Any, actual: Any) -> bool:
    pairs = zip(flatten_value(expected), flatten_value(actual), strict=True)
    return all(item is None or is_close(other, item) for other, item in pairs)


def _is_superset(expected: Any, actual: Any) -> bool:
    is_unordered = any(isinstance(value, set | frozenset | dict) for value in (expected, actual))
    return is_unordered and set(expected) < set(actual)


def _is_subset(expected: Any, actual: Any) -> bool:
    return len(actual) > 0 and _is_superset(actual, expected)


def _is_reordered(expected: Any, actual: Any) -> bool:
    def sort_items(value: Any) -> list[Any]:
        return sorted(list_items(value), key=lambda item: format_value(flatten_value(item)))

    return is_close(sort_items(expected), sort_items(actual))


def _is_reordered_in_rows(expected: Any, actual: Any) -> bool:
    return all(_is_reordered(*rows) for rows in zip(expected, actual, strict=True))


def _differs_on_diagonal(expected: Any, actual: Any) -> bool:
    is_off_diagonal = ~np.eye(len(expected), dtype=bool)
    return is_close(np.array(expected)[is_off_diagonal], np.array(actual)[is_off_diagonal])


def _is_triangular(expected: Any, actual: Any) -> bool:
    halves = (np.triu(expected), np.tril(expected)) if np.ndim(expected) == 2 else ()
    return any(is_close(half, actual) for half in halves)


def _measure_depth(value: Any) -> int:
    items = convert_to_list(value)
    return 0 if items is None else 1 + max(map(_measure_depth, items), default=0)


def _is_deeper(expected: Any, actual: Any) -> bool:
    is_scalar = all(map(np.isscalar, flatten_value(expected)))
    return is_scalar and _measure_depth(actual) > _measure_depth(expected)


def _is_shallower(expected: Any, actual: Any) -> bool:
    return len(flatten_value(actual)) > 0 and _is_deeper(actual, expected)


def _holds_function(_: Any, actual: Any) -> bool:
    texts = [leaf.text for leaf in flatten_value(actual) if isinstance(leaf, OpaqueValue)]
    return any("function" in text or "method" in text for text in texts)


#: A relation comes before any more general one.
STRUCTURAL_RELATIONS: dict[str, Relation] = {
    "Your result holds a function or method itself. Is a call missing?": _holds_function,
    "Your result is the expected one, but nested in one container too many.": _is_nested,
    "Your result is transposed: its rows and columns are swapped.": _is_transposed,
    "Your result has the right items in reverse order.": _match_part(np.s_[::-1]),
    "Your result is only the first item of the expected one.": _match_part(0, np.s_[:1]),
    "Your result is only the last item of the expected one.": _match_part(-1, np.s_[-1:]),
    "Your result lacks the last item. Is a bound off by one?": _match_part(np.s_[:-1]),
    "Your result lacks the first item. Is a bound off by one?": _match_part(np.s_[1:]),
    "Your result starts right, but has extra items at its end.": _has_extra_tail,
    "Your result ends right, but has extra items at its start.": _has_extra_head,
    "Your result starts right, but ends too early.": _is_prefix,
    "Your result has the right values, but in another shape or container.": _is_reshaped,
    "Your result holds strings where the values themselves are expected.": _is_text,
    "Your result has the right items in another order.": _is_reordered,
    "Each row of your result has the right items in another order.": _is_reordered_in_rows,
    "Only the diagonal of your result is wrong.": _differs_on_diagonal,
    "Your result is `None` on some inputs. Does each path return a value?": _differs_in_none,
    "Your result lacks some of the expected items, and has no others.": _is_subset,
    "Your result holds all the expected items, and others too.": _is_superset,
    "Only one triangle of your matrix is filled.": _is_triangular,
    "Your result is empty. Is anything ever added to it?": lambda _, actual: len(actual) == 0,
    "A dict is expected, and your result is not one.": lambda expected, actual: (
        isinstance(expected, dict) and not hasattr(actual, "keys")
    ),
    "Your result has a pair, list or array where a single value is expected.": _is_deeper,
    "Your result has a single value where a list or array is expected.": _is_shallower,
}


def find_wrong_part(wrong_answers: list[Answer]) -> Iterator[Evidence]:
    """The one item that is wrong in a result of fixed length, such as a pair."""
    try:
        pairs = [(list_items(a.expected), list_items(a.actual)) for a in wrong_answers]
    except TypeError:
        return
    if len(lengths := {len(items) for pair in pairs for items in pair}) == 1 and min(lengths) > 1:
        indices = sorted(
            {
                i
                for expected, actual in pairs
                for i, item in enumerate(expected)
                if not is_close(item, actual[i])
            }
        )
        if 0 < len(indices) <= min(4, min(lengths) / 2):
            parts = ", ".join(f"`result[{index}]`" for index in indices)
            yield Evidence(f"On every input, all is right except {parts}.")
