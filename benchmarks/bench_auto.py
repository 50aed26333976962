"""``rule="auto"``: fit plus predict against scikit-learn's default random forest, and its memory.

The two are different models, so their predictions cannot be identical. Each line asserts that ours
is about as good instead; `bench_auto_quality` measures that properly.
"""

import time

import numpy as np
import pandas as pd
from sklearn.ensemble import RandomForestClassifier
from sklearn.metrics import f1_score

from benchmarks.harness import measure_best_time, measure_new_process, print_figure, print_ratio
from coursekit import datasets, fca
from coursekit.patterns import PatternClassifier

REAL_DATASETS = [
    "sonar",
    "haberman",
    "german-credit",
    "car",
    "yeast",
    "digits",
    "fca/kr-vs-kp",
    "vdbc/arrhythmia",
    "vdbc/gene",
    "vdbc/abalone",
]
LARGE_TABLE_CODE = """
import numpy as np, pandas as pd
from coursekit.patterns import PatternClassifier
rng = np.random.default_rng(0)
X = pd.DataFrame(rng.normal(size=(31_000, 60))).add_prefix("x")
y = X.x0 + X.x1 * X.x2 > 0
"""
TEXT_TABLE_CODE = """
X = pd.DataFrame({"text": [" ".join(f"w{i}" for i in rng.zipf(1.2, 30) % 50_000) for _ in y]})
"""
FIT_PREDICT_CODE = "PatternClassifier().fit(X[:30_000], y[:30_000]).predict(X[30_000:])"


def generate_tables():
    for name in REAL_DATASETS:
        table = datasets.load(name)
        rows = np.random.default_rng(0).permutation(len(table.y))[:2000]
        yield name, table.X.iloc[rows], table.y.to_numpy()[rows]
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.normal(size=(2000, 500)))
    y = (X.iloc[:, :5].sum(axis=1) > 0).to_numpy()
    yield "simulated, wide", X, y
    yield "simulated, 40% missing", X.iloc[:, :20].mask(rng.random((2000, 20)) < 0.4), y
    yield "simulated, duplicates", X.iloc[:, :3].round(), y
    yield "simulated, many categories", "c" + (X.iloc[:, :8] * 30).round().astype(str), y
    yield "simulated, many classes", X.iloc[:, :10], (X[0].rank() % 2000 // 20).to_numpy(int)


def compare_with_forest(name, X, y, model, train_share=0.8):
    train_size = int(train_share * len(y))
    # Category codes keep the forest's table narrow, which is its fastest form. Coding is not timed.
    encoded = X.apply(
        lambda column: column if column.dtype.kind == "f" else pd.factorize(column)[0]
    ).to_numpy(float)
    predicted = {}

    def run_auto():
        predicted["ours"] = model.fit(X[:train_size], y[:train_size]).predict(X[train_size:])

    def run_forest():
        fitted = RandomForestClassifier(random_state=0).fit(encoded[:train_size], y[:train_size])
        predicted["forest"] = fitted.predict(encoded[train_size:])

    row_counts = f"{train_size} + {len(y) - train_size}"
    label = f"{name} ({row_counts} rows, {X.shape[1]} columns, {len(set(y))} classes)"
    print_ratio(
        label,
        measure_best_time(run_auto, 3),
        measure_best_time(run_forest, 3, budget_seconds=1),
        target=1,
    )
    f1 = {
        model_name: f1_score(y[train_size:], labels, average="macro")
        for model_name, labels in predicted.items()
    }
    assert f1["ours"] > f1["forest"] - 0.1, f1


def main():
    PatternClassifier().fit([[0.0], [1.0]], [0, 1]).predict([[0.0]])  # loads the kernels
    for name, X, y in generate_tables():
        compare_with_forest(name, X, y, PatternClassifier())
        if name in ("german-credit", "digits"):
            compare_with_forest(f"{name}, half as queries", X, y, PatternClassifier(), 0.5)
            compare_with_forest(
                f"{name}, scaled", X, y, fca.LazyFCAClassifier(binarizer=fca.Binarizer())
            )

    table = datasets.load("german-credit")
    model = PatternClassifier().fit(table.X, table.y)
    print_figure(
        "one query, 1,000 rows", 1e3 * measure_best_time(lambda: model.predict(table.X[:1])), "ms"
    )
    print_figure(
        "one explanation", 1e3 * measure_best_time(lambda: model.explain(table.X[:1])), "ms"
    )
    start = time.perf_counter()
    steps = len(list(fca.predict_stream(PatternClassifier(), table.X, table.y, 500)))
    print_figure("a step of the growing stream", 1e3 * (time.perf_counter() - start) / steps, "ms")

    load_code = "from coursekit import datasets; t = datasets.load('sonar')\n"
    auto_import = "from coursekit.patterns import PatternClassifier as Model\n"
    forest_import = "from sklearn.ensemble import RandomForestClassifier as Model\n"
    run_code = "Model().fit(t.X, t.y).predict(t.X)"
    print_ratio(
        "sonar in a new process",
        *(
            measure_new_process(load_code + import_code + run_code)[0]
            for import_code in (auto_import, forest_import)
        ),
    )

    for name, code in [
        ("60 numbers", LARGE_TABLE_CODE + FIT_PREDICT_CODE),
        ("texts of 30 words", LARGE_TABLE_CODE + TEXT_TABLE_CODE + FIT_PREDICT_CODE),
    ]:
        seconds, megabytes = measure_new_process(code)
        print_figure(f"30,000 + 1,000 rows, {name}, whole process", seconds, "s")
        print_figure(f"30,000 + 1,000 rows, {name}, peak memory", megabytes, "MB", limit=1000)


if __name__ == "__main__":
    main()
