import re

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays
from scipy import sparse
from sklearn.compose import make_column_transformer
from sklearn.model_selection import GridSearchCV
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline
from sklearn.utils import check_array
from sklearn.utils.estimator_checks import parametrize_with_checks

from coursekit.datasets import simulate_wafers
from coursekit.errors import InputError
from coursekit.wafer import ALL_GROUPS, WaferFeatures, _batch, make_classifier

SMALL_MAP = np.array([[0, 1, 2], [2, 2, 1]])


class RowsAsMaps(WaferFeatures):
    """scikit-learn's checks feed tables, so each row is read as a map of one row of dies."""

    def fit(self, X, y=None):
        return super().fit(self._to_maps(X))

    def transform(self, X):
        return super().transform(self._to_maps(X))

    def _to_maps(self, X):
        return (np.abs(check_array(X)) * 10 % 3).astype(int)[:, None, :]

    def __sklearn_tags__(self):
        tags = super().__sklearn_tags__()
        tags.input_tags.two_d_array = True
        return tags


EXPECTED_FAILED_CHECKS = dict.fromkeys(
    ["check_n_features_in", "check_n_features_in_after_fitting"],
    "maps differ in shape, so there is no fixed number of input columns",
)


@parametrize_with_checks(
    [RowsAsMaps(("density", "distance"))], expected_failed_checks=lambda _: EXPECTED_FAILED_CHECKS
)
def test_scikit_learn_checks(estimator, check):
    check(estimator)


def test_columns_are_named_by_group_in_requested_order():
    names = WaferFeatures().get_feature_names_out()
    groups = pd.Series([name.split("_")[0] for name in names]).value_counts(sort=False)
    assert tuple(groups.index) == ALL_GROUPS
    assert groups.tolist()[:4] == [20, 40, 6, 26]
    assert len(set(names)) == len(names)
    all_features, selected = (
        WaferFeatures(groups).set_output(transform="pandas").fit_transform([SMALL_MAP])
        for groups in (ALL_GROUPS, ["scratch", "density"])
    )
    assert selected.columns[0] == "scratch_evidence"
    pd.testing.assert_frame_equal(selected, all_features[selected.columns])


def test_features_are_independent_of_batching(simulated_wafers, monkeypatch):
    maps = simulated_wafers.maps[:60]
    expected = WaferFeatures().transform(maps)
    monkeypatch.setattr(_batch, "BATCH_CELLS", 1)
    np.testing.assert_allclose(WaferFeatures().transform(maps), expected, atol=1e-10)


def test_batch_size_is_bounded():
    shapes = np.random.default_rng(0).integers(1, 200, (100_000, 2))
    batches = _batch.plan_batches(shapes)
    assert sorted(np.concatenate(batches)) == list(range(len(shapes)))
    assert max(len(rows) * shapes[rows].max() ** 2 for rows in batches) < 1.1 * _batch.BATCH_CELLS


@given(
    arrays("uint8", array_shapes(min_dims=2, max_dims=2, max_side=9), elements=st.integers(0, 2))
)
def test_features_are_finite_and_zero_without_failures(dies):
    with np.errstate(all="raise"):
        features = WaferFeatures().transform([dies, dies.clip(max=1), dies * 0])
    assert np.isfinite(features).all()
    assert not features[1:].any()


@pytest.mark.parametrize(
    "make_container",
    [
        lambda maps: np.array(maps, dtype=float),
        lambda maps: [dies.tolist() for dies in maps],
        lambda maps: [np.asfortranarray(dies) for dies in maps],
        lambda maps: pd.Series(maps, index=[7, 3]),
        lambda maps: pd.DataFrame({"waferMap": maps}),
        iter,
    ],
)
def test_container_types_give_equal_features(make_container):
    maps = [SMALL_MAP, SMALL_MAP[::-1]]
    expected = WaferFeatures().transform(maps)
    np.testing.assert_array_equal(WaferFeatures().fit_transform(make_container(maps)), expected)


def test_grid_search_and_column_transformer_work(simulated_wafers):
    pipeline = make_pipeline(WaferFeatures(), GaussianNB())
    search = GridSearchCV(pipeline, {"waferfeatures__groups": [["density"], ["clusters"]]}, cv=2)
    assert search.fit(simulated_wafers.maps, simulated_wafers.labels).best_index_ == 1
    table = pd.DataFrame({"map": simulated_wafers.maps[:3], "lot": [1, 2, 3]})
    columns = make_column_transformer((WaferFeatures("geometry"), ["map"]), remainder="passthrough")
    assert columns.fit_transform(table).shape == (3, 7)


@pytest.mark.parametrize(
    ("maps", "pattern"),
    [
        ([], "maps"),
        (SMALL_MAP, r"0.*\(3,\).*\[map\]"),
        ([SMALL_MAP, np.zeros((0, 4))], r"1.*\(0, 4\)"),
        ([SMALL_MAP, SMALL_MAP * 128], "1.* 128.*read_wafers"),
        ([SMALL_MAP, SMALL_MAP * 256], "1.* 256"),
        ([SMALL_MAP, SMALL_MAP - 1], "1.* -1"),
        ([SMALL_MAP, SMALL_MAP / 2], "1.* 0.5"),
        ([SMALL_MAP * np.nan], "0.* nan"),
        ([SMALL_MAP == 2], "bool"),
        ([[[1, 2], [1]]], "0.*length"),
        ([np.ones((2, 1025))], "1025.*1,024"),
        ("LSWMD.pkl", "read_wafers"),
        (sparse.eye(3), "sparse"),
        (pd.DataFrame({"waferMap": [SMALL_MAP], "failureType": ["Loc"]}), "2 columns"),
    ],
)
def test_invalid_maps_are_named(maps, pattern):
    with pytest.raises(InputError, match=pattern):
        WaferFeatures().fit_transform(maps)


@pytest.mark.parametrize("groups", ["radial", [], ["radon", "radon"], None, [["radon"]]])
def test_invalid_groups_are_named(groups):
    with pytest.raises(InputError, match=re.escape(repr(groups))):
        WaferFeatures(groups).fit([SMALL_MAP])


@pytest.mark.slow
def test_the_classifier_labels_maps_of_a_shape_that_it_has_not_seen():
    train = simulate_wafers(270, shape=(30, 30), random_state=0)
    test = simulate_wafers(90, shape=(45, 41), random_state=1)
    model = make_classifier().fit(train.maps, train.labels)
    assert model.score(test.maps, test.labels) > 0.8
