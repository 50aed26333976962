"""Convert and validate class labels."""

from typing import Any

import numpy as np
import pandas as pd
from pandas.api.types import infer_dtype

from coursekit.errors import InputError


def to_label_array(y: Any, row_count: int | None = None, name: str = "y") -> Any:
    """Return `y` as a 1-D array of length `row_count`. A categorical stays categorical."""
    if isinstance(getattr(y, "dtype", None), pd.CategoricalDtype):
        labels = getattr(y, "array", y)
    else:
        try:
            labels = np.asarray(y)
        except ValueError as error:
            raise InputError(f"{name} contains lists: give one class per row.") from error
        if labels.dtype.kind == "U" and isinstance(y, list | tuple):
            # NumPy would convert a NaN in a list of strings to the class "nan".
            objects = np.array(y, dtype=object)
            labels = labels if infer_dtype(objects.ravel(), skipna=False) == "string" else objects
        labels = labels[:, 0] if labels.shape[1:] == (1,) else labels
    if labels.ndim != 1:
        raise InputError(f"{name} has the shape {labels.shape}: give one class per row.")
    if row_count is not None and len(labels) != row_count:
        raise InputError(
            f"There are {row_count:,} rows but {name} has {len(labels):,}: give one class per row."
        )
    return labels


def encode_labels(y: Any, row_count: int | None = None, name: str = "y") -> tuple[Any, np.ndarray]:
    """Return the sorted classes, and each row's class index."""
    labels = to_label_array(y, row_count, name)
    try:
        codes, classes = _factorize_labels(labels)
        order = np.argsort(classes)
    except TypeError as error:
        raise InputError(f"{name} has mixed types: make all classes text, or numbers.") from error
    if (codes < 0).any():
        raise InputError(
            f"Row {codes.argmin()} of {name} has no class (missing, or NaN): drop such rows."
        )
    classes = classes[order]
    if classes.dtype == object and len(classes) and not isinstance(classes[0], str):
        native = np.array(classes.tolist())  # numbers and Booleans, kept as Python objects
        classes = native if native.shape == classes.shape else classes
    return classes, np.argsort(order)[codes]


def _factorize_labels(labels: Any) -> tuple[np.ndarray, np.ndarray]:
    if not isinstance(labels, pd.Categorical):
        codes, classes = pd.factorize(labels)
        return codes, classes.astype(labels.dtype)
    codes, used_codes = pd.factorize(labels.codes)
    if used_codes.min(initial=0) < 0:
        return labels.codes, used_codes[:0]
    return codes, np.asarray(labels.categories)[used_codes]


def encode_classifier_labels(y: Any, row_count: int) -> tuple[np.ndarray, np.ndarray]:
    """Like `encode_labels`, with the errors and warnings that scikit-learn requires."""
    from sklearn.utils.multiclass import check_classification_targets
    from sklearn.utils.validation import column_or_1d

    if y is None:
        raise InputError("A classifier requires y to be passed, but the target y is None.")
    if getattr(y, "shape", ())[1:] == (1,):
        y = column_or_1d(y, warn=True)
    classes, codes = encode_labels(y, row_count)
    if classes.dtype.kind == "f" and np.isinf(classes).any():
        raise InputError("y must contain classes, but has infinity: drop or label that row.")
    if classes.dtype.kind not in "biuU" and not isinstance(classes[0], str):
        try:
            check_classification_targets(classes[codes])
        except ValueError as error:
            raise InputError(f"y must contain classes. {error}") from None
    return classes, codes


def validate_class_count(classes: np.ndarray) -> None:
    """Raise InputError if there are fewer than two classes."""
    if len(classes) < 2:
        description = f"only one class, {classes.tolist()[0]!r}" if len(classes) else "no rows"
        raise InputError(f"The target has {description}: give rows of at least two classes.")


def reject_continuous_target(
    classes: np.ndarray, row_count: int, max_classes: float = np.inf
) -> None:
    """Raise InputError for a target, such as a price, with too many distinct values."""
    has_fractions = classes.dtype.kind == "f" and (classes % 1).any()
    if len(classes) > (20 if has_fractions else np.clip(row_count / 2, 20, max_classes)):
        raise InputError(
            f"The target has {len(classes):,} distinct values in {row_count:,} rows, too many for "
            "classes: choose another target."
        )
