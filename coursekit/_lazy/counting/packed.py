"""The fast engine. It tests a hypothesis against 512 training rows with each instruction.

Attributes
    Every hypothesis is a subset of the query. So split the query's attributes into groups of six,
    and tabulate for each of a group's 64 subsets the rows that have it. The rows that a hypothesis
    covers are then one look-up in each group, ANDed.
Intervals
    Sort a column, and keep the set of rows before each position. The rows inside an interval are
    the difference of two such sets. A missing value spans all positions. In a long table, the side
    of the query on which a row lies serves as a prefilter attribute, which excludes most rows.
Other pattern types
    Each distinct meet of the query with a training value becomes an attribute, for that query.

Tables are built for one block of 512 rows at a time. So they stay in the processor's cache, and
memory grows linearly with the table.
"""

from functools import cache
from typing import Any

import numpy as np

from coursekit._lazy.arrays import concatenate_ranges, ensure_capacity, interleave_row_lists
from coursekit._lazy.counting import kernels
from coursekit._lazy.counting.blocks import WORDS_PER_BLOCK
from coursekit._lazy.counting.engines import Counts
from coursekit._lazy.counting.kernels import BLOCK_SIZE, GROUP_SIZE, TABLE_SIZE
from coursekit._lazy.encoding.schema import Schema
from coursekit._lazy.rows import Rows, compute_meet

# The prefilter saves time only up to this many columns, and from this many rows.
PREFILTER_COLUMNS, MIN_ROWS_FOR_PREFILTER = 24, 4096


class AttributeExtents:
    """For each attribute, the rows that have it, as bits. Empty blocks use no memory."""

    def __init__(self) -> None:
        self.row_count = self.incidence_count = 0
        self.pool = np.zeros((1, WORDS_PER_BLOCK), np.uint64)  # entry 0 stays empty
        self.pool_size = 1
        self.pool_indices: list[np.ndarray] = []  # per block, each attribute's index in the pool

    def add_rows(self, starts: np.ndarray, ids: np.ndarray) -> None:
        """Append rows. Only the last block changes."""
        self.incidence_count += len(ids)
        while len(starts) > 1:
            block, offset = divmod(self.row_count, BLOCK_SIZE)
            if offset == 0:
                self.pool_indices.append(np.zeros(1, np.int32))
            count = np.diff(starts[: BLOCK_SIZE - offset + 1])
            block_ids = ids[starts[0] : starts[len(count)]]
            # The last index is always 0: `get_blocks` clips every higher attribute id to it.
            indices = self.pool_indices[block] = ensure_capacity(
                self.pool_indices[block], block_ids.max(initial=0) + 2
            )
            new_ids = np.flatnonzero(np.bincount(block_ids[indices[block_ids] == 0]))
            indices[new_ids] = self.pool_size + np.arange(len(new_ids))
            self.pool_size += len(new_ids)
            self.pool = ensure_capacity(self.pool, self.pool_size, WORDS_PER_BLOCK)
            rows = np.repeat(np.arange(offset, offset + len(count)), count)
            bits = np.uint64(1) << (rows & 63).astype(np.uint64)
            np.add.at(self.pool.ravel(), indices[block_ids] * WORDS_PER_BLOCK + (rows >> 6), bits)
            self.row_count += len(count)
            starts = starts[len(count) :]

    def get_blocks(self, ids: np.ndarray) -> np.ndarray:
        """The bits of some attributes: attributes by blocks by words."""
        indices = np.array([block.take(ids, mode="clip") for block in self.pool_indices])
        return self.pool.take(indices.T, axis=0)


