"""The input and output types of a voting rule."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import reduce
from operator import and_
from typing import Any, Protocol

import numpy as np
from scipy.sparse import csr_array

from coursekit._lazy.arrays import concatenate_ranges


@dataclass(frozen=True)
class Rows:
    """Encoded rows of a table.

    Attributes
    ----------
    numbers : float64 array, rows by interval columns
        NaN where a value is missing.
    codes : int32 array, rows by category columns
        The id of the attribute "column = value". -1 where a value is missing or unknown.
    starts, ids : int64 and int32 arrays
        Row ``i`` has the binary attributes ``ids[starts[i]:starts[i + 1]]``, column after column:
        its categories, thresholds, items, word sequences and subgraphs.
    objects : object array, rows by columns of other pattern types
        Patterns, with None where a value is missing.
    """

    numbers: np.ndarray
    codes: np.ndarray
    starts: np.ndarray
    ids: np.ndarray
    objects: np.ndarray

    def __len__(self) -> int:
        return len(self.numbers)

    def __getitem__(self, selection: slice | np.ndarray) -> Rows:
        """The rows in a slice without a step, or those at an array of indices."""
        if isinstance(selection, slice):
            start, stop, _ = selection.indices(len(self))
            starts = self.starts[start : stop + 1] - self.starts[start]
            ids = self.ids[self.starts[start] : self.starts[stop]]
        else:
            lengths = self.starts[selection + 1] - self.starts[selection]
            starts = np.concatenate([[0], lengths]).cumsum()
            ids = self.ids[concatenate_ranges(self.starts[selection], lengths)]
        return Rows(
            self.numbers[selection], self.codes[selection], starts, ids, self.objects[selection]
        )

    def get_attributes(self, row: int) -> np.ndarray:
        """The binary attributes of one row."""
        return self.ids[self.starts[row] : self.starts[row + 1]]

    def to_sparse_matrix(self, width: int) -> csr_array:
        """The binary attributes as a sparse Boolean matrix."""
        # With 64-bit starts, SciPy would copy the ids to 64 bits too.
        starts = self.starts.astype(np.int32) if len(self.ids) < 2**31 else self.starts
        return csr_array((np.ones(len(self.ids), bool), self.ids, starts), shape=(len(self), width))

    @staticmethod
    def concatenate_batches(batches: Sequence[Rows]) -> Rows:
        if len(batches) == 1:
            return batches[0]
        return Rows(
            np.concatenate([batch.numbers for batch in batches]),
            np.concatenate([batch.codes for batch in batches]),
            np.concatenate([[0], *(np.diff(batch.starts) for batch in batches)]).cumsum(),
            np.concatenate([batch.ids for batch in batches]),
            np.concatenate([batch.objects for batch in batches]),
        )


@dataclass
class Hypothesis:
    """A rule "if all these conditions hold, the class is `label`", and its part in a vote.

    Attributes
    ----------
    label : int
        The index of its class in ``classes_``.
    support, counterexamples : int
        The training rows that it covers, of its own class and of the others.
    weight : float
        What it adds to the score of its class.
    examples : sequence of int
        The training rows that it came from.
    intervals : dict
        For a column of ``Rows.numbers``, the two bounds. A bound may be infinite.
    attributes : sequence of int
        The binary attributes that it requires, category codes included.
    absent : sequence of int
        The binary attributes that a row must lack. A missing value lacks all.
    objects : dict
        For a column of ``Rows.objects``, the pattern.
    missing : sequence of int
        The columns of ``Rows.numbers`` whose value must be missing.
    precision : float or None
        The estimated share of its class among new rows that it covers.
    """

    label: int
    support: int
    counterexamples: int
    weight: float
    examples: Sequence[int] = ()
    intervals: dict[int, tuple[float, float]] = field(default_factory=dict)
    attributes: Sequence[int] = ()
    absent: Sequence[int] = ()
    objects: dict[int, Any] = field(default_factory=dict)
    missing: Sequence[int] = ()
    precision: float | None = None


class Voter(Protocol):
    """Turns training rows and a query into a vote."""

    @property
    def class_sizes(self) -> np.ndarray:
        """The training rows of each class."""

    def add_rows(self, rows: Rows, labels: np.ndarray) -> None:
        """Append training rows. Labels are indices into ``classes_``."""

    def compute_votes(self, queries: Rows) -> np.ndarray:
        """Queries by classes: finite, not negative, and before the class weights."""

    def explain_query(
        self, query: Rows, top: int | None, class_weights: np.ndarray
    ) -> list[Hypothesis]:
        """The hypotheses that decided one query: `top` for each class at most, or all."""


def compute_meet(patterns: Iterable[Any]) -> Any:
    """The meet of some cells of ``Rows.objects``. None stands for "anything"."""
    patterns = list(patterns)
    if any(pattern is None for pattern in patterns):
        return None
    shared = reduce(and_, patterns)
    return None if shared.is_anything else shared
