"""Exercises 5 to 8: SMOTE, corrected probabilities, cross-validation and intervals."""

from functools import partial

import numpy as np
from numpy.random import Generator

from coursekit.checks import Mistake
from coursekit.checks.exercises import Array, Inputs
from coursekit.checks.exercises.imbalance import declare_exercise

# 5. SMOTE


def generate_smote_input(rng: Generator, n: int) -> Inputs:
    while True:
        rare = rng.integers(60, size=(n, 2 + (n > 6))).astype(float)
        distances = np.sort(((rare[:, None] - rare) ** 2).sum(axis=2))
        if np.diff(distances).all():  # no ties
            break
    count = 2 if n == 3 else n + 1
    return {
        "rare": rare,
        "rows": rng.integers(n, size=count),
        "ranks": rng.permutation(count) % (n - 1),
        "steps": rng.integers(1, 10, size=count) / 10,
    }


def synthesize_rows(rare: Array, rows: Array, ranks: Array, steps: Array) -> Array:
    order = np.linalg.norm(rare[rows, None] - rare, axis=2).argsort(axis=1)
    neighbors = order[np.arange(len(rows)), ranks + 1]
    return rare[rows] + steps[:, None] * (rare[neighbors] - rare[rows])


SMOTE = declare_exercise(
    "imbalance.smote",
    inputs=generate_smote_input,
    reference=synthesize_rows,
    sizes=(3, 3, 4, 5, 6, 8, 12),
    mistakes=[
        Mistake(
            "its own neighbour",
            lambda rare, rows, ranks, steps: synthesize_rows(rare, rows, ranks - 1, steps),
            "The row counts as its own nearest neighbour here. Rank only the other rows.",
        ),
        Mistake(
            "always the nearest",
            lambda rare, rows, ranks, steps: synthesize_rows(rare, rows, 0 * ranks, steps),
            "This always moves towards the nearest neighbour. `ranks` says which one to take.",
        ),
        Mistake(
            "moves away",
            lambda rare, rows, ranks, steps: synthesize_rows(rare, rows, ranks, -steps),
            "These points lie on the far side of the row. Move towards the neighbour.",
        ),
        Mistake(
            "starts at the neighbour",
            lambda rare, rows, ranks, steps: synthesize_rows(rare, rows, ranks, 1 - steps),
            "The step is measured from the neighbour here. A step of 0 gives the row itself.",
        ),
    ],
)

# 6. Corrected probabilities


def generate_probabilities_input(rng: Generator, n: int) -> Inputs:
    probabilities = rng.integers(1, 100, n) / 100
    if n > 3:
        probabilities[rng.choice(n, 2, replace=False)] = 0, 1
    return {
        "probabilities": probabilities,
        "training_share": 0.5 if n == 1 else rng.integers(25, 45) / 100,
        "true_share": rng.integers(2, 21) / 100,
    }


def scale_odds(probabilities: Array, factor: float) -> Array:
    return factor * probabilities / (factor * probabilities + 1 - probabilities)


def correct_probabilities(probabilities: Array, training_share: float, true_share: float) -> Array:
    factor = true_share / (1 - true_share) * (1 - training_share) / training_share
    return scale_odds(probabilities, factor)


CORRECTION = declare_exercise(
    "imbalance.correction",
    inputs=generate_probabilities_input,
    reference=correct_probabilities,
    sizes=(1, 2, 3, 4, 7, 12),
    mistakes=[
        Mistake(
            "scales the probability",
            lambda p, training, true: p * true / training,
            "This scales the probability by the ratio of the shares. Work with odds throughout.",
        ),
        Mistake(
            "corrects the wrong way",
            lambda p, training, true: correct_probabilities(p, true, training),
            "The two shares are swapped. A rarer class must get lower probabilities.",
        ),
        Mistake(
            "assumes balanced training rows",
            lambda p, _, true: correct_probabilities(p, 0.5, true),
            "This assumes that the training rows were balanced. Use `training_share`.",
        ),
        Mistake(
            "NaN for a probability of 1",
            lambda p, *shares: np.where(p == 1, np.nan, correct_probabilities(p, *shares)),
            "A probability of 1 has infinite odds, which gives NaN here. It must stay 1.",
        ),
    ],
)

