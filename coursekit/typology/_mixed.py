"""The search space of a table with numbers, categories and missing values.

Most of a squared distance can be written as a dot product, so BLAS computes it:

- numbers: (a − b)² = a² + b² − 2ab;
- categories: 1, minus a discount if they are equal, which is a product of one-hot rows;
- missing values: impute them, then correct. If b is missing, the correction depends only on a.
  So it is (correction of a) × (b is missing) + (a is missing) × (correction of b).
"""

from typing import NamedTuple

import numpy as np

from coursekit._nearest import EuclideanSpace, Factors, group_duplicates, split_range

_MAX_ONE_HOT_LEVELS = 24  # with more, comparing the codes is faster
_MAX_ONE_HOT_CELLS = 12_000_000  # bounds the memory of the one-hot rows
_MISSING_COORDINATE = 1e9  # as a scaled difference, it makes a similarity term 0


class NumericTerms(NamedTuple):
    """Numeric columns. With d = |a − b| × weight, the term of two values is d².

    If `mean_similarity` s is given, the term is (s / (s + 1 − d))².
    """

    values: np.ndarray  # rows by columns; NaN is missing
    weights: np.ndarray
    one_missing_term: np.ndarray | float  # against a missing value: a scalar, or one per cell
    both_missing_term: np.ndarray | float  # a scalar, or one per column
    mean_similarity: np.ndarray | None = None


class CategoricalTerms(NamedTuple):
    """A categorical column in which two different categories have the term 1."""

    codes: np.ndarray  # -1 is missing
    match_term: np.ndarray | float  # of a category with itself: a scalar, or one per category
    one_missing_term: np.ndarray | float  # against a missing value
    both_missing_term: float


