import numpy as np
import pandas as pd
import pytest
from sklearn.exceptions import NotFittedError
from sklearn.utils import estimator_checks

from coursekit.errors import InputError
from coursekit.fca import Binarizer, LazyFCAClassifier, predict_stream
from coursekit.patterns import PatternClassifier

X = pd.DataFrame({"age": [1.0, 2, 3, 4], "kind": ["a", "b", "a", "b"]})
y = [0, 0, 1, 1]
parametrize_classifiers = pytest.mark.parametrize(
    "estimator_class", [LazyFCAClassifier, PatternClassifier]
)
parametrize_estimators = pytest.mark.parametrize(
    "estimator_class", [LazyFCAClassifier, PatternClassifier, Binarizer]
)


@estimator_checks.parametrize_with_checks(
    [Binarizer(), LazyFCAClassifier(), PatternClassifier(), PatternClassifier("leave-one-out")]
)
def test_scikit_learn_checks(estimator, check):
    check(estimator)


@pytest.mark.filterwarnings("ignore:X (has|does not have valid) feature names")
@pytest.mark.parametrize(
    "check",
    [
        estimator_checks.check_transformer_get_feature_names_out,
        estimator_checks.check_transformer_get_feature_names_out_pandas,
        estimator_checks.check_set_output_transform_pandas,
        estimator_checks.check_dataframe_column_names_consistency,
    ],
)
def test_scikit_learn_checks_of_names(check):
    check("Binarizer", Binarizer())


@parametrize_estimators
@pytest.mark.parametrize(
    ("table", "pattern"),
    [
        (X[:0], r"\brows\b"),
        ([], r"\brows\b"),
        (X[[]], r"\(4, 0\)"),
        (X["age"], r"\(4,\)"),
        ([[1, 2], [3], [4], [5]], r"\(4,\)"),
        (X.assign(age=[1, 2, "three", 4]), "'age'.*'three'"),
        (X.assign(kind=["a", {"b"}, "a", "b"]), "'kind'.*{'b'}"),
        (X.assign(kind=[{}, {}, {}, {}]), "'kind'.*dict"),
        (X.assign(kind=[[["a"]]] * 4), r"'kind'.*\[\['a'\]\]"),
        (X[["age", "age"]], "'age'"),
    ],
)
def test_invalid_table_is_rejected(estimator_class, table, pattern):
    with pytest.raises(InputError, match=pattern):
        estimator_class().fit(table, y)


@parametrize_classifiers
@pytest.mark.parametrize(
    ("labels", "pattern"),
    [
        (["x"] * 4, "'x'"),
        ([0, 1], r"\b4\b.*\by\b.*\b2\b"),
        (["a", None, "b", "a"], r"\b1\b.*\by\b"),
        (["a", np.nan, "b", "a"], r"\b1\b.*\by\b"),
        (["a", 1, "b", "a"], r"\by\b.*type"),
        ([0.5, 0.1, 0.2, 0.7], "continuous"),
        (np.eye(4), r"\by\b.*\(4, 4\)"),
    ],
)
def test_invalid_labels_are_rejected(estimator_class, labels, pattern):
    with pytest.raises(InputError, match=pattern):
        estimator_class().fit(X, labels)


@parametrize_classifiers
@pytest.mark.parametrize("method", ["predict", "partial_fit"])
@pytest.mark.parametrize(
    ("table", "pattern"),
    [
        (X[["age"]], "(?s)fit.*kind"),
        (X.assign(extra=1), "(?s)fit.*extra"),
        (X[["kind", "age"]], "(?s)fit.*order"),
        (X.assign(age=["1", "2", "3", "4"]), "'age'.*'1'"),
        (X.assign(kind=[1, 2, 1, 2]), "'kind'.*text"),
        (X.assign(kind=["a", "b", "a", {"b"}]), "'kind'.*{'b'}"),
    ],
)
def test_invalid_rows_after_fit_leave_the_model_unchanged(estimator_class, method, table, pattern):
    model = estimator_class("standard").fit(X, y)
    original_counts = model.counts(X)
    with pytest.raises(InputError, match=pattern):
        model.predict(table) if method == "predict" else model.partial_fit(table, y)
    np.testing.assert_array_equal(model.counts(X), original_counts)


@pytest.mark.parametrize(
    ("model", "pattern"),
    [
        (LazyFCAClassifier("best"), "rule='best'"),
        (LazyFCAClassifier(engine="gpu"), "engine='gpu'"),
        (LazyFCAClassifier(alpha=-1), "alpha=-1"),
        (LazyFCAClassifier(min_cardinality=0.5), "min_cardinality=0.5"),
        (LazyFCAClassifier(class_weight="root"), "class_weight='root'"),
        (PatternClassifier(class_weight={0: -1}), "class_weight={0: -1}"),
        (PatternClassifier(class_weight={"1": 2}), r"class_weight.*'1'.*\[0, 1\]"),
        (PatternClassifier(n_batches=5), "n_batches"),
        (PatternClassifier(patterns={"height": "interval"}), "patterns.*'height'"),
        (PatternClassifier(patterns={"kind": "interval"}), "'kind'.*'a'"),
        (PatternClassifier(patterns={"kind": str}), "'kind'.*Pattern"),
        (PatternClassifier(max_nodes=20), "max_nodes=20.*1.*6"),
        (Binarizer(scaling={"age": "words"}), "'age'.*text"),
        (Binarizer(scaling="log"), "scaling='log'"),
        (Binarizer(n_bins=1), "n_bins=1"),
    ],
)
def test_invalid_option_is_rejected(model, pattern):
    with pytest.raises(InputError, match=pattern):
        model.fit(X, y)


def test_invalid_explain_predict_and_stream_calls_are_rejected():
    with pytest.raises(NotFittedError):
        PatternClassifier().explain([1])
    with pytest.raises(InputError, match=r"explain.*\b4\b"):
        LazyFCAClassifier().fit(X, y).explain(X)
    with pytest.raises(InputError, match="'x1'"):
        LazyFCAClassifier().fit(np.eye(4), y).predict([[0, 2, 0, 0]])
    with pytest.raises(InputError, match=r"n_train=5.*\b4\b"):
        predict_stream(LazyFCAClassifier(), X, y, 5)
    with pytest.raises(InputError, match=r"class.*\b0\b"):
        predict_stream(LazyFCAClassifier(), X, y, 2)
