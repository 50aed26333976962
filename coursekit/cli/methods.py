"""Commands that run a method on a table."""

import contextlib
import math
import textwrap
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from coursekit.cli._output import print_table
from coursekit.cli._tables import TableFile, print_notes, with_table_options, write_output

if TYPE_CHECKING:
    from coursekit.datasets import Table
    from coursekit.typology import Typology

app = typer.Typer()
Minority = Annotated[
    str | None, typer.Option(metavar="CLASS", help="The class to study. [default: the rarest]")
]


def _make_file_option(*names: str, help: str) -> Any:
    return typer.Option(*names, metavar="FILE", dir_okay=False, help=help)


@app.command("typology")
@with_table_options
def run_typology(
    source: TableFile,
    minority: Minority = None,
    metric: Annotated[
        str,
        typer.Option(
            metavar="NAME", help="hvdm, hvdm-redef, hvdm-special, heom, heom-redef, mde or simdist."
        ),
    ] = "hvdm",
    k: Annotated[int, typer.Option("-k", "--k", metavar="N", help="Neighbours to count.")] = 5,
    ties: Annotated[
        str, typer.Option(metavar="RULE", help="Tied rows `share` a slot, or the `first` wins.")
    ] = "share",
    output: Annotated[
        Path | None,
        _make_file_option(
            "-o", "--output", help="Each row's type as CSV, or the table with it as ARFF."
        ),
    ] = None,
    plot: Annotated[
        Path | None, _make_file_option(help="The shares and a map, as PNG, SVG or PDF.")
    ] = None,
) -> None:
    """Sort a table's minority examples into safe, borderline, rare and outlier."""
    source.validate_output_path(output, (".csv", ".arff"))
    source.validate_output_path(plot, (".png", ".svg", ".pdf"))
    table = source.read_table()

    from coursekit import typology

    label = _resolve_class(minority, table)
    result = typology.categorize(table.X, table.y, label, metric=metric, k=k, ties=ties)
    print(_describe_table(table))
    print(_describe_minority(result))
    print(f"Distance: {metric}, {k} neighbours\n")
    counts, percentages = result.counts, result.percentages
    rows = ([name, f"{counts[name]:,}", f"{percentages[name]:.2f}"] for name in counts)
    print_table(["type", "examples", "percent"], rows, align_right=True)
    if output and output.suffix.lower() == ".arff":
        write_output(output, _add_type_column(table, result.types))
    elif output:
        write_output(output, {"row": table.y.index + 1, "class": table.y, "type": result.types})
    if plot:
        from matplotlib.figure import Figure

        figure = Figure((11.5, 4.4), layout="constrained")
        left, right = figure.subplots(1, 2, width_ratios=(2, 3))
        typology.plot_shares(result, ax=left)
        typology.plot_map(result, ax=right)
        figure.savefig(plot, dpi=120)
        print(f"Wrote {plot}")


@app.command("diagnose")
@with_table_options
def run_diagnose(
    source: TableFile,
    output: Annotated[
        Path | None, _make_file_option("-o", "--output", help="The report, as HTML.")
    ] = None,
    minority: Minority = None,
    miss_cost: Annotated[
        float | None,
        typer.Option(
            metavar="N", help="A miss is as bad as N false alarms. [default: by macro-F1]"
        ),
    ] = None,
    repeats: Annotated[int, typer.Option(metavar="N", help="Rounds of 5 folds.")] = 3,
    seed: Annotated[int, typer.Option(metavar="N", min=0, help="Seed of folds and models.")] = 0,
) -> None:
    """Say how hard a table's rare class is, and which remedy helps."""
    source.validate_output_path(output, (".html", ".htm"))
    table = source.read_table()

    from coursekit import imbalance

    label = _resolve_class(minority, table)
    options = {"miss_cost": miss_cost, "repeats": repeats, "random_state": seed}
    diagnosis = imbalance.diagnose(table.X, table.y, label, **options)
    print(f"{_describe_table(table)}\n{_describe_minority(diagnosis.typology)}\n")
    comparison = diagnosis.comparison
    columns = ("recall", "false_alarm_rate", comparison.criterion)
    rows = (
        [name, *(comparison.format_interval(name, column) for column in columns)]
        for name in comparison.predictions
    )
    headings = ["remedy", "recall", "false alarm rate", "macro-F1" if miss_cost is None else "cost"]
    print_table(headings, rows, align_right=True)
    for paragraph in diagnosis.recommendation.split("\n\n"):
        print(f"\n{textwrap.fill(paragraph, 90)}")
    if output:
        diagnosis.write_report(output, f"Diagnosis of {source.file.name}", table.notes)
        print(f"\nWrote {output}")


