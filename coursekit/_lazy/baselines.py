"""The tree models of `compare`, with the class weights and the tuning that `auto` has."""

from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin, clone

from coursekit._lazy.auto.voter import list_min_extents
from coursekit._lazy.class_weights import compute_root_weights
from coursekit.errors import import_extra

DEFAULT_BASELINES = ("random forest", "extra trees", "CatBoost")
BASELINES = ("decision tree", *DEFAULT_BASELINES, "XGBoost")


def create_baseline(name: str, seed: int) -> Any:
    """One of `BASELINES`, for a numeric matrix."""
    from sklearn.ensemble import ExtraTreesClassifier, RandomForestClassifier
    from sklearn.tree import DecisionTreeClassifier

    if name == "decision tree":
        model = DecisionTreeClassifier(random_state=seed)
    elif name == "XGBoost":
        model = import_extra("xgboost", "boost").XGBClassifier(random_state=seed)
    elif name == "CatBoost":
        catboost = import_extra("catboost", "boost")
        model = catboost.CatBoostClassifier(random_seed=seed, verbose=0, allow_writing_files=False)
    else:
        forest_class = ExtraTreesClassifier if name == "extra trees" else RandomForestClassifier
        model = TunedForest(forest_class(random_state=seed))
    return WeightedClassifier(model)


class WeightedClassifier(ClassifierMixin, BaseEstimator):
    """Predicts from the probabilities of `model`, multiplied by the class weights of `auto`."""

    def __init__(self, model: Any) -> None:
        self.model = model

    def fit(self, X: np.ndarray, y: np.ndarray) -> Self:
        self.classes_, labels, sizes = np.unique(y, return_inverse=True, return_counts=True)
        self.class_weights_ = compute_root_weights(sizes)
        self.model_ = clone(self.model).fit(X, labels)
        return self

    def predict_proba(self, X: np.ndarray) -> np.ndarray:
        return self.model_.predict_proba(X)

    def predict(self, X: np.ndarray) -> np.ndarray:
        return self.classes_[(self.predict_proba(X) * self.class_weights_).argmax(axis=1)]


class TunedForest(BaseEstimator):
    """`forest` with the ``min_samples_split`` that has the least squared error out of bag."""

    def __init__(self, forest: Any) -> None:
        self.forest = forest

    def fit(self, X: np.ndarray, labels: np.ndarray) -> Self:
        truth = labels[:, None] == np.unique(labels)
        bagged_forest = clone(self.forest).set_params(bootstrap=True, oob_score=True)
        candidates = (
            clone(bagged_forest).set_params(min_samples_split=size).fit(X, labels)
            for size in list_min_extents(len(labels))
        )
        self.forest_ = min(
            candidates, key=lambda forest: np.square(forest.oob_decision_function_ - truth).sum()
        )
        if not self.forest.bootstrap:  # extra trees are bagged only to be scored
            self.forest_.set_params(bootstrap=False, oob_score=False).fit(X, labels)
        return self

    def predict_proba(self, X: np.ndarray) -> np.ndarray:
        return self.forest_.predict_proba(X)
