"""The references of homework 3 are the library's method."""

import numpy as np
import pandas as pd
import pytest

from coursekit import datasets, fca
from coursekit.checks.exercises.hw3 import counting, derivation, scaling
from coursekit.checks.exercises.hw3.classifier import score_baseline


def convert_to_sets(matrix):
    return [set(np.flatnonzero(row).tolist()) for row in matrix]


@pytest.mark.parametrize("seed", range(3))
def test_scaling_matches_the_library(seed):
    rng = np.random.default_rng(seed)
    train, values = scaling.generate_nominal_input(rng, 8, with_missing=True).values()
    binarizer = fca.Binarizer(scaling="nominal").fit(pd.DataFrame({"c": train}))
    expected = binarizer.transform(pd.DataFrame({"c": values}))
    np.testing.assert_array_equal(scaling.scale_nominally(train, values), expected)

    thresholds, numbers = scaling.generate_interordinal_input(rng, 10).values()
    binarizer = fca.Binarizer(thresholds={"v": thresholds}).set_output(transform="pandas")
    table = binarizer.fit_transform(pd.DataFrame({"v": numbers}))
    names = [f"v {sign} {t:g}" for sign in "≤≥" for t in thresholds]
    np.testing.assert_array_equal(scaling.scale_interordinally(thresholds, numbers), table[names])


@pytest.mark.parametrize("size", [3, 4, 5, 16])
def test_derivation_and_closure_match_the_library(size):
    rows, attributes, width = derivation.generate_closure_input(
        np.random.default_rng(size), size
    ).values()
    context = fca.Context(pd.DataFrame([[m in row for m in range(width)] for row in rows]))
    objects = derivation.compute_extent(rows, attributes)
    assert objects == context.extent(attributes)
    assert derivation.compute_intent(rows, objects, width) == context.intent(objects)
    assert derivation.compute_closure(rows, attributes, width) == context.closure(attributes)


@pytest.mark.parametrize("min_cardinality", [1, 3])
def test_baseline_matches_the_library(min_cardinality):
    games = datasets.load("tic-tac-toe")
    order = np.random.default_rng(0).permutation(len(games.y))[:80]
    matrix, wins = fca.Binarizer().fit_transform(games.X)[order], (games.y == "positive").values
    train, labels = matrix[:60], wins[order][:60]
    model = fca.LazyFCAClassifier(engine="sets", min_cardinality=min_cardinality).fit(train, labels)
    positive, negative = convert_to_sets(train[labels]), convert_to_sets(train[~labels])
    results = []
    for x in convert_to_sets(matrix[60:]):
        pairs = (
            counting.count_with_sets(x, positive, negative),
            counting.count_with_sets(x, negative, positive),
        )
        assert (
            counting.count_with_bits(x, positive, counting.build_columns(negative, 27)) == pairs[0]
        )
        results.append(score_baseline(*pairs, min_cardinality))
    np.testing.assert_allclose(np.array(results)[:, [1, 0]], model.class_scores(matrix[60:]))
    assert [result[2] for result in results] == model.predict(matrix[60:]).tolist()
