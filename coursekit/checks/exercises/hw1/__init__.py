"""Homework 1: the typology of minority examples."""

from functools import partial

from numpy.random import Generator

from coursekit.checks import Exercise
from coursekit.checks.exercises import Array

declare_exercise = partial(Exercise, forbid=["coursekit.typology"])


def generate_labels(rng: Generator, size: int, minority_count: int) -> Array:
    return rng.permutation(size) < minority_count
