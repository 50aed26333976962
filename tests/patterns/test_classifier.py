from dataclasses import dataclass
from functools import partial
from math import gcd

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from coursekit.fca import Binarizer, LazyFCAClassifier
from coursekit.patterns import (
    ANYTHING,
    Category,
    Graph,
    Interval,
    ItemSet,
    Pattern,
    PatternClassifier,
    Text,
)
from tests.lazy import reference


@dataclass(frozen=True)
class Multiple(Pattern):
    of: int

    def meet(self, other):
        shared = gcd(self.of, other.of)
        return Multiple(shared) if shared > 1 else ANYTHING

    def __str__(self):
        return f"a multiple of {self.of}"


def build_molecule(atoms):
    graph = nx.path_graph(len(atoms))
    nx.set_node_attributes(graph, dict(enumerate(atoms)), "label")
    return graph


def generate_mixed_table(n, seed=0):
    rng = np.random.default_rng(seed)
    generators = {
        Interval: lambda: int(rng.integers(5)),
        Category: lambda: str(rng.choice(list("ab"))),
        ItemSet: lambda: set(rng.integers(12, size=rng.integers(14)).tolist()),
        Text: lambda: " ".join(rng.choice(list("uvw"), 5)),
        Graph: lambda: build_molecule(rng.choice(list("CO"), 4).tolist()),
        Multiple: lambda: int(rng.integers(2, 13)),
    }
    cells = {
        pattern_type.__name__: pd.Series(
            [None if rng.random() < 0.3 else generate_value() for _ in range(n)], dtype="O"
        )
        for pattern_type, generate_value in generators.items()
    }
    X = pd.DataFrame(cells)
    pattern_rows = [
        [
            ANYTHING if cell is None else pattern_type(cell)
            for pattern_type, cell in zip(generators, row, strict=True)
        ]
        for row in X.to_numpy()
    ]
    return X, rng.integers(3, size=n), pattern_rows


@pytest.mark.parametrize("n_batches", [None, 10])
def test_counts_on_a_mixed_table_follow_the_definition(n_batches):
    X, y, pattern_rows = generate_mixed_table(48)
    model = PatternClassifier("standard", patterns={"Multiple": Multiple}, n_batches=n_batches)
    model.fit(X[:30], y[:30]).partial_fit(X[30:40], y[30:40])
    assert list(model.patterns_.values()) == [
        "interval",
        "category",
        "set",
        "text",
        "graph",
        Multiple,
    ]
    batches = reference.get_batches(model) if n_batches else None
    expected = [
        reference.count_patterns(query, pattern_rows[:40], y[:40], batches)
        for query in pattern_rows[40:]
    ]
    np.testing.assert_array_equal(reference.stack_counts(model.counts(X[40:])), expected)


def test_cells_may_be_patterns_already():
    X, y, pattern_rows = generate_mixed_table(30)
    raw_model = PatternClassifier(
        "standard", patterns={"Multiple": Multiple, "Text": partial(Text)}
    )
    pattern_model = PatternClassifier("standard").fit(pattern_rows, y)
    np.testing.assert_array_equal(
        pattern_model.counts(pattern_rows[:5]), raw_model.fit(X, y).counts(X[:5])
    )


@pytest.mark.parametrize(("n", "width"), [(513, 3), (1300, 9), (4200, 5)])
def test_intervals_across_blocks_with_ties_missing_values_and_infinities(n, width):
    rng = np.random.default_rng(n)
    X = rng.choice([np.nan, -np.inf, np.inf, *range(9)], (n + 3, width))
    X[:, 0] = rng.normal(size=n + 3)
    y, train = rng.integers(2, size=n), X[:n]
    model = PatternClassifier("standard").fit(X[:500], y[:500]).partial_fit(X[500:n], y[500:])
    counts = model.counts(X[n:])
    for query_index, query in enumerate(X[n:]):
        low, high = np.minimum(query, train)[::7, None], np.maximum(query, train)[::7, None]
        is_covered = ((low <= train) & (train <= high) | np.isnan(low)).all(axis=2)
        is_own_class = y[::7, None] == y
        assert (
            counts.cardinality[query_index] == (~np.isnan(query) & ~np.isnan(train)).sum(axis=1)
        ).all()
        np.testing.assert_array_equal(
            counts.support[query_index, ::7], (is_covered & is_own_class).sum(axis=1)
        )
        np.testing.assert_array_equal(
            counts.counterexamples[query_index, ::7], (is_covered & ~is_own_class).sum(axis=1)
        )


tables = arrays(int, st.tuples(st.integers(4, 12), st.integers(1, 4)), elements=st.integers(0, 4))


@pytest.mark.parametrize(
    ("pattern", "scale"), [("interval", "interordinal"), ("category", "nominal")]
)
@given(X=tables)
def test_patterns_equal_scaling_on_every_value(pattern, scale, X):
    y = np.arange(len(X) - 2) % 2
    scaled = Binarizer(scaling=scale, n_bins=None).fit_transform(X)
    by_scaling = LazyFCAClassifier(engine="sets").fit(scaled[2:], y).counts(scaled[:2])
    model = PatternClassifier("standard", patterns=dict.fromkeys(range(X.shape[1]), pattern))
    np.testing.assert_array_equal(model.fit(X[2:], y).counts(X[:2])[:2], by_scaling[:2])


def test_min_cardinality_counts_columns_not_items():
    X = pd.DataFrame({"tags": [set(range(20)), {30}], "size": [np.nan, 1]})
    scores = [
        PatternClassifier("standard", min_cardinality=min_cardinality)
        .fit(X, [0, 1])
        .class_scores(X[:1])
        for min_cardinality in (1, 2)
    ]
    assert [score[0, 0] for score in scores] == [1, 0]


def test_explanation_formats_every_pattern_type():
    X = pd.DataFrame(
        {
            "day": pd.to_datetime(["2020-01-01", "2020-02-01", "2021-01-01"]),
            "colour": ["red", "red", "blue"],
            "tags": [{"a", "b"}, {"b"}, None],
            "note": ["smells of almonds", "it smells of pears", "no smell"],
            "shape": pd.Series(
                [build_molecule("CCO"), build_molecule("OCN"), build_molecule("N")], dtype=object
            ),
            "size": [6, 9, 5],
        }
    )
    model = PatternClassifier("standard", patterns={"size": Multiple}).fit(X[1:], ["x", "y"])
    assert model.explain(X.iloc[0]).rules["rule"][0].split(" and ") == [
        "2020-01-01 ≤ day ≤ 2020-02-01",
        "colour = red",
        "tags has b",
        'note has "smells of"',
        "shape has C-O",
        "size: a multiple of 3",
    ]


def test_queries_that_equal_training_rows_in_a_long_table():
    rng = np.random.default_rng(0)
    X = np.where(rng.random((1100, 14)) < 0.05, np.nan, rng.normal(size=(1100, 14)).round(1))
    X[[5, 700]], y = X[3], rng.integers(2, size=1100)
    query_rows = [3, 600, 1099]
    counts = PatternClassifier("standard").fit(X, y).counts(X[query_rows])
    for query, support, counterexamples in zip(X[query_rows], *counts[:2], strict=True):
        low, high = np.minimum(query, X)[:, None], np.maximum(query, X)[:, None]
        covered = (np.isnan(low) | ((low <= X) & (high >= X))).all(axis=2)
        assert support.tolist() == (covered & (y == y[:, None])).sum(axis=1).tolist()
        assert counterexamples.tolist() == (covered & (y != y[:, None])).sum(axis=1).tolist()
