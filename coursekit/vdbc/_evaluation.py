"""Stratified cross-validation, as in the VDBC paper."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from coursekit._utils.labels import encode_labels, reject_continuous_target, validate_class_count
from coursekit._utils.options import validate_integer
from coursekit._utils.progress import track_progress
from coursekit.errors import InputError
from coursekit.vdbc._encoding import EncodedTable
from coursekit.vdbc._metrics import label_score_mauc, mauc
from coursekit.vdbc._prediction import compute_class_scores
from coursekit.vdbc._training import find_seeds

_MAX_CLASSES = 2_000


@dataclass(frozen=True, eq=False)
class CrossValidation:
    """The results of `cross_validate`.

    Attributes
    ----------
    mauc, label_score_mauc : ndarray of shape (folds,)
        Over the classes present in each fold; NaN for a fold with a single class.
    accuracy : ndarray of shape (folds,)
        The share of each fold's rows that were predicted correctly.
    prototypes : ndarray of shape (folds,)
        The number of seeds; NaN for a model without any.
    fold, predicted : ndarray of shape (rows,)
        The fold in which each row was tested, from 0, and its predicted class.
    notes : tuple of str
        How categories, missing values and small classes were handled, and whether one column
        dominates the distances.
    """

    mauc: np.ndarray
    label_score_mauc: np.ndarray
    accuracy: np.ndarray
    prototypes: np.ndarray
    fold: np.ndarray
    predicted: np.ndarray
    notes: tuple[str, ...]

    def summary(self) -> pd.DataFrame:
        """Return the metrics as a table with one row per fold."""
        names = ("mauc", "label_score_mauc", "accuracy", "prototypes")
        return pd.DataFrame({name: getattr(self, name) for name in names}).rename_axis("fold")

    def __repr__(self) -> str:
        return f"<CrossValidation: MAUC {np.nanmean(self.mauc):.4f} over {len(self.mauc)} folds>"


def stratified_folds(y: Any, folds: int = 5, *, seed: int | None = 0) -> np.ndarray:
    """Assign each row a fold, with every class distributed as evenly as possible.

    The rows are shuffled and assigned round-robin, class by class. A class with fewer rows than
    there are folds is absent from some folds.

    Parameters
    ----------
    y : array of shape (rows,)
        The class of each row.
    folds : int, default 5
        The number of folds.
    seed : int or None, default 0
        The seed of the shuffle.

    Returns
    -------
    ndarray of shape (rows,)
        From 0 to ``folds - 1``.

    Examples
    --------
    >>> np.bincount(stratified_folds(["a"] * 7 + ["b"] * 2, 3))
    array([3, 3, 3])
    """
    class_indices = encode_labels(y)[1]
    validate_integer(folds, "folds", 2, len(class_indices))
    shuffled = np.random.default_rng(seed).permutation(len(class_indices))
    fold = np.empty(len(class_indices), dtype=np.intp)
    by_class = shuffled[np.argsort(class_indices[shuffled], kind="stable")]
    fold[by_class] = np.arange(len(by_class)) % folds
    return fold


def cross_validate(
    X: Any, y: Any, *, folds: int = 5, seed: int | None = 0, scale: bool = False, model: Any = None
) -> CrossValidation:
    """Test VDBC, or another classifier, on stratified folds, with the training rows shuffled.

    Parameters
    ----------
    X : DataFrame or array of shape (rows, columns)
        Any table. A categorical column becomes a 0/1 column for each of its 100 most frequent
        values, including "missing". Dates are converted to days. A missing number is imputed with
        the median of its column's training rows.
    y : array of shape (rows,)
        The class of each row.
    folds : int, default 5
        The number of folds.
    seed : int or None, default 0
        The seed of the folds and of the training order, which are the same for every model.
    scale : bool, default False
        Standardise the numeric columns by the training rows. The paper does not.
    model : classifier with ``predict_proba``, optional
        Evaluated instead of VDBC.

    Returns
    -------
    CrossValidation
        Its ``mauc`` holds one value per fold.

    Examples
    --------
    >>> from coursekit import datasets
    >>> iris = datasets.load("iris")
    >>> result = cross_validate(iris.X, iris.y)
    >>> len(result.mauc), bool(result.mauc.mean() > 0.95)
    (5, True)
    """
    if model is not None and not hasattr(model, "predict_proba"):
        raise InputError("The model has no predict_proba, which MAUC needs: choose one that has.")
    table = EncodedTable(X)
    classes, class_indices = encode_labels(y, len(table.values))
    validate_class_count(classes)
    reject_continuous_target(classes, len(class_indices), _MAX_CLASSES)
    fold = stratified_folds(class_indices, folds, seed=seed)
    classes_per_fold = np.bincount(np.unique(fold * len(classes) + class_indices) // len(classes))
    if classes_per_fold.max() < 2:
        raise InputError(f"None of the {folds} folds has two classes to compare: use fewer folds.")

    measures = np.full((4, folds), np.nan)
    predicted = np.empty_like(class_indices)
    order = np.random.default_rng(None if seed is None else [seed, 1]).permutation(len(fold))
    for fold_index in track_progress(range(folds), label="Folds", unit="fold"):
        train, test = order[fold[order] != fold_index], np.flatnonzero(fold == fold_index)
        train_classes, train_y = np.unique(class_indices[train], return_inverse=True)
        scores, seeds = _fit_and_score(model, *table.split_train_test(train, test, scale), train_y)
        predicted[test] = train_classes[scores.argmax(axis=1)]
        if classes_per_fold[fold_index] > 1:
            all_scores = np.zeros((len(test), len(classes)))  # 0 for a class absent from training
            all_scores[:, train_classes] = scores
            measures[0, fold_index] = mauc(class_indices[test], all_scores, np.arange(len(classes)))
            measures[1, fold_index] = label_score_mauc(class_indices[test], predicted[test])
        measures[2:, fold_index] = np.mean(predicted[test] == class_indices[test]), seeds
    notes = table.notes + _describe_small_classes(class_indices, classes_per_fold)
    if model is None and not scale:
        notes += table.check_dominant_column()
    auc, label_auc, accuracy, prototypes = measures
    return CrossValidation(auc, label_auc, accuracy, prototypes, fold, classes[predicted], notes)


def _fit_and_score(
    model: Any, train: np.ndarray, test: np.ndarray, y: np.ndarray
) -> tuple[np.ndarray, float]:
    if model is None:
        seeds, rows = find_seeds(train, y)
        return compute_class_scores(test, seeds, y[rows]), len(seeds)
    from sklearn.base import clone

    fitted = clone(model).fit(train, y)
    final_step = fitted[-1] if hasattr(fitted, "steps") else fitted
    count = len(final_step.prototypes_) if hasattr(final_step, "prototypes_") else np.nan
    return fitted.predict_proba(test), count


def _describe_small_classes(
    class_indices: np.ndarray, classes_per_fold: np.ndarray
) -> tuple[str, ...]:
    sizes, fold_count, notes = np.bincount(class_indices), len(classes_per_fold), []
    if count := np.count_nonzero(sizes < fold_count):
        notes.append(
            f"Classes with fewer rows than folds: {count} of {len(sizes)}. "
            "Each fold is measured on the classes that it contains."
        )
    if count := np.count_nonzero(classes_per_fold < 2):
        notes.append(f"Folds with a single class, and so no MAUC: {count} of {fold_count}.")
    return tuple(notes)
