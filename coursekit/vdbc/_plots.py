"""Figures of the seeds and their Voronoi cells, for tables of two columns."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from coursekit._utils.plotting import BLACK, PALETTE, add_side_legend, ensure_axes, escape_mathtext
from coursekit.errors import InputError

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

    from coursekit.vdbc._estimator import VDBC

_MARKERS = "os^Dv"  # with the nine colours, 45 classes are distinguishable


def plot_cells(
    model: VDBC, X: Any = None, y: Any = None, *, visited: int | None = None, ax: Axes | None = None
) -> Axes:
    """Draw the seeds of a model and their Voronoi cells, coloured by class.

    Parameters
    ----------
    model : VDBC
        Fitted on two columns.
    X, y : arrays, optional
        Rows to draw as small dots, and their classes.
    visited : int, optional
        Show the model as it was after this many training rows. `X` must then be the training rows;
        the last visited one is circled.
    ax : Axes, optional
        The axes to draw on.

    Returns
    -------
    Axes

    Examples
    --------
    >>> from coursekit.vdbc import VDBC
    >>> X, y = [[0, 0], [1, 0], [4, 3]], ["a", "a", "b"]
    >>> plot_cells(VDBC().fit(X, y), X, y).get_title()
    'Voronoi cells of 2 seeds'
    """
    rows = _validate_plot_data(model, X, y)
    ax = ensure_axes(ax, (6.8, 4.6))
    _draw_diagram(ax, model, rows, y, visited)
    add_side_legend(ax, "Seeds")
    return ax


def plot_steps(model: VDBC, X: Any, y: Any, *, steps: int | Sequence[int] = 6) -> Figure:
    """Draw the seeds appearing as the training rows are visited.

    Parameters
    ----------
    model : VDBC
        Fitted on `X`, which has two columns.
    X, y : arrays
        The training rows, in the order of `fit`, and their classes.
    steps : int or list of int, default 6
        The number of panels, or for each panel how many rows have been visited.

    Returns
    -------
    Figure

    Examples
    --------
    >>> from coursekit.vdbc import VDBC
    >>> X, y = [[0, 0], [1, 0], [4, 3]], ["a", "a", "b"]
    >>> len(plot_steps(VDBC().fit(X, y), X, y, steps=[1, 2, 3]).axes)
    3
    """
    import matplotlib.pyplot as plt

    rows = _validate_plot_data(model, X, y)
    if isinstance(steps, int | np.integer):
        fractions = np.linspace(0, 1, max(steps, 0) + 1)[1:] ** 2
        steps = np.unique(np.ceil(fractions * len(rows))).tolist()
    if not 1 <= len(steps) <= 36:
        raise InputError(f"steps gives {len(steps)} panels: choose from 1 to 36.")
    column_count = 2 if len(steps) == 4 else min(3, len(steps))
    row_count = -(-len(steps) // column_count)
    width, height = np.ptp(rows, axis=0)
    aspect_ratio = height / width if width / 4 < height < width else 0.8
    size = (3.1 * column_count + 1, (0.6 + 2.9 * aspect_ratio) * row_count)
    figure = plt.figure(figsize=size, layout="constrained")
    for index, visited in enumerate(steps, 1):
        ax = figure.add_subplot(row_count, column_count, index)
        _draw_diagram(ax, model, rows, y, int(visited))
        ax.label_outer()
    entries = ax.get_legend_handles_labels()
    figure.legend(*entries, title="Seeds", loc="outside right upper", frameon=False)
    return figure


def _validate_plot_data(model: VDBC, X: Any, y: Any) -> np.ndarray:
    if not hasattr(model, "prototypes_"):
        raise InputError("The model has no seeds: pass a VDBC after calling its fit.")
    names = list(getattr(model, "feature_names_in_", ()))
    if names and hasattr(X, "columns") and list(X.columns) != names:
        raise InputError(f"X has other columns than the model was fitted on: pass X[{names}].")
    rows = np.empty((0, 2)) if X is None else np.asarray(X, dtype=float)
    if model.n_features_in_ != 2 or rows.shape[1:] != (2,):
        raise InputError("Cells can be drawn for two columns only: fit on two, or on a PCA of all.")
    if y is not None and len(y) != len(rows):
        raise InputError(f"X has {len(rows)} rows but y has {len(y)}: give one class per row.")
    return rows


def _draw_diagram(ax: Axes, model: VDBC, rows: np.ndarray, y: Any, visited: int | None) -> None:
    from matplotlib.collections import PolyCollection
    from matplotlib.colors import to_rgba_array

    if visited is not None and not 1 <= visited <= len(rows):
        raise InputError(f"visited is {visited}: pass the training rows, and count them from 1.")
    is_added = model.prototype_rows_ < (np.inf if visited is None else visited)
    seeds, labels = model.prototypes_[is_added], model.prototype_labels_[is_added]
    all_points = np.vstack([model.prototypes_, rows])
    value_range = np.ptp(all_points, axis=0)
    margin = 0.08 * np.where(value_range > 0, value_range, value_range.max() or 1)
    low, high = all_points.min(axis=0) - margin, all_points.max(axis=0) + margin

    # Of coincident seeds, the first class wins, as in `predict`.
    class_indices = np.searchsorted(model.classes_, labels)
    order = np.argsort(class_indices, kind="stable")
    visible_seeds = order[np.unique(seeds[order], axis=0, return_index=True)[1]]
    colours = to_rgba_array(PALETTE, 0.25)[class_indices[visible_seeds] % len(PALETTE)]
    cells = _compute_cell_polygons(seeds[visible_seeds], low, high)
    ax.add_collection(PolyCollection(cells, facecolors=colours, edgecolors="white", linewidths=0.8))

    size = float(np.clip(4000 / len(model.prototypes_), 6, 70))
    if y is None:
        ax.scatter(rows[:, 0], rows[:, 1], s=size / 4, color=BLACK, linewidths=0)
    for index, label in enumerate(model.classes_):
        colour, marker = PALETTE[index % len(PALETTE)], _MARKERS[index % len(_MARKERS)]
        style: dict[str, Any] = {"color": colour, "marker": marker}
        if y is not None:
            row_x, row_y = rows[np.asarray(y) == label].T
            ax.scatter(row_x, row_y, size / 4, linewidths=0, zorder=3, **style)
        (seed_x, seed_y), name = seeds[labels == label].T, escape_mathtext(label)
        ax.scatter(seed_x, seed_y, size, edgecolors=BLACK, linewidths=0.7, label=name, **style)
    count = f"{len(seeds):,} seed{'s' * (len(seeds) != 1)}"
    if visited is None:
        ax.set_title(f"Voronoi cells of {count}")
    else:
        last_row = rows[visited - 1]
        ax.scatter(last_row[0], last_row[1], s=200, facecolors="none", edgecolors=BLACK)
        ax.set_title(f"{visited:,} of {len(rows):,} rows: {count}")
    x_label, y_label = getattr(model, "feature_names_in_", ("Column 0", "Column 1"))
    ax.set(xlabel=escape_mathtext(x_label), ylabel=escape_mathtext(y_label))
    ax.set(xlim=(low[0], high[0]), ylim=(low[1], high[1]))
    # Borders look like perpendicular bisectors only with equal scales on both axes.
    if value_range.max() < 4 * value_range.min():
        ax.set_aspect("equal")


def _compute_cell_polygons(
    seeds: np.ndarray, low: np.ndarray, high: np.ndarray
) -> list[np.ndarray]:
    """Return each seed's polygon. Four distant points make the outer cells finite."""
    from scipy.spatial import Voronoi

    centre, span = (low + high) / 2, (high - low).max()
    corners = 4 * np.array([[-1, -1], [-1, 1], [1, -1], [1, 1]])
    diagram = Voronoi(np.vstack([(seeds - centre) / span, corners]))
    regions = (diagram.regions[region] for region in diagram.point_region[: len(seeds)])
    return [diagram.vertices[region] * span + centre for region in regions]
