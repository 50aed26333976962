"""Exercises 1, 3 and 4: the nearest rows, training and prediction."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from numpy.random import Generator

from coursekit.checks import Mistake
from coursekit.checks.exercises import Array, Inputs
from coursekit.checks.exercises.hw2 import (
    LARGE_SCALE,
    MANHATTAN_HINT,
    NEAR_TIE_FACTOR,
    ROUNDING_HINT,
    TIE_FACTOR,
    WIDE_TIE_FACTOR,
    WIDE_TOLERANCE_HINT,
    compute_distances,
    declare_exercise,
    generate_distant_points,
    generate_distinct_points,
    generate_equidistant_points,
    scale_distance,
)

# 1. The nearest rows


def generate_nearest_input(rng: Generator, n: int) -> Inputs:
    points, order = generate_distinct_points(rng, n), rng.permutation(n)
    if n == 4:  # row i comes before its neighbour
        order = np.arange(n)
    return {"X": points[order], "i": int(order.argmin())}


def generate_tied_rows_input(rng: Generator, n: int) -> Inputs:
    centre, ring_points = generate_equidistant_points(rng, rounded=n % 2 == 0)
    if n == 9:
        ring_points[1] = scale_distance(ring_points[1], centre, NEAR_TIE_FACTOR)
    tied = [centre] * (n - 4) if n in (5, 7) else ring_points[[0, 3, 1, 2][: min(4, n - 1)]]
    points = np.vstack([centre, tied, generate_distant_points(rng, centre, n - 1 - len(tied))])
    order = np.arange(n)[::-1] if n == 5 else rng.permutation(n)
    return {"X": points[order] * (LARGE_SCALE if n == 12 else 1), "i": int(order.argmin())}


def find_nearest_rows(
    X: Array,
    i: int,
    *,
    self_distance: float = np.inf,
    tie_factor: float = TIE_FACTOR,
    norm: int = 2,
    keep_duplicates: bool = True,
) -> list[int]:
    distances = compute_distances(X, X[i], norm)
    distances[i if keep_duplicates else distances == 0] = self_distance
    return np.flatnonzero(distances <= distances.min() * tie_factor).tolist()


NEAREST = declare_exercise(
    "hw2.nearest",
    inputs=generate_nearest_input,
    reference=find_nearest_rows,
    sizes=(2, 3, 4, 5, 7, 8, 9, 12),
    mistakes=[
        Mistake(
            "its own neighbour",
            partial(find_nearest_rows, self_distance=0),
            "This is row i itself. Leave it out.",
        ),
        Mistake(
            "renumbers the rows",
            lambda X, i: [row - (row > i) for row in find_nearest_rows(X, i)],
            "Deleting row i shifts the numbers of all later rows by one.",
        ),
        Mistake(
            "a number, not a list",
            lambda X, i: find_nearest_rows(X, i)[0],
            "Return a list or array, even when only one row is nearest.",
        ),
        Mistake("Manhattan distance", partial(find_nearest_rows, norm=1), MANHATTAN_HINT),
    ],
)

NEAREST_TIES = declare_exercise(
    "hw2.nearest_ties",
    inputs=generate_tied_rows_input,
    reference=find_nearest_rows,
    sizes=(3, 4, 5, 6, 7, 9, 12),
    mistakes=[
        Mistake(
            "only one of the tied rows",
            lambda X, i: find_nearest_rows(X, i, tie_factor=1)[:1],
            "Several rows are equally near, and this gives one. Return them all.",
        ),
        Mistake("no tolerance", partial(find_nearest_rows, tie_factor=1), ROUNDING_HINT),
        Mistake(
            "tolerance too wide",
            partial(find_nearest_rows, tie_factor=WIDE_TIE_FACTOR),
            WIDE_TOLERANCE_HINT,
        ),
        Mistake(
            "drops copies",
            partial(find_nearest_rows, keep_duplicates=False),
            "This leaves out every row at distance 0. Only row i itself is no neighbour.",
        ),
    ],
)

# 3. All the seeds


def generate_train_input(rng: Generator, n: int) -> Inputs:
    """Rows near a few integer points, the origin among them. The third repeats the second."""
    cells = rng.integers(3, size=(n, 1 if n < 5 else 2))
    y = rng.choice(rng.choice(9, 2, replace=False), n)
    cells[2], y[2], cells[-1] = cells[1], y[1], 0
    X = (cells + rng.integers(1, 5, cells.shape) / 10).round(1)
    return {"X": -X if n == 14 else X, "y": y}


def train_seeds(X: Array, y: Array, *, deduplicate: bool = True) -> tuple[Array, Array]:
    """The seeds under the notebook's `grid_step`."""
    keys = [(*np.round(row), label) for row, label in zip(X, y, strict=True)]
    kept = [i for i, key in enumerate(keys) if not deduplicate or key not in keys[:i]]
    return np.round(X[kept]), y[kept]


