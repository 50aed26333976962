import numpy as np
import pandas as pd
import pytest

from coursekit import datasets, typology


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
@pytest.mark.parametrize("name", ["wine", "sonar"])
def test_equals_pycol_on_numeric_data(name):
    from pycol_complexity.complexity import Complexity

    table = datasets.load(name)
    X, y = table.X.iloc[::2, :12], (table.y == table.y.value_counts().idxmin()).to_numpy()[::2]
    data = {"X": X.to_numpy(), "y": y.astype(int), "meta": [0] * X.shape[1]}
    expected = Complexity(file_type="array", dataset=data)
    overlap = typology.measure_overlap(X, y, True, metric="heom")
    assert overlap.f1 == pytest.approx(expected.F1().min())
    assert (overlap.n1, overlap.n3) == pytest.approx((expected.N1(), expected.N3()))
    minority_values = expected.N1(imb=True)[1], expected.N3(imb=True)[1]
    assert (overlap.n1_minority, overlap.n3_minority) == pytest.approx(minority_values)


def test_a_mixed_table_with_ties_gives_the_same_in_any_row_order():
    table = datasets.load("breast-recurrence")
    forward, backward = (
        typology.measure_overlap(table.X[::step], table.y[::step], metric="heom")
        for step in (1, -1)
    )
    pd.testing.assert_frame_equal(forward.summary(), backward.summary())


def test_a_category_that_decides_the_class_means_no_overlap():
    X = pd.DataFrame({"colour": ["red"] * 4 + ["blue"] * 8, "size": [0.1, np.nan, 0.1] * 4})
    overlap = typology.measure_overlap(X[["colour"]], X["colour"])
    assert (overlap.f1, overlap.n3, overlap.n1) == (0, 0, 2 / 12)
    assert typology.measure_overlap(X[["size"]], X["colour"]).f1 == 1
