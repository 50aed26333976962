"""Giving a mixed table to a classifier that takes only numbers."""

from collections.abc import Callable
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin, clone
from sklearn.utils.metaestimators import available_if

from coursekit._lazy.encoding.coders import Coder, NumberCoder, create_discrete_coder
from coursekit._lazy.encoding.schema import Schema
from coursekit._lazy.encoding.table import Column, split_columns
from coursekit._lazy.rows import Rows

MAX_ATTRIBUTES = 2000
MAX_VALUE = float(np.finfo(np.float32).max) / 2**40  # trees reject infinity, and sum the columns


def _has_model_method(name: str) -> Callable[[Any], bool]:
    return lambda adapter: hasattr(adapter.model, name)


class MixedTableAdapter(ClassifierMixin, BaseEstimator):
    """Gives `model` a table's numbers, and the most frequent attributes of its other columns."""

    def __init__(self, model: Any) -> None:
        self.model = model

    def fit(self, X: Any, y: np.ndarray) -> Self:
        self.schema_ = Schema([_create_coder(column) for column in split_columns(X)])
        rows = self.schema_.encode_table(X, learn=True)
        most_frequent = np.argsort(-np.bincount(rows.ids), kind="stable")[:MAX_ATTRIBUTES]
        self.selected_attributes_ = np.sort(most_frequent)
        self.classes_ = np.unique(y)
        self.model_ = clone(self.model).fit(self._build_features(rows), y)
        return self

    def _build_features(self, rows: Rows) -> np.ndarray:
        matrix = rows.to_sparse_matrix(self.schema_.n_attributes)
        attributes = matrix[:, self.selected_attributes_].toarray()
        return np.hstack([rows.numbers.clip(-MAX_VALUE, MAX_VALUE), attributes])

    def _encode_queries(self, X: Any) -> np.ndarray:
        return self._build_features(self.schema_.encode_table(X, learn=False))

    def predict(self, X: Any) -> np.ndarray:
        return self.model_.predict(self._encode_queries(X))

    @available_if(_has_model_method("predict_proba"))
    def predict_proba(self, X: Any) -> np.ndarray:
        return self.model_.predict_proba(self._encode_queries(X))

    @available_if(_has_model_method("decision_function"))
    def decision_function(self, X: Any) -> np.ndarray:
        return self.model_.decision_function(self._encode_queries(X))


def _create_coder(column: Column) -> Coder:
    kind = column.infer_kind()
    if kind in ("number", "date") or column.values.dtype.kind == "b":
        return NumberCoder(column)
    return create_discrete_coder("category" if kind == "pattern" else kind, column, 1, 3)
