"""The rows to search and the distance between them."""

from __future__ import annotations

import copy
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

TIE_FACTOR = (1 + 1e-9) ** 2  # squared; distances within a relative 1e-9 are tied


def split_range(length: int, width: int, cell_count: int = 2**16) -> list[slice]:
    """Split `length` rows of `width` cells into slices of about `cell_count` cells."""
    step = max(1, cell_count // max(1, width))
    return [slice(start, min(start + step, length)) for start in range(0, length, step)]


def find_run_starts(values: np.ndarray) -> np.ndarray:
    """Return the index at which each run of equal values starts."""
    is_start = np.ones(len(values), dtype=bool)
    is_start[1:] = values[1:] != values[:-1]
    return np.flatnonzero(is_start)


class Pairs(NamedTuple):
    """Query indices, point indices and squared distances, grouped by query."""

    query: np.ndarray
    point: np.ndarray
    squared_distance: np.ndarray

    def take(self, selection: np.ndarray | slice) -> Pairs:
        return Pairs(self.query[selection], self.point[selection], self.squared_distance[selection])

    def sort_by_query(self) -> Pairs:
        if (self.query[1:] >= self.query[:-1]).all():
            return self
        # NumPy's stable sort takes linear time for 16-bit numbers.
        keys = self.query.astype(np.min_scalar_type(self.query.max(initial=0)))
        return self.take(np.argsort(keys, kind="stable"))

    @staticmethod
    def concatenate(parts: list[Pairs]) -> Pairs:
        empty = Pairs(np.empty(0, np.intp), np.empty(0, np.intp), np.empty(0))
        return Pairs(*map(np.concatenate, zip(empty, *parts, strict=True)))


class Factors(NamedTuple):
    """Rows such that a squared distance is ``a.self_term + b.self_term + a.vector @ b.vector``.

    The magnitudes of that sum's terms add up to at most ``2 * (a.size + b.size)``, which bounds
    its rounding error.
    """

    vector: np.ndarray
    self_term: np.ndarray
    size: np.ndarray


@dataclass(frozen=True)
class SearchCriteria:
    """The points that a search must return: the k nearest, or those within a radius."""

    k: int = 1
    radius: np.ndarray | None = None  # squared, by query row
    exclude_self: bool = False  # the queries are among the points, and are not their own neighbours
    prefer_lowest_index: bool = False  # a tie with the k-th point goes to the lowest indices

    # Candidates extend a few tolerances beyond the result, to include transitive ties.
    MARGIN = TIE_FACTOR**3


class EuclideanSpace:
    """Euclidean distances from the rows of `queries` to those of `points`, on weighted columns."""

    max_tree_distance = np.inf  # below this, it equals the distance in tree coordinates
    extra_term_count = 0  # the columns that `add_extra_terms` handles

    def __init__(
        self, queries: np.ndarray, points: np.ndarray, weights: np.ndarray | None = None
    ) -> None:
        self.queries, self.points, self.weights = queries, points, weights
        self.column_count = points.shape[1]
        self.factor_width = self.column_count  # the length of `Factors.vector`
        self.rounding_count = self.factor_width  # per squared distance in the product
        self.nanoseconds_per_pair = 0.3 + 0.016 * self.factor_width  # estimated, for the product
        # Products lose precision far from the origin, so centre on a median. NaN sorts last.
        sample = np.sort(queries[:: 1 + len(queries) // 64], axis=0)
        median_index = np.count_nonzero(sample == sample, axis=0) // 2
        self._centre = np.nan_to_num(sample[median_index, np.arange(self.factor_width)])

    def centre_on_query(self, query: int) -> EuclideanSpace:
        """Return a space with the same distances, and the origin at `query`."""
        space, row = copy.copy(self), self.queries[query]
        space._centre = np.where(np.isnan(row), self._centre, row)
        return space

    def compute_exact(self, queries: np.ndarray, points: np.ndarray) -> np.ndarray:
        """Return the exact squared distance from ``queries[i]`` to ``points[i]``."""
        result = np.empty(len(queries))
        for chunk in split_range(len(queries), self.column_count):
            result[chunk] = self._compute_block(queries[chunk], points[chunk])
        return result

    def _compute_differences(self, queries: np.ndarray, points: np.ndarray) -> np.ndarray:
        # Subtracting before scaling keeps equal differences equal.
        differences = self.queries.take(queries, axis=0)
        differences -= self.points.take(points, axis=0)
        if self.weights is not None:
            differences *= self.weights
        return differences

    def _compute_block(self, queries: np.ndarray, points: np.ndarray) -> np.ndarray:
        differences = self._compute_differences(queries, points)
        return np.einsum("ij,ij->i", differences, differences)

    def _centre_rows(self, rows: np.ndarray, query: bool) -> np.ndarray:
        values = (self.queries if query else self.points).take(rows, axis=0)
        values -= self._centre
        if self.weights is not None:
            values *= self.weights
        return values

    def get_tree_coordinates(
        self, rows: np.ndarray, *, query: bool
    ) -> tuple[np.ndarray, np.ndarray]:
        """Return those of `rows` that a k-d tree can index, and their coordinates."""
        return rows, self._centre_rows(rows, query)

    def compute_factors(self, rows: np.ndarray, *, query: bool) -> Factors:
        """Return the rows as one operand of |a − b|² = |a|² + |b|² − 2 a·b."""
        values = self._centre_rows(rows, query)
        norms = np.einsum("ij,ij->i", values, values)
        return Factors(-2 * values if query else values, norms, norms)

    def add_extra_terms(self, product: np.ndarray, queries: np.ndarray, points: np.ndarray) -> None:
        """Add the terms that `compute_factors` cannot express to a queries-by-points matrix."""
