"""Exercises 6 to 8: shares, recall and oversampling."""

from collections.abc import Callable
from functools import partial

import numpy as np
from numpy.random import Generator

from coursekit.checks import Mistake
from coursekit.checks.exercises import Array, Inputs
from coursekit.checks.exercises.hw1 import declare_exercise, generate_labels

# 6 and 7. Shares and recall


def generate_types_input(rng: Generator, n: int) -> Inputs:
    """Small inputs lack some of the types."""
    present = rng.permutation(list("SBRO"))[: n // 2]
    letters = [*present, "X", *rng.choice([*present, "X"], n - len(present) - 1)]
    return {"types": rng.permutation(letters)}


def compute_shares(types: Array, *, scale: float = 100) -> dict[str, float]:
    return {t: scale * np.sum(types == t) / np.sum(types != "X") for t in "SBRO"}


SHARES = declare_exercise(
    "hw1.shares",
    inputs=generate_types_input,
    reference=compute_shares,
    sizes=(3, 4, 5, 7, 10, 17, 30),
    mistakes=[
        Mistake(
            "fractions",
            partial(compute_shares, scale=1),
            "These run from 0 to 1. Give percentages.",
        ),
        Mistake(
            "shares of all rows",
            lambda t: compute_shares(t, scale=100 * np.mean(t != "X")),
            'These are shares of all rows. Leave the "X" rows out of the denominator.',
        ),
        Mistake(
            "leaves out absent types",
            lambda t: {letter: share for letter, share in compute_shares(t).items() if share},
            "A type that does not occur still needs its key, with the value 0.",
        ),
    ],
)


def generate_recall_input(rng: Generator, n: int) -> Inputs:
    inputs = generate_types_input(rng, n)
    return inputs | {"predicted_minority": generate_labels(rng, n, (n + 1) // 2)}


def compute_recall(
    types: Array, predicted: Array, *, letters: str = "SBRO", scale: float = 1
) -> dict[str, float]:
    return {t: scale * predicted[types == t].mean() for t in letters if t in types}


RECALL = declare_exercise(
    "hw1.recall",
    inputs=generate_recall_input,
    reference=compute_recall,
    sizes=(3, 4, 5, 7, 10, 17, 30),
    mistakes=[
        Mistake(
            "includes the majority",
            partial(compute_recall, letters="SBROX"),
            '"X" marks majority rows and is not a type. Leave it out.',
        ),
        Mistake(
            "NaN for absent types",
            lambda *arguments: dict.fromkeys("SBRO", np.nan) | compute_recall(*arguments),
            "The mean of no rows is NaN. Leave out a type that does not occur.",
        ),
        Mistake(
            "0 for absent types",
            lambda *arguments: dict.fromkeys("SBRO", 0.0) | compute_recall(*arguments),
            "A recall of 0 says that all rows were missed. Leave out a type that has no rows.",
        ),
        Mistake(
            "divides by all minority rows",
            lambda t, p: {
                k: r * compute_shares(t, scale=1)[k] for k, r in compute_recall(t, p).items()
            },
            "This divides by all minority rows. Divide by the rows of the type.",
        ),
        Mistake(
            "percentages",
            partial(compute_recall, scale=100),
            "These are percentages. Give shares from 0 to 1.",
        ),
    ],
)

# 8. Oversampling


def generate_oversample_input(rng: Generator, n: int) -> Inputs:
    minority = {3: 1, 6: 3}.get(n, max(2, n // 4))  # the classes are equal already at 6
    return {"is_minority": generate_labels(rng, n, minority)}


def oversample_rows(
    is_minority: Array, *, fill: Callable[[Array, int], Array] = np.resize
) -> list[int]:
    minority = np.flatnonzero(is_minority)
    return [*range(len(is_minority)), *fill(minority, len(is_minority) - 2 * len(minority))]


OVERSAMPLE = declare_exercise(
    "hw1.oversample",
    inputs=generate_oversample_input,
    reference=oversample_rows,
    sizes=(3, 5, 6, 7, 9, 13, 22),
    mistakes=[
        Mistake(
            "forgets the originals",
            partial(oversample_rows, fill=lambda rows, n: np.resize(rows, n + len(rows))),
            "The minority ends up larger than the majority. Its original rows count too.",
        ),
        Mistake(
            "only whole rounds",
            partial(oversample_rows, fill=lambda rows, n: np.tile(rows, n // len(rows))),
            "This adds only whole rounds of the minority rows. The last round can be partial.",
        ),
        Mistake(
            "repeats each row in a run",
            partial(oversample_rows, fill=lambda rows, n: np.sort(np.resize(rows, n))),
            "This repeats one row several times before the next. Take them in turn.",
        ),
        Mistake(
            "only the extra rows",
            lambda is_minority: oversample_rows(is_minority)[len(is_minority) :],
            "These are only the extra rows. All the original rows come first.",
        ),
    ],
)

EXERCISES = [SHARES, RECALL, OVERSAMPLE]
