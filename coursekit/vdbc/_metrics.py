"""Two multi-class extensions of the area under the ROC curve."""

from typing import Any

import numpy as np

from coursekit._utils.labels import encode_labels, validate_class_count
from coursekit.errors import InputError


def mauc(y: Any, scores: Any, labels: Any = None) -> float:
    """Hand and Till's (2001) multi-class AUC.

    A(i, j) is the probability that a row of class i has a higher score for class i than a row
    of class j, a tie counting half. MAUC is its mean over all ordered pairs of the classes in `y`.

    Parameters
    ----------
    y : array of shape (rows,)
        The true classes.
    scores : array of shape (rows, classes)
        Higher means more likely; rows need not sum to 1. With two classes, the second class's
        scores are sufficient.
    labels : array of shape (classes,), optional
        The class of each column, such as ``model.classes_``. By default a DataFrame's column
        names, if they are the classes of `y`, and else those classes in sorted order. A class of
        `y` without a column has the same score in every row.

    Returns
    -------
    float
        1 for a perfect ranking, 0.5 for chance.

    Examples
    --------
    >>> mauc(["a", "a", "b", "b"], [[0.9, 0.1], [0.4, 0.6], [0.5, 0.5], [0.2, 0.8]])
    0.75
    """
    classes, class_indices = encode_labels(y)
    validate_class_count(classes)
    scores, columns = _align_score_columns(scores, labels, classes, len(class_indices))
    weights = 1 / np.bincount(class_indices)[class_indices]  # equal total weight per class
    total = 0.0
    for class_index, column in enumerate(columns):
        score = np.zeros(len(class_indices)) if column is None else scores[:, column]
        order = np.argsort(score)  # sorted values are also much faster to look up
        sorted_scores, is_positive = score[order], class_indices[order] == class_index
        # The weight of the negative rows ranked below each positive row, counting ties as half.
        cumulative_weight = np.append(0, np.cumsum(np.where(is_positive, 0, weights[order])))
        sides = (
            np.searchsorted(sorted_scores, sorted_scores[is_positive], side)
            for side in ("left", "right")
        )
        total += sum(cumulative_weight[side].mean() for side in sides) / 2
    return min(1.0, float(total / (len(classes) * (len(classes) - 1))))


def label_score_mauc(y: Any, predicted: Any) -> float:
    """The measure of the VDBC paper, which takes the predicted class number as the score.

    For each pair of true classes it takes the AUC, or 1 − AUC if that is larger, and then the mean.
    It changes when the classes are renumbered, and rewards being always wrong. Use it only to
    reproduce the published table, and `mauc` otherwise.

    Parameters
    ----------
    y, predicted : arrays of shape (rows,)
        The true and the predicted classes. Names are numbered in sorted order.

    Returns
    -------
    float
        From 0.5 to 1.

    Examples
    --------
    >>> label_score_mauc([1, 1, 2, 2], [1, 2, 2, 2])
    0.75
    >>> label_score_mauc([1, 1, 2, 2], [2, 2, 1, 1])
    1.0
    """
    classes, class_indices = encode_labels(y)
    validate_class_count(classes)
    levels, score = encode_labels(predicted, len(class_indices), "predicted")
    shares = np.zeros((len(classes), len(levels)))  # the confusion matrix, each row summing to 1
    np.add.at(shares, (class_indices, score), 1)
    shares /= shares.sum(axis=1, keepdims=True)
    auc = (shares @ (shares.cumsum(axis=1) - shares / 2).T)[np.triu_indices(len(classes), 1)]
    return min(1.0, float(np.maximum(auc, 1 - auc).mean()))


def _align_score_columns(
    scores: Any, labels: Any, classes: np.ndarray, row_count: int
) -> tuple[np.ndarray, list[int | None]]:
    """Return the scores as a matrix, and the column index of each class."""
    if labels is None and set(getattr(scores, "columns", ())) == set(classes.tolist()):
        labels = scores.columns
    try:
        scores = np.asarray(scores, dtype=float)
    except (TypeError, ValueError) as error:
        raise InputError("scores must be numbers: pass the result of predict_proba.") from error
    names = classes.tolist() if labels is None else np.asarray(labels).tolist()
    if scores.ndim == 1 and len(names) == 2:
        scores = np.column_stack([-scores, scores])
    if scores.shape != (row_count, len(names)):
        raise InputError(
            f"scores has the shape {scores.shape}, for {row_count} rows and {len(names)} classes: "
            "give one column per class, and name the columns with labels=model.classes_."
        )
    if np.isnan(scores).any():
        raise InputError("scores contains NaN: give every row a score for every class.")
    column_indices = {name: column for column, name in enumerate(names)}
    columns = [column_indices.get(name) for name in classes.tolist()]
    if len(column_indices) < len(names) or all(column is None for column in columns):
        raise InputError("labels must name the classes of y, each once: pass model.classes_.")
    return scores, columns
