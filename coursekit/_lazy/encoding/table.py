"""Validate a user's table and labels, and infer the type of each column."""

from __future__ import annotations

import datetime
import numbers
import sys
from collections.abc import Hashable, Iterable, Mapping
from dataclasses import dataclass
from decimal import Decimal
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.utils.validation import validate_data

from coursekit._lazy.encoding.parts import UNSPACED_CHARACTER
from coursekit._utils.inputs import validate_column_labels, warn_if_numeric_text
from coursekit._utils.labels import encode_classifier_labels
from coursekit.errors import InputError


class CellTypeError(InputError, TypeError):
    """A cell holds a value of an unsupported type."""


class MixedTableMixin:
    """Tells scikit-learn that missing values and sparse matrices are accepted."""

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()  # type: ignore[misc]
        tags.input_tags.allow_nan = tags.input_tags.sparse = True
        return tags


@dataclass(frozen=True)
class Column:
    """A named column: a NumPy or pandas array."""

    name: str
    values: Any

    @classmethod
    def from_series(cls, name: str, series: pd.Series) -> Column:
        return cls(name, series.values if isinstance(series.dtype, np.dtype) else series.array)

    def to_list(self) -> list[Any]:
        """The values, with None for each missing one."""
        values = np.array(self.values, dtype=object)
        values[pd.isna(values)] = None
        return values.tolist()

    def find_value_types(self) -> dict[str, Any]:
        """The value types in the column, each with an example."""
        return get_type_examples(reversed(self.to_list()))

    def infer_kind(self) -> str:
        """What the column holds: number, date, category, set, text, graph or pattern."""
        dtype = self.values.dtype
        if isinstance(dtype, pd.CategoricalDtype) or dtype.kind == "b":
            return "category"
        if dtype.kind in "iufm":
            return "number"
        if dtype.kind == "M":
            return "date"
        value_types = self.find_value_types()
        if "other" in value_types:
            raise CellTypeError(
                f"Column {self.name!r} holds a {type(value_types['other']).__name__}: each value "
                "of the argument must be a string, a number, a date, a set, a graph or a pattern."
            )
        if len(value_types) > 1:
            examples_text = " and ".join(
                f"{value_type} ({cell!r:.40})" for value_type, cell in value_types.items()
            )
            raise InputError(
                f"Column {self.name!r} has mixed types, {examples_text}: give all its values "
                "one type, with None or NaN for a missing one."
            )
        value_type = next(iter(value_types), "Boolean")
        if value_type == "Boolean" or (value_type == "text" and not self._is_free_text()):
            return "category"
        return value_type

    def infer_default_kind(self) -> str:
        """`infer_kind`, with a warning for numbers stored as text."""
        kind = self.infer_kind()
        if kind == "category" and not isinstance(self.values, pd.Categorical):
            warn_if_numeric_text(self.name, self.values)
        return kind

    def _is_free_text(self) -> bool:
        """Category names are short and repeat. Anything else is free text."""
        texts = [cell for cell in self.to_list() if cell is not None]
        distinct = set(texts)
        word_count = sum(len(text.split()) for text in distinct)
        # In a script without spaces, about four characters make a further word.
        word_count += sum(len(UNSPACED_CHARACTER.findall(text)) // 4 for text in distinct)
        mean_word_count = word_count / len(distinct)
        return mean_word_count >= 3 or (mean_word_count > 1 and 2 * len(distinct) > len(texts))

    def build_value_error(self, cell: object, expected: str) -> InputError:
        """The error for a cell of the wrong type."""
        return InputError(
            f"Column {self.name!r} must hold {expected}, but has {cell!r:.60}: correct that value, "
            "or choose another type for the column."
        )


def get_value_type(cell: object) -> str:
    """The type of one value, such as "text" or "number"."""
    networkx = sys.modules.get("networkx")  # a graph cannot exist unless it is imported
    if isinstance(cell, str):
        return "text"
    if isinstance(cell, bool | np.bool_):
        return "Boolean"
    if isinstance(cell, numbers.Real | Decimal):
        return "number"
    if isinstance(cell, datetime.date | np.datetime64):
        return "date"
    if isinstance(cell, set | frozenset | list | tuple | np.ndarray):
        return "set"
    if networkx and isinstance(cell, networkx.Graph):
        return "graph"
    if hasattr(cell, "is_anything"):
        return "pattern"
    return "category" if isinstance(cell, Hashable) and not isinstance(cell, complex) else "other"


def get_type_examples(cells: Iterable[Any]) -> dict[str, Any]:
    """For each value type among `cells`, one cell that has it."""
    examples = {type(cell): cell for cell in cells if cell is not None}
    return {get_value_type(cell): cell for cell in examples.values()}


def validate_table(X: Any) -> Any:
    """A DataFrame, 2-D array or sparse matrix with at least one row and one column."""
    if not isinstance(X, pd.DataFrame | np.ndarray) and not sparse.issparse(X):
        # NumPy would turn the numbers of a list into text if one cell is text.
        X = np.array(X, dtype=object) if isinstance(X, list | tuple) else np.asarray(X)
    if X.shape[:1] == (0,):
        raise InputError("X has no rows: pass a table with at least one.")
    if X.ndim != 2:
        raise InputError(
            f"X must be a table with rows of equal length, but has the shape {X.shape}. Reshape "
            "your data: one row is X.iloc[[i]] or X[[i]], and one column X[[name]]."
        )
    if X.shape[1] == 0:
        raise InputError(
            f"X has no columns: 0 feature(s) (shape={X.shape}) while a minimum of 1 is required."
        )
    if not isinstance(X, pd.DataFrame) and X.dtype.kind == "c":
        raise InputError("Complex data not supported: pass real and imaginary parts as columns.")
    return np.asarray(X) if isinstance(X, np.matrix) else X


def validate_estimator_input(estimator: Any, X: Any, *, reset: bool) -> Any:
    """`X` as a table. With `reset`, record its columns on `estimator`; else compare them."""
    X = validate_table(X)
    names = X.columns.tolist() if isinstance(X, pd.DataFrame) else None
    if reset:
        if names is not None and len(set(names)) < len(names):
            duplicate = X.columns[X.columns.duplicated()][0]
            raise InputError(f"X has two columns called {duplicate!r}: rename or drop one.")
    elif names == estimator._frame_columns and X.shape[1] == estimator.n_features_in_:
        return X  # scikit-learn's check would take longer than classifying a row
    try:
        validate_data(estimator, X, reset=reset, skip_check_array=True)
    except ValueError as error:
        raise InputError(f"The columns differ from those given to fit. {error}") from None
    validate_column_labels(estimator, X, reset=reset)
    return X


def get_column_names(X: Any) -> list[str]:
    """A DataFrame's names, or scikit-learn's x0, x1, ..."""
    if isinstance(X, pd.DataFrame) and not pd.api.types.is_integer_dtype(X.columns):
        return [str(name) for name in X.columns]
    return [f"x{index}" for index in range(X.shape[1])]


def split_columns(X: Any, names: list[str] | None = None) -> list[Column]:
    names = names or get_column_names(X)
    if isinstance(X, pd.DataFrame):
        pairs = zip(names, X.items(), strict=True)
        return [Column.from_series(name, series) for name, (_, series) in pairs]
    X = X.toarray() if sparse.issparse(X) else X
    return [Column(name, values) for name, values in zip(names, X.T, strict=True)]


def select_rows(X: Any, selection: slice | np.ndarray) -> Any:
    """Some rows of a table, by position."""
    if isinstance(X, pd.DataFrame):
        return X.iloc[selection]
    return X.tocsr()[selection] if sparse.issparse(X) else X[selection]


def expand_column_option(choice: Any, X: Any, option: str) -> list[Any]:
    """One entry per column, from one value for all or a mapping from names or positions."""
    if not isinstance(choice, Mapping):
        return [choice] * X.shape[1]
    labels = X.columns if isinstance(X, pd.DataFrame) else get_column_names(X)
    index = {i: i for i in range(X.shape[1])} | {name: i for i, name in enumerate(labels)}
    entries = [None] * X.shape[1]
    for name, entry in choice.items():
        if name not in index:
            raise InputError(f"{option} names the column {name!r}, which X lacks: correct it.")
        entries[index[name]] = entry
    return entries


def validate_labels(y: Any, n_rows: int) -> np.ndarray:
    """The class of each row."""
    classes, codes = encode_classifier_labels(y, n_rows)
    return classes[codes]


def to_single_row(x: Any, names: list[Any] | None, width: int) -> Any:
    """A Series, dict or list as a table with one row."""
    if isinstance(x, pd.Series | Mapping):
        cells = dict(x.items())
        order = names if names and set(names) == set(cells) else list(cells)
        x = pd.DataFrame([[cells[name] for name in order]], columns=order, dtype=object)
    elif not isinstance(x, pd.DataFrame) and not sparse.issparse(x):
        if isinstance(x, list) and len(x) == 1 < width and isinstance(x[0], list):
            x = x[0]
        x = np.atleast_2d(x if isinstance(x, np.ndarray) else np.fromiter(x, object))
        if names and x.shape[1] == len(names):
            x = pd.DataFrame(x, columns=names)
    if x.shape[0] != 1:
        raise InputError(f"explain takes one row, but got {x.shape[0]}: pass X.iloc[i].")
    return x
