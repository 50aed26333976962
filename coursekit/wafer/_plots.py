"""Figures of wafer maps, of their features, and of a classifier's errors."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np

from coursekit._utils.options import validate_choice, validate_integer
from coursekit._utils.plotting import BLACK, BLUE, ORANGE, RED, ensure_axes, escape_mathtext
from coursekit.errors import InputError
from coursekit.wafer._batch import Batch
from coursekit.wafer._defects import find_largest_cluster, trace_scratch
from coursekit.wafer._features import WaferFeatures
from coursekit.wafer._inputs import validate_labels, validate_maps
from coursekit.wafer._layout import Layout

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

_GOOD_COLOUR = "#DDE3E8"
_MAX_PLOTTED_MAPS = 400  # in one figure


def plot_map(dies: Any, *, title: str = "Wafer map", ax: Axes | None = None) -> Axes:
    """Draw one map as a circular wafer: good dies grey, failed dies red."""
    from matplotlib.colors import ListedColormap

    ax = ensure_axes(ax, (3.6, 3.6))
    colours = ListedColormap(["none", _GOOD_COLOUR, RED])
    dies = _to_die_array(dies)
    ax.imshow(dies, cmap=colours, vmin=0, vmax=2, interpolation="nearest", aspect="auto")
    ax.set(title=escape_mathtext(title), xlabel="Die column", ylabel="Die row", box_aspect=1)
    ax.locator_params(integer=True)
    return ax


def _to_die_array(dies: Any) -> np.ndarray:
    return Batch.from_map(dies).canvas[0, 1:-1, 1:-1]


def plot_maps(
    maps: Any, labels: Any = None, *, columns: int = 9, title: str = "Wafer maps"
) -> Figure:
    """Draw up to 400 maps in a grid, each under its label or, without labels, its index."""
    import matplotlib.pyplot as plt
    from matplotlib.patches import Patch

    maps = validate_maps(maps)
    labels = range(len(maps)) if labels is None else list(labels)
    if len(maps) > _MAX_PLOTTED_MAPS:
        raise InputError(
            f"{len(maps):,} maps do not fit one figure: select at most {_MAX_PLOTTED_MAPS}."
        )
    if len(labels) != len(maps):
        raise InputError(f"There are {len(maps)} maps and {len(labels)} labels: give one per map.")
    validate_integer(columns, "columns", 1)
    columns = min(columns, len(maps))
    rows = -(-len(maps) // columns)
    size = (max(1.15 * columns, 3), 1.3 * rows + 0.7)
    figure, grid = plt.subplots(rows, columns, figsize=size, squeeze=False, layout="constrained")
    for ax, dies, label in zip(grid.flat, maps, labels, strict=False):
        plot_map(dies, title="unlabelled" if label is None else label, ax=ax)
        ax.title.set_fontsize(9)
    for ax in grid.flat:
        ax.set_axis_off()
    handles = [Patch(color=_GOOD_COLOUR, label="good die"), Patch(color=RED, label="failed die")]
    figure.legend(handles=handles, loc="outside lower center", ncols=2, frameon=False)
    figure.suptitle(escape_mathtext(title))
    return figure


def plot_defects(dies: Any, *, title: str = "Defects found", ax: Axes | None = None) -> Axes:
    """Draw a map with the cluster and the line that ``clusters`` and ``scratch`` describe."""
    ax, layout = plot_map(dies, title=title, ax=ax), Layout(Batch.from_map(dies))
    cluster, line = find_largest_cluster(layout), trace_scratch(layout)[0]
    y, x = np.array(np.divmod(cluster.cells, layout.batch.width)) - 1  # removes the border
    ax.plot(x, y, "s", color=BLUE, markersize=100 / max(np.shape(dies)), label="largest cluster")
    y, x = np.array(np.divmod(line.cells, layout.batch.width)) - 1
    ax.plot(x, y, color=BLACK, marker=".", markersize=3, label="best line")
    ax.legend(loc="upper center", bbox_to_anchor=(0.5, -0.17), ncols=2, frameon=False, fontsize=8)
    return ax


def plot_radial_profile(
    dies: Any, *, group: str = "distance", label: str | None = None, ax: Axes | None = None
) -> Axes:
    """Draw a map's radial profile. Call it again with the same `ax` to compare maps.

    Parameters
    ----------
    group : {"distance", "rings"}
        The published profile of 20 values, or the contrast of our ten rings.
    """
    validate_choice(group, ("distance", "rings"), "group")
    ax, row = ensure_axes(ax), WaferFeatures(group).transform([dies])[0]
    if group == "distance":
        x, y = np.arange(1.0, 21), row[:20]
        ax.set(title="Published radial profile", ylabel="Resampled count / i", xticks=x[1::2])
        ax.set_xlabel("Point i, from the nearest failure to the farthest")
    else:
        x, y = np.arange(0.05, 1, 0.1), row[1:11]
        ax.set(title="Ring contrasts", ylabel="Contrast with the rest of the wafer", xlim=(0, 1))
        ax.set_xlabel("Radius (0 is the centre, 1 the edge)")
    colour = (BLUE, ORANGE, BLACK, RED)[len(ax.lines) % 4]
    marker = "os^Dv"[len(ax.lines) % 5]
    ax.plot(x, y, color=colour, marker=marker, markersize=4, label=escape_mathtext(label or ""))
    ax.grid(True, alpha=0.3)
    if label:
        ax.legend()
    return ax


def plot_sinogram(dies: Any, *, title: str = "Sinogram", ax: Axes | None = None) -> Axes:
    """Draw the Radon transform of a map's failures: a straight line becomes one bright point."""
    from skimage.transform import radon

    failed = (_to_die_array(dies) == 2).astype(float)
    angles = np.linspace(0, 180, max(failed.shape), endpoint=False)
    sinogram = radon(failed, angles, circle=False)
    offsets = np.arange(len(sinogram)) - len(sinogram) // 2
    ax = ensure_axes(ax)
    mesh = ax.pcolormesh(angles, offsets, sinogram, cmap="cividis", rasterized=True)
    ax.figure.colorbar(mesh, ax=ax, label="Failed dies on the line")
    ax.set(xlabel="Angle (degrees)", ylabel="Offset from the centre (dies)")
    ax.set_title(escape_mathtext(title))
    return ax


def plot_confusion(
    labels: Any, predicted: Any, *, title: str = "Confusion matrix", ax: Axes | None = None
) -> Axes:
    """Draw the confusion matrix, in percent of each true class."""
    from sklearn.metrics import ConfusionMatrixDisplay, confusion_matrix

    labels = validate_labels(labels, len(labels))
    predicted = validate_labels(predicted, len(labels))
    names = [escape_mathtext(name) for name in np.union1d(labels, predicted)]
    percentages = 100 * confusion_matrix(labels, predicted, normalize="true")
    ax = ensure_axes(ax, (5.6, 5.2))
    display = ConfusionMatrixDisplay(percentages, display_labels=names)
    display.plot(ax=ax, cmap="Blues", values_format=".0f", colorbar=False)
    for text in display.text_[percentages == 0]:
        text.set_text("")
    ax.set_xticks(range(len(names)), names, rotation=45, ha="right", rotation_mode="anchor")
    ax.set(xlabel="Predicted class (% of the row)", ylabel="True class")
    ax.set_title(escape_mathtext(title))
    return ax
