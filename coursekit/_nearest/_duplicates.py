"""Find duplicate rows, so that a search does not enumerate every pair of them."""

import numpy as np

from coursekit._nearest._space import split_range


def group_duplicates(table: np.ndarray) -> np.ndarray:
    """Return, for each row of a float table, the index of the first equal row."""
    hashes = _hash_rows(table)
    if np.diff(np.sort(hashes)).all():
        return np.arange(len(table))
    first_indices = _find_first_occurrences(hashes)
    duplicates = np.flatnonzero(first_indices != np.arange(len(table)))
    for chunk in split_range(len(duplicates), table.shape[1]):
        rows, first_rows = table[duplicates[chunk]], table[first_indices[duplicates[chunk]]]
        if not np.array_equal(_to_bit_patterns(rows), _to_bit_patterns(first_rows)):
            # Hash collision: sort the complete rows, which is slower but exact.
            row_bytes = _to_bit_patterns(table).view(f"V{8 * table.shape[1]}").ravel()
            return _find_first_occurrences(row_bytes)
    return first_indices


def _to_bit_patterns(table: np.ndarray) -> np.ndarray:
    return np.add(table, 0.0, order="C").view(np.uint64)  # adding zero turns -0.0 into 0.0


def _hash_rows(table: np.ndarray) -> np.ndarray:
    multipliers = np.random.default_rng(0).integers(2**64, size=table.shape[1], dtype=np.uint64) | 1
    hashes = np.empty(len(table), dtype=np.uint64)
    for chunk in split_range(*table.shape):
        bits = _to_bit_patterns(table[chunk])
        bits ^= bits >> 32  # round numbers differ only in their high bits
        hashes[chunk] = bits @ multipliers
    return hashes


def _find_first_occurrences(keys: np.ndarray) -> np.ndarray:
    unique_keys, group = np.unique(keys, return_inverse=True)
    first_indices = np.full(len(unique_keys), len(keys))
    np.minimum.at(first_indices, group, np.arange(len(keys)))
    return first_indices[group]
