"""Equality of plain values within a tolerance, in order or in any order."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

ROUNDING_NOISE = 1e-12  # a smaller result is zero, computed in floating point
_DEFAULT_TOLERANCE = 1e-5  # allows for float32
_MAX_UNSORTED_ROWS = 1000  # matching these takes quadratic time


@dataclass(frozen=True)
class Matcher:
    rtol: float
    atol: float
    has_exact_integers: bool
    ignore_case: bool

    @classmethod
    def create(
        cls, expected: Any, rtol: float | None, atol: float | None, ignore_case: bool
    ) -> "Matcher":
        """The default `atol` shrinks with `expected`, so that 0 does not pass for 3e-7."""
        scale = max((abs(item) for item in _iterate_floats(expected)), default=0.0)
        default_atol = _DEFAULT_TOLERANCE * (scale if ROUNDING_NOISE < scale < 1 else 1)
        return cls(
            _DEFAULT_TOLERANCE if rtol is None else rtol,
            default_atol if atol is None else atol,
            rtol is None and atol is None,
            ignore_case,
        )

    def is_equal(self, expected: Any, actual: Any) -> bool:
        if isinstance(expected, list):
            has_length = isinstance(actual, list) and len(actual) == len(expected)
            return has_length and all(map(self.is_equal, expected, actual))
        if isinstance(expected, str):
            return isinstance(actual, str) and self._fold(expected) == self._fold(actual)
        if not isinstance(actual, int | float):
            return False
        if expected == actual or (expected != expected and actual != actual):
            return True
        if isinstance(expected, int) and self.has_exact_integers:
            return abs(actual - expected) < 1e-6
        tolerance = self.atol + self.rtol * abs(expected)
        return math.isfinite(expected) and abs(actual - expected) <= tolerance

    def is_permutation(self, expected: list[Any], actual: list[Any]) -> bool:
        if len(expected) != len(actual):
            return False
        pairs = zip(
            *(sorted(rows, key=self._create_key) for rows in (expected, actual)), strict=True
        )
        # Rounding can sort nearly equal rows differently, so the rest is matched pairwise.
        unmatched = [pair for pair in pairs if not self.is_equal(*pair)]
        if len(unmatched) > _MAX_UNSORTED_ROWS:
            return False
        candidates = [row for _, row in unmatched]
        for row, _ in unmatched:
            matches = (i for i, other in enumerate(candidates) if self.is_equal(row, other))
            if (index := next(matches, None)) is None:
                return False
            del candidates[index]
        return True

    def _fold(self, text: str) -> str:
        return text.strip().casefold() if self.ignore_case else text.strip()

    def _create_key(self, value: Any) -> tuple[int, Any]:
        if isinstance(value, list):
            return 0, list(map(self._create_key, value))
        if isinstance(value, str):
            return 1, self._fold(value)
        return (2, 0) if value != value else (3, value if value % 1 == 0 else float(f"{value:.6g}"))


def _iterate_floats(value: Any) -> Iterator[float]:
    if isinstance(value, list):
        for item in value:
            yield from _iterate_floats(item)
    elif isinstance(value, float) and math.isfinite(value):
        yield value
