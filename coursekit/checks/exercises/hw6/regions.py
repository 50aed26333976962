"""Exercises 4 to 6: density and geometry."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from numpy.random import Generator

from coursekit.checks import Mistake
from coursekit.checks.exercises import Array, Inputs
from coursekit.checks.exercises.hw6 import declare_exercise, generate_wafer_map

# 4. Density


def compute_density(
    wafer: Array,
    *,
    compute_cuts: Callable[[int], Any] = lambda side: np.arange(7) * side // 6,
    rate: Callable[[Array], Any] = lambda cells: np.mean(cells == 2),
) -> Array:
    r, c = (np.rint(compute_cuts(side)).astype(int) for side in wafer.shape)
    inner = [wafer[r[i] : r[i + 1], c[j] : c[j + 1]] for i in range(1, 5) for j in range(1, 5)]
    bands = [wafer[: r[1]], wafer[:, c[5] : c[6]], wafer[r[5] : r[6]], wafer[:, : c[1]]]
    return np.array([rate(cells) for cells in inner + bands])


DENSITY = declare_exercise(
    "hw6.density",
    inputs=lambda rng, n: {"wafer": generate_wafer_map(rng, 6 * (n // 2), 6 * ((n + 1) // 2))},
    reference=compute_density,
    sizes=(2, 2, 3, 4, 5),
    mistakes=[
        Mistake(
            "share of the dies",
            partial(compute_density, rate=lambda cells: np.mean(cells[cells > 0] == 2)),
            "This leaves out the cells that are off the wafer. The share is of all cells.",
        ),
        Mistake(
            "mean of the codes",
            partial(compute_density, rate=np.mean),
            "This averages the codes 0, 1 and 2. First mark which cells failed.",
        ),
        Mistake(
            "column by column",
            lambda wafer: np.r_[compute_density(wafer.T)[:16], compute_density(wafer)[16:]],
            "The inner blocks come column by column here. They go row by row.",
        ),
        Mistake(
            "bands in another order",
            lambda wafer: compute_density(wafer)[[*range(17), 18, 19, 17]],
            "The bands go clockwise: top, right, bottom, left.",
        ),
    ],
)
DENSITY_UNEVEN = declare_exercise(
    "hw6.density_uneven",
    inputs=lambda rng, n: {"wafer": generate_wafer_map(rng, n, rng.choice([7, 8, 10, 11]))},
    reference=compute_density,
    sizes=(8, 9, 10, 11, 16, 23),
    mistakes=[
        Mistake(
            "equal steps",
            partial(compute_density, compute_cuts=lambda side: [*np.arange(6) * (side // 6), side]),
            "This rounds the step down and then multiplies. Round each cut down instead.",
        ),
        Mistake(
            "drops the remainder",
            partial(compute_density, compute_cuts=lambda side: np.arange(7) * (side // 6)),
            "The last rows and columns are in no block. The sixth band runs to the end.",
        ),
        Mistake(
            "cuts rounded to nearest",
            partial(compute_density, compute_cuts=lambda side: np.linspace(0, side, 7)),
            "These cuts are rounded to the nearest whole number. They are rounded down.",
        ),
        Mistake(
            "long bands first",
            partial(
                compute_density,
                compute_cuts=lambda side: np.r_[0, np.cumsum((side + 5 - np.arange(6)) // 6)],
            ),
            "This puts all the longer bands first, as array_split does. Use the stated cuts.",
        ),
    ],
)

# 5. The largest region


def _label_regions(mask: Array, connect_diagonals: bool = False) -> tuple[Array, Array]:
    """Regions numbered from 1 in row order, and their sizes."""
    from scipy import ndimage

    labels, count = ndimage.label(mask, np.ones((3, 3)) if connect_diagonals else None)
    return labels, np.bincount(labels.ravel(), minlength=count + 1)[1:]


def generate_region_input(rng: Generator, n: int, *, tied: bool) -> Inputs:
    if tied and n == 2:
        return {"wafer": generate_wafer_map(rng, 2, 3).clip(max=1)}
    while True:
        wafer = generate_wafer_map(rng, n, n + 1)
        sizes = _label_regions(wafer == 2)[1]
        if len(sizes) > 1 and (np.sum(sizes == sizes.max()) > 1) == tied:
            return {"wafer": wafer}


def find_largest_region(
    wafer: Array, *, connect_diagonals: bool = False, select_region: Callable[..., Any] = np.argmax
) -> Array:
    labels, sizes = _label_regions(wafer == 2, connect_diagonals)
    return labels == (select_region(sizes) + 1 if len(sizes) else -1)


def _select_most_frequent_label(wafer: Array) -> Array:
    labels = _label_regions(wafer == 2)[0]
    return labels == np.bincount(labels.ravel()).argmax()


REGION = declare_exercise(
    "hw6.region",
    inputs=partial(generate_region_input, tied=False),
    reference=find_largest_region,
    sizes=(3, 3, 4, 4, 5, 6, 8, 12),
    mistakes=[
        Mistake(
            "corners connect",
            partial(find_largest_region, connect_diagonals=True),
            "Dies that touch only at a corner are joined here. Check the connectivity you ask for.",
        ),
        Mistake(
            "background as a region",
            _select_most_frequent_label,
            "The largest region here is the background: the cells that did not fail.",
        ),
        Mistake(
            "first region",
            partial(find_largest_region, select_region=lambda sizes: 0),
            "This is the first region that was found, not the largest.",
        ),
        Mistake("all failures", lambda wafer: wafer == 2, "This marks every failed die."),
    ],
)
REGION_TIES = declare_exercise(
    "hw6.region_ties",
    inputs=partial(generate_region_input, tied=True),
    reference=find_largest_region,
    sizes=(2, 3, 3, 4, 4, 5, 6, 8),
    mistakes=[
        Mistake(
            "last of equal regions",
            partial(
                find_largest_region,
                select_region=lambda sizes: np.flatnonzero(sizes == sizes.max())[-1],
            ),
            "Of equally large regions this takes the last. The first in row order wins.",
        ),
        Mistake(
            "first in column order",
            lambda wafer: find_largest_region(wafer.T).T,
            "This breaks the tie column by column. Read the map row by row.",
        ),
        Mistake(
            "no region to choose from",
            lambda wafer: find_largest_region(wafer) * (_label_regions(wafer == 2)[1].max() > 0),
            "A map without a failed die has no region, so there is no largest. Treat that first.",
        ),
        Mistake(
            "everything when nothing failed",
            lambda wafer: find_largest_region(wafer) | (wafer.max() < 2),
            "Without a failed die this returns the background. Nothing should be marked.",
        ),
    ],
)

# 6. Geometry


def generate_geometry_input(rng: Generator, n: int) -> Inputs:
    while True:
        region = find_largest_region(generate_wafer_map(rng, n, n + 2, fail_rate=0.55))
        # Near an eccentricity of 0 or 1, a square root would amplify rounding error.
        if 0.2 < compute_geometry(region)[4] < 0.99:
            return {"region": region & (n != 5)}


def compute_geometry(region: Array, *, unit: Callable[..., Any] = np.hypot) -> Array:
    from skimage.measure import regionprops

    if not region.any():
        return np.zeros(6)
    (properties,) = regionprops(region.astype(int))
    lengths = [properties.perimeter, properties.axis_major_length, properties.axis_minor_length]
    relative_lengths = np.divide(lengths, unit(*region.shape))
    return np.r_[region.mean(), relative_lengths, properties.eccentricity, properties.solidity]


GEOMETRY = declare_exercise(
    "hw6.geometry",
    inputs=generate_geometry_input,
    reference=compute_geometry,
    sizes=(3, 4, 5, 6, 9),
    mistakes=[
        Mistake(
            "lengths in dies",
            partial(compute_geometry, unit=lambda *_: 1),
            "The three lengths are still in dies. Each is divided by the map's diagonal.",
        ),
        Mistake(
            "lengths over the longer side",
            partial(compute_geometry, unit=max),
            "The lengths are divided by the map's longer side, not by its diagonal.",
        ),
        Mistake(
            "area in dies",
            lambda region: np.r_[region.sum(), compute_geometry(region)[1:]],
            "The area is a count of dies here. It should be a share of all cells.",
        ),
        Mistake(
            "no region to measure",
            lambda region: [compute_geometry(region)][0 if region.any() else 1],
            "An empty mask has no region, so the list of regions is empty. Treat that first.",
        ),
    ],
)

EXERCISES = [DENSITY, DENSITY_UNEVEN, REGION, REGION_TIES, GEOMETRY]
