"""Simulated wafer maps in the nine classes of WM-811K.

A pattern is a function that returns each die's failure probability. Background noise, extra edge
failures and often a weaker second pattern are added, so that the classes overlap as real ones do.
"""

from collections.abc import Callable, Sequence
from functools import lru_cache
from numbers import Integral
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from coursekit._utils.die_codes import FAILED, GOOD
from coursekit._utils.options import validate_integer
from coursekit.datasets._wafers import Wafers
from coursekit.errors import InputError

_Range = tuple[float, float]  # the limits of a uniform distribution


class _DieGrid(NamedTuple):
    """The dies of a wafer of radius 1."""

    on_wafer: np.ndarray  # a mask of the map's shape
    position: np.ndarray  # each die's position, as the complex number x + iy
    radius: np.ndarray
    angle: np.ndarray
    pitch: float  # the width of a die


@lru_cache(maxsize=512)
def _build_die_grid(row_count: int, column_count: int) -> _DieGrid:
    y, x = ((2 * np.arange(side) + 1) / side - 1 for side in (row_count, column_count))
    position = x + 1j * y[:, None]
    on_wafer = np.abs(position) <= 1
    position = position[on_wafer]
    pitch = 4 / (row_count + column_count)
    return _DieGrid(on_wafer, position, np.abs(position), np.angle(position), pitch)


def _sample_direction(rng: Generator) -> complex:
    return np.exp(2j * np.pi * rng.random())


def _compute_falloff(distance: np.ndarray, width: float) -> np.ndarray:
    """1 near zero, falling to 0 at about `width`."""
    square = (distance / width) ** 2
    return 1 / (1 + square * square * square)


def _sample_local_position(grid: _DieGrid, rng: Generator, offset: float) -> np.ndarray:
    """The dies' positions on randomly rotated axes whose origin is `offset` from the centre."""
    return (grid.position - offset * _sample_direction(rng)) * _sample_direction(rng)


def _sample_ellipse(
    grid: _DieGrid, rng: Generator, offsets: _Range, sizes: _Range, stretches: _Range
) -> np.ndarray:
    offset, size, stretch = rng.uniform(*offsets), rng.uniform(*sizes), rng.uniform(*stretches)
    position = _sample_local_position(grid, rng, offset)
    distance = np.hypot(position.real / stretch, position.imag * stretch)
    return rng.uniform(0.6, 1) * _compute_falloff(distance, max(size, 1.3 * grid.pitch))


def _sample_arc(grid: _DieGrid, rng: Generator, half_angle: float) -> np.ndarray:
    angle = (grid.angle - rng.uniform(0, 2 * np.pi)) % (2 * np.pi) - np.pi
    return _compute_falloff(angle, half_angle)


def _compute_edge_band(grid: _DieGrid, depth_in_dies: float) -> np.ndarray:
    return _compute_falloff(1 - grid.radius, depth_in_dies * grid.pitch)


def _sample_center(grid: _DieGrid, rng: Generator) -> np.ndarray:
    return _sample_ellipse(grid, rng, offsets=(0, 0.2), sizes=(0.1, 0.42), stretches=(1, 1.3))


def _sample_donut(grid: _DieGrid, rng: Generator) -> np.ndarray:
    radius = rng.uniform(0.28, 0.62)
    distance = np.abs(grid.position - rng.uniform(0, 0.12) * _sample_direction(rng)) - radius
    ring = _compute_falloff(distance, radius * rng.uniform(0.2, 0.55))
    return rng.uniform(0.35, 1) * ring * _sample_arc(grid, rng, rng.uniform(1.2, 4.5))


def _sample_edge_loc(grid: _DieGrid, rng: Generator) -> np.ndarray:
    if rng.random() < 0.45:
        return _sample_ellipse(grid, rng, offsets=(0.8, 1), sizes=(0.15, 0.4), stretches=(1, 1.4))
    arc = _sample_arc(grid, rng, rng.uniform(0.25, 1.8))
    return rng.uniform(0.55, 1) * _compute_edge_band(grid, rng.uniform(1.1, 3)) * arc


def _sample_edge_ring(grid: _DieGrid, rng: Generator) -> np.ndarray:
    arc = _sample_arc(grid, rng, rng.uniform(1.7, 5.5))
    return rng.uniform(0.5, 1) * _compute_edge_band(grid, rng.uniform(1, 2.4)) * arc


def _sample_loc(grid: _DieGrid, rng: Generator) -> np.ndarray:
    return _sample_ellipse(grid, rng, offsets=(0.2, 0.78), sizes=(0.1, 0.32), stretches=(1, 1.7))


def _sample_near_full(grid: _DieGrid, rng: Generator) -> np.ndarray:
    good_region = _sample_ellipse(grid, rng, offsets=(0, 1), sizes=(0.1, 0.6), stretches=(1, 1.5))
    return rng.uniform(0.72, 1) * (1 - 0.8 * good_region)


