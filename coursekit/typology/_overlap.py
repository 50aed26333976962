"""Three measures of class overlap (Ho and Basu, 2002), on the distances for mixed tables."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from coursekit.typology._distances import build_space, compute_distance_matrix
from coursekit.typology._inputs import TypedColumns, find_minority, split_columns
from coursekit.typology._mixed import MixedSpace
from coursekit.typology._neighborhoods import Neighborhoods

_MAX_TREE_ROWS = 5000  # their distance matrix takes 200 MB


@dataclass(frozen=True)
class Overlap:
    """How much two classes overlap, from 0 (separate) to 1, as returned by `measure_overlap`.

    Attributes
    ----------
    f1 : float
        1 / (1 + r), where r is the largest Fisher ratio of a column: the squared difference of the
        class means over the sum of the class variances. It is unrelated to the F1 score.
    n1, n1_minority : float
        The share of rows that the minimum spanning tree joins to a row of the other class, among
        all rows and among the minority.
    n3, n3_minority : float
        The share of rows whose nearest neighbour has the other class, likewise.
    """

    f1: float
    n1: float
    n3: float
    n1_minority: float
    n3_minority: float

    def summary(self) -> pd.DataFrame:
        """Return the measures as a table."""
        columns = {
            "all rows": [self.f1, self.n1, self.n3],
            "minority": [np.nan, self.n1_minority, self.n3_minority],
        }
        return pd.DataFrame(columns, index=["F1", "N1", "N3"])


def measure_overlap(
    X: Any,
    y: Any,
    minority: Any = None,
    *,
    metric: str = "hvdm",
    categorical: Sequence[Any] | np.ndarray | None = None,
) -> Overlap:
    """Measure how much the minority class overlaps with all the others.

    Parameters
    ----------
    X, y, minority, metric, categorical
        As in `categorize`. Above 5,000 rows, N1 is that of a sample of this size.

    Returns
    -------
    Overlap

    Examples
    --------
    >>> overlap = measure_overlap([[0], [1], [3], [7], [8], [10]], list("aabbbb"))
    >>> overlap.n1_minority, overlap.n3_minority
    (0.5, 0.0)
    """
    columns = split_columns(X, categorical)
    is_minority = find_minority(y, minority, len(columns.numbers))[1]
    space = build_space(columns, is_minority, metric)
    errors = np.empty(len(is_minority))
    for mask in (is_minority, ~is_minority):
        errors[mask] = 1 - Neighborhoods(space, mask, 1, share_ties=True).minority_counts[mask]
    rows = _sample_rows(columns, is_minority)
    is_on_border = _find_border_rows(space, rows, is_minority[rows])
    return Overlap(
        f1=1 / (1 + _find_max_fisher_ratio(columns, is_minority)),
        n1=float(is_on_border.mean()),
        n3=float(errors.mean()),
        n1_minority=float(is_on_border[is_minority[rows]].mean()),
        n3_minority=float(errors[is_minority].mean()),
    )


def _find_max_fisher_ratio(columns: TypedColumns, is_minority: np.ndarray) -> float:
    """A category counts as a column of zeros and ones. Missing values are skipped."""
    moments = []
    for mask in (is_minority, ~is_minority):
        numbers = pd.DataFrame(columns.numbers[mask])
        means, variances = [numbers.mean().to_numpy()], [numbers.var(ddof=0).to_numpy()]
        for codes in columns.categories:
            counts = np.bincount(codes[mask] + 1, minlength=codes.max() + 2)[1:]
            means.append(shares := counts / (counts.sum() or np.nan))
            variances.append(shares * (1 - shares))
        moments.append((np.concatenate(means), np.concatenate(variances)))
    (first_mean, first_variance), (second_mean, second_variance) = moments
    # The means of a constant column can differ by a rounding error.
    gaps = (first_mean - second_mean) * ~np.isclose(first_mean, second_mean, 1e-13, 0)
    with np.errstate(divide="ignore", invalid="ignore"):
        return float(np.fmax.reduce(gaps**2 / (first_variance + second_variance), initial=0))


def _sample_rows(columns: TypedColumns, is_minority: np.ndarray) -> np.ndarray:
    """A stratified sample in a fixed shuffled order, which decides among equally short trees."""
    order = np.lexsort([is_minority, *columns.categories, *columns.numbers.T])
    order = np.random.default_rng(0).permutation(order)
    share = min(1, _MAX_TREE_ROWS / len(order))
    is_kept = np.zeros(len(order), dtype=bool)
    for mask in (is_minority[order], ~is_minority[order]):
        is_kept |= mask & (mask.cumsum() <= np.ceil(share * mask.sum()))
    return order[is_kept]


def _find_border_rows(space: MixedSpace, rows: np.ndarray, classes: np.ndarray) -> np.ndarray:
    """Prim's algorithm. SciPy's would read a distance of 0 as a missing edge."""
    matrix = compute_distance_matrix(space, rows)
    distances, parents = np.full(len(rows), np.inf), np.zeros(len(rows), dtype=np.intp)
    is_outside, current = np.ones(len(rows), dtype=bool), 0
    for _ in range(len(rows) - 1):
        is_outside[current], distances[current] = False, np.inf
        is_nearer = (matrix[current] < distances) & is_outside
        distances[is_nearer], parents[is_nearer] = matrix[current, is_nearer], current
        current = int(distances.argmin())
    is_on_border = classes != classes[parents]
    is_on_border[parents[is_on_border]] = True
    return is_on_border
