"""Parse the header of an ARFF or KEEL file, and convert columns to their declared types."""

import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from coursekit._utils.messages import format_value, format_values
from coursekit.datasets._columns.dates import convert_java_format, parse_dates
from coursekit.datasets._columns.grid import Column, Grid, TextColumn, parse_floats
from coursekit.datasets._columns.numbers import MISSING_MARKERS, match_markers
from coursekit.datasets._io._arff_rows import (
    ARFF_MISSING_MARKERS,
    LITERAL_PREFIX,
    QUOTED_STRING,
    iter_content_lines,
    mark_literal,
    parse_value_list,
    read_rows,
    unquote_token,
)
from coursekit.datasets._text import MAX_COLUMNS, ParseError, Source, normalize_cell

_HEADER_START = re.compile(r"(?i)(?:\s*+%.*+)*+\s*+@(?:relation|attribute)\s")
_ATTRIBUTE = re.compile(rf"({QUOTED_STRING}|[^\s{{]++)\s*+(.*)")
_NOMINAL_TYPE = re.compile(rf"\{{((?:{QUOTED_STRING}(?=\s*+[,}}])|[^}}])*+)\}}\s*+(?:%.*)?")
_NAMED_TYPE = re.compile(
    rf"(?i)(?:(numeric|real|integer)\s*+(?:[\[(].*)?|(string|relational)"
    rf"|(date)(?:\s++({QUOTED_STRING}|[^\s%]++))?)\s*+(?:%.*)?"
)


class AttributeType(NamedTuple):
    kind: str  # numeric, nominal, string or date
    categories: tuple[str, ...] = ()
    date_format: str = "ISO8601"

    @property
    def sparse_default(self) -> str:
        """The value of an attribute that a sparse row omits. NUL stands for the Unix epoch."""
        if self.categories:
            return mark_literal(self.categories[0])
        return {"numeric": "0", "date": "\0"}.get(self.kind, "?")


@dataclass
class ArffGrid(Grid):
    types: list[AttributeType] = field(default_factory=list)
    has_declared_types = True

    def get_values(self, index: int, column: TextColumn) -> list[str | None]:
        markers = ARFF_MISSING_MARKERS
        if "<null>" in self.types[index].categories:  # KEEL's marker is a valid value in Weka.
            markers = markers - {"<null>"}
        return [
            None if value.strip() in markers else value.removeprefix(LITERAL_PREFIX)
            for value in column.values
        ]

    def make_cell_error(self, index: int, column: TextColumn, code: int, cause: str) -> ParseError:
        values = [value.removeprefix(LITERAL_PREFIX) for value in column.values]
        return super().make_cell_error(index, TextColumn(column.codes, values), code, cause)

    def convert_column(self, index: int, column: TextColumn) -> Any:
        attribute = self.types[index]
        if attribute.kind == "nominal":
            return self._convert_nominal(index, column, attribute.categories)
        if attribute.kind == "string":
            strings = [value and value.strip() for value in self.get_values(index, column)]
            return pd.Series(strings).array.take(column.codes)
        values = [value.strip() for value in column.values]
        if attribute.kind == "date":
            is_omitted = [value == attribute.sparse_default for value in values]
            dates = parse_dates(values, attribute.date_format)
            dates = np.where(is_omitted, np.datetime64(0, "us"), dates)
            is_invalid = np.isnat(dates) & [value not in ARFF_MISSING_MARKERS for value in values]
            if is_invalid.any():
                cause = "does not match the declared date format: fix it, or write ? for missing"
                raise self.make_cell_error(index, column, int(is_invalid.argmax()), cause)
            return dates.take(column.codes)
        numbers = parse_floats(values, MISSING_MARKERS)
        if numbers is None:
            code = [parse_floats([value], MISSING_MARKERS) is None for value in values].index(True)
            cause = "is not a number: correct it, or write ? for missing"
            raise self.make_cell_error(index, column, code, cause)
        return numbers.take(column.codes)

    def _convert_nominal(
        self, index: int, column: TextColumn, categories: tuple[str, ...]
    ) -> pd.Categorical:
        declared, values = set(categories), self.get_values(index, column)
        aliases = None
        for code, value in enumerate(values):
            if value is None or value in declared:
                continue
            value = normalize_cell(value)
            if value not in declared:  # KEEL declares {0, 1} and then writes 1.0.
                aliases = aliases or {normalize_cell(c).removesuffix(".0"): c for c in categories}
                value = aliases.get(value.removesuffix(".0"))
            if value is None:
                cause = f"is not among its declared values, {format_values(categories)}"
                raise self.make_cell_error(index, column, code, f"{cause}: correct or declare it")
            values[code] = value
        return self.build_categorical(column.codes, values, categories)


