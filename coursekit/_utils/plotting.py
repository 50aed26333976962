"""Colours and helpers shared by all figures."""

from __future__ import annotations

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from matplotlib.axes import Axes

# Okabe and Ito's colour-blind-safe palette.
BLUE, ORANGE, GREEN, RED = "#0072B2", "#E69F00", "#009E73", "#D55E00"
PURPLE, SKY, YELLOW, BLACK, GREY = "#CC79A7", "#56B4E9", "#F0E442", "#000000", "#999999"
PALETTE = (BLUE, ORANGE, GREEN, RED, PURPLE, SKY, YELLOW, BLACK, GREY)


def ensure_axes(ax: Axes | None, size: tuple[float, float] = (6.4, 4.0)) -> Axes:
    """Return `ax`, or the axes of a new figure if it is None."""
    if ax is not None:
        return ax
    import matplotlib.pyplot as plt

    return plt.subplots(figsize=size, layout="constrained")[1]


def add_side_legend(ax: Axes, title: str | None = None) -> None:
    """Add a legend to the right of the axes, where it covers no data."""
    ax.legend(title=title, loc="upper left", bbox_to_anchor=(1, 1), frameon=False)


def escape_mathtext(text: object) -> str:
    """Escape dollar signs, which Matplotlib would parse as the delimiters of a formula."""
    return str(text).replace("$", r"\$")
