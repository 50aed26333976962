"""The homework on evaluation and remedies."""

from functools import partial

from numpy.random import Generator

from coursekit.checks import Exercise
from coursekit.checks.exercises import Array

declare_exercise = partial(Exercise, forbid=["coursekit.imbalance", "imblearn", "sklearn.metrics"])


def generate_labels(rng: Generator, size: int) -> Array:
    """About a third are rare, and at least two."""
    return rng.permutation(size) < max(2, size // 3)
