"""The lazy classifier on binary attributes."""

from typing import Any

import numpy as np
from scipy import sparse
from sklearn.base import clone

from coursekit._lazy.classifier import LazyClassifier
from coursekit._lazy.counting.engines import BitarrayEngine, Counts, SetsEngine
from coursekit._lazy.encoding.coders import NumberCoder
from coursekit._lazy.encoding.schema import MatrixSchema, Schema, to_boolean_matrix
from coursekit._lazy.encoding.table import get_column_names, split_columns
from coursekit._lazy.rows import Rows
from coursekit._utils.options import validate_choice
from coursekit.errors import InputError
from coursekit.fca._binarizer import Binarizer

ENGINES = ("packed", "bitarray", "sets")


class LazyFCAClassifier(LazyClassifier):
    """Classify a row by what it shares with each training example.

    The attributes that a query shares with an example form a *hypothesis*. Its *support* is the
    examples of the same class that have them all, and its *counterexamples* are those of other
    classes that do. A rule turns these counts into a score for each class.

    Parameters
    ----------
    rule : str, optional
        ``"auto"``; one of ``"generators"``, ``"standard"``, ``"standard-support"`` and
        ``"ratio-support"``; or ``"leave-one-out"`` for the best of those four and its α.
        The default is ``"auto"``. With `engine`, `min_cardinality` or `n_batches`, which only the
        plain rules have, it is the published baseline ``"generators"``.
    alpha : float, optional
        The tolerance of the two standard rules (default 0), or the ratio that ``ratio-support``
        asks for (default 1). The other rules ignore it.
    class_weight : "auto", "balanced", dict or None, default "auto"
        The factors by which `predict` multiplies the probabilities. ``"auto"`` aims at macro-F1
        under the rule ``auto``, and leaves the other rules unweighted. None aims at accuracy.
    engine : {"packed", "bitarray", "sets"}, optional
        How to count (default "packed"). All give the same counts; the last two are more readable.
    min_cardinality : int, optional
        A hypothesis with fewer attributes (default 1) does not vote. ``auto`` ignores it.
    n_batches : int, optional
        The randomised variant: intersect the query with this many random batches of each class.
    batch_size : int, default 2
        The examples in each of those batches.
    binarizer : Binarizer, optional
        How to scale the table. By default a table of only True and False (or 1 and 0) is used
        unchanged, and any other goes through ``Binarizer()``. ``auto`` then cuts numbers at any
        value, and not only at the quartiles.
    random_state : int or None, default 0
        The seed of all random choices.

    Attributes
    ----------
    classes_ : array
        The classes, sorted.
    binarizer_ : Binarizer or None
        The fitted scaling.
    rule_, alpha_
        The rule and α in use.
    class_weights_ : array
        The weight of each class.
    min_extent_ : int or None
        With ``auto``, the number of covered rows below which a hypothesis stops growing.

    Examples
    --------
    >>> import pandas as pd
    >>> X = pd.DataFrame({"sky": ["sun", "sun", "rain", "rain"], "wind": ["no", "yes"] * 2})
    >>> model = LazyFCAClassifier(rule="standard").fit(X, ["play", "play", "stay", "stay"])
    >>> model.explain({"sky": "rain", "wind": "gale"})
    Predicted: stay. Scores (highest wins): stay 1, play 0.
    stay if sky = rain
        support 2, counterexamples 0, weight 1
    """

    def __init__(
        self,
        rule: str | None = None,
        *,
        alpha: float | None = None,
        class_weight: Any = "auto",
        engine: str | None = None,
        min_cardinality: int | None = None,
        n_batches: int | None = None,
        batch_size: int = 2,
        binarizer: Binarizer | None = None,
        random_state: Any = 0,
    ) -> None:
        self.rule = rule
        self.alpha = alpha
        self.class_weight = class_weight
        self.engine = engine
        self.min_cardinality = min_cardinality
        self.n_batches = n_batches
        self.batch_size = batch_size
        self.binarizer = binarizer
        self.random_state = random_state

    def _resolve_rule(self) -> str:
        if self.rule is not None:
            return self.rule
        plain_options = self.engine, self.min_cardinality, self.n_batches
        return "auto" if all(option is None for option in plain_options) else "generators"

    def _fit_schema(self, X: Any) -> tuple[Schema, Rows]:
        if self.engine is not None:
            validate_choice(self.engine, ENGINES, "engine")
        if not isinstance(self.binarizer, Binarizer | None):
            raise InputError("binarizer must be a Binarizer: put other transformers in a Pipeline.")
        self.binarizer_: Binarizer | None = None
        if self.binarizer is None and (matrix := to_boolean_matrix(X)) is not None:
            schema: Schema = MatrixSchema(get_column_names(X))
            return schema, schema.encode_table(matrix, learn=True)
        self.binarizer_ = binarizer = clone(self.binarizer or Binarizer())
        rows = binarizer._fit_and_encode(X)
        scales = binarizer.scaling_.values()
        if self.binarizer or self._resolve_rule() != "auto" or "interordinal" not in scales:
            return binarizer._schema, rows
        # Intervals are interordinal scaling at every value, without the attributes.
        coders = [
            NumberCoder(column)
            if scale == "interordinal"
            else binarizer._create_coder(column, scale, None)
            for column, scale in zip(split_columns(X), scales, strict=True)
        ]
        schema = Schema(coders)
        return schema, schema.encode_table(X, learn=True)

    def _compute_counts(self, queries: Rows) -> Counts:
        if not self._schema.number_columns:
            return super()._compute_counts(queries)
        rows, y = self._collect_training_rows()
        baseline = LazyFCAClassifier("generators")
        baseline.partial_fit(self._scale_numbers(rows), y, classes=self.classes_)
        return baseline.counts(self._scale_numbers(queries))

    def _scale_numbers(self, rows: Rows) -> Any:
        """The Boolean matrix of `rows`, with the thresholds of ``binarizer_`` for numbers."""
        assert self.binarizer_
        blocks = [rows.to_sparse_matrix(self._schema.n_attributes)]
        for values, column in zip(rows.numbers.T, self._schema.number_columns, strict=True):
            bounds = self.binarizer_._schema.coders[column].list_attribute_keys()
            lows, highs = np.reshape(bounds, (-1, 2)).T
            blocks.append(sparse.csr_array((lows <= values[:, None]) & (values[:, None] <= highs)))
        return sparse.hstack(blocks)

    def _create_engine(self) -> Any:
        if self.engine in ("sets", "bitarray"):
            return SetsEngine() if self.engine == "sets" else BitarrayEngine()
        from coursekit._lazy.counting.packed import PackedEngine  # imports Numba

        return PackedEngine(self._schema, len(self.classes_), by_column=False)
