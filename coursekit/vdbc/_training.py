"""Find the seeds.

The rule processes the rows sequentially, but nearly all of its inputs can be precomputed:

- A row's nearest rows, and the mean that it may add, do not depend on the seeds.
- A seed affects a row only if it is no farther than those nearest rows. So it is either one of
  them, or one of the means.

The sequential loop then checks only a few such links (pairs of row and possible seed) per row.
"""

from itertools import pairwise

import numpy as np

from coursekit._nearest import (
    TIE_FACTOR,
    EuclideanSpace,
    Pairs,
    find_nearest,
    find_run_starts,
    find_within_radius,
    group_duplicates,
    split_range,
)
from coursekit._utils.progress import track_progress

_NO_SEED, _ROW_SEED, _MEAN_SEED = 0, 1, 2  # what a row adds
_MAX_LINKS = 2**20  # links in memory at one time


def find_seeds(X: np.ndarray, classes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the seeds in insertion order, and the index of the row of `X` that added each."""
    unique_rows, representatives, multiplicity = _group_duplicate_rows(X, classes)
    if not len(unique_rows) or len(X) == 1:
        return X[representatives], representatives

    space, training = EuclideanSpace(X, X), _TrainingState(X, classes, multiplicity)
    batch_size = _choose_batch_size(space, unique_rows, representatives)
    batches = split_range(len(unique_rows), 1, batch_size)
    if len(batches) > 1:
        batches = track_progress(batches, label="Seeds", unit="block")
    for batch in batches:
        # The nearest seeds may tie with a seed that itself only ties with the nearest rows.
        neighbors = find_nearest(
            space, unique_rows[batch], representatives, exclude_self=True, tie_factor=TIE_FACTOR**2
        )
        training.process_rows(neighbors)
    rows = np.flatnonzero(training.seed_kinds)
    seeds = X[rows]
    seeds[training.seed_kinds[rows] == _MEAN_SEED] = training.means
    return seeds, rows


class _TrainingState:
    """The kind of seed that each row added. ``means[i]`` is the seed of ``mean_rows[i]``."""

    def __init__(self, X: np.ndarray, classes: np.ndarray, multiplicity: np.ndarray) -> None:
        self.X, self.classes, self.multiplicity = X, classes, multiplicity
        self.seed_kinds = np.where(multiplicity, _ROW_SEED, _NO_SEED).astype(np.uint8)
        self.means, self.mean_rows = X[:0], np.empty(0, np.intp)

    def process_rows(self, neighbors: Pairs) -> None:
        """Apply the rule to the query rows of `neighbors`, the pairs with their nearest rows."""
        X, classes, seed_kinds = self.X, self.classes, self.seed_kinds
        query, point, squared_distance = neighbors
        starts = find_run_starts(query)
        query_rows, nearest_distance = query[starts], np.zeros(len(X))
        nearest_distance[query_rows] = np.minimum.reduceat(squared_distance, starts) * TIE_FACTOR
        is_tied = squared_distance <= nearest_distance[query]
        is_pure = np.zeros(len(X), dtype=bool)  # whether all nearest rows have the row's class
        is_pure[query_rows] = True
        is_pure[query[is_tied & (classes[query] != classes[point])]] = False
        ties, pure_rows = neighbors.take(is_tied & is_pure[query]), np.flatnonzero(is_pure)
        means = _compute_means(X, ties, pure_rows, self.multiplicity)
        means = np.vstack([self.means, means]) if len(self.means) else means
        mean_rows = np.append(self.mean_rows, pure_rows)

        mean_space, radius = EuclideanSpace(X, means), nearest_distance * TIE_FACTOR
        blocks = split_range(len(query_rows), 1, _choose_block_size(mean_space, query_rows, radius))
        if len(X) > 20_000:
            blocks = track_progress(blocks, label="Seeds", unit="block")
        for block in blocks:
            rows = query_rows[block]
            # Of the means before the block, only those that became seeds are candidates.
            is_in_block = (rows[0] <= mean_rows) & (mean_rows < rows[-1])
            candidates = np.flatnonzero((seed_kinds[mean_rows] == _MEAN_SEED) | is_in_block)
            mean_links = find_within_radius(mean_space, rows, candidates, radius)
            links = {
                _ROW_SEED: neighbors.take(slice(*np.searchsorted(query, [rows[0], rows[-1] + 1]))),
                _MEAN_SEED: mean_links._replace(point=mean_rows[mean_links.point]),
            }
            _apply_rule(rows, links, classes, nearest_distance, is_pure, seed_kinds)
        is_seed = seed_kinds[mean_rows] == _MEAN_SEED
        self.means, self.mean_rows = means[is_seed], mean_rows[is_seed]


def _choose_batch_size(space: EuclideanSpace, rows: np.ndarray, points: np.ndarray) -> int:
    """Return all rows as one batch, unless ties would exceed `_MAX_LINKS` links."""
    if space.column_count <= 32 or len(rows) * len(points) <= _MAX_LINKS:
        return len(rows)  # in few dimensions, so many ties are impossible
    sample = rows[:: 1 + len(rows) // 32]
    links = find_nearest(space, sample, points, exclude_self=True)
    return _MAX_LINKS * len(sample) // len(links.query)


def _group_duplicate_rows(
    X: np.ndarray, classes: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return the unique rows, the first row of each point and class, and its multiplicity.

    A duplicated row is at distance 0 from its nearest rows. So the first of each class at that
    point adds a seed there, and the later ones add none.
    """
    group = group_duplicates(X)
    is_unique = np.bincount(group)[group] == 1
    duplicates = np.flatnonzero(~is_unique)
    keys = group[duplicates] * (classes.max() + 1) + classes[duplicates]
    _, first, counts = np.unique(keys, return_index=True, return_counts=True)
    multiplicity = is_unique.astype(float)
    multiplicity[duplicates[first]] = counts
    return np.flatnonzero(is_unique), np.flatnonzero(multiplicity), multiplicity


def _compute_means(
    X: np.ndarray, ties: Pairs, mean_rows: np.ndarray, multiplicity: np.ndarray
) -> np.ndarray:
    """Return the mean of each of `mean_rows` and its nearest rows."""
    from scipy.sparse import csr_array

    starts = np.append(find_run_starts(ties.query), len(ties.query))
    shape = len(mean_rows), len(X)
    members = csr_array((multiplicity[ties.point], ties.point, starts), shape=shape)
    members.sort_indices()  # makes the summation order independent of the search method
    means = members @ X
    for batch in split_range(*means.shape):
        means[batch] += X[mean_rows[batch]]
    means /= 1 + members.sum(axis=1)[:, None]
    return means


def _choose_block_size(mean_space: EuclideanSpace, rows: np.ndarray, radius: np.ndarray) -> int:
    """Return a size at which each row has about eight links to the means of its block.

    With few columns a row is near only one or two means. With many it is near nearly all,
    because averaging moves a mean towards the centre of the data.
    """
    if len(rows) <= 256 or mean_space.column_count <= 2:
        return len(rows)  # too few links to justify blocks
    sample = rows[:: 1 + len(rows) // 32]
    links = find_within_radius(mean_space, sample, np.arange(len(mean_space.points)), radius)
    block_size = 8 * len(rows) * len(sample) / (1 + len(links.query))
    return int(np.clip(block_size, 256, max(256, len(rows) / 4)))


def _apply_rule(
    rows: np.ndarray,
    links: dict[int, Pairs],
    classes: np.ndarray,
    nearest_distance: np.ndarray,
    is_pure: np.ndarray,
    seed_kinds: np.ndarray,
) -> None:
    """Apply the rule to each of `rows` in order, and record the result in `seed_kinds`."""
    # A link is a seed only if its row comes earlier, and has added that kind of seed.
    earlier = {kind: pairs.take(pairs.point < pairs.query) for kind, pairs in links.items()}
    query, source, squared = map(np.concatenate, zip(*earlier.values(), strict=True))
    kinds = np.repeat(list(earlier), [len(pairs.query) for pairs in earlier.values()])
    order = np.argsort(query, kind="stable")
    is_same_class = classes[query] == classes[source]
    # Memory views yield Python numbers, which are much faster in a loop than NumPy scalars.
    sources, kind, distance, same_class = (
        a[order].data for a in (source, kinds, squared, is_same_class)
    )
    starts = find_run_starts(query[order])
    linked_rows, spans = query[order[starts]], pairwise([*starts.tolist(), len(order)])
    # With no seed as near as its nearest rows, a row adds their mean if all have its class, and
    # otherwise itself.
    seed_kinds[rows] = np.where(is_pure[rows], _MEAN_SEED, _ROW_SEED)
    result, infinity = seed_kinds.data, np.inf

    for row, (start, stop), limit in zip(
        linked_rows.tolist(), spans, nearest_distance[linked_rows].tolist(), strict=True
    ):
        nearest_seed = nearest_same_class = infinity
        for link in range(start, stop):
            if result[sources[link]] == kind[link]:
                if distance[link] < nearest_seed:
                    nearest_seed = distance[link]
                if same_class[link] and distance[link] < nearest_same_class:
                    nearest_same_class = distance[link]
        if nearest_seed <= limit:
            result[row] = _NO_SEED if nearest_same_class <= nearest_seed * TIE_FACTOR else _ROW_SEED
