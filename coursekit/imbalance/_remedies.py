"""Train a classifier with each remedy. Every step is fitted on the training rows alone."""

from collections.abc import Callable
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from coursekit.errors import InputError

#: From the simplest to the most intrusive.
REMEDIES = ("none", "threshold", "weights", "undersampling", "oversampling", "SMOTE", "cleaning")
_MAX_CATEGORIES = 30  # one-hot columns for each categorical column
_MIN_MISSING_SHARE = 0.05  # from which a numeric column also gets an missing indicator
_THRESHOLD_FOLDS = 3

#: Scores predictions, one set in each row of its second argument. Higher is better.
ScoreFunction = Callable[[np.ndarray, np.ndarray], Any]


def create_default_classifier(minority_count: int, seed: int) -> Any:
    from sklearn.ensemble import HistGradientBoostingClassifier

    return HistGradientBoostingClassifier(
        learning_rate=0.15,
        max_iter=40,
        max_leaf_nodes=12,
        min_samples_leaf=min(10, max(2, minority_count // 8)),  # a few rare rows can fill a leaf
        max_bins=255 if minority_count < 100 else 63,
        early_stopping=False,
        random_state=seed,
    )


class Fold:
    """One split of a table of floats and integer category codes. A label is True for a rare row."""

    def __init__(
        self, table: pd.DataFrame, labels: np.ndarray, split: Any, classifier: Any, seed: int
    ) -> None:
        from sklearn.preprocessing import OneHotEncoder

        train, test = split
        self.labels, self.classifier, self.seed = labels[train], classifier, seed
        numbers, codes = table.select_dtypes(float), table.select_dtypes(exclude=float)
        is_missing = numbers.isna()
        indicators = is_missing.loc[:, is_missing.iloc[train].mean() >= _MIN_MISSING_SHARE]
        numbers = numbers.fillna(numbers.iloc[train].median()).fillna(0)
        known = numbers.iloc[train]
        numbers = (numbers - known.mean()) / known.std(ddof=0).where(known.max() > known.min(), 1)
        # Categories stay coded at first, as SMOTE must not interpolate between them.
        coded = np.hstack([numbers, indicators, codes], dtype=float)
        self._coded_train, self._numeric_count = coded[train], numbers.shape[1]
        self._has_categories = coded.shape[1] > self._numeric_count
        self._one_hot = OneHotEncoder(
            drop="if_binary",
            handle_unknown="infrequent_if_exist",
            max_categories=_MAX_CATEGORIES,
            sparse_output=False,
        ).set_output(transform="default")
        if self._has_categories:
            self._one_hot.fit(coded[:, self._numeric_count :])  # it learns only which exist
        encoded = self._encode_categories(coded)
        self._X, self._X_test = encoded[train], encoded[test]

    def predict_labels(self, remedy: Any, score: ScoreFunction) -> np.ndarray:
        """The test rows' predictions under `remedy`: a name in `REMEDIES`, or a sampler."""
        X, y = self._X, self.labels
        if remedy == "threshold":
            return _compute_scores(self._plain_model, self._X_test) >= self._tune_threshold(score)
        if remedy == "none":
            model = self._plain_model
        elif remedy == "weights":
            weights = np.where(y, 0.5 / y.mean(), 0.5 / (1 - y.mean()))
            model = self._fit_model(X, y, **{_find_weight_parameter(self.classifier): weights})
        elif remedy == "SMOTE":
            coded, y = self._create_smote().fit_resample(self._coded_train, y)
            model = self._fit_model(self._encode_categories(coded), y)
        else:
            model = self._fit_model(*self._create_sampler(remedy).fit_resample(X, y))
        return np.asarray(model.predict(self._X_test), dtype=bool)

    @cached_property
    def _plain_model(self) -> Any:
        return self._fit_model(self._X, self.labels)

    def _fit_model(self, X: np.ndarray, y: np.ndarray, **options: Any) -> Any:
        from sklearn.base import clone

        return clone(self.classifier).fit(X, y, **options)

    def _encode_categories(self, coded: np.ndarray) -> np.ndarray:
        if not self._has_categories:
            return coded
        numbers, codes = np.hsplit(coded, [self._numeric_count])
        return np.hstack([numbers, self._one_hot.transform(codes)])

    def _tune_threshold(self, score: ScoreFunction) -> float:
        """The best threshold for scores that were cross-validated within the training rows."""
        from sklearn.model_selection import StratifiedKFold

        scores = np.empty(len(self.labels))
        folds = StratifiedKFold(_THRESHOLD_FOLDS, shuffle=True, random_state=self.seed)
        for train, test in folds.split(scores, self.labels):
            inner_model = self._fit_model(self._X[train], self.labels[train])
            scores[test] = _compute_scores(inner_model, self._X[test])
        thresholds = np.unique(np.quantile(scores[self.labels], np.linspace(0, 1, 41)))
        return thresholds[np.argmax(score(self.labels, scores >= thresholds[:, None]))]

    def _create_smote(self) -> Any:
        from imblearn.over_sampling import SMOTE, SMOTEN, SMOTENC

        options = {"k_neighbors": min(5, int(self.labels.sum()) - 1), "random_state": self.seed}
        if not self._has_categories:
            return SMOTE(**options)
        if not self._numeric_count:
            return SMOTEN(**options)
        return SMOTENC(list(range(self._numeric_count, self._coded_train.shape[1])), **options)

    def _create_sampler(self, remedy: Any) -> Any:
        from imblearn.over_sampling import RandomOverSampler
        from imblearn.under_sampling import EditedNearestNeighbours, RandomUnderSampler
        from sklearn.base import clone

        if not isinstance(remedy, str):
            return clone(remedy)
        return {
            "undersampling": RandomUnderSampler(random_state=self.seed),
            "oversampling": RandomOverSampler(random_state=self.seed),
            "cleaning": EditedNearestNeighbours(),
        }[remedy]


def _find_weight_parameter(model: Any) -> str:
    """The argument of ``fit`` that takes a weight for each row, or "" if there is none."""
    from sklearn.utils.validation import has_fit_parameter

    if hasattr(model, "steps"):
        name, last_step = model.steps[-1]
        return (parameter := _find_weight_parameter(last_step)) and f"{name}__{parameter}"
    return "sample_weight" if has_fit_parameter(model, "sample_weight") else ""


def _can_rank_rows(model: Any) -> bool:
    return hasattr(model, "predict_proba") or hasattr(model, "decision_function")


def _compute_scores(model: Any, X: np.ndarray) -> np.ndarray:
    if hasattr(model, "predict_proba"):
        return model.predict_proba(X)[:, 1]
    return model.decision_function(X)


def select_remedies(remedies: Any, classifier: Any) -> dict[str, Any]:
    """The remedies by name, with "none" first. By default, all that the classifier supports."""
    is_supported = {
        "weights": _find_weight_parameter(classifier),
        "threshold": _can_rank_rows(classifier),
    }
    supported = [name for name in REMEDIES if is_supported.get(name, True)]
    selected: dict[str, Any] = {"none": "none"}
    is_single = isinstance(remedies, str) or hasattr(remedies, "fit_resample")
    for remedy in supported if remedies is None else [remedies] if is_single else remedies:
        if isinstance(remedy, str) and remedy in supported:
            selected[remedy] = remedy
        elif hasattr(remedy, "fit_resample"):
            selected[" ".join(repr(remedy).split())] = remedy
        else:
            raise InputError(
                f"remedies has {remedy!r}: for this classifier, give a sampler of imbalanced-learn "
                f"or one of {', '.join(supported)}."
            )
    return selected
