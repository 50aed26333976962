"""The typology: its distance matrix against gower's, and its neighbours against scikit-learn's."""

import subprocess
import sys

import gower
import numpy as np
import pandas as pd
from sklearn.neighbors import NearestNeighbors

from benchmarks.harness import (
    SHARED_DIRECTORY,
    measure_best_time,
    measure_new_process,
    print_figure,
    print_ratio,
)
from coursekit import datasets, typology

SHUTTLE_SCRIPT = """
from coursekit import datasets, typology
table = datasets.load("vdbc/shuttle")
typology.categorize(table.X, table.y != 1)
"""
MIXED_TABLE_SCRIPT = """
import numpy as np, pandas as pd
from coursekit import typology
rng, rows = np.random.default_rng(0), 58_000
X = pd.DataFrame(np.c_[rng.normal(size=(rows, {0})), rng.integers({2}, size=(rows, {1}))])
X = X.mask(rng.random(X.shape) < {3})
y = rng.random(rows) < 0.2
typology.categorize(X, y, metric="{4}", categorical=range({0}, {0} + {1}))
"""
WORST_CASES = {  # numeric columns, categorical columns, categories in each, missing share, metric
    "mixed": (6, 8, 5, 0, "hvdm"),
    "mixed, 30% missing": (6, 8, 5, 0.3, "hvdm"),
    "mixed, 30% missing, mde": (6, 8, 5, 0.3, "mde"),
    "mixed, 30% missing, simdist": (6, 8, 5, 0.3, "simdist"),
    "nearly all duplicates": (0, 3, 3, 0.1, "hvdm"),
    "5,000 categories a column, heom": (0, 3, 5000, 0, "heom"),
}


def compare_distance_matrix() -> None:
    credit = datasets.load("typology/credit-g")
    values, mask = credit.X.to_numpy(dtype=object), (credit.X.dtypes == "category").to_numpy()
    seconds = measure_best_time(lambda: typology.pairwise_distances(credit.X, credit.y), 20)
    peer_seconds = measure_best_time(lambda: gower.gower_matrix(values, cat_features=mask), 3)
    print_ratio("HVDM matrix of credit-g, against gower's own distance", seconds, peer_seconds, 10)


def compare_neighbour_search(
    name: str, X: pd.DataFrame, is_minority: np.ndarray, target: float
) -> None:
    """scikit-learn receives the table already scaled; `categorize` has to scale it too."""
    scaled = (X / (4 * X.std())).to_numpy()

    def run_baseline() -> np.ndarray:
        return NearestNeighbors(n_neighbors=6).fit(scaled).kneighbors(scaled[is_minority])[0][:, 1:]

    def run_categorize() -> typology.Typology:
        return typology.categorize(X, is_minority, True)

    # scikit-learn has no rule for ties, so the distances are compared and not the rows.
    np.testing.assert_allclose(run_categorize().distances, run_baseline(), atol=1e-7)
    print_ratio(
        f"categorize, {name}",
        measure_best_time(run_categorize, 10),
        measure_best_time(run_baseline, 3),
        target,
    )


def main() -> None:
    compare_distance_matrix()
    shuttle = datasets.load("vdbc/shuttle")
    compare_neighbour_search("shuttle", shuttle.X, (shuttle.y != 1).to_numpy(), 10)
    rng = np.random.default_rng(0)
    for row_count, column_count in [
        (1_000, 10),
        (20_000, 10),
        (20_000, 50),
        (5_000, 1_000),
        (500_000, 4),
    ]:
        X = pd.DataFrame(rng.normal(size=(row_count, column_count)))
        compare_neighbour_search(
            f"normal {row_count:,} by {column_count:,}", X, rng.random(row_count) < 0.2, 2
        )

    scripts = {
        f"58,000 rows, {name}": MIXED_TABLE_SCRIPT.format(*parameters)
        for name, parameters in WORST_CASES.items()
    }
    for name, code in ({"shuttle": SHUTTLE_SCRIPT} | scripts).items():
        seconds, megabytes = measure_new_process(code)
        print_figure(f"New process, {name}: {seconds:.2f} s, peak", megabytes, "MB", 500)
    for file in ("typology/thoracic.arff", "vdbc/shuttle.dt"):
        command = [sys.executable, "-m", "coursekit", "typology", SHARED_DIRECTORY / "data" / file]
        seconds = measure_best_time(lambda command=command: subprocess.check_output(command), 3)
        print_figure(f"coursekit typology {file}", seconds, "s")


if __name__ == "__main__":
    main()
