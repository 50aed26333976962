"""VDBC's speed against a row-by-row NumPy loop, with identical seeds and predictions.

The loop takes about two minutes on shuttle. Without --full it is run on the first 10,000 rows, and
its time is scaled by the square of the size.
"""

import subprocess
import sys
import time
from collections.abc import Iterator

import numpy as np
from sklearn.neighbors import KNeighborsClassifier

from benchmarks.harness import (
    SHARED_DIRECTORY,
    measure_best_time,
    measure_new_process,
    print_figure,
    print_ratio,
)
from benchmarks.plain_vdbc import find_reference_seeds, predict_reference
from coursekit import datasets
from coursekit.vdbc import VDBC

ROW_COUNT = 5_000


def load_arrays(name: str) -> tuple[np.ndarray, np.ndarray]:
    table = datasets.load(f"vdbc/{name}")
    return np.ascontiguousarray(table.X), table.y.to_numpy()


def generate_tables() -> Iterator[tuple[str, np.ndarray, np.ndarray]]:
    rng = np.random.default_rng(0)
    group = rng.integers(20, size=ROW_COUNT)
    tables = {
        "1 column": rng.normal(size=(ROW_COUNT, 1)),
        "evenly spaced points": rng.permutation(ROW_COUNT)[:, None] * 1.0,
        "2 columns": rng.normal(size=(ROW_COUNT, 2)),
        "2 columns, stored by column": np.asfortranarray(rng.normal(size=(ROW_COUNT, 2))),
        "a grid, stored by column": np.indices((50, ROW_COUNT // 50), float).reshape(2, -1).T,
        "7 columns, stored by column": np.asfortranarray(rng.normal(size=(ROW_COUNT, 7))),
        "12 columns": rng.normal(size=(ROW_COUNT, 12)),
        "300 columns": rng.normal(size=(ROW_COUNT, 300)),
        "duplicates": rng.integers(3, size=(ROW_COUNT, 7)) * 0.1,
        "sparse bits": (rng.random((ROW_COUNT, 100)) < 0.05) * 1.0,
        "a code of 10^9": np.c_[rng.normal(size=(ROW_COUNT, 10)), 1e9 * (group < 9)],
    }
    for name, X in tables.items():
        yield name, X, (X[:, 0] > np.median(X[:, 0])) ^ (rng.random(ROW_COUNT) < 0.1)
    yield "50 random classes", tables["12 columns"], rng.integers(50, size=ROW_COUNT)
    yield (
        "clusters in 100 columns",
        rng.normal(size=(ROW_COUNT, 100)) + 3 * np.eye(100)[group],
        group,
    )


def time_reference(X: np.ndarray, y: np.ndarray) -> float:
    start = time.perf_counter()
    seeds, labels = find_reference_seeds(X, y)
    seconds = time.perf_counter() - start
    model = VDBC().fit(X, y)
    np.testing.assert_array_equal(model.prototype_labels_, labels)
    np.testing.assert_allclose(model.prototypes_, seeds, rtol=1e-12)
    return seconds


def compare_fit(
    name: str, X: np.ndarray, y: np.ndarray, target: float, sample_size: int | None = None
) -> None:
    reference_seconds = (
        time_reference(X[:sample_size], y[:sample_size]) * (len(X) / len(X[:sample_size])) ** 2
    )
    note = " (loop extrapolated)" if sample_size else ""
    print_ratio(
        f"fit, {name}{note}", measure_best_time(lambda: VDBC().fit(X, y)), reference_seconds, target
    )


def compare_predict(name: str, X: np.ndarray, y: np.ndarray) -> None:
    model, queries = VDBC().fit(X[::2], y[::2]), X[1::2]
    seeds, labels = model.prototypes_, model.prototype_labels_
    np.testing.assert_array_equal(
        model.predict(queries)[:500], predict_reference(seeds, labels, queries[:500])
    )
    peer = KNeighborsClassifier(1).fit(seeds, labels)
    seconds, peer_seconds = (
        measure_best_time(lambda: model.predict(queries)),
        measure_best_time(lambda: peer.predict(queries)),
    )
    print_ratio(
        f"predict, {name}, against scikit-learn's 1-NN on the same seeds", seconds, peer_seconds, 2
    )


def main() -> None:
    compare_fit("satimage", *load_arrays("satimage"), 20)
    compare_fit("shuttle", *load_arrays("shuttle"), 20, None if "--full" in sys.argv else 10_000)
    for name in ("page-blocks", "thyroid", "nursery"):
        compare_fit(name, *load_arrays(name), 15)
    for name, X, y in generate_tables():
        compare_fit(f"{ROW_COUNT:,} rows, {name}", X, y, 15)
    for name in ("satimage", "shuttle", "nursery"):
        compare_predict(name, *load_arrays(name))

    for name in ("satimage", "shuttle"):
        seconds, megabytes = measure_new_process(
            f"from coursekit import datasets, vdbc; table = datasets.load('vdbc/{name}'); "
            "vdbc.VDBC().fit(table.X, table.y)"
        )
        print_figure(
            f"New process, read and fit {name}: {seconds:.2f} s, peak", megabytes, "MB", 500
        )
    for name in ("wine", "satimage", "shuttle"):
        command = [
            sys.executable,
            "-m",
            "coursekit",
            "vdbc",
            SHARED_DIRECTORY / f"data/vdbc/{name}.dt",
        ]
        seconds = measure_best_time(lambda command=command: subprocess.check_output(command), 2)
        print_figure(f"coursekit vdbc {name}.dt", seconds, "s")


if __name__ == "__main__":
    main()
