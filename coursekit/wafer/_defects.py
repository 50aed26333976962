"""The feature groups that locate and describe a defect: ``clusters`` and ``scratch``."""

import numpy as np

from coursekit.wafer._batch import Dies, FeatureColumns, safe_divide
from coursekit.wafer._layout import Layout, count_in_neighbourhood
from coursekit.wafer._spots import compute_biweight

_MAX_THICKNESS = 8  # in dies; the cap keeps the feature independent of the resolution


def _compute_neighbour_fail_rate(layout: Layout, dies: Dies) -> np.ndarray:
    """Return the fail rate among each die's neighbours."""
    failed, present = layout.neighbour_counts
    failed_count = dies.get_values(failed) - dies.get_values(layout.batch.failed)
    return safe_divide(failed_count, layout.get_values(present, dies) - 1)


def _describe_defect(name: str, layout: Layout, dies: Dies) -> FeatureColumns:
    """Return the size, shape and position of one defect per wafer. Lengths are in wafer radii."""
    row, column = np.divmod(dies.cells, layout.batch.width)
    outline = dies.repeat_per_die(layout.outline)
    y, x = layout.y[outline, row], layout.x[outline, column]
    major, minor = dies.compute_principal_variances(x, y)
    # A bar of n dies has the variance (n**2 - 1) / 12.
    length, width = (np.sqrt(12 * v + 1) for v in dies.compute_principal_variances(column, row))
    radii, depth = np.sqrt(x * x + y * y), layout.get_values(layout.depth, dies)
    offset, radius = np.hypot(dies.mean(x), dies.mean(y)), dies.mean(radii)
    # Measured to the dies' corners, so that a coarse grid reaches 0 and 1 as a fine one does.
    corner = np.hypot(layout.y[:, 1] - layout.y[:, 0], layout.x[:, 1] - layout.x[:, 0]) / 2
    inner = dies.reduce(np.minimum, radii - corner[outline]).clip(0, 1)
    outer = dies.reduce(np.maximum, radii + corner[outline]).clip(0, 1)
    on_rim = dies.reduce(np.add, depth == 0)
    columns = {
        "area": safe_divide(dies.counts, layout.die_counts),
        "of_failures": safe_divide(dies.counts, layout.batch.failures.counts),
        "length": np.sqrt(12 * major),
        "width": np.sqrt(12 * minor),
        "elongation": safe_divide(major - minor, major + minor),
        "thickness": np.minimum(dies.counts / length, _MAX_THICKNESS),
        "fill": dies.counts / (length * width),
        "packing": dies.mean(_compute_neighbour_fail_rate(layout, dies)),
        "offset": offset,
        "radius": radius,
        "inner": inner,
        "outer": outer,
        "radial_span": outer - inner,
        "wrap": safe_divide(radius - offset, radius),
        "rim_contact": safe_divide(on_rim, layout.rim_counts[1]),
        "rim_preference": safe_divide(on_rim, dies.reduce(np.add, depth <= 1)),
    }
    return {f"{name}_{key}": values for key, values in columns.items()}


def find_largest_cluster(layout: Layout) -> Dies:
    """Return each map's largest 8-connected region of failed dies."""
    from coursekit.wafer._regions import find_largest_regions

    return find_largest_regions(layout.batch.failed, layout.batch.failures, diagonal=True)


def compute_cluster_features(layout: Layout) -> FeatureColumns:
    """Measure how failures cluster, and describe the largest cluster under three definitions."""
    from coursekit.wafer._regions import find_largest_regions, get_largest_region

    failed, failures, fail_rate = layout.batch.failed, layout.batch.failures, layout.fail_rate
    neighbours = _compute_neighbour_fail_rate(layout, failures)
    failed_counts, present = layout.neighbour_counts
    # Noise can connect separate clusters. A region is therefore 4-connected, and a core contains
    # only dies whose neighbourhood mostly failed.
    is_dense = failed & (2 * failed_counts > present[layout.outline])
    cores = Dies.from_mask(is_dense)
    core = find_largest_regions(is_dense, cores, diagonal=True)
    return {
        "clumping": safe_divide(failures.mean(neighbours) - fail_rate, 1 - fail_rate),
        "isolated": failures.mean(neighbours == 0),
        **_describe_defect("largest", layout, find_largest_cluster(layout)),
        **_describe_defect("region", layout, get_largest_region(layout.batch)),
        **_describe_defect("core", layout, core),
        "core_dominance": safe_divide(core.counts, cores.counts),
    }


def _estimate_background_rates(layout: Layout, levels: int) -> np.ndarray:
    """Return each die's expected fail rate without a scratch, as an integer up to `levels`.

    It is the rate within about eight dies, so that a line through a cluster scores low. It is at
    least the wafer's rate (on the rim, the rim's), so that an edge ring scores low too.
    """
    row_weights, column_weights = (
        compute_biweight((np.arange(side) - np.arange(side)[:, None]) / 9)
        for side in layout.failed_weights.shape[1:]
    )
    scale = levels / np.maximum(row_weights @ layout.on_wafer @ column_weights, 1)
    local_counts = row_weights @ layout.failed_weights @ column_weights
    local = (local_counts * scale[layout.outline]).astype(np.uint8)
    overall, rim = (
        (levels * rate).astype(np.uint8)[:, None, None]
        for rate in (layout.fail_rate, safe_divide(*layout.rim_counts))
    )
    return np.maximum(np.maximum(local, overall), (layout.depth == 0)[layout.outline] * rim)


def trace_scratch(layout: Layout) -> tuple[Dies, FeatureColumns]:
    """Return the dies of the best line, and the features of its evidence."""
    from coursekit.wafer._tracing import RATE_LEVELS, find_best_lines

    canvas, expected = layout.batch.canvas, _estimate_background_rates(layout, RATE_LEVELS)
    line, evidence = find_best_lines(canvas, expected)
    is_on_line = np.zeros(canvas.shape, dtype=bool)
    is_on_line.ravel()[line.get_flat_indices(is_on_line)] = True
    _, second_best = find_best_lines(canvas * (count_in_neighbourhood(is_on_line) == 0), expected)
    return line, {
        "evidence": evidence,
        "lead": evidence - second_best,
        "continuity": line.mean(line.get_values(layout.batch.failed)),
        "surroundings": line.mean(line.get_values(expected) / RATE_LEVELS),
    }


def compute_scratch_features(layout: Layout) -> FeatureColumns:
    """Describe the thin, slightly curved line that is least likely under the background rate."""
    line, columns = trace_scratch(layout)
    return columns | _describe_defect("line", layout, line)
