import numpy as np
import pytest
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import StratifiedShuffleSplit
from sklearn.naive_bayes import GaussianNB
from sklearn.svm import LinearSVC

from coursekit import wafer
from coursekit.datasets import Wafers, read_wafers, simulate_wafers
from coursekit.errors import InputError

BAYES_MODELS = {"Bayes": GaussianNB()}


def test_scores_equal_reference_loop(simulated_wafers):
    maps, y = simulated_wafers.maps, simulated_wafers.labels
    result = wafer.run_experiment(maps, y, add="geometry", models=BAYES_MODELS, n_splits=3)
    tables = {
        "without": wafer.WaferFeatures(["density", "radon", "distance"]).transform(maps),
        "with": wafer.WaferFeatures(wafer.PUBLISHED_GROUPS).transform(maps),
    }
    expected = {name: [] for name in tables}
    for train, test in StratifiedShuffleSplit(3, test_size=0.25, random_state=0).split(y, y):
        for name, X in tables.items():
            model = GaussianNB().fit(X[train], y[train])
            auc = roc_auc_score(y[test], model.predict_proba(X[test]), multi_class="ovr")
            expected[name].append([model.score(X[test], y[test]), auc])
    expected["gain"] = np.subtract(expected["with"], expected["without"])
    for name, scores in expected.items():
        actual = result.summary.loc["Bayes"].xs(name, level=1).to_numpy().reshape(2, 2)
        statistics = np.c_[np.mean(scores, axis=0), np.std(scores, axis=0, ddof=1)]
        np.testing.assert_allclose(actual, statistics, atol=1e-3)
    assert (y[result.predictions.row] == result.predictions.label).all()
    assert "±" in repr(result)


@pytest.mark.filterwarnings("error")
def test_default_models_are_reproducible():
    wafers = simulate_wafers(80, classes=["Center", "Edge-Ring"], random_state=0)
    first, second = (wafer.run_experiment(wafers.maps, wafers.labels, n_splits=1) for _ in range(2))
    assert len(first.summary) == 4
    assert first.scores.auc.min() > 0.8
    assert first.scores.equals(second.scores)
    assert "nan" not in first._repr_html_().lower()


@pytest.mark.parametrize(
    ("options", "pattern"),
    [
        ({"labels": ["a"] * 8}, "label.*class"),
        ({"labels": ["a"] * 7 + ["b"]}, "'b'.*1.*4"),
        ({"labels": ["a", None] * 4}, "4.*labelled"),
        ({"labels": ["a", "b"]}, r"8.*\(2,\)"),
        ({"add": "density", "groups": "density"}, "add.*groups"),
        ({"n_splits": 0}, "n_splits"),
        ({"test_size": 25}, "test_size"),
        ({"models": {"SVM": LinearSVC()}}, "predict_proba"),
    ],
)
def test_invalid_experiment_is_rejected(simulated_wafers, options, pattern):
    with pytest.raises(InputError, match=pattern):
        wafer.run_experiment(simulated_wafers.maps[:8], **{"labels": ["a", "b"] * 4} | options)


def test_map_titles_are_escaped_labels(simulated_wafers):
    figure = wafer.plot_maps(simulated_wafers.maps[:3], ["Loc", r"$\cost$", None], columns=2)
    figure.canvas.draw()
    assert [ax.get_title() for ax in figure.axes] == ["Loc", r"\$\cost\$", "unlabelled", ""]
    np.testing.assert_array_equal(figure.axes[1].images[0].get_array(), simulated_wafers.maps[1])
    with pytest.raises(InputError, match=r"720.*400"):
        wafer.plot_maps(simulated_wafers.maps * 2)


def test_line_is_marked_and_peaks_in_sinogram():
    dies = np.ones((21, 20), int)
    dies[4:17, 13] = 2
    for line in wafer.plot_defects(dies).lines:
        assert sorted(line.get_xydata().tolist()) == [[13, row] for row in range(4, 17)]
    sinogram = wafer.plot_sinogram(dies).collections[0].get_array()
    assert sinogram[len(sinogram) // 2 + 3, 0] == sinogram.max() == 13


@pytest.mark.parametrize(("group", "name"), [("distance", "profile"), ("rings", "rings_contrast")])
def test_plotted_profile_equals_features(simulated_wafers, group, name):
    row = (
        wafer.WaferFeatures(group)
        .set_output(transform="pandas")
        .transform(simulated_wafers.maps[:1])
    )
    (line,) = wafer.plot_radial_profile(simulated_wafers.maps[0], group=group).lines
    np.testing.assert_array_equal(line.get_ydata(), row.filter(like=name).iloc[0])


def test_confusion_matrix_is_normalized_by_true_class():
    ax = wafer.plot_confusion(["a", "a", "a", "a", "b"], ["a", "b", "a", "a", "b"])
    assert ax.images[0].get_array().tolist() == [[75, 25], [0, 100]]


def test_no_lot_is_on_both_sides_of_a_split(tmp_path):
    simulated = simulate_wafers(180, random_state=0)
    Wafers(simulated.maps, simulated.labels, np.arange(180) // 6).save(tmp_path / "lots.npz")
    wafers = read_wafers(tmp_path / "lots.npz").select(slice(6, None))
    options = {"groups": "density", "models": {"NB": GaussianNB()}, "n_splits": 6}
    result = wafer.run_experiment(wafers.maps, wafers.labels, lots=wafers.lots, **options)
    test_sets = result.predictions.groupby("split")["row"].unique()
    assert len({frozenset(rows) for rows in test_sets}) == 6
    for rows in test_sets:
        assert not set(wafers.lots[rows]) & set(np.delete(wafers.lots, rows))
    assert result.scores["auc"].between(0.5, 1).all()
    with pytest.raises(InputError, match="lots"):
        wafer.run_experiment(wafers.maps, wafers.labels, lots=wafers.labels, **options)
