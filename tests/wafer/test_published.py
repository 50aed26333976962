"""The four published groups, against the original extractor and against SciPy and scikit-image."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays

from benchmarks.wafer_baseline import compute_published_features
from coursekit.wafer import PUBLISHED_GROUPS, WaferFeatures


def assert_equals_reference(maps):
    actual = WaferFeatures(PUBLISHED_GROUPS).fit_transform(maps)
    expected = np.array([compute_published_features(dies) for dies in maps])
    # Square root_columns magnify scikit-image's rounding where an axis or the eccentricity is 0.
    root_columns = [63, 64]
    np.testing.assert_allclose(
        actual[:, root_columns] ** 2, expected[:, root_columns] ** 2, atol=1e-12
    )
    actual[:, root_columns] = expected[:, root_columns]
    np.testing.assert_allclose(actual, expected, rtol=1e-10, atol=1e-10)


@pytest.mark.parametrize("group", PUBLISHED_GROUPS)
def test_equals_original_extractor(shared, real_wafers, group):
    expected = np.load(shared / "expected/wafer_features.npz")
    actual = WaferFeatures([group]).fit_transform(real_wafers.select(expected["index"]).maps)
    np.testing.assert_allclose(actual, expected[group], rtol=1e-10, atol=1e-12)


def test_simulated_wafers_equal_reference(simulated_wafers):
    assert_equals_reference(simulated_wafers.maps[:45])


@given(st.lists(arrays("uint8", array_shapes(min_dims=2, max_dims=2, max_side=13),
                       elements=st.integers(0, 2)), min_size=1, max_size=3))  # fmt: skip
def test_small_maps_equal_reference(maps):
    assert_equals_reference(maps)


def test_corner_failures_equal_reference():
    shapes = [(side, side - difference) for side in range(2, 31) for difference in (0, 1)]
    assert_equals_reference([np.full(shape, 2) for shape in shapes])


def test_irregular_regions_equal_reference():
    rng = np.random.default_rng(0)
    maps = [1 + (rng.random(rng.integers(1, 26, 2)) < p) for p in np.linspace(0.05, 0.95, 80)]
    assert_equals_reference(maps)


def test_degenerate_maps_equal_reference():
    checkerboard = 1 + np.indices((9, 12)).sum(axis=0) % 2
    hollow = np.pad(np.ones((5, 7), int), 1, constant_values=2)
    single_failure = np.pad([[2]], 4, constant_values=1)
    thin = [np.full((1, 70), 2), np.full((70, 1), 2), [[2]]]
    assert_equals_reference([checkerboard, hollow, single_failure, 1 + np.eye(11), *thin])


def test_region_tie_goes_to_first_in_row_order():
    dies = np.ones((6, 6), int)
    dies[0, 2:], dies[3:5, :2] = 2, 2
    eccentricity = WaferFeatures("geometry").transform([dies, dies[::-1]])[:, 4]
    assert eccentricity.tolist() == [1, 0]


@pytest.mark.slow
def test_real_maps_equal_reference(real_wafers):
    assert_equals_reference(real_wafers.maps[::8])
