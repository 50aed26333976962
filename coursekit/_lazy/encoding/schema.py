"""Encode a table as rows, and format a hypothesis with the table's column names and values."""

from array import array
from collections import defaultdict
from collections.abc import Hashable, Sequence
from copy import copy
from functools import partial
from itertools import filterfalse
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from coursekit._lazy.arrays import concatenate_ranges, interleave_row_lists
from coursekit._lazy.encoding.coders import (
    CategoryCoder,
    ItemCoder,
    NumberCoder,
    PatternCoder,
    ThresholdCoder,
)
from coursekit._lazy.encoding.table import Column, split_columns
from coursekit._lazy.rows import Hypothesis, Rows
from coursekit.errors import InputError

MAX_CELLS = 500_000_000  # attributes summed over rows: 2 GB


class Schema:
    """The coder of each column, and the binary attributes seen so far.

    An attribute keeps its id permanently, so that new rows never change earlier ones.
    """

    def __init__(self, coders: Sequence[Any]) -> None:
        self.names, self.coders = [coder.column for coder in coders], coders
        self.keys: list[Hashable] = []
        self.attribute_columns = array("i")
        self.number_columns = [j for j, coder in enumerate(coders) if type(coder) is NumberCoder]
        self.object_columns = [j for j, coder in enumerate(coders) if type(coder) is PatternCoder]
        self.code_columns = {
            j
            for j, coder in enumerate(coders)
            if type(coder) is CategoryCoder or getattr(coder, "binned", False)
        }
        self._has_threshold_ids = False

    @property
    def n_attributes(self) -> int:
        return len(self.attribute_columns)

    def _allocate_id(self, column: int, key: Hashable) -> int:
        self.keys.append(key)
        self.attribute_columns.append(column)
        return len(self.keys) - 1

    def encode_table(self, X: Any, *, learn: bool) -> Rows:
        """Encode a table. With `learn`, an unseen value becomes a new attribute."""
        row_count = X.shape[0]
        numbers, objects, row_lists = [], [], []
        runs: dict[int, tuple[np.ndarray, np.ndarray]] = {}
        columns = split_columns(X, self.names)
        for j, (coder, column) in enumerate(zip(self.coders, columns, strict=True)):
            allocate_id = partial(self._allocate_id, j) if learn else None
            if isinstance(coder, CategoryCoder):
                codes = coder.encode_categories(column, allocate_id)
                runs[j] = codes, codes >= 0
            elif isinstance(coder, ThresholdCoder):
                if not self._has_threshold_ids:
                    coder.first_id = self.n_attributes
                    for key in coder.list_attribute_keys():
                        self._allocate_id(j, key)
                runs[j] = coder.encode_runs(column)
            elif isinstance(coder, NumberCoder):
                numbers.append(coder.encode_numbers(column))
            elif isinstance(coder, ItemCoder):
                row_lists.append(coder.encode_lists(column, allocate_id))
            else:
                objects.append(np.fromiter(coder.encode_patterns(column), object, row_count))
        self._has_threshold_ids = True
        first, count = (
            _stack_columns([run[i] for run in runs.values()], row_count, np.int32) for i in (0, 1)
        )
        if count.sum() > MAX_CELLS:
            raise InputError(
                f"Scaling would give the rows over {MAX_CELLS:,} attributes in all: lower n_bins, "
                "or use PatternClassifier, which needs no scaling."
            )
        is_code = [j in self.code_columns for j in runs]
        codes = np.ascontiguousarray(np.where(count, first, -1)[:, is_code])
        run_lists = count.sum(axis=1), concatenate_ranges(first, count)
        starts, ids = interleave_row_lists([run_lists, *row_lists])
        number_matrix = _stack_columns(numbers, row_count, float)
        return Rows(number_matrix, codes, starts, ids, _stack_columns(objects, row_count, object))

    def get_attribute_names(self, names: list[str] | None = None) -> list[str]:
        """The name of each attribute, with the columns called `names` if given."""
        coders = [copy(coder) for coder in self.coders]
        for coder, name in zip(coders, names or self.names, strict=True):
            coder.column = name
        return [
            coders[j].format_attribute(key)
            for j, key in zip(self.attribute_columns, self.keys, strict=True)
        ]

    def format_conditions(self, hypothesis: Hypothesis) -> list[str]:
        """The conditions of a hypothesis, in the order of the columns."""
        present = self._group_keys_by_column(hypothesis.attributes)
        absent = self._group_keys_by_column(hypothesis.absent)
        conditions = {j: self.coders[j].format_conditions(keys) for j, keys in present.items()}
        for j, keys in absent.items():
            conditions.setdefault(j, []).extend(self.coders[j].format_negations(keys, present[j]))
        for index, bounds in hypothesis.intervals.items():
            j = self.number_columns[index]
            conditions[j] = [self.coders[j].format_interval(*bounds)]
        for index in hypothesis.missing:
            j = self.number_columns[index]
            conditions[j] = [f"{self.names[j]} missing"]
        for index, pattern in hypothesis.objects.items():
            j = self.object_columns[index]
            conditions[j] = [self.coders[j].format_attribute(pattern)]
        return [condition for j in sorted(conditions) for condition in conditions[j]]

    def _group_keys_by_column(self, attributes: Sequence[int]) -> dict[int, list[Hashable]]:
        keys = defaultdict(list)
        for attribute in attributes:
            keys[self.attribute_columns[attribute]].append(self.keys[attribute])
        return keys


