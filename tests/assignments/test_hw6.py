"""The references of homework 6, joined as the notebook joins them, are the library's features."""

import numpy as np

from coursekit.checks.exercises.hw6.distances import (
    compute_distance_features,
    compute_profile,
    compute_radii,
)
from coursekit.checks.exercises.hw6.experiment import (
    EXPERIMENT,
    generate_experiment_input,
    run_experiment,
)
from coursekit.checks.exercises.hw6.regions import (
    compute_density,
    compute_geometry,
    find_largest_region,
)
from coursekit.datasets import simulate_wafers
from coursekit.wafer import WaferFeatures


def test_the_references_give_the_library_features():
    maps = [*simulate_wafers(45, random_state=0).maps, np.ones((7, 9), int)]
    features = [
        np.r_[
            compute_density(m),
            compute_geometry(find_largest_region(m)),
            compute_distance_features(compute_profile(compute_radii(m))),
        ]
        for m in maps
    ]
    expected = WaferFeatures(["density", "geometry", "distance"]).transform(maps)
    np.testing.assert_allclose(features, expected, atol=1e-7)


def test_scaling_leak_changes_the_result_under_every_seed():
    run_leaky_experiment = next(
        m for m in EXPERIMENT.mistakes if m.name == "scaled on all rows"
    ).function
    for seed in range(5):
        rng = np.random.default_rng(seed)
        cases = [generate_experiment_input(rng, n) for n in EXPERIMENT.sizes]
        assert any((run_leaky_experiment(**case) != run_experiment(**case)).any() for case in cases)
