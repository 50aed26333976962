"""Split regular rows into columns with the parsers of NumPy and pandas.

A single ``pandas.read_csv`` call is 25 to 50% slower on most tables of the benchmark.
"""

import io
from collections.abc import Collection
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd

from coursekit._utils.parallel import get_cpu_count, map_in_threads
from coursekit.datasets._columns.grid import Column, TextColumn

MAX_NUMPY_ROWS = 500  # NumPy is faster per call and per column, and pandas per row.
MIN_CHUNK_CHARACTERS = 2**19
_NUMERIC, _SHORT_TEXT, _LONG_TEXT = "numeric", "S16", "object"
_Span = tuple[int, int]


def split_columns(
    text: str,
    separator: str,
    is_numeric: list[bool],
    row_count: int,
    *,
    start: int = 0,
    missing_markers: Collection[str] = (),
    quote: str = '"',
    decimal: str = ".",
) -> list[Column] | None:
    """Return the columns of ``text[start:]``, or None if its rows are irregular.

    `is_numeric` predicts which columns contain only numbers and `missing_markers`.
    """
    # pandas has a fixed cost per column and chunk, so there are few, large chunks.
    characters_per_cpu = min(len(text) // get_cpu_count() + 1, 16 * MIN_CHUNK_CHARACTERS)
    chunk_size = max(characters_per_cpu, MIN_CHUNK_CHARACTERS * (1 + len(is_numeric) // 20))
    spans = _find_chunks(text, start, chunk_size)
    if not spans:
        return None
    is_padded = quote in text and f" {quote}" in text
    try:
        if row_count <= MAX_NUMPY_ROWS and not is_padded:
            if decimal != "." or missing_markers:
                is_numeric = [False] * len(is_numeric)
            columns = _parse_with_numpy(text[start:], separator, is_numeric, quote)
        else:
            head = text[start : start + 5000]
            columns = _parse_with_pandas(
                text,
                spans,
                _predict_dtypes(head, separator, is_numeric),
                ["", "?", *missing_markers],
                sep=separator,
                quotechar=quote,
                decimal=decimal,
                # This option slows pandas by a quarter, and cells are stripped later anyway.
                skipinitialspace=is_padded or separator == " " or f"{separator} " in head,
            )
    except ValueError:
        return None
    texts = ("".join(column.values) for column in columns if isinstance(column, TextColumn))
    return None if quote in text and any("\n" in joined for joined in texts) else columns


def may_have_short_rows(columns: list[Column]) -> bool:
    """Whether the last column has an empty cell, which is how pandas pads a short row."""
    last_column = columns[-1]
    if isinstance(last_column, TextColumn):
        return not all(map(str.strip, last_column.values))
    return bool(np.isnan(last_column).any())


def _parse_with_numpy(
    text: str, separator: str, is_numeric: list[bool], quote: str
) -> list[Column]:
    def load_text(dtype: Any, ndmin: Any) -> np.ndarray:
        return np.loadtxt(io.StringIO(text), dtype, None, separator, quotechar=quote, ndmin=ndmin)

    if any(is_numeric):
        fields = [(str(i), float if numeric else object) for i, numeric in enumerate(is_numeric)]
        try:
            table = load_text(fields, 1)
            return [
                table[name] if dtype is float else TextColumn.from_column(table[name])
                for name, dtype in fields
            ]
        except ValueError:
            pass  # A cell is not a float literal: parse all columns as text.
    table = load_text(object, 2)
    if table.shape[1] != len(is_numeric):
        raise ValueError
    return [TextColumn.from_column(column) for column in table.T]


def _predict_dtypes(head: str, separator: str, is_numeric: list[bool]) -> list[str]:
    """Short text is parsed as bytes. Detecting long text in the first rows saves a second pass."""
    rows = (line.split(separator) for line in head.split("\n", 10)[:10])
    long_indices = {index for row in rows for index, cell in enumerate(row) if len(cell) > 15}
    return [
        _NUMERIC if numeric else _LONG_TEXT if index in long_indices else _SHORT_TEXT
        for index, numeric in enumerate(is_numeric)
    ]


def _parse_with_pandas(
    text: str, spans: list[_Span], dtypes: list[str], missing_markers: list[str], **dialect: Any
) -> list[Column]:
    """Parse the chunks in threads. A column with a mispredicted dtype is parsed again as text."""

    def parse_chunk(span: _Span) -> list[np.ndarray]:
        frame = pd.read_csv(
            io.BytesIO(text[span[0] : span[1]].encode(errors="replace")),
            header=None,
            dtype={i: dtype for i, dtype in enumerate(dtypes) if dtype != _NUMERIC},
            na_values={i: missing_markers for i, dtype in enumerate(dtypes) if dtype == _NUMERIC},
            keep_default_na=False,
            low_memory=False,
            **dialect,
        )
        if frame.shape[1] != len(dtypes):
            raise ValueError
        return [column.to_numpy() for _, column in frame.items()]

    chunks = dict(enumerate(zip(*map_in_threads(parse_chunk, spans), strict=True)))

    def join_column(index: int) -> Column | None:
        return _join_chunks(chunks.pop(index), dtypes[index])

    results = list(map_in_threads(join_column, range(len(dtypes)), use_threads=len(spans) > 1))
    columns = [column for column in results if column is not None]
    if len(columns) < len(dtypes):
        dtypes = [_LONG_TEXT if results[i] is None else dtype for i, dtype in enumerate(dtypes)]
        return _parse_with_pandas(text, spans, dtypes, missing_markers, **dialect)
    return columns


def _join_chunks(chunks: tuple[np.ndarray, ...], dtype: str) -> Column | None:
    """Return the concatenated column, or None if a value does not fit `dtype`."""
    if dtype == _NUMERIC:
        is_valid = all(chunk.dtype.kind in "iuf" for chunk in chunks)
        return np.concatenate(chunks, dtype=float) if is_valid else None
    if dtype == _LONG_TEXT:
        return TextColumn.from_column(np.concatenate(chunks))
    # Sixteen bytes are two integers, which hash much faster than Python strings and need no GIL.
    cells = np.concatenate(chunks, dtype=_SHORT_TEXT, casting="unsafe")
    low_words, high_words = cells.view("<u8").reshape(-1, 2).T
    codes, uniques = pd.factorize(low_words, size_hint=64)
    values = uniques.view("S8")
    if max_high_word := int(high_words.max()):
        if max_high_word >> 56:  # The last byte is used, so the value may be truncated.
            return None
        codes, uniques = pd.factorize(pd.factorize(high_words)[0] * len(uniques) + codes)
        values = np.empty(len(uniques), _SHORT_TEXT)
        values[codes] = cells
    return TextColumn(codes.astype(np.int32), [value.decode() for value in values.tolist()])


def _find_chunks(text: str, start: int, chunk_size: int) -> list[_Span]:
    """Return non-blank spans of complete lines, each of about `chunk_size` characters."""
    length = len(text) - start
    step = length // (length // chunk_size + 1) + 1
    ends = (text.find("\n", offset) + 1 for offset in range(start + step, len(text), step))
    spans = pairwise(sorted({start, *ends, len(text)}))
    return [(low, high) for low, high in spans if not text[low].isspace() or text[low:high].strip()]
