"""The project: a lazy classifier that is right, fast, better, and works on raw tables.

Each known mistake is a lazy classifier too, with one part replaced.
"""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from coursekit.checks import Exercise
from coursekit.checks.exercises import Array

LIBRARY_MODELS = ["coursekit.fca", "coursekit.patterns", "coursekit.vdbc"]
SKLEARN_MODELS = [
    "sklearn.discriminant_analysis",
    "sklearn.ensemble",
    "sklearn.gaussian_process",
    "sklearn.linear_model",
    "sklearn.naive_bayes",
    "sklearn.neighbors",
    "sklearn.neural_network",
    "sklearn.svm",
    "sklearn.tree",
]
declare_exercise = partial(
    Exercise,
    call="fit_predict",
    forbid=[*LIBRARY_MODELS, *SKLEARN_MODELS, "catboost", "lightgbm", "torch.nn", "xgboost"],
)


def scale_nominally(values: Array) -> Array:
    """Three attributes for each column of values 0, 1 and 2."""
    return (values[:, :, None] == np.arange(3)).reshape(len(values), -1)


def count_counterexamples(X: Array, y: Array, query: Array) -> tuple[Array, Array]:
    """For each example's hypothesis: its counterexamples, and whether it is non-empty.

    A hypothesis is a subset of the query's few attributes. Summing a table of all those subsets
    along each axis counts the rows that contain each of them.
    """
    size = int(query.sum())
    hypotheses = X[:, query] @ (1 << np.arange(size))
    rows = np.bincount(hypotheses + (y << size), minlength=2 << size)
    for bit in range(size):
        pairs = rows.reshape(-1, 2, 1 << bit)
        pairs[:, 0] += pairs[:, 1]
    return rows[hypotheses + (~y << size)], hypotheses > 0


def score_baseline(counterexamples: Array, is_nonempty: Array) -> float:
    return -np.mean(counterexamples * is_nonempty)


def predict_lazily(
    X_train: Any,
    y_train: Array,
    X_test: Any,
    *,
    count: Callable[..., tuple[Array, Array]] = count_counterexamples,
    score: Callable[[Array, Array], float] = score_baseline,
    wins: Callable[[float, float], bool] = np.greater,
) -> Array:
    """The baseline, unless an option overrides a part. The highest score wins."""
    predicted = []
    for query in X_test:
        counterexamples, is_nonempty = count(X_train, y_train, query)
        scores = [score(counterexamples[rows], is_nonempty[rows]) for rows in (y_train, ~y_train)]
        predicted.append(wins(*scores))
    return np.array(predicted)


def create_classifier_class(predict: Callable[..., Any] = predict_lazily, **options: Any) -> type:
    """A class with the project's interface, from a function of both tables."""

    class Model:
        def fit(self, X: Any, y: Array) -> None:
            self.training = X, y

        def predict(self, X: Any) -> Any:
            return predict(*self.training, X, **options)

    return Model
