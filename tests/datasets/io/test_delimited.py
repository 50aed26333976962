import re
import warnings

import numpy as np
import pandas as pd
import pytest

from coursekit import datasets
from coursekit.errors import InputError

CANONICAL_CSV = """\
weight,count,place,kind
1234.5,3,Zürich,apple
-2.25,,São Paulo,pear
0.5,12,Zürich,apple
7.75,4,,pear
"""
EXPECTED_X = pd.DataFrame(
    {
        "weight": [1234.5, -2.25, 0.5, 7.75],
        "count": [3, np.nan, 12, 4],
        "place": pd.Categorical(["Zürich", "São Paulo", "Zürich", None]),
    }
)
GERMAN_CSV = CANONICAL_CSV.replace(",", ";").replace(".", ",")
VARIANTS = {
    "canonical": CANONICAL_CSV,
    "utf-8 with BOM": CANONICAL_CSV.encode("utf-8-sig"),
    "utf-16 with tabs": CANONICAL_CSV.replace(",", "\t").encode("utf-16"),
    "crlf": CANONICAL_CSV.replace("\n", "\r\n"),
    "cr": CANONICAL_CSV.replace("\n", "\r"),
    "no final newline": CANONICAL_CSV.rstrip(),
    "pipes": CANONICAL_CSV.replace(",", "|"),
    "decimal commas": GERMAN_CSV,
    "quoted decimal commas": re.sub(r"(-?\d+)\.(\d+)", r'"\1,\2"', CANONICAL_CSV),
    "thousands points": GERMAN_CSV.replace("1234", "1.234"),
    "thousands spaces": GERMAN_CSV.replace("1234", "1\u00a0234"),
    "thousands commas": CANONICAL_CSV.replace("1234.5", '"1,234.5"'),
    "minus sign": CANONICAL_CSV.replace("-", "−"),
    "brackets": CANONICAL_CSV.replace("-2.25", "(2.25)"),
    "currency": re.sub(r"(\d+\.)", r"$\1", CANONICAL_CSV),
    "sep line": "sep=;\n" + GERMAN_CSV,
    "title": "Harvest, 2024\n\n" + CANONICAL_CSV,
    "padded title": "Harvest;;;\n;;;\n" + GERMAN_CSV,
    "comments": "# Exported: today\n# a, b, c, d\n" + CANONICAL_CSV,
    "export details": "Exported,1 May,by Ada,\nSource,our farm,Kent,\n" + CANONICAL_CSV,
    "group names": "Sizes,,Origin,Class\n" + CANONICAL_CSV,
    "units row": CANONICAL_CSV.replace("kind\n", "kind\nkg,-,,\n"),
    "totals": CANONICAL_CSV + "Total,19,,4\n",
    "empty rows": "\n" + CANONICAL_CSV.replace("pear\n", "pear\n\n  \n,,,\n"),
    "trailing separators": CANONICAL_CSV.replace("\n", ",,\n"),
    "one trailing separator": CANONICAL_CSV.replace("apple\n", "apple,\n", 1),
    "empty first column": re.sub(r"(?m)^(?=.)", ",", CANONICAL_CSV),
    "spaces": CANONICAL_CSV.replace(",", " , "),
    "all quoted": re.sub(r"[^,\n]+", r'"\g<0>"', CANONICAL_CSV).replace(",", ", "),
    "line break in a cell": CANONICAL_CSV.replace("São Paulo", '"São\nPaulo"'),
    "macOS accents": CANONICAL_CSV.replace("ü", "u\u0308", 1),
    "pandas index": ",weight,count,place,kind\n"
    + "".join(f"{i},{row}\n" for i, row in enumerate(CANONICAL_CSV.splitlines()[1:])),
    "R row labels": "weight,count,place,kind\n"
    + "".join(f'"{i + 1}",{row}\n' for i, row in enumerate(CANONICAL_CSV.splitlines()[1:])),
    **{
        f"missing as {marker}": CANONICAL_CSV.replace(",,", f",{marker},")
        for marker in ("?", "NA", "N/A", "n/a", "NaN", "null", "NULL", "#N/A", "-", ".", "#DIV/0!")
    },
}


