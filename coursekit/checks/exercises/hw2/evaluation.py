"""Exercises 5 to 8: the measures and the folds."""

from collections.abc import Callable, Iterable
from functools import partial
from itertools import combinations, permutations
from typing import Any

import numpy as np
from numpy.random import Generator

from coursekit.checks import Mistake
from coursekit.checks.exercises import Array, Inputs
from coursekit.checks.exercises.hw2 import declare_exercise

# 5. The AUC of two classes


def generate_auc_input(rng: Generator, n: int, *, ties: bool) -> Inputs:
    """With an even `n`, the AUC is below 0.5."""
    while True:
        values = (rng.choice(100, n // 2 + 1 if ties else n, replace=False) - 50 * (n > 9)) / 100
        positive, negative = np.split(rng.choice(values, n, replace=ties), [(n - 1) // 2])
        tied = np.isin(positive, negative).any()
        if tied == ties and (compute_auc(positive, negative) - 0.5) * (-1) ** n < 0:
            return {"positive": positive, "negative": negative}


def compute_auc(positive: Array, negative: Array, *, tie_weight: float = 0.5) -> float:
    differences = np.subtract.outer(positive, negative)
    return float(np.mean(differences > 0) + tie_weight * np.mean(differences == 0))


AUC = declare_exercise(
    "hw2.auc",
    inputs=partial(generate_auc_input, ties=False),
    reference=compute_auc,
    sizes=(3, 4, 5, 6, 9, 14, 25),
    mistakes=[
        Mistake(
            "the wrong way round",
            lambda positive, negative: compute_auc(negative, positive),
            "This counts the pairs in which the negative score is the higher.",
        ),
        Mistake(
            "a count, not a share",
            lambda p, n: compute_auc(p, n) * len(p) * len(n),
            "This is the number of pairs won. Divide it by the number of pairs.",
        ),
        Mistake(
            "divides by the number of scores",
            lambda p, n: compute_auc(p, n) * len(p) * len(n) / (len(p) + len(n)),
            "This divides by the number of scores. Every positive pairs with every negative.",
        ),
        Mistake(
            "never below a half",
            lambda p, n: max(compute_auc(p, n), compute_auc(n, p)),
            "A ranking that is worse than chance has an AUC below 0.5. Do not flip it.",
        ),
    ],
)

AUC_TIES = declare_exercise(
    "hw2.auc_ties",
    inputs=partial(generate_auc_input, ties=True),
    reference=compute_auc,
    sizes=(3, 4, 5, 6, 9, 14, 25),
    mistakes=[
        Mistake(
            "a tie loses",
            partial(compute_auc, tie_weight=0),
            "Equal scores count 0 here. They count half.",
        ),
        Mistake(
            "a tie wins",
            partial(compute_auc, tie_weight=1),
            "Equal scores count 1 here. They count half.",
        ),
        Mistake(
            "leaves out the ties",
            lambda p, n: (
                compute_auc(p, n, tie_weight=0)
                / (compute_auc(p, n, tie_weight=0) + compute_auc(n, p, tie_weight=0))
            ),
            "This leaves the tied pairs out of the denominator. They stay in it, and count half.",
        ),
    ],
)

# 6. MAUC


def generate_mauc_input(rng: Generator, n: int, *, absent: bool) -> Inputs:
    """Classes of unequal sizes. The absent one is never the last."""
    present = np.arange(2 if n < 5 else 3 if n < 10 else 4)
    columns = len(present) + absent
    if absent:
        present = np.delete(np.arange(columns), rng.integers(columns - 1))
    y = rng.permutation([*present, *[rng.choice(present)] * (n - len(present))])
    return {"y": y, "scores": (rng.integers(100, size=(n, columns)) - 50 * (n > 9)) / 100}


def compute_mauc(
    y: Array,
    scores: Array,
    *,
    pairs: Callable[[Array, int], Iterable[Any]] = permutations,
    classes: Array | None = None,
    measure: Callable[[Array, Array], Any] = lambda p, n: p.mean() - n.mean(),
) -> float:
    """By default with the notebook's `mean_gap` in place of the AUC."""
    class_pairs = pairs(np.unique(y) if classes is None else classes, 2)
    return float(np.mean([measure(scores[y == a, a], scores[y == b, a]) for a, b in class_pairs]))


def compute_one_vs_rest(y: Array, scores: Array) -> float:
    return np.mean([scores[y == a, a].mean() - scores[y != a, a].mean() for a in np.unique(y)])


MAUC = declare_exercise(
    "hw2.mauc",
    inputs=partial(generate_mauc_input, absent=False),
    reference=compute_mauc,
    sizes=(2, 3, 5, 7, 12),
    mistakes=[
        Mistake(
            "each pair only once",
            partial(compute_mauc, pairs=combinations),
            "A(a, b) and A(b, a) use different columns, so they differ. Take both.",
        ),
        Mistake(
            "one class against the rest",
            compute_one_vs_rest,
            "This sets each class against all the others at once. Take two classes at a time.",
        ),
        Mistake(
            "positives and negatives swapped",
            lambda *arguments: -compute_mauc(*arguments),
            "In column a, the rows of class a are the positives, which are the first argument.",
        ),
        Mistake(
            "does not call auc",
            partial(compute_mauc, measure=compute_auc),
            "This is the true MAUC, but the check passed a stand-in. Call the argument `auc`.",
        ),
    ],
)

MAUC_ABSENT = declare_exercise(
    "hw2.mauc_absent",
    inputs=partial(generate_mauc_input, absent=True),
    reference=compute_mauc,
    sizes=(2, 3, 5, 7, 12),
    mistakes=[
        Mistake(
            "includes absent classes",
            lambda y, scores: compute_mauc(y, scores, classes=np.arange(scores.shape[1])),
            "A class without rows has no scores to compare. Use only the classes in y.",
        ),
        Mistake(
            "renumbers the classes",
            lambda y, scores: compute_mauc(np.unique(y, return_inverse=True)[1], scores),
            "The column of class a is column a, even when a lower class is absent.",
        ),
        Mistake(
            "divides by all pairs",
            lambda y, scores: compute_mauc(y, scores) * (scores.shape[1] - 2) / scores.shape[1],
            "This divides by the pairs of all c classes. Count only the pairs that you summed.",
        ),
    ],
)

# 7. Stratified folds


def generate_folds_input(rng: Generator, n: int) -> Inputs:
    """The larger class number comes first, and the smaller has fewer rows than folds."""
    low, *others = np.sort(rng.choice(9, 2 if n < 7 else 4, replace=False))
    y = [others[-1], *rng.permutation([low, *rng.choice(others, n - 2)])]
    return {"y": np.array(y), "k": 2 if n < 5 else int(rng.integers(3, 6))}


def assign_folds(y: Array, k: int, *, kind: Any = "stable") -> Array:
    return np.argsort(np.argsort(y, kind=kind)) % k


FOLDS = declare_exercise(
    "hw2.folds",
    inputs=generate_folds_input,
    reference=assign_folds,
    sizes=(3, 4, 5, 6, 8, 12, 20, 40),
    mistakes=[
        Mistake(
            "each class starts at fold 0",
            lambda y, k: [np.sum(y[:i] == label) % k for i, label in enumerate(y)],
            "Every class starts at fold 0 here, which makes that fold the largest. Go on dealing.",
        ),
        Mistake(
            "not stratified",
            lambda y, k: np.arange(len(y)) % k,
            "This deals the rows in their own order. Deal them class by class.",
        ),
        Mistake(
            "row numbers for folds",
            lambda y, k: np.argsort(y, kind="stable") % k,
            "A sort says which row is in each place. The fold depends on each row's place.",
        ),
        Mistake(
            "classes in order of appearance",
            lambda y, k: assign_folds(np.array([list(y).index(label) for label in y]), k),
            "This takes the classes as they first appear. Start with the smallest class number.",
        ),
        Mistake(
            "unstable sort",
            partial(assign_folds, kind=None),
            "Within a class the rows have lost their order. NumPy's default sort is not stable: "
            "see the `kind` argument of `argsort`.",
        ),
    ],
)

# 8. Unstable predictions


def generate_unstable_input(rng: Generator, n: int) -> Inputs:
    """On under half of the test rows, one model differs from the others. Not always the second."""
    models = 2 if n < 5 else 3 + n // 12
    predictions = np.tile(rng.integers(4, size=n), (models, 1))
    for index, column in enumerate(rng.choice(n, rng.integers(1, (n + 1) // 2), replace=False)):
        predictions[-1 - index % models, column] += 1
    return {"predictions": predictions}


def compute_unstable_share(predictions: Array) -> float:
    return float(np.mean(np.ptp(predictions, axis=0) > 0))


UNSTABLE = declare_exercise(
    "hw2.unstable",
    inputs=generate_unstable_input,
    reference=compute_unstable_share,
    sizes=(3, 5, 7, 9, 13, 20, 30),
    mistakes=[
        Mistake(
            "the share that agrees",
            lambda predictions: 1 - compute_unstable_share(predictions),
            "This is the share on which all agree. Return the rest.",
        ),
        Mistake(
            "only two of the models",
            lambda predictions: compute_unstable_share(predictions[:2]),
            "This compares the first two models. One dissenter among all of them is enough.",
        ),
        Mistake(
            "share of all predictions",
            lambda predictions: np.mean(predictions != predictions[0]),
            "This counts single predictions. A test row counts once, however many models differ.",
        ),
        Mistake(
            "along the wrong axis",
            lambda predictions: np.mean((predictions != predictions[0]).any(axis=1)),
            "This is a share of the models. The test rows are the columns.",
        ),
    ],
)

EXERCISES = [AUC, AUC_TIES, MAUC, MAUC_ABSENT, FOLDS, UNSTABLE]
