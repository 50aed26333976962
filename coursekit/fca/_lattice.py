"""The line diagram of a concept lattice."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np

from coursekit._utils import plotting
from coursekit.errors import InputError
from coursekit.fca._context import Concept, Context

if TYPE_CHECKING:
    from matplotlib.axes import Axes

MAX_CONCEPTS = 100


def plot_lattice(context: Any, *, ax: Axes | None = None) -> Axes:
    """Draw the concepts of a small context, with the most general at the top.

    An attribute is written above the highest concept that has it, and an object below the lowest.
    So a concept's intent is all that is written on the way up, and its extent on the way down.

    Parameters
    ----------
    context : Context, or a table of Booleans
        It may have up to 100 concepts.
    ax : Axes, optional
        Where to draw.
    """
    context = context if isinstance(context, Context) else Context(context)
    try:
        concepts = context.concepts(limit=MAX_CONCEPTS)
    except InputError:
        raise InputError(
            f"A lattice of over {MAX_CONCEPTS} concepts is too large to plot: keep fewer "
            "objects or attributes."
        ) from None
    edges = _find_cover_edges(concepts)
    depth = np.zeros(len(concepts), int)
    for upper, lower in edges:  # in order, from the top down
        depth[lower] = max(depth[lower], depth[upper] + 1)
    x = _compute_x_positions(edges, depth)
    ax = plotting.ensure_axes(ax, (min(4.5 + 0.9 * np.ptp(x), 16), 2 + 0.95 * depth.max()))
    ax.plot(x[edges.T], -depth[edges.T], color=plotting.GREY, linewidth=1)
    ax.scatter(x, -depth, s=70, color="white", edgecolors=plotting.BLACK, zorder=3)
    for names, name_sets, direction in (
        (context.attributes, [concept.intent for concept in concepts], 1),
        (context.objects, [concept.extent for concept in concepts], -1),
    ):
        labelled_names: set[Any] = set()
        for i in range(len(concepts))[::direction]:
            if new_names := name_sets[i] - labelled_names:
                ordered_names = [name for name in names if name in new_names]
                _annotate_concept(ax, ordered_names, (x[i], -depth[i]), direction)
                labelled_names.update(new_names)
    ax.set(xlim=(x.min() - 0.6, x.max() + 0.6), ylim=(-depth.max() - 0.5, 0.5))
    ax.set_title(f"Concept lattice: {len(concepts)} concepts (attributes above, objects below)")
    ax.set_axis_off()
    return ax


def _annotate_concept(
    ax: Axes, names: list[Any], point: tuple[float, float], direction: int
) -> None:
    lines = names if len(names) <= 3 else [*names[:2], f"and {len(names) - 2} more"]
    ax.annotate(
        "\n".join(map(plotting.escape_mathtext, lines)),
        point,
        xytext=(0, 8 * direction),
        textcoords="offset points",
        ha="center",
        va="bottom" if direction > 0 else "top",
        size=9,
        color=plotting.BLUE if direction > 0 else plotting.RED,
        style="normal" if direction > 0 else "italic",
        bbox={"facecolor": "white", "edgecolor": "none", "alpha": 0.85, "pad": 1},
    )


def _find_cover_edges(concepts: list[Concept]) -> np.ndarray:
    """The pairs (upper, lower) with no concept between them."""
    is_above = np.array([[lower.extent < upper.extent for lower in concepts] for upper in concepts])
    return np.argwhere(is_above & ~(is_above @ is_above))


def _compute_x_positions(edges: np.ndarray, depth: np.ndarray) -> np.ndarray:
    """Local search: move one concept at a time, unless that raises the cost."""
    x = np.zeros(len(depth))
    for level in range(1, depth.max() + 1):
        row = np.flatnonzero(depth == level)
        parents = [x[edges[edges[:, 1] == i, 0]].mean() for i in row]
        x[row[np.argsort(parents, kind="stable")]] = np.arange(len(row)) - (len(row) - 1) / 2
    if len(depth) < 4:
        return x
    rng, max_offset = np.random.default_rng(0), np.abs(x).max() + 0.5
    best_cost = _compute_layout_cost(x, edges, depth)
    for i in rng.integers(1, len(depth) - 1, min(60 * len(depth), 1500)):
        candidate = x.copy()
        candidate[i] = np.round(rng.uniform(-max_offset, max_offset) * 4) / 4
        overlapping = np.flatnonzero((depth == depth[i]) & (np.abs(x - candidate[i]) < 1))
        if len(overlapping) and i not in overlapping:
            candidate[i], candidate[overlapping[0]] = x[overlapping[0]], x[i]
        elif len(overlapping) > 1:
            continue
        if (cost := _compute_layout_cost(candidate, edges, depth)) <= best_cost:
            x, best_cost = candidate, cost
    return x


def _compute_layout_cost(x: np.ndarray, edges: np.ndarray, depth: np.ndarray) -> float:
    """Penalise, in decreasing order: edges through other concepts, crossings, and slope."""
    (x0, x1), (top, bottom) = x[edges.T], depth[edges.T]
    levels = np.arange(depth.max() + 1)[:, None]
    edge_x = x0 + (x1 - x0) * (levels - top) / (bottom - top)  # levels by edges
    spans_level = ((top < levels) & (levels < bottom))[depth]
    node_overlap = np.sum(spans_level * np.maximum(0.35 - np.abs(edge_x[depth] - x[:, None]), 0))
    crossings = 0.0
    for level in range(depth.max()):
        upper_x, lower_x = edge_x[level : level + 2, (top <= level) & (level < bottom)]
        crossings += np.count_nonzero((upper_x[:, None] < upper_x) & (lower_x[:, None] > lower_x))
    return 100 * node_overlap + crossings + 0.3 * np.sum((x1 - x0) ** 2 / (bottom - top))
