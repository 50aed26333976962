"""Every public method on 200, 2,000 and 20,000 simulated rows of six kinds.

Each line gives the three times, how many times as fast as the peer they are, and by what factor the
last tenfold step multiplied the time. Peers that would take minutes are left out. Name some
methods to run only those: ``python -m benchmarks.bench_growth categorize mauc``.
"""

import sys
import tempfile
import warnings
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
from sklearn.ensemble import RandomForestClassifier
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import KFold
from sklearn.neighbors import KNeighborsClassifier, NearestNeighbors
from sklearn.preprocessing import KBinsDiscretizer, OneHotEncoder

from benchmarks.harness import format_duration, measure_best_time
from benchmarks.plain_vdbc import find_reference_seeds, predict_reference
from coursekit import datasets, fca, patterns, tab2img, typology, vdbc

SIZES = (200, 2_000, 20_000)
QUERY_COUNT = 200


class TableSpec(NamedTuple):
    numbers: int = 8
    categories: int = 4
    levels: int = 4
    classes: int = 2
    unique_fraction: float = 1.0
    missing_rate: float = 0.0


TABLE_SPECS = {
    "usual": TableSpec(),
    "wide": TableSpec(numbers=300, categories=20),
    "many classes": TableSpec(classes=40),
    "many categories": TableSpec(levels=60, categories=8),
    "many duplicates": TableSpec(unique_fraction=0.03),
    "many missing": TableSpec(missing_rate=0.4),
}


class Data(NamedTuple):
    """A mixed-type table, and its numeric encoding without missing values for the peers."""

    X: pd.DataFrame
    y: np.ndarray
    numbers: np.ndarray
    directory: Path


def simulate_table(spec: TableSpec, row_count: int, directory: Path) -> Data:
    rng = np.random.default_rng(row_count)
    width = spec.numbers + spec.categories
    values = rng.normal(size=(row_count, 5)) @ rng.normal(size=(5, width))
    values = (values + rng.normal(size=values.shape))[
        np.arange(row_count) % int(spec.unique_fraction * row_count)
    ]
    rank = (
        values[:, 0] + values[:, -1] + rng.normal(size=row_count)
    ).argsort().argsort() / row_count
    y = (rank > 0.8).astype(int) if spec.classes == 2 else (rank * spec.classes).astype(int)
    X = (
        pd.DataFrame(values.round(3))
        .add_prefix("x")
        .mask(rng.random(values.shape) < spec.missing_rate)
    )
    for name in X.columns[spec.numbers :]:
        X[name] = pd.cut(X[name], spec.levels, labels=[f"c{i}" for i in range(spec.levels)])
    encoded = X.apply(lambda c: c.fillna(0) if c.dtype == float else c.cat.codes)
    return Data(X, y, np.ascontiguousarray(encoded, float), directory)


Calls = tuple[Callable[[], object], Callable[[], object] | None]


def prepare_read_table(data: Data) -> Calls:
    path = data.directory / "table.csv"
    data.X.assign(label=data.y).to_csv(path, index=False)
    types = dict.fromkeys(data.X.select_dtypes("category"), "category")
    return lambda: datasets.read_table(path), lambda: pd.read_csv(path, dtype=types)


def prepare_categorize(data: Data) -> Calls:
    def run_peer():
        table = pd.get_dummies(data.X).to_numpy(float)
        scaled = np.nan_to_num(table / np.nanstd(table, axis=0).clip(1e-9))
        return NearestNeighbors(n_neighbors=6).fit(scaled).kneighbors(scaled[data.y == 1])

    return lambda: typology.categorize(data.X, data.y, 1), run_peer


def prepare_pairwise_distances(data: Data) -> Calls:
    row_count = len(data.y) // 4  # 20,000 rows would take 3 GB
    return lambda: typology.pairwise_distances(
        data.X[:row_count], data.y[:row_count] == data.y[0], True
    ), None


def prepare_vdbc_fit(data: Data) -> Calls:
    loop = partial(find_reference_seeds, data.numbers, data.y)
    return lambda: vdbc.VDBC().fit(data.numbers, data.y), loop if data.numbers.size < 1e5 else None


def prepare_vdbc_predict(data: Data) -> Calls:
    model = vdbc.VDBC().fit(data.numbers[::2], data.y[::2])
    run_peer = KNeighborsClassifier(1).fit(model.prototypes_, model.prototype_labels_)
    return lambda: model.predict(data.numbers[1::2]), lambda: run_peer.predict(data.numbers[1::2])


