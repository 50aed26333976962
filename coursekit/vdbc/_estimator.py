"""VDBC as a scikit-learn classifier."""

from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.validation import check_is_fitted, validate_data

from coursekit._utils.inputs import (
    to_dataframe,
    validate_column_labels,
    validate_magnitude,
    validate_numeric_table,
)
from coursekit._utils.labels import encode_classifier_labels
from coursekit.errors import InputError
from coursekit.vdbc._prediction import compute_class_scores, predict_classes
from coursekit.vdbc._training import find_seeds


class VDBC(ClassifierMixin, BaseEstimator):
    """The Voronoi diagram based classifier: one nearest neighbour among seeds made from the rows.

    `fit` visits the rows in order, and compares each row's nearest seed with its nearest other row.

    - The seed is nearer or tied: the row becomes a seed, unless a nearest seed has its class.
    - The other row is nearer: if all the nearest rows have its class, their mean with it becomes
      a seed. Otherwise the row itself does.

    Distances are Euclidean on the unscaled columns, so scale columns of different units first.
    The seeds depend on the order of the rows. Categories and missing values raise an error.

    Attributes
    ----------
    prototypes_ : ndarray of shape (seeds, columns)
        The seeds, in the order in which they were added.
    prototype_labels_ : ndarray of shape (seeds,)
        The class of each.
    prototype_rows_ : ndarray of shape (seeds,)
        The index of the training row that added each.
    classes_ : ndarray
        The classes, sorted.
    n_features_in_ : int
        The number of columns.
    feature_names_in_ : ndarray
        Their names, if `fit` was given a DataFrame.

    Examples
    --------
    >>> model = VDBC().fit([[0], [1], [2], [8], [10]], ["a", "a", "a", "b", "b"])
    >>> model.predict([[3], [7]]).tolist()
    ['a', 'b']
    >>> model.predict_proba([[4]])
    array([[0.8, 0.2]])
    """

    def fit(self, X: Any, y: Any) -> Self:
        """Find the seeds.

        Parameters
        ----------
        X : DataFrame or array of shape (rows, columns)
            Numbers, none missing.
        y : array of shape (rows,)
            The class of each row.

        Returns
        -------
        self
        """
        values = self._validate_features(X, reset=True)
        self.classes_, class_indices = encode_classifier_labels(y, len(values))
        self.prototypes_, self.prototype_rows_ = find_seeds(values, class_indices)
        self._seed_classes = class_indices[self.prototype_rows_]
        self.prototype_labels_ = self.classes_[self._seed_classes]
        return self

    def predict(self, X: Any) -> np.ndarray:
        """Return the class of each row's nearest seed. A tie goes to the first of `classes_`."""
        values = self._validate_features(X, reset=False)
        return self.classes_[predict_classes(values, self.prototypes_, self._seed_classes)]

    def predict_proba(self, X: Any) -> np.ndarray:
        """Return class scores proportional to 1 / distance² from each class's nearest seed.

        The scores rank the rows well, but are not calibrated probabilities.
        """
        values = self._validate_features(X, reset=False)
        return compute_class_scores(values, self.prototypes_, self._seed_classes)

    def _validate_features(self, X: Any, *, reset: bool) -> np.ndarray:
        if not reset:
            check_is_fitted(self, "prototypes_")
        if isinstance(X, pd.DataFrame):
            X = validate_numeric_table(X, "VDBC")
        elif isinstance(X, np.ndarray | list):
            cells = np.asarray(X)
            if cells.dtype.kind in "OSU" and any(isinstance(v, str | bytes) for v in cells.flat):
                validate_numeric_table(to_dataframe(X), "VDBC")  # names the column
        values = validate_data(
            self, X, reset=reset, dtype=float, order="C", ensure_all_finite=False
        )
        validate_column_labels(self, X, reset=reset)
        names = getattr(X, "columns", range(values.shape[1]))
        validate_magnitude(values, names)
        if np.isnan(values.max()):
            row, column = np.argwhere(np.isnan(values))[0]
            raise InputError(
                f"Column {names[column]!r} has a missing value (NaN) in row {row}, and VDBC needs "
                "every value: impute them first, for example with SimpleImputer."
            )
        return values
