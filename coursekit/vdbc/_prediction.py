"""Predict classes and scores from the seeds. Classes are indices from 0, each with a seed."""

import numpy as np

from coursekit._nearest import (
    TIE_FACTOR,
    EuclideanSpace,
    find_nearest,
    find_run_starts,
    group_duplicates,
    map_distance_blocks,
)

_MIN_SEEDS_FOR_SEARCH = 200  # smaller classes share one distance matrix


def predict_classes(X: np.ndarray, seeds: np.ndarray, classes: np.ndarray) -> np.ndarray:
    """Return the class of each row's nearest seed. A tie goes to the lowest class."""
    rows, inverse = _find_unique_rows(X)
    pairs = find_nearest(EuclideanSpace(X, seeds), rows, np.arange(len(seeds)))
    return np.minimum.reduceat(classes[pairs.point], find_run_starts(pairs.query))[inverse]


def compute_class_scores(X: np.ndarray, seeds: np.ndarray, classes: np.ndarray) -> np.ndarray:
    """Return scores proportional to 1 / distance² from each class's nearest seed."""
    rows, inverse = _find_unique_rows(X)
    squared = _compute_class_distances(EuclideanSpace(X, seeds), rows, classes)
    minima = squared.min(axis=1, keepdims=True)
    # Tied classes get identical scores, so that argmax agrees with `predict_classes`.
    is_farther = squared > minima * TIE_FACTOR
    scores = np.divide(minima, squared, out=np.ones_like(squared), where=is_farther)
    scores /= scores.sum(axis=1, keepdims=True)
    return scores[inverse]


def _find_unique_rows(X: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    first_indices = group_duplicates(X)
    is_first = first_indices == np.arange(len(X))
    return np.flatnonzero(is_first), (np.cumsum(is_first) - 1)[first_indices]


def _compute_class_distances(
    space: EuclideanSpace, rows: np.ndarray, classes: np.ndarray
) -> np.ndarray:
    sizes = np.bincount(classes)
    squared = np.empty((len(rows), len(sizes)))
    is_large = (sizes >= _MIN_SEEDS_FOR_SEARCH) & (sizes * len(rows) > 2**17)
    for class_index in np.flatnonzero(is_large):
        pairs = find_nearest(space, rows, np.flatnonzero(classes == class_index))
        starts = find_run_starts(pairs.query)
        squared[:, class_index] = np.minimum.reduceat(pairs.squared_distance, starts)
    if not is_large.all():
        seeds = np.flatnonzero(~is_large[classes])
        seeds = seeds[np.argsort(classes[seeds])]
        starts = find_run_starts(classes[seeds])
        minima = map_distance_blocks(
            space, rows, seeds, lambda _, block: np.minimum.reduceat(block, starts, 1)
        )
        squared[:, ~is_large] = np.vstack(minima)
    return squared
