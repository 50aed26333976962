"""Exercises 7 and 9: the experiment, and a feature of one's own."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from numpy.random import Generator

from coursekit.checks import Mistake, Score
from coursekit.checks.exercises import Array, Inputs
from coursekit.checks.exercises.hw6 import declare_exercise
from coursekit.checks.exercises.hw6.distances import compute_radii

# 7. The experiment


def generate_experiment_input(rng: Generator, n: int) -> Inputs:
    labels = np.resize(["Center", "Loc"], n)
    X = rng.normal(size=(n, 4)) + 0.9 * (labels == "Loc")[:, None]
    X = (X * np.exp(rng.normal(0, 0.5, X.shape)) * [1, 40, 5, 0.3]).round(3)
    if n in (9, 20):
        X[:, 1] = 2
    is_test = np.array([rng.permutation(n - 4) < n // 3 for _ in range(4)])
    is_test = np.pad(is_test, [(0, 0), (4, 0)])  # both classes are always trained on
    return {"base": X[:, :2], "extra": X[:, 2:], "labels": labels, "is_test": is_test}


def _standardise_split(train: Array, test: Array, fitted_on: Array) -> tuple[Array, Array]:
    mean = fitted_on.mean(axis=0)
    sd = np.where(np.ptp(fitted_on, axis=0) > 0, fitted_on.std(axis=0), 1)
    return (train - mean) / sd, (test - mean) / sd


def run_experiment(
    base: Array,
    extra: Array,
    labels: Array,
    is_test: Array,
    *,
    scale: Callable[..., Any] = lambda train, test: _standardise_split(train, test, train),
    join: Callable[..., Array] = np.hstack,
) -> Array:
    """With the notebook's classifier, which picks the class whose mean is nearest."""

    def compute_accuracy(X: Array, test: Array) -> Any:
        X_train, X_test = scale(X[~test], X[test])
        classes = np.unique(labels[~test])
        means = np.array([X_train[labels[~test] == name].mean(axis=0) for name in classes])
        nearest = np.linalg.norm(X_test[:, None] - means, axis=2).argmin(axis=1)
        return np.mean(classes[nearest] == labels[test])

    tables = base, join([base, extra])
    return np.array([[compute_accuracy(X, test) for X in tables] for test in is_test])


EXPERIMENT = declare_exercise(
    "hw6.experiment",
    inputs=generate_experiment_input,
    reference=run_experiment,
    sizes=(8, 9, 10, 11, 12, 12, 13, 14, 14, 20, 30),
    mistakes=[
        Mistake(
            "not standardised",
            partial(run_experiment, scale=lambda train, test: (train, test)),
            "The columns are not standardised, so the one with the largest numbers decides.",
        ),
        Mistake(
            "scaled on all rows",
            partial(run_experiment, scale=lambda a, b: _standardise_split(a, b, np.vstack([a, b]))),
            "The test rows help to set the means and deviations. That is a leak.",
        ),
        Mistake(
            "test rows scaled on their own",
            partial(
                run_experiment, scale=lambda *parts: [_standardise_split(p, p, p)[0] for p in parts]
            ),
            "The test rows are scaled by their own figures. Use those of the training rows.",
        ),
        Mistake(
            "extra columns alone",
            partial(run_experiment, join=lambda tables: tables[1]),
            "The second accuracy uses the extra columns alone. They go beside the base ones.",
        ),
    ],
)

# 9. A feature of your own


def generate_design_input(rng: Generator, n: int) -> Inputs:
    from coursekit.datasets import simulate_wafers

    classes = ["Edge-Loc", "Edge-Ring", "Loc", "none"]
    wafers = simulate_wafers(n, classes=classes, shape=(21, 23), noise=0.5, random_state=rng)
    return {"wafers": np.array(wafers.maps), "is_edge_loc": wafers.labels == "Edge-Loc"}


def build_design_target(wafers: Array, is_edge_loc: Array) -> dict[str, Any]:
    return {"truth": is_edge_loc, "at_least": 0.8}


DESIGN = declare_exercise(
    "hw6.design",
    inputs=generate_design_input,
    reference=build_design_target,
    withheld=["is_edge_loc"],
    compare=Score("auc"),
    sizes=(400,),
    mistakes=[
        Mistake(
            "counts the failures",
            lambda wafers: (wafers == 2).sum(axis=(1, 2)),
            "This counts the failed dies. The classes differ in where they lie, not in how many.",
        ),
        Mistake(
            "fail rate",
            lambda wafers: (wafers == 2).sum(axis=(1, 2)) / (wafers > 0).sum(axis=(1, 2)),
            "The fail rate ignores place: an Edge-Ring fails more, and a clean wafer less.",
        ),
        Mistake(
            "mean radius",
            lambda wafers: [
                compute_radii(wafer).mean() if wafer.max() == 2 else 0 for wafer in wafers
            ],
            "The mean radius is higher still for an Edge-Ring. Look at the direction too.",
        ),
    ],
)

EXERCISES = [EXPERIMENT, DESIGN]
