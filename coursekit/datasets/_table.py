"""Read or write a file of features and a class column."""

import warnings
from collections.abc import Collection
from dataclasses import dataclass
from os import PathLike
from pathlib import Path

import pandas as pd

from coursekit.datasets._columns.assemble import ColumnSelector, assemble_table
from coursekit.datasets._columns.grid import Grid
from coursekit.datasets._io.arff import is_arff, read_arff
from coursekit.datasets._io.delimited import read_delimited, read_dt
from coursekit.datasets._io.sheet import read_source
from coursekit.errors import InputError

_UNSUPPORTED_SUFFIXES = (
    *(".htm", ".html", ".ipynb", ".json", ".jsonl", ".pdf", ".xml"),
    *(".dta", ".feather", ".mat", ".npy", ".ods", ".parquet", ".pkl", ".rds", ".sav"),
)


class TableWarning(UserWarning):
    """`read_table` dropped a row or a column, or made an assumption."""


@dataclass(frozen=True, eq=False)
class Table:
    """A data set for classification.

    Attributes
    ----------
    X : DataFrame
        The features: ``float64`` numbers, ``category``, dates and free text. The index is each
        row's index among the file's rows of data.
    y : Series
        The class: ``category``, or ``int64`` where the file has integers.
    name : str
    notes : tuple of str
        What was dropped or assumed during parsing.
    """

    X: pd.DataFrame
    y: pd.Series
    name: str
    notes: tuple[str, ...] = ()

    def __repr__(self) -> str:
        row_count, feature_count = self.X.shape
        classes = f"{self.y.nunique():,} classes in {self.y.name!r}"
        return f"<Table {self.name}: {row_count:,} rows, {feature_count:,} features, {classes}>"


def read_table(
    path: str | PathLike[str],
    target: str | int | None = None,
    *,
    categorical: ColumnSelector = None,
    drop: ColumnSelector = None,
    keep: ColumnSelector = None,
    missing: Collection[str] | None = None,
    decimal: str | None = None,
    header: bool | None = None,
    encoding: str | None = None,
    sheet: str | None = None,
    warn: bool = True,
) -> Table:
    """Read an ARFF, KEEL, .dt, CSV, TSV, .data or xlsx file.

    Title rows, empty rows, ids and rows without a class are dropped. Ambiguous input raises
    an error that names the line and the option that resolves it.

    Parameters
    ----------
    path : path
    target : str or int, optional
        The name or index of the class column. By default the last, or KEEL's ``@outputs``.
    categorical : list of str or int, optional
        Columns to read as categories without conversion, such as numeric codes.
    drop : list of str or int, optional
        Columns to drop.
    keep : list of str or int, optional
        Columns to keep although they look like ids.
    missing : list of str, optional
        The missing-value markers besides the empty cell, replacing the default ones. In ARFF,
        ``?`` is always one. A number matches in every notation.
    decimal : {".", ","}, optional
        The decimal separator, if it cannot be inferred.
    header : bool, optional
        Whether the table starts with column names, if that cannot be inferred.
    encoding : str, optional
        The encoding of a text file that is not UTF-8. A byte-order mark takes precedence.
    sheet : str, optional
        Needed for a workbook with several tables.
    warn : bool, default True
        Also emit each of the table's notes as a `TableWarning`.

    Returns
    -------
    Table

    Examples
    --------
    >>> import pathlib, tempfile
    >>> from coursekit import datasets
    >>> with tempfile.TemporaryDirectory() as directory:
    ...     path = pathlib.Path(directory, "fruit.csv")
    ...     _ = path.write_text("weight;colour;fruit\\n1,5;red;apple\\nn/a;green;pear\\n")
    ...     table = datasets.read_table(path)
    >>> table.X
       weight colour
    0     1.5    red
    1     NaN  green
    >>> table.y.tolist()
    ['apple', 'pear']
    """
    path = Path(path).expanduser()
    if decimal not in (None, ".", ","):
        raise InputError(f"decimal is {decimal!r}: use '.' or ','.")
    if missing is not None:
        missing = {missing} if isinstance(missing, str) else set(map(str, missing))
    if (suffix := path.suffix.lower()) in _UNSUPPORTED_SUFFIXES:
        raise InputError(f"{path.name}: {suffix} files are not supported: save the table as CSV.")
    source = read_source(path, encoding, sheet)
    if suffix == ".arff" or is_arff(source):
        grid: Grid = read_arff(source, missing)
    elif suffix == ".dt":
        grid = read_dt(source, missing)
    else:
        grid = read_delimited(source, suffix, header, decimal, missing)
    X, y = assemble_table(grid, target, categorical, drop, keep)
    if warn:
        for note in grid.notes:
            warnings.warn(f"{path.name}: {note}", TableWarning, stacklevel=2)
    return Table(X, y, path.stem, tuple(grid.notes))


def write_table(table: Table | pd.DataFrame, path: str | PathLike[str]) -> None:
    """Write an ARFF file for Weka, or a CSV file, by the suffix of `path`.

    Parameters
    ----------
    table : Table or DataFrame
        The class of a `Table` becomes the last column, and is nominal in ARFF.
    path : path

    Examples
    --------
    >>> import pathlib, tempfile
    >>> from coursekit import datasets
    >>> with tempfile.TemporaryDirectory() as directory:
    ...     path = pathlib.Path(directory, "haberman.arff")
    ...     datasets.write_table(datasets.load("haberman"), path)
    ...     datasets.read_table(path).X.shape
    (306, 3)
    """
    from coursekit.datasets._io.writers import write_arff, write_csv

    path, frame = Path(path).expanduser(), table
    if isinstance(table, Table):
        frame = pd.concat([table.X, table.y.astype("category")], axis=1)
    if path.suffix.lower() == ".arff":
        write_arff(frame, path, table.name if isinstance(table, Table) else path.stem)
    elif path.suffix.lower() == ".csv":
        write_csv(frame, path)
    else:
        raise InputError(f"{path.name} cannot be written: end it in .arff or .csv.")
