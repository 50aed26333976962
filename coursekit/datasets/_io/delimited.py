"""Parse CSV, TSV, .data and .dt files, and workbooks after their conversion to CSV."""

import csv
import io
import re
from collections.abc import Collection
from dataclasses import replace
from functools import partial
from itertools import islice

from coursekit.datasets._columns.grid import TextColumn
from coursekit.datasets._columns.inference import InferredGrid
from coursekit.datasets._columns.numbers import (
    infer_decimal_separator,
    is_missing_number,
    parse_number,
)
from coursekit.datasets._io import _layout
from coursekit.datasets._io._layout import Record
from coursekit.datasets._io._split import may_have_short_rows, split_columns
from coursekit.datasets._text import Source, normalize_cell

_HEADERLESS_SUFFIXES = (".data", ".dat", ".test")
_TOTALS_LABEL = re.compile(r'(?i)[,;\t| "]*((grand )?totals?|sum|summe|gesamt):?"?[,;\t| ]')
_PLAIN_NUMBER = re.compile(r"[-+]?(?!0\d)\d*[.,]?\d+([eE][-+]?\d+)?")  # 007 may be a code


def read_delimited(
    source: Source,
    suffix: str,
    has_header: bool | None,
    decimal: str | None,
    missing_markers: Collection[str] | None,
) -> InferredGrid:
    separator = _layout.detect_separator(source)
    if separator is None:
        source, separator = _replace_tabs(source), " "
    sample = _layout.sample_records(source, separator)
    notes = []
    if title_count := _layout.find_table_start(sample):
        sample = sample[title_count:]
        location = f"{source.unit} {sample[0].line}"
        notes.append(f"Skipped the rows above the table, which starts at {location}.")

    expects_header = suffix not in _HEADERLESS_SUFFIXES
    if has_header is None:
        has_header = _layout.detect_header(sample)
        if has_header is False and expects_header:
            notes.append("The first row is read as data; if it has names, set the option header.")
        elif has_header and not expects_header:
            notes.append("The first row is read as names; if it has data, set the option header.")
    if expects_header if has_header is None else has_header:
        header, *sample = sample
        names = _parse_header(source, header, sample)
    else:
        regular = [record for record in sample if len(record.cells) == len(sample[0].cells)]
        names = _generate_names(max(max(record.nonempty_indices) for record in regular) + 1)
    if len(names) < 2:
        raise source.make_error(
            "there is only one column: separate features and class by commas, semicolons or tabs",
            sample[0].line,
        )
    source = _drop_totals_row(source, notes)
    decimal = decimal or _infer_sample_decimal(sample)
    grid = _read_rows(source, separator, names, sample, decimal, missing_markers)
    grid.notes += notes
    return grid


def read_dt(source: Source, missing_markers: Collection[str] | None) -> InferredGrid:
    """Parse a first line ``rows columns classes``, then features and a class on each line."""
    source = _replace_tabs(source)
    header, *sample = _layout.sample_records(source, " ")
    sizes = header.cells[:3]
    if not sample or len(sizes) < 3 or not all(re.fullmatch(r"\d{1,12}", size) for size in sizes):
        cause = "a .dt file starts with its numbers of rows, columns and classes, and then has rows"
        raise source.make_error(cause, header.line)
    declared_count, column_count = int(sizes[0]), int(sizes[1]) + 1
    source.check_size(declared_count, column_count)
    grid = _read_rows(source, " ", _generate_names(column_count), sample, ".", missing_markers)
    column = grid.columns[0]
    row_count = len(column.codes if isinstance(column, TextColumn) else column)
    if row_count != declared_count:
        cause = f"it declares {declared_count:,} rows, but {row_count:,} follow: fix the count"
        raise source.make_error(cause, header.line)
    return grid


def _parse_header(source: Source, header: Record, sample: list[Record]) -> list[str]:
    names = [" ".join(normalize_cell(name).split()) for name in header.cells]
    names[0] = names[0].removeprefix("# ")
    if not sample:
        raise source.make_error("there are no rows below the column names", header.line)
    header_text = next(source.iter_lines(header.line))
    duplicate_offset = source.text.find("\n" + header_text, source.get_offset(header.line))
    if duplicate_offset >= 0 and any(map(str.isalpha, header_text)):
        cause = "the header is repeated, as in concatenated files: delete this row"
        raise source.make_error(cause, source.get_line_number(duplicate_offset + 1))
    # R writes a quoted label before each row, and no column name for the labels.
    has_row_labels = (
        all(len(cells) == len(names) + 1 and cells[-1].strip() for _, cells in sample)
        and len({cells[0] for _, cells in sample}) == len(sample) > 1
        and source.text.startswith('"', source.get_offset(sample[0].line))
    )
    return ["", *names] if has_row_labels else names


