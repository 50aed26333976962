"""Questions 6 and 9: a better rule, and pattern structures.

The tables are generated, so their test labels cannot be looked up.
"""

from functools import partial
from typing import Any

import numpy as np
from numpy.random import Generator

from coursekit.checks import Mistake, Score
from coursekit.checks.exercises import Array, Inputs
from coursekit.checks.exercises.project import (
    create_classifier_class,
    declare_exercise,
    predict_lazily,
    scale_nominally,
)

N_TEST = 150


def score_standard_rule(counterexamples: Array, is_nonempty: Array) -> float:
    return float(np.mean((counterexamples == 0) & is_nonempty))


def split_rows(rng: Generator, X: Any, y: Array, n: int) -> Inputs:
    """The first n rows for training, with 1% of their labels flipped."""
    flipped = rng.permutation(n) < n // 100
    return {"X_train": X[:n], "y_train": y[:n] ^ flipped, "X_test": X[n:], "y_test": y[n:]}


def build_score_target(
    X_train: Any, y_train: Array, X_test: Any, y_test: Array, *, f1: float
) -> dict[str, Any]:
    return {"truth": y_test, "at_least": f1}


def generate_rules_input(rng: Generator, n: int) -> Inputs:
    """Three hidden rules of two attributes each make a row positive."""
    values = rng.integers(3, size=(n + N_TEST, 7))
    has_attribute = values[:, rng.permutation(7)[:6]] == rng.integers(3, size=6)
    is_positive = (has_attribute[:, :3] & has_attribute[:, 3:]).any(axis=1)
    return split_rows(rng, scale_nominally(values), is_positive, n)


CONSTANT_PREDICTION_MISTAKES = [
    Mistake(
        "always False",
        create_classifier_class(lambda X_train, y_train, X_test: np.zeros(len(X_test), bool)),
        "Every prediction is False. Print the scores of a few queries: are they always tied, "
        "or does the larger class win by its size alone?",
    ),
    Mistake(
        "always True",
        create_classifier_class(lambda X_train, y_train, X_test: np.ones(len(X_test), bool)),
        "Every prediction is True. Print the scores of a few queries: can they favour False at "
        "all, or do you return a score in place of a comparison?",
    ),
]
declare_quality_exercise = partial(
    declare_exercise, compare=Score("macro_f1"), withheld=["y_test"], sizes=(250, 250)
)
BETTER = declare_quality_exercise(
    "project.better",
    inputs=generate_rules_input,
    reference=partial(build_score_target, f1=0.85),
    mistakes=[
        Mistake(
            "still the baseline",
            create_classifier_class(predict_lazily),
            "These are the baseline's predictions. Its sum is ruled by short hypotheses with many "
            "counterexamples, which say least about the class.",
        ),
        Mistake(
            "the fewest good hypotheses win",
            create_classifier_class(predict_lazily, score=score_standard_rule, wins=np.less),
            "The class with fewer unrefuted hypotheses wins here. They speak for their class.",
        ),
        *CONSTANT_PREDICTION_MISTAKES,
    ],
)


# Pattern structures

PLANS = ["basic", "family", "pro"]
REGIONS = ["east", "north", "west"]


def generate_table_input(rng: Generator, n: int) -> Inputs:
    """The class is one side of a threshold on one number; a category selects the side."""
    import pandas as pd

    size = n + N_TEST
    high, plan = rng.random(size) < 0.5, rng.integers(3, size=size)
    informative = 0.4 * rng.random(size) + 0.6 * high
    noise = np.where(rng.random(size) < 0.1, np.nan, rng.random(size))
    age, income = rng.permutation([informative, noise])
    region = rng.choice(4, size, p=[0.1, 0.3, 0.3, 0.3]) - 1  # -1 is a missing value
    X = pd.DataFrame(
        {
            "age": (18 + 60 * age).round(2),
            "plan": pd.Categorical.from_codes(plan, PLANS),
            "income": (20_000 + 70_000 * income).round(),
            "region": pd.Categorical.from_codes(region, REGIONS),
        }
    )
    inputs = split_rows(rng, X, high ^ (plan == rng.integers(3)), n)
    return inputs | {"X_test": inputs["X_test"].reset_index(drop=True)}


def predict_with_patterns(
    X_train: Any, y_train: Array, X_test: Any, *, nominal_columns: list[str], **options: Any
) -> Array:
    """`predict_lazily` with meets: equality in `nominal_columns`, intervals in other numbers."""
    numbers = [name for name in X_train.select_dtypes("number") if name not in nominal_columns]
    intervals, values = X_train[numbers].to_numpy().T, X_train[nominal_columns].to_numpy().T

    def count_with_meets(_: Any, y: Array, query: Any) -> tuple[Array, Array]:
        covers, is_nonempty = y[:, None] != y, np.zeros(len(y), bool)
        for column, value in zip(intervals, (query[name] for name in numbers), strict=True):
            low, high = np.minimum(column, value)[:, None], np.maximum(column, value)[:, None]
            covers &= np.isnan(low) | ((low <= column) & (column <= high))
            is_nonempty |= ~np.isnan(low[:, 0])
        for column, name in zip(values, nominal_columns, strict=True):
            is_equal = column == query[name]
            covers &= ~is_equal[:, None] | is_equal
            is_nonempty |= is_equal
        return covers.sum(axis=1), is_nonempty

    queries = X_test.to_dict("records")
    return predict_lazily(X_train, y_train, queries, count=count_with_meets, **options)


PATTERNS = declare_quality_exercise(
    "project.patterns",
    inputs=generate_table_input,
    reference=partial(build_score_target, f1=0.75),
    mistakes=[
        Mistake(
            "numbers as categories",
            create_classifier_class(
                predict_with_patterns,
                nominal_columns=["age", "plan", "income", "region"],
                score=score_standard_rule,
            ),
            "Two numbers meet here only if they are equal, which they hardly ever are. "
            "Their meet is an interval.",
        ),
        Mistake(
            "ignores the categories",
            create_classifier_class(
                predict_with_patterns, nominal_columns=[], score=score_standard_rule
            ),
            "These predictions use the numeric columns alone. The class depends on a category too.",
        ),
        Mistake(
            "the baseline's vote",
            create_classifier_class(predict_with_patterns, nominal_columns=["plan", "region"]),
            "The meets are right, but the vote is the baseline's, which is too weak. "
            "Use what you found in the question on a better rule.",
        ),
        *CONSTANT_PREDICTION_MISTAKES,
    ],
)

EXERCISES = [BETTER, PATTERNS]
