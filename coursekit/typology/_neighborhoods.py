"""The k nearest neighbours of each minority row, and how many of them are in the minority.

If m rows tie for a row's last s slots, each fills s / m of a slot. That is the average over all
row orders, so the order of the table does not matter.
"""

from collections.abc import Callable

import numpy as np

from coursekit._nearest import TIE_FACTOR, Pairs, find_k_nearest, visit_within_radius
from coursekit.typology._mixed import MixedSpace


class Neighborhoods:
    """With `share_ties` off, the lower row index wins a tie.

    Attributes
    ----------
    neighbors : ndarray of shape (minority rows, k)
        Nearest first. Of tied rows, it lists those with the lowest indices.
    minority_counts : ndarray of shape (rows,)
        The slots that minority rows fill, for each minority row.
    """

    def __init__(
        self, space: MixedSpace, is_minority: np.ndarray, k: int, *, share_ties: bool
    ) -> None:
        self._space, self._is_minority, self._k = space, is_minority, k
        self._rows = rows = np.flatnonzero(is_minority)
        self._first_duplicate = space.find_first_duplicates()
        row_count = len(is_minority)
        self._is_tied = np.zeros(row_count, dtype=bool)
        self._kth, self._tie_share = np.zeros((2, row_count))
        # One more neighbour shows whether the k-th has a tie beyond the last slot.
        neighbors, distances = self._find_neighbors(k + (share_ties and k < row_count - 1))
        if neighbors.shape[1] > k:
            self._kth[rows] = distances[:, k - 1]
            self._is_tied[rows] = distances[:, k] <= self._kth[rows] * TIE_FACTOR
        self.neighbors = np.ascontiguousarray(neighbors[:, :k])
        self.minority_counts = np.zeros(row_count)
        self.minority_counts[rows] = is_minority[self.neighbors].sum(axis=1)
        if self._is_tied.any():
            self._share_tied_slots()

    def count_supported_neighbors(self, rows: np.ndarray, min_count: float) -> np.ndarray:
        """For each of `rows`, the slots of its minority neighbours that have support of their own.

        Support is more than `min_count` slots of minority rows other than the row itself.
        """
        totals = np.zeros(len(self._is_minority))

        def add_pairs(pairs: Pairs, slots: np.ndarray) -> None:
            others = self.minority_counts[pairs.point] - self._get_reverse_slots(pairs)
            np.add.at(totals, pairs.query, slots * (others.round(9) > min_count))

        untied = rows[~self._is_tied[rows]]
        neighbors = self.neighbors[np.searchsorted(self._rows, untied)]
        index, column = np.nonzero(self._is_minority[neighbors])
        query, point = untied[index], neighbors[index, column]
        add_pairs(Pairs(query, point, self._space.compute_exact(query, point)), np.ones(len(query)))
        if len(tied := rows[self._is_tied[rows]]):

            def add_tied_pairs(pairs: Pairs, sizes: np.ndarray) -> None:
                add_pairs(pairs, sizes * self._get_tied_slots(pairs.query, pairs.squared_distance))

            totals[tied] = totals[self._visit_ties(tied, self._rows, add_tied_pairs)]
        return totals[rows].round(9)

    def _find_neighbors(self, k: int) -> tuple[np.ndarray, np.ndarray]:
        """Search with at most k + 1 rows of each group of duplicates.

        Ties go to the lower index, so a later duplicate is no row's neighbour, and has the same
        neighbours as the last one that is kept.
        """
        first = self._first_duplicate
        representative = np.arange(len(first))
        duplicates = np.flatnonzero(np.bincount(first)[first] > k + 1)
        duplicates = duplicates[np.argsort(first[duplicates], kind="stable")]
        last_kept = np.searchsorted(first[duplicates], first[duplicates]) + k
        representative[duplicates] = duplicates[np.minimum(np.arange(len(duplicates)), last_kept)]

        points = np.flatnonzero(representative == np.arange(len(representative)))
        queries, inverse = np.unique(representative[self._is_minority], return_inverse=True)
        neighbors, distances = find_k_nearest(self._space, queries, points, k)
        return neighbors[inverse], distances[inverse]

    def _share_tied_slots(self) -> None:
        row_count = len(self._is_minority)
        counts = np.zeros((row_count, 2, 2))  # by row; nearer or tied; majority or minority

        def add_pairs(pairs: Pairs, sizes: np.ndarray) -> None:
            is_tie = pairs.squared_distance * TIE_FACTOR >= self._kth[pairs.query]
            cells = 4 * pairs.query + 2 * is_tie + self._is_minority[pairs.point]
            np.add.at(counts.reshape(-1), cells, sizes)

        rows = np.flatnonzero(self._is_tied)
        sources = self._visit_ties(rows, np.arange(row_count), add_pairs)
        nearer, tied = counts[sources].transpose(1, 0, 2)
        self._tie_share[rows] = (self._k - nearer.sum(axis=1)) / tied.sum(axis=1)
        self.minority_counts[rows] = (nearer[:, 1] + self._tie_share[rows] * tied[:, 1]).round(9)

    def _visit_ties(
        self, rows: np.ndarray, points: np.ndarray, visit: Callable[[Pairs, np.ndarray], None]
    ) -> np.ndarray:
        """Visit the `points` up to each row's k-th distance, and return the query for each row.

        Of duplicates in one class, the first is the query, and the second stands for all the
        others. So `visit` also gets the number of rows that each pair's point stands for.
        """
        keys = 2 * self._first_duplicate + self._is_minority
        order = points[np.argsort(keys[points], kind="stable")]
        unique_keys, starts, counts = np.unique(keys[order], return_index=True, return_counts=True)
        sizes = np.zeros(len(keys))
        sizes[order[starts]] = 1
        sizes[order[starts[counts > 1] + 1]] = counts[counts > 1] - 1
        sources = order[starts[np.searchsorted(unique_keys, keys[rows])]]
        visit_within_radius(
            self._space,
            np.unique(sources),
            np.flatnonzero(sizes),
            self._kth * TIE_FACTOR,
            lambda pairs: visit(pairs, sizes[pairs.point]),
        )
        return sources

    def _get_tied_slots(self, rows: np.ndarray, squared_distances: np.ndarray) -> np.ndarray:
        """How much of a slot a row at that distance fills, among the neighbours of tied `rows`."""
        kth = self._kth[rows]
        share = self._tie_share[rows] * (squared_distances <= kth * TIE_FACTOR)
        return np.where(squared_distances * TIE_FACTOR < kth, 1, share)

    def _get_reverse_slots(self, pairs: Pairs) -> np.ndarray:
        """How much of a slot each query fills among the neighbours of its point."""
        slots = self._get_tied_slots(pairs.point, pairs.squared_distance)
        is_untied, row_count = ~self._is_tied[pairs.point], len(self._is_minority)
        query, point = pairs.query[is_untied], pairs.point[is_untied]
        points = np.unique(point)
        edges = points[:, None] * row_count + self.neighbors[np.searchsorted(self._rows, points)]
        slots[is_untied] = np.isin(point * row_count + query, edges)
        return slots
