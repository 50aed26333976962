"""Ragged arrays (a list for each row) and growable arrays."""

import numpy as np


def concatenate_ranges(starts: np.ndarray, lengths: np.ndarray) -> np.ndarray:
    """``range(start, start + length)`` for each pair, concatenated."""
    starts, lengths = starts.ravel(), lengths.ravel()
    values = np.repeat((starts - lengths.cumsum() + lengths).astype(np.int32), lengths)
    values += np.arange(len(values), dtype=np.int32)
    return values


def count_smaller_values(
    sorted_values: np.ndarray, numbers: np.ndarray, *, or_equal: bool = False
) -> np.ndarray:
    """How many of `sorted_values` are below each number. The result for NaN is undefined."""
    if len(sorted_values) > 16:
        return sorted_values.searchsorted(numbers, "right" if or_equal else "left")
    # A binary search mispredicts its branches, so a few comparisons are much faster.
    is_smaller = (np.less_equal if or_equal else np.less)(sorted_values[:, None], numbers)
    return is_smaller.sum(axis=0, dtype=np.int32)


def interleave_row_lists(
    row_lists: list[tuple[np.ndarray, np.ndarray]],
) -> tuple[np.ndarray, np.ndarray]:
    """Merge several (length of each row, ids) pairs row by row, into `starts` and `ids`."""
    starts = np.concatenate([[0], sum(lengths for lengths, _ in row_lists)]).cumsum()
    if len(row_lists) == 1:
        return starts, row_lists[0][1]
    joined_ids, write_offsets = np.empty(starts[-1], np.int32), starts[:-1].copy()
    for lengths, ids in row_lists:
        joined_ids[concatenate_ranges(write_offsets, lengths)] = ids
        write_offsets += lengths
    return starts, joined_ids


def ensure_capacity(array: np.ndarray, *shape: int, fill: int = 0) -> np.ndarray:
    """The array, or a larger copy if `shape` does not fit. Spare capacity amortises the copies."""
    sizes = list(zip(array.shape, shape, strict=True))
    if all(size >= required for size, required in sizes):
        return array
    new_shape = [
        size if size >= required else max(required, size * 5 // 4) for size, required in sizes
    ]
    resized = np.full(new_shape, fill, array.dtype)
    resized[tuple(map(slice, array.shape))] = array
    return resized
