"""Find candidates with a matrix product: brute force, at the speed of BLAS."""

from collections.abc import Callable
from typing import Any, TypeVar

import numpy as np

from coursekit._nearest._space import EuclideanSpace, Pairs, SearchCriteria, split_range
from coursekit._utils.parallel import map_in_threads, one_blas_thread

T = TypeVar("T")

# A float64 result below this fraction of its terms has lost too many digits and is recomputed.
_CANCELLATION_THRESHOLD = 1e-3


class _DistanceProduct:
    """Squared distances to fixed points as a single matrix product, in one precision.

    With `lower_bound`, the maximum rounding error is subtracted. The points are padded to a
    multiple of `fold_count` with points at infinite distance.
    """

    def __init__(
        self,
        space: EuclideanSpace,
        points: np.ndarray,
        dtype: type,
        *,
        lower_bound: bool,
        fold_count: int = 1,
    ) -> None:
        self.space, self.points, self.dtype = space, points, dtype
        self.limits: np.finfo = np.finfo(dtype)
        epsilon = float(self.limits.eps) if lower_bound else 0.0
        self.relative_error = (space.rounding_count + 8) * epsilon
        padded_count = -(-len(points) // fold_count) * fold_count
        self.point_operand: np.ndarray = np.zeros((padded_count, space.factor_width + 2), dtype)
        self.size = np.zeros(padded_count)
        for chunk in split_range(len(points), space.factor_width):
            operand, size = self._build_operand(points[chunk], query=False)
            self.point_operand[chunk], self.size[chunk] = operand, size

    def _build_operand(self, rows: np.ndarray, *, query: bool) -> tuple[np.ndarray, np.ndarray]:
        vector, self_term, size = self.space.compute_factors(rows, query=query)
        if size.max() > float(self.limits.max) / 16:
            raise OverflowError
        size = size + 4 * float(self.limits.tiny)  # covers underflow
        operand: np.ndarray = np.empty((len(rows), self.space.factor_width + 2), self.dtype)
        operand[:, int(query)] = self_term - self.relative_error * size
        operand[:, int(not query)] = 1  # multiplies the other operand's self term
        operand[:, 2:] = vector
        return operand, size

    def __call__(
        self, queries: np.ndarray, start: int = 0, order: Any = "C"
    ) -> tuple[np.ndarray, np.ndarray]:
        """Return the matrix of queries by ``points[start:]``, and each query's magnitude."""
        left, size = self._build_operand(queries, query=True)
        right = self.point_operand[start:].T
        matrix: np.ndarray = np.empty((len(left), right.shape[1]), self.dtype, order)
        np.matmul(left, right, out=matrix)
        points = self.points[start:]
        self.space.add_extra_terms(matrix[:, : len(points)], queries, points)
        matrix[:, len(points) :] = np.inf
        return matrix, size


def map_distance_blocks(
    space: EuclideanSpace,
    queries: np.ndarray,
    points: np.ndarray,
    callback: Callable[[slice, np.ndarray], T],
    *,
    upper: bool = False,
) -> list[T]:
    """Call `callback` with the squared distances of each block of queries, in threads.

    With `upper`, a block starts at the diagonal.
    """
    product = _DistanceProduct(space, points, np.float64, lower_bound=False)

    def process_block(chunk: slice) -> T:
        start = chunk.start if upper else 0
        matrix, size = product(queries[chunk], start)
        # At such a small distance, the point has about the magnitude of the query.
        inexact = np.flatnonzero(matrix < 2 * _CANCELLATION_THRESHOLD * size[:, None])
        row, column = np.divmod(inexact, matrix.shape[1])
        matrix[row, column] = space.compute_exact(queries[chunk][row], points[start + column])
        return callback(chunk, matrix)

    rows = min(max(space.factor_width, 32), 128)
    chunks = split_range(len(queries), len(points), max(2**16, len(points) * rows))
    use_threads = len(queries) * len(points) > 2**21
    with one_blas_thread:
        return list(map_in_threads(process_block, chunks, use_threads))


class ProductSearch:
    """Brute-force search in float64, or in float32, which is twice as fast.

    In float32, a query with too many points within the rounding error is left unanswered.
    """

    def __init__(
        self, space: EuclideanSpace, points: np.ndarray, criteria: SearchCriteria, is_float32: bool
    ) -> None:
        self.space, self.points, self.criteria = space, points, criteria
        self.is_float32 = is_float32
        self.seconds_per_query = space.nanoseconds_per_pair * len(points) * 1e-9  # estimated
        self.fold_count = int(np.clip((len(points) / criteria.k) ** 0.5 / 4, 1, 64))
        dtype = np.float32 if is_float32 else np.float64
        self.product = _DistanceProduct(
            space, points, dtype, lower_bound=True, fold_count=self.fold_count
        )
        # Small batches fit in the CPU cache; wide rows need larger ones for BLAS to be efficient.
        min_batch_size = min(2 * space.factor_width, 256, 2**22 // len(points)) * is_float32
        self.batch_size = int(np.clip(max(2**20 // len(points), min_batch_size), 4, 4096))
        # In Fortran order each fold is contiguous, which NumPy compares faster.
        self.order = "F" if self.batch_size >= 32 and not space.extra_term_count else "C"

    def __call__(self, queries: np.ndarray) -> tuple[Pairs, np.ndarray]:
        """Return the candidates, and the queries that this precision can answer."""
        lower_bounds, size = self.product(queries, order=self.order)
        if self.criteria.exclude_self:
            lower_bounds[np.arange(len(queries)), np.searchsorted(self.points, queries)] = np.inf
        if self.criteria.prefer_lowest_index and not self.is_float32:
            self._drop_late_ties(lower_bounds, size)
        # The only pass over the whole matrix: reshape each row into folds, and take the minimum
        # across them.
        folded = lower_bounds.reshape(len(queries), self.fold_count, -1)
        minima, radius = np.ascontiguousarray(folded.min(axis=1)), self.criteria.radius
        limit = SearchCriteria.MARGIN * (
            self._bound_kth_distance(folded, minima, size) if radius is None else radius[queries]
        )
        row, column = np.divmod(np.flatnonzero(minima <= limit[:, None]), minima.shape[1])
        is_unresolved = np.zeros(len(queries), dtype=bool)
        if self.is_float32:
            # One exact distance costs about as much as 100 entries of the product.
            extra_count = min(len(self.points) // 100, minima.shape[1] // 4)
            max_candidates = 2 * self.criteria.k + 8 + extra_count
            is_unresolved = np.bincount(row, minlength=len(queries)) > max_candidates
            row, column = row[~is_unresolved[row]], column[~is_unresolved[row]]

        bounds = folded[row, :, column]
        hits = np.flatnonzero(bounds <= limit[row, None])
        candidate, layer = np.divmod(hits, self.fold_count)
        row, column = row[candidate], layer * minima.shape[1] + column[candidate]
        query, point = queries[row], self.points[column]
        if self.is_float32:
            pairs = Pairs(query, point, self.space.compute_exact(query, point))
            return pairs, queries[~is_unresolved]
        size = size[row] + self.product.size[column]
        squared = bounds.take(hits) + self.product.relative_error * size
        inexact = squared < _CANCELLATION_THRESHOLD * size
        squared[inexact] = self.space.compute_exact(query[inexact], point[inexact])
        return Pairs(query, point, squared), queries

    def _drop_late_ties(self, lower_bounds: np.ndarray, size: np.ndarray) -> None:
        """Discard points for which k earlier points are as near. This shrinks large ties."""
        k = self.criteria.k
        prefix_length = min(max(128, 4 * k), len(self.points))
        error = self.product.relative_error * (size[:, None] + self.product.size[:prefix_length])
        kth = np.partition(lower_bounds[:, :prefix_length] + 2 * error, k - 1)[:, k - 1, None]
        remainder = lower_bounds[:, prefix_length:]
        remainder[remainder >= kth * (1 - 1e-12)] = np.inf

    def _bound_kth_distance(
        self, folded: np.ndarray, minima: np.ndarray, size: np.ndarray
    ) -> np.ndarray:
        """Return an upper bound on the k-th distance: the maximum over k near points."""
        row = np.arange(len(minima))[:, None]
        column = _find_smallest_columns(minima, self.criteria.k)
        point = folded[row, :, column].argmin(axis=2) * minima.shape[1] + column
        error = self.product.relative_error * (size[:, None] + self.product.size[point])
        return (minima[row, column] + 2 * error).max(axis=1)


def _find_smallest_columns(values: np.ndarray, k: int) -> np.ndarray:
    """Return the column indices of the k smallest values in each row."""
    if k > 12:
        return values.argpartition(k - 1)[:, :k]
    # A few passes of argmin are much faster than a partition.
    remaining, columns = values.copy() if k > 1 else values, [values.argmin(axis=1)]
    for _ in range(k - 1):
        remaining[np.arange(len(remaining)), columns[-1]] = np.inf
        columns.append(remaining.argmin(axis=1))
    return np.column_stack(columns)
