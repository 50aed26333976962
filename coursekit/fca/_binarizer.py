"""Conceptual scaling: from any table to binary attributes."""

from collections.abc import Mapping, Sequence
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils.validation import check_is_fitted

from coursekit._lazy.encoding.coders import Coder, ThresholdCoder, create_discrete_coder
from coursekit._lazy.encoding.parts import MAX_NODES
from coursekit._lazy.encoding.schema import Schema
from coursekit._lazy.encoding.table import (
    Column,
    MixedTableMixin,
    expand_column_option,
    split_columns,
    validate_estimator_input,
)
from coursekit._lazy.rows import Rows
from coursekit._utils.options import validate_choice, validate_integer
from coursekit.errors import InputError

SCALES = ("nominal", "ordinal", "interordinal", "binned", "items", "words", "subgraphs")
_NUMERIC_SCALES = SCALES[1:4]
_DEFAULT_SCALES = {"category": "nominal", "set": "items", "text": "words", "graph": "subgraphs"}
_KINDS = {scale: kind for kind, scale in _DEFAULT_SCALES.items()}


class Binarizer(MixedTableMixin, TransformerMixin, BaseEstimator):
    """Scale each column of a table into binary attributes with readable names.

    A missing value or an unseen category gives no attribute.

    Parameters
    ----------
    scaling : str or dict, optional
        The scale of some columns, by name or position: ``"nominal"`` (= v), ``"ordinal"`` (≥ t),
        ``"interordinal"`` (≤ t and ≥ t), ``"binned"``, ``"items"`` of a set, ``"words"`` of a text
        or ``"subgraphs"`` of a graph. By default numbers and dates are interordinal, and the other
        columns take the scale of their type. A single name applies to every suitable column.
    n_bins : int or None, default 4
        A column with more distinct values is cut at its quantiles. None uses every value.
    thresholds : dict, optional
        For some columns, the thresholds to use in place of quantiles.
    max_words : int, default 1
        The longest word sequence.
    max_nodes : int, default 3
        The largest subgraph.
    sparse_output : bool, default False
        Return a sparse matrix, which a large vocabulary needs.

    Attributes
    ----------
    scaling_ : dict
        The scale of each column.

    Examples
    --------
    >>> import pandas as pd
    >>> table = pd.DataFrame({"age": [25, 40, 70], "smokes": ["no", "yes", "no"]})
    >>> binarizer = Binarizer(thresholds={"age": [40]}).set_output(transform="pandas")
    >>> binarizer.fit_transform(table).astype(int)
       age ≤ 40  age ≥ 40  smokes = no  smokes = yes
    0         1         0            1             0
    1         1         1            0             1
    2         0         1            1             0
    """

    def __init__(
        self,
        *,
        scaling: str | Mapping[Any, str] | None = None,
        n_bins: int | None = 4,
        thresholds: Mapping[Any, Sequence[Any]] | None = None,
        max_words: int = 1,
        max_nodes: int = 3,
        sparse_output: bool = False,
    ) -> None:
        self.scaling = scaling
        self.n_bins = n_bins
        self.thresholds = thresholds
        self.max_words = max_words
        self.max_nodes = max_nodes
        self.sparse_output = sparse_output

    def fit(self, X: Any, y: Any = None) -> Self:
        """Learn the attributes from training rows."""
        self._fit_and_encode(X)
        return self

    def fit_transform(self, X: Any, y: Any = None) -> Any:
        """Learn the attributes from training rows, and scale those rows."""
        return self._build_output(self._fit_and_encode(X))

    def transform(self, X: Any) -> Any:
        """A Boolean matrix of rows by attributes."""
        check_is_fitted(self)
        X = validate_estimator_input(self, X, reset=False)
        return self._build_output(self._schema.encode_table(X, learn=False))

    def get_feature_names_out(self, input_features: Any = None) -> np.ndarray:
        """The names of the attributes, such as ``age ≤ 40``."""
        check_is_fitted(self)
        if input_features is None:
            return np.array(self._schema.get_attribute_names(), dtype=object)
        names = list(input_features)
        if names != list(getattr(self, "feature_names_in_", names)):
            raise InputError("input_features is not equal to feature_names_in_: omit it.")
        if len(names) != self.n_features_in_:
            raise InputError(f"input_features should have length equal to {self.n_features_in_}.")
        return np.array(self._schema.get_attribute_names(names), dtype=object)

    def _fit_and_encode(self, X: Any) -> Rows:
        if self.n_bins is not None:
            validate_integer(self.n_bins, "n_bins", 2)
        validate_integer(self.max_words, "max_words", 1)
        validate_integer(self.max_nodes, "max_nodes", 1, MAX_NODES)
        X = validate_estimator_input(self, X, reset=True)
        columns = split_columns(X)
        requested = expand_column_option(self.scaling, X, "scaling")
        thresholds = expand_column_option(self.thresholds, X, "thresholds")
        scales = list(map(self._select_scale, columns, requested, thresholds))
        self._schema = Schema(list(map(self._create_coder, columns, scales, thresholds)))
        rows = self._schema.encode_table(X, learn=True)
        self.scaling_ = dict(zip(self._schema.names, scales, strict=True))
        return rows

    def _select_scale(self, column: Column, requested: str | None, thresholds: Any) -> str:
        if requested is not None:
            validate_choice(requested, SCALES, "scaling")
            if isinstance(self.scaling, Mapping):
                return requested
        kind = column.infer_kind() if requested == "nominal" else column.infer_default_kind()
        if kind == "pattern":
            raise InputError(f"Column {column.name!r} holds patterns: use PatternClassifier.")
        is_ordered = getattr(column.values.dtype, "ordered", False)
        is_numeric = kind in ("number", "date") or thresholds is not None
        is_applicable = {
            "nominal": kind not in ("set", "graph"),
            "words": "text" in column.find_value_types() if requested == "words" else False,
        } | dict.fromkeys(_NUMERIC_SCALES, is_numeric or is_ordered)
        if requested and is_applicable.get(requested):
            return requested
        return "interordinal" if is_numeric else _DEFAULT_SCALES[kind]

    def _create_coder(self, column: Column, scale: str, thresholds: Any) -> Coder:
        if scale in _NUMERIC_SCALES:
            return ThresholdCoder(column, scale, self.n_bins, thresholds)
        if thresholds is not None:
            raise InputError(f"Column {column.name!r} has the {scale} scale: drop its thresholds.")
        return create_discrete_coder(_KINDS[scale], column, self.max_words, self.max_nodes)

    def _build_output(self, rows: Rows) -> Any:
        matrix = rows.to_sparse_matrix(self._schema.n_attributes)
        return matrix.sorted_indices() if self.sparse_output else matrix.toarray()

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.transformer_tags.preserves_dtype = []
        return tags
