"""Lazy FCA against the course's baseline, and against NumPy on other shapes of table."""

import tempfile
import time

import numpy as np

from benchmarks.harness import measure_best_time, measure_new_process, print_figure, print_ratio
from coursekit import datasets
from coursekit.fca import Binarizer, LazyFCAClassifier, predict_stream

N_TRAIN = 2500


def predict_with_loops(query, examples, labels):
    """`generators` by nested loops over Python sets."""
    scores = []
    for label in (False, True):
        own_examples = [
            example for example, other in zip(examples, labels, strict=True) if other == label
        ]
        others = [
            example for example, other in zip(examples, labels, strict=True) if other != label
        ]
        counterexamples = 0
        for example in own_examples:
            hypothesis = query & example
            if len(hypothesis) >= 1:
                for other in others:
                    if (hypothesis & other) == hypothesis:
                        counterexamples += 1
        scores.append(counterexamples / len(own_examples))
    return scores[1] < scores[0]


def predict_with_matrix_product(query, X, y):
    """`generators` in idiomatic NumPy: count what each row lacks."""
    shared = X[:, query].astype(np.float32)
    scores = []
    for label in np.unique(y):
        own_examples = shared[y == label]
        lacking = own_examples[own_examples.any(axis=1)] @ (1 - shared[y != label]).T
        scores.append(np.count_nonzero(lacking == 0) / len(own_examples))
    return np.argmin(scores)


def time_call(function):
    start = time.perf_counter()
    return function(), time.perf_counter() - start


def load_shuffled(name):
    data = datasets.load(name)
    order = np.random.default_rng(0).permutation(len(data.y))
    return data.X.iloc[order], np.unique(data.y, return_inverse=True)[1][order]


def benchmark_chess():
    table, y = load_shuffled("fca/kr-vs-kp")
    X = Binarizer().fit(table[:N_TRAIN]).transform(table)
    train, queries, labels = X[:N_TRAIN], X[N_TRAIN:], y[:N_TRAIN]
    model = LazyFCAClassifier("generators").fit(train, labels)
    predicted = model.predict(queries)
    seconds_per_query = measure_best_time(lambda: model.predict(queries), repeat=30) / len(queries)

    sets = [set(np.flatnonzero(row).tolist()) for row in X]
    runs = [
        time_call(lambda query=query: predict_with_loops(query, sets[:N_TRAIN], labels.tolist()))
        for query in sets[N_TRAIN : N_TRAIN + 3]
    ]
    assert [answer for answer, _ in runs] == predicted[:3].tolist()
    baseline = min(seconds for _, seconds in runs)
    print_ratio(
        "kr-vs-kp, a query in a batch, against the course's baseline",
        seconds_per_query,
        baseline,
        30_000,
    )
    for engine, n in (("sets", 4), ("bitarray", 100)):
        engine_model = LazyFCAClassifier("generators", engine=engine).fit(train, labels)
        predictions, seconds = time_call(
            lambda engine_model=engine_model, n=n: engine_model.predict(queries[:n])
        )
        assert (predictions == predicted[:n]).all()
        print_ratio(f"  against our {engine} engine", seconds_per_query, seconds / n)
    print_ratio(
        "a single query", measure_best_time(lambda: model.predict(queries[:1]), 200), baseline
    )
    table_model, row = LazyFCAClassifier("generators").fit(table[:N_TRAIN], labels), table[-1:]
    print_ratio(
        "  as a DataFrame of categories",
        measure_best_time(lambda: table_model.predict(row), 50),
        baseline,
    )

    stream = predict_stream(LazyFCAClassifier("generators"), table, y, 100)
    frame, seconds = time_call(stream.to_frame)
    print_figure("growing stream from 100 to 3,196 rows", seconds, "s")
    for name, part in (("first", frame[:300]), ("last", frame[-300:])):
        print_figure(f"  a prediction among the {name} 300", part["seconds"].median() * 1e6, "µs")
        print_figure("    and adding its row", part["update_seconds"].median() * 1e6, "µs")


def benchmark_other_shapes():
    rng = np.random.default_rng(0)
    tables = {
        "hepatitis (155 rows, missing values)": load_shuffled("hepatitis"),
        "mushroom (8,124 rows)": load_shuffled("fca/mushroom"),
        "digits (64 numeric columns, 10 classes)": load_shuffled("digits"),
        "100 classes": (rng.random((3000, 60)) < 0.5, rng.integers(100, size=3000)),
        "500 categories a column": (
            np.char.add("c", rng.integers(500, size=(3000, 20)).astype(str)),
            rng.integers(2, size=3000),
        ),
        "64 distinct rows in 3,000": (rng.random((3000, 6)) < 0.5, rng.integers(2, size=3000)),
    }
    for name, (table, y) in tables.items():
        X = table if getattr(table, "dtype", None) == np.bool_ else Binarizer().fit_transform(table)
        train_size = len(y) * 4 // 5

        def fit_and_predict(X=X, y=y, train_size=train_size):
            return (
                LazyFCAClassifier("generators")
                .fit(X[:train_size], y[:train_size])
                .predict(X[train_size:])
            )

        predictions, seconds = time_call(
            lambda X=X, y=y, train_size=train_size: [
                predict_with_matrix_product(query, X[:train_size], y[:train_size])
                for query in X[train_size : train_size + 20]
            ]
        )
        assert predictions == fit_and_predict()[:20].tolist()
        print_ratio(
            f"{name}, with fit, against NumPy",
            measure_best_time(fit_and_predict, 20, 1) / (len(y) - train_size),
            seconds / 20,
            2,
        )


def benchmark_new_processes():
    code = (
        "import numpy as np; from coursekit.fca import LazyFCAClassifier\n"
        "rng = np.random.default_rng(0)\n"
        "X, y = rng.random(({n} + 200, 73)) < 0.5, rng.integers(2, size={n})\n"
        "LazyFCAClassifier(engine='{engine}').fit(X[200:], y).predict(X[:200])"
    )
    small_code = code.format(n=100, engine="packed")
    with tempfile.TemporaryDirectory() as cache_directory:
        for name in ("first call ever (compiles)", "first call in a later process"):
            print_figure(
                name, measure_new_process(small_code, {"NUMBA_CACHE_DIR": cache_directory})[0], "s"
            )
    print_figure(
        "  with bitarray", measure_new_process(code.format(n=100, engine="bitarray"))[0], "s"
    )
    seconds, megabytes = measure_new_process(code.format(n=30_000, engine="packed"))
    print_figure("30,000 training rows and 200 queries, whole process", seconds, "s")
    print_figure("  peak memory", megabytes, "MB", limit=1000)


if __name__ == "__main__":
    benchmark_chess()
    benchmark_other_shapes()
    benchmark_new_processes()
