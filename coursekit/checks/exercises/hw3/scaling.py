"""Exercises 1 and 2: scaling."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from numpy.random import Generator

from coursekit.checks import Mistake
from coursekit.checks.exercises import Array, Inputs
from coursekit.checks.exercises.hw3 import declare_exercise

Column = list[str | None]

# 1. Nominal scaling


def generate_nominal_input(rng: Generator, n: int, *, with_missing: bool) -> Inputs:
    colours = rng.permutation(["red", "blue", "green", "grey", "pink", "teal"]).tolist()
    known = sorted(colours[: min(4, 1 + n // 2)], reverse=True)
    train = known + rng.choice(known, n // 2).tolist()
    values = rng.choice(known[n % 2 :], n).tolist()  # odd sizes lack a category
    # The first case is complete, so that an error on it gets no hint about missing values.
    if with_missing and n > 2:
        train.insert(1, None)
        values = rng.permutation(np.array([*values[1:], colours[-1], None])).tolist()
    return {"train": train, "values": values}


def scale_nominally(train: Column, values: Column, *, order: Callable[..., Any] = sorted) -> Array:
    categories = order(dict.fromkeys(value for value in train if value is not None))
    return np.array([[value == category for category in categories] for value in values])


def _assign_unknown_to_last_column(train: Column, values: Column) -> Array:
    matrix = scale_nominally(train, values)
    matrix[~matrix.any(axis=1), -1] = True
    return matrix


NOMINAL = declare_exercise(
    "hw3.nominal",
    inputs=partial(generate_nominal_input, with_missing=False),
    reference=scale_nominally,
    sizes=(2, 3, 4, 5, 8, 13),
    mistakes=[
        Mistake(
            "categories in order of appearance",
            partial(scale_nominally, order=list),
            "The columns follow the order in which the categories first appear. Sort them.",
        ),
        Mistake(
            "scales the training column",
            lambda train, _: scale_nominally(train, train),
            "These are the rows of `train`. It gives only the categories; scale `values`.",
        ),
        Mistake(
            "categories from the values",
            lambda _, values: scale_nominally(values, values),
            "The categories come from `values` here. A scale is fitted on `train` alone.",
        ),
        Mistake(
            "a row for each category",
            lambda *arguments: scale_nominally(*arguments).T,
            "This matrix is transposed. It needs a row for each value.",
        ),
    ],
)

NOMINAL_UNSEEN = declare_exercise(
    "hw3.nominal_unseen",
    inputs=partial(generate_nominal_input, with_missing=True),
    reference=scale_nominally,
    sizes=(2, 3, 4, 5, 8, 13),
    mistakes=[
        Mistake(
            "sorts None with the strings",
            lambda train, values: scale_nominally(sorted(train), values),
            "None cannot be sorted with strings. It is no category: leave it out first.",
        ),
        Mistake(
            "missing is a category",
            lambda train, values: scale_nominally([*map(str, train)], [*map(str, values)]),
            "A missing value has a column of its own here. It gets no attribute.",
        ),
        Mistake(
            "unseen values get a column",
            lambda train, values: scale_nominally(train + values, values),
            "A category that `train` lacks has a column here. That lets test rows shape the scale.",
        ),
        Mistake(
            "unknown values take the last column",
            _assign_unknown_to_last_column,
            "An unknown value lands in the last column, as a code of −1 would. It gets none.",
        ),
        Mistake(
            "looks up an unseen value",
            lambda train, values: scale_nominally(
                train, [{c: c for c in train}[v] for v in values]
            ),
            "A value that `train` lacks is not in your table of categories. Its row is all False.",
        ),
    ],
)

# 2. Interordinal scaling


def generate_interordinal_input(rng: Generator, n: int) -> Inputs:
    thresholds = np.sort(rng.choice(12, min(4, n), replace=False)) * 5.0 - 10
    values = rng.integers(-15, 55, n).astype(float)
    values[0] = rng.choice(thresholds)
    values[2:3] = np.nan
    values[3:4] = -abs(thresholds).max() - 0.5  # its absolute value is above every threshold
    values[4:5] = thresholds[-1] + 0.5
    return {"thresholds": thresholds, "values": rng.permutation(values)}


def scale_interordinally(
    thresholds: Array,
    values: Array,
    *,
    comparisons: tuple[Any, ...] = (np.less_equal, np.greater_equal),
) -> Array:
    return np.hstack([compare(values[:, None], thresholds) for compare in comparisons])


INTERORDINAL = declare_exercise(
    "hw3.interordinal",
    inputs=generate_interordinal_input,
    reference=scale_interordinally,
    sizes=(2, 2, 3, 4, 6, 10),
    mistakes=[
        Mistake(
            "strict comparisons",
            partial(scale_interordinally, comparisons=(np.less, np.greater)),
            "A value that equals a threshold gets neither attribute here. It has both.",
        ),
        Mistake(
            "at least means above",
            partial(scale_interordinally, comparisons=(np.less_equal, np.greater)),
            "The second half tests value > t. A value that equals t is also at least t.",
        ),
        Mistake(
            "negates the first half",
            partial(scale_interordinally, comparisons=(np.less_equal, lambda v, t: ~(v <= t))),
            "The second half is not the first one negated: think of a value that equals the "
            "threshold, and of a missing one.",
        ),
        Mistake(
            "halves swapped",
            partial(scale_interordinally, comparisons=(np.greater_equal, np.less_equal)),
            "The ≥ columns come first here. Start with the ≤ columns.",
        ),
        Mistake(
            "alternating columns",
            lambda t, v: np.hstack([scale_interordinally(threshold, v) for threshold in t]),
            "The columns alternate between ≤ and ≥. Give all the ≤ columns first.",
        ),
    ],
)

EXERCISES = [NOMINAL, NOMINAL_UNSEEN, INTERORDINAL]