class MatrixSchema(Schema):
    """A Boolean matrix: each column is an attribute already."""

    def __init__(self, names: list[str]) -> None:
        super().__init__([])
        self.names = names
        self.attribute_columns = array("i", range(len(names)))

    def encode_table(self, X: Any, *, learn: bool) -> Rows:
        matrix = to_boolean_matrix(X)
        if matrix is None:
            invalid_column = next(filterfalse(_is_boolean, split_columns(X, self.names))).name
            raise InputError(
                f"Column {invalid_column!r} was Boolean in fit, but now has other values: "
                "correct them, or pass binarizer=Binarizer() to have the table scaled."
            )
        row_count, width = matrix.shape
        if sparse.issparse(matrix):
            starts, ids = matrix.indptr.astype(np.int64), matrix.indices.astype(np.int32)
        else:
            starts = np.concatenate([[0], matrix.sum(axis=1).cumsum()])
            ids = np.broadcast_to(np.arange(width, dtype=np.int32), matrix.shape)[matrix]
        no_columns = np.empty((row_count, 0))
        return Rows(no_columns, no_columns.astype(np.int32), starts, ids, no_columns.astype(object))

    def format_conditions(self, hypothesis: Hypothesis) -> list[str]:
        conditions = {attribute: self.names[attribute] for attribute in hypothesis.attributes}
        for attribute in hypothesis.absent:
            conditions[attribute] = f"not ({self.names[attribute]})"
        return [conditions[attribute] for attribute in sorted(conditions)]


def to_boolean_matrix(X: Any) -> Any:
    """`X` with the Boolean type, or None unless all its known values are 0, 1, True or False."""
    if sparse.issparse(X):
        X = sparse.csr_array(X)
        return X == 1 if to_boolean_matrix(X.data) is not None else None
    if isinstance(X, pd.DataFrame):
        if any(isinstance(dtype, pd.CategoricalDtype) or dtype.kind in "mM" for dtype in X.dtypes):
            return None
        X = X.to_numpy()
    if X.dtype == object:
        if not _is_boolean(Column("", X.ravel())):
            return None
        X = np.where(pd.isna(X), False, X).astype(bool)
    if X.dtype == bool:
        return X
    return X == 1 if X.dtype.kind in "iuf" and ((X == 0) | (X == 1) | (X != X)).all() else None


def _is_boolean(column: Column) -> bool:
    return not isinstance(column.values, pd.Categorical) and all(
        cell is None or (np.isscalar(cell) and cell in (0, 1)) for cell in column.to_list()
    )


def _stack_columns(arrays: list[np.ndarray], row_count: int, dtype: Any) -> np.ndarray:
    return np.ascontiguousarray(np.array(arrays, dtype).reshape(len(arrays), row_count).T)