def make_csv(*cells, name="a", separator=","):
    rows = [f"{cell}{separator}{'xy'[i % 2]}\n" for i, cell in enumerate(cells)]
    return f"{name}{separator}class\n" + "".join(rows)


@pytest.mark.parametrize("variant", VARIANTS)
def test_format_variant_equals_canonical_table(read_content, variant):
    table = read_content(VARIANTS[variant])
    pd.testing.assert_frame_equal(table.X.reset_index(drop=True), EXPECTED_X)
    assert table.y.name == "kind"
    assert table.y.tolist() == ["apple", "pear", "apple", "pear"]


@pytest.mark.parametrize(
    ("content", "line", "values"),
    [
        ("", None, ["empty"]),
        (" \n,,\n", None, ["empty"]),
        ("a,b\n", 1, []),
        ("a\n1\n2\n", 2, []),
        (CANONICAL_CSV + "\n1,2,pear\n", 7, [4, 3]),
        (CANONICAL_CSV + "1,5,2,Rome,pear\n", 6, [4, 5, "','"]),
        ("id,a,class\n1,1,5,x\n2,2,5,y\n", 2, [3, 4]),
        (CANONICAL_CSV.replace("São", '"São'), 3, ["quot"]),
        (CANONICAL_CSV.replace("Zürich", '"Zürich'), 2, ["quot"]),
        (CANONICAL_CSV.replace("0.5", "about 1"), 4, ["'about 1'", "'weight'"]),
        ("Title\n\n" + make_csv(1, "", 2, "1_0"), 7, ["'1_0'", "'a'"]),
        (make_csv(*range(2, 30, 2), "5 kg", "3 lb"), 16, ["'5 kg'"]),
        (make_csv(*range(2, 30, 2), "5k"), 16, ["'5k'"]),
        (CANONICAL_CSV + CANONICAL_CSV, 6, ["header"]),
        (make_csv(1, "inf", 2), 3, ["'a'", "inf"]),
        (make_csv(5, '"1,234"', 7), 3, ["'1,234'", "decimal"]),
        (make_csv(5, "1.234", 7, separator=";"), 3, ["'1.234'", "decimal"]),
        (make_csv("01/02/2024", "03/04/2024"), 2, ["'01/02/2024'"]),
        (make_csv("2024-01-02", "2024-02-30", "2024-03-01"), 3, ["'2024-02-30'"]),
        (make_csv("AA", "Aa", "AA"), 3, ["'Aa'", "'AA'", "categorical"]),
        ("a,b,remarks\n1,x,\n2,y,odd\n3,x,\n", None, ["'remarks'", "target"]),
        (b"\x1f\x8b\x08\x00\x00", 1, ["NUL"]),
        (b"\xd0\xcf\x11\xe0\xa1", None, [".xls "]),
    ],
)
def test_invalid_or_ambiguous_file_is_rejected(assert_rejected, content, line, values):
    assert_rejected(content, line, *values)


