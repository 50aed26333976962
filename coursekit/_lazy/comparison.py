"""Comparing lazy classifiers with the usual rule-based models, on the same folds."""

from __future__ import annotations

import html
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from sklearn.base import clone

from coursekit._lazy.baselines import BASELINES, DEFAULT_BASELINES, create_baseline
from coursekit._lazy.classifier import LazyClassifier
from coursekit._lazy.encoding.adapter import MixedTableAdapter
from coursekit._lazy.encoding.table import (
    select_rows,
    split_columns,
    validate_labels,
    validate_table,
)
from coursekit._lazy.plots import plot_comparison
from coursekit._utils.labels import validate_class_count
from coursekit._utils.options import validate_choice, validate_integer
from coursekit._utils.progress import track_progress
from coursekit.errors import MissingExtraError

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_TIME_COLUMNS = {"fit_time": "fit_seconds", "score_time": "predict_seconds"}
_SPREAD_NOTE = "± is the standard deviation between folds."


@dataclass(frozen=True, repr=False, eq=False)
class Comparison:
    """The result of `compare`. It prints as its table, with the spread of each score.

    Attributes
    ----------
    folds : DataFrame
        The scores and times of each model on each fold.
    notes : tuple of str
        Which baselines were skipped, and which models got encoded columns.
    """

    folds: pd.DataFrame
    notes: tuple[str, ...] = ()

    @property
    def table(self) -> pd.DataFrame:
        """Each model's mean scores and times over the folds."""
        return self.folds.groupby(level="model", sort=False).mean()

    @property
    def spread(self) -> pd.DataFrame:
        """The standard deviation between the folds of each entry of `table`."""
        return self.folds.groupby(level="model", sort=False).std()

    def plot(self, score: str | None = None) -> Figure:
        """Quality (by default the first score) and time, side by side."""
        score = score or self.folds.columns[0]
        validate_choice(score, list(self.folds.columns[: -len(_TIME_COLUMNS)]), "score")
        return plot_comparison(self.folds, score, BASELINES)

    def _format_table(self) -> pd.DataFrame:
        cells, spread = self.table.map("{:.3f}".format), self.spread.map(" ± {:.3f}".format)
        scores = cells.columns[: -len(_TIME_COLUMNS)]
        cells[scores] += spread[scores]
        return cells

    def __repr__(self) -> str:
        return "\n".join([self._format_table().to_string(), _SPREAD_NOTE, *self.notes])

    def _repr_html_(self) -> str:
        notes = "".join(f"<p>{html.escape(note)}</p>" for note in (_SPREAD_NOTE, *self.notes))
        return self._format_table().to_html(border=0) + notes


