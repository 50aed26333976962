"""Exercises 9 and 10: between intervals and attributes."""

import math
import operator
from functools import partial
from typing import Any

from numpy.random import Generator

from coursekit.checks import Mistake
from coursekit.checks.exercises import Inputs
from coursekit.checks.exercises.hw4 import Operation, declare_exercise

Attributes = set[tuple[str, float]]


def generate_attributes_input(rng: Generator, n: int) -> Inputs:
    """The ends are thresholds, but for size 5. Size 4 has "anything", and 6 to 8 one number."""
    values = 2 * rng.choice(20, n, replace=False) - 10
    thresholds = sorted((values + 0.5 if n in (3, 7, 8) else values).tolist())
    low, high = sorted(rng.choice(thresholds, 2, replace=False).tolist())
    first, last = thresholds[0], thresholds[-1]
    single_numbers = {6: (low, low), 7: (first, first), 8: (last, last)}
    special_cases = {4: None, 5: (low - 1, high - 1), **single_numbers}
    return {"p": special_cases.get(n, (low, high)), "thresholds": thresholds}


def convert_to_attributes(
    p: tuple[float, float] | None, thresholds: list[float], *, at_most: Operation = operator.le
) -> Attributes:
    if p is None:
        return set()
    lower = {(">=", t) for t in thresholds if at_most(t, p[0])}
    return lower | {("<=", t) for t in thresholds if at_most(p[1], t)}


ATTRIBUTES = declare_exercise(
    "hw4.attributes",
    inputs=generate_attributes_input,
    reference=convert_to_attributes,
    sizes=(2, 3, 4, 5, 6, 7, 8, 10),
    mistakes=[
        Mistake(
            "attributes of some number",
            lambda p, thresholds: convert_to_attributes(p and p[::-1], thresholds),
            "Some number in the interval has each of these. Keep those that all of them have.",
        ),
        Mistake(
            "thresholds at the ends left out",
            partial(convert_to_attributes, at_most=operator.lt),
            "A threshold that equals an end of the interval gives an attribute too.",
        ),
        Mistake(
            "only the two ends",
            lambda p, _: {(">=", p[0]), ("<=", p[1])} if p else set(),
            "Every threshold outside the interval gives an attribute, and only thresholds do.",
        ),
        Mistake(
            "None for anything",
            lambda p, thresholds: p and convert_to_attributes(p, thresholds),
            'The result is always a set. For "anything" it is the empty one.',
        ),
    ],
)


def generate_interval_input(rng: Generator, n: int) -> Inputs:
    """Size 2 is bounded on both sides, 3 and 4 on one, and 5 is the empty set."""
    offset = {6: -30.5, 7: 0.5}.get(n, -10)  # negative and positive fractions
    values = sorted((rng.choice(30, n, replace=False) + offset).tolist())
    split = {3: 0, 4: 4}.get(n, n // 2)
    pairs = {(">=" if i < split else "<=", t) for i, t in enumerate(values)}
    return {"attributes": set() if n == 5 else pairs}


def convert_to_interval(
    attributes: Attributes,
    *,
    selectors: tuple[Any, Any] = (max, min),
    open_ends: tuple[Any, ...] = (-math.inf, math.inf),
) -> tuple[float, float] | None:
    if not attributes:
        return None
    low, high = ([t for sign, t in attributes if sign == side] for side in (">=", "<="))
    return selectors[0](low or open_ends[:1]), selectors[1](high or open_ends[1:])


INTERVAL = declare_exercise(
    "hw4.interval",
    inputs=generate_interval_input,
    reference=convert_to_interval,
    sizes=(2, 3, 4, 5, 6, 7, 10),
    mistakes=[
        Mistake(
            "the loosest bounds",
            partial(convert_to_interval, selectors=(min, max)),
            "A number must have all the attributes, so on each side the tightest bound decides.",
        ),
        Mistake(
            "no bound on one side",
            partial(convert_to_interval, open_ends=()),
            "One side may have no attribute, and then there is no bound to pick: it is infinite.",
        ),
        Mistake(
            "None for an open end",
            partial(convert_to_interval, open_ends=(None, None)),
            "An end that nothing bounds is −∞ or ∞, not None.",
        ),
        Mistake(
            "the whole line for anything",
            lambda attributes: convert_to_interval(attributes) or (-math.inf, math.inf),
            "The empty set gives None. Unlike the whole line, that covers a missing value too.",
        ),
    ],
)

EXERCISES = [ATTRIBUTES, INTERVAL]
