"""The input options and the output of the commands that read a table."""

import functools
import inspect
import sys
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from coursekit.errors import InputError

if TYPE_CHECKING:
    from coursekit.datasets import Table


def _make_option(metavar: str, help: str) -> Any:
    return typer.Option(metavar=metavar, help=help)


@dataclass
class TableFile:
    """A file and how to read it. The options are those of `read_table`."""

    file: Annotated[Path, typer.Argument(metavar="FILE", help="CSV, TSV, xlsx, ARFF, KEEL or .dt.")]
    target: Annotated[str | None, _make_option("COLUMN", "The class. [default: the last]")] = None
    categorical: Annotated[
        list[str] | None, _make_option("COLUMN", "Read it as categories. Can be repeated.")
    ] = None
    drop: Annotated[list[str] | None, _make_option("COLUMN", "Drop it. Can be repeated.")] = None
    keep: Annotated[
        list[str] | None,
        _make_option("COLUMN", "Keep it even if it looks like an id. Can be repeated."),
    ] = None
    missing: Annotated[
        list[str] | None, _make_option("TEXT", "A missing-value marker. Can be repeated.")
    ] = None
    decimal: Annotated[str | None, _make_option("MARK", "Decimal separator: '.' or ','.")] = None
    header: Annotated[bool | None, typer.Option(help="Whether the first row is a header.")] = None
    encoding: Annotated[str | None, _make_option("NAME", "Such as cp1252. [default: UTF-8]")] = None
    sheet: Annotated[str | None, _make_option("NAME", "The sheet of a workbook.")] = None

    def read_table(self) -> "Table":
        """Read the table without identifier columns, and print its notes."""
        from coursekit.datasets import read_table

        options = {name: value for name, value in vars(self).items() if name != "file"}
        table = read_table(self.file, **options, warn=False)
        # `read_table` keeps free text, and any column that a file declares. As categories,
        # unique names would leak each row's class.
        requested_columns = (*(self.keep or ()), *(self.categorical or ()))
        requested_names = {name.casefold() for name in requested_columns}
        texts = table.X.select_dtypes(exclude=["number", "datetime", "datetimetz"])
        max_unique_count = max(19, len(texts) / 2)
        names = [
            name
            for name, column in texts.items()
            if column.nunique() > max_unique_count and name.casefold() not in requested_names
        ]
        if names:
            options["drop"] = [*(self.drop or ()), *names]
            table = read_table(self.file, **options, warn=False)
        reason = "whose text differs in most rows (see the option keep)"
        notes = (*table.notes, *(f"Dropped column {name!r}, {reason}." for name in names))
        print_notes(notes)
        return replace(table, notes=notes)

    def validate_output_path(self, path: Path | None, suffixes: tuple[str, ...]) -> None:
        """Reject an invalid output path before any computation starts."""
        if path is None:
            return
        if path.exists() and self.file.exists() and path.samefile(self.file):
            raise InputError(f"{path} is the input file, which would be lost: choose another name.")
        if path.suffix.lower() not in suffixes:
            raise InputError(f"{path.name} cannot be written: end it in {' or '.join(suffixes)}.")
        if not path.parent.is_dir():
            raise InputError(f"There is no directory {path.parent}: create it, or choose another.")


def with_table_options(command: Callable[..., None]) -> Callable[..., None]:
    """Add the options of `TableFile` to a command, and pass them as its first argument."""
    file, *read_parameters = inspect.signature(TableFile).parameters.values()
    command_parameters = list(inspect.signature(command).parameters.values())[1:]

    @functools.wraps(command)
    def run_command(**options: Any) -> None:
        table_file = TableFile(**{p.name: options.pop(p.name) for p in (file, *read_parameters)})
        command(table_file, **options)

    parameters = [file, *command_parameters, *read_parameters]
    vars(run_command)["__signature__"] = inspect.Signature(parameters)
    run_command.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    return run_command


def print_notes(notes: Iterable[str]) -> None:
    for note in notes:
        print(f"Note: {note}", file=sys.stderr)


def write_output(path: Path, columns: Mapping[str, Any]) -> None:
    import pandas as pd

    from coursekit.datasets import write_table

    write_table(pd.DataFrame(columns), path)
    print(f"Wrote {path}")