def compare(
    models: Any,
    X: Any,
    y: Any,
    *,
    baselines: Sequence[str] | None = None,
    cv: Any = 5,
    scoring: str | Sequence[str] = ("f1_macro", "accuracy"),
    random_state: int = 0,
) -> Comparison:
    """Cross-validate classifiers beside a tuned random forest, tuned extra trees and CatBoost.

    The baselines have the class weights of ``auto``, and the two forests choose
    ``min_samples_split`` out of bag. They get numbers as they are, and categories, sets, texts and
    graphs as binary attributes, learnt within each fold. So does any of `models` that cannot be
    fitted on `X` itself.

    Parameters
    ----------
    models : classifier, or list or dict of them
        A dict gives them names.
    X, y : table and its classes
    baselines : list of str, optional
        Some of ``"random forest"``, ``"extra trees"``, ``"CatBoost"``, ``"decision tree"`` and
        ``"XGBoost"``. By default the first three, without CatBoost if it is not installed.
    cv : int or splitter, default 5
        A number means shuffled stratified folds.
    scoring : str or list of str, default ("f1_macro", "accuracy")
        Names of scikit-learn's scores.
    random_state : int, default 0
        The seed of the folds and the baselines.

    Examples
    --------
    >>> from coursekit import datasets, fca
    >>> votes = datasets.load("house-votes")
    >>> model = fca.LazyFCAClassifier(rule="standard")
    >>> result = compare({"lazy": model}, votes.X, votes.y, baselines=["decision tree"])
    >>> result.table["accuracy"] > 0.9
    model
    lazy             True
    decision tree    True
    Name: accuracy, dtype: bool
    """
    from sklearn.model_selection import cross_validate

    X = validate_table(X)
    y = validate_labels(y, X.shape[0])
    folds = _split_folds(cv, X, y, random_state)
    scores = [scoring] if isinstance(scoring, str) else list(scoring)
    models_by_name, notes = _name_models(models), []
    if any(
        column.values.dtype.kind not in "biuf" for column in split_columns(select_rows(X, slice(1)))
    ):
        for name, model in models_by_name.items():
            if not _accepts_table(model, X, y, folds[0][0]):
                models_by_name[name] = MixedTableAdapter(model)
                notes.append(f"{name} cannot be fitted on X itself, and got the encoded columns.")
    for name in DEFAULT_BASELINES if baselines is None else baselines:
        validate_choice(name, BASELINES, "baselines")
        try:
            baseline = MixedTableAdapter(create_baseline(name, random_state))
            _add_model(models_by_name, name, baseline)
        except MissingExtraError as error:
            if baselines is not None:
                raise
            notes.append(str(error))
    columns = {f"test_{score}": score for score in scores} | _TIME_COLUMNS
    warmup_rows = np.union1d(np.unique(y, return_index=True)[1], np.arange(min(len(y), 200)))
    results = {}
    for name, model in track_progress(models_by_name.items(), label="Comparing", unit="model"):
        if isinstance(model, LazyClassifier):  # loading its kernels must not count in a fold's time
            warmup_model = clone(model).fit(select_rows(X, warmup_rows), y[warmup_rows])
            warmup_model.predict(select_rows(X, warmup_rows[:1]))
        fold_results = cross_validate(model, X, y, cv=folds, scoring=scores, error_score="raise")
        results[name] = pd.DataFrame(fold_results)[list(columns)].rename(columns=columns)
    return Comparison(pd.concat(results, names=["model", "fold"]), tuple(notes))


def _accepts_table(model: Any, X: Any, y: np.ndarray, rows: np.ndarray) -> bool:
    """Whether `model` encodes `X` itself. Tags do not tell: a pipeline has none of its steps'."""
    if isinstance(model, LazyClassifier):
        return True
    try:
        clone(model).fit(select_rows(X, rows), y[rows])
    except Exception:  # each library has its own type; another cause is raised again in the folds
        return False
    return True


def _split_folds(cv: Any, X: Any, y: np.ndarray, seed: int) -> list[tuple[np.ndarray, np.ndarray]]:
    from sklearn.model_selection import StratifiedKFold, check_cv

    classes, sizes = np.unique(y, return_counts=True)
    validate_class_count(classes)
    if isinstance(cv, int | np.integer):
        validate_integer(cv, "cv", 2, max(sizes.max(), 2))
        cv = StratifiedKFold(cv, shuffle=True, random_state=seed)
    return list(check_cv(cv).split(X, y))


def _name_models(models: Any) -> dict[str, Any]:
    if isinstance(models, Mapping):
        return dict(models)
    models_by_name: dict[str, Any] = {}
    for model in models if isinstance(models, list | tuple) else [models]:
        rule = f" ({model._resolve_rule()})" if isinstance(model, LazyClassifier) else ""
        _add_model(models_by_name, type(model).__name__.removesuffix("Classifier") + rule, model)
    return models_by_name


def _add_model(models: dict[str, Any], name: str, model: Any) -> None:
    """A name that is in use gets a number."""
    names = (name, *(f"{name} {number}" for number in range(2, len(models) + 2)))
    models[next(name for name in names if name not in models)] = model
