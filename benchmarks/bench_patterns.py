"""Interval patterns against NumPy broadcasting, and the cost of the rules that choose."""

import tempfile

import numpy as np

from benchmarks.bench_fca import time_call
from benchmarks.harness import measure_best_time, measure_new_process, print_figure, print_ratio
from coursekit.patterns import PatternClassifier, predict_stream

N_QUERIES = 500


def score_with_broadcasting(query, X, y):
    """The rule `standard`, one training example at a time, against the other classes only."""
    scores, has_missing_values = [], np.isnan(X).any() or np.isnan(query).any()
    for label in np.unique(y):
        own_examples, others, votes = X[y == label], X[y != label], 0
        for example in own_examples:
            low, high = np.minimum(query, example), np.maximum(query, example)
            inside = (low <= others) & (others <= high)
            if has_missing_values:
                inside |= np.isnan(low)
            votes += not inside.all(axis=1).any()
        scores.append(votes / len(own_examples))
    return scores


def generate_table(row_count, width, *, levels=None, missing=0.0, classes=2):
    rng = np.random.default_rng(0)
    y = rng.integers(classes, size=row_count + N_QUERIES)
    X = rng.normal(size=(len(y), width)) + rng.normal(size=(classes, width))[y] / 3
    X = X if levels is None else np.round(X * levels / 4)
    return np.where(rng.random(X.shape) < missing, np.nan, X), y


def compare_with_numpy(name, X, y, target):
    train, labels, queries = X[N_QUERIES:], y[N_QUERIES:], X[:N_QUERIES]
    model = PatternClassifier("standard").fit(train, labels)
    runs = [
        time_call(lambda query=query: score_with_broadcasting(query, train, labels))
        for query in queries[:5]
    ]
    assert [scores for scores, _ in runs] == model.class_scores(queries[:5]).tolist()
    baseline = min(seconds for _, seconds in runs)
    print_ratio(
        name,
        measure_best_time(lambda: model.predict(queries), budget_seconds=2) / N_QUERIES,
        baseline,
        target,
    )
    return model, baseline


def benchmark_typical_table():
    X, y = generate_table(2000, 20)
    model, baseline = compare_with_numpy("2,000 rows by 20 columns, a query in a batch", X, y, 50)
    print_ratio("  a single query", measure_best_time(lambda: model.predict(X[:1]), 50), baseline)
    for rule in ("leave-one-out", "auto"):
        model = PatternClassifier(rule)
        seconds = measure_best_time(
            lambda m=model: m.fit(X[N_QUERIES:], y[N_QUERIES:]).predict(X[:500]), 3
        )
        print_ratio(f"  {rule}, fit and 500 queries", seconds, baseline * N_QUERIES)
    for rule in ("standard", "auto"):
        _, seconds = time_call(
            predict_stream(PatternClassifier(rule), X[:2000], y[:2000], 100).to_frame
        )
        print_figure(f"  {rule}, growing stream from 100 to 2,000 rows", seconds, "s")


def benchmark_new_processes():
    code = (
        "from benchmarks.bench_patterns import PatternClassifier, generate_table\n"
        "X, y = generate_table({n}, 20)\n"
        "PatternClassifier('{rule}').fit(X[500:], y[500:]).predict(X[:100])"
    )
    text_code = (
        "import numpy as np; from coursekit.patterns import PatternClassifier\n"
        "rng = np.random.default_rng(0)\n"
        "X = [[' '.join(map(str, words))] for words in rng.zipf(1.3, (30_100, 20)) % 50_000]\n"
        "PatternClassifier('standard').fit(X[100:], rng.integers(2, size=30_000)).predict(X[:100])"
    )
    with tempfile.TemporaryDirectory() as cache_directory:
        for name in ("first call ever (compiles)", "first call in a later process"):
            small_code = code.format(n=100, rule="standard")
            print_figure(
                name, measure_new_process(small_code, {"NUMBA_CACHE_DIR": cache_directory})[0], "s"
            )
    runs = {
        rule: code.format(n=30_000, rule=rule) for rule in ("standard", "leave-one-out", "auto")
    }
    for name, run in (runs | {"standard on texts": text_code}).items():
        seconds, megabytes = measure_new_process(run)
        print_figure(f"30,000 training rows and 100 queries, {name}, whole process", seconds, "s")
        print_figure("  peak memory", megabytes, "MB", limit=1000)


if __name__ == "__main__":
    benchmark_typical_table()
    compare_with_numpy("150 rows by 4 columns", *generate_table(150, 4), 2)
    compare_with_numpy("1,000 rows by 300 columns", *generate_table(1000, 300), 2)
    compare_with_numpy("few distinct values", *generate_table(2000, 20, levels=2), 2)
    compare_with_numpy("30% missing", *generate_table(2000, 20, missing=0.3), 2)
    compare_with_numpy("50 classes", *generate_table(2000, 20, classes=50), 2)
    benchmark_new_processes()