def is_arff(source: Source) -> bool:
    return bool(_HEADER_START.match(source.text))


def read_arff(source: Source, missing_markers: Collection[str] | None) -> ArffGrid:
    names, types, roles, first_line = _parse_header(source)
    is_numeric = [attribute.kind == "numeric" for attribute in types]
    sparse_defaults = [attribute.sparse_default for attribute in types]
    columns = read_rows(source, first_line, is_numeric, sparse_defaults)
    if missing_markers:
        columns = [_replace_markers(column, missing_markers) for column in columns]
    iter_rows = partial(iter_content_lines, source, first_line)
    grid = ArffGrid(source, names, columns, iter_rows, types=types)
    if outputs := roles.get("@output"):
        grid.target_index = names.index(outputs[-1])
    if inputs := roles.get("@input"):
        grid.excluded_names = set(names) - set(inputs)
    return grid


def _replace_markers(column: Column, missing_markers: Collection[str]) -> TextColumn:
    column = TextColumn.from_column(column)
    texts = [value.removeprefix(LITERAL_PREFIX).strip() for value in column.values]
    markers = match_markers(missing_markers, texts, ".")
    pairs = zip(texts, column.values, strict=True)
    return column.replace_values(["?" if text in markers else value for text, value in pairs])


def _parse_header(
    source: Source,
) -> tuple[list[str], list[AttributeType], dict[str, list[str]], int]:
    """Return the attribute names and types, KEEL's inputs and outputs, and the first data line."""
    names: list[str] = []
    types: list[AttributeType] = []
    roles: dict[str, list[str]] = {}
    type_cache: dict[str, AttributeType] = {}  # Wide files declare one type thousands of times.
    lines = iter_content_lines(source, 1)
    for line, text in lines:
        keyword, *arguments = text.split(None, 1)
        keyword, text = keyword.lower(), "".join(arguments)
        if keyword == "@attribute":
            if not (match := _ATTRIBUTE.fullmatch(text)):
                raise source.make_error("the name is missing: write @attribute NAME TYPE", line)
            name, type_text = normalize_cell(unquote_token(match[1])), match[2]
            if type_text.startswith("{") and "}" not in type_text:
                type_text = " ".join([type_text, *_iter_until_closing_brace(lines)])
            if type_text not in type_cache:
                type_cache[type_text] = _parse_type(source, line, name, type_text)
            names.append(name)
            types.append(type_cache[type_text])
            if len(names) > MAX_COLUMNS:
                source.check_size(1, len(names))
        elif (role := keyword.removesuffix("s")) in ("@input", "@output"):
            roles[role] = parse_value_list(text)
            if unknown_names := sorted(set(roles[role]) - set(names)):
                if role == "@output":
                    cause = f"{format_values(unknown_names)} is not an attribute: correct it"
                    raise source.make_error(cause, line)
                del roles[role]  # A misspelled input must not cause its column to be dropped.
        elif keyword == "@data":
            if not names:
                raise source.make_error("no @attribute precedes @data: declare the columns", line)
            if text and not text.startswith("%"):
                raise source.make_error("text follows @data: start the rows on the next line", line)
            return names, types, roles, line + 1
        elif keyword != "@relation" and not keyword.startswith("#"):
            cause = f"{format_value(keyword)} is not @attribute or @data"
            raise source.make_error(f"{cause}: correct it, or add the @data line", line)
    cause = "the file ends before its @data line: is it truncated?"
    raise source.make_error(cause, source.line_count)


def _iter_until_closing_brace(lines: Iterator[tuple[int, str]]) -> Iterator[str]:
    for _, text in lines:
        if text.startswith("@"):
            return
        yield text
        if "}" in text:
            return


def _parse_type(source: Source, line: int, name: str, text: str) -> AttributeType:
    if match := _NOMINAL_TYPE.fullmatch(text):
        return AttributeType("nominal", tuple(dict.fromkeys(parse_value_list(match[1]))))
    if not (match := _NAMED_TYPE.fullmatch(text)):
        raise source.make_error(
            f"the type of {format_value(name)}, {format_value(text)}, is not numeric, string, date "
            "or {values}: correct it, and put quotes around a name with spaces",
            line,
        )
    kind = "numeric" if match[1] else (match[2] or match[3]).lower()
    if kind == "relational":
        cause = f"{format_value(name)} has the unsupported type relational: flatten it in Weka"
        raise source.make_error(cause, line)
    date_format = convert_java_format(unquote_token(match[4])) if match[4] else "ISO8601"
    if not date_format:
        cause = f"the date format {format_value(match[4])} is not supported: use yyyy-MM-dd"
        raise source.make_error(cause, line)
    return AttributeType(kind, date_format=date_format)
