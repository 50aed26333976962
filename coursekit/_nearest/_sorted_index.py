"""One-dimensional search with the interface of SciPy's k-d tree, at a lower cost."""

import numpy as np


class SortedIndex:
    """Points with one coordinate. `indices` lists them in ascending order."""

    def __init__(self, points: np.ndarray) -> None:
        self.indices = np.argsort(points[:, 0])
        self._values = np.concatenate([[-np.inf], points[self.indices, 0], [np.inf]])

    def query(self, queries: np.ndarray, k: int) -> tuple[np.ndarray, np.ndarray]:
        """Return the distances and indices of the k nearest points, by a two-pointer scan."""
        x, values = queries[:, 0], self._values
        left = values.searchsorted(x) - 1
        distances, indices = np.empty((k, len(x))), np.empty((k, len(x)), np.intp)
        for step in range(k):
            right = left + step + 1
            to_left, to_right = x - values.take(left), values.take(right) - x
            is_left_nearer = to_left <= to_right
            np.minimum(to_left, to_right, out=distances[step])
            indices[step] = right - is_left_nearer * (step + 1)
            left -= is_left_nearer
        return distances.T, self.indices.take(indices.T - 1)