class SortedColumns:
    """The training rows in the order of each numeric column."""

    def __init__(self, width: int) -> None:
        self.values = np.empty((width, 0))
        self.order = np.empty((width, 0), np.uint32)
        self.spans = np.empty((0, width, 2), np.uint32)  # first and past-the-last position

    def add_rows(self, numbers: np.ndarray) -> None:
        old_order, (width, n_old) = self.order, self.order.shape
        self.values = np.ascontiguousarray(np.hstack([self.values, numbers.T]))
        self.order = np.empty(self.values.shape, np.uint32)
        self.spans = np.empty((self.values.shape[1], width, 2), np.uint32)
        if width:
            new_order = np.ascontiguousarray(numbers.T.argsort(axis=1) + n_old, np.uint32)
            kernels.merge_sorted_columns(self.values, old_order, new_order, self.order, self.spans)

    def find_spans(self, numbers: np.ndarray) -> np.ndarray:
        """The spans of other rows."""
        spans = np.empty((*numbers.shape, 2), np.uint32)
        if numbers.size:
            kernels.find_query_spans(self.values, self.order, np.ascontiguousarray(numbers), spans)
        return spans

    def build_prefilter(self, numbers: np.ndarray) -> tuple[np.ndarray, ...]:
        """The attributes "≤ the query" and "≥ the query" of some columns: counts, ids and bits."""
        columns = np.unique(np.arange(PREFILTER_COLUMNS) * len(self.values) // PREFILTER_COLUMNS)
        values, queries = self.values[columns], numbers[:, columns, None]
        sides = np.hstack([values <= queries, values >= queries])
        bits = _pack_blocks(sides.reshape(-1, values.shape[1]))
        return np.full(len(queries), 2 * len(values)), np.arange(len(bits)), bits


class PackedEngine:
    """Counts by bit operations. Cardinality counts columns if `by_column`, else attributes."""

    def __init__(self, schema: Schema, n_classes: int, *, by_column: bool) -> None:
        self.schema, self.n_classes, self.by_column = schema, n_classes, by_column
        self.attributes, self.classes = AttributeExtents(), AttributeExtents()
        self.columns = SortedColumns(len(schema.number_columns))
        self.objects = np.empty((0, len(schema.object_columns)), object)
        self.labels = np.empty(0, np.uint32)

    @property
    def query_chunk_size(self) -> int:
        """As many as keep the counts (12 bytes a hypothesis) and the keys near the cache."""
        row_count = len(self.labels)
        keys = self.attributes.incidence_count / row_count / GROUP_SIZE * max(row_count, BLOCK_SIZE)
        # The prefixes are rebuilt for each chunk, which costs a query for every few columns.
        min_chunk_size = min(len(self.columns.values) // 2, 2_000_000 // row_count)
        return max(8, min_chunk_size, int(1.5e6 / max(12 * row_count, keys)))

    def add_rows(self, rows: Rows, labels: np.ndarray) -> None:
        self.attributes.add_rows(rows.starts, rows.ids)
        self.classes.add_rows(np.arange(len(labels) + 1), labels)
        self.columns.add_rows(rows.numbers)
        self.objects = np.concatenate([self.objects, rows.objects])
        self.labels = np.concatenate([self.labels, labels.astype(np.uint32)])

    def count_hypotheses(
        self, queries: Rows, batches: np.ndarray | None, *, support: bool = True
    ) -> Counts:
        """Count for each query and batch. Without `support`, that count is left incomplete."""
        extents, groups, starts, ends = self._group_attributes(queries, batches)
        keys = np.empty((len(groups), extents.shape[1] * BLOCK_SIZE), np.uint8)
        kernels.fill_keys(extents.reshape(len(extents), -1), groups, keys)
        spans, labels = self.columns.spans, self.labels
        is_known: Any = ~np.isnan(self.columns.values)
        if batches is not None:
            padded_batches = batches[np.arange(len(batches) + 3) % len(batches)]
            keys = np.ascontiguousarray(np.bitwise_and.reduce(keys[:, padded_batches], axis=2))
            spans = np.stack([spans[batches, :, 0].min(1), spans[batches, :, 1].max(1)], axis=2)
            is_known, labels = is_known[:, batches].all(axis=2), labels[batches[:, 0]]

        width, row_count = self.columns.order.shape
        counts = np.zeros((3, len(queries), len(labels)), np.int32)
        if width:
            _add_numeric_cardinality(~np.isnan(queries.numbers), is_known, counts[2])
        kernels.add_cardinality(keys, starts, ends, np.zeros(len(labels), np.uint8), counts[2])

        tables = _allocate_aligned_blocks(np.diff(starts).max() * TABLE_SIZE)
        prefix_indices = np.empty((width, row_count + 1), np.uint32)
        prefixes = _allocate_aligned_blocks(width * (BLOCK_SIZE + 1))
        query_spans = self.columns.find_spans(queries.numbers)
        all_offsets = np.arange(0, len(labels), 4, dtype=np.uint32)
        class_blocks = self.classes.get_blocks(np.arange(self.n_classes))
        masks = np.ascontiguousarray(class_blocks.swapaxes(0, 1))
        other_masks = masks ^ np.bitwise_or.reduce(masks, axis=1, keepdims=True)
        for block, class_masks in enumerate(masks):
            other_class_masks = other_masks[block]
            offsets = all_offsets
            if not support and not (has_other_class := other_class_masks.any(axis=1)).all():
                # Rows are sorted by class, and a block of one class refutes only the others.
                offsets = offsets[np.logical_or.reduceat(has_other_class.take(labels), offsets)]
            if width:
                kernels.fill_prefixes(self.columns.order, block, prefix_indices, prefixes)
            kernels.count_block(
                block, block if batches is None else -1, extents, groups, starts, keys, tables,
                prefix_indices, prefixes, spans, query_spans, class_masks, other_class_masks,
                labels, offsets, counts,
            )  # fmt: skip
        return Counts(*counts)

    def _group_attributes(
        self, queries: Rows, batches: np.ndarray | None
    ) -> tuple[np.ndarray, ...]:
        """The extents that the queries need, and each query's attributes in groups.

        Returns the extents, each group's indices into them, each query's first group, and for
        each group the bits at which one unit of cardinality ends.
        """
        ids, indices = np.unique(queries.ids, return_inverse=True)
        # A group is padded with index 0, an attribute that no row has.
        extents = [self.attributes.get_blocks(np.append(np.iinfo(np.int32).max, ids))]
        units = [[-1], np.asarray(self.schema.attribute_columns)[ids] if self.by_column else ids]
        row_lists = [(np.diff(queries.starts), indices + 1)]
        derived_attributes: list[tuple[Any, ...]] = [
            (column, *_scale_patterns(queries.objects[:, j], self.objects[:, j], batches))
            for j, column in enumerate(self.schema.object_columns)
        ]
        if queries.numbers.size and len(self.labels) >= MIN_ROWS_FOR_PREFILTER:
            derived_attributes.append((-1, *self.columns.build_prefilter(queries.numbers)))
        for column, count, local_ids, bits in derived_attributes:
            row_lists.append((count, local_ids + sum(map(len, extents))))
            extents.append(bits)
            units.append(np.full(len(bits), column))
        row_starts, indices = interleave_row_lists(row_lists)
        count = np.diff(row_starts)
        starts = np.concatenate([[0], -(-count // GROUP_SIZE)]).cumsum()
        groups = np.zeros(starts[-1] * GROUP_SIZE, np.int64)
        groups[concatenate_ranges(starts[:-1] * GROUP_SIZE, count)] = indices
        unit = np.concatenate(units)[groups]
        is_unit_end = unit != np.roll(unit, -1)
        is_unit_end[starts[starts > 0] * GROUP_SIZE - 1] = True
        is_unit_end &= unit >= 0  # padding and prefilter attributes do not count
        ends = np.packbits(is_unit_end.reshape(-1, GROUP_SIZE), axis=1, bitorder="little").ravel()
        return np.concatenate(extents), groups.reshape(-1, GROUP_SIZE), starts, ends


def _scale_patterns(
    queries: np.ndarray, training: np.ndarray, batches: Any
) -> tuple[np.ndarray, ...]:
    """Turn a column of patterns into attributes: each query's count and ids, and the bits."""
    distinct = {pattern: i for i, pattern in enumerate(dict.fromkeys(training))}
    sources = set(distinct)
    if batches is not None:
        sources = {compute_meet(training[batch]) for batch in batches}
    attribute_ids: dict[Any, int] = {}

    @cache
    def get_attribute_ids(query: Any) -> list[int]:
        meets = {compute_meet([query, source]) for source in sources} - {None}
        return [attribute_ids.setdefault(pattern, len(attribute_ids)) for pattern in meets]

    query_attributes = [get_attribute_ids(query) for query in queries]
    value_indices = np.array([distinct[pattern] for pattern in training])
    covered = [
        value is not None and pattern <= value for pattern in attribute_ids for value in distinct
    ]
    bits = _pack_blocks(np.array(covered, bool).reshape(-1, len(distinct))[:, value_indices])
    attribute_counts = np.array([len(ids) for ids in query_attributes])
    return attribute_counts, np.array([i for ids in query_attributes for i in ids], int), bits


def _pack_blocks(matrix: np.ndarray) -> np.ndarray:
    """A Boolean matrix of attributes by rows, as attributes by blocks by words."""
    packed = np.packbits(matrix, axis=1, bitorder="little")
    blocks = np.zeros((len(matrix), -(-matrix.shape[1] // BLOCK_SIZE), BLOCK_SIZE // 8), np.uint8)
    blocks.reshape(-1, blocks.shape[1] * BLOCK_SIZE // 8)[:, : packed.shape[1]] = packed
    return blocks.view(np.uint64)


def _add_numeric_cardinality(queries: np.ndarray, training: np.ndarray, total: np.ndarray) -> None:
    """Add the numeric columns in which both a query and a training row have a value."""
    complete = training.all(axis=1)
    total += queries[:, complete].sum(axis=1, dtype=np.int32)[:, None]
    for j in np.flatnonzero(~complete):
        total += queries[:, j, None] & training[j]


def _allocate_aligned_blocks(block_count: int) -> np.ndarray:
    """Empty blocks that each fill one cache line, since crossing two halves the speed."""
    words = np.zeros((block_count + 1) * WORDS_PER_BLOCK, np.uint64)
    return words[-words.ctypes.data % 64 // 8 :]
