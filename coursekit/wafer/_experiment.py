"""The published experiment: the gain of four models from a group of features."""

import warnings
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import islice, product
from typing import Any

import numpy as np
import pandas as pd

from coursekit._utils.options import validate_integer
from coursekit._utils.parallel import map_in_threads, one_blas_thread
from coursekit._utils.progress import track_progress
from coursekit.errors import InputError
from coursekit.wafer._features import PUBLISHED_GROUPS, WaferFeatures, validate_groups
from coursekit.wafer._inputs import validate_labels, validate_maps


@dataclass(frozen=True, eq=False, repr=False)
class Experiment:
    """The result of `run_experiment`. It prints as its `summary`.

    Attributes
    ----------
    scores : DataFrame
        One row per fit: model, features ("without" or "with"), split, accuracy and auc.
    predictions : DataFrame
        One row per fit and test map: model, features, split, row, label and predicted.
    """

    scores: pd.DataFrame
    predictions: pd.DataFrame

    @property
    def summary(self) -> pd.DataFrame:
        """Mean and deviation over the splits, with columns such as ``("auc", "gain", "mean")``.

        The gain is paired by split, so its deviation excludes the variation between splits.
        """
        by_split = self.scores.set_index(["features", "model", "split"])
        before, after = by_split.loc["without"], by_split.loc["with"]
        parts = {"without": before, "with": after, "gain": after - before}
        columns = {
            (metric, name): part[metric].groupby("model", sort=False).agg(["mean", "std"])
            for metric in ("accuracy", "auc")
            for name, part in parts.items()
        }
        return pd.concat(columns, axis=1)

    def _format_summary(self) -> pd.DataFrame:
        summary = self.summary
        means, deviations = (summary.xs(name, axis=1, level=2) for name in ("mean", "std"))
        suffixes = deviations.map(lambda value: "" if np.isnan(value) else f" ± {value:.3f}")
        return means.map("{:z.3f}".format) + suffixes

    def __repr__(self) -> str:
        return self._format_summary().to_string()

    def _repr_html_(self) -> str:
        return self._format_summary().to_html()


def _build_default_models(seed: int | None) -> dict[str, Any]:
    from sklearn.ensemble import HistGradientBoostingClassifier, RandomForestClassifier
    from sklearn.linear_model import LogisticRegression
    from sklearn.neural_network import MLPClassifier
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import StandardScaler

    return {
        "Logistic regression": make_pipeline(StandardScaler(), LogisticRegression(max_iter=1000)),
        "Random forest": RandomForestClassifier(random_state=seed),
        "Gradient boosting": HistGradientBoostingClassifier(random_state=seed),
        "Neural network": make_pipeline(StandardScaler(), MLPClassifier(random_state=seed)),
    }


def _make_splits(
    labels: np.ndarray, lots: Any, n_splits: int, test_size: float, seed: int | None
) -> list[Any]:
    from sklearn.model_selection import StratifiedShuffleSplit

    validate_integer(n_splits, "n_splits", 1)
    if not 0 < test_size < 1:
        raise InputError(f"test_size is {test_size!r}: give a fraction between 0 and 1.")
    counts = Counter(labels.tolist())
    if len(counts) < 2:
        raise InputError("All maps have the same label: give at least two classes.")
    rarest, count = counts.most_common()[-1]
    if count < (min_count := int(np.ceil(1 / min(test_size, 1 - test_size)))):
        raise InputError(
            f"Class {rarest!r} has only {count} of the {min_count} maps that it needs to be on "
            "both sides of a split: add maps, or drop the class."
        )
    if lots is not None:
        return _split_by_lot(labels, lots, n_splits, test_size, seed)
    splitter = StratifiedShuffleSplit(n_splits, test_size=test_size, random_state=seed)
    return list(splitter.split(labels, labels))


def _split_by_lot(
    labels: np.ndarray, lots: Any, n_splits: int, test_size: float, seed: int | None
) -> list[Any]:
    """Folds of whole lots, each with about the classes' shares. The folds are redrawn as needed."""
    from sklearn.model_selection import StratifiedGroupKFold

    if np.shape(lots) != labels.shape or pd.isna(np.asarray(lots)).any():
        raise InputError(f"lots has shape {np.shape(lots)}: give a lot for each map, none missing.")
    codes = pd.factorize(np.asarray(lots))[0]
    lot_counts = pd.Series(codes).groupby(labels).nunique()
    fold_count = max(2, round(1 / test_size))
    if lot_counts.min() < 2 or codes.max() + 1 < fold_count:
        raise InputError(
            f"There are {codes.max() + 1} lots, and class {lot_counts.idxmin()!r} is in "
            f"{lot_counts.min()}: give at least {fold_count} lots, with each class in two."
        )
    splitter = StratifiedGroupKFold(
        fold_count, shuffle=True, random_state=np.random.RandomState(seed)
    )
    splits = (split for _ in range(n_splits) for split in splitter.split(labels, labels, codes))
    return list(islice(splits, n_splits))


