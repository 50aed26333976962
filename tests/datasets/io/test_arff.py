import numpy as np
import pandas as pd
import pytest

HEADER = """\
% a comment
@RELATION 'my data'
@attribute 'leaf size' INTEGER [0,9]
@attribute colour{red, 'dark, red', "it's"} % why
@attribute Class {no,
  yes}
@data
"""


@pytest.mark.parametrize(
    "rows",
    [
        "0,red,no\n2.5,'dark, red',yes\n?,'it\\'s',yes\n1,?,no\n",
        '0 , red , no\n\n% x\n2.5, "dark, red", yes\n<null>, "it\'s", yes\n1, <null>, no,\n',
        "{}\n{0 2.5, 1 'dark, red', 2 yes}\n{0 ?,1 \"it's\",2 yes}, {0.5}\n1,?,no % dense\n",
        "0 red no\n2.5,'dark, red',yes,{2}\n?\t\"it's\"\tyes\n1\t?\tno\n",
    ],
)
def test_row_syntaxes_are_equivalent(read_content, rows):
    table = read_content(HEADER + rows, "my.arff")
    colours = ["red", "dark, red", "it's"]
    expected = {
        "leaf size": [0, 2.5, np.nan, 1],
        "colour": pd.Categorical([*colours, None], colours),
    }
    pd.testing.assert_frame_equal(table.X, pd.DataFrame(expected))
    assert table.y.tolist() == ["no", "yes", "yes", "no"]


def test_dates_strings_and_declared_missing_markers(read_content):
    table = read_content(
        "@relation r\n@attribute when date \"dd/MM/yyyy'T'HH:mm\"\n@attribute iso date\n"
        "@attribute text string\n@attribute c {NA,None,01}\n@data\n"
        "01/02/2024T10:30,2024-02-01T10:30:00,'50% off',NA\n?,?,?,None\n?,?,NA,01\n",
        "my.txt",
    )
    assert table.X["when"].tolist() == [pd.Timestamp("2024-02-01 10:30"), pd.NaT, pd.NaT]
    assert table.X["iso"].equals(table.X["when"])
    assert table.X["text"].fillna("missing").tolist() == ["50% off", "missing", "NA"]
    assert table.y.tolist() == ["NA", "None", "01"]


def test_keel_inputs_and_outputs_select_columns(read_content):
    table = read_content(
        "@relation r\n@attribute c {0, 1}\n@attribute a real[0.0, 9.0]\n@attribute b real\n"
        "@inputs a\n@outputs c\n@data\n1.0, 2, 3\n0.0, 4, 5\n",
        "my.dat",
    )
    assert (table.X.to_dict("list"), table.y.tolist()) == ({"a": [2, 4]}, ["1", "0"])
    (note,) = table.notes
    assert "'b'" in note and "@inputs" in note


def test_declared_identifier_is_kept_with_note(read_content):
    rows = "".join(f"{i},{i % 3},{i % 2}\n" for i in range(30))
    header = "".join(f"@attribute {name} numeric\n" for name in ("id", "a", "c"))
    table = read_content(f"{header}@data\n{rows}", "my.arff")
    assert list(table.X) == ["id", "a"]
    assert "'id'" in table.notes[0]


@pytest.mark.parametrize(
    ("content", "line", "values"),
    [
        (HEADER + "1,red,no\n% x\n2,blue,no\n", 10, ["'blue'", "'colour'"]),
        (HEADER + "1,red,no\nbig,red,no\n", 9, ["'big'", "'leaf size'"]),
        (HEADER + "1,red,no\n1,red\n", 9, [3, 2]),
        (HEADER + "1,red,no\n1,5,red,no\n", 9, [3, 4]),
        (HEADER + "1,'red,no\n1,red',no\n", 8, ["'red", "'colour'"]),
        (HEADER + "{3 yes}\n", 8, [0, 2]),
        (HEADER + "{0 1, 2\n", 8, ["{0 1, 2"]),
        (HEADER, 7, ["@data"]),
        (HEADER.replace("@data\n", ""), 6, ["@data"]),
        (HEADER.replace("@data", "1,red,no"), 7, ["'1,red,no'", "@data"]),
        (HEADER.replace("'leaf size'", "leaf size"), 3, ["'leaf'"]),
        (HEADER.replace("INTEGER [0,9]", "relational"), 3, ["'leaf size'", "relational"]),
        (HEADER.replace("INTEGER [0,9]", "date 'G'"), 3, ["'G'"]),
        (HEADER.replace("INTEGER [0,9]", "date") + "soon,red,no\n", 8, ["'soon'"]),
    ],
)
def test_malformed_file_is_rejected(assert_rejected, content, line, values):
    assert_rejected(content, line, *values, name="my.arff")


@pytest.mark.parametrize("options", [{}, {"categorical": ["text", "symbol"]}])
@pytest.mark.parametrize(
    "rows",
    [
        "'?','?','?'\n'','',''\n?,?,a\n",
        '"?","?","?"\n"","",""\n?,?,a\n',
        "{0 '?'}\n{0 '',1 '',2 ''}\n{0 ?,1 ?,2 a}\n",
    ],
)
def test_quoted_missing_markers_are_values(read_content, rows, options):
    header = "@attribute text string\n@attribute symbol {'?',''}\n@attribute c {'?','',a}\n@data\n"
    table = read_content(header + rows, "my.arff", **options)
    for name in ("text", "symbol"):
        assert table.X[name].tolist()[:2] == ["?", ""]
        assert table.X[name].isna().tolist() == [False, False, True]
    assert table.y.tolist() == ["?", "", "a"]


@pytest.mark.parametrize("row", ["'?',red,no", "'',red,no", "1,'?',no"])
def test_quoted_missing_marker_must_match_the_declared_type(assert_rejected, row):
    assert_rejected(f"{HEADER}1,red,no\n{row}\n", 9, name="my.arff")


def test_quoted_rows_use_the_csv_parser(read_content, monkeypatch):
    monkeypatch.delattr("coursekit.datasets._io._arff_rows._parse_line_by_line")
    table = read_content(HEADER + "'1',?,'no'\n'2','red','yes'\n", "my.arff")
    assert table.X["colour"].isna().tolist() == [True, False]


def test_missing_option_applies_to_quoted_markers(read_content):
    text = "@attribute text string\n@attribute c {a}\n@data\n'?',a\n'',a\n"
    assert read_content(text, "my.arff", missing=["?"]).X["text"].isna().tolist() == [True, False]


@pytest.mark.parametrize(
    ("escaped", "expected"),
    [
        (r"caf\351", "café"),
        (r"\1011", "A1"),
        (r"\477", "'7"),
        (r"\618", "18"),
        (r"a\7b\8", "a\ab8"),
        (r"a\\101", r"a\101"),
        (r"a\a\b\f\n\r\t\v\%", "a\a\b\f\n\r\t\v%"),
    ],
)
def test_escapes_are_decoded_as_in_weka(read_content, escaped, expected):
    header = f"@attribute text string\n@attribute c {{'{escaped}'}}\n@data\n"
    table = read_content(f"{header}'{escaped}','{escaped}'\n", "my.arff")
    assert table.X["text"].tolist() == table.y.tolist() == [expected]
