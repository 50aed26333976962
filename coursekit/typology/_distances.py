"""The seven distances. Each is the square root of a sum with one term per column.

This module defines the terms, and `_mixed` evaluates them.
"""

import warnings
from collections.abc import Sequence
from typing import Any

import numpy as np

from coursekit._nearest import map_distance_blocks
from coursekit._utils.options import validate_choice
from coursekit.errors import InputError
from coursekit.typology._inputs import TypedColumns, find_minority, split_columns
from coursekit.typology._mixed import CategoricalTerms, MixedSpace, NumericTerms

METRICS = ("hvdm", "hvdm-redef", "hvdm-special", "heom", "heom-redef", "mde", "simdist")
_MAX_MATRIX_ROWS = 30_000  # of a full matrix, which then takes 7.2 GB


def pairwise_distances(
    X: Any,
    y: Any,
    minority: Any = None,
    *,
    metric: str = "hvdm",
    categorical: Sequence[Any] | np.ndarray | None = None,
) -> np.ndarray:
    """Compute the distance between every two rows.

    Parameters
    ----------
    X, y, minority, metric, categorical
        As in `categorize`. Only the HVDM metrics depend on the classes.

    Returns
    -------
    ndarray of shape (rows, rows)
        Symmetric, with zeros on the diagonal.

    Examples
    --------
    >>> pairwise_distances([[0, "red"], [3, "red"], [4, "blue"]], [0, 0, 1], metric="heom")
    array([[0.        , 0.75      , 1.41421356],
           [0.75      , 0.        , 1.03077641],
           [1.41421356, 1.03077641, 0.        ]])
    """
    columns = split_columns(X, categorical)
    row_count = len(columns.numbers)
    if row_count > _MAX_MATRIX_ROWS:
        raise InputError(
            f"The matrix of {row_count:,} rows would take {row_count**2 * 8e-9:.0f} GB: pass at "
            f"most {_MAX_MATRIX_ROWS:,} rows, or call categorize, which does not need it."
        )
    space = build_space(columns, find_minority(y, minority, row_count)[1], metric)
    return compute_distance_matrix(space, np.arange(row_count))


def compute_distance_matrix(space: MixedSpace, rows: np.ndarray) -> np.ndarray:
    """Compute the upper triangle of the distances among `rows`, and mirror it."""
    matrix = np.empty((len(rows), len(rows)))

    def store_block(chunk: slice, block: np.ndarray) -> None:
        np.sqrt(block, out=block)
        corner = np.triu(block[:, : len(block)], 1)
        block[:, : len(block)] = corner + corner.T
        matrix[chunk, chunk.start :] = block
        matrix[chunk.start :, chunk] = block.T

    map_distance_blocks(space, rows, rows, store_block, upper=True)
    return matrix


def build_space(columns: TypedColumns, is_minority: np.ndarray, metric: str) -> MixedSpace:
    validate_choice(metric, METRICS, "metric")
    both_missing = 1.0 if metric in ("hvdm", "heom") else 0.0
    if metric.startswith("hvdm"):
        missing_as_category = metric == "hvdm-special"
        numbers = _build_hvdm_terms(columns, is_minority, both_missing, missing_as_category)
        return MixedSpace(numbers, [])
    # The other metrics divide by the range.
    values, categories = columns.numbers, columns.categories
    minimum, maximum = np.fmin.reduce(values, axis=0), np.fmax.reduce(values, axis=0)
    weights = _invert_scale(maximum - minimum)
    if metric.startswith("heom"):
        terms = [CategoricalTerms(codes, 0.0, 1.0, both_missing) for codes in categories]
        return MixedSpace(NumericTerms(values, weights, 1.0, both_missing), terms)
    scaled = (values - minimum) * weights
    if metric == "mde":
        mean, variance = _compute_moments(scaled)
        numbers = NumericTerms(values, weights, (scaled - mean) ** 2 + variance, 2 * variance)
        return MixedSpace(numbers, [_build_mde_terms(codes) for codes in categories])
    numbers = NumericTerms(values, weights, 0.25, 0.25, _compute_mean_similarity(scaled))
    return MixedSpace(numbers, [_build_simdist_terms(codes) for codes in categories])


