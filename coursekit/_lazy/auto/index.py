"""The training rows of the `auto` rule, laid out so that an extent is a short list of words.

Each 64-bit word represents up to 64 rows of ONE class. Counting the bits of an extent therefore
counts its classes too, however many there are, and a new row only takes the next free bit.
"""

import numpy as np
from scipy.special import xlogy

from coursekit._lazy.arrays import concatenate_ranges, ensure_capacity
from coursekit._lazy.auto.layout import Layout, Queries
from coursekit._lazy.rows import Rows

# An attribute is used, and gets a bitset, if it occurs once in this many rows.
MAX_ROWS_PER_OCCURRENCE = 1000
# So is a rarer one, if the bitsets of all that are as frequent must fit in 256 MB. Those of all
# word sequences of a large corpus would exhaust memory.
MIN_RARE_FREQUENCY, MAX_RARE_BITS = 3, 2**31


class TrainingIndex:
    """Training rows that can be appended to without modifying earlier rows."""

    def __init__(self, n_numbers: int, n_classes: int) -> None:
        self.n_rows = 0
        self.class_sizes = np.zeros(n_classes, np.int64)
        self._next_slot = np.zeros(n_classes, np.int64)
        self._n_words = 0
        self._n_ids = 0
        self._slots = np.zeros(0, np.int64)
        self._word_labels = np.zeros(0, np.int64)
        self._filled = np.zeros(0, np.uint64)
        self._numbers = np.zeros((n_numbers, 0))
        self._spans = np.zeros((0, 2), np.int64)
        self._ids = np.zeros(0, np.int32)
        self._n_log_n = np.zeros(0)
        self._frequency = np.zeros(0, np.int64)
        self._bitset_indices = np.zeros(0, np.int64)
        self._bitsets = np.zeros((0, 0), np.uint64)

    @property
    def slots(self) -> np.ndarray:
        """The slot of each row."""
        return self._slots[: self.n_rows]

    @property
    def labels(self) -> np.ndarray:
        """The class index of each row."""
        return self._word_labels[self.slots // 64]

    def add_rows(self, rows: Rows, labels: np.ndarray) -> None:
        slots = self._allocate_slots(labels)
        self._slots = ensure_capacity(self._slots, self.n_rows + len(rows))
        self._slots[self.n_rows : self.n_rows + len(rows)] = slots
        self.n_rows += len(rows)
        if len(self._n_log_n) <= self.n_rows:
            counts = np.arange(2 * self.n_rows + 1)
            self._n_log_n = xlogy(counts, counts)

        self._word_labels = ensure_capacity(self._word_labels, self._n_words)
        self._word_labels[slots // 64] = labels
        self._filled = ensure_capacity(self._filled, self._n_words)
        self._filled |= self.build_bitset(slots)
        self._numbers = ensure_capacity(self._numbers, len(self._numbers), 64 * self._n_words)
        self._numbers[:, slots] = rows.numbers.T

        self._spans = ensure_capacity(self._spans, 64 * self._n_words, 2)
        self._spans[slots] = self._n_ids + np.column_stack([rows.starts[:-1], rows.starts[1:]])
        self._ids = ensure_capacity(self._ids, self._n_ids + len(rows.ids))
        self._ids[self._n_ids : self._n_ids + len(rows.ids)] = rows.ids
        self._n_ids += len(rows.ids)
        self._mark_attributes(slots, rows.ids)

    def get_layout(self, meets: np.ndarray | None = None) -> Layout:
        words = np.argsort(self._word_labels[: self._n_words], kind="stable")
        return Layout(
            words,
            self._word_labels,
            self._filled,
            self._numbers,
            self._bitsets,
            np.where(self._find_frequent_attributes(), self._bitset_indices, -1),
            self._spans,
            self._ids,
            self._n_log_n,
            np.zeros((0, 0), np.uint64) if meets is None else meets,
        )

    def build_bitset(self, slots: np.ndarray) -> np.ndarray:
        words = np.zeros_like(self._filled)
        np.bitwise_or.at(words, slots // 64, np.uint64(1) << (slots % 64).astype(np.uint64))
        return words

    def build_queries(self, slots: np.ndarray) -> Queries:
        """The training rows in `slots`, as queries."""
        first_ids, lengths = self._spans[slots, 0], np.diff(self._spans[slots]).ravel()
        return Queries(
            np.ascontiguousarray(self._numbers[:, slots].T),
            np.r_[0, lengths.cumsum()],
            self._ids[concatenate_ranges(first_ids, lengths)],
        )

    def _find_frequent_attributes(self) -> np.ndarray:
        rare_limit = max(self._n_ids * self.n_rows / MAX_RARE_BITS, MIN_RARE_FREQUENCY)
        return self._frequency >= min(self.n_rows / MAX_ROWS_PER_OCCURRENCE, rare_limit)

    def _allocate_slots(self, labels: np.ndarray) -> np.ndarray:
        """Fill each class's last word, then allocate new words."""
        slots = np.empty(len(labels), np.int64)
        for label in np.unique(labels):
            members = np.flatnonzero(labels == label)
            next_slot = int(self._next_slot[label])
            reused_count = min(-next_slot % 64, len(members))
            overflow_count = len(members) - reused_count
            slots[members] = np.r_[
                next_slot + np.arange(reused_count), 64 * self._n_words + np.arange(overflow_count)
            ]
            self._n_words += -(-overflow_count // 64)
            self._next_slot[label] = slots[members[-1]] + 1
            self.class_sizes[label] += len(members)
        return slots

    def _mark_attributes(self, slots: np.ndarray, ids: np.ndarray) -> None:
        from coursekit._lazy.auto.kernels import set_attribute_bits

        self._frequency = ensure_capacity(self._frequency, int(ids.max(initial=-1)) + 1)
        self._bitset_indices = ensure_capacity(self._bitset_indices, len(self._frequency), fill=-1)
        seen_before = self._frequency > 0
        np.add.at(self._frequency, ids, 1)
        has_no_bitset = self._bitset_indices < 0
        new_attributes = np.flatnonzero(self._find_frequent_attributes() & has_no_bitset)
        n_bitsets = int(self._bitset_indices.max(initial=-1)) + 1
        self._bitset_indices[new_attributes] = n_bitsets + np.arange(len(new_attributes))
        n_bitsets += len(new_attributes)
        self._bitsets = ensure_capacity(self._bitsets, n_bitsets, self._n_words)
        # An attribute that was too rare until now also occurs in earlier rows.
        if seen_before[new_attributes].any():
            slots = self.slots
        set_attribute_bits(self._bitsets, self._bitset_indices, slots, self._spans, self._ids)