def _evaluate_model(
    model: Any, X: np.ndarray, y: np.ndarray, split: Any
) -> tuple[np.ndarray, float]:
    """Return a model's predictions for the test rows, and its mean one-vs-rest AUC."""
    from sklearn.base import clone
    from sklearn.metrics import roc_auc_score
    from threadpoolctl import threadpool_limits

    train, test = split
    with threadpool_limits(1, "openmp"):  # the fits already run in parallel
        model = clone(model).fit(X[train], y[train])
        probabilities = model.predict_proba(X[test])
    is_class = y[test, None] == model.classes_
    is_scored = is_class.any(axis=0) & ~is_class.all(axis=0)  # held-out lots may lack a class
    auc = (
        roc_auc_score(is_class[:, is_scored], probabilities[:, is_scored])
        if is_scored.any()
        else np.nan
    )
    return model.classes_[probabilities.argmax(axis=1)], auc


def run_experiment(
    maps: Any,
    labels: Any,
    *,
    add: str | Sequence[str] = "distance",
    groups: str | Sequence[str] = PUBLISHED_GROUPS,
    lots: Any = None,
    models: Mapping[str, Any] | None = None,
    n_splits: int = 5,
    test_size: float = 0.25,
    random_state: int | None = 0,
) -> Experiment:
    """Score models with and without some features, on the same random stratified splits.

    Parameters
    ----------
    maps, labels : sequences
        The wafer maps and their classes.
    add : str or sequence of str
        The groups to evaluate.
    groups : str or sequence of str
        The baseline groups, excluding those in `add`.
    lots : sequence, optional
        The lot or product of each map, such as ``Wafers.lots``. Maps that share one stay on one
        side of each split, like scikit-learn's ``groups``. Test sets are then 1 / n of the maps,
        for the integer n from 2 that is nearest to 1 / `test_size`.
    models : dict, optional
        Classifiers with ``predict_proba``, by name. By default the four published kinds:
        logistic regression, a random forest, gradient boosting and a neural network.
    n_splits, test_size : int, float
        The number of splits, and the fraction of maps in each test set.
    random_state : int, optional
        Seeds the splits and the default models.

    Examples
    --------
    >>> from sklearn.naive_bayes import GaussianNB
    >>> from coursekit.datasets import simulate_wafers
    >>> wafers = simulate_wafers(180, random_state=0)
    >>> result = run_experiment(
    ...     wafers.maps, wafers.labels, add="rings", groups="density", models={"NB": GaussianNB()}
    ... )
    >>> bool(result.summary.loc["NB", ("accuracy", "gain", "mean")] > 0)
    True
    """
    from sklearn.exceptions import ConvergenceWarning

    added_groups = validate_groups(add)
    baseline_groups = [group for group in validate_groups(groups) if group not in added_groups]
    if not baseline_groups:
        raise InputError("Without the groups in add, no feature is left: name others in groups.")
    models = _build_default_models(random_state) if models is None else models
    is_mapping = isinstance(models, Mapping) and len(models) > 0
    if not is_mapping or not all(hasattr(model, "predict_proba") for model in models.values()):
        raise InputError("models cannot be scored: give a dict of classifiers with predict_proba.")
    maps = validate_maps(maps)
    y = validate_labels(labels, len(maps))
    splits = _make_splits(y, lots, n_splits, test_size, random_state)
    X = WaferFeatures([*baseline_groups, *added_groups]).transform(maps)
    baseline_width = len(WaferFeatures(baseline_groups).get_feature_names_out())
    tables = {"without": X[:, :baseline_width], "with": X}

    fits = list(product(models, tables, range(n_splits)))
    scores, predictions = [], []
    # The network stops after a fixed number of epochs, which raises a ConvergenceWarning.
    ignore_warnings = warnings.catch_warnings(action="ignore", category=ConvergenceWarning)
    with ignore_warnings, one_blas_thread:
        results = map_in_threads(
            lambda f: _evaluate_model(models[f[0]], tables[f[1]], y, splits[f[2]]), fits
        )
        progress = track_progress(results, label="Fitting", total=len(fits), unit="model")
        for (model, features, split), (predicted, auc) in zip(fits, progress, strict=True):
            fit, test = {"model": model, "features": features, "split": split}, splits[split][1]
            scores.append(fit | {"accuracy": np.mean(predicted == y[test]), "auc": auc})
            predictions.append(fit | {"row": test, "label": y[test], "predicted": predicted})
    prediction_table = pd.concat(map(pd.DataFrame, predictions), ignore_index=True)
    return Experiment(pd.DataFrame(scores), prediction_table)
