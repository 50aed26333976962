"""Convert a table and its labels to the arrays that the distances use."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from coursekit._utils.inputs import (
    convert_object_columns,
    convert_to_days,
    to_dataframe,
    to_mixed_table,
    validate_magnitude,
)
from coursekit._utils.labels import encode_labels, reject_continuous_target, validate_class_count
from coursekit._utils.messages import format_values
from coursekit.errors import InputError


class TypedColumns(NamedTuple):
    """A table's columns, grouped by type."""

    numbers: np.ndarray  # rows by numeric columns; NaN is missing
    categories: list[np.ndarray]  # per column, codes from 0; -1 is missing
    category_names: list[Any]


def split_columns(X: Any, categorical: Sequence[Any] | np.ndarray | None) -> TypedColumns:
    if hasattr(X, "toarray"):
        raise InputError("X is a sparse matrix: pass X.toarray().")
    table = to_mixed_table(X) if categorical is None else to_dataframe(X)
    mask = _get_categorical_mask(table, categorical)
    columns = list(table.take(np.flatnonzero(mask), axis=1).items()) if mask.any() else []
    numbers = _to_float_matrix(table.take(np.flatnonzero(~mask), axis=1) if mask.any() else table)
    categories = [_encode_categories(name, column) for name, column in columns]
    return TypedColumns(numbers, categories, [name for name, _ in columns])


def find_minority(y: Any, minority: Any, row_count: int) -> tuple[Any, np.ndarray]:
    """Return the minority class and a mask of its rows."""
    class_array, class_indices = encode_labels(y, row_count)
    validate_class_count(class_array)
    classes = class_array.tolist()
    if minority is None:
        reject_continuous_target(class_array, row_count)
        minority_index = int(np.bincount(class_indices).argmin())  # the first, on a tie
    elif np.ndim(minority) or minority not in classes:
        raise InputError(
            f"No row has the class {minority!r}: choose from {format_values(classes)}."
        )
    else:
        minority_index = classes.index(minority)
    return classes[minority_index], class_indices == minority_index


def _get_categorical_mask(table: pd.DataFrame, categorical: Any) -> np.ndarray:
    if categorical is None:
        return np.array([dtype.kind not in "iufcmM" for dtype in table.dtypes])
    selection = [categorical] if np.ndim(categorical) == 0 else list(categorical)
    if selection and all(isinstance(item, bool | np.bool_) for item in selection):
        if len(selection) != table.shape[1]:
            raise InputError(
                f"The categorical mask has {len(selection)} entries but X has {table.shape[1]} "
                "columns: give one per column."
            )
        return np.array(selection)
    for name in selection:
        if name not in table.columns:
            raise InputError(
                f"X has no column {name!r}: choose categorical from {format_values(table.columns)}."
            )
    if len(set(selection)) < len(selection):
        raise InputError("categorical names a column twice: write a mask with True and False.")
    return table.columns.isin(selection)


def _encode_categories(name: Any, column: pd.Series) -> np.ndarray:
    if isinstance(column.dtype, pd.CategoricalDtype):
        return column.array.codes.astype(np.intp)
    try:
        return pd.factorize(column)[0]
    except TypeError as error:
        raise InputError(
            f"Column {name!r} contains lists or sets: drop it, or split it."
        ) from error


def _to_float_matrix(table: pd.DataFrame) -> np.ndarray:
    if all(isinstance(dtype, np.dtype) and dtype.kind in "biuf" for dtype in table.dtypes):
        numbers = np.ascontiguousarray(table.to_numpy(), dtype=float)
    else:
        columns = convert_object_columns(table).items()
        numbers = np.column_stack([_to_float_column(name, column) for name, column in columns])
    validate_magnitude(numbers, table.columns)
    return numbers


def _to_float_column(name: Any, column: pd.Series) -> np.ndarray:
    if column.dtype.kind in "mM":
        column = convert_to_days(column)
    if column.dtype.kind == "c":
        raise InputError(f"Column {name!r} is complex: split it into two real columns.")
    try:
        return column.astype(object).where(column.notna(), np.nan).to_numpy(dtype=float)
    except (TypeError, ValueError) as error:
        raise InputError(
            f"Column {name!r} is not numeric ({error}): fix it, or name it in categorical."
        ) from error
