"""Assign the four types from each minority example's neighbours."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from coursekit._utils.labels import to_label_array
from coursekit._utils.options import validate_choice, validate_integer
from coursekit.errors import InputError
from coursekit.typology._distances import build_space
from coursekit.typology._inputs import find_minority, split_columns
from coursekit.typology._mixed import MixedSpace
from coursekit.typology._neighborhoods import Neighborhoods

TYPES = {"S": "safe", "B": "borderline", "R": "rare", "O": "outlier"}
_MAX_NEIGHBOR_ENTRIES = 50_000_000  # minority rows times k


@dataclass(frozen=True, eq=False, repr=False)
class Typology:
    """The type of each minority example, as returned by `categorize`.

    Attributes
    ----------
    types : ndarray of shape (rows,)
        ``S``, ``B``, ``R`` or ``O`` for a minority row, and ``X`` for any other.
    neighbors : ndarray of shape (minority rows, k)
        The indices of each minority row's neighbours, nearest first. Of rows that tie for the
        last slots, those with the lowest indices are listed.
    minority : object
        The minority class.
    metric : str
        The distance.
    minority_counts : ndarray of shape (minority rows,)
        How many of the k neighbours are in the minority. Shared slots make it a fraction.
    """

    types: np.ndarray
    neighbors: np.ndarray
    minority: Any
    metric: str
    minority_counts: np.ndarray = field(kw_only=True)
    _space: MixedSpace = field(kw_only=True)

    @property
    def k(self) -> int:
        """The number of neighbours."""
        return self.neighbors.shape[1]

    @property
    def minority_rows(self) -> np.ndarray:
        """The indices of the minority rows, in the order of `neighbors`."""
        return np.flatnonzero(self.types != "X")

    @property
    def distances(self) -> np.ndarray:
        """The distance to each of `neighbors`."""
        rows = self.minority_rows.repeat(self.k)
        squared = self._space.compute_exact(rows, self.neighbors.ravel())
        return np.sqrt(squared).reshape(self.neighbors.shape)

    @property
    def counts(self) -> dict[str, int]:
        """The number of safe, borderline, rare and outlier examples."""
        return {name: int((self.types == letter).sum()) for letter, name in TYPES.items()}

    @property
    def percentages(self) -> dict[str, float]:
        """Each type's share of the minority class, from 0 to 100."""
        return {name: 100 * count / len(self.neighbors) for name, count in self.counts.items()}

    def summary(self) -> pd.DataFrame:
        """Return the counts and the percentages as a table."""
        return pd.DataFrame({"examples": self.counts, "percent": self.percentages})

    def __repr__(self) -> str:
        shares = ", ".join(f"{share:.2f}% {name}" for name, share in self.percentages.items())
        return f"<Typology of {len(self.neighbors)} examples of {self.minority!r}: {shares}>"


def categorize(
    X: Any,
    y: Any,
    minority: Any = None,
    *,
    metric: str = "hvdm",
    k: int = 5,
    categorical: Sequence[Any] | np.ndarray | None = None,
    ties: str = "share",
) -> Typology:
    """Assign each minority example a type from the classes of its k nearest neighbours.

    Parameters
    ----------
    X : DataFrame or array of shape (rows, columns)
        The table, unscaled. NaN and None are missing values.
    y : array of shape (rows,)
        The class of each row.
    minority : object, optional
        The class to study, by default the rarest. All the others count as one class.
    metric : str, default "hvdm"
        One of `METRICS`.
    k : int, default 5
        The number of neighbours.
    categorical : Boolean mask or column names, optional
        The categorical columns. By default, those that contain neither numbers nor dates.
    ties : {"share", "first"}, default "share"
        Rows that tie for the last neighbour slots share them equally, so that the row order does
        not matter. With "first", the published rule, the lower row index wins.

    Returns
    -------
    Typology

    Examples
    --------
    >>> from coursekit import datasets
    >>> table = datasets.load("haberman")
    >>> result = categorize(table.X, table.y)
    >>> result.minority, result.neighbors.shape
    ('died', (81, 5))
    >>> list(result.percentages)
    ['safe', 'borderline', 'rare', 'outlier']
    """
    validate_choice(ties, ("share", "first"), "ties")
    columns = split_columns(X, categorical)
    row_count = len(columns.numbers)
    minority, is_minority = find_minority(y, minority, row_count)
    validate_integer(k, "k", 1, row_count - 1)
    if k > (max_k := _MAX_NEIGHBOR_ENTRIES // is_minority.sum()):
        raise InputError(
            f"k is {k}, too large for a minority of this size: choose at most {max_k}."
        )
    space = build_space(columns, is_minority, metric)
    neighborhoods = Neighborhoods(space, is_minority, int(k), share_ties=ties == "share")
    types = _assign_types(neighborhoods, is_minority, int(k))
    counts = neighborhoods.minority_counts[is_minority]
    return Typology(
        types, neighborhoods.neighbors, minority, metric, minority_counts=counts, _space=space
    )


def _assign_types(neighborhoods: Neighborhoods, is_minority: np.ndarray, k: int) -> np.ndarray:
    rows = np.flatnonzero(is_minority)
    count = neighborhoods.minority_counts[rows]
    # Dividing last keeps a share of exactly 0.1, 0.3 or 0.7 equal to its threshold.
    level = (count > k / 10).astype(int) + (count > 3 * k / 10) + (count > 7 * k / 10)

    # A rare example is borderline if a minority neighbour has enough other minority neighbours.
    is_rare = level == 1
    level[is_rare] += neighborhoods.count_supported_neighbors(rows[is_rare], k / 10) > 0.5

    types = np.full(len(is_minority), "X")
    types[rows] = np.array(["O", "R", "B", "S"])[level]
    return types


def recall_per_type(result: Typology, predicted: Any) -> dict[str, float]:
    """Compute a classifier's recall of the minority class for each type.

    Parameters
    ----------
    result : Typology
        The types of the table's rows.
    predicted : array of shape (rows,)
        The predicted class of each row, preferably from ``cross_val_predict``.

    Returns
    -------
    dict
        From 0 to 1 for safe, borderline, rare and outlier; NaN for a type without examples.

    Examples
    --------
    >>> result = categorize([[0], [1], [2], [7], [8], [9], [10]], list("aaabbba"), "a", k=2)
    >>> recall_per_type(result, list("aaabbbb"))
    {'safe': 1.0, 'borderline': nan, 'rare': nan, 'outlier': 0.0}
    """
    labels = pd.Series(to_label_array(predicted, len(result.types), "predicted"))
    for label in labels.dropna().unique().tolist():
        if _is_incompatible_label(label, result.minority):
            raise InputError(
                f"The minority class is {result.minority!r}, but the predictions include "
                f"{label!r}: give them as the classes of y."
            )
    is_recalled = labels.isin([result.minority]).to_numpy()
    hits = {name: is_recalled[result.types == letter] for letter, name in TYPES.items()}
    return {name: float(hit.mean()) if len(hit) else np.nan for name, hit in hits.items()}


def _is_incompatible_label(predicted: Any, minority: Any) -> bool:
    """Whether a prediction is a probability, or differs from the classes in being text."""
    if isinstance(predicted, float) and isinstance(minority, int | float) and minority % 1 == 0:
        return predicted % 1 != 0
    return isinstance(predicted, str) != isinstance(minority, str)
