"""`coursekit typology` and `coursekit vdbc`."""

import numpy as np
import pandas as pd
import pytest
from typer.testing import CliRunner

from coursekit import datasets, typology, vdbc
from coursekit.cli import app
from coursekit.cli._output import print_table
from coursekit.errors import InputError

HEPATITIS = datasets.load("hepatitis")
FRAME = HEPATITIS.X.assign(outcome=HEPATITIS.y)


def run_command(*arguments):
    return CliRunner().invoke(app, [*map(str, arguments)], catch_exceptions=False)


@pytest.fixture
def table_path(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    FRAME.to_csv("table.csv", index=False)
    return tmp_path / "table.csv"


def test_typology_output_equals_library_result(table_path):
    invocation = run_command(
        "typology", table_path, "-k", 7, "--metric", "mde", "-o", "t.csv", "--plot", "t.png"
    )
    result = typology.categorize(HEPATITIS.X, HEPATITIS.y, k=7, metric="mde")
    last_row = ["outlier", str(result.counts["outlier"]), f"{result.percentages['outlier']:.2f}"]
    assert last_row in [line.split() for line in invocation.stdout.splitlines()]
    assert pd.read_csv("t.csv")["type"].tolist() == result.types.tolist()
    assert table_path.with_name("t.png").read_bytes().startswith(b"\x89PNG")


def test_vdbc_output_equals_library_result(table_path):
    invocation = run_command(
        "vdbc", table_path, "--folds", 3, "--scale", "-o", "f.csv", "--predictions", "p.csv"
    )
    result = vdbc.cross_validate(HEPATITIS.X, HEPATITIS.y, folds=3, scale=True)
    assert ["mean", f"{result.mauc.mean():.4f}"] in [
        line.split()[:2] for line in invocation.stdout.splitlines()
    ]
    assert "median" in invocation.stderr
    np.testing.assert_allclose(pd.read_csv("f.csv")["mauc"], result.mauc)
    assert pd.read_csv("p.csv")["predicted"].tolist() == result.predicted.tolist()


def test_numeric_minority_and_unlabelled_rows(table_path):
    table_path.write_text("x,y\n1,0\n2,0\n3,\n7,1\n8,1\n9,0\n")
    assert (
        "Minority: 0, 3 rows"
        in run_command("typology", table_path, "--minority", 0, "-k", 1, "-o", "t.csv").stdout
    )
    assert pd.read_csv("t.csv")["row"].tolist() == [1, 2, 4, 5, 6]


@pytest.mark.parametrize(("command", "option"), [("typology", "-o"), ("vdbc", "--predictions")])
def test_formula_class_is_escaped(table_path, command, option):
    FRAME.assign(outcome=np.where(HEPATITIS.y == "died", "=1+1", "Zoë")).to_csv(
        table_path, index=False
    )
    run_command(command, table_path, option, "out.csv")
    assert set(pd.read_csv("out.csv")["class"]) == {"'=1+1", "Zoë"}


@pytest.mark.parametrize("command", ["typology", "vdbc"])
class TestBothCommands:
    def test_identifier_columns_are_dropped_with_note(self, table_path, command):
        expected = run_command(command, table_path).stdout
        extra = FRAME.assign(ward=[f"w{i % 100}" for i in range(len(FRAME))])
        extra.to_csv(table_path, index_label="id", sep=";", decimal=",")
        invocation = run_command(command, table_path, "--target", "outcome")
        assert invocation.stdout == expected
        assert "'id'" in invocation.stderr
        assert "'ward'" in invocation.stderr
        assert (
            run_command(command, table_path, "--target", "outcome", "--keep", "ward").stdout
            != expected
        )

    def test_text_among_numbers_is_rejected(self, table_path, command):
        name = FRAME.select_dtypes("number").columns[0]
        FRAME.assign(**{name: ["forty", *FRAME[name][1:]]}).to_csv(table_path, index=False)
        with pytest.raises(InputError, match="forty"):
            run_command(command, table_path)

    @pytest.mark.parametrize(
        ("name", "pattern"),
        [("table.csv", "table.csv"), ("out.xlsx", "out.xlsx.*csv"), ("absent/o.csv", "absent")],
    )
    def test_invalid_output_path_is_rejected(self, table_path, command, name, pattern):
        original = table_path.read_bytes()
        with pytest.raises(InputError, match=pattern):
            run_command(command, table_path, "-o", name)
        assert table_path.read_bytes() == original


@pytest.mark.parametrize(("minority", "majority"), [("+1", "-1"), ("1.0", "0.0"), ("0.50", "2")])
def test_minority_option_accepts_file_notation(table_path, minority, majority):
    FRAME.assign(outcome=np.where(FRAME["outcome"] == "died", minority, majority)).to_csv(
        table_path
    )
    assert "32 rows" in run_command("typology", table_path, "--minority", minority).stdout


def test_table_cells_are_not_parsed_as_markup(capsys):
    print_table(["[bold]name", "value"], [["[/red]", ":smile:"]])
    assert capsys.readouterr().out.split() == ["[bold]name", "value", "[/red]", ":smile:"]


@pytest.mark.parametrize(
    ("align_right", "expected"),
    [(False, ["name  value", "a     1", "b"]), (True, ["name  value", "a         1", "b"])],
)
def test_table_is_aligned_without_trailing_spaces(capsys, align_right, expected):
    print_table(["name", "value"], [["a", "1"], ["b", ""]], align_right=align_right)
    assert capsys.readouterr().out.splitlines() == expected
