"""The base of the two lazy classifiers, which differ only in how they encode a table."""

import numbers
import warnings
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.validation import check_is_fitted, check_random_state

from coursekit._lazy.auto.voter import AutoVoter
from coursekit._lazy.class_weights import resolve_class_weights
from coursekit._lazy.counting.engines import Counts
from coursekit._lazy.encoding.schema import Schema
from coursekit._lazy.encoding.table import (
    MixedTableMixin,
    to_single_row,
    validate_estimator_input,
    validate_labels,
)
from coursekit._lazy.explanation import Explanation
from coursekit._lazy.plain.rules import DEFAULT_ALPHA
from coursekit._lazy.plain.voter import LeaveOneOutVoter, PlainVoter
from coursekit._lazy.rows import Rows, Voter
from coursekit._utils.options import validate_choice, validate_integer
from coursekit.errors import InputError

RULES = (*DEFAULT_ALPHA, "leave-one-out", "auto")


class LazyClassifier(MixedTableMixin, ClassifierMixin, BaseEstimator):
    """Stores the training rows, and lets hypotheses formed with each query vote."""

    rule: str | None
    alpha: float | None
    class_weight: Any
    min_cardinality: int | None
    n_batches: int | None
    batch_size: int
    random_state: Any

    def _fit_schema(self, X: Any) -> tuple[Schema, Rows]:
        """Choose each column's coder, and encode the training rows."""
        raise NotImplementedError

    def _create_engine(self) -> Any:
        raise NotImplementedError

    def _resolve_rule(self) -> Any:
        """The requested rule."""
        return self.rule

    def _build_voter(self, rule: str) -> Any:
        """A voter that holds all training rows."""
        n_classes = len(self.classes_)
        voter: Voter
        if rule == "auto":
            voter = AutoVoter(self._schema, n_classes, seed=self._seed)
        else:
            voter = (PlainVoter if rule in DEFAULT_ALPHA else LeaveOneOutVoter)(
                self._create_engine(),
                n_classes,
                rule,
                DEFAULT_ALPHA.get(rule) if self.alpha is None else self.alpha,
                min_cardinality=1 if self.min_cardinality is None else self.min_cardinality,
                n_batches=self.n_batches,
                batch_size=self.batch_size,
                seed=self._seed,
            )
        rows, y = self._collect_training_rows()
        voter.add_rows(rows, self.classes_.searchsorted(y))
        return voter

    def _collect_training_rows(self) -> tuple[Rows, np.ndarray]:
        row_batches, labels = zip(*self._training_batches, strict=True)
        return Rows.concatenate_batches(row_batches), np.concatenate(labels)

    def fit(self, X: Any, y: Any) -> Self:
        """Store the training rows."""
        return self._fit_from_scratch(X, y, None)

    def partial_fit(self, X: Any, y: Any, classes: Any = None) -> Self:
        """Add training rows. They may bring new categories, words and classes.

        The first call fixes the type of each column, and any thresholds. It needs rows of two
        classes, or `classes`.
        """
        if not self.__sklearn_is_fitted__():
            return self._fit_from_scratch(X, y, classes)
        X = validate_estimator_input(self, X, reset=False)
        y = validate_labels(y, X.shape[0])
        self._add_encoded_rows(self._schema.encode_table(X, learn=True), y)
        return self

    def _fit_from_scratch(self, X: Any, y: Any, classes: Any) -> Self:
        self.__dict__.pop("_voter", None)
        self._validate_options()
        X = validate_estimator_input(self, X, reset=True)
        y = validate_labels(y, X.shape[0])
        self.classes_ = np.unique(y)
        if classes is not None:
            self.classes_ = self._merge_classes(validate_labels(classes, len(classes)))
        if len(self.classes_) < 2:
            raise InputError(
                f"The training rows have only one class, {y[:1].tolist()[0]!r}: give rows of at "
                "least two classes (shuffle a table that is sorted by class)."
            )
        self._seed = check_random_state(self.random_state).randint(2**31 - 1)
        self._schema, rows = self._fit_schema(X)
        self._training_batches = [(rows, y)]
        voter = self._build_voter(self._resolve_rule())
        self._compute_class_weights(voter)  # validates class_weight
        self._voter: Any = voter
        return self

    def _add_encoded_rows(self, rows: Rows, y: np.ndarray) -> None:
        if set(self.classes_.tolist()).issuperset(y.tolist()):
            self._training_batches.append((rows, y))
            self._voter.add_rows(rows, self.classes_.searchsorted(y))
        else:  # a new class renumbers the others
            self.classes_ = self._merge_classes(y)
            self._training_batches.append((rows, y))
            self._voter = self._build_voter(self._resolve_rule())

    def _merge_classes(self, y: np.ndarray) -> np.ndarray:
        if isinstance(y[0], str) != isinstance(self.classes_[0], str):
            raise InputError("y has mixed types: make all classes text, or all numbers.")
        return np.union1d(self.classes_, y)

    def _validate_options(self) -> None:
        validate_choice(self._resolve_rule(), RULES, "rule")
        if self.min_cardinality is not None:
            validate_integer(self.min_cardinality, "min_cardinality", 0)
        validate_integer(self.batch_size, "batch_size", 1)
        if self.n_batches is not None:
            validate_integer(self.n_batches, "n_batches", 1)
        if self.n_batches and self.rule == "auto":
            raise InputError('n_batches is not supported with rule="auto": choose a plain rule.')
        alpha = self.alpha
        if alpha is not None and not (isinstance(alpha, numbers.Real) and 0 <= alpha < np.inf):
            raise InputError(f"alpha={alpha!r} is invalid: expected a finite number of at least 0.")

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "_voter")

    @property
    def rule_(self) -> str:
        """The rule in use."""
        return self._voter.rule

    @property
    def alpha_(self) -> float | None:
        """The α in use, or None for a rule without one."""
        return None if self.rule_ == "generators" else getattr(self._voter, "alpha", None)

    @property
    def min_extent_(self) -> int | None:
        """With ``auto``, the number of covered rows below which a hypothesis stops growing."""
        return getattr(self._voter, "min_extent", None)

    @property
    def class_weights_(self) -> np.ndarray:
        """The factor by which `predict` multiplies each column of `predict_proba`."""
        return self._compute_class_weights(self._voter)

    def _compute_class_weights(self, voter: Any) -> np.ndarray:
        classes = self.classes_.tolist()
        return resolve_class_weights(self.class_weight, voter.rule, classes, voter.class_sizes)

    def _encode_queries(self, X: Any) -> Rows:
        check_is_fitted(self)
        X = validate_estimator_input(self, X, reset=False)
        return self._schema.encode_table(X, learn=False)

    def _compute_weighted_votes(self, rows: Rows) -> np.ndarray:
        return self._voter.compute_votes(rows) * self.class_weights_

    def _predict_encoded(self, rows: Rows) -> np.ndarray:
        return self.classes_[self._compute_weighted_votes(rows).argmax(axis=1)]

    def predict(self, X: Any) -> np.ndarray:
        """The class of each row, after the class weights. A tie goes to the first of ``classes_``.

        A plain rule warns if most rows tie.
        """
        votes = self._compute_weighted_votes(self._encode_queries(X))
        is_tied = (votes == votes.max(axis=1, keepdims=True)).sum(axis=1) > 1
        if self.rule_ != "auto" and is_tied.mean() > 0.5:
            warnings.warn(
                f"Most queries tie under rule={self.rule_!r}, and a tie goes to the first class: "
                'use rule="auto".',
                stacklevel=2,
            )
        return self.classes_[votes.argmax(axis=1)]

    def predict_proba(self, X: Any) -> np.ndarray:
        """Each class's probability, before the class weights.

        Under ``auto`` it is calibrated. Under a plain rule it is only a share of the vote.
        """
        rows = self._encode_queries(X)
        return _normalize_votes(self._voter.compute_votes(rows))

    def class_scores(self, X: Any) -> np.ndarray:
        """The rule's score for each row and class. For ``generators`` the lowest wins."""
        return self._compute_scores(self._encode_queries(X))

    def _compute_scores(self, rows: Rows) -> np.ndarray:
        if isinstance(self._voter, PlainVoter):
            return self._voter.compute_scores(rows, self.class_weights_)
        return _normalize_votes(self._compute_weighted_votes(rows))

    def counts(self, X: Any) -> Counts:
        """The ``support``, ``counterexamples`` and ``cardinality`` of every hypothesis.

        Each is an array of the rows of `X` by the training rows, or by the random batches.
        The hypotheses are those of the plain rules, whichever rule votes.
        """
        return self._compute_counts(self._encode_queries(X))

    def _compute_counts(self, queries: Rows) -> Counts:
        voter = self._build_voter("generators") if self.rule_ == "auto" else self._voter
        return voter.compute_counts(queries)

    def explain(self, x: Any, *, top: int | None = 3) -> Explanation:
        """The hypotheses that decided the class of one row, in the table's own column names.

        Parameters
        ----------
        x : Series, dict, list or table with one row
            The row.
        top : int or None, default 3
            How many hypotheses to show for each class. None shows all that voted.
        """
        check_is_fitted(self)
        if top is not None:
            validate_integer(top, "top", 1)
        query = self._encode_queries(to_single_row(x, self._frame_columns, self.n_features_in_))
        winner, classes = self._compute_weighted_votes(query).argmax(), self.classes_.tolist()
        hypotheses = self._voter.explain_query(query, top, self.class_weights_)
        hypotheses.sort(key=lambda hypothesis: hypothesis.label != winner)
        rules = pd.DataFrame(
            [
                (
                    classes[hypothesis.label],
                    " and ".join(self._schema.format_conditions(hypothesis)) or "anything",
                    hypothesis.support,
                    hypothesis.counterexamples,
                    hypothesis.weight,
                    list(hypothesis.examples),
                )
                for hypothesis in hypotheses
            ],
            columns=["class", "rule", "support", "counterexamples", "weight", "examples"],
        )
        scores = pd.Series(self._compute_scores(query)[0], index=classes, name="score")
        if self.rule_ != "auto":
            return Explanation(classes[winner], scores, rules, self.rule_ == "generators")
        rules["precision"] = [hypothesis.precision for hypothesis in hypotheses]
        share = self._voter.hypothesis_share
        return Explanation(classes[winner], scores, rules, hypothesis_share=share)


def _normalize_votes(votes: np.ndarray) -> np.ndarray:
    return votes / votes.sum(axis=1, keepdims=True)