class _CategoryTable:
    """The categories of all columns in one code range, with a missing code per column."""

    def __init__(self, columns: list[CategoricalTerms], row_count: int) -> None:
        counts = [int(column.codes.max()) + 1 for column in columns]
        starts = np.cumsum([0, *(1 + count for count in counts)])
        self.codes = np.empty((row_count, len(columns)), dtype=np.int32)
        self.is_missing = np.isin(np.arange(starts[-1]), starts)
        self.match_discount = np.zeros(starts[-1])  # subtracted from the term if codes match
        self.missing_terms = np.empty(starts[-1])
        self.one_hot_index = np.zeros(starts[-1], dtype=np.intp)
        self.one_hot_width, is_one_hot = 0, np.zeros(len(columns), dtype=bool)
        for j, (column, start, count) in enumerate(zip(columns, starts, counts, strict=False)):
            known = slice(start + 1, start + 1 + count)
            self.codes[:, j] = known.start + column.codes
            self.match_discount[known] = 1 - column.match_term
            self.missing_terms[start] = column.both_missing_term
            self.missing_terms[known] = column.one_missing_term
            width = self.one_hot_width
            if 0 < count <= min(_MAX_ONE_HOT_LEVELS, _MAX_ONE_HOT_CELLS // row_count - width):
                self.one_hot_index[start] = width
                self.one_hot_index[known] = width + np.arange(count)
                self.one_hot_width, is_one_hot[j] = width + count, True
        self.one_hot_codes = self.codes[:, is_one_hot]
        self.compared_codes = np.ascontiguousarray(self.codes[:, ~is_one_hot].T)

    def encode_one_hot(self, rows: np.ndarray, query: bool) -> np.ndarray:
        codes, one_hot = self.one_hot_codes[rows], np.zeros((len(rows), self.one_hot_width))
        entries = -self.match_discount[codes] if query else ~self.is_missing[codes]
        np.put_along_axis(one_hot, self.one_hot_index[codes], entries, axis=1)
        return one_hot


class MixedSpace(EuclideanSpace):
    """The distances among the rows of one table. Numeric columns come before categorical ones."""

    def __init__(self, numbers: NumericTerms, categories: list[CategoricalTerms]) -> None:
        super().__init__(numbers.values, numbers.values, numbers.weights)
        row_count, numeric_count = numbers.values.shape
        self.mean_similarity = numbers.mean_similarity
        self.categories = table = _CategoryTable(categories, row_count)

        # For columns with missing values: their mask, and each cell's term against a missing value.
        is_missing = np.hstack([np.isnan(numbers.values), table.is_missing[table.codes]])
        self.incomplete = np.flatnonzero(is_missing.any(axis=0) if is_missing.any() else [])
        incomplete_numeric = self.incomplete[self.incomplete < numeric_count]
        self.incomplete_numeric = incomplete_numeric
        self.is_missing = is_missing.take(self.incomplete, axis=1)
        self.missing_terms = np.empty(self.is_missing.shape)
        one_missing = np.broadcast_to(numbers.one_missing_term, (row_count, numeric_count))
        self.missing_terms[:, : len(incomplete_numeric)] = np.where(
            is_missing[:, incomplete_numeric],
            np.broadcast_to(numbers.both_missing_term, numeric_count)[incomplete_numeric],
            one_missing[:, incomplete_numeric],
        )
        codes = table.codes[:, self.incomplete[len(incomplete_numeric) :] - numeric_count]
        self.missing_terms[:, len(incomplete_numeric) :] = table.missing_terms[codes]

        similarity_count = 0 if self.mean_similarity is None else numeric_count
        self.column_count = numeric_count + len(categories)
        value_width = numeric_count - similarity_count + table.one_hot_width
        self.factor_width = value_width + 2 * len(self.incomplete)
        self.rounding_count = self.factor_width + len(categories) + 9 * similarity_count
        self.extra_term_count = len(table.compared_codes) + similarity_count
        self.nanoseconds_per_pair = 0.3 + 0.016 * self.factor_width + 0.4 * self.extra_term_count
        # A missing value or a different category adds at least this much.
        min_term = self.missing_terms[~self.is_missing].min(initial=1 if categories else np.inf)
        self.max_tree_distance = min_term if self.mean_similarity is None else 0

    def find_first_duplicates(self) -> np.ndarray:
        """Return, for each row, the first row that is equivalent under the distance."""
        codes, is_missing = self.categories.codes, self.categories.is_missing
        if not codes.size:
            return group_duplicates(self.points)
        # Singleton categories are equivalent: none matches another row.
        is_singleton = (np.bincount(codes.ravel(), minlength=len(is_missing)) == 1) & ~is_missing
        return group_duplicates(np.hstack([self.points, np.where(is_singleton[codes], -1, codes)]))

    def _compute_block(self, queries: np.ndarray, points: np.ndarray) -> np.ndarray:
        terms = self._compute_differences(queries, points)
        if self.mean_similarity is not None:
            terms = self.mean_similarity / (self.mean_similarity + 1 - np.abs(terms))
        terms *= terms
        if self.categories.codes.size:
            a, b = self.categories.codes[queries], self.categories.codes[points]
            terms = np.hstack([terms, 1 - (a == b) * self.categories.match_discount[a]])
        if len(self.incomplete):
            subset = terms[:, self.incomplete]
            subset = np.where(self.is_missing[queries], self.missing_terms[points], subset)
            subset = np.where(self.is_missing[points], self.missing_terms[queries], subset)
            terms[:, self.incomplete] = subset
        return np.einsum("ij->i", terms)

    def get_tree_coordinates(
        self, rows: np.ndarray, *, query: bool
    ) -> tuple[np.ndarray, np.ndarray]:
        if len(self.incomplete):
            rows = rows[~self.is_missing[rows].any(axis=1)]
        values, codes = self._centre_rows(rows, query), self.categories.codes
        return rows, np.hstack([values, codes[rows] - codes[0]]) if codes.size else values

    def compute_factors(self, rows: np.ndarray, *, query: bool) -> Factors:
        numeric_count, categorical_count = self.points.shape[1], self.categories.codes.shape[1]
        parts = [self.categories.encode_one_hot(rows, query)]
        self_term = np.full(len(rows), categorical_count / 2)
        size = 2 * self_term
        # After imputation, a missing category matches none, and a missing number is at the origin.
        correction, is_missing = self.missing_terms[rows], self.is_missing[rows]
        correction[:, len(self.incomplete_numeric) :] -= 1
        if self.mean_similarity is None:
            values = self._centre_rows(rows, query)
            values[np.isnan(values)] = 0
            squares = np.einsum("ij,ij->i", values, values)
            self_term, size = self_term + squares, size + squares
            incomplete = self.incomplete_numeric
            correction[:, : len(incomplete)] -= values[:, incomplete] ** 2
            parts.append(-2 * values if query else values)
        else:
            size += numeric_count
        correction *= np.where(is_missing, 0.5, 1)  # two missing values contribute half each
        parts += [is_missing, correction] if query else [correction, is_missing]
        return Factors(np.hstack(parts), self_term, size + np.abs(correction).sum(axis=1))

    def add_extra_terms(self, product: np.ndarray, queries: np.ndarray, points: np.ndarray) -> None:
        for codes in self.categories.compared_codes:
            discount = self.categories.match_discount[codes[queries], None].astype(product.dtype)
            product -= (codes[queries, None] == codes[points]) * discount
        if self.mean_similarity is None or not len(self.mean_similarity):
            return
        a = np.nan_to_num(self._centre_rows(queries, True), nan=_MISSING_COORDINATE)
        a = a.astype(product.dtype)
        for chunk in split_range(len(points), len(queries), 2**17):  # a tile fits in the CPU cache
            b = np.nan_to_num(self._centre_rows(points[chunk], False), nan=-_MISSING_COORDINATE)
            b = b.T.astype(a.dtype, order="C")
            product[:, chunk] += _sum_similarity_terms(a, b, self.mean_similarity)


def _sum_similarity_terms(
    queries: np.ndarray, columns: np.ndarray, mean_similarity: np.ndarray
) -> np.ndarray:
    """Return Σ (s / (s + 1 − |a − b|))² for every pair, where s is `mean_similarity`."""
    term = np.empty((len(queries), columns.shape[1]), columns.dtype)
    total = np.zeros_like(term)
    for a, b, mean in zip(queries.T, columns, mean_similarity.tolist(), strict=True):
        np.abs(np.subtract(a[:, None], b, out=term), out=term)
        np.divide(mean, np.subtract(mean + 1, term, out=term), out=term)
        total += np.square(term, out=term)
    return total
