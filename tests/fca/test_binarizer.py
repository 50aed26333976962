import networkx as nx
import numpy as np
import pandas as pd
import pytest

from coursekit.fca import Binarizer


def get_attribute_names(values, queries=None, **options):
    """The names of the attributes of each query."""
    binarizer = Binarizer(**options).fit(pd.DataFrame({"a": values}))
    matrix = binarizer.transform(pd.DataFrame({"a": values if queries is None else queries}))
    return [binarizer.get_feature_names_out()[row].tolist() for row in matrix]


def test_nominal_gives_nothing_for_unseen_and_missing_values():
    assert get_attribute_names(["x", "y", None], ["y", "z", None]) == [["a = y"], [], []]
    assert get_attribute_names(["x", None], [np.nan]) == [[]]


def test_declared_categories_that_no_training_row_has_give_no_attribute():
    values = pd.Categorical(["x", "x", "y"], categories=["z", "y", "x"])
    names = Binarizer().fit(pd.DataFrame({"a": values})).get_feature_names_out()
    assert names.tolist() == ["a = x", "a = y"]
    assert get_attribute_names(values, pd.Categorical(["y", "z", "x"])) == [
        ["a = y"],
        [],
        ["a = x"],
    ]


@pytest.mark.parametrize(
    ("scaling", "expected"),
    [
        ("nominal", [["a = 2.0"], [], [], []]),
        ("ordinal", [["a ≥ 1", "a ≥ 2"], ["a ≥ 1", "a ≥ 2"], [], []]),
        (
            "interordinal",
            [
                ["a ≤ 2", "a ≤ 3", "a ≥ 1", "a ≥ 2"],
                ["a ≤ 3", "a ≥ 1", "a ≥ 2"],
                ["a ≤ 1", "a ≤ 2", "a ≤ 3"],
                [],
            ],
        ),
        ("binned", [["2 ≤ a < 3"], ["2 ≤ a < 3"], ["a < 2"], []]),
    ],
)
def test_scales_of_numbers(scaling, expected):
    assert get_attribute_names([1, 2, 3, np.nan], [2, 2.5, -9, np.nan], scaling=scaling) == expected


@pytest.mark.parametrize("n", [1, 16, 17, 40])
def test_few_and_many_thresholds_follow_the_definition(n):
    thresholds, X = np.arange(n), np.append(np.arange(-1, n + 1, 0.5), np.nan)[:, None]
    matrix = Binarizer(thresholds={0: thresholds}).fit_transform(X)
    np.testing.assert_array_equal(matrix, np.hstack([thresholds >= X, thresholds <= X]))


def test_quantile_bins_have_equal_sizes():
    X = np.random.default_rng(0).normal(size=(100, 1))
    assert Binarizer(scaling="binned", n_bins=4).fit_transform(X).sum(axis=0).tolist() == [25] * 4


@pytest.mark.parametrize("sign", [1, -1])
@pytest.mark.parametrize("scaling", ["ordinal", "interordinal", "binned"])
def test_a_column_of_nearly_all_zeros_is_still_cut(scaling, sign):
    zero, other = get_attribute_names(
        [0] * 200 + [sign * i for i in range(1, 12)], [0, sign], scaling=scaling
    )
    assert zero != other


def test_computed_numbers_are_rounded_while_names_stay_distinct():
    assert get_attribute_names(np.float32([0.1, 1 / 3]), scaling="ordinal")[1] == [
        "a ≥ 0.1",
        "a ≥ 0.333333",
    ]
    assert get_attribute_names([1 / 3, 1 / 3 + 1e-7], scaling="ordinal")[1] == [
        "a ≥ 0.3333333",
        "a ≥ 0.3333334",
    ]
    assert get_attribute_names([1234.56789], scaling="ordinal") == [["a ≥ 1234.56789"]]


def test_a_column_without_values_gives_no_attribute():
    assert get_attribute_names([np.nan, np.nan], [1.0]) == [[]]


def test_ordered_categories_and_dates_have_readable_thresholds():
    sizes = pd.Categorical(["S", "L", "M"], categories=["S", "M", "L"], ordered=True)
    assert get_attribute_names(sizes, ["M"], scaling="ordinal") == [["a ≥ S", "a ≥ M"]]
    assert get_attribute_names(sizes, ["S"], thresholds={"a": ["M"]}) == [["a ≤ M"]]
    days = pd.to_datetime(["2020-01-05", "2021-03-01", None])
    assert get_attribute_names(days, scaling="binned") == [
        ["a < 2021-03-01"],
        ["a ≥ 2021-03-01"],
        [],
    ]


def test_words_sets_and_subgraphs():
    texts = ["Good food, good mood", "no food at all"]
    assert get_attribute_names(texts, ["GOOD soup", None]) == [['a has "good"'], []]
    assert 'a has "no food"' in get_attribute_names(texts, max_words=2)[1]
    assert get_attribute_names([{"x", "y"}, ["y"]], [("y", "z")]) == [["a has y"]]
    graphs = pd.Series([nx.path_graph(2), nx.empty_graph(1)], dtype=object)
    assert get_attribute_names(graphs) == [["a has *", "a has *-*"], ["a has *"]]


def test_default_scales():
    X = pd.DataFrame(
        {
            "count": pd.array([1, None, 3, 4], "Int64"),
            "boxed": np.array([1, 2.5, None, 4], object),
            "flag": [True, False, True, True],
            "city": ["New York", "San Jose", "New York", "San Jose"],
            "raw": [b"a", b"b", b"a", None],
            "reply": ["thanks for your order"] * 3 + ["sorry for the delay"],
            "note": ["came back twice", "no complaints", None, "left early"],
        }
    )
    assert list(Binarizer().fit(X).scaling_.values()) == [
        "interordinal", "interordinal", "nominal", "nominal", "nominal", "words", "words",
    ]  # fmt: skip
    assert Binarizer(scaling={0: "nominal", "city": "words"}).fit(X).scaling_["city"] == "words"
    dense, sparse_matrix = (
        Binarizer(sparse_output=sparse_output).fit_transform(X) for sparse_output in (False, True)
    )
    np.testing.assert_array_equal(dense, sparse_matrix.toarray())
