"""Detect identifier columns, which leak the class.

A row number often correlates with the class, because files are sorted. A code that is unique to
each row determines the class for any method that learns from categories.
"""

import re
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

MIN_SAMPLE_SIZE = 20  # In fewer rows, all values can differ by chance.
_IDENTIFIER_NAME = re.compile(
    r"(?i:|#|n[or]\.?|index|row|key|name|[gu]uid|identifier|rownames|unnamed: \d+|ids?[\W_].*"
    r"|(.*[\W_])?id|(case|code|record|row|sample.code|sample|serial)[\W_]*(n[or]\.?|number))"
    r"|.*[a-z](Id|ID)"
)


class Exclusion(NamedTuple):
    """Evidence that a column is not a feature."""

    reason: str
    is_certain: bool


def is_identifier_name(name: str) -> bool:
    return len(name) < 100 and bool(_IDENTIFIER_NAME.fullmatch(name))


def detect_identifier(name: str, column: Any, is_first: bool) -> Exclusion | None:
    row_count, is_array = len(column), isinstance(column, np.ndarray)
    if is_array and column.dtype.kind != "f":
        return None
    if is_identifier_name(name):
        unique_count = pd.Series(column).nunique()
        is_discrete = not is_array or not np.any(np.modf(column)[0] > 0)
        if is_discrete and row_count > 2 and unique_count > 0.9 * row_count:
            return Exclusion("is an id", is_certain=True)
        if is_discrete and unique_count > MIN_SAMPLE_SIZE:
            return Exclusion("is named like an id", is_certain=False)
    if row_count < MIN_SAMPLE_SIZE:
        return None
    if isinstance(column, pd.Categorical) and len(column.categories) > row_count / 2:
        if (unique_count := len(column.unique())) > row_count / 2:
            reason = f"has {unique_count:,} distinct values in {row_count:,} rows"
            return Exclusion(reason, is_certain=unique_count > 0.9 * row_count)
    elif is_array and (is_first or column[-1] - column[0] == row_count - 1):
        return _detect_row_numbers(column)
    return None


def _detect_row_numbers(column: np.ndarray) -> Exclusion | None:
    row_count = len(column)
    if not column[0].is_integer() or len(set(column[:MIN_SAMPLE_SIZE])) < MIN_SAMPLE_SIZE:
        return None
    if np.all(column == np.round(column)) and len(pd.unique(column)) == row_count:
        is_year = 1000 < column.min() < 2100 - row_count
        if np.ptp(column) == row_count - 1 and not is_year:
            return Exclusion("contains row numbers", is_certain=True)
        if row_count >= 100 or np.all(np.diff(column) > 0):
            return Exclusion("has a unique integer in each row", is_certain=False)
    return None
