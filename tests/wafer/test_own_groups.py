"""Our five groups: the meaning of each feature, and invariance to the map's shape."""

import numpy as np
import pytest
from scipy import ndimage
from sklearn.ensemble import HistGradientBoostingClassifier, RandomForestClassifier
from sklearn.model_selection import StratifiedKFold, cross_val_score

from coursekit.wafer import OWN_GROUPS, PUBLISHED_GROUPS, WaferFeatures
from coursekit.wafer._batch import Batch
from coursekit.wafer._tracing import _EVIDENCE, find_best_lines

EXTRACTOR = WaferFeatures(OWN_GROUPS).set_output(transform="pandas")


def make_wafer(is_failed, shape=(41, 41)):
    """A wafer of radius 1 that fails where ``is_failed(x + iy)``."""
    y, x = ((2 * np.arange(side) + 1) / side - 1 for side in shape)
    position = x + 1j * y[:, None]
    return (abs(position) <= 1) * (1 + is_failed(position))


def extract_features(dies):
    return EXTRACTOR.transform([dies]).iloc[0]


def test_donut_features():
    features = extract_features(make_wafer(lambda z: (abs(z) > 0.3) & (abs(z) < 0.6)))
    assert (features.rings_band_inner, features.rings_band_outer) == (0.3, 0.6)
    assert features.rings_band_contrast > 0.95
    assert features.rings_band_over_hole > 0.95
    assert features.clusters_largest_wrap == pytest.approx(1)
    assert features.clusters_largest_area == pytest.approx(0.6**2 - 0.3**2, abs=0.01)
    assert (
        features.spots_medium_hole_depth
        > 2 * extract_features(make_wafer(lambda z: abs(z) < 0.3)).spots_medium_hole_depth
    )


def test_ring_contrast_equals_correlation_with_failure():
    rng = np.random.default_rng(0)
    dies = make_wafer(lambda z: rng.random(z.shape) < 0.6 - abs(z) / 2)
    y, x = np.nonzero(dies)
    radius = np.hypot(*((v - v.mean()) / (2 * np.sqrt(v.var() + 1 / 12)) for v in (y, x)))
    ring = np.minimum(radius * 10, 9).astype(int)
    expected = [np.corrcoef(ring == i, dies[y, x] == 2)[0, 1] for i in range(10)]
    np.testing.assert_allclose(extract_features(dies).filter(like="rings_contrast"), expected)


def test_edge_arc_differs_from_edge_ring():
    arc = extract_features(make_wafer(lambda z: (abs(z) > 0.9) & (z.real > 0) & (z.imag > 0)))
    assert arc.edge_rim_arc_length == 0.25
    assert arc.edge_rim_arc_rate > 0.95 > 0.05 > arc.edge_rim_rest_rate
    assert arc.edge_rim_lopsided > 0.9
    assert arc.clusters_largest_rim_contact == pytest.approx(0.25, abs=0.02)
    ring = extract_features(make_wafer(lambda z: abs(z) > 0.9))
    assert (ring.edge_rim_arc_length, ring.edge_rim_lopsided, ring.edge_rim_q0) == (1, 0, 1)


def test_untested_interior_die_is_not_an_edge():
    dies = make_wafer(lambda z: abs(z) < 0.2)
    dies[20, 20] = 0
    assert extract_features(dies).clusters_largest_rim_contact == 0


@pytest.mark.parametrize("shape", [(27, 25), (30, 60), (120, 90)])
def test_spot_is_measured_in_wafer_radii_at_any_resolution(shape):
    features = extract_features(make_wafer(lambda z: abs(z - 0.3 - 0.4j) < 0.25, shape))
    for name in ["spots_medium_radius", "spots_medium_zone_offset", "clusters_core_offset"]:
        assert features[name] == pytest.approx(0.5, abs=0.04)
    assert features.clusters_largest_area == pytest.approx(0.25**2, abs=0.01)
    assert features.clusters_largest_outer == pytest.approx(0.75, abs=0.04)


