"""Compare remedies under repeated cross-validation, with intervals."""

import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, TypeVar

import numpy as np
import pandas as pd

from coursekit._utils.inputs import convert_to_days, to_mixed_table
from coursekit._utils.options import validate_integer
from coursekit._utils.progress import track_progress
from coursekit.errors import InputError
from coursekit.imbalance._remedies import Fold, create_default_classifier, select_remedies
from coursekit.typology import TYPES, Typology, categorize

MAX_ROWS = 100_000
MIN_CLASS_ROWS = 10
_CONFIDENCE = 0.95
_MIN_PARALLEL_SECONDS = 8
T = TypeVar("T")


@dataclass(frozen=True, eq=False, repr=False)
class RemedyComparison:
    """The result of `compare_remedies`. It prints as its `summary`.

    Attributes
    ----------
    scores : DataFrame
        For each remedy and split: ``recall``, ``false_alarm_rate``, ``macro_f1`` and ``cost``, the
        cost of the errors for each 100 rows.
    predictions : dict
        For each remedy, an array (repeats, rows) that says whether it predicted the minority.
    typology : Typology
    folds : int
    miss_cost : float or None
    """

    scores: pd.DataFrame
    predictions: dict[str, np.ndarray]
    typology: Typology
    folds: int
    miss_cost: float | None

    @property
    def criterion(self) -> str:
        """The column of `scores` by which the remedies are ranked."""
        return "macro_f1" if self.miss_cost is None else "cost"

    def summary(self) -> pd.DataFrame:
        """Return each remedy's means, each with the half-width of its 95% interval."""
        columns: dict[str, pd.Series] = {}
        for name in ("recall", "false_alarm_rate", self.criterion):
            values = self._get_by_split(name)
            columns |= {name: values.mean(), f"{name} ±": self._compute_margins(values, 1)}
        return pd.DataFrame(columns)

    def compute_gains(self, baseline: str = "none") -> pd.DataFrame:
        """Return each other remedy's ``gain`` over `baseline`, from ``low`` to ``high``.

        A gain is a higher macro-F1 or a lower cost. All intervals hold with 95% confidence.
        """
        values = self._get_by_split(self.criterion) * (1 if self.miss_cost is None else -1)
        gains = values.drop(columns=baseline).sub(values[baseline], axis=0)
        mean, margin = gains.mean(), self._compute_margins(gains, max(1, gains.shape[1]))
        return pd.DataFrame({"gain": mean, "low": mean - margin, "high": mean + margin})

    def compute_gain_over_constant(self, remedy: str) -> pd.Series:
        """Return the ``gain`` of `remedy` over flagging all rows or none, with its interval."""
        labels = self.typology.types != "X"
        constants = np.full((2, len(labels)), [[False], [True]])
        sign = 1 if self.miss_cost is None else -1
        best = np.max(sign * _compute_metrics(labels, constants, self.miss_cost)[self.criterion])
        gains = sign * self._get_by_split(self.criterion) - best
        mean, margin = gains[remedy].mean(), self._compute_margins(gains, 1)[remedy]
        return pd.Series({"gain": mean, "low": mean - margin, "high": mean + margin})

    def format_interval(self, remedy: str, column: str) -> str:
        """Return a mean of `summary` as text, with its interval within the possible values."""
        mean, margin = self.summary().loc[remedy, [column, f"{column} ±"]]
        high = mean + margin if column == "cost" else min(mean + margin, 1)
        spec = {"recall": ".0%", "false_alarm_rate": ".1%", "macro_f1": ".3f", "cost": ".1f"}[
            column
        ]
        return f"{mean:{spec}} ({max(mean - margin, 0):{spec}} to {high:{spec}})"

    def recall_per_type(self) -> pd.DataFrame:
        """Return each remedy's recall of each type that occurs, averaged over the repeats."""
        masks = {name: self.typology.types == letter for letter, name in TYPES.items()}
        rows = {
            remedy: {name: predicted[:, mask].mean() for name, mask in masks.items() if mask.any()}
            for remedy, predicted in self.predictions.items()
        }
        return pd.DataFrame(rows).T

    def _get_by_split(self, column: str) -> pd.DataFrame:
        return self.scores[column].unstack("remedy")[list(self.predictions)]

    def _compute_margins(self, values: pd.DataFrame, comparison_count: int) -> pd.Series:
        """Nadeau and Bengio's factor is for shared training rows, Bonferroni's for the count."""
        from scipy.special import stdtrit

        errors = np.sqrt(values.var() * (1 / len(values) + 1 / (self.folds - 1)))
        return errors * stdtrit(len(values) - 1, 1 - (1 - _CONFIDENCE) / 2 / comparison_count)

    def __repr__(self) -> str:
        return self.summary().round(3).to_string()

    def _repr_html_(self) -> str:
        return self.summary().round(3).to_html()