def _sample_random(grid: _DieGrid, rng: Generator) -> np.ndarray:
    slope = (grid.position * _sample_direction(rng)).real * rng.uniform(0, 0.25)
    return rng.uniform(0.17, 0.65) + slope + rng.uniform(-0.2, 0.2) * (grid.radius - 0.67)


def _sample_scratch(grid: _DieGrid, rng: Generator) -> np.ndarray:
    position = _sample_local_position(grid, rng, rng.uniform(0, 0.75))
    along, across = position.real, position.imag - rng.normal(0, 0.5) * position.real**2
    line = _compute_falloff(across, grid.pitch * rng.uniform(0.55, 0.95))
    return rng.uniform(0.8, 1) * line * (np.abs(along) < rng.uniform(0.25, 0.9))


def _sample_no_pattern(grid: _DieGrid, rng: Generator) -> np.ndarray:
    return np.full_like(grid.radius, rng.uniform(0, 0.05))


_PATTERNS: dict[str, Callable[[_DieGrid, Generator], np.ndarray]] = {
    "Center": _sample_center,
    "Donut": _sample_donut,
    "Edge-Loc": _sample_edge_loc,
    "Edge-Ring": _sample_edge_ring,
    "Loc": _sample_loc,
    "Near-full": _sample_near_full,
    "Random": _sample_random,
    "Scratch": _sample_scratch,
    "none": _sample_no_pattern,
}
_SECONDARY_PATTERNS = (_sample_center, _sample_edge_loc, _sample_loc, _sample_scratch)


def _simulate_map(label: str, grid: _DieGrid, noise: float, rng: Generator) -> np.ndarray:
    pass_probability = 1 - _PATTERNS[label](grid, rng)
    background = rng.uniform(0.01, 0.17) + rng.uniform(0, 0.3) * _compute_edge_band(grid, 1)
    if rng.random() < 0.6:  # real wafers often show a second, weaker pattern
        sample_pattern = _SECONDARY_PATTERNS[rng.integers(len(_SECONDARY_PATTERNS))]
        background += rng.uniform(0, 0.15 if label == "none" else 0.5) * sample_pattern(grid, rng)
    pass_probability *= np.maximum(1 - noise * background, 0)
    dies = np.zeros(grid.on_wafer.shape, dtype=np.uint8)
    is_good = rng.random(pass_probability.size) < pass_probability
    dies[grid.on_wafer] = np.where(is_good, GOOD, FAILED)
    return dies


def simulate_wafers(
    n: int = 900,
    *,
    classes: Sequence[str] | None = None,
    shape: tuple[int, int] | None = None,
    noise: float = 1.0,
    random_state: int | Generator | None = None,
) -> Wafers:
    """Simulate labelled wafer maps, about as hard to classify as those of WM-811K.

    Parameters
    ----------
    n : int
        The number of maps. The classes are as equal in size as `n` allows, in random order.
    classes : sequence of str, optional
        Some of Center, Donut, Edge-Loc, Edge-Ring, Loc, Near-full, Random, Scratch and none.
        All nine by default.
    shape : (rows, columns), optional
        By default each map has a random shape, 25 to 55 dies a side, independent of its class.
    noise : float
        Scales the failures that belong to no pattern. 0 disables them.
    random_state : int or Generator, optional
        The same seed gives the same wafers.

    Examples
    --------
    >>> simulate_wafers(6, classes=["Donut", "Scratch"], random_state=0)
    Wafers(6 maps: Donut 3, Scratch 3)
    """
    names = (
        [classes] if isinstance(classes, str) else list(_PATTERNS if classes is None else classes)
    )
    if not names or not set(names) <= set(_PATTERNS):
        raise InputError(f"classes is {classes!r}: choose from {', '.join(_PATTERNS)}.")
    validate_integer(n, "n", 1)
    if shape is not None and not (
        np.shape(shape) == (2,) and all(isinstance(side, Integral) and side >= 5 for side in shape)
    ):
        raise InputError(f"shape is {shape!r}: give (rows, columns), each at least 5.")
    if not noise >= 0:
        raise InputError(f"noise is {noise!r}: give a number that is 0 or more.")

    rng = np.random.default_rng(random_state)
    labels = rng.permutation(np.resize(np.array(names, dtype=object), n))
    rows = rng.choice([26, 27, 29, 31, 34, 38, 41, 45, 52], n)
    shapes = np.c_[rows, rows + rng.integers(-2, 4, n)].tolist() if shape is None else [shape] * n
    pairs = zip(labels, shapes, strict=True)
    maps = [_simulate_map(label, _build_die_grid(*sides), noise, rng) for label, sides in pairs]
    return Wafers(maps, labels)
