"""Compare VDBC with its author's program and with a reference implementation."""

import numpy as np
import pandas as pd
import pytest
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import parametrize_with_checks

from benchmarks.plain_vdbc import find_reference_seeds, predict_reference
from coursekit import datasets, vdbc
from coursekit.errors import InputError
from coursekit.vdbc import VDBC, _prediction, _training

TABLES = {
    "plane": lambda rng, n: rng.normal(size=(n, 2)),
    "wide": lambda rng, n: rng.normal(size=(n, 70)),
    "grid": lambda rng, n: rng.integers(5, size=(n, 4)) * 0.1,
    "bits": lambda rng, n: rng.random((n, 40)) < 0.06,
    "duplicates": lambda rng, n: rng.normal(size=(n // 3 + 1, 3))[rng.integers(n // 3 + 1, size=n)],
    "single point": lambda rng, n: np.full((n, 2), 0.1),
    "equidistant": lambda rng, n: np.eye(n),
    "line": lambda rng, n: np.arange(n)[:, None],
    "far clusters": lambda rng, n: rng.normal(size=(n, 5)) + 1e7 * rng.integers(3, size=(n, 1)),
    "long tails": lambda rng, n: np.exp(8 * rng.normal(size=(n, 3))),
    "huge": lambda rng, n: rng.normal(size=(n, 3)) * 1e100,
    "tiny": lambda rng, n: rng.normal(size=(n, 3)) * 1e-30,
}


@pytest.mark.parametrize("kind", TABLES)
def test_equals_reference_implementation(kind, search_method, monkeypatch):
    rng = np.random.default_rng(len(kind) + len(search_method))
    for n, noise in [(1, 0), (2, 0), (30, 0.3), (150, 0), (290, 0.1), (120, 1)]:
        if n == 150:
            monkeypatch.setattr(_training, "_choose_block_size", lambda *_: 37)
        if n == 290:
            monkeypatch.setattr(_training, "_choose_batch_size", lambda *_: 100)
        X, queries = np.split(TABLES[kind](rng, n + 40).astype(float), [n])
        y = np.where(rng.random(n) < noise, rng.integers(4, size=n), X[:, 0] > np.median(X[:, 0]))
        seeds, labels = find_reference_seeds(X, y)
        model = VDBC().fit(X, y)
        assert (
            model.prototype_labels_.tolist() == labels.tolist() == y[model.prototype_rows_].tolist()
        )
        np.testing.assert_allclose(model.prototypes_, seeds, rtol=1e-13)
        queries = np.vstack([queries, X[:20]])
        expected = predict_reference(model.prototypes_, labels, queries)
        assert model.predict(queries).tolist() == expected.tolist()
        assert (
            model.classes_[model.predict_proba(queries).argmax(axis=1)].tolist()
            == expected.tolist()
        )


@pytest.mark.parametrize("name", ["wine", "glass"])
def test_equals_original_program(shared, name):
    expected = np.load(shared / "expected" / f"vdbc_{name}.npz")
    table = datasets.read_table(shared / "data" / "vdbc" / f"{name}.dt")
    test = np.arange(len(table.y)) % 5 == 0
    model = VDBC().fit(table.X[~test], table.y[~test])
    np.testing.assert_allclose(model.prototypes_, expected["prototypes"], rtol=1e-14)
    assert model.prototype_labels_.tolist() == expected["prototype_labels"].tolist()
    predicted = model.predict(table.X[test])
    assert predicted.tolist() == expected["predictions"].tolist()
    assert vdbc.label_score_mauc(table.y[test], predicted) == pytest.approx(
        expected["label_score_mauc"]
    )


def test_seed_has_class_of_visited_row():
    model = VDBC().fit([[0], [-1], [1]], ["a", "b", "b"])
    assert model.prototypes_[0] == [0]
    assert model.prototype_labels_[0] == "a"


def test_duplicates_add_one_exact_seed_per_class():
    model = VDBC().fit([[0.1]] * 3 + [[0.7]] * 3, list("aaabab"))
    assert model.prototypes_.ravel().tolist() == [0.1, 0.7, 0.7]
    assert model.predict([[0.7]]) == ["a"]


@pytest.mark.parametrize(("offset", "expected"), [(5e-10, "a"), (2e-9, "b")])
def test_tie_tolerance_is_relative_1e_9(offset, expected):
    model = VDBC().fit([[-1 - offset], [1]], ["a", "b"])
    assert model.predict([[0]]) == [expected]
    assert model.classes_[model.predict_proba([[0]]).argmax()] == expected


def test_scores_are_inverse_squared_distances():
    rng = np.random.default_rng(0)
    X, queries = rng.normal(size=(1500, 3)), rng.normal(size=(400, 3))
    model = VDBC().fit(X, rng.choice(4, 1500, p=[0.02, 0.48, 0.02, 0.48]))
    assert np.bincount(model.prototype_labels_).max() > 2 * _prediction._MIN_SEEDS_FOR_SEARCH
    squared = ((queries[:, None] - model.prototypes_) ** 2).sum(axis=2)
    inverse = 1 / np.array([squared[:, model.prototype_labels_ == c].min(axis=1) for c in range(4)])
    np.testing.assert_allclose(model.predict_proba(queries), (inverse / inverse.sum(axis=0)).T)


@parametrize_with_checks([VDBC()])
def test_scikit_learn_checks(estimator, check):
    check(estimator)


def test_grid_search_works_and_input_is_unmodified():
    wine = datasets.load("wine")
    original = wine.X.copy()
    grid = {"standardscaler": ["passthrough", StandardScaler()]}
    search = GridSearchCV(make_pipeline(StandardScaler(), VDBC()), grid).fit(wine.X, wine.y)
    assert search.best_index_ == 1
    assert wine.X.equals(original)


@pytest.mark.parametrize(
    ("X", "y", "pattern"),
    [
        (pd.DataFrame({"a": [1, 2], "town": ["x", "y"]}), [0, 1], "'town'.*categorical"),
        (pd.DataFrame({"code": pd.Categorical([1, 2])}), [0, 1], "'code'.*categorical"),
        (pd.DataFrame({"day": pd.to_datetime(["2020-01-01"] * 2)}), [0, 1], "'day'"),
        ([[1, "x"], [2, "y"]], [0, 1], "1.*categorical"),
        (pd.DataFrame({"a": [1, 2], "age": [3, None]}), [0, 1], "'age'.*NaN.*1"),
        (pd.DataFrame({"age": pd.array([3, None], "Int64")}), [0, 1], "'age'.*NaN"),
        ([[1.0], [np.inf]], [0, 1], "inf.*1"),
        ([[1], [2]], ["a", None], r"1.*\by\b"),
        ([[1], [2]], np.array(["a", 1], dtype=object), r"\by\b.*types"),
    ],
)
def test_invalid_input_is_named(X, y, pattern):
    with pytest.raises(InputError, match=pattern):
        VDBC().fit(X, y)
