import numpy as np
import pandas as pd
import pytest

from coursekit import datasets
from coursekit.fca import LazyFCAClassifier
from coursekit.patterns import PatternClassifier
from tests.lazy import reference

CLASSIFIER_CLASSES = [LazyFCAClassifier, PatternClassifier]


@pytest.fixture(scope="module")
def hepatitis():
    return datasets.load("hepatitis")


def evaluate_rule(rule, X):
    """The rows that satisfy a rule, evaluated from its text."""
    mask = pd.Series(True, X.index)
    for condition in rule.split(" and "):
        name, _, value = condition.partition(" = ")
        if value:
            mask &= X[name] == (float(value) if X[name].dtype == float else value)
        else:
            mask &= X.eval(condition.replace("≤", "<=").replace("≥", ">="))
    return mask


@pytest.mark.parametrize("classifier_class", CLASSIFIER_CLASSES)
@pytest.mark.parametrize("rule", reference.RULES)
def test_rule_text_reproduces_its_counts(hepatitis, classifier_class, rule):
    X, y = hepatitis.X[1:], hepatitis.y[1:]
    model = classifier_class(rule).fit(X, y)
    explanation = model.explain(hepatitis.X.iloc[0], top=2)
    assert (
        explanation.prediction == model.predict(hepatitis.X[:1])[0] == explanation.rules["class"][0]
    )
    assert explanation.rules["class"].value_counts().max() == 2
    for label, rule_text, support, counterexamples, _, examples in explanation.rules.to_numpy():
        is_covered = evaluate_rule(rule_text, X)
        assert (support, counterexamples) == (
            (y[is_covered] == label).sum(),
            (y[is_covered] != label).sum(),
        )
        assert is_covered.iloc[examples].all()
        assert evaluate_rule(rule_text, hepatitis.X[:1]).all()


@pytest.mark.parametrize("n_batches", [None, 20])
@pytest.mark.parametrize("rule", reference.RULES)
def test_all_weights_add_up_to_the_scores(hepatitis, rule, n_batches):
    model = PatternClassifier(rule, n_batches=n_batches).fit(hepatitis.X, hepatitis.y)
    explanation = model.explain(hepatitis.X.iloc[7], top=None)
    sums = explanation.rules.groupby("class")["weight"].sum().reindex(model.classes_, fill_value=0)
    np.testing.assert_allclose(sums, model.class_scores(hepatitis.X[7:8])[0])
    assert not explanation.rules.duplicated(["class", "rule"]).any()


def test_equal_hypotheses_are_merged_even_when_few_are_shown():
    X = [["a", "x"], ["b", "y"], ["a", "z"], ["c", "y"], ["d", "w"]]
    model = LazyFCAClassifier("standard").fit(X, [1, 1, 1, 1, 0])
    rules = model.explain(["a", "y"], top=1).rules
    assert rules.to_numpy().tolist() == [[1, "x0 = a", 2, 0, 0.5, [0, 2]]]


@pytest.mark.parametrize("classifier_class", CLASSIFIER_CLASSES)
def test_explain_accepts_a_row_in_any_container(hepatitis, classifier_class):
    model, row = classifier_class("standard").fit(hepatitis.X, hepatitis.y), hepatitis.X.iloc[3]
    forms = [
        hepatitis.X[3:4],
        row[::-1],
        row.to_dict(),
        row.tolist(),
        [row.tolist()],
        row.to_numpy(),
    ]
    assert {repr(model.explain(form)) for form in forms} == {repr(model.explain(row))}


def test_empty_vote_is_reported_and_html_is_escaped():
    model = LazyFCAClassifier("standard").fit([["<b>"], ["c"]], ["<i>", "z"])
    assert model.explain(["new"]).rules.empty
    assert "No hypothesis" in repr(model.explain(["new"]))
    html = model.explain(["<b>"])._repr_html_()
    assert "&lt;b&gt;" in html
    assert "<b>" not in html
    assert "<i>" not in html
