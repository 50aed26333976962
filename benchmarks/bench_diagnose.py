"""``coursekit diagnose`` with its defaults, on a mixed table with missing values."""

import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.datasets import make_classification

from benchmarks.harness import print_figure


def write_table(path: Path, row_count: int) -> None:
    X, y = make_classification(row_count, 20, n_informative=8, weights=[0.94], random_state=1)
    table = pd.DataFrame(X).add_prefix("x")
    for name in table.columns[:5]:
        table[name] = pd.cut(table[name], 6, labels=list("abcdef"))
    table = table.mask(np.random.default_rng(0).random(table.shape) < 0.03)
    table.assign(y=np.where(y, "fraud", "ok")).to_csv(path, index=False)


def main() -> None:
    for row_count, limit in ((500, None), (5000, 30), (50_000, None)):
        with tempfile.TemporaryDirectory() as directory:
            write_table(Path(directory, "table.csv"), row_count)
            command = [sys.executable, "-m", "coursekit", "diagnose", "table.csv", "-o", "a.html"]
            start = time.perf_counter()
            subprocess.run(command, cwd=directory, check=True, capture_output=True)
            print_figure(f"diagnose, {row_count:,} rows", time.perf_counter() - start, "s", limit)


if __name__ == "__main__":
    main()
