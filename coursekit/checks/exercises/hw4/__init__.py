"""Homework 4: pattern structures. None is "anything"."""

from collections.abc import Callable, Iterable
from functools import partial
from typing import Any

from numpy.random import Generator

from coursekit.checks import Exercise

Operation = Callable[[Any, Any], Any]
declare_exercise = partial(Exercise, forbid=["coursekit.fca", "coursekit.patterns"])


def shuffle_items(rng: Generator, items: Iterable[Any]) -> list[Any]:
    items = list(items)
    return [items[i] for i in rng.permutation(len(items))]
