"""Infer undeclared column types: numbers, dates, free text or categories."""

import re
import unicodedata
from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from coursekit._utils.messages import format_value, format_values
from coursekit.datasets._columns.dates import DATE_PATTERN, parse_with_best_formats
from coursekit.datasets._columns.grid import Grid, TextColumn, parse_floats
from coursekit.datasets._columns.numbers import (
    MISSING_MARKERS,
    SPREADSHEET_ERRORS,
    ParsedNumber,
    infer_decimal_separator,
    is_missing_number,
    match_markers,
    parse_number,
)
from coursekit.datasets._text import normalize_cell

_CATEGORICAL_HINT = "or name the column in the option categorical or drop"
_MAX_ORDINAL_LEVELS = 10
_SCALING_UNIT = re.compile(r"[$€£¥]? *(?:[%‰kKMB]|(?i:pct|bn|mn|mio))")  # 0.5 may be 50%
_NUMBER_OR_DATE_START = re.compile(r"\n(?:[^\w\n]*+|[A-Za-z]++ )\d")  # $5, or May 5, 2024


@dataclass
class InferredGrid(Grid):
    decimal: str | None = None  # from the user's option or from the first rows
    missing_markers: Collection[str] | None = None  # the user's, replacing the defaults
    defaults_to_point: bool = True  # whether an ambiguous 1.234 has a decimal point

    def get_values(self, index: int, column: TextColumn) -> list[str | None]:
        values = list(map(normalize_cell, column.values))
        markers = self._find_markers(values)
        pairs = zip(values, column.values, strict=True)
        return [None if normalized in markers else value for normalized, value in pairs]

    def _find_markers(self, values: list[str]) -> set[str]:
        if self.missing_markers is not None:
            return match_markers({"", *self.missing_markers}, values, self.decimal)
        markers = set(MISSING_MARKERS.intersection(values))
        return markers - {"-"} if "+" in values else markers

    def convert_column(self, index: int, column: TextColumn) -> Any:
        if (numbers := self._parse_plain_numbers(column.values)) is not None:
            return numbers.take(column.codes)
        values = list(map(normalize_cell, column.values))
        if markers := self._find_markers(values):
            values = ["" if value in markers else value for value in values]
        column = column.replace_values(values)
        if errors := sorted(markers & SPREADSHEET_ERRORS - {"#N/A"}):
            self._add_note(index, f"has {format_values(errors)}, read as missing")

        if _NUMBER_OR_DATE_START.search("\n" + "\n".join(values)) or not any(values):
            counts = column.count_values() * [not is_missing_number(v) for v in column.values]
            for convert in (self._convert_numbers, self._convert_dates):
                if (converted := convert(index, column, counts)) is not None:
                    return converted
        if ambiguous_markers := sorted(markers & {"NA", "-", "--", "."}):
            listed = format_values(ambiguous_markers)
            self._add_note(index, f"has {listed}, read as missing (see the option missing)")
        if _is_free_text(column):
            return pd.Series([value or None for value in column.values]).array.take(column.codes)
        if self.missing_markers is None and "None" in values:
            self._add_note(index, "has 'None', read as a category (see the option missing)")
        values = self._merge_spellings(index, column)
        return self.build_categorical(column.codes, values, sorted(set(values) - {""}))

    def _parse_plain_numbers(self, values: list[str]) -> np.ndarray | None:
        """Fast path: no thousands separator, no unit, and an unambiguous decimal separator."""
        if self.missing_markers is not None or (self.decimal != "." and "." in "".join(values)):
            return None
        if self.decimal == ",":
            values = [value.replace(",", ".") for value in values]
        return parse_floats(values, MISSING_MARKERS)

    def _convert_numbers(
        self, index: int, column: TextColumn, counts: np.ndarray
    ) -> np.ndarray | None:
        """Return floats if most cells are numbers. The other cells must then be missing."""
        numbers = [parse_number(value) for value in column.values]
        has_few_numbers = len(numbers) - numbers.count(None) <= _MAX_ORDINAL_LEVELS
        units = Counter(number.unit for number in numbers if number)
        unit = max(units, key=units.__getitem__, default="")
        if len(units.keys() - {""}) > 1 or (has_few_numbers and unit.isalpha()):
            unit = ""  # mixed units (kg and lb) or category names (4wd and 2wd)
        numbers = [number if number and number.unit in ("", unit) else None for number in numbers]
        text_codes = [code for code, number in enumerate(numbers) if counts[code] and not number]
        if text_codes:
            is_mostly_text = 2 * counts[text_codes].sum() > counts.sum()
            is_text_frequent = counts[text_codes].min() >= max(2, counts.sum() / 20)
            is_ordinal = has_few_numbers and is_text_frequent  # doors: 2, 3, 4, 5more
            if not is_mostly_text and not is_ordinal:
                cause = f"is not a number, unlike most: correct or empty it, {_CATEGORICAL_HINT}"
                raise self.make_cell_error(index, column, text_codes[0], cause)
            if not (is_mostly_text and has_few_numbers):
                example = format_value(column.values[text_codes[0]])
                self._add_note(index, f"has {example} among numbers, and is read as categories")
            return None

        if _SCALING_UNIT.fullmatch(unit):
            for code, number in enumerate(numbers):
                if number and not number.unit and number.get_value(None):
                    cause = f"lacks the {format_value(unit)} of the others, so its scale is unclear"
                    raise self.make_cell_error(index, column, code, f"{cause}: write all alike")
        if unit:
            self._add_note(index, f"is read without its unit {format_value(unit)}")
        decimal = self._resolve_decimal(index, column, numbers)
        values = [number.get_value(decimal) if number else np.nan for number in numbers]
        return np.array(values).take(column.codes)

    def _resolve_decimal(
        self, index: int, column: TextColumn, numbers: list[ParsedNumber | None]
    ) -> str | None:
        code = next((i for i, number in enumerate(numbers) if number and number.is_ambiguous), None)
        if code is None:
            return None
        if decimal := infer_decimal_separator(numbers) or self.decimal or self._table_decimal:
            return decimal
        if self.defaults_to_point and "." in column.values[code]:
            return "."
        cause = "can have a decimal or a thousands separator: set the option decimal to '.' or ','"
        raise self.make_cell_error(index, column, code, cause)

    @cached_property
    def _table_decimal(self) -> str | None:
        """The decimal separator that the values of all columns require."""
        values: list[str] = []
        for column in self.columns:
            if isinstance(column, TextColumn):
                values += column.values
            elif (np.modf(column)[0] > 0).any():
                return "."
        return infer_decimal_separator(parse_number(normalize_cell(value)) for value in values)

    def _convert_dates(
        self, index: int, column: TextColumn, counts: np.ndarray
    ) -> np.ndarray | None:
        is_date = [bool(DATE_PATTERN.fullmatch(value)) for value in column.values]
        if 2 * counts[is_date].sum() <= counts.sum():
            return None
        dates, *alternatives = parse_with_best_formats(column.values)
        if (is_invalid := np.isnat(dates) & (counts > 0)).any():
            cause = f"is not a date in the column's format: correct it, {_CATEGORICAL_HINT}"
            raise self.make_cell_error(index, column, int(is_invalid.argmax()), cause)
        for alternative in alternatives:
            if (is_ambiguous := (dates != alternative) & (counts > 0)).any():
                cause = f"can have the day or month first: write 2024-12-31, {_CATEGORICAL_HINT}"
                raise self.make_cell_error(index, column, int(is_ambiguous.argmax()), cause)
        return dates.take(column.codes)

    def _merge_spellings(self, index: int, column: TextColumn) -> list[str]:
        """Return the values, with "Yes" and "yes." replaced by a more frequent "yes"."""
        folded = unicodedata.normalize("NFKC", "\n".join(column.values)).casefold()
        keys = [key.rstrip(".") or key for key in folded.split("\n")]
        max_categories = max(_MAX_ORDINAL_LEVELS, len(column.codes) / 2)
        if len(set(keys)) == len(keys) or len(keys) > max_categories:
            return column.values
        canonical: dict[str, str] = {}
        replaced_values = []
        for code in np.argsort(-column.count_values(), kind="stable"):
            value, key = column.values[code], keys[code]
            if canonical.setdefault(key, value) == value:
                continue
            if len(key) <= 2 and key != "no":  # Aa and AA are different genotypes.
                other = format_value(canonical[key])
                cause = f"may or may not mean {other}: use one spelling, {_CATEGORICAL_HINT}"
                raise self.make_cell_error(index, column, code, cause)
            replaced_values.append(value)
        listed = format_values(replaced_values)
        self._add_note(index, f"has {listed}, read as the more common spelling")
        return [canonical[key] for key in keys]

    def _add_note(self, index: int, text: str) -> None:
        self.notes.append(f"Column {format_value(self.names[index])} {text}.")


def _is_free_text(column: TextColumn) -> bool:
    """Whether most values are distinct, with at least four words on average."""
    space_count = "".join(column.values).count(" ")
    return 2 * len(column.values) > len(column.codes) and space_count >= 3 * len(column.values)