TRAIN = declare_exercise(
    "hw2.train",
    inputs=generate_train_input,
    reference=train_seeds,
    sizes=(4, 5, 6, 8, 14),
    mistakes=[
        Mistake(
            "keeps the row, not the point",
            lambda X, y: (X, y),
            "These are the training rows. The seed is the point that `step` returns.",
        ),
        Mistake(
            "does not pass the seeds on",
            partial(train_seeds, deduplicate=False),
            "Every row became a seed. `step` must get the seeds that have been added so far.",
        ),
        Mistake(
            "a label for every row",
            lambda X, y: (train_seeds(X, y)[0], y),
            "There are more labels than seeds. Add a label only when a seed is added.",
        ),
        Mistake(
            "asks an array for its truth",
            lambda X, y: train_seeds(*(part[list(map(bool, X.round()))] for part in (X, y))),
            "The truth of an array does not say whether it is None. Test for None with `is`.",
        ),
    ],
)

# 4. Prediction


def generate_predict_input(rng: Generator, n: int) -> Inputs:
    """Distinct seeds; one row among them, and others just beside a seed."""
    points = generate_distinct_points(rng, n + 1)
    X = np.vstack([points[0], points[1:][rng.integers(n, size=n // 2)] + 0.1])
    return {"seeds": points[1:], "seed_labels": 20 + rng.choice(40, n, replace=False), "X": X}


def generate_tied_seeds_input(rng: Generator, n: int) -> Inputs:
    """The smallest tied class has one seed, which comes last, and is farther by rounding error."""
    centre, ring_points = generate_equidistant_points(rng, rounded=n % 2 == 1)
    tied = ring_points[[0, 3] if n < 4 else [0, 1, 2, 3]]
    if n == 8:  # the smallest class just misses the tie
        tied[-1] = scale_distance(tied[-1], centre, NEAR_TIE_FACTOR)
    lowest, low, high = np.sort(rng.choice(30, 3, replace=False))
    seeds = np.vstack([generate_distant_points(rng, centre, n - len(tied)), tied])
    labels = [*[lowest] * (n - len(tied)), *[high] * (len(tied) - 1), low]
    if n >= 6:  # the rule is not "the last seed" either
        seeds, labels = seeds[::-1], labels[::-1]
    X, scale = np.vstack([centre, tied[0]]), LARGE_SCALE if n == 7 else 1
    return {"seeds": seeds * scale, "seed_labels": np.array(labels), "X": X * scale}


def predict_classes(
    seeds: Array,
    seed_labels: Array,
    X: Array,
    *,
    break_tie: Callable[[Array], Any] = np.min,
    tie_factor: float = TIE_FACTOR,
    norm: int = 2,
) -> list[int]:
    distances = np.array([compute_distances(seeds, row, norm) for row in X])
    is_nearest = distances <= distances.min(axis=1, keepdims=True) * tie_factor
    return [int(break_tie(seed_labels[mask])) for mask in is_nearest]


PREDICT = declare_exercise(
    "hw2.predict",
    inputs=generate_predict_input,
    reference=predict_classes,
    sizes=(1, 2, 3, 4, 6, 7, 8, 11),
    mistakes=[
        Mistake(
            "seed numbers for classes",
            lambda seeds, _, X: predict_classes(seeds, np.arange(len(seeds)), X),
            "These are the numbers of the nearest seeds. Return their classes.",
        ),
        Mistake(
            "the farthest seed",
            lambda seeds, labels, X: [labels[compute_distances(seeds, row).argmax()] for row in X],
            "This is the class of the farthest seed. Take the smallest distance.",
        ),
        Mistake(
            "minimum along the wrong axis",
            lambda seeds, labels, X: [
                labels[compute_distances(X, seed).argmin()] for seed in seeds
            ],
            "This finds the nearest row to each seed. Find the nearest seed to each row.",
        ),
        Mistake("Manhattan distance", partial(predict_classes, norm=1), MANHATTAN_HINT),
    ],
)

PREDICT_TIES = declare_exercise(
    "hw2.predict_ties",
    inputs=generate_tied_seeds_input,
    reference=predict_classes,
    sizes=(2, 3, 4, 5, 6, 7, 8),
    mistakes=[
        Mistake(
            "the first seed wins",
            partial(predict_classes, break_tie=lambda labels: labels[0], tie_factor=1),
            "This takes the first of the nearest seeds. Take the smallest class among them.",
        ),
        Mistake("no tolerance", partial(predict_classes, tie_factor=1), ROUNDING_HINT),
        Mistake(
            "tolerance too wide",
            partial(predict_classes, tie_factor=WIDE_TIE_FACTOR),
            WIDE_TOLERANCE_HINT,
        ),
        Mistake(
            "the tied seeds vote",
            partial(predict_classes, break_tie=lambda labels: np.bincount(labels).argmax()),
            "The tied seeds do not vote. The smallest class wins, even with a single seed.",
        ),
    ],
)

EXERCISES = [NEAREST, NEAREST_TIES, TRAIN, PREDICT, PREDICT_TIES]
