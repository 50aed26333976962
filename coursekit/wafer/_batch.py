"""Stack maps into batches for vectorized feature extraction."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import pairwise
from typing import Any

import numpy as np

from coursekit._utils.die_codes import FAILED, OFF_WAFER
from coursekit.wafer._inputs import validate_die_codes, validate_maps

FeatureColumns = dict[str, np.ndarray]  # features by name, with one value per map

BATCH_CELLS = 2**20  # bounds the working memory, however many maps there are
PADDING_CELLS = 2**15  # as costly as starting another batch


def plan_batches(shapes: np.ndarray) -> list[np.ndarray]:
    """Return the map indices of each batch. A batch has maps of similar size.

    The largest maps come first, which balances the load of the threads.
    """
    side = shapes.max(axis=1)
    order = np.lexsort((shapes[:, 1], shapes[:, 0], -side))
    cells = side[order] ** 2
    batches, start = [], 0
    while start < len(order):
        # A map counts as at least 32 by 32, to allow for the features' intermediate arrays.
        capacity = max(BATCH_CELLS // max(cells[start], 32**2), 1)
        padding = np.cumsum(cells[start] - cells[start : start + capacity])
        batches.append(order[start : start + np.count_nonzero(padding <= PADDING_CELLS)])
        start += len(batches[-1])
    return batches


def find_equal_runs(table: np.ndarray) -> list[tuple[int, int]]:
    """Return the start and the end of each run of equal rows."""
    changes = np.flatnonzero((table[1:] != table[:-1]).any(axis=1)) + 1
    return list(pairwise([0, *changes.tolist(), len(table)]))


@dataclass(frozen=True)
class Dies:
    """A subset of the dies of each map: map i has ``cells[starts[i]:starts[i + 1]]``."""

    cells: np.ndarray  # row * width + column, on the batch's canvas
    starts: np.ndarray

    @classmethod
    def from_mask(cls, mask: np.ndarray) -> Dies:
        """Return the dies where a stack of masks is true, in row-major order."""
        cells, size = np.flatnonzero(mask), mask[0].size
        map_offsets = np.arange(len(mask) + 1) * size
        starts = np.searchsorted(cells, map_offsets)
        cells -= np.repeat(map_offsets[:-1], np.diff(starts))
        return cls(cells, starts)

    @cached_property
    def counts(self) -> np.ndarray:
        return np.diff(self.starts)

    @cached_property
    def _nonempty_maps(self) -> np.ndarray:
        return np.flatnonzero(self.counts)

    def repeat_per_die(self, per_map: np.ndarray) -> np.ndarray:
        """Repeat each map's value once for each of its dies."""
        return per_map.repeat(self.counts)

    def get_flat_indices(self, stack: np.ndarray) -> np.ndarray:
        """Return the dies' indices in a flattened array of the canvas's shape."""
        return self.cells + self.repeat_per_die(np.arange(len(stack)) * stack[0].size)

    def get_values(self, stack: np.ndarray) -> np.ndarray:
        """Return the dies' entries in an array of the canvas's shape."""
        return stack.ravel()[self.get_flat_indices(stack)]

    def reduce(self, ufunc: np.ufunc, values: np.ndarray) -> np.ndarray:
        """Reduce one value per die to one per map. A map without dies gets 0."""
        result = np.zeros(len(self.counts))
        result[self._nonempty_maps] = ufunc.reduceat(values, self.starts[self._nonempty_maps])
        return result

    def mean(self, values: np.ndarray) -> np.ndarray:
        """Return each map's mean of one value per die."""
        return self.reduce(np.add, values) / np.maximum(self.counts, 1)

    def compute_principal_variances(
        self, x: np.ndarray, y: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """Return the variance of the dies' coordinates along their major and minor axes."""
        x, y = x - self.repeat_per_die(self.mean(x)), y - self.repeat_per_die(self.mean(y))
        xx, yy, xy = self.mean(x * x), self.mean(y * y), self.mean(x * y)
        middle, half_difference = (xx + yy) / 2, np.hypot((xx - yy) / 2, xy)
        return middle + half_difference, np.maximum(middle - half_difference, 0)


@dataclass(frozen=True)
class Batch:
    """Maps padded to one shape, the canvas, and aligned at their centres ``shape // 2``.

    A border of off-wafer cells lets code step to any die's neighbour without a bounds test.
    """

    canvas: np.ndarray  # uint8, maps by height by width
    shapes: np.ndarray  # each map's own rows and columns
    cache: dict[str, Dies] = field(default_factory=dict)  # results that feature groups share

    @classmethod
    def from_maps(cls, maps: Sequence[np.ndarray], rows: np.ndarray, shapes: np.ndarray) -> Batch:
        """Stack the maps at the indices `rows`. Equal `shapes` should be adjacent."""
        height, width = shapes.max(axis=0) + 2
        canvas = np.zeros((len(rows), height, width), dtype=np.uint8)
        for start, end in find_equal_runs(shapes):
            run = np.array([maps[row] for row in rows[start:end].tolist()])
            is_integral = run.dtype.kind != "f" or (run == np.floor(run)).all()
            if not is_integral or run.min() < OFF_WAFER or run.max() > FAILED:
                validate_die_codes(maps, rows[start:end])
            _, map_height, map_width = run.shape
            top, left = height // 2 - map_height // 2, width // 2 - map_width // 2
            canvas[start:end, top : top + map_height, left : left + map_width] = run
        return cls(canvas, shapes)

    @classmethod
    def from_map(cls, dies: Any) -> Batch:
        maps = validate_maps([dies])
        return cls.from_maps(maps, np.array([0]), np.array([maps[0].shape]))

    def __len__(self) -> int:
        return len(self.canvas)

    @property
    def width(self) -> int:
        return self.canvas.shape[2]

    @cached_property
    def failed(self) -> np.ndarray:
        """A mask of the failed dies."""
        return self.canvas == FAILED

    @cached_property
    def failures(self) -> Dies:
        return Dies.from_mask(self.failed)

    @cached_property
    def centre_offsets(self) -> tuple[np.ndarray, np.ndarray]:
        """Each cell's row and column, relative to the centre."""
        _, height, width = self.canvas.shape
        y, x = np.indices((height, width), dtype=float).reshape(2, -1)
        return y - height // 2, x - width // 2


def safe_divide(numerator: np.ndarray, denominator: np.ndarray) -> np.ndarray:
    """Return ``numerator / denominator``, or 0 where the denominator is 0."""
    return numerator / np.where(denominator == 0, np.inf, denominator)


def number_columns(name: str, table: np.ndarray) -> FeatureColumns:
    """Name a table's columns ``name_01``, ``name_02`` and so on."""
    return {f"{name}_{i:02}": values for i, values in enumerate(table.T, start=1)}
