"""Encode any table as the numeric matrix without missing values that VDBC requires."""

from typing import Any

import numpy as np
import pandas as pd

from coursekit._utils.inputs import convert_to_days, to_mixed_table, validate_magnitude
from coursekit._utils.messages import format_value, format_values
from coursekit.errors import InputError

_MAX_CATEGORIES = 100  # one-hot columns per categorical column
_MAX_CELLS = 250_000_000  # 2 GB


class EncodedTable:
    """A table with dates as days and one-hot categories. `notes` lists the conversions."""

    def __init__(self, X: Any) -> None:
        table = to_mixed_table(X.toarray() if hasattr(X, "toarray") else X)
        is_number = np.array([dtype.kind in "biuf" for dtype in table.dtypes])
        is_date = np.array([dtype.kind in "mM" for dtype in table.dtypes])
        numeric_table, dates = table.iloc[:, is_number], table.iloc[:, is_date]
        day_counts = (convert_to_days(column) for _, column in dates.items())
        numbers = np.column_stack([numeric_table.to_numpy(float, na_value=np.nan), *day_counts])
        names = [*numeric_table.columns, *dates.columns]
        self.is_missing = np.isnan(numbers)
        validate_magnitude(numbers, names)

        categories = table.iloc[:, ~is_number & ~is_date]
        codes = [_encode_by_frequency(column) for _, column in categories.items()]
        widths = [min(int(column.max()) + 1, _MAX_CATEGORIES) for column in codes]
        self.names, self.numeric_count = names, len(names)
        column_count = self.numeric_count + sum(widths)
        if len(table) * column_count > _MAX_CELLS:
            raise InputError(
                f"Encoded, the table has {len(table):,} rows by {column_count:,} "
                f"columns, over the limit of {_MAX_CELLS:,} cells: drop rows or columns."
            )
        self.values = np.zeros((len(table), column_count))
        self.values[:, : self.numeric_count] = numbers
        for column, start in zip(codes, np.cumsum([self.numeric_count, *widths]), strict=False):
            rows = np.flatnonzero(column < _MAX_CATEGORIES)
            self.values[rows, start + column[rows]] = 1

        truncated_names = categories.columns[[column.max() >= _MAX_CATEGORIES for column in codes]]
        incomplete_names = [names[index] for index in np.flatnonzero(self.is_missing.any(axis=0))]
        changes = {
            "One 0/1 column per category, with missing as a category": categories.columns,
            f"Only the {_MAX_CATEGORIES} most frequent categories get a column": truncated_names,
            "Dates are converted to days": dates.columns,
            "Missing numbers are imputed with the median of the training rows": incomplete_names,
        }
        self.notes = tuple(
            f"{description}: {format_values(affected_names)}."
            for description, affected_names in changes.items()
            if len(affected_names)
        )

    def check_dominant_column(self) -> tuple[str, ...]:
        """Return a note if one column has over 90% of the variance, and so of a distance."""
        sample = self.values[:: 1 + len(self.values) // 1000]
        variances = np.ma.masked_invalid(sample).var(axis=0).filled(0)
        index = int(variances.argmax())
        is_dominant = np.count_nonzero(variances) > 1 and variances[index] > 0.9 * variances.sum()
        if index >= self.numeric_count or not is_dominant:
            return ()
        name = format_value(self.names[index])
        return (f"Column {name} dominates the distances (see the option scale).",)

    def split_train_test(
        self, train: np.ndarray, test: np.ndarray, scale: bool
    ) -> tuple[np.ndarray, np.ndarray]:
        """Return both parts, imputed and scaled with statistics of the training rows only."""
        parts = self.values[train], self.values[test]
        for column in np.flatnonzero(self.is_missing.any(axis=0)):
            known = parts[0][~self.is_missing[train, column], column]
            median = np.median(known) if len(known) else 0.0
            for part, rows in zip(parts, (train, test), strict=True):
                part[self.is_missing[rows, column], column] = median
        if scale:
            numbers = parts[0][:, : self.numeric_count]
            mean = numbers.mean(axis=0)
            deviation = np.where(np.ptp(numbers, axis=0) > 0, numbers.std(axis=0), 1)
            for part in parts:
                part[:, : self.numeric_count] -= mean
                part[:, : self.numeric_count] /= deviation
        return parts


def _encode_by_frequency(column: pd.Series) -> np.ndarray:
    """Return codes in descending order of frequency, starting at 0."""
    codes = pd.factorize(column, use_na_sentinel=False)[0]
    return np.argsort(np.argsort(-np.bincount(codes), kind="stable"))[codes]
