"""Homework 2: VDBC. Its exercises share points with and without ties."""

from functools import partial

import numpy as np
from numpy.random import Generator

from coursekit.checks import Exercise
from coursekit.checks.exercises import Array

declare_exercise = partial(Exercise, forbid=["coursekit.vdbc", "coursekit._nearest", "sklearn"])

TIE_FACTOR = 1 + 1e-9
NEAR_TIE_FACTOR = 1 + 1e-4  # no tie, even for np.isclose with its default tolerance
WIDE_TIE_FACTOR = 1.01
LARGE_SCALE = 2.0**30  # exact, and rounding errors then exceed an absolute tolerance of 1e-9
WIDE_TOLERANCE_HINT = "Two distances here are close, but do not tie. The factor is 1 + 1e-9."
ROUNDING_HINT = "Two distances that differ only by rounding tie. Compare with the factor 1 + 1e-9."
MANHATTAN_HINT = "This adds up absolute differences. Euclidean distance adds up their squares."
# By size. The second point is nearest to the first, but not by a higher norm (8) or without the
# signs of the coordinates (9).
_NEAREST_TRIPLES = {8: [[0, 0], [-5, 0], [4, 4]], 9: [[-1, -1], [-1, -2], [1, 1]]}


def compute_distances(points: Array, row: Array, norm: int = 2) -> Array:
    return np.linalg.norm(points - row, norm, axis=1)


def generate_distinct_points(rng: Generator, n: int) -> Array:
    """Distinct points. The first has one nearest; from five on, a wrong norm picks another."""
    if n in _NEAREST_TRIPLES:
        distant_points = generate_distinct_points(rng, n - 3) + 20
        return np.vstack([np.array(_NEAREST_TRIPLES[n]) * rng.integers(1, 4), distant_points])
    while True:
        shape = (20,) * (2 if n < 10 else 3)
        cells = rng.choice(np.prod(shape), n, replace=False)
        points = np.column_stack(np.unravel_index(cells, shape)).astype(float)
        euclidean, manhattan = (compute_distances(points[1:], points[0], norm) for norm in (2, 1))
        first, second = np.sort([*euclidean, np.inf])[:2]
        if first < second and (n < 5 or manhattan.min() < manhattan[euclidean.argmin()]):
            return points


def generate_equidistant_points(rng: Generator, *, rounded: bool) -> tuple[Array, Array]:
    """A centre, and four points equally far from it.

    If `rounded`, floating-point error makes the last distance larger than the first.
    """
    while True:
        centre, radius = rng.integers(10, 60, 2) * [1, -1], 2 * rng.integers(1, 5)
        points = centre + radius * rng.permutation([[1, 0], [0, 1], [-1, 0], [0, -1]])
        if not rounded:
            return centre * 1.0, points * 1.0
        float_distances = compute_distances(points / 10, centre / 10)
        if np.ptp(float_distances):
            return centre / 10, points[np.argsort(float_distances)] / 10


def scale_distance(point: Array, centre: Array, factor: float) -> Array:
    """`point`, moved to `factor` times its distance from `centre`."""
    return (centre + factor * (point - centre)).round(6)


def generate_distant_points(rng: Generator, centre: Array, n: int) -> Array:
    return (centre + rng.integers(10, 30, (n, 2))).round(1)
