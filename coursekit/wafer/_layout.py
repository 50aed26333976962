"""Each die's position on the circular wafer: the coordinates of our own feature groups.

Dies are rarely square, so a map shows the wafer as an ellipse. That ellipse is fitted to the dies
and scaled to radius 1, so the coordinates do not depend on the array's shape.
"""

from functools import cached_property

import numpy as np

from coursekit.wafer._batch import Batch, Dies, safe_divide

EDGE_LAYERS = 3  # dies this deep or deeper are the wafer's interior


def count_in_neighbourhood(mask: np.ndarray) -> np.ndarray:
    """Count the true cells in each 3 by 3 neighbourhood. The border of `mask` must be false."""
    counts = mask.view(np.uint8).ravel()
    for step in (1, mask.shape[2]):
        previous, counts = counts, counts.copy()
        counts[step:] += previous[:-step]
        counts[:-step] += previous[step:]
    return counts.reshape(mask.shape)


def _fill_between(mask: np.ndarray, axis: int) -> np.ndarray:
    """Return a mask from the first true cell to the last, along `axis`."""
    index = np.expand_dims(np.arange(mask.shape[axis]), (0, 3 - axis))
    first = mask.argmax(axis, keepdims=True)
    end = mask.shape[axis] - np.flip(mask, axis).argmax(axis, keepdims=True)
    return (index >= first) & (index < end * mask.any(axis, keepdims=True))


def _normalize_axis(dies: np.ndarray) -> np.ndarray:
    """Return coordinates from -1 to 1 for rows (or columns) with these die counts.

    A disc's radius is twice its standard deviation. Integer sums make the result independent of the
    padding.
    """
    index = np.arange(dies.shape[1]) - dies.shape[1] // 2
    n, first, second = ((dies * index**power).sum(axis=1, keepdims=True) for power in range(3))
    return safe_divide(index * n - first, 2 * np.sqrt(second * n - first * first + n * n / 12))


class Layout:
    """The geometry of the wafers of a batch.

    Wafers of one product share their outline, so per-cell arrays are computed once per outline.
    `outline[i]` is the index of the outline of map i.
    """

    def __init__(self, batch: Batch) -> None:
        self.batch = batch
        on_wafer = batch.canvas > 0
        first_indices: dict[bytes, int] = {}
        keys = np.packbits(on_wafer.reshape(len(batch), -1), axis=1)
        representatives = [first_indices.setdefault(key.tobytes(), i) for i, key in enumerate(keys)]
        unique_indices, self.outline = np.unique(representatives, return_inverse=True)
        self.on_wafer = on_wafer[unique_indices]
        # Untested dies inside the wafer are holes, not edges.
        self._disc = _fill_between(self.on_wafer, 1) & _fill_between(self.on_wafer, 2)
        self.y, self.x = (_normalize_axis(self._disc.sum(axis=axis)) for axis in (2, 1))
        self.die_counts = self.on_wafer.sum(axis=(1, 2))[self.outline]
        self.fail_rate = safe_divide(batch.failures.counts, self.die_counts)

    @cached_property
    def radius(self) -> np.ndarray:
        """0 at the centre and 1 at the edge."""
        return np.sqrt(self.y[:, :, None] ** 2 + self.x[:, None, :] ** 2)

    @cached_property
    def angle(self) -> np.ndarray:
        """The angle in turns, from 0 to 1. The offset keeps sector boundaries off the axes."""
        y, x = self.y.astype(np.float32)[:, :, None], self.x.astype(np.float32)[:, None, :]
        angle = np.arctan2(y, x).astype(float) / (2 * np.pi) + 0.003
        return angle - np.floor(angle)

    @cached_property
    def depth(self) -> np.ndarray:
        """0 for the rim (the outermost dies), 1 for the next layer, and at most `EDGE_LAYERS`."""
        inside, depth = self._disc, np.zeros(self._disc.shape, dtype=np.uint8)
        width = self.batch.width
        for _ in range(EDGE_LAYERS):
            sides = [np.roll(inside, step) for step in (-1, 1, -width, width)]
            inside = np.logical_and.reduce([inside, *sides])
            depth += inside
        return depth

    @cached_property
    def rim_counts(self) -> tuple[np.ndarray, np.ndarray]:
        """Each map's failed and total dies on the rim."""
        failed, dies = self.count_per_zone(self.depth, EDGE_LAYERS + 1)
        return failed[:, 0], dies[:, 0]

    @cached_property
    def neighbour_counts(self) -> tuple[np.ndarray, np.ndarray]:
        """The neighbourhood counts of failed dies per map, and of all dies per outline."""
        return count_in_neighbourhood(self.batch.failed), count_in_neighbourhood(self.on_wafer)

    @cached_property
    def failed_weights(self) -> np.ndarray:
        """The failure mask for matrix products. With integer weights, float32 is exact."""
        return self.batch.failed.astype(np.float32)

    def get_values(self, table: np.ndarray, dies: Dies) -> np.ndarray:
        """Return the entries of `dies` in an array with one layer per outline."""
        return table.ravel()[dies.repeat_per_die(self.outline * table[0].size) + dies.cells]

    def count_per_zone(self, zones: np.ndarray, zone_count: int) -> tuple[np.ndarray, np.ndarray]:
        """Return each map's failed and total die counts in each of `zone_count` zones."""
        failures, map_count, outline_count = self.batch.failures, len(self.batch), len(zones)
        map_offsets = failures.repeat_per_die(np.arange(map_count) * zone_count)
        keys = self.get_values(zones, failures) + map_offsets
        failed = np.bincount(keys, minlength=map_count * zone_count)
        keys = (zones + zone_count * np.arange(outline_count)[:, None, None])[self.on_wafer]
        dies = np.bincount(keys, minlength=outline_count * zone_count)
        return failed.reshape(-1, zone_count), dies.reshape(-1, zone_count)[self.outline]

    def compute_contrast(self, failed: np.ndarray, dies: np.ndarray) -> np.ndarray:
        """Return `compute_phi` of each zone against the rest of its wafer."""
        return compute_phi(failed, dies, self.batch.failures.counts, self.die_counts)


def compute_phi(
    failed: np.ndarray, dies: np.ndarray, all_failed: np.ndarray, all_dies: np.ndarray
) -> np.ndarray:
    """Return the correlation, over a map's dies, of being in a zone and failing (Pearson's phi).

    It is 1 where the zone is exactly the failures. Unlike a test statistic, it does not grow with
    the number of dies. `failed` and `dies` are maps by zones; the totals have one value per map.
    """
    k, n = all_failed[:, None].astype(float), all_dies[:, None].astype(float)
    return safe_divide(failed * n - dies * k, np.sqrt(dies * (n - dies) * (k * (n - k))))


def take_per_row(table: np.ndarray, columns: np.ndarray) -> np.ndarray:
    """Return ``table[i, columns[i]]`` for each row i."""
    return table[np.arange(len(table)), columns]
