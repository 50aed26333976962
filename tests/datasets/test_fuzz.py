"""Mutated and oversized files give a table or a ParseError, and no other exception."""

import random
import warnings

import numpy as np
import pandas as pd
import pytest

from coursekit import datasets
from coursekit.datasets import _text
from coursekit.datasets._text import ParseError

SEED_FILES = {
    "my.csv": 'id,a,b,day,class\n1,2.5,"x, y",2024-01-02,p\n2,,z,2024-03-04,q\n3,7,z,,p\n',
    "my.tsv": "Title\n\na;b;class\n1,5;1.234,5;p\n-2;3;q\n4;NA;p\nTotal;9;\n",
    "my.data": "1 x  p\n2 y q\n3 ? p\n",
    "my.dt": "3 2 2\n1 2 1\n3 4.5 2\n5 6 1\n",
    "my.arff": "@relation r\n@attribute 'a b' real [0,1]\n@attribute d date 'yyyy-MM'\n"
    "@attribute s string\n@attribute c {p,'q r'}\n@outputs c\n@data\n"
    "1,2024-01,'x\\'y',p\n{0 2,3 'q r'}\n?,?,?,p % end\n",
    "my.dat": "@relation r\n@attribute a integer\n@attribute c {p,q}\n@data\n1, p\n?, q\n2,'p'\n",
}
FRAGMENTS = [
    *",;\t |\n\r\"'\\{}%@?#.-+()$0é²٣\x00\x0c\x1c\x85\u00a0\u2028\ufeff",
    *("\n\n", '""', "NA", "inf", "1e999", "9" * 400, "@data\n", "sep=", "31/12/99", "True"),
]


def mutate_text(text, rng):
    for _ in range(rng.randint(1, 4)):
        start = rng.randrange(len(text) + 1)
        end = start + rng.choice([0, 0, 1, 1, 3, 20, 999])
        text = (
            text[:start]
            + rng.choice(["", text[start:end] * 2, *rng.choices(FRAGMENTS, k=4)])
            + text[end:]
        )
    return text


@pytest.mark.parametrize("run_count", [60, pytest.param(1000, marks=pytest.mark.slow)])
@pytest.mark.parametrize("name", SEED_FILES)
def test_mutated_file_is_parsed_or_rejected(read_content, tmp_path, name, run_count):
    rng = random.Random(run_count)
    for _ in range(run_count):
        text = mutate_text(SEED_FILES[name], rng)
        try:
            with warnings.catch_warnings(action="error"):
                table = read_content(text, name)
                datasets.read_sheet(tmp_path / name)
        except ParseError as error:
            assert error.file_name == name and "\n" not in str(error), text
        else:
            assert len(table.X) == len(table.y) > 0 and not table.y.isna().any(), text


@pytest.mark.parametrize("seed", range(12))
def test_pandas_csv_round_trip(read_content, seed):
    rng = np.random.default_rng(seed)
    words = [
        "a,b",
        "c;d",
        'say "e"',
        "naïve",
        "f g",
        "it's",
        "longer than sixteen bytes",
        "ninebytes",
    ]
    X = pd.DataFrame(
        {
            "real": rng.normal(0, 10.0 ** rng.integers(-3, 6), 50).round(5),
            "integer": rng.integers(-5, 5, 50).astype(float),
            "word": pd.Categorical(rng.choice(rng.choice(words, 3), 50)),
        }
    ).mask(rng.random((50, 3)) < seed % 2 / 5)
    y = rng.choice(["p", "q"], 50)
    separator, decimal = [(",", "."), (";", ","), ("\t", "."), (",", ",")][seed // 3]
    table = read_content(X.assign(kind=y).to_csv(index=False, sep=separator, decimal=decimal))
    pd.testing.assert_frame_equal(table.X, X, rtol=1e-14)
    assert table.y.tolist() == y.tolist()


@pytest.mark.parametrize(
    ("name", "make_content", "pattern"),
    [
        ("my.csv", lambda: "\n" * (_text.MAX_LINES + 1), "10,000,000"),
        ("my.csv", lambda: "," * (_text.MAX_LINE_LENGTH + 1), "line 1.*8,388,608"),
        ("my.csv", lambda: ("1," * 100_001 + "1\n") * 2, "100,002.*100,000"),
        ("my.dt", lambda: "2 999999999999 2\n1 2\n", "1,000,000,000,000"),
        (
            "my.arff",
            lambda: "@attribute a real\n" * 1000 + "@data\n" + "{}\n" * 50_001,
            "50,001.*50,000,000",
        ),
    ],
)
def test_size_limits_are_enforced(tmp_path, name, make_content, pattern):
    (tmp_path / name).write_text(make_content(), encoding="utf-8")
    with pytest.raises(ParseError, match=pattern):
        datasets.read_table(tmp_path / name)


def test_escaped_quotes_do_not_take_quadratic_time(read_content):
    with pytest.raises(ParseError, match=r"line 4"):
        read_content(
            '@attribute a real\n@attribute c real\n@data\n"' + '\\"' * 200_000 + " %\n", "my.arff"
        )


def test_oversized_file_is_rejected_before_reading(tmp_path):
    with open(tmp_path / "my.csv", "wb") as file:
        file.truncate(_text.MAX_BYTES + 1)
    with pytest.raises(ParseError, match="256 MB"):
        datasets.read_table(tmp_path / "my.csv")
