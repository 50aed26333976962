"""The Tab2Img transformer."""

import math
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, OneToOneFeatureMixin, TransformerMixin
from sklearn.utils import Tags, check_array, check_random_state
from sklearn.utils.validation import check_is_fitted, validate_data

from coursekit._utils.inputs import validate_column_labels, validate_numeric_table
from coursekit._utils.labels import encode_labels, to_label_array
from coursekit._utils.options import validate_choice
from coursekit.errors import InputError
from coursekit.tab2img._blocks import TASK_CELLS, compute_correlations, gather_columns
from coursekit.tab2img._similarity import order_by_similarity

_ORDERS = ("correlation", "similarity", "columns", "random")
_TIE_TOLERANCE = 1e-12  # a smaller difference is rounding error

#: scikit-learn's estimator checks that cannot apply to images. With ``flatten=True`` all pass.
EXPECTED_FAILED_CHECKS = {
    "check_transformer_get_feature_names_out": "an image has two axes of pixels, not columns",
    "check_set_output_transform_pandas": "a DataFrame cannot hold a stack of images",
}


def shell_positions(n: int) -> np.ndarray:
    """Return the row and column of the first `n` pixels, in the order that Tab2Img fills them.

    Examples
    --------
    >>> from coursekit import tab2img
    >>> tab2img.shell_positions(5).tolist()
    [[0, 0], [0, 1], [1, 0], [1, 1], [0, 2]]
    """
    rank = np.arange(n)
    shell = np.sqrt(rank).astype(int)
    step, mirrored = np.divmod(rank - shell * shell, 2)
    return np.where(mirrored, (shell, step), (step, shell)).T


