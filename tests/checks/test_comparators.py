import json
import math
import re

import numpy as np
import pandas as pd
import pytest
from bitarray import bitarray

from coursekit.checks import Close, Score
from coursekit.checks._serialization import decode_value, encode_value


def round_trip(value):
    return decode_value(json.loads(json.dumps(encode_value(value))))


@pytest.mark.parametrize(
    ("expected", "actual"),
    [
        (np.array([1 / 3, 2.0]), np.array([1 / 3, 2], dtype=np.float32)),
        (np.array([[1, 2], [3, 4]]), [(1, 2), pd.Series([3.0, 4.0])]),
        (np.array([[1.0, 2.0]]), pd.DataFrame([[1, 2]])),
        ([math.nan, math.inf], np.array([np.nan, np.inf])),
        ({"a": 1.0, "b": 2.0}, pd.Series({"b": 2, "a": 1})),
        ({(1, 2), (3, 4)}, [[3, 4], [1, 2]]),
        ({1, 2}, {2: "x", 1: "y"}.keys()),
        ([0, 1, 2], (i for i in range(3))),
        ([True, False], bitarray("10")),
        (["a"], pd.Categorical(["a"])),
        (2.0, np.array(2)),
    ],
)
def test_any_container_of_the_right_values_passes(expected, actual):
    assert Close().difference(round_trip(expected), round_trip(actual)) is None


@pytest.mark.parametrize(
    ("expected", "actual", "fragments"),
    [
        (np.eye(2), [[1, 0], [0.5, 1]], ["result[1][0] ", "0.0", "0.5"]),
        (np.ones((2, 2)), np.ones(2), ["result[0] ", "array", "1.0"]),
        (np.zeros(2), 0, ["result ", "array", "0"]),
        ([1, 2], [1], ["length", "2", "1"]),
        ([1, 2], {1, 2}, ["array", "{1, 2}"]),
        (10**6, 10**6 + 1, ["result ", "1000000", "1000001"]),
        (np.array([10**6]), np.array([10**6 + 1]), ["result[0] ", "1000000", "1000001"]),
        (1.0, math.nan, ["1.0", "nan"]),
        (math.inf, 1e308, ["inf", "1e+308"]),
        (1, "1", [" 1", "'1'"]),
        (1, np.array([1]), [" 1", "array([1])"]),
        ({1, 2}, {1}, ["lack", "2"]),
        ({1}, {1, 2}, ["not", "2"]),
        ({1}, [1, 1], ["twice"]),
        ({"a": 1}, {"b": 1}, ["{'a'}", "{'b'}"]),
    ],
)
def test_difference_names_path_expected_and_actual_in_order(expected, actual, fragments):
    difference = Close().difference(round_trip(expected), round_trip(actual))
    assert re.search(".*".join(map(re.escape, fragments)), difference)


@pytest.mark.parametrize("base", [object, float, int, str, list, dict, set])
@pytest.mark.parametrize("expected", [2.5, 3, "S", [1], {"a": 1}, {1}])
def test_an_object_that_equals_everything_equals_nothing(base, expected):
    always_equal_type = type(
        "AlwaysEqual", (base,), {"__eq__": lambda *_: True, "__hash__": lambda _: 0}
    )
    assert Close().difference(expected, decode_value(encode_value(always_equal_type())))


def test_scores_match_scikit_learn():
    from sklearn import metrics

    rng = np.random.default_rng(0)
    truth, predicted = rng.integers(0, 3, (2, 60))
    assert Score("accuracy").of(truth, predicted) == metrics.accuracy_score(truth, predicted)
    f1 = metrics.f1_score(truth, predicted, average="macro")
    assert Score("macro_f1").of(truth, predicted) == pytest.approx(f1)
    auc = metrics.roc_auc_score(truth > 0, predicted)
    assert Score("auc").of(truth > 0, predicted) == pytest.approx(auc)


def test_score_below_threshold_is_not_rounded_up_to_it():
    expected = {"truth": np.ones(5000), "at_least": 0.8}
    difference = Score("accuracy").difference(expected, np.arange(5000) < 3999)
    assert re.findall(r"\d\.\d+", difference) == ["0.799", "0.800"]
