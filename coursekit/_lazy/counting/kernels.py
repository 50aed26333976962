"""The inner loops of the packed engine. `packed.py` explains the method."""

from typing import Any

import numpy as np
from numba import njit

from coursekit._lazy.counting.blocks import (
    and_blocks,
    count_bits_paired,
    expand_bits,
    load_block,
    or_blocks,
    store_block,
    xor_blocks,
)

BLOCK_SIZE = 512
GROUP_SIZE = 6  # attributes per look-up table
TABLE_SIZE = 1 << GROUP_SIZE

# SINGLE_ROW_BLOCKS[r] is the set that holds only row r of a block.
SINGLE_ROW_BLOCKS = np.packbits(np.eye(BLOCK_SIZE, dtype=bool), bitorder="little").view(np.uint64)

# Without a C wrapper, which nothing here calls, a kernel compiles sooner.
_OPTIONS: dict[str, Any] = {"error_model": "numpy", "no_cfunc_wrapper": True}
kernel = njit(cache=True, nogil=True, **_OPTIONS)


@kernel
def fill_keys(extents: np.ndarray, groups: np.ndarray, keys: np.ndarray) -> None:
    """For each group of attributes and each row, a byte with one bit for each that the row has."""
    words = extents.shape[1]
    for t in range(len(groups)):
        for i in range(words):
            key = expand_bits(extents[groups[t, 0], i], 1)
            for bit in range(1, GROUP_SIZE):
                key = xor_blocks(key, expand_bits(extents[groups[t, bit], i], 1 << bit))
            store_block(keys, t * words + i, key)


@kernel
def add_cardinality(
    keys: np.ndarray, starts: np.ndarray, ends: np.ndarray, carry: np.ndarray, total: np.ndarray
) -> None:
    """Count the runs of attributes in which each hypothesis has at least one.

    `ends` marks the last bit of each run. Adding ones at all other bits makes any set bit carry
    up to the end of its run, or on to the next group.
    """
    for query in range(len(total)):
        for h in range(len(carry)):
            carry[h] = 0
        for t in range(starts[query], starts[query + 1]):
            end_mask = ends[t]
            carry_mask = np.uint8(end_mask ^ (TABLE_SIZE - 1))
            for h in range(total.shape[1]):
                carried = np.uint8((keys[t, h] & carry_mask) + carry_mask + carry[h])
                carry[h] = carried >> GROUP_SIZE
                bits = np.uint8((carried | keys[t, h]) & end_mask)
                pairs = np.uint8((bits & 0b010101) + (bits >> 1 & 0b010101))
                total[query, h] += np.uint8((pairs & 3) + (pairs >> 2 & 3) + (pairs >> 4))


@kernel
def merge_sorted_columns(
    values: np.ndarray,
    old_order: np.ndarray,
    new_order: np.ndarray,
    order: np.ndarray,
    spans: np.ndarray,
) -> None:
    """Merge two sorted lists of rows for each column, and record the span of each row's value."""
    row_count = order.shape[1]
    for j in range(len(order)):
        old_index = new_index = 0
        while old_index + new_index < row_count:
            if new_index == new_order.shape[1] or (
                old_index < old_order.shape[1]
                and (
                    values[j, old_order[j, old_index]] <= values[j, new_order[j, new_index]]
                    or np.isnan(values[j, new_order[j, new_index]])
                )
            ):
                order[j, old_index + new_index] = old_order[j, old_index]
                old_index += 1
            else:
                order[j, old_index + new_index] = new_order[j, new_index]
                new_index += 1
        low = 0
        for high in range(1, row_count + 1):
            value = values[j, order[j, low]]
            if high == row_count or values[j, order[j, high]] != value:
                for i in range(low, high):
                    spans[order[j, i], j, 0] = 0 if np.isnan(value) else low
                    spans[order[j, i], j, 1] = row_count if np.isnan(value) else high
                low = high


@kernel
def find_query_spans(
    values: np.ndarray, order: np.ndarray, numbers: np.ndarray, spans: np.ndarray
) -> None:
    """Binary search in each column: how many rows lie below each number, and how many up to it."""
    for query in range(len(numbers)):
        for j in range(len(order)):
            for end in range(2):
                low, high = 0, order.shape[1]
                while low < high:
                    middle = (low + high) // 2
                    value = values[j, order[j, middle]]
                    if value < numbers[query, j] or (end == 1 and value == numbers[query, j]):
                        low = middle + 1
                    else:
                        high = middle
                spans[query, j, end] = end * order.shape[1] if np.isnan(numbers[query, j]) else low


