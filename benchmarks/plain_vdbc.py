"""VDBC by its definition, row by row in NumPy: the baseline for speed, and the tests' reference."""

import numpy as np

TIE_FACTOR = 1 + 1e-9


def compute_distances(rows: np.ndarray, row: np.ndarray) -> np.ndarray:
    return np.sqrt(((rows - row) ** 2).sum(axis=1))


def find_reference_seeds(X: np.ndarray, y: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    seeds, labels, count = np.empty_like(X), np.empty_like(y), 0
    for i, row in enumerate(X):
        row_distances, seed_distances = (
            compute_distances(X, row),
            compute_distances(seeds[:count], row),
        )
        row_distances[i] = np.inf
        nearest_row, seed = row_distances.min(), row
        if count and (nearest_seed := seed_distances.min()) <= nearest_row * TIE_FACTOR:
            if y[i] in labels[:count][seed_distances <= nearest_seed * TIE_FACTOR]:
                continue
        elif 0 < nearest_row < np.inf:  # the mean of equal rows is that row, without rounding
            is_tied = row_distances <= nearest_row * TIE_FACTOR
            if (y[is_tied] == y[i]).all():
                seed = (X[is_tied].sum(axis=0) + row) / (is_tied.sum() + 1)
        seeds[count], labels[count] = seed, y[i]
        count += 1
    return seeds[:count], labels[:count]


def predict_reference(seeds: np.ndarray, labels: np.ndarray, X: np.ndarray) -> np.ndarray:
    all_distances = (compute_distances(seeds, row) for row in X)
    return np.array(
        [
            labels[seed_distances <= seed_distances.min() * TIE_FACTOR].min()
            for seed_distances in all_distances
        ]
    )