# 7. Cross-validation


def generate_folds_input(rng: Generator, n: int) -> Inputs:
    fold_count, order = 2 + (n > 6) + (n > 12), rng.permutation(n)
    return {
        "X": rng.integers(1, 30, (n, 2)).astype(float),
        "is_rare": order < max(fold_count, n // 3),
        "folds": order % fold_count,
    }


def add_mean_row(X: Array, is_rare: Array) -> tuple[Array, Array]:
    return np.vstack([X, X[is_rare].mean(axis=0)]), np.append(is_rare, True)


def score_rows(X_train: Array, is_rare: Array, X_test: Array) -> Array:
    return X_test[:, 0] + X_train[is_rare, 1].sum() - X_train[~is_rare, 1].sum()


def score_out_of_fold(
    X: Array, is_rare: Array, folds: Array, *, resamples: bool = True, leaks: bool = False
) -> Array:
    scores = np.empty(len(X))
    for is_test in folds == np.unique(folds)[:, None]:
        X_train, labels = X[~is_test | leaks], is_rare[~is_test | leaks]
        if resamples:
            X_train, labels = add_mean_row(X_train, labels)
        scores[is_test] = score_rows(X_train, labels, X[is_test])
    return scores


OUT_OF_FOLD = declare_exercise(
    "imbalance.out_of_fold",
    inputs=generate_folds_input,
    reference=score_out_of_fold,
    sizes=(4, 5, 6, 8, 11, 15, 24),
    mistakes=[
        Mistake(
            "does not resample",
            partial(score_out_of_fold, resamples=False),
            "The model gets the training rows as they were. Pass it what `resample` returns.",
        ),
        Mistake(
            "trains on all rows",
            partial(score_out_of_fold, leaks=True),
            "The test rows take part in the training here. That is a leak.",
        ),
        Mistake(
            "in the order of the folds",
            lambda X, y, folds: score_out_of_fold(X, y, folds)[np.argsort(folds, kind="stable")],
            "The scores are listed fold by fold. Put each back at its row's position.",
        ),
    ],
)

# 8. The interval of a difference


def generate_differences_input(rng: Generator, n: int) -> Inputs:
    first = rng.integers(60, 90, n)
    second = first - rng.choice(np.arange(-12, 20), n, replace=False)
    fold_count = next(count for count in (5, 4, 3, 2) if n % count == 0)
    return {"first": first / 100, "second": second / 100, "fold_count": fold_count}


def compute_interval(
    first: Array, second: Array, fold_count: float, *, ddof: int = 1
) -> tuple[float, float]:
    differences = first - second
    factor = 1 / len(differences) + 1 / (fold_count - 1)
    margin = 2 * np.sqrt(differences.var(ddof=ddof) * factor)
    return differences.mean() - margin, differences.mean() + margin


INTERVAL = declare_exercise(
    "imbalance.interval",
    inputs=generate_differences_input,
    reference=compute_interval,
    sizes=(2, 3, 4, 6, 10, 15),
    mistakes=[
        Mistake(
            "no correction",
            lambda first, second, _: compute_interval(first, second, np.inf),
            "This is the naive interval, which treats the folds as independent.",
        ),
        Mistake(
            "variance divides by n",
            partial(compute_interval, ddof=0),
            "This variance divides by the number of scores. The question asks for one fewer.",
        ),
        Mistake(
            "test rows over all rows",
            lambda first, second, count: compute_interval(first, second, count + 1),
            "The correction compares a test fold with all rows here, not with its training rows.",
        ),
        Mistake(
            "second minus first",
            lambda first, second, count: compute_interval(second, first, count),
            "This interval is that of `second` minus `first`.",
        ),
    ],
)

EXERCISES = [SMOTE, CORRECTION, OUT_OF_FOLD, INTERVAL]
