"""Homework 3: lazy classification with FCA."""

from functools import partial

import numpy as np
from numpy.random import Generator

from coursekit.checks import Exercise

Context = list[set[int]]
Pairs = list[tuple[int, int]]
declare_exercise = partial(Exercise, forbid=["coursekit.fca", "coursekit.patterns"])


def sample_subset(rng: Generator, n: int, size: int) -> set[int]:
    return set(rng.choice(n, size, replace=False).tolist())


def generate_descriptions(rng: Generator, n: int, width: int) -> Context:
    return [set(np.flatnonzero(row).tolist()) for row in rng.random((n, width)) < 0.6]
