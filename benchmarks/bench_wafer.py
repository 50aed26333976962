"""Wafer features against one map at a time with SciPy and scikit-image."""

import tempfile
import time

import numpy as np
import pandas as pd

from benchmarks.harness import (
    SHARED_DIRECTORY,
    measure_best_time,
    measure_new_process,
    print_figure,
    print_ratio,
)
from benchmarks.wafer_baseline import compute_published_features
from coursekit.datasets import read_wafers, simulate_wafers
from coursekit.wafer import PUBLISHED_GROUPS, WaferFeatures

SUBSET_PATH = SHARED_DIRECTORY / "data/wafer/wm811k_subset.npz"


def compare_with_baseline(name, maps, targets=(None, None)):
    compute_published_features(maps[0])
    start = time.perf_counter()
    expected = [compute_published_features(dies) for dies in maps]
    baseline = time.perf_counter() - start
    published, all_features = WaferFeatures(PUBLISHED_GROUPS), WaferFeatures()
    np.testing.assert_allclose(published.fit_transform(maps), expected, rtol=1e-9, atol=1e-7)
    all_features.fit_transform(maps[:1])
    extractors = {"92 published features": published, "all groups": all_features}
    for (kind, features), target in zip(extractors.items(), targets, strict=True):
        seconds = measure_best_time(lambda f=features: f.fit_transform(maps))
        print_ratio(f"{name}, {kind}", seconds, baseline, target)


def time_cold_start():
    read = (
        f"from coursekit import datasets; maps = datasets.read_wafers({str(SUBSET_PATH)!r}).maps\n"
    )
    for kind, groups in [("92 published features", "PUBLISHED_GROUPS"), ("all groups", "")]:
        code = f"{read}from coursekit.wafer import *; WaferFeatures({groups}).fit_transform(maps)"
        with tempfile.TemporaryDirectory() as cache:
            for state in ("compiling", "compiled before"):
                seconds, _ = measure_new_process(code, {"NUMBA_CACHE_DIR": cache})
                print_figure(f"New process, 7,548 maps, {kind}, {state}", seconds, "s")


def compare_pickle_readers():
    path = SHARED_DIRECTORY / "data/wafer/wm811k_sample.pkl.xz"

    def read_with_pandas():
        return [(dies > 0) + (dies > 128).astype("uint8") for dies in pd.read_pickle(path).waferMap]

    assert all(map(np.array_equal, read_wafers(path).maps, read_with_pandas()))
    print_ratio(
        "Reading the sample pickle",
        measure_best_time(lambda: read_wafers(path)),
        measure_best_time(read_with_pandas),
    )


def main():
    maps, rng = read_wafers(SUBSET_PATH).maps, np.random.default_rng(0)
    compare_with_baseline("7,548 real maps", maps, targets=(80, 20))
    compare_with_baseline("100 real maps", maps[::76])
    compare_with_baseline("One real map", maps[:1])
    compare_with_baseline(
        "20 simulated maps of 300 by 200",
        simulate_wafers(20, shape=(300, 200), random_state=0).maps,
    )
    maps_with_holes = [
        dies * (rng.random(dies.shape) > 0.01)
        for dies in simulate_wafers(1000, random_state=0).maps
    ]
    compare_with_baseline("1,000 simulated maps, each with its own untested dies", maps_with_holes)
    time_cold_start()
    compare_pickle_readers()


if __name__ == "__main__":
    main()
