"""Find candidates with a k-d tree, which is fast if the intrinsic dimension is low."""

import sys
import time
from typing import Any

import numpy as np

from coursekit._nearest._sorted_index import SortedIndex
from coursekit._nearest._space import EuclideanSpace, Pairs, SearchCriteria

# Thread time is independent of other processes, but its resolution on Windows is 16 ms.
_read_clock = time.perf_counter if sys.platform == "win32" else time.thread_time


def _build_tree(points: np.ndarray) -> Any:
    if points.shape[1] == 1:
        return SortedIndex(points)
    from scipy.spatial import KDTree

    # Sliding-midpoint splits suit long-tailed columns far better than medians do.
    return KDTree(points, leafsize=32, balanced_tree=False)


class TreeSearch:
    """Tree search. A query with missing values or many ties is left unanswered."""

    def __init__(
        self,
        space: EuclideanSpace,
        points: np.ndarray,
        coordinates: np.ndarray,
        criteria: SearchCriteria,
    ) -> None:
        self.space, self.points, self.criteria = space, points, criteria
        self.batch_size = max(8, min(2048, 2**16 // criteria.k))
        self.seconds_per_query = 0.5e-6  # an estimate that `is_faster_than` refines
        self._query_seconds = 0.0
        # Splits are axis-aligned, so the coordinates are rotated to their principal axes.
        sample = coordinates[:: 1 + len(coordinates) // 512]
        self.rotation = np.linalg.eigh(sample.T @ sample)[1]
        self.tree = _build_tree(coordinates @ self.rotation)

    def is_faster_than(self, seconds: float, queries: np.ndarray) -> bool:
        """Return whether a sample of the queries takes less than `seconds` per query."""
        sample = queries[:: 1 + len(queries) // max(64, len(queries) // 200)]
        budget_per_query, call_overhead = seconds - 3e-7, 1e-4  # net of Python overhead
        answered, elapsed = 0, 0.0
        for batch in np.split(sample, [2, 16]):  # a slow tree exceeds the budget early
            self(batch)  # warms the CPU cache, as the full search would
            self._query_seconds = 0.0
            answered += len(self(batch)[1])
            elapsed += self._query_seconds
            if elapsed > call_overhead + budget_per_query * len(sample):
                return False
        self.seconds_per_query += elapsed / len(sample)
        return answered > 0 and elapsed < call_overhead + budget_per_query * answered

    def sort_by_leaf(self, queries: np.ndarray) -> np.ndarray:
        """Return the queries that are in the tree, in leaf order, for cache locality."""
        is_query = np.zeros(len(self.space.queries), dtype=bool)
        is_query[queries] = True
        by_leaf = self.points[self.tree.indices]
        return by_leaf[is_query[by_leaf]]

    def __call__(self, queries: np.ndarray) -> tuple[Pairs, np.ndarray]:
        """Return the candidates, and the queries that the tree can answer."""
        queries, coordinates = self.space.get_tree_coordinates(queries, query=True)
        coordinates = coordinates @ self.rotation
        candidates, answered = [], []
        # One extra neighbour shows whether the next is tied. If it is, query again with more.
        criteria = self.criteria
        min_count = criteria.k + criteria.exclude_self + 1 + (criteria.radius is not None)
        for neighbor_count in (min_count, min_count + 6, min_count + 48):
            neighbor_count = min(neighbor_count, len(self.points))
            pairs, is_resolved, is_tied = self._query_tree(queries, coordinates, neighbor_count)
            candidates.append(pairs)
            answered.append(queries[is_resolved])
            queries, coordinates = queries[is_tied], coordinates[is_tied]
            if not len(queries):
                break
        return Pairs.concatenate(candidates), np.concatenate(answered)

    def _query_tree(
        self, queries: np.ndarray, coordinates: np.ndarray, neighbor_count: int
    ) -> tuple[Pairs, np.ndarray, np.ndarray]:
        """Return the candidates, and masks of the resolved queries and of those with more ties."""
        start = _read_clock()
        distance, index = self.tree.query(coordinates, k=neighbor_count)
        self._query_seconds += _read_clock() - start
        if self.criteria.radius is None:
            radius = distance[:, self.criteria.k + self.criteria.exclude_self - 1]
        else:
            radius = np.sqrt(self.criteria.radius[queries])
        # Allow for the rounding errors of centring, scaling and rotation.
        lengths = np.sqrt(np.einsum("ij,ij->i", coordinates, coordinates))
        limit = radius * SearchCriteria.MARGIN + 1e-15 * (4 + len(self.rotation) ** 1.5) * lengths
        is_within, is_valid = distance <= limit[:, None], limit**2 < self.space.max_tree_distance
        is_resolved, is_tied = is_valid & ~is_within[:, -1], is_valid & is_within[:, -1]
        is_within[~is_resolved] = False
        indices = np.flatnonzero(is_within)
        query, point = queries[indices // neighbor_count], self.points[index.take(indices)]
        if self.criteria.exclude_self:
            query, point = query[query != point], point[query != point]
        return Pairs(query, point, self.space.compute_exact(query, point)), is_resolved, is_tied
