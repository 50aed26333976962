"""Exercises 1 to 3: correlations, their order, and the shells."""

import math
from collections.abc import Callable
from functools import partial

import numpy as np
from numpy.random import Generator

from coursekit.checks import Mistake
from coursekit.checks.exercises import Array, Inputs
from coursekit.checks.exercises.hw5 import declare_exercise

Pixels = list[tuple[int, int]]

# 1. Correlations


def generate_table_input(rng: Generator, n: int, *, constant: bool = False) -> Inputs:
    width = 2 if n < 5 else 3
    X = np.column_stack([rng.permutation(20)[:n] + 1.0 for _ in range(width)])
    if constant:  # the mean of tenths has a rounding error; that of integers has none
        X[:, rng.integers(width)] = 0.1 if n % 3 == 0 else rng.integers(1, 9)
    y = rng.permutation(np.arange(n) % 3).astype(float)
    if n == 12:  # negative values, and a constant that is not the table's minimum
        X[:, np.ptp(X, axis=0) > 0] -= 10.5
        y -= 0.75
    return {"X": X, "y": y}


def compute_correlations(
    X: Array, y: Array, *, is_constant: Callable[[Array], Array] = lambda X: np.ptp(X, axis=0) == 0
) -> Array:
    x, t = X - X.mean(axis=0), y - y.mean()
    constant_mask = is_constant(X)
    norms = np.sqrt((x * x).sum(axis=0) * (t @ t) + constant_mask)
    return np.where(constant_mask, np.nan, t @ x / norms)


CORRELATIONS = declare_exercise(
    "hw5.correlations",
    inputs=generate_table_input,
    reference=compute_correlations,
    sizes=(3, 4, 4, 5, 7, 12),
    mistakes=[
        Mistake(
            "drops the sign",
            lambda X, y: np.abs(compute_correlations(X, y)),
            "These are absolute values. Tab2Img keeps the sign of a correlation.",
        ),
        Mistake(
            "covariance",
            lambda X, y: compute_correlations(X, y) * X.std(axis=0) * y.std(),
            "These are covariances. They are not yet divided by the spread of x and of y.",
        ),
        Mistake(
            "not centred",
            lambda X, y: y @ X / np.linalg.norm(X, axis=0) / np.linalg.norm(y),
            "The means are not subtracted, so this measures an angle from zero.",
        ),
        Mistake(
            "mixes n and n - 1",
            lambda X, y: compute_correlations(X, y) * len(y) / (len(y) - 1),
            "These are too large by n / (n − 1). np.cov divides by n − 1, and np.std by n.",
        ),
    ],
)

CONSTANT = declare_exercise(
    "hw5.constant",
    inputs=partial(generate_table_input, constant=True),
    reference=compute_correlations,
    sizes=(4, 5, 6, 8, 12),
    mistakes=[
        Mistake(
            "0 for a constant column",
            lambda X, y: np.nan_to_num(compute_correlations(X, y)),
            "A constant column gets 0 here, as if it were measured and unrelated. It needs NaN.",
        ),
        Mistake(
            "leaves out constant columns",
            lambda X, y: compute_correlations(X[:, np.ptp(X, axis=0) > 0], y),
            "The constant column is left out, which renumbers the others. Keep its place.",
        ),
        Mistake(
            "trusts a zero sd",
            partial(compute_correlations, is_constant=lambda X: X.std(axis=0) == 0),
            "Rounding leaves the sd of a column of 0.1s a little above 0, so it does not give "
            "0 / 0. Compare the values themselves.",
        ),
    ],
)

# 2. The order


def generate_order_input(rng: Generator, n: int, *, with_ties: bool = False) -> Inputs:
    magnitudes = rng.choice(np.arange(1, 100), n, replace=False) / 100
    r = magnitudes * np.resize([1, -1], n)
    if with_ties:
        r = np.resize(r[: max(2, n // 4)], n)
        r[: n // 5 + n % 2] = np.nan
    return {"r": r if with_ties and n == 9 else rng.permutation(r)}  # at size 9, NaN is first


def order_columns(r: Array, *, constant: float = -2) -> Array:
    return np.argsort(-np.nan_to_num(r, nan=constant), kind="stable")


ORDER = declare_exercise(
    "hw5.order",
    inputs=generate_order_input,
    reference=order_columns,
    sizes=(3, 4, 4, 5, 7, 12),
    mistakes=[
        Mistake(
            "smallest first",
            lambda r: order_columns(-r),
            "This starts from the smallest correlation. The largest comes first.",
        ),
        Mistake(
            "orders by size",
            lambda r: order_columns(np.abs(r)),
            "This ignores the sign. A strong negative correlation comes after a weak one.",
        ),
        Mistake(
            "ranks for column numbers",
            lambda r: np.argsort(order_columns(r)),
            "This gives each column's place. Give each place's column.",
        ),
        Mistake(
            "the sorted values",
            lambda r: r[order_columns(r)],
            "These are the correlations, sorted. Return the numbers of their columns.",
        ),
    ],
)

ORDER_TIES = declare_exercise(
    "hw5.order_ties",
    inputs=partial(generate_order_input, with_ties=True),
    reference=order_columns,
    # NumPy's default sort keeps ties in order only on short arrays, if at all.
    sizes=(3, 4, 5, 7, 9, 19, 41),
    mistakes=[
        Mistake(
            "reverses an ascending sort",
            lambda r: np.argsort(r, kind="stable")[::-1],
            "Reversing a sorted list also reverses its ties, and brings NaN to the front.",
        ),
        Mistake(
            "constant columns count as 0",
            partial(order_columns, constant=0),
            "NaN is treated as 0 here. Constant columns come after the negative correlations too.",
        ),
        Mistake(
            "leaves out constant columns",
            lambda r: order_columns(r)[: np.isfinite(r).sum()],
            "The constant columns are missing. They still get a pixel, at the end.",
        ),
    ],
)

# 3. The shells


def list_shell_pixels(s: int) -> Pixels:
    return [pixel for i in range(s) for pixel in ((i, s), (s, i))] + [(s, s)]


def list_pixels(n: int, *, shell: Callable[[int], Pixels] = list_shell_pixels) -> Pixels:
    return [pixel for s in range(math.isqrt(n - 1) + 1) for pixel in shell(s)][:n]


SHELLS = declare_exercise(
    "hw5.shells",
    inputs=lambda rng, n: {"n": n if n < 10 else int(rng.integers(n, 2 * n))},
    reference=list_pixels,
    sizes=(1, 3, 4, 7, 9, 10, 20, 40, 130),
    mistakes=[
        Mistake(
            "row and column swapped",
            lambda n: [(column, row) for row, column in list_pixels(n)],
            "Each pair is (column, row) here. The second pixel lies to the right of the first.",
        ),
        Mistake(
            "one edge at a time",
            partial(list_pixels, shell=lambda s: sorted(list_shell_pixels(s))),
            "This finishes a shell's right edge before its bottom edge. They take turns.",
        ),
        Mistake(
            "corner twice",
            partial(list_pixels, shell=lambda s: [*list_shell_pixels(s), (s, s)]),
            "The corner of a shell is listed twice. It lies on both edges, but is one pixel.",
        ),
        Mistake(
            "fills the whole square",
            lambda n: list_pixels((math.isqrt(n - 1) + 1) ** 2),
            "This finishes the last shell. Stop after n pixels.",
        ),
    ],
)

EXERCISES = [CORRELATIONS, CONSTANT, ORDER, ORDER_TIES, SHELLS]