@pytest.mark.parametrize(
    ("content", "options", "values"),
    [
        (make_csv(5, "1.234", separator=";"), {"decimal": ","}, [5, 1234]),
        (make_csv(5, "1.234", separator=";"), {"decimal": "."}, [5, 1.234]),
        (make_csv(5, '"1,234"'), {"decimal": "."}, [5, 1234]),
        (make_csv(*[5] * 60, "1.234", "0.5", separator=";"), {}, [5] * 60 + [1.234, 0.5]),
        (make_csv(*[5] * 60, "1.234", "0,5", separator=";"), {}, [5] * 60 + [1234, 0.5]),
        (make_csv(*[5] * 60, "unknown"), {}, [5] * 60 + [np.nan]),
        (make_csv(5, -999), {"missing": [-999]}, [5, np.nan]),
        (make_csv("NA", "EU", ""), {"missing": []}, ["NA", "EU", np.nan]),
        (make_csv("none", "None of it", "+", "-"), {}, ["none", "None of it", "+", "-"]),
        (make_csv("yes", "Yes", "no", "yes."), {}, ["yes", "yes", "no", "yes"]),
        (make_csv("true", "false", "true"), {}, ["true", "false", "true"]),
        (make_csv(*[2, 4, "more"] * 3), {}, ["2", "4", "more"] * 3),
        (make_csv("007", "12", "007"), {"categorical": "a"}, ["007", "12", "007"]),
        (make_csv(3, 1.5, ""), {"categorical": [0]}, ["3", "1.5", np.nan]),
        (make_csv("AA", "Aa"), {"categorical": ["A"]}, ["AA", "Aa"]),
        (make_csv("1,5", "2,5", separator=" "), {}, [1.5, 2.5]),
        (make_csv("12%", "7.5 %"), {}, [12, 7.5]),
        (make_csv("a" * 20 + "1", "a" * 20 + "2"), {}, ["a" * 20 + "1", "a" * 20 + "2"]),
        (make_csv("яблоко", "груша").encode("cp1251"), {"encoding": "cp1251"}, ["яблоко", "груша"]),
    ],
)
def test_column_values_are_converted(read_content, content, options, values):
    np.testing.assert_equal(read_content(content, **options).X["a"].tolist(), values)


@pytest.mark.parametrize(
    "cells",
    [
        ("2024-01-31", "2024-02-01"),
        ("31/01/2024", "1/2/2024"),
        ("1/31/2024 00:00", "2/1/2024 00:00"),
        ("31.01.2024", "01.02.2024"),
        ("31 Jan 2024", "1 Feb 2024"),
        ('"Jan 31, 2024"', '"Feb 1, 2024"'),
        ("2024-01-31T05:30:00+05:30", "2024-02-01T00:00:00Z"),
    ],
)
def test_date_formats_are_inferred(read_content, cells):
    dates = read_content(make_csv(*cells, "")).X["a"].tolist()
    assert dates == [pd.Timestamp("2024-01-31"), pd.Timestamp("2024-02-01"), pd.NaT]


def test_free_text_has_string_dtype(read_content):
    sentences = [f'"this is review {i}, of some length"' for i in range(30)]
    assert pd.api.types.is_string_dtype(read_content(make_csv(*sentences)).X["a"].dtype)


@pytest.mark.parametrize(
    ("name", "content", "names", "row_count"),
    [
        ("my.data", "x,o,won\no,x,lost\n", ["x1", "x2"], 2),
        ("my.data", "a,b,class\n1,2,x\n3,4,y\n", ["a", "b"], 2),
        ("my.csv", "5.1,3.5,rare\n4.9,3,x\n4.7,3.2,x\n", ["x1", "x2"], 3),
        ("my.csv", "0,1,2\n5,3,1\n4,3,0\n", ["0", "1"], 2),
        ("my.csv", "2019,2020,class\n5,3,x\n4,3,y\n", ["2019", "2020"], 2),
        ("my.csv", "# a,b,class\n5,3,x\n4,3,y\n", ["a", "b"], 2),
        ("my.csv", "# p,q,r\n# a,b,class\n5,3,x\n4,3,y\n", ["a", "b"], 2),
        ("my.csv", "a,,c,class\n5,3,p,x\n4,3,q,y\n2,2,q,y\n", ["a", "x2", "c"], 3),
        ("my.csv", "a,a,a.1,class\n5,3,1,x\n4,3,1,y\n", ["a", "a.2", "a.1"], 2),
        ("my.txt", "  5.1   3  x \n 14.9 \t3  y \n 4 2 x\n", ["x1", "x2"], 3),
    ],
)
def test_header_is_detected(read_content, name, content, names, row_count):
    table = read_content(content, name)
    assert (list(table.X), len(table.X)) == (names, row_count)


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("PatientID", [1000 + 7 * i for i in range(30)]),
        ("id", [*range(29), "28b"]),
        ("n", range(1, 31)),
        ("person", [f"Ada {i}" for i in range(30)]),
    ],
)
def test_identifier_is_dropped_with_note_unless_kept(read_content, name, values):
    text = f"{name},a,class\n" + "".join(f"{x},{i % 7},{i % 2}\n" for i, x in enumerate(values))
    table = read_content(text)
    assert list(table.X) == ["a"]
    assert repr(name) in table.notes[-1]
    assert list(read_content(text, keep=name).X) == [name, "a"]