def _build_hvdm_terms(
    columns: TypedColumns,
    is_minority: np.ndarray,
    both_missing_term: float,
    missing_as_category: bool,
) -> NumericTerms:
    """With two classes, a categorical term is 2 (p − q)², where p and q are the minority shares
    of the two categories. So a categorical column is the numeric column of those shares."""
    variance = _compute_moments(columns.numbers)[1]
    weights = np.append(_invert_scale(4 * np.sqrt(variance)), [2**0.5] * len(columns.categories))
    shares = []
    for name, codes in zip(columns.category_names, columns.categories, strict=True):
        shifted_codes = codes + 1  # 0 is a missing value
        counts = np.bincount(shifted_codes)
        if np.count_nonzero(counts == 1) > max(20, len(codes) / 2):
            warnings.warn(
                f"In column {name!r} most rows have a unique category, which leaks their class "
                "to the HVDM: drop it, or convert it if it contains numbers.",
                stacklevel=4,
            )
        share = np.bincount(shifted_codes, is_minority) / np.maximum(counts, 1)
        if not missing_as_category:
            share[0] = np.nan
        shares.append(share[shifted_codes])
    values = np.column_stack([columns.numbers, *shares]) if shares else columns.numbers
    return NumericTerms(values, weights, one_missing_term=1.0, both_missing_term=both_missing_term)


def _build_mde_terms(codes: np.ndarray) -> CategoricalTerms:
    counts = np.bincount(codes[codes >= 0])
    share = counts / max(counts.sum(), 1)
    one_missing, both_missing = (1 - share) ** 2, (1 - share @ share) ** 2
    return CategoricalTerms(codes, 0.0, one_missing, both_missing)


def _build_simdist_terms(codes: np.ndarray) -> CategoricalTerms:
    counts = np.bincount(codes[codes >= 0]).astype(float)
    similarity = 1 - counts / len(codes)
    mean = similarity @ (counts * (counts - 1)) / max(counts.sum() * (counts.sum() - 1), 1)
    # 1 − t = 1 / (s / mean + 1). A mean of 0 implies that every s is 0.
    match_term = (mean / (similarity + mean)) ** 2 if mean > 0 else 1.0
    return CategoricalTerms(codes, match_term, one_missing_term=0.25, both_missing_term=0.25)


def _compute_mean_similarity(scaled: np.ndarray) -> np.ndarray:
    """Return each column's mean of 1 − |a − b| over all pairs of non-missing values.

    In sorted order, the interval after the i-th of n values lies between i (n − i) pairs.
    """
    known_count = np.count_nonzero(~np.isnan(scaled), axis=0)
    intervals = np.nan_to_num(np.diff(np.sort(scaled, axis=0), axis=0))
    rank = np.arange(1.0, len(scaled))[:, None]
    pair_count = np.maximum(known_count * (known_count - 1) / 2, 1)
    mean = 1 - (intervals * rank * (known_count - rank)).sum(axis=0) / pair_count
    return np.where(mean > 1e-9, mean, 1.0)  # two known values alone have s = 0


def _compute_moments(values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the mean and the sample variance of each column, ignoring missing values."""
    is_missing = np.isnan(values)
    has_missing = is_missing.any()
    known_count = len(values) - is_missing.sum(axis=0) if has_missing else len(values)
    # Shifting by one of its values makes the variance of a constant column exactly 0.
    origin = values[is_missing.argmin(axis=0) if has_missing else 0, np.arange(values.shape[1])]
    centred = values - origin
    centred[is_missing] = 0
    mean = np.einsum("ij->j", centred) / np.maximum(known_count, 1)
    centred -= mean
    centred[is_missing] = 0
    return origin + mean, np.einsum("ij,ij->j", centred, centred) / np.maximum(known_count - 1, 1)


def _invert_scale(scale: np.ndarray) -> np.ndarray:
    """Return 1 / scale, or 0 for a constant or empty column."""
    return np.divide(1, scale, out=np.zeros(len(scale)), where=scale > 1e-300)
