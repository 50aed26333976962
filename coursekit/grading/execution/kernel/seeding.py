"""Make a submission's random numbers depend on its seed alone, so that a regrade repeats."""

import os
import random
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy.random

# Separate from the other entropy, since a pool forks a varying number of workers.
_child_seeds = random.Random()


def seed_generators(seed: int) -> None:
    """Seed the global generators, and those that are later created without a seed."""
    random.seed(seed)
    numpy.random.seed(seed % 2**32)  # noqa: NPY002
    entropy, set_seed = random.Random(f"entropy {seed}"), random.Random.seed

    def set_repeatable_seed(self: random.Random, a: Any = None, version: int = 2) -> None:
        set_seed(self, entropy.getrandbits(128) if a is None else a, version)

    random.Random.seed = set_repeatable_seed  # type: ignore[method-assign]
    random.seed = set_repeatable_seed.__get__(random.seed.__self__)  # type: ignore[attr-defined]
    vars(numpy.random.bit_generator)["randbits"] = entropy.getrandbits  # SeedSequence's source
    if hasattr(os, "register_at_fork"):  # each worker process needs a stream of its own
        _child_seeds.seed(f"forks {seed}")

        def reseed_child() -> None:
            set_seed(entropy, f"child {_child_seeds.random()}")
            set_seed(_child_seeds, entropy.random())
            random.seed()

        os.register_at_fork(after_in_parent=_child_seeds.random, after_in_child=reseed_child)


@contextmanager
def preserve_fork_seeds() -> Iterator[None]:
    """The forks in this block do not affect the seeds of later ones."""
    state = _child_seeds.getstate()
    try:
        yield
    finally:
        _child_seeds.setstate(state)
