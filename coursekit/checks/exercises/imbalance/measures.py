"""Exercises 1 to 4: precision and recall, macro-F1, average precision and the threshold."""

from functools import partial

import numpy as np
from numpy.random import Generator

from coursekit.checks import Mistake
from coursekit.checks.exercises import Array, Inputs
from coursekit.checks.exercises.imbalance import declare_exercise, generate_labels

_SIZES = (5, 5, 6, 7, 9, 12, 20, 31)

# 1. Precision and recall


def generate_predictions_input(rng: Generator, n: int) -> Inputs:
    """At 20, one row is flagged, so that precision exceeds recall."""
    actual = generate_labels(rng, n)
    predicted = (rng.random(n) < np.where(actual, 0.7, 0.4)) & (n != 20)
    predicted[rng.choice(np.flatnonzero(actual))] = True
    return {"actual": actual, "predicted": predicted}


def generate_no_hit_input(rng: Generator, n: int) -> Inputs:
    """At an odd size, nothing is flagged. At 6 and 12, only common rows are."""
    inputs = generate_predictions_input(rng, n)
    if n % 2 or n in (6, 12):
        inputs["predicted"] = ~inputs["actual"] & (n % 2 == 0)
    return inputs


def compute_precision_recall(
    actual: Array, predicted: Array, *, empty_precision: float = 0
) -> tuple[float, float]:
    hits = np.sum(actual & predicted)
    return hits / predicted.sum() if predicted.any() else empty_precision, hits / actual.sum()


_SWAPPED = Mistake(
    "recall first",
    lambda actual, predicted: compute_precision_recall(actual, predicted)[::-1],
    "Precision and recall are swapped. Precision is a share of the flagged rows.",
)
PRECISION_RECALL = declare_exercise(
    "imbalance.precision_recall",
    inputs=generate_predictions_input,
    reference=compute_precision_recall,
    sizes=_SIZES,
    mistakes=[
        _SWAPPED,
        Mistake(
            "accuracy for precision",
            lambda a, p: (np.mean(a == p), compute_precision_recall(a, p)[1]),
            "The first value is the accuracy. Precision looks only at the flagged rows.",
        ),
        Mistake(
            "counts every agreement as a hit",
            lambda a, p: (np.sum(a == p) / p.sum(), np.sum(a == p) / a.sum()),
            "This also counts the common rows that are not flagged. A hit is a flagged rare row.",
        ),
    ],
)
NOTHING_FLAGGED = declare_exercise(
    "imbalance.nothing_flagged",
    inputs=generate_no_hit_input,
    reference=compute_precision_recall,
    sizes=(3, 5, 6, 8, 10, 12, 20, 30),
    mistakes=[
        _SWAPPED,
        Mistake(
            "divides by zero",
            partial(compute_precision_recall, empty_precision=np.nan),
            "With no row flagged, this divides 0 by 0. The question gives that case a value.",
        ),
        Mistake(
            "perfect precision",
            partial(compute_precision_recall, empty_precision=1),
            "Flagging nothing gets a perfect precision here. The question gives it another value.",
        ),
    ],
)

# 2. Macro-F1


def generate_classes_input(rng: Generator, n: int) -> Inputs:
    """At 5, two classes are only predicted. At 7, one is never predicted."""
    classes = rng.choice(9, 2 + (n > 4) + (n > 15), replace=False)
    actual = rng.permutation(np.resize([classes[0], *classes[: 2 if n == 5 else None]], n))
    predicted = np.where(rng.random(n) < 0.6, actual, rng.choice(classes, n))
    if n == 5:
        predicted[rng.choice(n, 2, replace=False)] = classes[-1], 9
    if n == 7:
        predicted[predicted == classes[-1]] = classes[0]
    return {"actual": actual, "predicted": predicted}


def compute_f1_scores(actual: Array, predicted: Array, classes: Array) -> Array:
    rows, flags = actual[:, None] == classes, predicted[:, None] == classes
    return 2 * (rows & flags).sum(axis=0) / (rows.sum(axis=0) + flags.sum(axis=0))


def compute_macro_f1(actual: Array, predicted: Array) -> float:
    return compute_f1_scores(actual, predicted, np.union1d(actual, predicted)).mean()


MACRO_F1 = declare_exercise(
    "imbalance.macro_f1",
    inputs=generate_classes_input,
    reference=compute_macro_f1,
    sizes=(4, 4, 5, 6, 7, 10, 16, 31),
    mistakes=[
        Mistake(
            "accuracy",
            lambda actual, predicted: np.mean(actual == predicted),
            "This is the accuracy, which pools the counts of all classes. Score each by itself.",
        ),
        Mistake(
            "weighted by class size",
            lambda a, p: compute_f1_scores(a, p, a).mean(),
            "Each class counts by its number of rows here. Take the plain mean over the classes.",
        ),
        Mistake(
            "only the true classes",
            lambda a, p: compute_f1_scores(a, p, np.unique(a)).mean(),
            "A class that is predicted but never true is left out. It has an F1 score too.",
        ),
    ],
)

# 3. Average precision


