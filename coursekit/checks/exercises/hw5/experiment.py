"""Exercises 7 and 8: the convolution and the test."""

import numpy as np
from numpy.random import Generator

from coursekit.checks import Mistake
from coursekit.checks.exercises import Array, Inputs
from coursekit.checks.exercises.hw5 import declare_exercise

# 7. Convolution


def generate_kernel_input(rng: Generator, side: int) -> Inputs:
    k = 2 if side < 5 else 3
    images = rng.integers(0, 10, (1 if side < 4 else 2, side, side)).astype(float)
    kernel = rng.choice(np.arange(-5.0, 6), (k, k), replace=False)
    if side >= 5:  # negative pixels and fractions
        images, kernel = images - 4.5, kernel / 2
    return {"images": images, "kernel": kernel}


def convolve_images(images: Array, kernel: Array) -> Array:
    windows = np.lib.stride_tricks.sliding_window_view(images, kernel.shape, axis=(1, 2))
    return (windows * kernel).sum(axis=(3, 4))


CONVOLVE = declare_exercise(
    "hw5.convolve",
    inputs=generate_kernel_input,
    reference=convolve_images,
    sizes=(2, 3, 3, 4, 5, 6),
    mistakes=[
        Mistake(
            "flips the kernel",
            lambda images, kernel: convolve_images(images, kernel[::-1, ::-1]),
            "The kernel is turned upside down, as in mathematics and in SciPy's convolve. "
            "Networks lay it on the image as it is.",
        ),
        Mistake(
            "misses the last window",
            lambda *arguments: convolve_images(*arguments)[:, :-1, :-1],
            "The last row and column are missing. The kernel fits in side − k + 1 places each way.",
        ),
        Mistake(
            "averages the window",
            lambda images, kernel: convolve_images(images, kernel) / kernel.size,
            "This takes the mean of the products in a window. Take their sum.",
        ),
        Mistake(
            "transposes the kernel",
            lambda images, kernel: convolve_images(images, kernel.T),
            "The kernel's rows run along the image's columns here. Match row with row.",
        ),
    ],
)

# 8. The test


def generate_scores_input(rng: Generator, m: int) -> Inputs:
    """Scores of which at least one ties, and one is higher."""
    score = int(rng.integers(60, 90)) * (-1 if m == 14 else 1)
    others = [score, score + 2, *(score + rng.integers(-6, 3, m - 2))]
    return {"score": score / 100, "shuffled": rng.permutation(others) / 100}


def compute_p_value(score: float, shuffled: Array) -> float:
    return (1 + np.sum(shuffled >= score)) / (1 + len(shuffled))


P_VALUE = declare_exercise(
    "hw5.p_value",
    inputs=generate_scores_input,
    reference=compute_p_value,
    sizes=(3, 4, 5, 9, 14, 19, 39),
    mistakes=[
        Mistake(
            "does not count itself",
            lambda score, shuffled: np.mean(shuffled >= score),
            "The layout under test is one of the layouts too: count it above and below the line.",
        ),
        Mistake(
            "ties count as wins",
            lambda score, shuffled: compute_p_value(score + 1e-9, shuffled),
            "A shuffled layout with the same score is not counted here. It did at least as well.",
        ),
        Mistake(
            "the other tail",
            lambda score, shuffled: compute_p_value(-score, -shuffled),
            "This counts the layouts that did no better. Count those that did at least as well.",
        ),
    ],
)

EXERCISES = [CONVOLVE, P_VALUE]
