"""The search functions. Each defines its candidate criteria and selects among the candidates.

`queries` and `points` are row indices in ascending order.
"""

from collections.abc import Callable

import numpy as np

from coursekit._nearest._plan import SearchPlan
from coursekit._nearest._space import (
    TIE_FACTOR,
    EuclideanSpace,
    Pairs,
    SearchCriteria,
    find_run_starts,
)


def find_k_nearest(
    space: EuclideanSpace, queries: np.ndarray, points: np.ndarray, k: int
) -> tuple[np.ndarray, np.ndarray]:
    """Return each query's k nearest other points, nearest first, and its k smallest distances.

    The lower index wins a tie. The distances do not depend on which of the tied points won.
    """

    def select_pairs(pairs: Pairs) -> Pairs:
        pairs = pairs.take(np.argsort(pairs.squared_distance)).sort_by_query()
        starts = find_run_starts(pairs.query)
        distances = pairs.squared_distance
        kth = _repeat_per_run(distances[starts + k - 1], starts, len(distances))
        ties_kth = (distances * TIE_FACTOR >= kth) & (distances <= kth * TIE_FACTOR)
        starts_new_rank = np.ones(len(kth), dtype=bool)
        is_farther = distances[1:] > distances[:-1] * TIE_FACTOR
        is_at_tie = ties_kth[1:] | ties_kth[:-1]
        starts_new_rank[1:] = np.where(is_at_tie, ties_kth[1:] != ties_kth[:-1], is_farther)
        starts_new_rank[starts] = True
        order = np.argsort(np.cumsum(starts_new_rank) * len(space.points) + pairs.point)
        ranks = (starts[:, None] + np.arange(k)).ravel()
        return Pairs(pairs.query[ranks], pairs.point[order[ranks]], distances[ranks])

    criteria = SearchCriteria(k=k, exclude_self=True, prefer_lowest_index=True)
    pairs = SearchPlan(space, points, criteria, select_pairs).execute(queries)
    return pairs.point.reshape(-1, k), pairs.squared_distance.reshape(-1, k)


def find_nearest(
    space: EuclideanSpace,
    queries: np.ndarray,
    points: np.ndarray,
    *,
    exclude_self: bool = False,
    tie_factor: float = TIE_FACTOR,
) -> Pairs:
    """Return the points within `tie_factor` of each query's minimum squared distance."""

    def select_pairs(pairs: Pairs) -> Pairs:
        starts = find_run_starts(pairs.query)
        minima = np.minimum.reduceat(pairs.squared_distance, starts)
        minimum = _repeat_per_run(minima, starts, len(pairs.query))
        return pairs.take(pairs.squared_distance <= minimum * tie_factor)

    criteria = SearchCriteria(exclude_self=exclude_self)
    return SearchPlan(space, points, criteria, select_pairs).execute(queries)


def find_within_radius(
    space: EuclideanSpace, queries: np.ndarray, points: np.ndarray, radius: np.ndarray
) -> Pairs:
    """Return the points whose squared distance from a query is at most ``radius[query]``."""

    def select_pairs(pairs: Pairs) -> Pairs:
        return pairs.take(pairs.squared_distance <= radius[pairs.query])

    return SearchPlan(space, points, SearchCriteria(radius=radius), select_pairs).execute(queries)


def visit_within_radius(
    space: EuclideanSpace,
    queries: np.ndarray,
    points: np.ndarray,
    radius: np.ndarray,
    visit: Callable[[Pairs], None],
) -> None:
    """Like `find_within_radius` among the other points, for pairs that may not fit in memory.

    `visit` gets batches of them, in threads. All pairs of a query are in one batch.
    """

    def select_pairs(pairs: Pairs) -> Pairs:
        visit(pairs.take(pairs.squared_distance <= radius[pairs.query]))
        return Pairs.concatenate([])

    criteria = SearchCriteria(radius=radius, exclude_self=True)
    SearchPlan(space, points, criteria, select_pairs).execute(queries)


def _repeat_per_run(values: np.ndarray, starts: np.ndarray, length: int) -> np.ndarray:
    return np.repeat(values, np.diff(starts, append=length))
