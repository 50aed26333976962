"""The columns of a parsed file, before type conversion."""

from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass, field
from itertools import islice
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from coursekit._utils.messages import format_value
from coursekit.datasets._text import ParseError, Source


class TextColumn(NamedTuple):
    """A dictionary-encoded column: row i contains ``values[codes[i]]``.

    Each distinct value is normalized, validated and converted once, however often it occurs.
    """

    codes: np.ndarray
    values: list[str]

    @classmethod
    def from_column(cls, column: "Column") -> "TextColumn":
        if isinstance(column, TextColumn):
            return column
        codes, values = pd.factorize(column, use_na_sentinel=False)
        if values.dtype == object:
            return cls(codes, values.tolist())
        return cls(codes, ["?" if x != x else repr(x).removesuffix(".0") for x in values.tolist()])

    def count_values(self) -> np.ndarray:
        return np.bincount(self.codes, minlength=len(self.values))

    def replace_values(self, values: list[str]) -> "TextColumn":
        """Return the column with new `values`. Those that are equal get one code."""
        if len(set(values)) == len(values):
            return TextColumn(self.codes, values)
        merged = TextColumn.from_column(np.array(values, dtype=object))
        return TextColumn(merged.codes[self.codes], merged.values)

    def take(self, rows: np.ndarray | slice) -> "TextColumn":
        """Select rows, like `numpy.ndarray.take`, and drop unused values."""
        codes, used_codes = pd.factorize(self.codes[rows])
        return TextColumn(codes, [self.values[code] for code in used_codes.tolist()])


Column = TextColumn | np.ndarray  # An array contains floats that the parser already converted.


@dataclass
class Grid:
    """The columns of a file. A subclass per format defines missing values and conversion."""

    source: Source
    names: list[str]
    columns: list[Column]
    iter_rows: Callable[[], Iterable[tuple[int, Any]]]  # line and content; slow, for messages only
    notes: list[str] = field(default_factory=list)
    target_index: int = -1
    excluded_names: Collection[str] = ()  # columns that the file does not declare as inputs
    selected_rows: np.ndarray | None = None  # original row indices, after `select_rows`
    _dtype_cache: dict[tuple[str, ...], pd.CategoricalDtype] = field(default_factory=dict)
    has_declared_types = False

    def get_values(self, index: int, column: TextColumn) -> list[str | None]:
        """Return ``column.values``, with None for a missing value."""
        raise NotImplementedError

    def convert_column(self, index: int, column: TextColumn) -> Any:
        """Return the column as an array of its declared or inferred type."""
        raise NotImplementedError

    def convert_to_categorical(self, index: int, column: TextColumn) -> pd.Categorical:
        """Return the column with each value as a category, regardless of its type."""
        values = [value and value.strip() for value in self.get_values(index, column)]
        categories = sorted({value for value in values if value is not None})
        return self.build_categorical(column.codes, values, categories)

    def build_categorical(
        self, codes: np.ndarray, values: Sequence[str | None], categories: Sequence[str]
    ) -> pd.Categorical:
        """Return ``values[codes]``. A value that is not in `categories` is missing."""
        key = tuple(categories)
        if key not in self._dtype_cache:  # Construction is slow, and wide tables repeat dtypes.
            self._dtype_cache[key] = pd.CategoricalDtype(list(categories))
        category_codes: dict[str | None, int] = {name: i for i, name in enumerate(categories)}
        code_type = np.int8 if len(categories) < 127 else np.int32
        codes = np.array([category_codes.get(value, -1) for value in values], code_type).take(codes)
        return pd.Categorical.from_codes(codes, dtype=self._dtype_cache[key], validate=False)

    def select_rows(self, rows: np.ndarray) -> None:
        self.selected_rows = rows
        self.columns = [column.take(rows) for column in self.columns]

    def get_line_number(self, row: int) -> int | None:
        original_row = row if self.selected_rows is None else self.selected_rows[row]
        line_numbers = (line for line, _ in self.iter_rows())
        return next(islice(line_numbers, int(original_row), None), None)

    def make_cell_error(self, index: int, column: TextColumn, code: int, cause: str) -> ParseError:
        """Return an error about the first cell that contains ``column.values[code]``."""
        line = self.get_line_number(int(np.argmax(column.codes == code)))
        value, name = format_value(column.values[code].strip()), format_value(self.names[index])
        return self.source.make_error(f"{value} in column {name} {cause}", line)


def parse_floats(values: list[str], missing_markers: Collection[str]) -> np.ndarray | None:
    """Return the values as floats, or None unless each is a float literal or a missing marker."""
    try:
        numbers = np.array(["nan" if text in missing_markers else text for text in values], float)
    except ValueError:
        return None
    return None if "_" in "".join(values) else numbers  # Python parses 1_2 as 12.