def generate_scores_input(rng: Generator, n: int, *, has_ties: bool = False) -> Inputs:
    actual = generate_labels(rng, n)
    ranks = np.argsort(np.argsort(actual + rng.normal(size=n)))
    levels = np.sort(rng.choice(np.arange(1, 100), n, replace=False)) / 100
    return {"actual": actual, "scores": levels[ranks // 3 * 3 if has_ties else ranks]}


def compute_precisions(actual: Array, scores: Array) -> Array:
    """For each row, the precision with its score as the threshold."""
    is_flagged = scores >= scores[:, None]
    return (is_flagged & actual).sum(axis=1) / is_flagged.sum(axis=1)


def compute_average_precision(actual: Array, scores: Array) -> float:
    return compute_precisions(actual, scores)[actual].mean()


_ALL_ROWS = Mistake(
    "mean over all rows",
    lambda actual, scores: compute_precisions(actual, scores).mean(),
    "This averages the precision at every row. Only the rare rows count.",
)
AVERAGE_PRECISION = declare_exercise(
    "imbalance.average_precision",
    inputs=generate_scores_input,
    reference=compute_average_precision,
    sizes=_SIZES,
    mistakes=[
        _ALL_ROWS,
        Mistake(
            "lowest scores first",
            lambda actual, scores: compute_average_precision(actual, -scores),
            "This flags the lowest scores first. A high score means rare.",
        ),
        Mistake(
            "divides by all rows",
            lambda a, s: compute_average_precision(a, s) * a.mean(),
            "The sum is divided by the number of all rows. It has one term for each rare row.",
        ),
    ],
)
TIED_SCORES = declare_exercise(
    "imbalance.tied_scores",
    inputs=partial(generate_scores_input, has_ties=True),
    reference=compute_average_precision,
    sizes=_SIZES,
    mistakes=[
        _ALL_ROWS,
        Mistake(
            "earlier rows win ties",
            lambda a, s: compute_average_precision(a, s - 1e-9 * np.arange(len(s))),
            "Of equal scores, the earlier row is flagged first here. A threshold flags them all.",
        ),
        Mistake(
            "later rows win ties",
            lambda a, s: compute_average_precision(a, s + 1e-9 * np.arange(len(s))),
            "Of equal scores, the later row is flagged first here. A threshold flags them all.",
        ),
    ],
)

# 4. The threshold


def generate_threshold_input(rng: Generator, n: int) -> Inputs:
    """At 7, several thresholds are the cheapest. At 6 it is the lowest, and at 8 the highest.

    At 9 and 20, tied scores mislead a solution that flags one row at a time.
    """
    while True:
        inputs = generate_scores_input(rng, n, has_ties=n in (9, 20))
        inputs["miss_cost"] = int(rng.integers(1 if n == 8 else 2, 6))
        _, costs = compute_costs(*inputs.values())
        is_cheapest = costs == costs.min()
        is_unique = is_cheapest.sum() == 1
        conditions = {6: is_unique and is_cheapest[0], 7: not is_unique, 8: is_cheapest[-1]}
        if n in (9, 20):
            best = find_best_threshold(*inputs.values())
            conditions[n] = all(best != split_ties(**inputs, sign=sign) for sign in (1, -1))
        if conditions.get(n, True):
            return inputs


def compute_costs(actual: Array, scores: Array, miss_cost: float) -> tuple[Array, Array]:
    """The distinct scores in ascending order, and the cost of each as the threshold."""
    thresholds = np.unique(scores)
    is_flagged = scores >= thresholds[:, None]
    return thresholds, (miss_cost * (actual & ~is_flagged) + (~actual & is_flagged)).sum(axis=1)


def find_best_threshold(
    actual: Array, scores: Array, miss_cost: float, *, tie_index: int = -1
) -> float:
    thresholds, costs = compute_costs(actual, scores, miss_cost)
    return thresholds[costs == costs.min()][tie_index]


def split_ties(actual: Array, scores: Array, miss_cost: float, sign: int = 1) -> float:
    distinct_scores = scores - sign * 1e-9 * np.arange(len(scores))
    return round(find_best_threshold(actual, distinct_scores, miss_cost), 6)


THRESHOLD = declare_exercise(
    "imbalance.threshold",
    inputs=generate_threshold_input,
    reference=find_best_threshold,
    sizes=(5, 5, 6, 7, 8, 9, 13, 20, 31),
    mistakes=[
        Mistake(
            "equal costs",
            lambda actual, scores, _: find_best_threshold(actual, scores, 1),
            "This counts a miss like a false alarm. Each miss costs `miss_cost`.",
        ),
        Mistake(
            "the lowest of equals",
            partial(find_best_threshold, tie_index=0),
            "Several thresholds are equally cheap, and this is the lowest of them.",
        ),
        Mistake(
            "splits tied scores",
            split_ties,
            "This flags only some of the rows with equal scores. A threshold flags them all.",
        ),
        Mistake(
            "returns the cost",
            lambda *arguments: compute_costs(*arguments)[1].min(),
            "This is the lowest cost. Return the threshold that has it.",
        ),
    ],
)

EXERCISES = [PRECISION_RECALL, NOTHING_FLAGGED, MACRO_F1, AVERAGE_PRECISION, TIED_SCORES, THRESHOLD]
