"""Convert and validate feature tables."""

import warnings
from decimal import Decimal
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd
from pandas.api.types import infer_dtype

from coursekit.errors import InputError

_MAX_MAGNITUDE = 1e150  # squares of larger values overflow
_KIND_DESCRIPTIONS = {"M": "dates", "m": "durations", "c": "complex"}


def to_dataframe(X: Any) -> pd.DataFrame:
    """Convert a DataFrame, an array or a list of rows to a non-empty DataFrame."""
    if not isinstance(X, pd.DataFrame):
        # NumPy would turn the numbers of a list into text if one cell is text.
        values = X if isinstance(X, np.ndarray) else np.asarray(X, dtype=object)
        if values.ndim != 2:
            raise InputError(
                f"X has the shape {values.shape}: give a table, with rows of equal length."
            )
        X = pd.DataFrame(values, copy=False)
    if 0 in X.shape:
        raise InputError(f"X has {len(X)} rows and {X.shape[1]} columns: give a table with values.")
    return X


def convert_object_columns(table: pd.DataFrame) -> pd.DataFrame:
    """Return the table with numeric or date dtypes for object columns that contain those.

    Such columns result from database queries, transposing, and replacing "?" with NaN.
    """
    indices = [
        index
        for index, dtype in enumerate(table.dtypes)
        if dtype == "object" or dtype.type is Decimal  # Arrow's decimals
    ]
    if indices:
        table = table.copy(deep=False)
    for index in indices:
        table.isetitem(index, _convert_object_column(table.iloc[:, index].astype(object)).array)
    return table


def _convert_object_column(column: pd.Series) -> pd.Series:
    non_null = column.dropna()
    inferred_type = infer_dtype(non_null)
    if inferred_type in ("date", "datetime", "datetime64"):
        return pd.to_datetime(column, utc=True)
    if inferred_type in ("timedelta", "timedelta64"):
        return pd.to_timedelta(column)
    if inferred_type in ("string", "boolean"):
        return column.infer_objects() if inferred_type == "boolean" else column
    cell_types = set(map(type, non_null.to_numpy()))
    is_numeric = [issubclass(cell_type, Real | Decimal) for cell_type in cell_types]
    if is_numeric and all(is_numeric):
        return column.where(column.notna(), np.nan).astype(float)
    if any(is_numeric):
        invalid_cell = next(cell for cell in non_null if not isinstance(cell, Real | Decimal))
        raise InputError(
            f"Column {column.name!r} has {invalid_cell!r:.40} among numbers: correct it, write "
            "NaN for a missing value, or convert the column with astype('category')."
        )
    if any(cell_type.__hash__ is None for cell_type in cell_types):
        raise InputError(f"Column {column.name!r} contains lists or sets: drop it, or split it.")
    return column


def to_mixed_table(X: Any) -> pd.DataFrame:
    """Convert `X` for a method that treats all but numbers and dates as categories."""
    table = convert_object_columns(to_dataframe(X))
    is_text = [
        dtype.kind in "OU" and not isinstance(dtype, pd.CategoricalDtype) for dtype in table.dtypes
    ]
    for name, column in table.iloc[:, is_text].items() if any(is_text) else ():
        warn_if_numeric_text(name, column.array)
    return table


def warn_if_numeric_text(name: Any, values: Any) -> None:
    """Warn about numbers stored as text, as pandas reads a column that contains one "?"."""
    sample = np.asarray(values[:: 1 + len(values) // 200], dtype=object)
    texts = {cell for cell in sample.tolist() if isinstance(cell, str)}
    if len(texts) > 10 and pd.notna(pd.to_numeric(list(texts), errors="coerce")).mean() > 0.8:
        warnings.warn(
            f"Column {name!r} has numbers as text, so they are read as categories: convert it "
            "with pandas.to_numeric(errors='coerce'), or astype('category') if they are codes.",
            stacklevel=5,
        )


def validate_numeric_table(table: pd.DataFrame, method: str) -> pd.DataFrame:
    """Return the table, or raise InputError for a column that is not numeric."""
    table = convert_object_columns(table)
    for name, dtype in table.dtypes.items():
        if dtype.kind not in "biuf":
            description = _KIND_DESCRIPTIONS.get(dtype.kind, "categorical")
            raise InputError(
                f"Column {name!r} is {description}, but {method} needs numbers: encode it first, "
                "as with OneHotEncoder or pandas.get_dummies."
            )
    return table


def validate_column_labels(estimator: Any, X: Any, *, reset: bool) -> None:
    """With `reset`, record the labels of `X` on `estimator`. Else refuse any others.

    scikit-learn compares only labels that are strings, and only if both tables have them.
    """
    labels = X.columns.tolist() if isinstance(X, pd.DataFrame) else None
    if reset:
        estimator._frame_columns = labels
    # An estimator that 0.1.0 pickled has no record.
    expected = getattr(estimator, "_frame_columns", None)
    if None not in (labels, expected) and labels != expected:
        raise InputError(
            f"The columns {labels!s:.80} differ from those given to fit: pass {expected!s:.80}."
        )


def validate_magnitude(values: np.ndarray, names: Any) -> None:
    """Raise InputError for a value that would overflow a squared distance. NaN is accepted."""
    extremes = np.fmin.reduce(values, None, initial=0), np.fmax.reduce(values, None, initial=0)
    if np.abs(extremes).max() > _MAX_MAGNITUDE:
        row, column = np.argwhere(np.abs(values) > _MAX_MAGNITUDE)[0]
        raise InputError(
            f"Column {names[column]!r} contains {values[row, column]} in row {row}: give a "
            "finite number of magnitude below 1e150."
        )


def convert_to_days(column: pd.Series) -> pd.Series:
    """Convert dates or durations to days since their minimum."""
    return (column - column.min()) / pd.Timedelta(days=1)
