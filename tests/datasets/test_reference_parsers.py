"""Compare the results on real files with those of independent parsers."""

import re

import arff
import numpy as np
import pandas as pd
import pytest

from coursekit import datasets
from coursekit.errors import InputError


def read_with_liac(path):
    """Parse with liac-arff, after rewriting the KEEL syntax that it rejects."""
    text = re.sub(r"(?im)^@(inputs|outputs).*", "", path.read_text("utf-8"))
    text = re.sub(r"(?im)^(@attribute\s+[^\s{]+)\{", r"\1 {", text)
    text = re.sub(r"(?im)^(@attribute.*(?:integer|real))\s*\[.*", r"\1", text)
    return arff.loads(text.replace("<null>", "?"))


def test_arff_and_keel_files_equal_liac_arff(shared):
    unsupported = {"scipy_test9", "weka_FilterTest", "weka_airline"}  # liac-arff has no dates
    paths = [path for path in shared.glob("data/*/*") if path.suffix in (".arff", ".dat")]
    assert len(paths) == 32
    for path in (path for path in paths if path.stem not in unsupported):
        table, parsed = datasets.read_table(path, warn=False), read_with_liac(path)
        actual = [*table.X.items(), (table.y.name, table.y)]
        expected = zip(parsed["attributes"], zip(*parsed["data"], strict=True), strict=True)
        for (name, column), ((expected_name, kind), values) in zip(actual, expected, strict=True):
            assert name == expected_name
            if isinstance(kind, list):
                assert column.array.equals(pd.Categorical(values, kind)), (path, name)
                assert list(column.array.categories) == kind
            else:
                np.testing.assert_allclose(column, np.array(values, float), rtol=1e-15)


def test_dt_files_equal_numpy(shared):
    paths = list(shared.glob("data/vdbc/*.dt"))
    assert len(paths) == 21
    for path in paths:
        table, expected = datasets.read_table(path), np.loadtxt(path, skiprows=1)
        np.testing.assert_allclose(table.X, expected[:, :-1], rtol=1e-15)
        np.testing.assert_array_equal(table.y, expected[:, -1].astype(np.int64), strict=True)


@pytest.mark.parametrize("name", ["kr-vs-kp", "tic-tac-toe"])
def test_headerless_files_equal_split_lines(shared, name):
    path = shared / f"data/fca/{name}.data"
    table = datasets.read_table(path)
    rows = [line.split(",") for line in path.read_text("utf-8").split()]
    assert pd.concat([table.X, table.y], axis=1).to_numpy().tolist() == rows
    assert (table.X.dtypes == "category").all()


def test_dates_with_dense_and_sparse_rows(shared):
    table = datasets.read_table(shared / "data/formats/weka_FilterTest.arff", "NominalAtt1")
    assert table.X.shape == (21, 6)
    assert table.X.iloc[0].tolist() == ["humpty", 1, "the", "a", -2.3, pd.Timestamp("2001-04-03")]
    assert table.X.iloc[19].tolist() == ["wall", 4.3, "the", "d", 0, pd.Timestamp("1970-01-01")]
    airline = datasets.read_table(shared / "data/formats/weka_airline.arff", target=0, warn=False)
    assert airline.X["Date"].tolist() == pd.date_range("1949", periods=144, freq="MS").tolist()


def test_relational_attribute_is_rejected(shared):
    with pytest.raises(InputError, match=r"scipy_test9\.arff, line 3: .* relational"):
        datasets.read_table(shared / "data/formats/scipy_test9.arff")
