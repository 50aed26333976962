"""Detect the layout of a delimited file: its separator, its title rows and its header."""

import csv
import re
from collections import Counter
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

from coursekit.datasets._columns.numbers import MISSING_MARKERS, is_missing_number, parse_number
from coursekit.datasets._text import Source, normalize_cell

_SEPARATORS = "\t;|,"  # The earlier one wins a tie: between semicolons, commas are decimal.
_SAMPLE_ROWS, _SAMPLE_CHARACTERS = 40, 50_000
_MAX_HEADER_COLUMNS = 50  # columns that header detection examines
_UNCLOSED_QUOTE = "a quotation mark opens a cell and is not closed: close it or remove it"


class Record(NamedTuple):
    line: int
    cells: list[str]

    @property
    def nonempty_indices(self) -> set[int]:
        return {index for index, cell in enumerate(self.cells) if cell.strip()}


def iter_records(
    source: Source, separator: str, first_line: int = 1, skip_initial_space: bool = True
) -> Iterator[Record]:
    """Yield the records from `first_line` on. One with a quoted line break spans several lines."""
    lines = source.iter_lines(first_line)
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=skip_initial_space)
    line = first_line
    try:
        for cells in reader:
            yield Record(line, cells)
            line = first_line + reader.line_num
    except csv.Error as error:
        cause = f"a cell exceeds the limit of {csv.field_size_limit():,} characters"
        raise source.make_error(f"{cause}, or {_UNCLOSED_QUOTE}", line) from error


def iter_nonempty_records(source: Source, separator: str, first_line: int) -> Iterator[Record]:
    records = iter_records(source, separator, first_line)
    return (record for record in records if any(map(str.strip, record.cells)))


def check_quotes(source: Source, record: Record, separator: str, column_count: int) -> None:
    """Reject a cell that contains the following records because its quote is not closed."""
    for cell in record.cells:
        if line_breaks := cell.count("\n"):
            inner_lines = cell.split("\n")[1:-1]
            # Free text can contain line breaks and separators, but rarely as many as a record.
            if (
                any(line.count(separator) == column_count - 1 for line in inner_lines)
                or (cell.endswith("\n") and record.line + line_breaks > source.line_count)
                or (column_count > 2 and cell.count(separator) == (column_count - 1) * line_breaks)
            ):
                raise source.make_error(_UNCLOSED_QUOTE, record.line)


def sample_records(source: Source, separator: str) -> list[Record]:
    """Return the first non-empty records, after any ``sep=`` line."""
    records, character_count = [], 0
    for record in iter_nonempty_records(source, separator, 2 if get_separator_hint(source) else 1):
        records.append(record)
        character_count += sum(map(len, record.cells)) + len(record.cells)
        is_long = character_count > _SAMPLE_CHARACTERS and len(records) > 5
        if is_long or len(records) == _SAMPLE_ROWS:
            break
    if not records:
        raise source.make_error("the file is empty")
    return records


def get_separator_hint(source: Source) -> str | None:
    """Return the separator that a first line such as ``sep=;`` declares for Excel."""
    match = re.match(r'"?sep=([^"\n])"?[;,\t]*\n', source.text, re.IGNORECASE)
    return match[1] if match else None


def detect_separator(source: Source) -> str | None:
    """Return the separator that gives most of the first lines the same number of cells.

    None means whitespace, or a single column.
    """
    if source.unit == "row":
        return ","
    if hint := get_separator_hint(source):
        return hint
    lines = list(islice((line for line in source.iter_lines() if not line.isspace()), _SAMPLE_ROWS))
    lines = [re.sub(r'"[^"]*"', "", line) if '"' in line else line for line in lines]

    def count_consistent_lines(separator: str) -> int:
        counts = Counter(line.count(separator) for line in lines if separator in line)
        return max(counts.values(), default=0) if 2 * counts.total() >= len(lines) else 0

    separator = max(_SEPARATORS, key=count_consistent_lines)
    if separator == "," and count_consistent_lines(" "):
        tokens = (token for line in lines for token in line.split() if "," in token)
        if all(re.fullmatch(r"-?\d+,\d+", token) for token in tokens):
            return None  # decimal commas between spaces
    return separator if count_consistent_lines(separator) else None


def find_table_start(records: list[Record]) -> int:
    """Return the number of title, comment and group-name records above the table."""
    nonempty = [record.nonempty_indices for record in records]
    median_count = sorted(map(len, nonempty))[len(records) // 2]
    start = next(i for i, indices in enumerate(nonempty) if 2 * len(indices) > median_count)
    for index in range(start, len(records) - 1):
        # A header covers every used column, except an index column. If the first record that
        # does is detected as a header, the records above it are titles.
        used_indices = set().union(*nonempty[index + 1 :]) - {0}
        if used_indices <= nonempty[index] and not records[index].cells[0].startswith("# "):
            if index > start and detect_header(records[index:]):
                return index
            # NumPy writes the header as a comment, which can follow other comments.
            while all(record.cells[0].startswith("# ") for record in records[start : start + 2]):
                start += 1
            break
    return start


def detect_header(records: list[Record]) -> bool | None:
    """Return whether the first record is a header, by the columns' scores. None is a tie."""
    first_cells = records[0].cells
    names = [normalize_cell(cell) for cell in first_cells[:_MAX_HEADER_COLUMNS]]
    if len(names) > 2 and names[:-1] == [str(index) for index in range(len(names) - 1)]:
        return True  # pandas' default column names
    rows = [record.cells for record in records[1:] if record.cells != first_cells]
    if len(first_cells) > _MAX_HEADER_COLUMNS:  # The class column is the most informative.
        names.append(normalize_cell(first_cells[-1]))
        rows = [cells[:_MAX_HEADER_COLUMNS] + cells[-1:] for cells in rows]
    score = 0
    for index, name in enumerate(names):
        column = [cells[index].strip() for cells in rows if index < len(cells)]
        score += _score_header_cell(name, column)
        if score >= len(names) - index:  # Each remaining column subtracts at most 1.
            break
    return score > 0 if score else None


def _score_header_cell(name: str, column: list[str]) -> int:
    """Return a positive score if `name` resembles a header, and -1 if it resembles a value."""
    values = set(column) - MISSING_MARKERS
    if not values or is_missing_number(name):
        return 0
    if name in values:
        return -1
    name_number = parse_number(name)
    if name_number is None or name_number.unit:
        sample = sorted(values)[:: 1 + len(values) // 4]
        if 2 * sum(parse_number(cell) is not None for cell in sample) > len(sample):
            return 0 if name_number else 3
        return int(2 * len(values) <= len(column))
    # Years and wavelengths are valid headers, but lie outside the range of their values.
    numbers = [number.get_value(None) for number in map(parse_number, values) if number]
    if not numbers:
        return 1
    return -1 if abs(name_number.get_value(None)) <= 3 * max(map(abs, numbers)) + 1 else 1
