"""Plots of a layout, of the images and of a comparison."""

from __future__ import annotations

import math
import textwrap
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from coursekit._utils.labels import encode_labels
from coursekit._utils.plotting import BLACK, BLUE, add_side_legend, ensure_axes, escape_mathtext
from coursekit.errors import InputError
from coursekit.tab2img._transformer import Tab2Img

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

_MAX_LABELLED_SIDE = 12
_MAX_CLASSES = 40


def plot_layout(model: Tab2Img, *, ax: Axes | None = None) -> Axes:
    """Draw each column at its pixel, coloured by its correlation with the target.

    Names are written up to 144 columns. Constant columns and unused pixels are grey.

    Examples
    --------
    >>> from coursekit import datasets, tab2img
    >>> wine = datasets.load("wine")
    >>> tab2img.plot_layout(tab2img.Tab2Img().fit(wine.X, wine.y)).get_title()
    'The pixel of each column'
    """
    names, side = model.layout().to_numpy(), model.side_
    correlations = np.full((side, side), np.nan)
    correlations[tuple(model.positions_.T)] = model.correlations_
    has_labels = side <= _MAX_LABELLED_SIDE
    inches = max(4.0, 0.9 * side + 0.8) if has_labels else 5.5
    ax = ensure_axes(ax, (inches + 1.2, inches))
    ax.set_facecolor("0.85")
    image = ax.imshow(correlations, cmap="RdBu_r", vmin=-1, vmax=1)
    if has_labels:
        for pixel, name in np.ndenumerate(names):
            lines = textwrap.wrap(name.replace("_", " "), 12, max_lines=3, placeholder="…")
            colour = "white" if abs(correlations[pixel]) > 0.6 else BLACK
            text = escape_mathtext("\n".join(lines))
            ax.text(pixel[1], pixel[0], text, ha="center", va="center", size=8, color=colour)
    ax.set(title="The pixel of each column", xlabel="pixel column", ylabel="pixel row")
    ax.locator_params(integer=True, min_n_ticks=1)
    ax.figure.colorbar(image, ax=ax, label="correlation with the target", shrink=0.8)
    return ax


def plot_class_means(images: ArrayLike, y: ArrayLike) -> Figure:
    """Draw the mean image of each class, all on one colour scale.

    Standardise the columns before making the images, or the largest one hides the rest.

    Examples
    --------
    >>> from sklearn.preprocessing import scale
    >>> from coursekit import datasets, tab2img
    >>> wine = datasets.load("wine")
    >>> images = tab2img.Tab2Img().fit_transform(scale(wine.X), wine.y)
    >>> tab2img.plot_class_means(images, wine.y).axes[0].get_title()
    'class_1 (n = 59)'
    """
    import matplotlib.pyplot as plt

    images = np.asarray(images)
    if images.ndim != 3:
        raise InputError(f"The images have shape {images.shape}: give (rows, side, side).")
    classes, codes = encode_labels(y, len(images))
    if not 0 < len(classes) <= _MAX_CLASSES:
        raise InputError(f"y has {len(classes):,} classes: give 1 to {_MAX_CLASSES} of them.")
    means = np.array([images[codes == code].mean(0, dtype=float) for code in range(len(classes))])
    limit = np.abs(means).max()
    colour_map, minimum = ("RdBu_r", -limit) if means.min() < 0 else ("viridis", 0)

    column_count = min(5, len(classes))
    row_count = math.ceil(len(classes) / column_count)
    size = (2.1 * column_count + 1.4, 2.2 * row_count + 0.7)
    figure = plt.figure(figsize=size, layout="constrained")
    for code, label in enumerate(classes):
        ax = figure.add_subplot(row_count, column_count, code + 1)
        image = ax.imshow(means[code], cmap=colour_map, vmin=minimum, vmax=limit)
        title = f"{label} (n = {np.count_nonzero(codes == code):,})"
        title = textwrap.fill(title, 24, max_lines=2, placeholder="…")
        ax.set_title(escape_mathtext(title), size=10)
        ax.locator_params(integer=True, min_n_ticks=1, nbins=4)
    figure.colorbar(image, ax=figure.axes, label="mean pixel value", shrink=0.8)
    figure.suptitle("The mean image of each class")
    figure.supxlabel("pixel column", size=10)
    figure.supylabel("pixel row", size=10)
    return figure


def plot_comparison(scores: pd.DataFrame, *, ax: Axes | None = None) -> Axes:
    """Draw the result of `compare_models`: a dot for each fold, and a bar at the mean.

    Examples
    --------
    >>> import pandas as pd
    >>> from coursekit import tab2img
    >>> scores = pd.DataFrame({"CNN": [0.8, 0.9], "forest": [0.85, 0.9]})
    >>> tab2img.plot_comparison(scores).get_title()
    'Scores on the same 2 folds'
    """
    ax = ensure_axes(ax, (6.4, 1.4 + 0.45 * scores.shape[1]))
    rows = np.arange(scores.shape[1])
    jitter = np.linspace(-0.15, 0.15, len(scores))[:, None]  # separates equal scores
    ax.scatter(scores.to_numpy(), rows + jitter, color=BLUE, alpha=0.6, label="one fold")
    ax.scatter(scores.mean(), rows, color=BLACK, marker="|", s=400, label="mean")
    ax.set_yticks(rows, [escape_mathtext(name) for name in scores])
    ax.set(ylim=(len(rows) - 0.5, -0.5), xlabel=escape_mathtext(scores.columns.name or "score"))
    ax.set_title(f"Scores on the same {len(scores)} folds")
    add_side_legend(ax)
    return ax
