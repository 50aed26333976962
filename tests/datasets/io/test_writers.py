import arff
import numpy as np
import pandas as pd
import pytest
from scipy.io import arff as scipy_arff

from coursekit import datasets
from coursekit.errors import InputError

TEXTS = ["it's", 'say "hi"', "a,b", "50%", "back\\slash", "{a, b}", "Zoë", "=1+1"]
FRAME = pd.DataFrame(
    {
        "weight (kg)": [1.5, np.nan, 1e-300, 0.1 + 0.2, -2, 3, 4, 5],
        "it's": pd.Categorical([*TEXTS[:-1], None]),
        "{day}": pd.to_datetime([None, *["2024-02-29 13:05:09"] * 7]).as_unit("us"),
        'the "class"': pd.Categorical(TEXTS),
    }
)


def test_arff_keeps_names_texts_dates_and_missing_values(tmp_path):
    datasets.write_table(FRAME, tmp_path / "my table.arff")
    table = datasets.read_table(tmp_path / "my table.arff")
    pd.testing.assert_frame_equal(pd.concat([table.X, table.y], axis=1), FRAME)


@pytest.mark.parametrize("name", ["hepatitis", "german-credit"])
def test_other_parsers_read_the_arff(tmp_path, name):
    table, path = datasets.load(name), tmp_path / "copy.arff"
    datasets.write_table(table, path)
    expected = pd.concat([table.X, table.y], axis=1).astype(object)
    assert (
        arff.loads(path.read_text())["data"]
        == expected.where(expected.notna(), None).values.tolist()
    )
    assert scipy_arff.loadarff(path)[0].shape == (len(table.y),)


def test_an_integer_class_is_nominal(tmp_path):
    table = datasets.Table(pd.DataFrame({"x": [1.0, 2.0]}), pd.Series([0, 1], name="y"), "t")
    datasets.write_table(table, tmp_path / "t.arff")
    assert arff.loads((tmp_path / "t.arff").read_text())["attributes"][1] == ("y", ["0", "1"])


def test_csv_holds_no_formula(tmp_path):
    datasets.write_table(FRAME.rename(columns={"it's": "=A1"}), tmp_path / "t.csv")
    written = pd.read_csv(tmp_path / "t.csv")
    assert (written.columns[1], written.iloc[-1, -1]) == ("'=A1", "'=1+1")
    assert written.isna().sum().tolist() == [1, 1, 1, 0]


@pytest.mark.parametrize("value", ["?", "", "{a}", np.inf])
def test_a_value_that_would_be_misread_is_refused_before_writing(tmp_path, value):
    with pytest.raises(InputError, match="'size'"):
        datasets.write_table(pd.DataFrame({"size": [value]}), tmp_path / "t.arff")
    assert not list(tmp_path.iterdir())
