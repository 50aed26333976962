"""Compare the typology with independent results and with a reference implementation."""

import json
from fractions import Fraction

import numpy as np
import pandas as pd
import pytest

from coursekit import datasets, typology
from coursekit.typology import METRICS, _mixed


def compute_numeric_terms(column, metric):
    known = column[~np.isnan(column)]
    if len(set(known)) < 2:
        scale, z = np.inf, column * 0
    else:
        scale = 4 * (known - known.min()).std(ddof=1) if "hvdm" in metric else np.ptp(known)
        z = (column - known.min()) / scale
    difference = np.abs(column[:, None] - column) / scale
    if metric == "simdist":
        return compute_similarity_terms(1 - difference)
    one_missing, both_missing = np.ones(len(column)), float(metric in ("hvdm", "heom"))
    if metric == "mde":
        variance = np.nanvar(z, ddof=1) if len(known) > 1 else 0
        one_missing, both_missing = (
            (z - (np.nanmean(z) if len(known) else 0)) ** 2 + variance,
            2 * variance,
        )
    return set_missing_terms(difference**2, column, one_missing, both_missing)


def compute_categorical_terms(column, is_minority, metric):
    if metric == "hvdm-special":
        column = np.nan_to_num(column, nan=-1)
    equal, missing = column[:, None] == column, np.isnan(column)
    count = equal.sum(axis=1)
    if metric == "simdist":
        similarity = equal * (1 - count / len(column))
        return compute_similarity_terms(np.where(missing[:, None] | missing, np.nan, similarity))
    terms, one_missing, both_missing = (
        1.0 - equal,
        np.ones(len(column)),
        float(metric in ("hvdm", "heom")),
    )
    if "hvdm" in metric:
        shares = [
            (equal & side).sum(axis=1) / count.clip(1) for side in (is_minority, ~is_minority)
        ]
        terms = sum((share[:, None] - share) ** 2 for share in shares)
    if metric == "mde":
        known = max((~missing).sum(), 1)
        squares = ((np.unique(column[~missing], return_counts=True)[1] / known) ** 2).sum()
        one_missing, both_missing = (1 - count / known) ** 2, (1 - squares) ** 2
    return set_missing_terms(terms, column, one_missing, both_missing)


def compute_similarity_terms(s):
    pairs = s[~np.eye(len(s), dtype=bool) & ~np.isnan(s)]
    s = s / (pairs.mean() if pairs.sum() > 1e-9 else 1)
    return (1 - np.nan_to_num(s / (s + 1), nan=0.5)) ** 2


def set_missing_terms(terms, column, one_missing, both_missing):
    missing = np.isnan(column)
    terms[:, missing] = one_missing[:, None]
    terms[missing] = one_missing
    terms[np.ix_(missing, missing)] = both_missing
    return terms


def compute_reference_matrix(X, is_minority, categorical, metric):
    total = sum(
        compute_categorical_terms(column, is_minority, metric)
        if kind
        else compute_numeric_terms(column, metric)
        for column, kind in zip(X.T, categorical, strict=True)
    )
    np.fill_diagonal(total, 0)
    return np.sqrt(total)


def find_reference_neighbors(matrix, row, k):
    distance = matrix[row].copy()
    distance[row] = np.inf
    kth = np.sort(distance)[k - 1]
    tied = np.abs(distance - kth) <= 1e-9 * kth
    return [*np.flatnonzero((distance < kth) & ~tied), *np.flatnonzero(tied)][:k]


def assign_reference_type(row, neighbors, k):
    def compute_share(example, excluded=None):
        return sum(n in neighbors and n != excluded for n in neighbors[example]) / k

    if compute_share(row) > 0.3:
        return "S" if compute_share(row) > 0.7 else "B"
    if compute_share(row) <= 0.1:
        return "O"
    return (
        "R" if all(compute_share(n, row) <= 0.1 for n in neighbors[row] if n in neighbors) else "B"
    )


def find_reference_slots(matrix, is_minority, row, k):
    """The share of a neighbour slot that each minority row fills."""
    distance = np.where(np.arange(len(matrix)) == row, np.inf, matrix[row])
    kth = np.sort(distance)[k - 1]
    tied = np.abs(distance - kth) <= 1e-9 * kth
    nearer = (distance < kth) & ~tied
    share = Fraction(k - int(nearer.sum()), int(tied.sum()))
    return {n: share if tied[n] else 1 for n in np.flatnonzero((tied | nearer) & is_minority)}


def assign_shared_reference_types(slots, k):
    counts, types = {row: sum(slots[row].values()) for row in slots}, []
    for row, count in counts.items():
        letter = "ORBS"[sum(10 * count > tenths * k for tenths in (1, 3, 7))]
        if letter == "R":
            supported = [n for n in slots[row] if 10 * (counts[n] - slots[n].get(row, 0)) > k]
            letter = "B" if 2 * sum(slots[row][n] for n in supported) > 1 else "R"
        types.append(letter)
    return types