@kernel
def fill_prefixes(
    order: np.ndarray, block: int, prefix_indices: np.ndarray, prefixes: np.ndarray
) -> None:
    """``prefixes[prefix_indices[j, i]]``: the block's rows among the i lowest of column j."""
    for j in range(len(order)):
        prefix_index = j * (BLOCK_SIZE + 1)
        for i in range(order.shape[1]):
            prefix_indices[j, i] = prefix_index
            row = order[j, i] - block * BLOCK_SIZE
            if np.uint64(row) < BLOCK_SIZE:
                prefix = load_block(prefixes, prefix_index)
                new_row = load_block(SINGLE_ROW_BLOCKS, row)
                store_block(prefixes, prefix_index + 1, xor_blocks(prefix, new_row))
                prefix_index += 1
        prefix_indices[j, order.shape[1]] = prefix_index


@kernel
def count_block(
    block: int,
    source_block: int,
    extents: np.ndarray,
    groups: np.ndarray,
    starts: np.ndarray,
    keys: np.ndarray,
    tables: np.ndarray,
    prefix_indices: np.ndarray,
    prefixes: np.ndarray,
    spans: np.ndarray,
    query_spans: np.ndarray,
    class_masks: np.ndarray,
    other_class_masks: np.ndarray,
    labels: np.ndarray,
    hypothesis_offsets: np.ndarray,
    counts: np.ndarray,
) -> None:
    """Add the rows of one block to each hypothesis's support and counterexamples.

    `source_block` is `block` if hypothesis h comes from row h alone, and otherwise -1.
    """
    all_rows = xor_blocks(load_block(class_masks, 0), load_block(other_class_masks, 0))
    for query in range(len(query_spans)):
        first, n_groups = starts[query], starts[query + 1] - starts[query]
        # Entry k of a group's table: the rows that have all the attributes in the bits of k.
        for t in range(n_groups):
            store_block(tables, t * TABLE_SIZE, all_rows)
            for bit in range(GROUP_SIZE):
                extent = load_block(extents, groups[first + t, bit] * extents.shape[1] + block)
                for k in range(t * TABLE_SIZE, t * TABLE_SIZE + (1 << bit)):
                    store_block(tables, k + (1 << bit), and_blocks(load_block(tables, k), extent))
        # Rows with the query's own numbers lie in all of its intervals.
        equal_rows = all_rows
        for j in range(len(prefix_indices)):
            low = prefix_indices[j, query_spans[query, j, 0]]
            high = prefix_indices[j, query_spans[query, j, 1]]
            inside = xor_blocks(load_block(prefixes, low), load_block(prefixes, high))
            equal_rows = and_blocks(equal_rows, inside)
        # Four hypotheses at a time, so that the processor can overlap their look-ups.
        for offset in hypothesis_offsets:
            a = b = c = d = all_rows
            for t in range(n_groups):
                table, group = t * TABLE_SIZE, np.uint64(first + t)
                a = and_blocks(a, load_block(tables, table + keys[group, offset]))
                b = and_blocks(b, load_block(tables, table + keys[group, offset + 1]))
                c = and_blocks(c, load_block(tables, table + keys[group, offset + 2]))
                d = and_blocks(d, load_block(tables, table + keys[group, offset + 3]))
            for i, rows in enumerate((a, b, c, d)):
                h = np.uint64(offset + i)
                if h >= len(labels):
                    break
                if len(prefix_indices):
                    # The example is covered too. Exclude these; stop when no other row remains.
                    always_covered = equal_rows
                    if (offset + i) // BLOCK_SIZE == source_block:
                        example = load_block(SINGLE_ROW_BLOCKS, (offset + i) % BLOCK_SIZE)
                        always_covered = or_blocks(equal_rows, example)
                    always_covered = and_blocks(rows, always_covered)
                    rows = xor_blocks(rows, always_covered)
                    for j in range(len(prefix_indices)):
                        if j % 4 == 0 and not count_bits_paired(rows, rows):
                            break
                        low = prefix_indices[j, min(spans[h, j, 0], query_spans[query, j, 0])]
                        high = prefix_indices[j, max(spans[h, j, 1], query_spans[query, j, 1])]
                        inside = xor_blocks(load_block(prefixes, low), load_block(prefixes, high))
                        rows = and_blocks(rows, inside)
                    rows = or_blocks(rows, always_covered)
                label = labels[h]
                paired_counts = count_bits_paired(
                    and_blocks(rows, load_block(class_masks, label)),
                    and_blocks(rows, load_block(other_class_masks, label)),
                )
                counts[0, query, h] += np.int32(paired_counts)
                counts[1, query, h] += paired_counts >> 32
