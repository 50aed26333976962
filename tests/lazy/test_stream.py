import json

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.metrics import f1_score
from sklearn.neighbors import KNeighborsClassifier

from coursekit.fca import LazyFCAClassifier, plot_stream, predict_stream
from coursekit.patterns import PatternClassifier


@pytest.mark.parametrize("protocol", ["growing", "fixed"])
@pytest.mark.parametrize(
    "engine", ["packed", "bitarray", pytest.param("sets", marks=pytest.mark.slow)]
)
def test_every_engine_reproduces_the_course_baseline(shared, engine, protocol):
    expected = json.loads((shared / "expected/lazy_fca_tic_tac_toe.json").read_text())
    table = pd.read_csv(shared / "data/fca/tic-tac-toe.data", header=None).iloc[expected["order"]]
    X, y = table.iloc[:, :-1], table.iloc[:, -1] == "positive"
    model = LazyFCAClassifier("generators", engine=engine)
    stream = predict_stream(model, X, y, expected["n_train"], update=protocol == "growing")
    assert "".join(str(int(label)) for label in stream) == expected[protocol]


def generate_stream_table(row_count=40):
    rng = np.random.default_rng(0)
    X = pd.DataFrame(
        {
            "size": np.where(rng.random(row_count) < 0.1, np.nan, rng.integers(9, size=row_count)),
            "kind": rng.choice(list("abcdefgh"), row_count),
            "tags": [set(rng.integers(12, size=3).tolist()) for _ in range(row_count)],
        }
    )
    return X, np.array([0, 1] * 6 + rng.integers(3, size=row_count - 12).tolist())


@pytest.mark.parametrize("update", [True, False])
@pytest.mark.parametrize(
    ("model", "columns"),
    [
        (PatternClassifier("ratio-support"), ["size", "kind", "tags"]),
        (LazyFCAClassifier("standard-support"), ["kind", "tags"]),
    ],
)
def test_each_row_is_predicted_from_earlier_rows_only(model, columns, update):
    X, y = generate_stream_table()
    X = X[columns]
    train_sizes = [i if update else 5 for i in range(5, 40)]
    expected = [
        clone(model).fit(X[:row_count], y[:row_count]).predict(X[i : i + 1])[0]
        for i, row_count in enumerate(train_sizes, 5)
    ]
    stream = predict_stream(model, X, y, 5, update=update)
    assert next(stream) == expected[0]
    assert len(stream.seconds) == 1
    frame = stream.to_frame()
    assert frame["predicted"].tolist() == expected
    assert frame["train_size"].tolist() == train_sizes
    assert (frame["seconds"] > 0).all()
    assert not hasattr(model, "classes_")


@pytest.mark.parametrize("classifier_class", [PatternClassifier, LazyFCAClassifier])
@pytest.mark.parametrize("rule", ["auto", "leave-one-out"])
def test_a_stream_equals_partial_fit(classifier_class, rule):
    X, y = generate_stream_table()
    model, expected = classifier_class(rule).fit(X[:10], y[:10]), []
    for i in range(10, 40):
        expected.append(model.predict(X[i : i + 1])[0])
        model.partial_fit(X[i : i + 1], y[i : i + 1])
    assert list(predict_stream(classifier_class(rule), X, y, 10)) == expected


def test_any_classifier_can_be_streamed():
    X, y = [[0], [10], [4], [6]], ["low", "high", "low", "high"]
    assert list(predict_stream(KNeighborsClassifier(1), X, y, 2)) == ["low", "low"]
    assert list(predict_stream(KNeighborsClassifier(1), X, y, 2, False)) == ["low", "high"]


def test_plot_shows_the_cumulative_score():
    X, y = generate_stream_table()
    stream = predict_stream(PatternClassifier("standard"), X, y, 5)
    figure = plot_stream({"$a$": stream}, score="f1_macro")
    sizes, scores = figure.axes[0].lines[0].get_data()
    assert sizes[-1] == 39
    assert scores[-1] == pytest.approx(f1_score(y[5:], stream.predictions, average="macro"))
    assert len(figure.axes[1].lines[0].get_xdata()) == 35
    plt.close(figure)