def test_features_resembling_identifiers_are_kept(read_content):
    rows = [f"{1990 + i},{i * 37 % 31}.5,{i % 3},{i % 2}\n" for i in range(30)]
    table = read_content("year,index,acid,class\n" + "".join(rows))
    assert list(table.X) == ["year", "index", "acid"]


def test_target_and_drop_options(read_content, assert_rejected):
    table = read_content(CANONICAL_CSV.replace("0.5", "oops"), target="Place", drop=["weight"])
    assert list(table.X) == ["count", "kind"]
    assert table.y.index.tolist() == table.X.index.tolist() == [0, 1, 2]
    (note,) = table.notes
    assert "line 5" in note and "'place'" in note
    assert read_content(CANONICAL_CSV, target=1).y.dtype == np.int64
    assert_rejected(CANONICAL_CSV, None, "'colour'", "'weight', 'count'", target="colour")


def test_unlikely_default_target_is_noted(read_content):
    (note,) = read_content("class,a\nx,1\ny,2\n").notes
    assert "'class'" in note and "'a'" in note


def test_notes_are_emitted_as_warnings(tmp_path):
    path = tmp_path / "my.csv"
    path.write_text("Title\n" + CANONICAL_CSV, encoding="utf-8")
    with pytest.warns(datasets.TableWarning, match="my.csv.*line 2"):
        datasets.read_table(path)
    path.write_text(CANONICAL_CSV, encoding="utf-8")
    with warnings.catch_warnings(action="error"):
        assert datasets.read_table(str(path)).notes == ()


@pytest.mark.parametrize("name", ["absent.csv", "."])
def test_unreadable_path_is_named(tmp_path, name):
    with pytest.raises(InputError, match=re.escape(str(tmp_path / name))):
        datasets.read_table(tmp_path / name)


def test_dt_format_validates_declared_sizes(read_content, assert_rejected):
    table = read_content("2 3 2 0\n1 2.5 3 1\n4 5 6 2\n", "my.dt")
    assert (table.X.to_numpy().tolist(), table.y.tolist()) == ([[1, 2.5, 3], [4, 5, 6]], [1, 2])
    assert_rejected("3 1 2\n1 1\n4 2\n", 1, 3, 2, name="my.dt")
    assert_rejected("2 2 2\n1 2 1\n4 2\n", 3, 2, name="my.dt")
    assert_rejected("0.5 2 1\n4 2 2\n", 1, name="my.dt")


def test_class_equal_to_missing_marker_is_noted(read_content):
    text = "size,region\n1,EU\n5,NA\n3,AS\n"
    (note,) = read_content(text).notes
    assert "'NA'" in note and "option missing" in note
    assert read_content(text, missing=[]).y.tolist() == ["EU", "NA", "AS"]


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("my.csv", "size,kind\n-999.0,a\n2.5,b\n-999,a\n"),
        ("my.csv", "size;kind\n-999,00;a\n2,5;b\n-999;a\n"),
        ("my.arff", "@attribute size real\n@attribute kind {a,b}\n@data\n-999.0,a\n2.5,b\n?,a\n"),
    ],
)
def test_numeric_missing_marker_matches_every_notation(read_content, name, text):
    assert read_content(text, name, missing=[-999]).X["size"].fillna(0).tolist() == [0, 2.5, 0]


@pytest.mark.parametrize("cells", ["5% 7% 0.5 9%", "5k 700 " + "1k 2k 3k 4k 6k 7k 8k 9k 10k 11k"])
def test_a_bare_number_among_scaled_ones_is_refused(tmp_path, cells):
    (tmp_path / "t.csv").write_text("rate,y\n" + "".join(f"{c},a\n" for c in cells.split()))
    with pytest.raises(InputError, match=r"0\.5|700"):
        datasets.read_table(tmp_path / "t.csv")
