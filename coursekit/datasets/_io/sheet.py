"""Read and write a CSV file or a workbook with every cell as text: rosters and mark sheets."""

import csv
import io
from dataclasses import dataclass, field
from os import PathLike
from pathlib import Path
from typing import Any

from coursekit._utils.messages import format_value
from coursekit.datasets._io import _layout
from coursekit.datasets._text import Source, decode_source, normalize_cell, read_bytes
from coursekit.errors import InputError

MAX_SHEET_CELLS = 5_000_000


@dataclass
class Sheet:
    """All rows of a file, which can be modified and written in the original format.

    Attributes
    ----------
    rows : list of list of str
        Every row of the file, including title rows and empty rows.
    lines : list of int
        The line at which each row starts.
    header : int
        The index in `rows` of the column names.
    separator : str
    """

    rows: list[list[str]]
    lines: list[int]
    header: int
    separator: str
    source: Source = field(repr=False)

    @property
    def names(self) -> list[str]:
        """The column names, stripped."""
        return [normalize_cell(name) for name in self.rows[self.header]]

    @property
    def body(self) -> list[int]:
        """The indices of the non-empty rows below the header."""
        indices = range(self.header + 1, len(self.rows))
        return [index for index in indices if any(map(normalize_cell, self.rows[index]))]

    def cell(self, row: int, column: int) -> str:
        """Return the stripped cell, or "" if `column` is beyond the end of the row."""
        return normalize_cell(self.rows[row][column]) if column < len(self.rows[row]) else ""

    def error(self, row: int, cause: str) -> InputError:
        """Return an error that names the file and the line of a row."""
        return self.source.make_error(cause.removesuffix("."), self.lines[row])

    def write(self, path: str | PathLike[str]) -> None:
        """Write the rows with the original encoding, separator, quoting and line endings.

        A workbook is written as CSV in UTF-8.
        """
        source, output = self.source, io.StringIO()
        if _layout.get_separator_hint(source):
            output.write(next(source.iter_lines()))
        header_text = next(source.iter_lines(self.lines[self.header]))
        cell_count = header_text.count(self.separator) + 1
        is_all_quoted = header_text.startswith('"') and header_text.count('"') >= 2 * cell_count
        quoting: Any = csv.QUOTE_ALL if is_all_quoted else csv.QUOTE_MINIMAL
        writer = csv.writer(output, delimiter=self.separator, quoting=quoting, lineterminator="\n")
        writer.writerows(self.rows)
        try:
            data = output.getvalue().replace("\n", source.newline).encode(source.encoding)
        except UnicodeEncodeError as error:
            characters = format_value(error.object[error.start : error.end])
            cause = f"its encoding, {source.encoding}, has no {characters}: save it as CSV UTF-8"
            raise source.make_error(cause) from error
        Path(path).write_bytes(source.bom + data)


def read_sheet(
    path: str | PathLike[str], *, encoding: str | None = None, sheet: str | None = None
) -> Sheet:
    """Read a CSV, TSV or xlsx file without interpreting its cells.

    Parameters
    ----------
    path : path
    encoding, sheet : str, optional
        As in `read_table`.

    Examples
    --------
    >>> import pathlib, tempfile
    >>> from coursekit import datasets
    >>> with tempfile.TemporaryDirectory() as directory:
    ...     path = pathlib.Path(directory, "roster.csv")
    ...     _ = path.write_text("Spring term\\n\\nid;name\\n007;Ada\\n")
    ...     roster = datasets.read_sheet(path)
    >>> roster.names, [roster.rows[i] for i in roster.body]
    (['id', 'name'], [['007', 'Ada']])
    """
    source = read_source(Path(path), encoding, sheet)
    separator = _layout.detect_separator(source) or ","
    mean_column_count = 1 + source.text.count(separator) // max(source.line_count, 1)
    source.check_size(source.line_count, mean_column_count, MAX_SHEET_CELLS)
    sample = _layout.sample_records(source, separator)
    header = sample[_layout.find_table_start(sample)]

    first_line = 2 if _layout.get_separator_hint(source) else 1
    # Spaces are preserved, unless they precede an opening quote.
    skip_initial_space = f'{separator} "' in source.text
    records = list(_layout.iter_records(source, separator, first_line, skip_initial_space))
    for record in records:
        _layout.check_quotes(source, record, separator, len(header.cells))
    rows, lines = [record.cells for record in records], [record.line for record in records]
    return Sheet(rows, lines, lines.index(header.line), separator, source)


def read_source(path: Path, encoding: str | None, sheet_name: str | None) -> Source:
    """Read a text file or a workbook. The format is detected by content, not by suffix."""
    data = read_bytes(path)
    if data.startswith(b"PK\x03\x04"):
        from coursekit.datasets._io._xlsx import read_workbook

        return read_workbook(path.name, data, sheet_name)
    if data.startswith(b"\xd0\xcf\x11\xe0"):
        cause = "it is an .xls workbook or is password-protected: save it as .xlsx or CSV"
        raise Source(path.name).make_error(cause)
    return decode_source(path.name, data, encoding)
