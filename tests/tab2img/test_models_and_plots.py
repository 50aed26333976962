import sys

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
from sklearn.utils.estimator_checks import check_estimator

from coursekit import datasets, tab2img
from coursekit.errors import InputError, MissingExtraError


@pytest.fixture
def torch():
    torch = pytest.importorskip("torch", reason="needs the cnn extra")
    torch.set_num_threads(1)
    return torch


@pytest.fixture(autouse=True)
def close_figures():
    yield
    plt.close("all")


@pytest.mark.slow
def test_cnn_passes_scikit_learn_checks(torch):
    results = check_estimator(tab2img.CNNClassifier(epochs=5), on_fail=None, on_skip=None)
    assert [result["check_name"] for result in results if result["status"] == "failed"] == []


@pytest.mark.slow
def test_cnn_classifies_digits_and_preserves_global_seed(torch):
    digits = datasets.load("digits")
    images = digits.X.to_numpy().reshape(-1, 8, 8) / 16
    rng_state = torch.get_rng_state()
    model = tab2img.CNNClassifier(epochs=8, random_state=0).fit(images[::2], digits.y[::2])
    assert model.score(images[1::2], digits.y[1::2]) > 0.9
    assert torch.equal(rng_state, torch.get_rng_state())
    with pytest.raises(InputError, match=r"\(8, 4\).*\(8, 8\)"):
        model.predict(images[:, :, :4])


@pytest.mark.slow
def test_model_comparison_is_reproducible(torch):
    wine = datasets.load("wine")
    scores, repeated = (
        tab2img.compare_models(wine.X, wine.y, folds=2, epochs=10) for _ in range(2)
    )
    assert list(scores) == ["CNN", "CNN, shuffled layout", "MLP", "forest"]
    assert scores.equals(repeated) and (scores > 0.8).all(axis=None)


def test_comparison_accepts_mixed_types_and_missing_values():
    table = datasets.load("hepatitis")
    scores = tab2img.compare_models(table.X, table.y, models=["MLP", "forest"], folds=2, epochs=5)
    assert scores.shape == (2, 2) and (scores > 0.5).all(axis=None)
    with pytest.raises(InputError, match="'tree'"):
        tab2img.compare_models(table.X, table.y, models=["tree"])


def test_missing_pytorch_names_the_extra(monkeypatch):
    monkeypatch.setitem(sys.modules, "torch", None)
    with pytest.raises(MissingExtraError, match=r"\[cnn\]"):
        tab2img.compare_models(np.eye(4), [0, 1, 0, 1])


def test_layout_plot_labels_each_pixel():
    X = pd.DataFrame({"$\\bad$": [3, 2, 1], "flat": 1, "up": [1, 2, 3]})
    ax = tab2img.plot_layout(tab2img.Tab2Img().fit(X, [0, 1, 2]))
    ax.figure.canvas.draw()
    names = {text.get_position(): text.get_text() for text in ax.texts}
    assert names == {(0, 0): "up", (1, 0): "\\$\\bad\\$", (0, 1): "flat", (1, 1): ""}
    np.testing.assert_allclose(ax.images[0].get_array().filled(9), [[1, -1], [9, 9]])


def test_class_means_share_colour_scale():
    images = np.arange(12.0).reshape(3, 2, 2)
    first, second, _ = tab2img.plot_class_means(images, ["b", "a", "b"]).axes
    assert (first.get_title(), second.get_title()) == ("a (n = 1)", "b (n = 2)")
    np.testing.assert_array_equal(second.images[0].get_array(), images[[0, 2]].mean(axis=0))
    assert first.images[0].get_clim() == second.images[0].get_clim()
    with pytest.raises(InputError, match=r"3.*1"):
        tab2img.plot_class_means(images, ["a"])


def test_comparison_plot_marks_means():
    ax = tab2img.plot_comparison(pd.DataFrame({"a": [0.5, 1], "b": [0, 0.5]}))
    assert ax.collections[1].get_offsets().tolist() == [[0.75, 0], [0.25, 1]]
