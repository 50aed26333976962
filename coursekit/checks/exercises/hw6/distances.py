"""Exercises 1 to 3: the distance features."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from numpy.random import Generator

from coursekit.checks import Mistake
from coursekit.checks.exercises import Array, Inputs
from coursekit.checks.exercises.hw6 import declare_exercise, generate_wafer_map

# 1. Radii


def generate_radii_input(rng: Generator, n: int) -> Inputs:
    wafer = generate_wafer_map(rng, n, n + int(rng.integers(1, 3)))
    return {"wafer": wafer.clip(max=1) if n == 5 else wafer}


def compute_radii(
    wafer: Array,
    *,
    centre: Callable[[Array], Array] = lambda shape: shape // 2,
    max_ignored_code: int = 1,
) -> Array:
    return np.hypot(*(np.argwhere(wafer > max_ignored_code) - centre(np.array(wafer.shape))).T)


RADII = declare_exercise(
    "hw6.radii",
    inputs=generate_radii_input,
    reference=compute_radii,
    sizes=(2, 3, 3, 4, 5, 6, 9),
    mistakes=[
        Mistake(
            "centre between the dies",
            partial(compute_radii, centre=lambda shape: shape / 2),
            "The centre is half a die off where a side is odd. Halve the shape and round down.",
        ),
        Mistake(
            "true middle as the centre",
            partial(compute_radii, centre=lambda shape: (shape - 1) / 2),
            "This is the exact middle of the map. The published centre is a whole die.",
        ),
        Mistake(
            "rows and columns swapped",
            partial(compute_radii, centre=lambda shape: shape[::-1] // 2),
            "The centre's row and column are swapped. A shape gives the rows first.",
        ),
        Mistake(
            "all dies",
            partial(compute_radii, max_ignored_code=0),
            "Good dies count here too. Only a 2 failed.",
        ),
        Mistake(
            "no square root",
            lambda wafer: compute_radii(wafer) ** 2,
            "These are the squared distances.",
        ),
    ],
)

# 2. The profile


def generate_profile_input(rng: Generator, n: int) -> Inputs:
    # A range of 7.01 puts no inner edge of a bin on a multiple of 0.01.
    distances = np.r_[0, 701, rng.integers(1, 701, n - 2)] + rng.integers(100, 400)
    return {"radii": rng.permutation(distances) / 100}


def generate_degenerate_profile_input(rng: Generator, n: int) -> Inputs:
    count = n + rng.integers(4) if n > 1 else n
    return {"radii": np.full(count, rng.integers(1, 12) / 2)}


def compute_profile(
    radii: Array,
    *,
    count: Callable[[Array], Array] = lambda radii: np.histogram(radii, 10)[0],
    interpolation: str = "not-a-knot",
    last_point: int = 9,
) -> Array:
    """`interpolation` is "linear", or the boundary condition of a cubic spline."""
    from scipy.interpolate import CubicSpline

    points = np.linspace(0, last_point, 20)
    if interpolation == "linear":
        return np.interp(points, range(10), count(radii)) / np.arange(1, 21)
    return CubicSpline(range(10), count(radii), bc_type=interpolation)(points) / np.arange(1, 21)


PROFILE = declare_exercise(
    "hw6.profile",
    inputs=generate_profile_input,
    reference=compute_profile,
    sizes=(3, 4, 6, 10, 20, 60),
    mistakes=[
        Mistake(
            "bins start at the centre",
            partial(compute_profile, count=lambda r: np.histogram(r, 10, (0, r.max()))[0]),
            "These bins start at 0. The published ones start at the smallest radius.",
        ),
        Mistake(
            "straight lines",
            partial(compute_profile, interpolation="linear"),
            "This joins the counts by straight lines, not by a cubic spline.",
        ),
        Mistake(
            "natural spline",
            partial(compute_profile, interpolation="natural"),
            "This spline has natural ends. The question asks for not-a-knot ends.",
        ),
        Mistake(
            "reads past the last count",
            partial(compute_profile, last_point=10),
            "The 20 points run past the last count. Ten counts span nine steps.",
        ),
        Mistake(
            "not divided by i",
            lambda radii: compute_profile(radii) * np.arange(1, 21),
            "The last step is missing: the values are divided by 1, 2, and so on up to 20.",
        ),
        Mistake(
            "divisors start at 0",
            lambda radii: compute_profile(radii) * np.arange(1, 21) / np.arange(20),
            "The first value is divided by 0 here. The divisors run from 1 to 20.",
        ),
    ],
)
PROFILE_ODD = declare_exercise(
    "hw6.profile_odd",
    inputs=generate_degenerate_profile_input,
    reference=compute_profile,
    sizes=(0, 1, 2, 5, 9, 20),
    mistakes=[
        Mistake(
            "no radii, no minimum",
            lambda radii: compute_profile(radii - radii.min()),
            "An empty array has no minimum or maximum. A map may have no failed die.",
        ),
        Mistake(
            "equal radii in the first bin",
            partial(compute_profile, count=lambda radii: len(radii) * np.eye(10)[0]),
            "Equal radii land in the first bin here. They belong in the sixth.",
        ),
        Mistake(
            "equal radii in the last bin",
            partial(compute_profile, count=lambda radii: len(radii) * np.eye(10)[9]),
            "Bins of width 0 put everything in the last one. Equal radii belong in the sixth.",
        ),
        Mistake(
            "zeros for equal radii",
            lambda radii: np.zeros(20),
            "Only a map without failures gets zeros. Equal radii still count.",
        ),
    ],
)

# 3. The 26 distance features


def generate_distance_input(rng: Generator, levels: int) -> Inputs:
    """Few levels give tied extremes, and a single level the profile of a map without failures."""
    return {"profile": (rng.integers(levels, size=20) - levels // 4) / 2}


def compute_distance_features(
    profile: Array, *, ddof: int = 0, select_index: Callable[[Array], Any] = np.min
) -> Array:
    high, low = profile.max(), profile.min()
    statistics = [profile.mean(), profile.std(ddof=ddof), high, low]
    indices = [select_index(np.flatnonzero(profile == extreme)) for extreme in (high, low)]
    return np.r_[profile, statistics, indices]


DISTANCE = declare_exercise(
    "hw6.distance",
    inputs=generate_distance_input,
    reference=compute_distance_features,
    sizes=(90, 40, 8, 4, 1),
    mistakes=[
        Mistake(
            "sd divides by n − 1",
            partial(compute_distance_features, ddof=1),
            "This standard deviation divides by 19, as pandas does. Here it divides by 20.",
        ),
        Mistake(
            "positions from 1",
            partial(compute_distance_features, select_index=lambda indices: indices[0] + 1),
            "The two positions are one too high. They count from 0.",
        ),
        Mistake(
            "last of tied extremes",
            partial(compute_distance_features, select_index=np.max),
            "When an extreme occurs twice, this takes its last position, not its first.",
        ),
        Mistake(
            "minimum before maximum",
            lambda profile: compute_distance_features(profile)[[*range(22), 23, 22, 25, 24]],
            "The maximum comes before the minimum, for the values and for the positions.",
        ),
    ],
)

EXERCISES = [RADII, PROFILE, PROFILE_ODD, DISTANCE]
