"""The feature groups that compare zones of the wafer: ``rings`` and ``edge``."""

from functools import cache

import numpy as np

from coursekit.wafer._batch import FeatureColumns, number_columns, safe_divide
from coursekit.wafer._layout import EDGE_LAYERS, Layout, compute_phi, take_per_row

RINGS, RING_SECTORS = 10, 16
EDGE_SECTORS = 48
_ARC_WIDTHS = (2, 4, 6, 9, 12, 18, 24, 36, 48)  # in sectors: from 15 to 360 degrees


def _compute_rate(failed: np.ndarray, dies: np.ndarray, default: np.ndarray) -> np.ndarray:
    """Return a zone's fail rate, or `default` if it is empty: 0 would leak the map's resolution."""
    return np.where(dies > 0, safe_divide(failed, dies), default)


def _compute_prefix_sums(counts: np.ndarray) -> np.ndarray:
    """Return cumulative sums along axis 1 that start at 0, so a range sum is one difference."""
    return np.concatenate([np.zeros_like(counts[:, :1]), counts], axis=1).cumsum(axis=1)


@cache
def _build_arc_matrix(sector_count: int, widths: tuple[int, ...]) -> np.ndarray:
    """Return a 0/1 matrix that sums the sectors of the arcs of every start and width."""
    past_start = (np.arange(sector_count)[:, None] - np.arange(sector_count)) % sector_count
    return np.hstack([past_start < width for width in widths]).astype(float)


def _compute_arc_quartiles(
    name: str, failed: np.ndarray, dies: np.ndarray, baseline: np.ndarray
) -> FeatureColumns:
    """Return the quartiles of the fail rates of a ring's arcs, minus `baseline`."""
    arcs = _build_arc_matrix(failed.shape[1], (failed.shape[1] // 6 + 1,))
    ring_rate = _compute_rate(failed.sum(axis=1), dies.sum(axis=1), baseline)[:, None]
    rates = np.sort(_compute_rate(failed @ arcs, dies @ arcs, ring_rate), axis=1)
    ranks = [q * (rates.shape[1] - 1) // 4 for q in range(5)]
    return {f"{name}_q{q}": rates[:, rank] - baseline for q, rank in enumerate(ranks)}


def compute_ring_features(layout: Layout) -> FeatureColumns:
    """Describe ten rings, the centre, and the band of rings with the highest contrast."""
    ring = np.minimum(layout.radius * RINGS, RINGS - 1).astype(int)
    zones = ring * RING_SECTORS + (layout.angle * RING_SECTORS).astype(int)
    failed, dies = (
        _compute_prefix_sums(counts.reshape(-1, RINGS, RING_SECTORS))
        for counts in layout.count_per_zone(zones, RINGS * RING_SECTORS)
    )
    k, n = failed.sum(axis=2), dies.sum(axis=2)  # within each radius
    columns = {"fail_rate": layout.fail_rate}
    columns |= number_columns("contrast", layout.compute_contrast(np.diff(k), np.diff(n)))
    columns["centre_contrast"] = layout.compute_contrast(k[:, 1:6], n[:, 1:6]).max(axis=1)

    inner, outer = np.triu_indices(RINGS + 1, 1)
    bands = layout.compute_contrast(k[:, outer] - k[:, inner], n[:, outer] - n[:, inner])
    inner, outer = inner[bands.argmax(axis=1)], outer[bands.argmax(axis=1)]
    band = [take_per_row(counts, outer) - take_per_row(counts, inner) for counts in (failed, dies)]
    rate = _compute_rate(band[0].sum(axis=1), band[1].sum(axis=1), layout.fail_rate)
    hole = _compute_rate(take_per_row(k, inner), take_per_row(n, inner), rate)
    beyond_k, beyond_n = (counts[:, -1] - take_per_row(counts, outer) for counts in (k, n))
    middle = [counts[:, 6] - counts[:, 3] for counts in (failed, dies)]
    return columns | {
        "band_contrast": bands.max(axis=1),
        "band_inner": inner / RINGS,
        "band_outer": outer / RINGS,
        "band_rate": rate,
        "band_over_hole": rate - hole,
        "band_over_beyond": rate - _compute_rate(beyond_k, beyond_n, rate),
        **_compute_arc_quartiles("band", band[0], band[1], layout.fail_rate),
        **_compute_arc_quartiles("middle", middle[0], middle[1], layout.fail_rate),
    }


def compute_edge_features(layout: Layout) -> FeatureColumns:
    """Describe the fail rate of the outermost layers of dies, and its angular extent."""
    zones = layout.depth.astype(int) * EDGE_SECTORS + (layout.angle * EDGE_SECTORS).astype(int)
    failed, dies = (
        counts.reshape(-1, EDGE_LAYERS + 1, EDGE_SECTORS)
        for counts in layout.count_per_zone(zones, (EDGE_LAYERS + 1) * EDGE_SECTORS)
    )
    *layers, interior = _compute_rate(failed.sum(axis=2).T, dies.sum(axis=2).T, layout.fail_rate)
    columns = {"interior_rate": interior}
    columns |= {f"layer{i + 1}_excess": rate - interior for i, rate in enumerate(layers)}
    for name, layer_count in (("rim", 1), ("margin", 2)):
        k, n = failed[:, :layer_count].sum(axis=1), dies[:, :layer_count].sum(axis=1)
        all_k, all_n = k.sum(axis=1), n.sum(axis=1)
        arc_k, arc_n = (counts @ _build_arc_matrix(EDGE_SECTORS, _ARC_WIDTHS) for counts in (k, n))
        arcs = layout.compute_contrast(arc_k, arc_n)
        peak = arcs.argmax(axis=1)
        peak_k, peak_n = take_per_row(arc_k, peak), take_per_row(arc_n, peak)
        columns |= {
            f"{name}_contrast": arcs[:, -1],
            f"{name}_arc_contrast": take_per_row(arcs, peak),
            f"{name}_arc_length": np.take(_ARC_WIDTHS, peak // EDGE_SECTORS) / EDGE_SECTORS,
            f"{name}_arc_rate": _compute_rate(peak_k, peak_n, layout.fail_rate),
            f"{name}_rest_rate": safe_divide(all_k - peak_k, all_n - peak_n),
            f"{name}_lopsided": compute_phi(arc_k, arc_n, all_k, all_n).max(axis=1),
            **_compute_arc_quartiles(name, k, n, interior),
        }
    return columns
