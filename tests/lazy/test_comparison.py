import sys

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
from sklearn.compose import make_column_transformer
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import RidgeClassifier
from sklearn.model_selection import StratifiedKFold, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from sklearn.tree import DecisionTreeClassifier

from coursekit import datasets
from coursekit._lazy.baselines import create_baseline
from coursekit.errors import MissingExtraError
from coursekit.fca import LazyFCAClassifier, compare


def test_scores_are_those_of_cross_validation_on_the_same_folds():
    data, model = datasets.load("wine"), LazyFCAClassifier("standard")
    result = compare([model, model], data.X, data.y, baselines=["decision tree"], cv=3)
    assert result.table.index.tolist() == [
        "LazyFCA (standard)", "LazyFCA (standard) 2", "decision tree",
    ]  # fmt: skip
    folds = StratifiedKFold(3, shuffle=True, random_state=0)
    tree = DecisionTreeClassifier(random_state=0)  # its leaves are pure, so weights change nothing
    for name, estimator in (("LazyFCA (standard)", model), ("decision tree", tree)):
        expected = cross_val_score(estimator, data.X, data.y, cv=folds, scoring="f1_macro")
        np.testing.assert_allclose(result.folds.loc[name, "f1_macro"], expected)
        for text in (repr(result), result._repr_html_()):
            assert f"{expected.mean():.3f} ± {expected.std(ddof=1):.3f}" in text
    figure = result.plot("accuracy")
    means = [text.get_text() for text in figure.axes[0].texts]
    assert means == [f"{mean:.3f}" for mean in result.table["accuracy"]]
    plt.close(figure)


def test_a_model_gets_encoded_columns_unless_it_encodes_the_table_itself():
    data = datasets.load("german-credit")
    selector = make_column_transformer((OneHotEncoder(), [data.X.columns[0]]))
    models = {
        "forest": RandomForestClassifier(20, class_weight={"bad": 2, "good": 1}, random_state=0),
        "scaled": make_pipeline(StandardScaler(), RidgeClassifier()),
        "encoding": make_pipeline(selector, RidgeClassifier()),
    }
    folds = StratifiedKFold(3)
    result = compare(models, data.X, data.y, baselines=[], cv=folds, scoring="roc_auc")
    assert result.table.loc["forest", "roc_auc"] > 0.7
    for name, X in (("scaled", pd.get_dummies(data.X)), ("encoding", data.X)):
        expected = cross_val_score(models[name], X, data.y, cv=folds, scoring="roc_auc")
        np.testing.assert_allclose(result.folds.loc[name, "roc_auc"], expected)
    assert [note.split()[0] for note in result.notes] == ["forest", "scaled"]


@pytest.mark.parametrize("name", ["random forest", "extra trees"])
def test_a_forest_baseline_is_tuned_and_has_the_class_weights_of_auto(name):
    rng = np.random.default_rng(0)
    X = rng.random((100, 2))
    y = rng.random(100) < 0.2 + 0.3 * (X[:, 0] > 0.5)
    baseline = create_baseline(name, 0).fit(X, y)
    forest = baseline.model_.forest_
    assert forest.min_samples_split >= 10
    assert forest.bootstrap == (name == "random forest")
    weighted = forest.predict_proba(X) * LazyFCAClassifier().fit(X, y).class_weights_
    np.testing.assert_array_equal(baseline.predict(X), weighted.argmax(axis=1))
    assert baseline.predict(X).sum() > forest.predict(X).sum()


def build_edge_case_table():
    """Only the set column determines the class. The first class has a single row."""
    y = ["alone"] + ["no", "yes"] * 20
    tags = [{label, i % 3} for i, label in enumerate(y)]
    return pd.DataFrame({"a<[b]": [np.inf, np.nan] + [1.0] * 39, "tags": tags}), y


@pytest.mark.filterwarnings("ignore:The least populated class")
def test_missing_extra_gives_a_note_by_default_and_an_error_if_requested(monkeypatch):
    for module in ("xgboost", "catboost"):
        monkeypatch.setitem(sys.modules, module, None)
    result = compare({}, *build_edge_case_table(), cv=2)
    assert result.table.index.tolist() == ["random forest", "extra trees"]
    assert (result.table["accuracy"] > 0.9).all()
    assert "catboost" in result.notes[0]
    assert result.notes[0] in repr(result)
    with pytest.raises(MissingExtraError, match="boost"):
        compare({}, *build_edge_case_table(), cv=2, baselines=["XGBoost"])


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore:The least populated class")
def test_with_xgboost_and_catboost(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    baselines = ["XGBoost", "CatBoost"]
    result = compare(
        LazyFCAClassifier("standard"), *build_edge_case_table(), baselines=baselines, cv=2
    )
    assert result.table.index[-2:].tolist() == ["XGBoost", "CatBoost"]
    assert (result.table["accuracy"] > 0.9).all()
    assert not list(tmp_path.iterdir())
