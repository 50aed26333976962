"""Exercises 1 to 3: HVDM."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from numpy.random import Generator

from coursekit.checks import Mistake
from coursekit.checks.exercises import Array, Inputs
from coursekit.checks.exercises.hw1 import declare_exercise, generate_labels

# 1. Numeric terms


def generate_numeric_input(rng: Generator, n: int) -> Inputs:
    column = rng.choice(60, n, replace=False) / 2 - 5
    if n == 4:  # constant, and exact in binary, so that any way to compute sd gives 0
        column[:] = column[0]
    if n >= 16:  # an outlier, which gives a term above 1
        column[rng.integers(n)] = 900
    return {"column": column}


def compute_numeric_terms(
    column: Array, *, divisor: Callable[[Array], float] = lambda c: 4 * c.std(ddof=1)
) -> Array:
    return (np.subtract.outer(column, column) / (divisor(column) or 1)) ** 2


NUMERIC = declare_exercise(
    "hw1.numeric",
    inputs=generate_numeric_input,
    reference=compute_numeric_terms,
    sizes=(2, 3, 3, 4, 6, 9, 16),
    mistakes=[
        Mistake(
            "sd divides by n",
            partial(compute_numeric_terms, divisor=lambda c: 4 * c.std()),
            "This standard deviation divides by n, as NumPy's does by default. It needs n − 1.",
        ),
        Mistake(
            "divides by 2 sd",
            partial(compute_numeric_terms, divisor=lambda c: 2 * c.std(ddof=1)),
            "This divides the difference by 2 sd, not 4.",
        ),
        Mistake(
            "divides by the variance",
            partial(compute_numeric_terms, divisor=lambda c: 4 * c.var(ddof=1)),
            "This scales by the variance. The standard deviation is its square root.",
        ),
        Mistake(
            "not squared", lambda c: np.sqrt(compute_numeric_terms(c)), "The terms are not squared."
        ),
        Mistake(
            "clips terms at 1",
            lambda c: compute_numeric_terms(c).clip(max=1),
            "Terms above 1 are cut off. Two values can lie more than 4 sd apart.",
        ),
        Mistake(
            "divides by a zero sd",
            lambda c: compute_numeric_terms(c) * (1 if np.ptp(c) else np.nan),
            "A constant column has sd 0, and 0 / 0 is NaN. Treat that case first.",
        ),
    ],
)

# 2. Categorical terms


def generate_categorical_input(rng: Generator, n: int) -> Inputs:
    colours = rng.permutation(["red", "blue", "green", "grey"])[: min(4, (n + 1) // 2)]
    column = rng.permutation(np.concatenate([colours, rng.choice(colours, n - len(colours))]))
    return {"column": column, "is_minority": generate_labels(rng, n, max(1, n // 3))}


def compute_categorical_terms(
    column: Array,
    is_minority: Array,
    *,
    select_denominator: Callable[[Array, Array], Any] = lambda a, c: a,
) -> Array:
    """`select_denominator` takes the category mask and the class mask, and returns one."""
    is_same_category = np.equal.outer(column, column)
    shares = [
        (is_same_category & in_class).sum(axis=1)
        / np.sum(select_denominator(is_same_category, in_class), axis=-1)
        for in_class in (is_minority, ~is_minority)
    ]
    return np.sum([np.subtract.outer(share, share) ** 2 for share in shares], axis=0)


CATEGORICAL = declare_exercise(
    "hw1.categorical",
    inputs=generate_categorical_input,
    reference=compute_categorical_terms,
    sizes=(3, 4, 5, 6, 7, 10, 16),
    mistakes=[
        Mistake(
            "sums over one class",
            lambda *arguments: compute_categorical_terms(*arguments) / 2,
            "These terms are half as large as they should be. The sum runs over both classes.",
        ),
        Mistake(
            "P(category given class)",
            partial(compute_categorical_terms, select_denominator=lambda a, c: c),
            "This is P(a | c), a share of the class. P(c | a) is a share of the category's rows.",
        ),
        Mistake(
            "joint shares",
            partial(compute_categorical_terms, select_denominator=lambda a, c: np.ones(len(c))),
            "The counts are divided by all n rows. Divide by the rows that have the category.",
        ),
        Mistake(
            "takes the root too early",
            lambda *arguments: np.sqrt(compute_categorical_terms(*arguments)),
            "Take no square root here: it comes once, after all the columns are summed.",
        ),
        Mistake(
            "0 or 1 for categories",
            lambda column, _: np.not_equal.outer(column, column) * 1.0,
            "This gives 1 to any two different categories. HVDM compares their class shares.",
        ),
    ],
)

# 3. The distance matrix


def generate_hvdm_input(rng: Generator, n: int, *, with_missing: bool) -> Inputs:
    missing = np.zeros((n, 2 if n < 6 else 3), dtype=bool)
    if with_missing:
        for column in missing.T[: n - 2]:
            column[:] = generate_labels(rng, n, max(1, n // 2))
    values = [rng.choice(15, count, replace=False) / 10 for count in (~missing).sum(axis=0)]
    return {"terms": [np.subtract.outer(v, v) ** 2 for v in values], "missing": missing}


def compute_hvdm(
    terms: list[Array],
    missing: Array,
    *,
    one_missing: float = 1,
    both_missing: float = 1,
    keep_diagonal: bool = False,
) -> Array:
    total = np.zeros((len(missing),) * 2)
    for known_terms, is_missing in zip(terms, missing.T, strict=True):
        column_terms = np.full_like(total, one_missing)
        column_terms[np.ix_(is_missing, is_missing)] = both_missing
        column_terms[np.ix_(~is_missing, ~is_missing)] = known_terms
        total += column_terms
    return np.sqrt(total if keep_diagonal else total * (1 - np.eye(len(total))))


HVDM = declare_exercise(
    "hw1.hvdm",
    inputs=partial(generate_hvdm_input, with_missing=False),
    reference=compute_hvdm,
    sizes=(2, 3, 4, 6, 10),
    mistakes=[
        Mistake(
            "no square root", lambda terms, _: sum(terms), "This is the sum. Take its square root."
        ),
        Mistake(
            "root of each term",
            lambda terms, _: np.sqrt(terms).sum(axis=0),
            "This adds up square roots. Add the terms first, then take one root.",
        ),
        Mistake(
            "squares the terms again",
            lambda terms, _: np.linalg.norm(terms, axis=0),
            "The terms are squares already, and this squares them again.",
        ),
        Mistake(
            "averages the terms",
            lambda terms, _: np.sqrt(np.mean(terms, axis=0)),
            "This averages over the columns. HVDM sums over them.",
        ),
    ],
)

HVDM_MISSING = declare_exercise(
    "hw1.hvdm_missing",
    inputs=partial(generate_hvdm_input, with_missing=True),
    reference=compute_hvdm,
    sizes=(3, 4, 4, 5, 6, 10),
    mistakes=[
        Mistake(
            "skips missing values",
            partial(compute_hvdm, one_missing=0, both_missing=0),
            "A missing value adds 0 here, which makes rows with gaps look close. It adds 1.",
        ),
        Mistake(
            "two missing values match",
            partial(compute_hvdm, both_missing=0),
            "Two missing values count as equal here. Their term is 1 as well.",
        ),
        Mistake(
            "diagonal is not 0",
            partial(compute_hvdm, keep_diagonal=True),
            "A row with a missing value is not at distance 0 from itself here. It must be.",
        ),
        Mistake(
            "two missing values add 2",
            partial(compute_hvdm, both_missing=2),
            "Where both values are missing, this adds 1 twice. A column has one term per pair.",
        ),
    ],
)

EXERCISES = [NUMERIC, CATEGORICAL, HVDM, HVDM_MISSING]
