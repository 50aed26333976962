"""VDBC on the 21 sets of its paper, beside its author's program, 1-NN and a random forest.

The author's figures come from one draw of five folds. So do ours, with seed 0. `--draws N` adds the
lowest and highest of N draws, to show how much of a difference is due to the choice of folds.
"""

import argparse

import numpy as np
import pandas as pd
from sklearn.ensemble import RandomForestClassifier
from sklearn.neighbors import KNeighborsClassifier

from benchmarks.harness import SHARED_DIRECTORY
from coursekit import datasets, vdbc

PEERS = {
    "1-NN": KNeighborsClassifier(1),
    "forest": RandomForestClassifier(random_state=0, n_jobs=-1),
}


def evaluate_dataset(name: str, author: pd.Series, draws: int) -> dict[str, float]:
    table = datasets.load(f"vdbc/{name}")
    is_kept = table.y.map(table.y.value_counts()) > 1  # as the author does
    X, y = table.X[is_kept], table.y[is_kept]
    runs = [vdbc.cross_validate(X, y, seed=seed) for seed in range(draws)]
    scores = [np.nanmean(run.label_score_mauc) for run in runs]
    row = {
        "author": author.label_score_mauc,
        "sd": author.sd,
        "ours": scores[0],
        "gap / sd": (scores[0] - author.label_score_mauc) / author.sd,
        **({"lowest": min(scores), "highest": max(scores)} if draws > 1 else {}),
        "author's seeds": author.prototypes,
        "our seeds": runs[0].prototypes.mean(),
        "VDBC": np.nanmean(runs[0].mauc),
    }
    for peer, model in PEERS.items():
        row[peer] = np.nanmean(vdbc.cross_validate(X, y, model=model).mauc)
    return row


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--draws", type=int, default=1)
    draws = parser.parse_args().draws
    authors = pd.read_csv(SHARED_DIRECTORY / "expected" / "vdbc_author_results.csv", index_col=0)
    authors.index = authors.index.str.removesuffix(".dt")
    table = pd.DataFrame(
        {name: evaluate_dataset(name, row, draws) for name, row in authors.iterrows()}
    ).T
    outliers = list(table.index[table["gap / sd"].abs() > 2])
    table.loc["mean"] = table.mean()
    integer_formats = dict.fromkeys(["author's seeds", "our seeds"], "{:,.0f}".format)
    print("Label-score MAUC and seeds; then Hand and Till's MAUC of the three classifiers\n")
    print(table.to_string(float_format="{:.3f}".format, formatters=integer_formats))
    print("\nMore than two deviations from the author's:", ", ".join(outliers) or "none")


if __name__ == "__main__":
    main()