class Tab2Img(TransformerMixin, BaseEstimator):
    """Turn each row into a square image, with the columns placed by their correlation with y.

    The column with the largest correlation takes the top left pixel, and the others follow in
    shells around it. Constant columns go last, ties keep their order, and unused pixels are zero.

    Parameters
    ----------
    order : {"correlation", "similarity", "columns", "random"}, default "correlation"
        The other three ignore y. "similarity" puts columns that correlate with each other side by
        side. The last two are the controls for testing whether the layout helps.
    flatten : bool, default False
        Return each image as one row of pixels, for a model that takes a table.
    random_state : int, RandomState or None, default None
        The seed of the random order.

    Attributes
    ----------
    correlations_ : ndarray of shape (n_features,)
        Pearson's correlation of each column with y. NaN for a constant column.
    order_ : ndarray of shape (n_features,)
        The column indices, from the first pixel filled to the last.
    positions_ : ndarray of shape (n_features, 2)
        The row and column of each table column's pixel.
    side_ : int

    Examples
    --------
    >>> import pandas as pd
    >>> from coursekit import tab2img
    >>> X = pd.DataFrame({"falls": [9, 5, 1], "flat": [7, 7, 7], "rises": [1, 2, 3]})
    >>> model = tab2img.Tab2Img().fit(X, [0, 1, 2])
    >>> model.layout().to_numpy().tolist()
    [['rises', 'falls'], ['flat', '']]
    >>> model.transform(X)[0]
    array([[1., 9.],
           [7., 0.]], dtype=float32)
    """

    def __init__(
        self, *, order: str = "correlation", flatten: bool = False, random_state: Any = None
    ) -> None:
        self.order = order
        self.flatten = flatten
        self.random_state = random_state

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        """Compute the layout. Non-numeric labels are encoded in sorted order."""
        self._fit_layout(self._validate_table(X, reset=True), y)
        return self

    def transform(self, X: ArrayLike) -> np.ndarray:
        """Return float32 images of shape (rows, side, side), or (rows, side²) with `flatten`."""
        check_is_fitted(self)
        return self._build_images(self._validate_table(X, reset=False))

    def fit_transform(self, X: ArrayLike, y: ArrayLike | None = None) -> np.ndarray:
        """`fit`, then `transform`."""
        table = self._validate_table(X, reset=True)
        self._fit_layout(table, y)
        return self._build_images(table)

    def inverse_transform(self, X: ArrayLike) -> np.ndarray | pd.DataFrame:
        """Convert images back to a float32 table: a DataFrame if the columns had names."""
        check_is_fitted(self)
        images, side = np.asarray(X), self.side_
        if images.shape[1:] not in ((side, side), (side * side,)):
            raise InputError(
                f"The images have shape {images.shape}: give (rows, {side}, {side}), "
                "as transform does."
            )
        pixels = images.reshape(len(images), side * side)
        table, _ = gather_columns(pixels, self.positions_ @ [side, 1])
        if hasattr(self, "feature_names_in_"):
            return pd.DataFrame(table, columns=self.feature_names_in_, copy=False)
        return table

    def layout(self) -> pd.DataFrame:
        """Return the column name at each pixel, or an empty string for an unused pixel."""
        check_is_fitted(self)
        names = np.append(self._get_column_names(), "")[self._get_pixel_columns()]
        return pd.DataFrame(names.reshape(self.side_, self.side_))

    def get_feature_names_out(self, input_features: ArrayLike | None = None) -> np.ndarray:
        """Return each pixel's column name in row-major order; ``blank_2_1`` if it is unused."""
        # This mixin's method checks `input_features` against the fitted names, and returns them.
        names = OneToOneFeatureMixin.get_feature_names_out(self, input_features)
        pixels = [
            names[column] if column >= 0 else "blank_{}_{}".format(*divmod(pixel, self.side_))
            for pixel, column in enumerate(self._get_pixel_columns())
        ]
        return np.array(pixels, dtype=object)

    def _fit_layout(self, X: Any, y: ArrayLike | None) -> None:
        validate_choice(self.order, _ORDERS, "order")
        correlations = compute_correlations(X, _encode_target(y, len(X)))
        if np.isinf(correlations).any():
            raise self._make_non_finite_error(X)
        if self.order == "correlation":
            order = _argsort_descending(correlations)
        elif self.order == "similarity":
            order = order_by_similarity(np.asarray(X, float), shell_positions(len(correlations)))
        elif self.order == "random":
            order = check_random_state(self.random_state).permutation(len(correlations))
        else:
            order = np.arange(len(correlations))
        self.correlations_, self.order_ = correlations, order
        self.side_ = math.isqrt(len(correlations) - 1) + 1
        self.positions_ = np.empty((len(correlations), 2), int)
        self.positions_[order] = shell_positions(len(correlations))

    def _build_images(self, X: Any) -> np.ndarray:
        pixels, is_finite = gather_columns(X, self._get_pixel_columns())
        if not is_finite:
            raise self._make_non_finite_error(X)
        return pixels if self.flatten else pixels.reshape(-1, self.side_, self.side_)

    def _get_pixel_columns(self) -> np.ndarray:
        """Return each pixel's column index in row-major order; -1 if it is unused."""
        columns = np.full((self.side_, self.side_), -1)
        columns[self.positions_[:, 0], self.positions_[:, 1]] = np.arange(len(self.positions_))
        return columns.ravel()

    def _get_column_names(self) -> np.ndarray:
        return OneToOneFeatureMixin.get_feature_names_out(self)

    def _validate_table(self, X: Any, reset: bool) -> Any:
        """Return `X` as a numeric array or DataFrame, without a copy if it already is one."""
        table = X
        if isinstance(X, pd.DataFrame) and X.size:
            dtypes = X.dtypes.to_numpy()
            if any(dtype.kind not in "biuf" for dtype in set(dtypes)):
                table = validate_numeric_table(X, "Tab2Img")
            elif X.size <= TASK_CELLS or (len(set(dtypes)) == 1 and X.shape[1] > len(X)):
                table = X.to_numpy(float)
        elif not (type(X) is np.ndarray and X.ndim == 2 and X.size and X.dtype.kind in "biuf"):
            X = table = check_array(X, dtype=float, ensure_all_finite=False, estimator=self)
        if reset and isinstance(X, np.ndarray):  # skips the slow lookup of feature names
            self.n_features_in_ = X.shape[1]
            self.__dict__.pop("feature_names_in_", None)
        else:
            validate_data(self, X, reset=reset, skip_check_array=True)
        validate_column_labels(self, X, reset=reset)
        return table

    def _make_non_finite_error(self, X: Any) -> InputError:
        values = pd.DataFrame(X).to_numpy(float)
        row, column = np.argwhere(~(np.abs(values) <= np.finfo(np.float32).max))[0]
        location = f"Row {row} of column {self._get_column_names()[column]!r}"
        if np.isnan(values[row, column]):
            return InputError(f"{location} is missing (NaN): impute it first, with SimpleImputer.")
        return InputError(f"{location} is infinite or too large for float32: correct or scale it.")

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "positions_")

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = True
        tags.transformer_tags.preserves_dtype = ["float32"]
        return tags


def _argsort_descending(correlations: np.ndarray) -> np.ndarray:
    order = np.argsort(-correlations, kind="stable")  # NaN sorts last
    is_tied = correlations[order[:-1]] - correlations[order[1:]] <= _TIE_TOLERANCE
    if is_tied.any():
        order = order[np.lexsort((order, np.append(0, np.cumsum(~is_tied))))]
    return order


def _encode_target(y: Any, row_count: int) -> np.ndarray:
    if y is None:
        raise InputError("Tab2Img requires y to be passed, but the target y is None.")
    labels = to_label_array(y, row_count)
    if labels.dtype.kind not in "biuf":
        classes, codes = encode_labels(labels)
        labels = classes[codes] if classes.dtype.kind in "iuf" else codes
    values = labels.astype(float, copy=False)
    low, high = values.min(), values.max()
    if not math.isfinite(high - low):
        raise InputError("y has missing (NaN) or infinite values: drop those rows.")
    if low == high:
        raise InputError("y has only one class, so no column correlates with it: give two or more.")
    return values
