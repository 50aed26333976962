"""The ``spots`` group: scan the wafer with weighted windows of three sizes."""

import numpy as np

from coursekit.wafer._batch import FeatureColumns, safe_divide
from coursekit.wafer._layout import Layout, take_per_row

_GRID = np.linspace(-1, 1, 25)  # the window centres
_GRID_Y, _GRID_X = (axis.ravel() for axis in np.meshgrid(_GRID, _GRID, indexing="ij"))
_INSIDE = np.flatnonzero(np.hypot(_GRID_Y, _GRID_X) < 1.01)
_Y, _X = _GRID_Y[_INSIDE], _GRID_X[_INSIDE]
_RADIUS = np.hypot(_Y, _X)
_CENTRAL = np.flatnonzero(_RADIUS < 0.35)
_WINDOWS = {"small": 0.17, "medium": 0.34, "large": 0.68}  # half-widths, in wafer radii


def compute_biweight(distance: np.ndarray) -> np.ndarray:
    """Return an integer biweight kernel: 15 at distance 0, decreasing to 0 at distance 1."""
    return np.rint(15 * np.maximum(1 - distance * distance, 0) ** 2).astype(np.float32)


def _scan_windows(layout: Layout, half_width: float) -> tuple[np.ndarray, np.ndarray]:
    """Return the fail rate and the contrast of a weighted window at each grid point."""
    row_weights = compute_biweight((layout.y[:, None, :] - _GRID[:, None]) / half_width)
    column_weights = compute_biweight((layout.x[:, :, None] - _GRID) / half_width)

    def sum_windows(left: np.ndarray, cells: np.ndarray, right: np.ndarray) -> np.ndarray:
        return (left @ cells @ right).reshape(len(cells), -1).take(_INSIDE, axis=1).astype(float)

    dies = sum_windows(row_weights, layout.on_wafer, column_weights)
    squares = sum_windows(row_weights.astype(float) ** 2, layout.on_wafer, column_weights**2)
    n = layout.on_wafer.sum(axis=(1, 2))[:, None]
    scale = safe_divide(dies, np.sqrt(np.maximum(squares * n - dies * dies, 0)))[layout.outline]
    failed = sum_windows(
        row_weights[layout.outline], layout.failed_weights, column_weights[layout.outline]
    )
    p, dies = layout.fail_rate[:, None], dies[layout.outline]
    rate = safe_divide(failed, dies)
    return rate, (rate - p) * scale * safe_divide(np.ones_like(p), np.sqrt(p * (1 - p)))


def _describe_peak_zone(contrasts: np.ndarray) -> FeatureColumns:
    """Return the position and shape of the area with over 40% of the maximum contrast."""
    excess = np.maximum(contrasts - 0.4 * contrasts.max(axis=1, keepdims=True), 0)
    moments = np.column_stack([_X, _Y, _X * _X, _Y * _Y, _X * _Y, _RADIUS])
    x, y, xx, yy, xy, radius = safe_divide(excess @ moments, excess.sum(axis=1, keepdims=True)).T
    spread = np.maximum(xx + yy - x * x - y * y, 0) + 1e-3  # the size of one grid point
    return {
        "zone_area": (excess > 0).mean(axis=1),
        "zone_offset": np.hypot(x, y),
        "zone_radius": radius,
        "zone_wrap": safe_divide(radius - np.hypot(x, y), radius),
        "zone_spread": np.sqrt(spread),
        "zone_elongation": np.hypot(xx - x * x - yy + y * y, 2 * (xy - x * y)) / spread,
    }


def compute_spot_features(layout: Layout) -> FeatureColumns:
    """Describe the extremes of contrast at three scales, which detects unconnected patterns."""
    columns: FeatureColumns = {}
    central = {}
    for size, half_width in _WINDOWS.items():
        rates, contrasts = _scan_windows(layout, half_width)
        peak, central[size] = contrasts.argmax(axis=1), rates[:, _CENTRAL]
        peak_contrast = take_per_row(contrasts, peak)
        columns |= {
            f"{size}_contrast": peak_contrast,
            f"{size}_rate": take_per_row(rates, peak),
            f"{size}_radius": _RADIUS[peak],
            f"{size}_coldest": contrasts.min(axis=1),
            f"{size}_central": safe_divide(contrasts[:, _CENTRAL].max(axis=1), peak_contrast),
        }
        if size != "large":
            zone = _describe_peak_zone(contrasts)
            columns |= {f"{size}_{name}": values for name, values in zone.items()}
    # A donut's hole, which may be off-centre: a window with a lower rate than the larger one.
    for size, larger in (("small", "medium"), ("medium", "large")):
        hole = (1.5 * central[larger] - central[size]).argmax(axis=1)
        columns[f"{size}_hole_depth"] = take_per_row(central[larger] - central[size], hole)
        columns[f"{size}_hole_rate"] = take_per_row(central[size], hole)
    return columns
