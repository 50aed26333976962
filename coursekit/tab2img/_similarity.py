"""A layout that puts correlated columns side by side, after DeepInsight (Sharma et al., 2019).

DeepInsight embeds the columns in the plane with t-SNE, and averages those that fall on one pixel.
Here each column gets a pixel of its own, so that the image can be inverted.
"""

import numpy as np

from coursekit.errors import InputError

_MAX_COLUMNS = 4096  # the assignment's time grows with the cube of the column count
_MAX_ROWS = 5000  # enough for a correlation with a standard error of 0.014
_ROTATIONS = np.radians(np.arange(0, 90, 15))


def order_by_similarity(values: np.ndarray, pixels: np.ndarray) -> np.ndarray:
    """Return the column for each of `pixels`, which are (row, column) pairs."""
    from scipy.optimize import linear_sum_assignment
    from scipy.spatial.distance import cdist

    if len(pixels) > _MAX_COLUMNS:
        raise InputError(
            f"order='similarity' takes at most {_MAX_COLUMNS:,} columns, not {len(pixels):,}: "
            "select some first."
        )
    if len(values) > _MAX_ROWS:
        values = values[np.random.default_rng(0).choice(len(values), _MAX_ROWS, replace=False)]
    varying = np.flatnonzero(values.max(axis=0) > values.min(axis=0))
    order = np.full(len(pixels), -1)
    if len(varying) > 4:  # up to four pixels all touch
        points, grid = _embed_columns(values[:, varying]), pixels - pixels.mean(axis=0)
        assignments = []
        for angle in _ROTATIONS:  # the embedding's orientation is arbitrary, but the grid has one
            turned = points @ [[np.cos(angle), -np.sin(angle)], [np.sin(angle), np.cos(angle)]]
            scale = grid.std(axis=0) / turned.std(axis=0).clip(1e-12)
            costs = cdist(turned * scale * (len(varying) / len(grid)) ** 0.5, grid, "sqeuclidean")
            columns, positions = linear_sum_assignment(costs)
            assignments.append((costs[columns, positions].sum(), positions))
        order[min(assignments, key=lambda assignment: assignment[0])[1]] = varying
    order[order < 0] = np.setdiff1d(np.arange(len(pixels)), order)
    return order


def _embed_columns(values: np.ndarray) -> np.ndarray:
    """Centred points in the plane, near each other if their columns correlate."""
    from sklearn.manifold import TSNE

    correlations = np.corrcoef(values.astype(float), rowvar=False)
    distances = np.sqrt((2 - 2 * correlations).clip(0))
    # Classical scaling gives a start that needs no seed.
    centred = correlations - correlations.mean(axis=0)
    start = np.linalg.eigh(centred - centred.mean(axis=1, keepdims=True))[1][:, -2:]
    points = TSNE(
        perplexity=min(10, (len(distances) - 1) / 3),
        metric="precomputed",
        init=1e-4 * start / start.std(),
        method="exact" if len(distances) <= 300 else "barnes_hut",
        max_iter=500,
    ).fit_transform(distances)
    return points - points.mean(axis=0)