def _read_rows(
    source: Source,
    separator: str,
    names: list[str],
    sample: list[Record],
    decimal: str | None,
    missing_markers: Collection[str] | None,
) -> InferredGrid:
    first_line = sample[0].line
    source.check_size(source.line_count - first_line + 1, len(names))
    start = source.get_offset(first_line)
    is_numeric, sample_markers = _predict_numeric_columns(sample, len(names))
    # Between semicolons or tabs, 1.234 may mean 1234. An unused character keeps it as text.
    is_point_ambiguous = not decimal and separator in ";\t" and source.text.find(".", start) >= 0
    parser_decimal = "\1" if is_point_ambiguous else decimal or "."
    parse_text = partial(
        split_columns,
        is_numeric=is_numeric if missing_markers is None else [False] * len(names),
        row_count=source.line_count,
        missing_markers=sample_markers,
        decimal=parser_decimal,
    )
    columns = None if decimal == separator else parse_text(source.text, separator, start=start)
    if columns is None or may_have_short_rows(columns):
        columns = parse_text(_normalize_rows(source, separator, first_line, names), ";")
    if columns is None:
        raise source.make_error("there are no rows of data", first_line)
    return InferredGrid(
        source,
        names,
        columns,
        partial(_layout.iter_nonempty_records, source, separator, first_line),
        decimal=decimal,
        missing_markers=missing_markers,
        defaults_to_point=not is_point_ambiguous,
    )


def _normalize_rows(source: Source, separator: str, first_line: int, names: list[str]) -> str:
    """Rewrite the rows with semicolons, equal lengths and one line each, or name an invalid one."""
    column_count = len(names)
    min_count = max((index + 1 for index, name in enumerate(names) if name), default=column_count)
    output = io.StringIO()
    writer = csv.writer(output, delimiter=";", lineterminator="\n")
    for record in _layout.iter_nonempty_records(source, separator, first_line):
        cells = record.cells
        if "\n" in "".join(cells):
            _layout.check_quotes(source, record, separator, column_count)
            cells = [cell.replace("\n", " ") for cell in cells]
        if len(cells) != column_count:
            cause = f"the table has {column_count} columns, but this row has {len(cells)}"
            if len(cells) < min_count:
                raise source.make_error(f"{cause}: complete the row or delete it", record.line)
            if any(map(str.strip, cells[column_count:])):
                remedy = f"put quotes around values that contain {separator!r}"
                raise source.make_error(f"{cause}: {remedy}", record.line)
            cells = (cells + [""] * column_count)[:column_count]
        writer.writerow(cells)
    return output.getvalue()


def _predict_numeric_columns(
    sample: list[Record], column_count: int
) -> tuple[list[bool], set[str]]:
    """Return which columns start with plain numbers, and the missing-value markers in those."""
    is_numeric, markers = [False] * column_count, set()
    rows = [record.cells for record in sample[: max(2, 200 // column_count)]]
    for index, column in enumerate(islice(zip(*rows, strict=False), column_count)):
        texts = {cell for cell in column if not _PLAIN_NUMBER.fullmatch(cell)}
        if not texts or (len(texts) == 1 < len(set(column)) and is_missing_number(*texts)):
            is_numeric[index] = True
            markers |= texts
    return is_numeric, markers


def _infer_sample_decimal(sample: list[Record]) -> str | None:
    cells = (cell for record in sample for cell in record.cells if "." in cell or "," in cell)
    return infer_decimal_separator(parse_number(normalize_cell(cell)) for cell in islice(cells, 12))


def _generate_names(column_count: int) -> list[str]:
    return [*(f"x{number}" for number in range(1, column_count)), "class"]


def _replace_tabs(source: Source) -> Source:
    """Replace tabs with spaces. The parsers treat consecutive spaces as one separator."""
    return replace(source, text=source.text.replace("\t", " ")) if "\t" in source.text else source


def _drop_totals_row(source: Source, notes: list[str]) -> Source:
    text = source.text
    tail_start = max(0, len(text) - 100_000)
    start = text.rfind("\n", 0, tail_start + len(text[tail_start:].rstrip(",;|\t \n"))) + 1
    label = _TOTALS_LABEL.match(text, start)
    if label is None or text.find("\n" + label[0], 0, start) >= 0:  # A repeated label is data.
        return source
    notes.append(f"Dropped {source.unit} {source.get_line_number(start)}, a row of totals.")
    return replace(source, text=text[:start])
