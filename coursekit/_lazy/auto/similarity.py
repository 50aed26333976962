"""Votes of training examples by their similarity to the query: kernel ridge regression.

A hypothesis is a box, and boxes follow a slanted class boundary badly. These votes use all columns
at once. There are three, with a linear, a wide Gaussian and a narrow Gaussian kernel.
"""

import numpy as np
from scipy.linalg import lapack

from coursekit._lazy.auto.layout import Queries
from coursekit._utils.parallel import one_blas_thread

MAX_EXAMPLES = 1000  # fitting takes cubic time
MAX_ATTRIBUTES = 500
# Each kernel's gamma (None for linear), in units of the mean squared distance, and ridge penalty.
KERNELS = ((None, 0.3), (0.25, 0.03), (3.0, 0.1))
MAX_DEVIATIONS = 4
MAX_DISTANCE = 8  # a larger one gives subnormal floats, which are slow
# Features are integers, with this many to a standard deviation. Their dot products are then exact,
# so a query's scores do not depend on its batch.
FEATURE_UNIT = 1024
ATTRIBUTE_VALUE = 1448  # √2 units: two categories differ as much as numbers 2 deviations apart


class SimilarityModel:
    """Fitted on `examples`, whose classes are the one-hot rows of `truth`.

    Attributes
    ----------
    left_out_scores : array, kernels by examples by classes
        What each example would get from the others.
    """

    def __init__(self, examples: Queries, truth: np.ndarray) -> None:
        self._fit_scaling(examples)
        features = self._build_features(examples)
        self._centre = features.mean(axis=0).round()
        self._features = features - self._centre
        self._squared_norms = np.square(self._features).sum(axis=1)
        self._prior = truth.mean(axis=0)
        coefficients, scores = [], []
        targets = (truth - self._prior).astype(np.float32)
        with one_blas_thread:
            matrices = self._compute_kernels(self._features)
            for matrix, (_, penalty) in zip(matrices, KERNELS, strict=True):
                solution, residuals = _solve_ridge(matrix, penalty, targets)
                coefficients.append(solution.T)
                scores.append(truth - residuals)
        self._coefficients = np.ascontiguousarray(coefficients)
        self.left_out_scores = np.array(scores)

    def compute_scores(self, queries: Queries) -> np.ndarray:
        """Estimates of the one-hot classes: kernels by queries by classes."""
        with one_blas_thread:
            matrices = self._compute_kernels(self._build_features(queries) - self._centre)
        # Unlike a matrix product, einsum rounds a row identically in every batch.
        scores = np.einsum("kqe,kce->kqc", matrices, self._coefficients)
        return scores + self._prior

    def _fit_scaling(self, examples: Queries) -> None:
        is_finite = np.isfinite(examples.numbers)
        numbers = np.where(is_finite, examples.numbers, 0)
        # Dividing by the largest magnitude first keeps the sums from overflowing.
        self._magnitudes = np.abs(numbers).max(axis=0, initial=np.finfo(float).tiny)
        numbers /= self._magnitudes
        known_counts = np.maximum(is_finite.sum(axis=0), 1)
        self._means = numbers.sum(axis=0) / known_counts
        variances = np.square((numbers - self._means) * is_finite).sum(axis=0) / known_counts
        self._deviations = np.where(variances > 0, np.sqrt(variances), np.inf)

        frequencies = np.bincount(examples.ids)
        cutoff = np.sort(frequencies)[-MAX_ATTRIBUTES - 1 : -MAX_ATTRIBUTES].sum()
        is_used = frequencies > cutoff
        self._attribute_count = np.count_nonzero(is_used)
        # The last entry is for attributes that no example has.
        self._attribute_indices = np.append(np.where(is_used, is_used.cumsum() - 1, -1), -1)

    def _build_features(self, rows: Queries) -> np.ndarray:
        """Standardised numbers, with the mean for a missing one, and frequent attributes."""
        with np.errstate(over="ignore", invalid="ignore"):
            numbers = (rows.numbers / self._magnitudes - self._means) / self._deviations
        numbers = np.where(np.isnan(numbers), 0, numbers.clip(-MAX_DEVIATIONS, MAX_DEVIATIONS))
        attributes = np.zeros((len(numbers), self._attribute_count + 1))
        row_indices = np.repeat(np.arange(len(numbers)), np.diff(rows.starts))
        attributes[row_indices, self._attribute_indices.take(rows.ids, mode="clip")] = 1
        return np.hstack([(numbers * FEATURE_UNIT).round(), attributes[:, :-1] * ATTRIBUTE_VALUE])

    def _compute_kernels(self, features: np.ndarray) -> np.ndarray:
        """Similarities: kernels by rows of `features` by examples."""
        mean_norm = max(self._squared_norms.mean(), 1)
        matrices = np.empty((len(KERNELS), len(features), len(self._features)), np.float32)
        products = np.divide(features @ self._features.T, mean_norm, out=matrices[0])
        row_norms, example_norms = (
            (norms / (2 * mean_norm)).astype(np.float32)
            for norms in (np.square(features).sum(axis=1), self._squared_norms)
        )
        distances = np.minimum(row_norms[:, None] + example_norms - products, MAX_DISTANCE)
        for matrix, (gamma, _) in zip(matrices, KERNELS, strict=True):
            if gamma is not None:
                np.exp(np.multiply(distances, -gamma, out=matrix), out=matrix)
        return matrices


def _solve_ridge(
    matrix: np.ndarray, penalty: float, targets: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The coefficients and the leave-one-out residuals. Overwrites the kernel `matrix`.

    A row's residual is its coefficient divided by its diagonal entry of the inverse matrix, so
    nothing is refitted.
    """
    matrix[np.diag_indices_from(matrix)] += penalty
    factor, _ = lapack.spotrf(matrix.T, lower=True, overwrite_a=True)
    inverse_factor, _ = lapack.strtri(factor, lower=True, overwrite_c=True)
    coefficients = inverse_factor.T @ (inverse_factor @ targets)
    inverse_diagonal = np.einsum("ij,ij->j", inverse_factor, inverse_factor)
    return coefficients, coefficients / inverse_diagonal[:, None]
