"""The comparator for exercises with one right answer."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from coursekit.checks._comparators.sequences import convert_to_list
from coursekit.checks._formatting import format_inline, format_value
from coursekit.checks._serialization import NUMERIC_DTYPE_KINDS, is_pandas_instance


@dataclass(frozen=True)
class Close:
    """The same values, in any container.

    Lists, tuples, arrays and Series are interchangeable, and so are dicts and Series. Where a set
    is expected, order does not matter. Integers, strings and ``None`` must be equal. Floats may
    differ by ``atol + rtol * |expected|``; the defaults allow for float32.
    """

    rtol: float = 1e-4
    atol: float = 1e-5

    def difference(self, expected: Any, got: Any, where: str = "result") -> str | None:
        """A sentence on the first difference, or ``None`` if there is none."""
        if isinstance(expected, dict):
            return self._compare_dicts(expected, got, where)
        if isinstance(expected, set | frozenset):
            return _compare_sets(expected, got, where)
        if self._are_arrays_close(expected, got):
            return None
        if (expected_items := convert_to_list(expected)) is not None:
            return self._compare_lists(expected_items, got, where)
        if self._are_scalars_close(expected, got):
            return None
        return f"{where} should be {format_inline(expected)}, not {format_inline(got)}."

    def _are_arrays_close(self, expected: Any, actual: Any) -> bool:
        if not all(
            isinstance(value, np.ndarray) and value.dtype.kind in NUMERIC_DTYPE_KINDS
            for value in (expected, actual)
        ):
            return False
        if expected.shape != actual.shape or expected.dtype.kind != "f":
            return np.array_equal(expected, actual)
        return np.allclose(actual, expected, self.rtol, self.atol, equal_nan=True)

    def _are_scalars_close(self, expected: Any, actual: Any) -> bool:
        if not isinstance(actual, int | float | str | None):
            return False
        if isinstance(expected, float) and isinstance(actual, int | float):
            if math.isfinite(expected) and abs(actual) < 1e300:
                return abs(actual - expected) <= self.atol + self.rtol * abs(expected)
            return actual == expected or (actual != actual and expected != expected)
        return bool(actual == expected)

    def _compare_lists(self, expected: list[Any], actual: Any, path: str) -> str | None:
        items = convert_to_list(actual)
        if items is None:
            return f"{path} should be a list or array, not {format_inline(actual)}."
        if len(items) != len(expected):
            return f"{path} should have length {len(expected)}, not {len(items)}."
        for index, (expected_item, item) in enumerate(zip(expected, items, strict=True)):
            if difference := self.difference(expected_item, item, f"{path}[{index}]"):
                return difference
        return None

    def _compare_dicts(self, expected: dict[Any, Any], actual: Any, path: str) -> str | None:
        if is_pandas_instance(actual, "Series"):
            actual = actual.to_dict()
        if not isinstance(actual, dict):
            return f"{path} should be a dict, not {format_inline(actual)}."
        if actual.keys() != expected.keys():
            expected_keys, actual_keys = format_inline(set(expected)), format_inline(set(actual))
            return f"{path} should have the keys {expected_keys}, not {actual_keys}."
        for key, expected_item in expected.items():
            if difference := self.difference(expected_item, actual[key], f"{path}[{key!r}]"):
                return difference
        return None


def _compare_sets(expected: Any, actual: Any, path: str) -> str | None:
    items = list(actual) if isinstance(actual, set | frozenset) else convert_to_list(actual)
    if items is None:
        return f"{path} should be a set, not {format_inline(actual)}."
    expected_set, actual_set = _make_hashable(expected), frozenset(map(_make_hashable, items))
    if missing := expected_set - actual_set:
        return f"{path} lacks {format_inline(min(missing, key=format_value))}."
    if unexpected := actual_set - expected_set:
        return f"{path} should not hold {format_inline(min(unexpected, key=format_value))}."
    return f"{path} holds an item twice." if len(items) > len(actual_set) else None


def _make_hashable(value: Any) -> Any:
    if isinstance(value, set | frozenset):
        return frozenset(map(_make_hashable, value))
    if isinstance(value, dict):
        return frozenset((key, _make_hashable(item)) for key, item in value.items())
    items = convert_to_list(value)
    return value if items is None else tuple(map(_make_hashable, items))
