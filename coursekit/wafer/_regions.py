"""Connected regions of dies, with scikit-image's perimeter and convex area.

The kernels get their working arrays from the caller, which keeps Numba's compile time short.
"""

import numpy as np
from numba import njit

from coursekit.wafer._batch import Batch, Dies

# Benkrid and Crookes's perimeter weight of a border die, by how many border dies touch its
# sides (row) and its corners (column).
_PERIMETER_WEIGHTS = np.zeros((5, 5))
_PERIMETER_WEIGHTS[2:4, :3] = 1
_PERIMETER_WEIGHTS[0, 2] = _PERIMETER_WEIGHTS[1, 3] = np.sqrt(2)
_PERIMETER_WEIGHTS[1, 1:3] = (1 + np.sqrt(2)) / 2


def _get_neighbour_offsets(width: int) -> np.ndarray:
    """Return the flat offsets of the four side neighbours, then of the four diagonal ones."""
    return np.array([-1, 1, -width, width, -width - 1, -width + 1, width - 1, width + 1])


def find_largest_regions(mask: np.ndarray, dies: Dies, *, diagonal: bool) -> Dies:
    """Return each map's largest connected region; on a tie, the first in row-major order.

    `dies` lists the true cells of `mask`. `diagonal` selects 8-connectivity instead of 4.
    """
    cells, starts = np.empty(len(dies.cells) + 1, dtype=np.intp), np.zeros_like(dies.starts)
    offsets = _get_neighbour_offsets(mask.shape[2])[: 8 if diagonal else 4]
    unvisited = mask.reshape(len(mask), -1).astype(np.uint8)
    _flood_fill(unvisited, dies.cells, dies.starts, offsets, cells, starts)
    return Dies(cells[: starts[-1]], starts)


def get_largest_region(batch: Batch) -> Dies:
    """Return each map's largest 4-connected region of failed dies, computed once per batch."""
    if "largest_region" not in batch.cache:
        region = find_largest_regions(batch.failed, batch.failures, diagonal=False)
        batch.cache["largest_region"] = region
    return batch.cache["largest_region"]


@njit(cache=True, nogil=True)
def _flood_fill(
    unvisited: np.ndarray,
    seeds: np.ndarray,
    seed_starts: np.ndarray,
    offsets: np.ndarray,
    cells: np.ndarray,
    starts: np.ndarray,
) -> None:
    """Fill each region into `cells` after the largest so far, and replace that if it is larger."""
    for wafer in range(len(unvisited)):
        first = end = starts[wafer]
        for seed in range(seed_starts[wafer], seed_starts[wafer + 1]):
            if not unvisited[wafer, seeds[seed]]:
                continue
            unvisited[wafer, seeds[seed]] = 0
            cells[end] = seeds[seed]
            head, tail = end, end + 1
            while head < tail:
                for offset in offsets:
                    # Branch-free append: on noisy maps a branch would often be mispredicted.
                    cell = cells[head] + offset
                    cells[tail] = cell
                    tail += unvisited[wafer, cell]
                    unvisited[wafer, cell] = 0
                head += 1
            if tail - end > end - first:
                for k in range(tail - end):
                    cells[first + k] = cells[end + k]
                end = first + tail - end
        starts[wafer + 1] = end


def compute_perimeters(region: Dies, batch: Batch) -> np.ndarray:
    """``skimage.measure.perimeter`` of each map's region."""
    cells = region.get_flat_indices(batch.canvas)
    sides, corners = _get_neighbour_offsets(batch.width).reshape(2, 4)
    marked = np.zeros(batch.canvas.size, dtype=np.uint8)

    def count_marked(offsets: np.ndarray) -> np.ndarray:
        return marked[cells + offsets[:, None]].sum(axis=0, dtype=np.uint8)

    marked[cells] = 1
    on_border = count_marked(sides) < 4
    marked[cells] = on_border
    weights = _PERIMETER_WEIGHTS[count_marked(sides), count_marked(corners)]
    return region.reduce(np.add, on_border * weights)


def compute_convex_areas(region: Dies, batch: Batch) -> np.ndarray:
    """Count the cells in each region's convex hull, as ``skimage.morphology.convex_hull_image``."""
    y, x = (offset.astype(np.intp)[region.cells] for offset in batch.centre_offsets)
    y -= region.repeat_per_die(region.reduce(np.minimum, y).astype(np.intp))
    heights = region.reduce(np.maximum, y + 1).astype(np.intp)
    areas = heights.copy()  # a row has right - left + 1 cells
    max_x, hull = np.empty((2, 2 * batch.canvas.shape[1] + 1), dtype=np.intp)
    for side in (x, -x):
        _add_hull_side(y, side, region.starts, heights, max_x, hull, areas)
    return areas


@njit(cache=True, nogil=True)
def _add_hull_side(
    y: np.ndarray,
    x: np.ndarray,
    starts: np.ndarray,
    heights: np.ndarray,
    max_x: np.ndarray,
    hull: np.ndarray,
    areas: np.ndarray,
) -> None:
    """Add the index of the last column inside the hull, summed over all rows, to `areas`.

    The hull encloses the midpoints of the dies' sides. In half dies these are integers, so the
    count is exact: row y is level 2y + 1, and `max_x` is the right limit of each level.
    """
    for wafer in range(len(heights)):
        levels = 2 * heights[wafer] + 1
        for level in range(levels):
            max_x[level] = -(2**30)
        for die in range(starts[wafer], starts[wafer + 1]):
            for i in range(3):
                if max_x[2 * y[die] + i] < 2 * x[die] + (i & 1):
                    max_x[2 * y[die] + i] = 2 * x[die] + (i & 1)
        corners = 0
        for level in range(levels):  # Andrew's monotone chain
            while corners >= 2:
                a, b = hull[corners - 2], hull[corners - 1]
                if (max_x[b] - max_x[a]) * (level - a) > (max_x[level] - max_x[a]) * (b - a):
                    break
                corners -= 1
            hull[corners] = level
            corners += 1
        for corner in range(1, corners):
            a, b = hull[corner - 1], hull[corner]
            for level in range(a | 1, b, 2):
                areas[wafer] += (max_x[a] * (b - level) + max_x[b] * (level - a)) // (2 * (b - a))
