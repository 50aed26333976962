"""The probabilities, class weights and precision estimates of `auto`, on held-out rows."""

import numpy as np
import pandas as pd
import pytest
from sklearn.ensemble import RandomForestClassifier
from sklearn.metrics import brier_score_loss
from sklearn.model_selection import StratifiedKFold, cross_val_predict

from coursekit import datasets
from coursekit.patterns import PatternClassifier
from tests.lazy.test_auto import compute_extent, get_hypotheses

FOLDS = StratifiedKFold(3, shuffle=True, random_state=0)


def load_with_rare_class(name):
    table = datasets.load(name)
    return table.X, (table.y == table.y.value_counts().idxmin()).to_numpy()


@pytest.mark.parametrize("name", ["haberman", "german-credit", "abalone-9-18"])
def test_probabilities_are_calibrated_and_no_worse_than_those_of_a_forest(name):
    X, y = load_with_rare_class(name)
    probabilities, forest_probabilities = (
        cross_val_predict(model, table, y, cv=FOLDS, method="predict_proba")[:, 1]
        for model, table in [
            (PatternClassifier(), X),
            (RandomForestClassifier(random_state=0), pd.get_dummies(X)),
        ]
    )
    assert probabilities.mean() == pytest.approx(y.mean(), rel=0.1)
    assert brier_score_loss(y, probabilities) <= brier_score_loss(y, forest_probabilities)


@pytest.mark.parametrize(
    ("class_weight", "threshold"),
    [(None, 0.5), ("balanced", 81 / 306), ({True: 4}, 0.2), ("auto", 9 / (9 + 15))],
)
def test_class_weights_move_the_threshold_and_not_the_probabilities(class_weight, threshold):
    X, y = load_with_rare_class("haberman")  # 81 rows against 225
    model = PatternClassifier(class_weight=class_weight).fit(X, y)
    probabilities = PatternClassifier().fit(X, y).predict_proba(X)
    np.testing.assert_array_equal(model.predict_proba(X), probabilities)
    np.testing.assert_array_equal(model.predict(X), probabilities[:, 1] > threshold)
    np.testing.assert_array_equal(model.predict(X), model.class_scores(X).argmax(axis=1))


@pytest.mark.parametrize(("rule", "factor"), [("ratio-support", 9), ("generators", 1 / 9)])
def test_explicit_class_weights_scale_the_scores_of_a_plain_rule(rule, factor):
    X, y = load_with_rare_class("haberman")
    model = PatternClassifier(rule, class_weight={True: 9}).fit(X, y)
    expected = PatternClassifier(rule).fit(X, y).class_scores(X[:1])[0] * [1, factor]
    explanation = model.explain(X[:1], top=None)
    np.testing.assert_allclose(explanation.scores, expected)
    np.testing.assert_allclose(explanation.rules.groupby("class")["weight"].sum(), expected)


@pytest.mark.parametrize("name", ["hepatitis", "german-credit"])
def test_rules_for_the_rare_class_are_broad_and_have_their_estimated_precision(name):
    X, y = load_with_rare_class(name)
    errors, supports = [], []
    for train, test in FOLDS.split(X, y):
        model, queries = PatternClassifier().fit(X.iloc[train], y[train]), X.iloc[test]
        rows = model._encode_queries(queries)
        for query in np.flatnonzero(model.predict(queries))[:4]:
            for rule in get_hypotheses(model, queries.iloc[[query]], top=3):
                covered = [row for row in compute_extent(rule, rows) if row != query]
                if rule.label and covered:
                    errors.append(rule.precision - y[test][covered].mean())
                    supports.append(rule.support / y[train].sum())
    assert abs(np.mean(errors)) < 0.1
    assert np.mean(supports) > 0.3
    explanation = model.explain(queries[:1])
    assert f"precision {explanation.rules['precision'][0]:.2f}" in repr(explanation)
    assert f"{explanation.hypothesis_share:.0%}" in repr(explanation)