@app.command("vdbc")
@with_table_options
def run_vdbc(
    source: TableFile,
    folds: Annotated[int, typer.Option(metavar="N", help="The number of folds.")] = 5,
    seed: Annotated[int, typer.Option(metavar="N", min=0, help="Seed of folds and row order.")] = 0,
    scale: Annotated[bool, typer.Option("--scale", help="Standardise numeric columns.")] = False,
    output: Annotated[
        Path | None, _make_file_option("-o", "--output", help="Each fold's results, as CSV.")
    ] = None,
    predictions: Annotated[
        Path | None, _make_file_option(help="Each row's predicted class, as CSV.")
    ] = None,
) -> None:
    """Cross-validate the Voronoi diagram based classifier on a table.

    A categorical column becomes one 0/1 column per category, with missing as a category.
    A missing number is imputed with the median of the training rows.
    """
    source.validate_output_path(output, (".csv",))
    source.validate_output_path(predictions, (".csv",))
    if output and predictions and output.resolve() == predictions.resolve():
        raise typer.BadParameter("--output and --predictions name one file: give each its own.")
    table = source.read_table()

    from coursekit import vdbc

    result = vdbc.cross_validate(table.X, table.y, folds=folds, seed=seed, scale=scale)
    print_notes(result.notes)
    summary = result.summary().rename(index=lambda fold: fold + 1)
    print(f"{_describe_table(table)}\n")
    summary_rows = [*summary.iterrows(), ("mean", summary.mean()), ("sd", summary.std())]
    cells = ([str(name), *_format_metrics(row)] for name, row in summary_rows)
    print_table(["fold", "MAUC", "label-score MAUC", "accuracy", "seeds"], cells, align_right=True)
    if output:
        write_output(output, dict(summary.astype({"prototypes": int}).reset_index().items()))
    if predictions:
        rows = {"row": table.y.index + 1, "fold": result.fold + 1, "class": table.y}
        write_output(predictions, rows | {"predicted": result.predicted})


def _add_type_column(table: "Table", types: Any) -> dict[str, Any]:
    """The table's columns with the types before the class, which Weka expects last."""
    import pandas as pd

    name = "minority_type"
    while name in (*table.X.columns, table.y.name):
        name += "_"
    columns = {name: pd.Categorical(types, list("SBROX")), table.y.name: table.y.astype("category")}
    return dict(table.X.items()) | columns


def _format_metrics(values: Iterable[float]) -> list[str]:
    pairs = zip(values, (".4f", ".4f", ".4f", ",.0f"), strict=True)
    return ["-" if math.isnan(value) else format(value, spec) for value, spec in pairs]


def _resolve_class(class_name: str | None, table: "Table") -> Any:
    """Return the parsed class that `class_name` denotes. The file may have +1, 1.0 or TRUE."""
    classes = table.y.unique().tolist()
    if class_name is None or class_name in classes:
        return class_name
    matches = [label for label in classes if str(label).casefold() == class_name.casefold()]
    with contextlib.suppress(ValueError):
        matches = matches or [label for label in classes if label == float(class_name)]
    return matches[0] if len(matches) == 1 else class_name


def _describe_minority(result: "Typology") -> str:
    count = len(result.neighbors)
    size = f"{count:,} row{'s' * (count != 1)}"
    return f"Minority: {result.minority!r}, {size} ({count / len(result.types):.1%})"


def _describe_table(table: "Table") -> str:
    categorical = sum(dtype.kind == "O" for dtype in table.X.dtypes)
    return (
        f"{len(table.y):,} rows; {table.X.shape[1] - categorical:,} numeric and {categorical:,} "
        f"categorical columns; {table.X.isna().to_numpy().sum():,} missing values\n"
        f"Class: {table.y.name!r}, with {table.y.nunique():,} values"
    )
