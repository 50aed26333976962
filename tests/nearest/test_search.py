"""Compare the search with SciPy's `cdist`, on tables large enough for every code path."""

import numpy as np
import pytest
from scipy.spatial.distance import cdist

from coursekit._nearest import (
    TIE_FACTOR,
    EuclideanSpace,
    _duplicates,
    find_k_nearest,
    find_nearest,
    find_within_radius,
)

ROW_COUNT = 1300
TABLES = {
    "line": lambda rng: rng.normal(size=(ROW_COUNT, 1)),
    "line with ties": lambda rng: rng.integers(ROW_COUNT, size=(ROW_COUNT, 1)) * 0.1,
    "plane": lambda rng: rng.normal(size=(ROW_COUNT, 2)),
    "wide": lambda rng: rng.normal(size=(ROW_COUNT, 40)),
    "grid": lambda rng: rng.integers(4, size=(ROW_COUNT, 5)) * 0.1,
    "two far groups": lambda rng: (
        rng.normal(size=(ROW_COUNT, 4)) + 1e9 * rng.integers(2, size=(ROW_COUNT, 1))
    ),
    "nested groups": lambda rng: sum(
        rng.normal(size=(5, 3))[rng.integers(5, size=ROW_COUNT)] * scale for scale in (1e6, 1, 1e-6)
    ),
    "nearly all ties": lambda rng: np.eye(120)[rng.integers(120, size=(2, ROW_COUNT))].sum(axis=0),
    "beyond single precision": lambda rng: rng.normal(size=(ROW_COUNT, 3)) * 1e25,
    "one extreme row": lambda rng: np.vstack([rng.normal(size=(ROW_COUNT - 1, 3)), [1e30, 0, 0]]),
}


@pytest.mark.parametrize("kind", TABLES)
def test_search_functions_equal_cdist(kind, search_method):
    X = TABLES[kind](np.random.default_rng(0))
    space, rows = EuclideanSpace(X, X), np.arange(ROW_COUNT)
    queries, squared = rows[::2], cdist(X[::2], X, "sqeuclidean")

    def to_mask(pairs):
        mask = np.zeros(squared.shape, dtype=bool)
        mask[pairs.query // 2, pairs.point] = True
        assert mask.sum() == len(pairs.query)
        assert (np.diff(pairs.query) >= 0).all()
        np.testing.assert_allclose(
            pairs.squared_distance, squared[pairs.query // 2, pairs.point], rtol=1e-11
        )
        return mask

    radius = np.sort(squared)[:, 3, None] * TIE_FACTOR
    assert (
        to_mask(find_within_radius(space, queries, rows, radius.repeat(2))) == (squared <= radius)
    ).all()

    squared[np.arange(len(queries)), queries] = np.inf
    minimum = squared.min(axis=1, keepdims=True)
    assert (
        to_mask(find_nearest(space, queries, rows, exclude_self=True))
        == (squared <= minimum * TIE_FACTOR)
    ).all()

    for k in (5, 40):
        kth = np.sort(squared)[:, k - 1, None]
        rank = (squared * TIE_FACTOR >= kth).astype(int) + (squared > kth * TIE_FACTOR)
        expected = np.argsort(rank, kind="stable")[:, :k]
        assert (np.sort(find_k_nearest(space, queries, rows, k)[0]) == np.sort(expected)).all()


def test_automatic_method_selection_equals_cdist():
    X = np.random.default_rng(0).normal(size=(6000, 3)) @ np.random.default_rng(1).random((3, 6))
    rows = np.arange(len(X))
    neighbors, _ = find_k_nearest(EuclideanSpace(X, X), rows, rows, 3)
    assert (neighbors[::20] == np.argsort(cdist(X[::20], X))[:, 1:4]).all()


@pytest.mark.parametrize("has_collisions", [False, True])
def test_duplicates_map_to_first_occurrence(has_collisions, monkeypatch):
    if has_collisions:
        monkeypatch.setattr(_duplicates, "_hash_rows", lambda table: np.zeros(len(table)))
    table = np.array([[0.0, 1], [1, 0], [-0.0, 1], [np.nan, 1], [1, 0], [np.nan, 1]])
    assert _duplicates.group_duplicates(table).tolist() == [0, 1, 0, 3, 1, 3]
