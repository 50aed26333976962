"""The four groups of Wu, Jang and Chen (2015) and the LSC-Systems project."""

from functools import lru_cache

import numpy as np

from coursekit.wafer._batch import (
    Batch,
    Dies,
    FeatureColumns,
    find_equal_runs,
    number_columns,
    safe_divide,
)

_PROFILE_LENGTH = 20  # every profile is resampled to this many values
_BIN_COUNT = 10

_BLOCKS = [f"row{row}_column{column}" for row in range(1, 5) for column in range(1, 5)]
_REGIONS = [*_BLOCKS, "top", "right", "bottom", "left"]


@lru_cache(maxsize=512)
def _build_resampling_matrix(length: int) -> np.ndarray:
    """A spline is linear in the values that it interpolates, so resampling is one matrix."""
    from scipy.interpolate import CubicSpline

    spline = CubicSpline(np.arange(length), np.eye(length))
    return spline(np.linspace(0, length - 1, _PROFILE_LENGTH)).T


def _resample_profiles(profiles: np.ndarray) -> np.ndarray:
    """Evaluate each row's not-a-knot cubic spline at 20 evenly spaced points."""
    return profiles @ _build_resampling_matrix(profiles.shape[1])


def _build_band_masks(lengths: np.ndarray, canvas_length: int) -> np.ndarray:
    """Return, for each map, a 0/1 matrix of 6 bands by canvas rows (or columns)."""
    boundaries = np.column_stack([(np.arange(6) * (lengths[:, None] / 6)).astype(int), lengths])
    boundaries += canvas_length // 2 - lengths[:, None] // 2
    is_past_boundary = np.arange(canvas_length) >= boundaries[:, :, None]
    # float32 counts are exact up to 2**24 dies.
    return (is_past_boundary[:, :-1] & ~is_past_boundary[:, 1:]).astype(np.float32)


def compute_density_features(batch: Batch) -> FeatureColumns:
    """Return the fail rate of 16 inner blocks and of the four outer bands."""
    rows = _build_band_masks(batch.shapes[:, 0], batch.canvas.shape[1])
    columns = _build_band_masks(batch.shapes[:, 1], batch.width).transpose(0, 2, 1)
    failed = rows @ batch.failed.astype(np.float32) @ columns
    cells = rows.sum(axis=2, keepdims=True) * columns.sum(axis=1, keepdims=True)

    def sum_regions(blocks: np.ndarray) -> np.ndarray:
        bands = (blocks[:, 0], blocks[:, :, -1], blocks[:, -1], blocks[:, :, 0])
        inner = blocks[:, 1:-1, 1:-1].reshape(-1, 16)
        return np.column_stack([inner, *(band.sum(axis=1) for band in bands)]).astype(float)

    return dict(zip(_REGIONS, safe_divide(sum_regions(failed), sum_regions(cells)).T, strict=True))


def compute_radon_features(batch: Batch) -> FeatureColumns:
    """Return the sinogram's mean and standard deviation over the angles, each resampled."""
    from coursekit.wafer._radon import compute_sinogram_moments

    mean, deviation = np.empty((2, len(batch), _PROFILE_LENGTH))
    for start, end in find_equal_runs(batch.shapes.max(axis=1, keepdims=True)):
        moments = compute_sinogram_moments(batch, start, end)
        mean[start:end], deviation[start:end] = map(_resample_profiles, moments)
    return number_columns("mean", mean) | number_columns("std", deviation)


def compute_geometry_features(batch: Batch) -> FeatureColumns:
    """Return the size and shape of the largest 4-connected failed region."""
    from coursekit.wafer import _regions

    region = _regions.get_largest_region(batch)
    y, x = batch.centre_offsets
    major, minor = region.compute_principal_variances(x[region.cells], y[region.cells])
    diagonal = np.hypot(*batch.shapes.T)
    return {
        "area": region.counts / batch.shapes.prod(axis=1),
        "perimeter": _regions.compute_perimeters(region, batch) / diagonal,
        "major_axis": 4 * np.sqrt(major) / diagonal,
        "minor_axis": 4 * np.sqrt(minor) / diagonal,
        "eccentricity": np.sqrt(safe_divide(major - minor, major)),
        "solidity": safe_divide(region.counts, _regions.compute_convex_areas(region, batch)),
    }


def _compute_histograms(dies: Dies, values: np.ndarray) -> np.ndarray:
    """``np.histogram`` of each map's values, with the same rounding at the bins' edges."""
    low, high = dies.reduce(np.minimum, values), dies.reduce(np.maximum, values)
    margin = np.where(low == high, 0.5, 0)
    edges = np.linspace(low - margin, high + margin, _BIN_COUNT + 1)
    at_least = [dies.reduce(np.add, values >= dies.repeat_per_die(edge)) for edge in edges[1:-1]]
    return -np.diff(np.column_stack([dies.counts, *at_least]), append=0)


def _find_first_index(profile: np.ndarray, extreme: np.ndarray) -> np.ndarray:
    """Return each row's first index of `extreme`, with a tolerance for the spline's rounding."""
    tolerance = 1e-12 * np.abs(profile).max(axis=1, keepdims=True)
    return (np.abs(profile - extreme[:, None]) <= tolerance).argmax(axis=1)


def compute_distance_features(batch: Batch) -> FeatureColumns:
    """Return the profile of the failed dies' distances from the centre, and six statistics."""
    y, x = batch.centre_offsets
    counts = _compute_histograms(batch.failures, np.sqrt(y * y + x * x)[batch.failures.cells])
    profile = _resample_profiles(counts) / np.arange(1, _PROFILE_LENGTH + 1)
    high, low = profile.max(axis=1), profile.min(axis=1)
    return number_columns("profile", profile) | {
        "mean": profile.mean(axis=1),
        "std": profile.std(axis=1),
        "max": high,
        "min": low,
        "argmax": _find_first_index(profile, high),
        "argmin": _find_first_index(profile, low),
    }
