"""Counting the support and counterexamples of hypotheses, in two readable implementations.

A hypothesis is what the query shares with a *batch* of training examples of one class. Except in
the randomised variant, each example is a batch by itself.
"""

from collections import defaultdict
from typing import NamedTuple

import numpy as np
from bitarray import bitarray
from bitarray.util import count_and, ones, zeros

from coursekit._lazy.rows import Rows


class Counts(NamedTuple):
    """Integer arrays of queries by hypotheses."""

    support: np.ndarray
    counterexamples: np.ndarray
    cardinality: np.ndarray


class PlainEngine:
    """The loop over queries that the two plain engines share."""

    query_chunk_size = 1

    def __init__(self) -> None:
        self.examples: list[set[int]] = []
        self.labels: list[int] = []

    def add_rows(self, rows: Rows, labels: np.ndarray) -> None:
        self.examples += [set(rows.get_attributes(i).tolist()) for i in range(len(rows))]
        self.labels += labels.tolist()

    def count_hypotheses(
        self, queries: Rows, batches: np.ndarray | None, *, support: bool = True
    ) -> Counts:
        """Count for each query and each batch. No batches means each example by itself."""
        members = [[i] for i in range(len(self.labels))] if batches is None else batches.tolist()
        counts = []
        for i in range(len(queries)):
            query = set(queries.get_attributes(i).tolist())
            counts.append([self.count_hypothesis(query, batch) for batch in members])
        return Counts(*np.array(counts, np.int32).transpose(2, 0, 1))

    def count_hypothesis(self, query: set[int], batch: list[int]) -> tuple[int, int, int]:
        hypothesis = query.intersection(*(self.examples[row] for row in batch))
        covered, support = self.count_covered(hypothesis, self.labels[batch[0]])
        return support, covered - support, len(hypothesis)

    def count_covered(self, hypothesis: set[int], label: int) -> tuple[int, int]:
        """How many examples contain the hypothesis, and how many of those have this class."""
        raise NotImplementedError


class SetsEngine(PlainEngine):
    """The definition, implemented literally: test the hypothesis against each example."""

    def count_covered(self, hypothesis: set[int], label: int) -> tuple[int, int]:
        pairs = zip(self.examples, self.labels, strict=True)
        covered = [example_label for example, example_label in pairs if hypothesis <= example]
        return len(covered), covered.count(label)


class BitarrayEngine(PlainEngine):
    """Store the table by column, one bit per example, and test all examples with one AND."""

    def __init__(self) -> None:
        super().__init__()
        self.attribute_extents: dict[int, bitarray] = defaultdict(bitarray)
        self.class_extents: dict[int, bitarray] = defaultdict(bitarray)

    def add_rows(self, rows: Rows, labels: np.ndarray) -> None:
        first_new_row = len(self.labels)
        super().add_rows(rows, labels)
        for row in range(first_new_row, len(self.labels)):
            columns = [self.attribute_extents[attribute] for attribute in self.examples[row]]
            for column in (*columns, self.class_extents[self.labels[row]]):
                column += zeros(row - len(column))
                column.append(1)
        for column in (*self.attribute_extents.values(), *self.class_extents.values()):
            column += zeros(len(self.labels) - len(column))

    def count_covered(self, hypothesis: set[int], label: int) -> tuple[int, int]:
        extent = ones(len(self.labels))
        for attribute in hypothesis:
            extent &= self.attribute_extents[attribute]
        return extent.count(), count_and(extent, self.class_extents[label])
