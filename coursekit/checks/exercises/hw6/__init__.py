"""Homework 6: features of wafer maps."""

from functools import partial

from numpy.random import Generator

from coursekit.checks import Exercise
from coursekit.checks.exercises import Array

declare_exercise = partial(Exercise, forbid=["coursekit.wafer"])


def generate_wafer_map(rng: Generator, rows: int, columns: int, fail_rate: float = 0.35) -> Array:
    """Random dies, of which at least one failed, with some corners off the wafer."""
    wafer = 1 + (rng.random((rows, columns)) < fail_rate)
    wafer[0, 0] = wafer[-1, -1] = 0
    wafer.flat[rng.integers(1, wafer.size - 1)] = 2
    return wafer
