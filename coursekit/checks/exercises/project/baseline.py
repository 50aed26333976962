"""Questions 2 and 5: the baseline, and the same made fast."""

from functools import partial

import numpy as np
from numpy.random import Generator

from coursekit.checks import Mistake
from coursekit.checks.exercises import Array, Inputs
from coursekit.checks.exercises.project import (
    count_counterexamples,
    create_classifier_class,
    declare_exercise,
    predict_lazily,
    scale_nominally,
)

SPEED_UP = 10


def generate_baseline_input(rng: Generator, n: int) -> Inputs:
    if n > 100:
        X = scale_nominally(rng.integers(3, size=(n + 8, 12)))
        y = rng.permutation(n) < n // 2
    else:
        X = rng.random((n + 6 + n // 2, min(n, 9))) < 0.55
        y = rng.permutation(n) < n // 2 - 1
        X[-1] &= n != 6  # a query without attributes, which ties at 0
    # Rounding may break a tie either way, unless both scores are 0.
    is_unambiguous = predict_lazily(
        X[:n], y, X[n:], wins=lambda a, b: abs(a - b) > 1e-3 or a == b == 0
    )
    return {"X_train": X[:n], "y_train": y, "X_test": X[n:][is_unambiguous]}


def count_support(X: Array, y: Array, query: Array) -> tuple[Array, Array]:
    covered_counts = count_counterexamples(np.vstack([X, X]), np.r_[y, ~y], query)[0][: len(y)]
    counterexamples, is_nonempty = count_counterexamples(X, y, query)
    return covered_counts - counterexamples, is_nonempty


BASELINE_MISTAKES = [
    Mistake(
        "the highest score wins",
        create_classifier_class(wins=np.less),
        "Here the class with the higher score wins. Counterexamples speak against a class.",
    ),
    Mistake(
        "does not divide by the class size",
        create_classifier_class(score=lambda counts, is_nonempty: -np.sum(counts * is_nonempty)),
        "These are plain sums. Divide each by the number of training rows of its own class.",
    ),
    Mistake(
        "counts empty hypotheses",
        create_classifier_class(score=lambda counts, _: -np.mean(counts)),
        "Every row contains an empty hypothesis, and this counts them. It must add nothing.",
    ),
    Mistake(
        "a tie goes to True",
        create_classifier_class(wins=np.greater_equal),
        "When the two scores are equal, this predicts True. A tie goes to False.",
    ),
    Mistake(
        "counts support",
        create_classifier_class(count=count_support),
        "This counts rows of the example's own class. Counterexamples are of the other class.",
    ),
]


def compute_time_limit(X_train: Array, y_train: Array, X_test: Array) -> float:
    """The baseline makes one subset test for each example and each row of the other class."""
    return 2 * int(y_train.sum()) * int((~y_train).sum()) * len(X_test) / SPEED_UP


declare_baseline_exercise = partial(
    declare_exercise,
    inputs=generate_baseline_input,
    reference=predict_lazily,
    mistakes=BASELINE_MISTAKES,
)
BASELINE = declare_baseline_exercise("project.baseline", sizes=(5, 5, 6, 7, 7, 9, 13, 21, 41))
FAST = declare_baseline_exercise(
    "project.fast", sizes=(5, 5, 6, 7, 7, 9, 13, 21, 3000, 3000), time_limit=compute_time_limit
)

EXERCISES = [BASELINE, FAST]