def test_largest_cluster_equals_scipy(simulated_wafers):
    labelled = [ndimage.label(dies == 2, np.ones((3, 3)))[0] for dies in simulated_wafers.maps]
    expected = [np.bincount(a.ravel())[1:].max() / np.count_nonzero(a) for a in labelled]
    np.testing.assert_allclose(
        EXTRACTOR.transform(simulated_wafers.maps).clusters_largest_of_failures, expected
    )


@pytest.mark.parametrize("degrees", range(0, 180, 25))
def test_scratch_is_detected_in_noise_at_any_angle(degrees):
    noise = np.random.default_rng(degrees).random((41, 41)) < 0.08

    def is_on_scratch(z):
        z = z * np.exp(1j * np.deg2rad(degrees))
        return noise | (abs(z.imag - 0.3) < 0.025) & (abs(z.real) < 0.5)

    features = extract_features(make_wafer(is_on_scratch))
    assert features.scratch_line_length == pytest.approx(1.1, abs=0.2)  # noise can extend it
    assert features.scratch_line_offset == pytest.approx(0.3, abs=0.05)
    for other in [lambda z: noise, lambda z: noise | (abs(z) < 0.4), lambda z: abs(z) > 0.9]:
        assert features.scratch_lead > 3 * extract_features(make_wafer(other)).scratch_lead


def test_tracing_equals_exhaustive_search():
    def compute_best_score(gain, y, x, steps):
        if not (0 <= y < 5 and 0 <= x < 6):
            return 0
        return max(
            0, gain[y, x] + max(compute_best_score(gain, y + a, x + b, steps) for a, b in steps)
        )

    directions = [(0, 1), (1, 1), (1, 0), (1, -1), (0, -1)]
    rng = np.random.default_rng(0)
    for _ in range(20):
        canvas = Batch.from_map(rng.choice(3, (5, 6), p=[0.1, 0.5, 0.4])).canvas
        expected = rng.integers(0, 40, canvas.shape, dtype="uint8")
        gain = _EVIDENCE[canvas, expected]
        line, evidence = find_best_lines(canvas, expected)
        totals = [
            compute_best_score(gain[0, 1:-1, 1:-1], y, x, directions[i : i + 2])
            for i in range(4)
            for y, x in np.ndindex(5, 6)
        ]
        assert round(1000 * evidence[0]) == max(totals) == line.get_values(gain).sum()


def test_features_are_invariant_to_padding(simulated_wafers):
    maps = simulated_wafers.maps[:90]
    padded = [np.pad(dies, [(i % 7, 2), (0, i % 12)]) for i, dies in enumerate(maps)]
    np.testing.assert_allclose(EXTRACTOR.transform(padded), EXTRACTOR.transform(maps), atol=1e-7)


def test_features_are_invariant_to_map_shape():
    shapes = [(25, 27), (26, 26), (51, 30), (63, 62), (107, 150)]
    table = EXTRACTOR.transform([make_wafer(lambda z: abs(z) < 2, shape) for shape in shapes])
    value_range = table.max() - table.min()
    assert value_range.max() < 0.03, value_range.idxmax()


def test_own_groups_outperform_published_on_simulated_wafers(simulated_wafers):
    def measure_accuracy(groups):
        X, y = WaferFeatures(groups).transform(simulated_wafers.maps), simulated_wafers.labels
        return cross_val_score(RandomForestClassifier(40, random_state=0), X, y, cv=3).mean()

    assert measure_accuracy(OWN_GROUPS) > measure_accuracy(PUBLISHED_GROUPS) + 0.08


@pytest.mark.slow
def test_boosting_reaches_94_percent_on_real_maps(real_wafers):
    from threadpoolctl import threadpool_limits

    X, folds = (
        WaferFeatures().transform(real_wafers.maps),
        StratifiedKFold(5, shuffle=True, random_state=0),
    )
    with threadpool_limits(1):  # OpenMP is very slow under load
        scores = cross_val_score(HistGradientBoostingClassifier(), X, real_wafers.labels, cv=folds)
    assert scores.mean() >= 0.94