def generate_edge_case_table(seed):
    """Tied grids, large offsets, constants, ids, duplicate rows and missing values."""
    rng = np.random.default_rng(seed)
    n = rng.choice([12, 60, 260])
    kinds = [
        (False, lambda: rng.normal(size=n)),
        (False, lambda: rng.integers(4, size=n) * 0.1),
        (False, lambda: 1.7e12 + rng.integers(30, size=n)),
        (False, lambda: np.exp(rng.normal(size=n) * 6)),
        (False, lambda: np.full(n, 0.1)),
        (True, lambda: rng.integers(3, size=n)),
        (True, lambda: rng.integers(70, size=n)),
        (True, lambda: np.arange(n)),
        (True, lambda: np.zeros(n)),
    ]
    selected = [kinds[i] for i in rng.integers(len(kinds), size=rng.integers(1, 6))]
    X = np.column_stack([generate() for _, generate in selected]).astype(float)
    X[rng.random(X.shape) < rng.choice([0, 0, 0.03, 0.5, 0.97], X.shape[1])] = np.nan
    if seed % 3 == 0:
        X = X[rng.integers(n // 6, size=n)]
    y = rng.permutation(n) < n * 0.4
    return X, y, np.array([kind for kind, _ in selected]), int(rng.choice([1, 3, 5, 5, 10]))


@pytest.mark.filterwarnings("ignore:In column")
@pytest.mark.parametrize("metric", METRICS)
def test_equals_reference_implementation(metric, search_method, monkeypatch):
    for seed in range(30):
        if seed == 20:
            monkeypatch.setattr(_mixed, "_MAX_ONE_HOT_CELLS", 0)
        X, y, categorical, k = generate_edge_case_table(
            seed * 7 + len(search_method) + 1000 * METRICS.index(metric)
        )
        options = {"minority": True, "metric": metric, "categorical": categorical}
        expected = compute_reference_matrix(X, y, categorical, metric)
        matrix = typology.pairwise_distances(X, y, **options)
        np.testing.assert_allclose(matrix, expected, rtol=1e-11, atol=0)
        assert np.array_equal(matrix, matrix.T)

        result = typology.categorize(X, y, k=k, ties="first", **options)
        neighbors = {row: find_reference_neighbors(expected, row, k) for row in np.flatnonzero(y)}
        assert np.sort(result.neighbors).tolist() == [sorted(n) for n in neighbors.values()]
        assert list(result.types[y]) == [
            assign_reference_type(row, neighbors, k) for row in neighbors
        ]
        distances = np.take_along_axis(expected[y], result.neighbors, axis=1)
        np.testing.assert_allclose(result.distances, distances, rtol=1e-11)
        np.testing.assert_allclose(distances, np.sort(distances), rtol=1e-8)

        shared_result = typology.categorize(X, y, k=k, **options)
        slots = {row: find_reference_slots(expected, y, row, k) for row in neighbors}
        assert list(shared_result.types[y]) == assign_shared_reference_types(slots, k)
        assert shared_result.minority_counts == pytest.approx(
            [float(sum(row_slots.values())) for row_slots in slots.values()]
        )


@pytest.mark.parametrize("metric", METRICS)
@pytest.mark.parametrize("name", ["credit", "thoracic"])
def test_equals_data_typology_library(shared, name, metric):
    expected = np.load(shared / "expected" / f"distances_{name}.npz")
    options = {"minority": 1, "metric": metric, "categorical": expected["categorical"]}
    matrix = typology.pairwise_distances(expected["X"], expected["y"], **options)
    np.testing.assert_allclose(
        matrix, expected[metric], atol=1e-6 if metric == "simdist" else 1e-12
    )
    types = typology.categorize(expected["X"], expected["y"], ties="first", **options).types
    assert "".join(types) == expected[f"types-{metric}"]


def test_benchmark_sets_have_expected_types(shared):
    expected_results = json.loads((shared / "expected" / "typology.json").read_text())
    assert len(expected_results) == 14
    for name, expected in expected_results.items():
        table = datasets.read_table(shared / "data" / "typology" / name)
        result = typology.categorize(table.X, table.y, ties="first")
        assert str(result.minority) == expected["minority"]
        assert "".join(result.types) == expected["types"]
        assert list(result.percentages.values()) == pytest.approx(
            expected["percentages"], abs=0.0051
        )


def test_types_do_not_depend_on_the_row_order(shared):
    tables = [datasets.read_table(path) for path in sorted(shared.glob("data/typology/*.arff"))]
    all_tied = pd.DataFrame({"letter": list("ab") * 30}), pd.Series(np.arange(60) < 12)
    for X, y in [all_tied, *((table.X, table.y) for table in tables)]:
        types = typology.categorize(X, y).types
        for order in (np.arange(len(y))[::-1], np.random.default_rng(0).permutation(len(y))):
            assert (typology.categorize(X.iloc[order], y.iloc[order]).types == types[order]).all()


def test_thoracic_percentages_equal_published_values(shared):
    table = datasets.read_table(shared / "data" / "typology" / "thoracic.arff")
    shares = typology.categorize(table.X, table.y).percentages
    assert [round(share, 2) for share in shares.values()] == [1.43, 42.86, 15.71, 40.00]
