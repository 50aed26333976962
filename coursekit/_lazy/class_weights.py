"""The class weights that turn probabilities into a prediction."""

import numbers
from collections.abc import Mapping
from typing import Any

import numpy as np

from coursekit.errors import InputError


def compute_root_weights(class_sizes: np.ndarray) -> np.ndarray:
    """The weight of each class: with k classes, one over the k-th root of its size.

    Plain probabilities give the best accuracy, and probabilities divided by the class sizes the
    best mean recall. Macro-F1 peaks between the two.
    """
    return np.maximum(class_sizes, 1) ** (-1 / np.count_nonzero(class_sizes))


def resolve_class_weights(
    class_weight: Any, rule: str, classes: list[Any], class_sizes: np.ndarray
) -> np.ndarray:
    """The weight of each of `classes` under the estimator's option `class_weight`."""
    match class_weight:
        case str("auto") if rule == "auto":
            return compute_root_weights(class_sizes)
        case str("auto") | None:
            return np.ones(len(classes))
        case str("balanced"):
            return 1 / np.maximum(class_sizes, 1)
        case Mapping() if all(map(_is_positive_number, class_weight.values())):
            # A key for a later batch of `partial_fit` is allowed once every class has a weight.
            unknown_keys = [key for key in class_weight if key not in classes]
            if unknown_keys and any(label not in class_weight for label in classes):
                raise InputError(
                    f"class_weight has the key {unknown_keys[0]!r}, but the classes are {classes}."
                )
            return np.array([class_weight.get(label, 1) for label in classes], float)
    raise InputError(
        f'class_weight={class_weight!r} is invalid: expected "auto", "balanced", None, or a dict '
        "of positive numbers by class."
    )


def _is_positive_number(value: Any) -> bool:
    return isinstance(value, numbers.Real) and 0 < float(value) < np.inf