def prepare_cross_validate(data: Data) -> Calls:
    def run_peer():
        X = pd.get_dummies(data.X, dummy_na=True).fillna(0).to_numpy(float)
        for train, test in KFold(5, shuffle=True, random_state=0).split(X):
            predict_reference(*find_reference_seeds(X[train], data.y[train]), X[test])

    return lambda: vdbc.cross_validate(
        data.X, data.y
    ), run_peer if data.numbers.size < 1e5 else None


def prepare_mauc(data: Data) -> Calls:
    scores = np.random.default_rng(0).dirichlet(np.ones(data.y.max() + 1), len(data.y))
    peer_scores = scores[:, 1] if scores.shape[1] == 2 else scores
    return lambda: vdbc.mauc(data.y, scores), lambda: roc_auc_score(
        data.y, peer_scores, multi_class="ovo"
    )


def prepare_binarizer(data: Data) -> Calls:
    numeric = (data.X.dtypes == "float64").to_numpy()

    def run_peer():
        bins = KBinsDiscretizer(4, encode="onehot-dense").fit_transform(data.numbers[:, numeric])
        return np.hstack(
            [bins, OneHotEncoder(sparse_output=False).fit_transform(data.X.loc[:, ~numeric])]
        )

    return lambda: fca.Binarizer().fit_transform(data.X), run_peer


def prepare_classifier(model, with_forest: bool = False) -> Callable[[Data], Calls]:
    def prepare_calls(data: Data) -> Calls:
        def run_forest():
            return (
                RandomForestClassifier()
                .fit(data.numbers, data.y)
                .predict(data.numbers[:QUERY_COUNT])
            )

        def run_model():
            return model.fit(data.X, data.y).predict(data.X[:QUERY_COUNT])

        return run_model, run_forest if with_forest and data.numbers.size < 1e6 else None

    return prepare_calls


def prepare_explain(data: Data) -> Calls:
    model = patterns.PatternClassifier().fit(data.X, data.y)
    return lambda: model.explain(data.X[:1]), None


def prepare_stream(data: Data) -> Calls:
    model = fca.LazyFCAClassifier("generators")
    return lambda: list(fca.predict_stream(model, data.X, data.y, len(data.y) - 50)), None


def prepare_tab2img(data: Data) -> Calls:
    return lambda: tab2img.Tab2Img().fit_transform(data.numbers, data.y), None


METHODS = {
    "read_table": prepare_read_table,
    "categorize": prepare_categorize,
    "pairwise_distances": prepare_pairwise_distances,
    "VDBC.fit": prepare_vdbc_fit,
    "VDBC.predict": prepare_vdbc_predict,
    "cross_validate": prepare_cross_validate,
    "mauc": prepare_mauc,
    "Binarizer": prepare_binarizer,
    "generators": prepare_classifier(fca.LazyFCAClassifier("generators")),
    "standard": prepare_classifier(patterns.PatternClassifier("standard")),
    "leave-one-out": prepare_classifier(patterns.PatternClassifier("leave-one-out")),
    "auto": prepare_classifier(patterns.PatternClassifier(), with_forest=True),
    "explain": prepare_explain,
    "predict_stream": prepare_stream,
    "Tab2Img": prepare_tab2img,
}


def time_calls(calls: Calls) -> tuple[float, str]:
    # The calls alternate, so that a load spike affects both.
    timings = [
        [measure_best_time(call, 3, budget_seconds=0.15) for call in calls if call]
        for _ in range(3)
    ]
    seconds, *peer_seconds = np.min(timings, axis=0)
    return seconds, format_duration(seconds) + (
        f" ({peer_seconds[0] / seconds:.1f}x)" if peer_seconds else ""
    )


def main() -> None:
    warnings.simplefilter("ignore")  # the peers warn about constant columns and many classes
    with tempfile.TemporaryDirectory() as directory:
        tables = {
            k: [simulate_table(TABLE_SPECS[k], n, Path(directory)) for n in SIZES]
            for k in TABLE_SPECS
        }
        for method in sys.argv[1:] or METHODS:
            METHODS[method](tables["usual"][1])[0]()  # imports and kernels
            for spec, tables_by_size in tables.items():
                seconds, labels = zip(
                    *(time_calls(METHODS[method](data)) for data in tables_by_size), strict=True
                )
                growth = seconds[2] / seconds[1]
                print(f"{method}, {spec}: {', '.join(labels)}; grows {growth:.0f}-fold", flush=True)


if __name__ == "__main__":
    main()
