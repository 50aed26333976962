"""The metrics, the cross-validation and the figures of VDBC."""

from itertools import combinations

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
from matplotlib.path import Path
from sklearn.metrics import roc_auc_score
from sklearn.neighbors import KNeighborsClassifier

from coursekit import datasets, vdbc
from coursekit.errors import InputError
from coursekit.vdbc._encoding import EncodedTable


@pytest.mark.parametrize("classes", [3, 7])
def test_metrics_equal_scikit_learn(classes):
    rng = np.random.default_rng(classes)
    y, predicted = rng.integers(classes, size=(2, 200))
    scores = rng.multinomial(6, [1 / classes] * classes, size=200) / 6  # many ties
    assert vdbc.mauc(y, scores) == pytest.approx(roc_auc_score(y, scores, multi_class="ovo"))
    pairs = [(np.isin(y, pair), pair[0]) for pair in combinations(range(classes), 2)]
    aucs = np.array([roc_auc_score(y[rows] == a, predicted[rows]) for rows, a in pairs])
    assert vdbc.label_score_mauc(y, predicted) == pytest.approx(np.maximum(aucs, 1 - aucs).mean())


def test_mauc_aligns_columns_by_label():
    y, scores = ["a", "a", "c"], [[0.1, 0, 0.9], [0.5, 0, 0.3], [0.8, 0, 0.4]]
    assert vdbc.mauc(y, scores, ["c", "b", "a"]) == (1 + 0.5) / 2
    assert vdbc.mauc(y, scores, ["c", "b", "z"]) == (1 + 0.5) / 2  # "a" has no column
    assert vdbc.mauc(y, [0.1, 0.9, 0.5]) == 0.5
    for labels in (None, [1, 2, 3], ["a", "a", "c"]):
        with pytest.raises(InputError, match="classes_"):
            vdbc.mauc(y, scores, labels)
    with pytest.raises(InputError, match="'a'"):
        vdbc.mauc(["a", "a"], [0, 1])


def test_folds_are_balanced_per_class_and_overall():
    y = np.repeat(range(6), [1, 2, 3, 9, 14, 30])
    counts = pd.crosstab(y, vdbc.stratified_folds(y, 5)).to_numpy()
    assert np.ptp(counts, axis=1).max() == np.ptp(counts.sum(axis=0)) == 1
    assert (vdbc.stratified_folds(y, seed=1) != vdbc.stratified_folds(y, seed=2)).any()


def test_cross_validation_equals_estimator_with_tiny_classes():
    ecoli = datasets.load("ecoli")
    y = ecoli.y.astype(str).mask(ecoli.y.index == 0, "only one")
    result = vdbc.cross_validate(ecoli.X, y)
    assert result.summary().equals(vdbc.cross_validate(ecoli.X, y, model=vdbc.VDBC()).summary())
    assert np.isfinite(result.mauc).all()
    assert result.predicted[0] != "only one"
    assert result.accuracy[2] == (result.predicted == y)[result.fold == 2].mean()
    assert "3 of 9" in result.notes[0]


def test_class_absent_from_training_scores_zero():
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(61, 2)), np.append(1, rng.choice([0, 2, 3], 60))
    model = KNeighborsClassifier(weights="distance")
    result = vdbc.cross_validate(X, y, folds=3, model=model)
    test = result.fold == result.fold[0]
    scores = np.insert(model.fit(X[~test], y[~test]).predict_proba(X[test]), 1, 0, axis=1)
    expected = roc_auc_score(y[test], scores, multi_class="ovo")
    assert result.mauc[result.fold[0]] == pytest.approx(expected)


def test_single_class_fold_has_no_mauc():
    result = vdbc.cross_validate(np.arange(20.0)[:, None], np.arange(20) < 3)
    assert np.isnan(result.mauc).sum() == 2
    assert "2 of 5" in result.notes[-1]


@pytest.mark.parametrize(
    ("y", "folds", "pattern"),
    [
        (np.arange(30) % 2, 1, "folds=1.*2.*30"),
        (np.arange(30) % 2, 30, "30 folds"),
        (np.arange(30), 5, "30.*30"),
        (np.zeros(30), 5, r"0\.0"),
        (np.arange(29) % 2, 5, "30.*29"),
    ],
)
def test_invalid_input_is_named(y, folds, pattern):
    with pytest.raises(InputError, match=pattern):
        vdbc.cross_validate(np.ones((30, 2)), y, folds=folds)


def test_encoding_uses_training_statistics_only():
    days = pd.to_datetime(["2020-01-01", "2020-01-03", "2020-01-02", None])
    table = EncodedTable(
        pd.DataFrame({"x": [1, 3, 100, None], "c": ["a", None, "a", "b"], "d": days})
    )
    train, test = np.array([0, 1]), np.array([2, 3])
    assert table.split_train_test(train, test, False)[1].tolist() == [
        [100, 1, 1, 0, 0],
        [2, 1, 0, 0, 1],
    ]
    assert table.split_train_test(train, test, True)[1].tolist() == [
        [98, 0, 1, 0, 0],
        [0, 0, 0, 0, 1],
    ]
    assert len(table.notes) == 3


def test_one_hot_encoding_keeps_most_frequent_categories():
    table = EncodedTable(pd.DataFrame({"c": [f"n{i}" for i in [*range(150), 149]]}))
    assert table.values.shape == (151, 100)
    assert table.values[-1, 0] == 1
    assert "100" in table.notes[1] and "'c'" in table.notes[1]


@pytest.mark.parametrize(
    "name", [pytest.param("nursery", marks=pytest.mark.slow), "soybean", "yeast"]
)
def test_results_are_close_to_published_values(shared, name):
    author = pd.read_csv(shared / "expected" / "vdbc_author_results.csv", index_col=0)
    author = author.loc[f"{name}.dt"]
    table = datasets.load(f"vdbc/{name}")
    result = vdbc.cross_validate(table.X, table.y)
    assert abs(result.label_score_mauc.mean() - author.label_score_mauc) < 2 * author.sd
    assert result.prototypes.mean() == pytest.approx(author.prototypes, rel=0.03)


def test_each_cell_contains_points_nearest_to_its_seed():
    rng = np.random.default_rng(0)
    X, y = rng.random((40, 2)), rng.choice(["$\\a$", "b"], 40)
    model = vdbc.VDBC().fit(X, y)
    cells = vdbc.plot_cells(model, X, y).collections[0].get_paths()
    assert len(cells) == len(model.prototypes_)
    points = rng.random((200, 2))
    nearest_seed = np.linalg.norm(points[:, None] - model.prototypes_, axis=2).argmin(axis=1)
    for cell in cells:
        (seed,) = np.flatnonzero(Path.contains_points(cell, model.prototypes_))
        assert (cell.contains_points(points) == (nearest_seed == seed)).all()

    figure = vdbc.plot_steps(model, X, y, steps=[1, 2, 40])
    figure.draw_without_rendering()
    assert figure.axes[0].get_title() == "1 of 40 rows: 1 seed"
    assert len(figure.axes[2].collections[0].get_paths()) == len(cells)
    plt.close("all")
    with pytest.raises(InputError, match="two columns"):
        vdbc.plot_cells(vdbc.VDBC().fit(X[:, :1], y))


def test_dominant_column_is_noted_unless_scaled():
    wine = datasets.load("wine")
    (note,) = vdbc.cross_validate(wine.X, wine.y).notes
    assert "'proline'" in note and "scale" in note
    assert not vdbc.cross_validate(wine.X, wine.y, scale=True).notes
    assert not vdbc.cross_validate(wine.X[["alcohol", "ash"]], wine.y).notes
