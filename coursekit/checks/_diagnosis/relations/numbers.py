"""Arithmetic relations between the values of two answers."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from coursekit.checks._diagnosis.evidence import Evidence
from coursekit.checks._diagnosis.relations.values import Answer, Relation, flatten_value, is_close


def _convert_to_numbers(expected: Any, actual: Any) -> np.ndarray:
    """Both answers as the two rows of an array."""
    rows = [flatten_value(expected), flatten_value(actual)]
    return np.array(rows).astype(float, casting="safe")  # refuses None and strings


def _match_numbers(transform: Callable[[np.ndarray], np.ndarray]) -> Relation:
    def is_related(expected: Any, actual: Any) -> bool:
        expected, actual = _convert_to_numbers(expected, actual)
        return is_close(transform(expected), actual)

    return is_related


def _is_rounded(expected: Any, actual: Any) -> bool:
    expected, actual = _convert_to_numbers(expected, actual)
    return any(np.allclose(expected.round(n), actual, 0, 1e-9, equal_nan=True) for n in range(5))


def _is_percentage(fractions: Any, percentages: Any) -> bool:
    """Also if they are rounded."""
    fractions, percentages = _convert_to_numbers(fractions, percentages)
    return _is_rounded(100 * fractions, percentages) and bool((percentages > 1).any())


def _differs_in_nan(expected: Any, actual: Any) -> bool:
    expected, actual = _convert_to_numbers(expected, actual)
    is_finite = np.isfinite(actual)
    return not is_finite.all() and is_close(expected[is_finite], actual[is_finite])


NUMERIC_RELATIONS: dict[str, Relation] = {
    "Your values have the opposite sign.": _match_numbers(np.negative),
    "Your values are the opposite, or 1 minus the expected ones.": _match_numbers(lambda x: 1 - x),
    "Your values are the squares of the expected ones.": _match_numbers(np.square),
    "Your values are the square roots of the expected ones.": _match_numbers(np.sqrt),
    "Your values have lost their sign.": _match_numbers(np.abs),
    "Your values are the reciprocals of the expected ones.": _match_numbers(np.reciprocal),
    "Your values have lost their fractions. Are they integers somewhere?": _match_numbers(np.trunc),
    "Your values are 100 times the expected ones. Are they percentages?": _is_percentage,
    "Your values are rounded, and the exact ones are expected.": _is_rounded,
    "Your result has NaN or infinity in place of a number. Does it divide by 0?": _differs_in_nan,
}


def find_offset_or_factor(answers: list[Answer]) -> Iterator[Evidence]:
    """A common offset or factor, or a factor that is common to the entries of each case."""
    try:
        pairs = [_convert_to_numbers(answer.expected, answer.actual) for answer in answers]
    except (TypeError, ValueError, OverflowError):
        return
    pairs = [pair[:, np.isfinite(pair).all(axis=0)] for pair in pairs]
    offsets = np.concatenate([actual - expected for expected, actual in pairs])
    if len(offsets) > 2 and _is_constant(offsets) and abs(offsets[0]) > 1e-4:
        direction = "large" if offsets[0] > 0 else "small"
        text = f"Each of your values is too {direction} by {abs(offsets[0]):.4g}."
        yield Evidence(text, "Your values are all shifted by the same amount.")
    if any(actual[expected == 0].any() for expected, actual in pairs):
        return
    ratios = [actual[expected != 0] / expected[expected != 0] for expected, actual in pairs]
    all_ratios = np.concatenate(ratios)
    if len(all_ratios) < 3 or not all_ratios.all() or np.allclose(all_ratios, 1, 1e-3):
        return
    if _is_constant(all_ratios):
        text = f"Each of your values is {all_ratios[0]:.4g} times the expected one."
        yield Evidence(text, "Your values are all scaled by the same factor.")
    elif all(map(_is_constant, ratios)) and any(len(set(pair[0]) - {0}) > 1 for pair in pairs):
        text = "On each input, your values are off by one common factor. Is the divisor right?"
        yield Evidence.from_safe_text(text)


def _is_constant(values: np.ndarray) -> bool:
    return bool(np.allclose(values, values[:1], 1e-4, 0))
