"""The 92 published wafer features, one map at a time with SciPy and scikit-image.

The benchmark's baseline, and the reference implementation that the tests compare with.
"""

import numpy as np
from scipy.interpolate import CubicSpline
from skimage import measure, transform


def resample_profile(values):
    return CubicSpline(np.arange(len(values)), values)(np.linspace(0, len(values) - 1, 20))


def compute_density(failed):
    r, c = (np.linspace(0, side, 6, endpoint=False).astype(int) for side in failed.shape)
    blocks = [failed[r[i] : r[i + 1], c[j] : c[j + 1]] for i in range(1, 5) for j in range(1, 5)]
    blocks += [failed[: r[1]], failed[:, c[5] :], failed[r[5] :], failed[:, : c[1]]]
    return [block.mean() if block.size else 0.0 for block in blocks]


def compute_radon(failed):
    angles = np.linspace(0, 180, max(failed.shape), endpoint=False)
    sinogram = transform.radon(failed.astype(float), angles, circle=False)
    return [*resample_profile(sinogram.mean(axis=1)), *resample_profile(sinogram.std(axis=1))]


def compute_geometry(failed):
    labels = measure.label(failed, connectivity=1)
    largest = np.bincount(labels.ravel())[1:].argmax() + 1
    (region,) = measure.regionprops((labels == largest).astype(np.uint8))
    lengths = np.array([region.perimeter, region.axis_major_length, region.axis_minor_length])
    lengths /= np.hypot(*failed.shape)
    return [region.area / failed.size, *lengths, region.eccentricity, region.solidity]


def compute_distance(failed):
    radii = np.linalg.norm(np.argwhere(failed) - np.array(failed.shape) // 2, axis=1)
    profile = resample_profile(np.histogram(radii, bins=10)[0]) / np.arange(1, 21)
    rounded = profile.round(10)  # the spline's rounding must not break a tie
    summary = [profile.mean(), profile.std(), profile.max(), profile.min()]
    return [*profile, *summary, rounded.argmax(), rounded.argmin()]


def compute_published_features(dies):
    failed = np.asarray(dies) == 2
    if not failed.any():
        return np.zeros(92)
    return np.concatenate(
        [
            group(failed)
            for group in (compute_density, compute_radon, compute_geometry, compute_distance)
        ]
    )
