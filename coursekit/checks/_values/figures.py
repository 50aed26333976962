"""The data that a Matplotlib figure shows, without its style."""

import sys
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import numpy as np


def find_axes(value: Any) -> list[Any] | None:
    """The axes of a figure or seaborn grid, or `value` if it is axes. Otherwise ``None``."""
    if "matplotlib.figure" not in sys.modules:
        return None
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

    if isinstance(value, np.ndarray) and value.size and isinstance(value.flat[0], Axes):
        all_axes = list(value.flat)
    elif isinstance(value, Axes):
        all_axes = [value]
    elif isinstance(figure := getattr(value, "figure", None), Figure):
        all_axes = figure.axes
    else:
        return None
    return [axes for axes in all_axes if axes.get_label() != "<colorbar>" and axes.has_data()]


def extract_plotted_data(axes: Any) -> list[list[Any]]:
    """One row ``[kind, x, y]`` for each point, bar, pixel or slice. Their order has no meaning."""
    from matplotlib.collections import PathCollection, QuadMesh
    from matplotlib.patches import Wedge

    rows = list(_extract_bars(axes))
    point_sets = [
        ("point" if line.get_linestyle() == "None" else "line", line.get_xydata())
        for line in axes.lines
        if line.get_transform() == axes.transData  # `axhline` draws a guide, not data
    ]
    point_sets += [
        ("point", np.ma.filled(item.get_offsets(), np.nan))
        for item in axes.collections
        if isinstance(item, PathCollection)
    ]
    x_labels, y_labels = _read_categories(axes.xaxis), _read_categories(axes.yaxis)
    for kind, points in point_sets:
        finite_points = points[np.isfinite(points).all(axis=1)].tolist()
        rows += [[kind, x_labels.get(x, x), y_labels.get(y, y)] for x, y in finite_points]
    for image in [*axes.images, *(c for c in axes.collections if isinstance(c, QuadMesh))]:
        pixels: Any = np.ma.asarray(image.get_array(), float).filled(np.nan)
        rows += [["pixel", index, pixel] for index, pixel in enumerate(pixels.ravel().tolist())]
    wedges = [patch for patch in axes.patches if isinstance(patch, Wedge)]
    return rows + [["slice", 0, wedge.theta2 - wedge.theta1] for wedge in wedges]


def _read_categories(axis: Any) -> dict[float, Any]:
    """The category at each position of an axis that was given strings."""
    return {index: name for name, index in getattr(axis.units, "_mapping", {}).items()}


def _extract_bars(axes: Any) -> Iterator[list[Any]]:
    """Each bar's category or centre, and its length. Its width and direction are style."""
    from matplotlib.container import BarContainer

    for container in axes.containers:
        if isinstance(container, BarContainer):
            is_vertical = container.orientation == "vertical"
            labels = _read_bar_labels(axes.xaxis if is_vertical else axes.yaxis)
            for bar in container:
                centre = bar.get_center()[0 if is_vertical else 1]
                length = bar.get_height() if is_vertical else bar.get_width()
                yield ["bar", labels.get(round(centre), centre), length]


def _read_bar_labels(axis: Any) -> dict[float, Any]:
    """pandas draws bars at 0, 1, 2, ..., and names them only in the tick labels."""
    from matplotlib.ticker import FixedFormatter, FuncFormatter

    labels, formatter = _read_categories(axis), axis.get_major_formatter()
    positions = list(axis.get_majorticklocs())
    is_named = isinstance(formatter, FixedFormatter | FuncFormatter)
    if is_named and positions == list(range(len(positions))):
        labels = dict(zip(positions, formatter.format_ticks(positions), strict=True))
    for position, label in labels.items():
        with suppress(ValueError):
            labels[position] = float(label)
    return labels
