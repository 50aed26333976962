"""Passes over a table, in blocks of rows that fit in the CPU cache.

Whole-table expressions such as ``(X - mean) * y`` would copy the table at each step, and be limited
by memory bandwidth.
"""

from collections.abc import Callable
from contextlib import nullcontext
from typing import Any

import numpy as np

from coursekit._utils.parallel import map_in_threads, one_blas_thread

_BLOCK_CELLS, TASK_CELLS = 2**16, 2**20  # per step, and per task of a thread
_MAX_SINGLE_THREAD_CELLS = 8000  # BLAS starts no threads up to this size


def compute_correlations(X: Any, y: np.ndarray) -> np.ndarray:
    """Return each column's Pearson correlation with `y`: NaN if constant, inf if not finite."""
    row_count = len(y)
    # Sums of squares lose precision far from zero, so each column is shifted by the median of a
    # sample. That also makes a constant column exactly zero.
    sample = _get_rows(X, slice(None, None, -(-row_count // 7)))
    origin = np.sort(sample, axis=0)[len(sample) // 2].astype(float)
    centred = y - y.sum() / row_count
    ones = np.ones(min(row_count, _get_block_length(X)))

    def compute_sums(block: np.ndarray, rows: slice) -> np.ndarray:
        shifted, summing_vector = block - origin, ones[: len(block)]  # a product is the fastest sum
        total, products = summing_vector @ shifted, centred[rows] @ shifted
        return np.array([total, products, summing_vector @ np.square(shifted, out=shifted)])

    with one_blas_thread if X.size > _MAX_SINGLE_THREAD_CELLS else nullcontext():
        total, products, squares = _sum_over_blocks(X, compute_sums)
        y_sum_of_squares = centred @ centred
    with np.errstate(all="ignore"):
        covariance = products - total * (centred.sum() / row_count)
        r = covariance / (np.sqrt(squares - total * total / row_count) * np.sqrt(y_sum_of_squares))
    r[squares == 0] = np.nan
    r[~np.isfinite(squares)] = np.inf
    return r


def gather_columns(X: Any, columns: np.ndarray) -> tuple[np.ndarray, bool]:
    """Return ``X[:, columns]`` as float32 (column -1 is zero), and whether it is all finite."""
    output = np.empty((len(X), len(columns)), np.float32)
    padding = np.flatnonzero(columns < 0)

    def fill_block(block: np.ndarray, rows: slice) -> bool:
        values = block.astype(np.float32, copy=False)
        if values.flags.c_contiguous:
            values.take(columns, axis=1, out=output[rows], mode="clip")
        else:  # column-major, as in a DataFrame
            output[rows] = values[:, columns]
        output[rows, padding] = 0
        return not np.isfinite(values).all()

    return output, not _sum_over_blocks(X, fill_block)


def _sum_over_blocks(X: Any, function: Callable[[np.ndarray, slice], Any]) -> Any:
    row_count, block_length = len(X), _get_block_length(X)
    task_length = block_length * (TASK_CELLS // _BLOCK_CELLS)

    def run_task(start: int) -> Any:
        task_rows, total = _get_rows(X, slice(start, start + task_length)), 0
        with np.errstate(all="ignore"):  # the callers report values that are not finite
            for i in range(0, len(task_rows), block_length):
                block = task_rows[i : i + block_length]
                total = total + function(block, slice(start + i, start + i + len(block)))
        return total

    if row_count <= task_length:
        return run_task(0)
    return sum(map_in_threads(run_task, range(0, row_count, task_length)))


def _get_block_length(X: Any) -> int:
    return max(8, _BLOCK_CELLS // X.shape[1])


def _get_rows(X: Any, rows: slice) -> np.ndarray:
    """Return `rows` as an array. A DataFrame of mixed dtypes is converted one slice at a time."""
    return X[rows] if isinstance(X, np.ndarray) else X.iloc[rows].to_numpy(float)
