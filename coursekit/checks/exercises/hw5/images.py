"""Exercises 4 to 6: conversion to images, its inverse, and data leakage."""

import math
from collections.abc import Callable
from functools import partial

import numpy as np
from numpy.random import Generator

from coursekit.checks import Exercise, Mistake
from coursekit.checks.exercises import Array, Inputs
from coursekit.checks.exercises.hw5 import declare_exercise
from coursekit.checks.exercises.hw5.layout import compute_correlations, list_pixels, order_columns

# 4 and 5. Conversion to images, and its inverse


def generate_layout_input(rng: Generator, d: int) -> Inputs:
    rows = 1 if d < 4 else 2
    X = rng.choice(np.arange(1.0, 100), (rows, d), replace=False)
    if d >= 5:
        X = (X - 50) / 4  # fractions and negative values
    return {"X": X, "order": rng.permutation(d), "pixels": np.array(list_pixels(d))}


def convert_to_images(X: Array, order: Array, pixels: Array, *, extra_pixels: int = 0) -> Array:
    side = math.isqrt(len(order) - 1 + extra_pixels) + 1
    images = np.zeros((len(X), side, side))
    images[:, pixels[:, 0], pixels[:, 1]] = X[:, order]
    return images


IMAGES = declare_exercise(
    "hw5.images",
    inputs=generate_layout_input,
    reference=convert_to_images,
    sizes=(2, 3, 3, 4, 5, 7, 9, 11),
    mistakes=[
        Mistake(
            "ignores the order",
            lambda X, order, pixels: convert_to_images(X, np.sort(order), pixels),
            "The columns are placed as they come in X. The i-th pixel gets column order[i].",
        ),
        Mistake(
            "order read backwards",
            lambda X, order, pixels: convert_to_images(X, np.argsort(order), pixels),
            "This sends column i to place order[i]. It is the other way round.",
        ),
        Mistake(
            "transposed",
            lambda X, order, pixels: convert_to_images(X, order, pixels[:, ::-1]),
            "The images are mirrored in their diagonal. A pixel is (row, column).",
        ),
        Mistake(
            "a shell too many",
            partial(convert_to_images, extra_pixels=1),
            "A square number of columns fills the image exactly. This adds a shell.",
        ),
    ],
)


def generate_images_input(rng: Generator, d: int) -> Inputs:
    X, order, pixels = generate_layout_input(rng, d).values()
    return {"images": convert_to_images(X, order, pixels), "order": order, "pixels": pixels}


def convert_to_table(images: Array, order: Array, pixels: Array) -> Array:
    return images[:, pixels[:, 0], pixels[:, 1]][:, np.argsort(order)]


TABLE = declare_exercise(
    "hw5.table",
    inputs=generate_images_input,
    reference=convert_to_table,
    sizes=(2, 3, 3, 4, 5, 7, 11),
    mistakes=[
        Mistake(
            "columns stay sorted",
            lambda images, order, pixels: convert_to_table(images, np.sort(order), pixels),
            "The columns come back in the order of their pixels. Give each its old place.",
        ),
        Mistake(
            "applies the order again",
            lambda images, order, pixels: convert_to_table(images, np.argsort(order), pixels),
            "This applies the order a second time, which does not undo it.",
        ),
        Mistake(
            "flattens the images",
            lambda images, *_: images.reshape(len(images), -1),
            "This reads every pixel, row by row. Read only those in `pixels`, in their order.",
        ),
    ],
)

# 6. A split without data leakage


def generate_split_input(rng: Generator, n: int, *, constant: bool = False) -> Inputs:
    """A split in which the test rows would change the order, and no two correlations are close."""
    while True:
        X = rng.integers(1, 20, (n, 2 if n < 6 else 3 if n < 9 else 5)).astype(float)
        is_test = rng.permutation(n) < max(1, n // 3)
        y = rng.permutation(np.arange(n) % 2).astype(float)
        if np.ptp(y[~is_test]) == 0 or not np.ptp(X[~is_test], axis=0).all():
            continue
        if constant:
            X[~is_test, rng.integers(X.shape[1])] = rng.integers(20, 30)
        train_correlations = compute_correlations(X[~is_test], y[~is_test])
        leaked_order = order_columns(compute_correlations(X, y))
        is_well_separated = not (np.diff(np.sort(train_correlations)) < 0.02).any()
        if is_well_separated and (order_columns(train_correlations) != leaked_order).any():
            shift = 10 * (n >= 6)  # negative values
            return {"X": X - shift, "y": y - shift, "is_test": is_test}


def split_images(
    X: Array,
    y: Array,
    is_test: Array,
    *,
    leak: str = "",
    ddof: int = 0,
    divisor: Callable[[Array], Array] = lambda sd: np.where(sd == 0, 1, sd),
    constant: float = -2,
) -> list[Array]:
    """`leak` names the step that sees all rows, or that is fitted on the test rows for them."""
    images, all_rows = [], np.ones_like(is_test)
    for part in ~is_test, is_test:
        scaling = {"scaling": all_rows, "own scaling": part}.get(leak, ~is_test)
        ordering = all_rows if leak == "order" else ~is_test
        scaled = (X[part] - X[scaling].mean(axis=0)) / divisor(X[scaling].std(axis=0, ddof=ddof))
        order = order_columns(compute_correlations(X[ordering], y[ordering]), constant=constant)
        images.append(convert_to_images(scaled, order, np.array(list_pixels(len(order)))))
    return images


declare_split_exercise = partial(
    Exercise,
    reference=split_images,
    sizes=(4, 5, 6, 7, 9, 14),
    # The transformer is allowed: using it correctly is the task.
    forbid=["coursekit.tab2img._compare"],
)

SPLIT = declare_split_exercise(
    "hw5.split",
    inputs=generate_split_input,
    mistakes=[
        Mistake(
            "order from all rows",
            partial(split_images, leak="order"),
            "The layout is fitted on all rows, so the test labels decide where the columns go.",
        ),
        Mistake(
            "scaled on all rows",
            partial(split_images, leak="scaling"),
            "The means and deviations include the test rows. Take them from the training rows.",
        ),
        Mistake(
            "test rows scaled on their own",
            partial(split_images, leak="own scaling"),
            "The test rows are scaled by their own statistics, so one value would get different "
            "pixels in the two parts. Use those of the training rows for both.",
        ),
        Mistake(
            "sd divides by n - 1",
            partial(split_images, ddof=1),
            "This standard deviation divides by n − 1, as pandas does. Here it divides by n.",
        ),
    ],
)

SPLIT_CONSTANT = declare_split_exercise(
    "hw5.split_constant",
    inputs=partial(generate_split_input, constant=True),
    mistakes=[
        Mistake(
            "divides by a zero sd",
            partial(split_images, divisor=lambda sd: sd),
            "A column that is constant in the training rows has sd 0. Divide it by 1.",
        ),
        Mistake(
            "blanks the constant column",
            partial(split_images, divisor=lambda sd: np.where(sd == 0, np.inf, sd)),
            "The constant column is 0 in the test images too. Its test values differ, and are "
            "still centred by the training mean.",
        ),
        Mistake(
            "constant column counts as 0",
            partial(split_images, constant=0),
            "The constant column is placed before the negative correlations. It goes last.",
        ),
    ],
)

EXERCISES = [IMAGES, TABLE, SPLIT, SPLIT_CONSTANT]
