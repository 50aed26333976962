"""Tab2Img against the tab2img package, on synthetic tables. Both must give the same images."""

import tracemalloc

import numpy as np
import pandas as pd
from tab2img.converter import Tab2Img as ReferenceTab2Img

from benchmarks.harness import measure_best_time, measure_new_process, print_figure, print_ratio
from coursekit.tab2img import Tab2Img


def generate_table(row_count, column_count):
    """Like Covertype: ten measurements, the rest indicators, and seven classes."""
    rng = np.random.default_rng(0)
    y = rng.integers(1, 8, row_count)
    X = np.empty((row_count, column_count))
    for j in range(column_count):
        values = rng.normal(size=row_count) + y * rng.normal(0, 0.1)
        X[:, j] = 2000 + 300 * values if j < 10 or row_count < 1000 else values > 1
    return X, y


def compare_with_package(name, X, y, target=2):
    def run_package():
        return ReferenceTab2Img().fit_transform(np.asarray(X, dtype=float), y)

    def run_coursekit():
        return Tab2Img().fit_transform(X, y)

    np.testing.assert_array_equal(run_coursekit(), run_package(), strict=True)
    print_ratio(
        name,
        measure_best_time(run_coursekit, 20, budget_seconds=1),
        measure_best_time(run_package, 20, budget=2),
        target,
    )


def measure_extra_memory(name, X, y):
    tracemalloc.start()
    images = Tab2Img().fit_transform(X, y)
    extra = tracemalloc.get_traced_memory()[1] - images.nbytes
    tracemalloc.stop()
    print_figure(
        f"{name}, memory beyond the {images.nbytes / 2**20:.0f} MB of images", extra / 2**20, "MB"
    )


def main():
    X, y = generate_table(581_012, 54)
    compare_with_package("581,012 by 54", X, y, target=5)
    measure_extra_memory("581,012 by 54", X, y)
    frame = pd.DataFrame(X).astype(dict.fromkeys(range(10, 54), "int8"))
    del X
    compare_with_package("581,012 by 54, DataFrame of mixed types", frame, y)
    measure_extra_memory("581,012 by 54, DataFrame of mixed types", frame, y)
    for row_count, column_count in (150, 4), (569, 30), (5_000, 54), (50_000, 120):
        compare_with_package(
            f"{row_count:,} by {column_count:,}", *generate_table(row_count, column_count)
        )
    X, y = generate_table(200, 10_000)
    seconds = measure_best_time(lambda: Tab2Img().fit_transform(X, y))
    print_figure("200 by 10,000, on which the package fails", seconds * 1e3, "ms")

    statement = "import numpy as np; Tab2Img().fit_transform(np.eye(30), np.arange(30))"
    our_seconds, package_seconds = (
        min(measure_new_process(f"from {module} import Tab2Img; {statement}")[0] for _ in range(2))
        for module in ("coursekit.tab2img", "tab2img.converter")
    )
    print_ratio(
        "first call in a new process, with the import of scikit-learn", our_seconds, package_seconds
    )


if __name__ == "__main__":
    main()
