"""scikit-image's Radon transform, for many sparse 0/1 maps at once.

scikit-image rotates the padded map with bilinear interpolation, and sums its columns. That is
linear, so each failed die adds a fixed weight to three neighbouring columns, which depends only
on its position, the angle and the map's longer side. Those weights are computed once for all such
maps of a batch, and only failed dies are visited.
"""

import numpy as np
from numba import njit

from coursekit.wafer._batch import Batch

_PADDING = 3  # columns on each side, for weights that fall outside the image


def compute_sinogram_moments(batch: Batch, start: int, end: int) -> tuple[np.ndarray, np.ndarray]:
    """Return the sinograms' mean and standard deviation over the angles, as maps by positions.

    The maps ``start:end`` of the batch must have the same longer side.
    """
    side = int(batch.shapes[start].max())
    size = int(np.ceil(np.sqrt(2) * side))
    is_used = batch.failed[start:end].any(axis=0).ravel()
    y, x = (offset[is_used] for offset in batch.centre_offsets)
    starts = batch.failures.starts[start : end + 1]
    dies = (np.cumsum(is_used) - 1).astype(np.uint32)[batch.failures.cells[starts[0] : starts[-1]]]

    weights, columns = np.empty((3, len(x))), np.empty(len(x), dtype=np.uint32)
    projection = np.zeros((3, size + 2 * _PADDING))
    mean, squares = np.zeros((2, end - start, size))
    angles = np.deg2rad(np.linspace(0, 180, side, endpoint=False))
    _accumulate_projections(
        x, y, np.cos(angles), np.sin(angles), dies, (starts - starts[0]).astype(np.uint32),
        weights, columns, projection, mean, squares,
    )  # fmt: skip
    return mean, np.sqrt(squares / side)


@njit(cache=True, nogil=True, fastmath=True, error_model="numpy")
def _compute_weights(
    x: np.ndarray,
    y: np.ndarray,
    cos: float,
    sin: float,
    size: int,
    weights: np.ndarray,
    columns: np.ndarray,
) -> None:
    """Compute each die's weights in the three nearest columns of the rotated image."""
    centre = size // 2
    for die in range(len(x)):
        u = cos * x[die] - sin * y[die] + centre
        v = sin * x[die] + cos * y[die] + centre
        column, row = np.floor(u + 0.5), np.floor(v + 0.5)
        columns[die] = np.int32(column) + _PADDING
        for j in range(3):
            du, weight = column + (j - 1) - u, 0.0
            for i in range(3):
                dv = row + (i - 1) - v
                # The bilinear weight, from the distances along the map's own axes.
                first, second = 1 - abs(cos * du + sin * dv), 1 - abs(cos * dv - sin * du)
                is_inside = (first > 0) & (second > 0) & (row + i >= 1) & (row + i <= size)
                weight += first * second if is_inside else 0.0
            weights[j, die] = weight


@njit(cache=True, nogil=True, error_model="numpy")
def _accumulate_projections(
    x: np.ndarray,
    y: np.ndarray,
    cos: np.ndarray,
    sin: np.ndarray,
    dies: np.ndarray,
    starts: np.ndarray,
    weights: np.ndarray,
    columns: np.ndarray,
    projection: np.ndarray,
    mean: np.ndarray,
    squares: np.ndarray,
) -> None:
    """Update a running mean and sum of squares with each projection (Welford's algorithm)."""
    size = mean.shape[1]
    for angle in range(len(cos)):
        _compute_weights(x, y, cos[angle], sin[angle], size, weights, columns)
        step = 1 / (angle + 1)
        for wafer in range(len(mean)):
            for k in range(starts[wafer], starts[wafer + 1]):
                die = dies[k]
                column = columns[die]
                for j in range(3):
                    projection[j, column] += weights[j, die]
            for i in range(size):
                k = i + _PADDING
                value = projection[0, k + 1] + projection[1, k] + projection[2, k - 1]
                delta = value - mean[wafer, i]
                mean[wafer, i] += delta * step
                squares[wafer, i] += delta * (value - mean[wafer, i])
            for j in range(3):
                for i in range(projection.shape[1]):
                    projection[j, i] = 0
