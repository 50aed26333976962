"""The lazy classifier on a raw table."""

from collections.abc import Mapping
from typing import Any

from coursekit._lazy.classifier import LazyClassifier
from coursekit._lazy.encoding.coders import Coder, NumberCoder, PatternCoder, create_discrete_coder
from coursekit._lazy.encoding.parts import MAX_NODES
from coursekit._lazy.encoding.schema import Schema
from coursekit._lazy.encoding.table import Column, expand_column_option, split_columns
from coursekit._lazy.rows import Rows
from coursekit._utils.options import validate_choice, validate_integer
from coursekit.patterns._types import Category, Graph, Interval, ItemSet, Text

TYPES = {"interval": Interval, "category": Category, "set": ItemSet, "text": Text, "graph": Graph}
_TYPE_NAMES = {pattern: name for name, pattern in TYPES.items()}


class PatternClassifier(LazyClassifier):
    """Classify a row by its meet with each training example, without scaling.

    The table may mix numbers, dates, categories, sets, texts and graphs, and have missing values.

    Parameters
    ----------
    rule : str, default "auto"
        ``"auto"``; one of ``"generators"``, ``"standard"``, ``"standard-support"`` and
        ``"ratio-support"``; or ``"leave-one-out"`` for the best of those four and its α.
    alpha : float, optional
        The tolerance of the two standard rules (default 0), or the ratio that ``ratio-support``
        asks for (default 1). The other rules ignore it.
    class_weight : "auto", "balanced", dict or None, default "auto"
        The factors by which `predict` multiplies the probabilities. ``"auto"`` aims at macro-F1
        under the rule ``auto``, and leaves the other rules unweighted. None aims at accuracy.
    patterns : dict, optional
        The type of some columns, by name or position: ``"interval"``, ``"category"``, ``"set"``,
        ``"text"``, ``"graph"``, or a callable that makes a `Pattern` of a value. The other columns
        get the type inferred from their values.
    min_cardinality : int, default 1
        A hypothesis that constrains fewer columns does not vote. ``auto`` ignores it.
    max_words : int, default 2
        The longest word sequence of a text.
    max_nodes : int, default 3
        The largest subgraph of a graph.
    n_batches : int, optional
        The randomised variant: meet the query with this many random batches of each class.
    batch_size : int, default 2
        The examples in each of those batches.
    random_state : int or None, default 0
        The seed of all random choices.

    Attributes
    ----------
    classes_ : array
        The classes, sorted.
    patterns_ : dict
        The type of each column.
    rule_, alpha_
        The rule and α in use.
    class_weights_ : array
        The weight of each class.
    min_extent_ : int or None
        With ``auto``, the number of covered rows below which a hypothesis stops growing.

    Examples
    --------
    >>> import pandas as pd
    >>> X = pd.DataFrame({"age": [25, 31, 60], "likes": [{"tea", "jazz"}, {"jazz"}, {"tea"}]})
    >>> model = PatternClassifier(rule="standard").fit(X, ["yes", "yes", "no"])
    >>> model.explain({"age": 22, "likes": {"jazz", "chess"}}, top=1)
    Predicted: yes. Scores (highest wins): yes 1, no 0.
    yes if 22 ≤ age ≤ 31 and likes has jazz
        support 2, counterexamples 0, weight 0.5
    """

    def __init__(
        self,
        rule: str = "auto",
        *,
        alpha: float | None = None,
        class_weight: Any = "auto",
        patterns: Mapping[Any, Any] | None = None,
        min_cardinality: int = 1,
        max_words: int = 2,
        max_nodes: int = 3,
        n_batches: int | None = None,
        batch_size: int = 2,
        random_state: Any = 0,
    ) -> None:
        self.rule = rule
        self.alpha = alpha
        self.class_weight = class_weight
        self.patterns = patterns
        self.min_cardinality = min_cardinality
        self.max_words = max_words
        self.max_nodes = max_nodes
        self.n_batches = n_batches
        self.batch_size = batch_size
        self.random_state = random_state

    def _fit_schema(self, X: Any) -> tuple[Schema, Rows]:
        validate_integer(self.max_words, "max_words", 1)
        validate_integer(self.max_nodes, "max_nodes", 1, MAX_NODES)
        columns, requested = split_columns(X), expand_column_option(self.patterns, X, "patterns")
        types = list(map(_resolve_pattern_type, columns, requested))
        schema = Schema(list(map(self._create_coder, columns, types)))
        self.patterns_ = dict(zip(schema.names, types, strict=True))
        return schema, schema.encode_table(X, learn=True)

    def _create_coder(self, column: Column, kind: Any) -> Coder:
        if kind == "interval":
            return NumberCoder(column)
        if isinstance(kind, str) and kind in TYPES:
            return create_discrete_coder(kind, column, self.max_words, self.max_nodes)
        return PatternCoder(column, kind if callable(kind) else None)

    def _create_engine(self) -> Any:
        from coursekit._lazy.counting.packed import PackedEngine  # imports Numba

        return PackedEngine(self._schema, len(self.classes_), by_column=True)


def _resolve_pattern_type(column: Column, requested: Any) -> Any:
    """The name of a built-in type, ``"pattern"`` for a column of patterns, or a callable."""
    if requested is None:
        kind = column.infer_default_kind()
        return "interval" if kind in ("number", "date") else kind
    if callable(requested):
        return _TYPE_NAMES.get(requested, requested)
    validate_choice(requested, TYPES, "patterns")
    return requested
