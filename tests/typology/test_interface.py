"""Input types, validation and figures of the typology."""

import subprocess
import sys

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest

from coursekit import datasets, typology
from coursekit.errors import InputError

X = pd.DataFrame(
    {
        "age": [30, 31, None, 60, 62, 64, 35, 66],
        "town": ["a", "a", "b", None, "b", "c", "a", "c"],
        "smokes": [True, True, False, False, False, True, True, False],
    }
)
Y = ["ill", "ill", "well", "well", "well", "well", "ill", "well"]


@pytest.mark.parametrize(
    ("table", "categorical"),
    [
        (X.convert_dtypes(), None),
        (X.astype({"town": "category"}).set_axis(list("hgfedcba")), None),
        (X.assign(age=pd.to_datetime(X.age, unit="D", utc=True)), None),
        (X.astype({"age": "category"}), ["town", "smokes"]),
        (X.to_numpy(), None),
        (X.to_numpy().tolist(), [1, 2]),
        (X.assign(town=X.town.map({"a": 5, "b": 1, "c": 2})).to_numpy(float), [False, True, True]),
    ],
)
def test_input_types_give_equal_distances(table, categorical):
    matrix = typology.pairwise_distances(table, Y, categorical=categorical)
    np.testing.assert_allclose(matrix, typology.pairwise_distances(X, Y), rtol=1e-12)


def test_other_classes_are_merged():
    table = datasets.load("contraceptive")
    result = typology.categorize(table.X, table.y)
    assert result.minority == "long_term"
    assert (result.types == typology.categorize(table.X, table.y == "long_term").types).all()
    assert result.summary()["examples"].sum() == len(result.minority_rows) == 333


def test_minority_tie_goes_to_first_sorted_class():
    y = pd.Categorical(list("zzaazzaa"), categories=["z", "unused", "a"])
    assert typology.categorize(X, y).minority == "a"


def test_duplicate_rows_get_lowest_indices():
    result = typology.categorize(np.zeros((50_000, 2)), np.arange(50_000) % 5 == 0, k=3)
    assert result.neighbors[0].tolist() == [1, 2, 3]
    assert (result.neighbors[1:] == [0, 1, 2]).all()


def test_identifier_column_causes_warning():
    table = pd.DataFrame({"x": range(60), "patient": [f"p{i}" for i in range(60)]})
    with pytest.warns(UserWarning, match="'patient'"):
        typology.categorize(table, np.arange(60) % 4 == 0)


@pytest.mark.parametrize(
    ("overrides", "pattern"),
    [
        ({"k": 8}, "k=8.*7"),
        ({"k": 2.5}, "k=2.5.*7"),
        ({"metric": "gower"}, "'gower'.*'hvdm'"),
        ({"minority": "dead"}, "'dead'.*'ill', 'well'"),
        ({"y": Y[1:]}, "8.*7"),
        ({"y": ["a"] * 8}, "'a'"),
        ({"y": [*Y[1:], None]}, r"7.*\by\b"),
        ({"X": np.ones((30, 1)), "y": np.arange(30) / 2}, "30.*30"),
        ({"X": X.assign(age=np.inf)}, "'age'.*inf"),
        ({"X": X.assign(town=[[1]] * 8)}, "'town'.*list"),
        ({"X": X.age}, r"\(8,\)"),
        ({"X": X[[]]}, "8.*0"),
        ({"categorical": ["city"]}, "'city'"),
        ({"categorical": ["smokes"]}, "'town'"),
        ({"categorical": [True]}, "1.*3"),
        ({"X": X.to_numpy(), "categorical": [0, 1, 1]}, "categorical"),
    ],
)
def test_invalid_input_is_named(overrides, pattern):
    with pytest.raises(InputError, match=pattern):
        typology.categorize(**{"X": X, "y": Y} | overrides)


def test_oversized_matrix_is_rejected():
    with pytest.raises(InputError, match=r"40,000.*30,000"):
        typology.pairwise_distances(np.zeros((40_000, 1)), np.arange(40_000) % 2)


def test_recall_per_type():
    result = typology.categorize([[0], [1], [2], [7], [8], [9], [11]], list("aaabbba"), "a", k=2)
    recall = typology.recall_per_type(result, list("abaaaab"))
    np.testing.assert_equal(list(recall.values()), [2 / 3, np.nan, np.nan, 0])
    with pytest.raises(InputError, match=r"'a'.*1"):
        typology.recall_per_type(result, [1] * 7)


def test_figures_match_result():
    y = np.where(np.array(Y) == "ill", "$\\ill$", "well")
    result = typology.categorize(X, y, k=3)
    bars = typology.plot_shares(result).patches
    assert [bar.get_height() for bar in bars] == list(result.percentages.values())
    assert len(typology.plot_shares({"one": result, "two": result}).patches) == 8
    assert sum(len(c.get_offsets()) for c in typology.plot_map(result).collections) == 8
    positions = np.vstack(
        [c.get_offsets() for c in typology.plot_neighbors(result, 0).collections[:2]]
    )
    np.testing.assert_allclose(np.sort(np.hypot(*positions.T)), result.distances[0])
    assert np.nanmin([b.get_height() for b in typology.plot_recall(result, {"m": y}).patches]) == 1
    for number in plt.get_fignums():
        plt.figure(number).draw_without_rendering()  # a label read as a formula would fail here
    plt.close("all")
    with pytest.raises(InputError, match=r"2.*minority_rows"):
        typology.plot_neighbors(result, 2)


def test_map_preserves_two_dimensional_distances():
    points, y = np.random.default_rng(0).normal(size=(30, 2)), np.arange(30) < 9
    positions = typology.plot_map(typology.categorize(points, y)).collections[0].get_offsets()
    plt.close("all")
    drawn = np.linalg.norm(positions[:, None] - positions, axis=2)
    np.testing.assert_allclose(drawn, typology.pairwise_distances(points, y)[9:, 9:], atol=1e-9)


def test_small_inputs_import_no_slow_library():
    code = """
import sys
from coursekit import datasets, typology, vdbc
table = datasets.load("german-credit")
typology.categorize(table.X, table.y)
assert "scipy" not in sys.modules
vdbc.cross_validate(table.X, table.y)
assert not {"sklearn", "matplotlib", "numba"} & set(sys.modules)
"""
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