def compare_remedies(
    X: Any,
    y: Any,
    minority: Any = None,
    *,
    classifier: Any = None,
    remedies: Sequence[Any] | None = None,
    miss_cost: float | None = None,
    folds: int = 5,
    repeats: int = 3,
    random_state: int = 0,
) -> RemedyComparison:
    """Cross-validate a classifier of the minority against the rest, with each remedy.

    Parameters
    ----------
    X, y, minority
        As in `typology.categorize`. Within each fold, numbers are imputed and standardised, and
        categories are one-hot encoded.
    classifier : scikit-learn classifier, optional
        By default a small gradient-boosting model.
    remedies : sequence, optional
        Names from `REMEDIES`, and samplers of imbalanced-learn. By default, all the names that the
        classifier supports. ``"none"`` is always included.
    miss_cost : float, optional
        How many false alarms are as bad as one missed minority row. With it, thresholds are tuned
        and remedies are ranked by cost. Without it, by macro-F1.
    folds, repeats, random_state : int

    Returns
    -------
    RemedyComparison

    Examples
    --------
    >>> from sklearn.linear_model import LogisticRegression
    >>> from coursekit import datasets
    >>> table = datasets.load("haberman")
    >>> options = {"classifier": LogisticRegression(), "remedies": ["weights"], "repeats": 1}
    >>> recall = compare_remedies(table.X, table.y, **options).summary()["recall"]
    >>> bool(recall["weights"] > recall["none"])
    True
    """
    from sklearn.model_selection import RepeatedStratifiedKFold

    validate_integer(folds, "folds", 2, MIN_CLASS_ROWS)
    validate_integer(repeats, "repeats", 1, 100)
    if miss_cost is not None and not 0 < miss_cost < np.inf:
        raise InputError(f"miss_cost={miss_cost!r} cannot be used: give a number above 0.")
    table, typology = _prepare_table(X, y, minority)
    if classifier is None:
        classifier = create_default_classifier(len(typology.neighbors), random_state)
    selected = select_remedies(remedies, classifier)
    labels = typology.types != "X"
    splitter = RepeatedStratifiedKFold(n_splits=folds, n_repeats=repeats, random_state=random_state)
    splits = list(splitter.split(labels, labels))

    predict_split = partial(
        _predict_split, table, labels, classifier, [*selected.values()], miss_cost
    )
    results = _map_splits(predict_split, splits, random_state)
    progress = track_progress(results, label="Comparing", total=len(splits), unit="fold")
    predictions = {name: np.empty((repeats, len(labels)), dtype=bool) for name in selected}
    scores = {}
    for index, (result, (_, test)) in enumerate(zip(progress, splits, strict=True)):
        for name, predicted in zip(selected, result, strict=True):
            predictions[name][index // folds, test] = predicted
            scores[name, index] = _compute_metrics(labels[test], predicted, miss_cost)
    score_table = pd.DataFrame(scores).T.rename_axis(["remedy", "split"])
    return RemedyComparison(score_table, predictions, typology, folds, miss_cost)


def _predict_split(
    table: pd.DataFrame,
    labels: np.ndarray,
    classifier: Any,
    remedies: list[Any],
    miss_cost: float | None,
    split: Any,
    seed: int,
) -> list[np.ndarray]:
    from threadpoolctl import threadpool_limits

    def score_predictions(actual: np.ndarray, predicted: np.ndarray) -> Any:
        metrics = _compute_metrics(actual, predicted, miss_cost)
        return metrics["macro_f1"] if miss_cost is None else -metrics["cost"]

    fold = Fold(table, labels, split, classifier, seed)
    with threadpool_limits(1):  # the models are too small to gain from threads
        return [fold.predict_labels(remedy, score_predictions) for remedy in remedies]


def _map_splits(predict: Callable[[Any, int], T], splits: list[Any], seed: int) -> Iterator[T]:
    """In worker processes, if the first split shows that they are worth starting."""
    from sklearn.utils.parallel import Parallel, delayed

    start = time.process_time()
    yield predict(splits[0], seed)
    is_slow = (time.process_time() - start) * len(splits) > _MIN_PARALLEL_SECONDS
    tasks = (delayed(predict)(split, seed + index) for index, split in enumerate(splits[1:], 1))
    yield from Parallel(-1 if is_slow else 1, return_as="generator")(tasks)


def _prepare_table(X: Any, y: Any, minority: Any) -> tuple[pd.DataFrame, Typology]:
    """The table as floats and integer category codes, and the types of its rows."""
    table = to_mixed_table(X)
    if not 2 * MIN_CLASS_ROWS <= len(table) <= MAX_ROWS:
        raise InputError(
            f"The table has {len(table):,} rows: give {2 * MIN_CLASS_ROWS} to {MAX_ROWS:,}."
        )
    typology = categorize(table, y, minority)
    count = len(typology.neighbors)
    if count < MIN_CLASS_ROWS:
        raise InputError(
            f"The class {typology.minority!r} has {count} rows, too few to cross-validate: give at "
            f"least {MIN_CLASS_ROWS}, or name another class as the minority."
        )
    if 2 * count > len(table):
        raise InputError(f"The class {typology.minority!r} is the majority: name a rarer one.")
    columns = {}
    for index, (_, column) in enumerate(table.items()):
        column = convert_to_days(column) if column.dtype.kind in "mM" else column
        is_number = column.dtype.kind in "iuf"
        columns[index] = (
            column.to_numpy(float, na_value=np.nan) if is_number else pd.factorize(column)[0]
        )
    return pd.DataFrame(columns), typology


def _compute_metrics(
    actual: np.ndarray, predicted: np.ndarray, miss_cost: float | None
) -> dict[str, Any]:
    """The metrics of the predictions along the last axis of `predicted`."""
    hits, false_alarms = ((predicted & mask).sum(axis=-1) for mask in (actual, ~actual))
    misses, rejections = actual.sum() - hits, (~actual).sum() - false_alarms
    errors = misses + false_alarms
    return {
        "recall": hits / actual.sum(),
        "false_alarm_rate": false_alarms / (~actual).sum(),
        "macro_f1": hits / (2 * hits + errors) + rejections / (2 * rejections + errors),
        "cost": 100 * ((miss_cost or 1) * misses + false_alarms) / len(actual),
    }
