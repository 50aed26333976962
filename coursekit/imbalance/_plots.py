"""Plots of a comparison of remedies."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from coursekit._utils.plotting import BLACK, BLUE, GREY, ensure_axes, escape_mathtext
from coursekit.imbalance._comparison import RemedyComparison

if TYPE_CHECKING:
    from matplotlib.axes import Axes


def plot_gains(comparison: RemedyComparison, *, ax: Axes | None = None) -> Axes:
    """Draw each remedy's gain over no remedy. An interval that contains 0 is grey."""
    gains = comparison.compute_gains()
    ax = ensure_axes(ax, (6.4, 1.3 + 0.4 * len(gains)))
    colours = np.where(gains["low"] * gains["high"] > 0, BLUE, GREY).tolist()
    rows = np.arange(len(gains))
    ax.axvline(0, color=BLACK, linewidth=0.8)
    ax.hlines(rows, gains["low"], gains["high"], colours, linewidth=2)
    ax.scatter(gains["gain"], rows, color=colours, zorder=3)
    ax.set_yticks(rows, list(map(escape_mathtext, gains.index)))
    has_cost = comparison.miss_cost is not None
    ax.set(
        title="Gain over no remedy, with joint 95% intervals",
        xlabel="Cost saved for each 100 rows" if has_cost else "Gain in macro-F1",
        ylim=(len(gains) - 0.5, -0.5),
    )
    return ax


def plot_recall(comparison: RemedyComparison, *, ax: Axes | None = None) -> Axes:
    """Draw each remedy's recall of each type of minority example, as a heat map."""
    recall, counts = comparison.recall_per_type(), comparison.typology.counts
    ax = ensure_axes(ax, (6.4, 1.4 + 0.4 * len(recall)))
    ax.imshow(recall, cmap="Blues", vmin=0, vmax=1, aspect="auto")
    for (row, column), value in np.ndenumerate(recall.to_numpy()):
        colour = "white" if value > 0.6 else BLACK
        ax.text(column, row, f"{value:.0%}", ha="center", va="center", color=colour)
    ax.set_xticks(range(recall.shape[1]), [f"{name}\n({counts[name]:,})" for name in recall])
    ax.set_yticks(range(len(recall)), list(map(escape_mathtext, recall.index)))
    ax.set(title="Recall of each type", xlabel="Type (number of examples)")
    return ax
