"""Figures of the typology."""

from __future__ import annotations

from collections.abc import Mapping
from itertools import cycle
from typing import TYPE_CHECKING, Any

import numpy as np

from coursekit._nearest import map_distance_blocks
from coursekit._utils import plotting
from coursekit._utils.plotting import BLACK, GREY, add_side_legend, ensure_axes, escape_mathtext
from coursekit.errors import InputError
from coursekit.typology._distances import compute_distance_matrix
from coursekit.typology._types import TYPES, Typology, recall_per_type

if TYPE_CHECKING:
    from matplotlib.axes import Axes

COLOURS = {"S": plotting.BLUE, "B": plotting.ORANGE, "R": plotting.PURPLE, "O": BLACK, "X": GREY}
MARKERS = {"S": "o", "B": "s", "R": "^", "O": "X", "X": "o"}
_MAX_LANDMARKS = 500
_MAX_POINTS_PER_TYPE = 5_000  # more would only overlap


def plot_shares(results: Typology | Mapping[str, Typology], *, ax: Axes | None = None) -> Axes:
    """Draw the shares of the four types.

    Parameters
    ----------
    results : Typology, or dict of name to Typology
        One result gives a bar per type; several give a stacked bar each.
    ax : Axes, optional
        The axes to draw on.

    Returns
    -------
    Axes

    Examples
    --------
    >>> from coursekit import datasets
    >>> from coursekit.typology import categorize
    >>> table = datasets.load("haberman")
    >>> result = categorize(table.X, table.y)
    >>> len(plot_shares(result).patches)
    4
    """
    if isinstance(results, Typology):
        ax = ensure_axes(ax, (5.2, 3.6))
        shares = results.percentages
        bars = ax.bar(list(shares), list(shares.values()), color=[COLOURS[t] for t in TYPES])
        ax.bar_label(bars, fmt="%.1f%%")
        ax.set(xlabel="Type", ylabel="Share of the minority class (%)", ylim=(0, 108))
        minority = escape_mathtext(results.minority)
        ax.set_title(f"Types of the {len(results.neighbors):,} examples of “{minority}”")
        return ax
    ax = ensure_axes(ax, (7.0, 1.6 + 0.35 * len(results)))
    left = np.zeros(len(results))
    for letter, name in TYPES.items():
        width = np.array([result.percentages[name] for result in results.values()])
        bars = ax.barh(range(len(results)), width, left=left, color=COLOURS[letter], label=name)
        labels = [f"{share:.0f}" if share >= 5 else "" for share in width]
        ax.bar_label(bars, labels, label_type="center", color="white" if letter in "SO" else BLACK)
        left += width
    ax.set_yticks(range(len(results)), [escape_mathtext(name) for name in results])
    ax.set(xlabel="Share of the minority class (%)", xlim=(0, 100), ylim=(len(results) - 0.4, -0.6))
    ax.set_title("Types of minority examples")
    add_side_legend(ax)
    return ax


def plot_map(result: Typology, *, coordinates: Any = None, ax: Axes | None = None) -> Axes:
    """Draw the rows in two dimensions, coloured by type.

    Parameters
    ----------
    result : Typology
        The types. Of a type with over 5,000 rows, an evenly spaced sample is drawn.
    coordinates : DataFrame or array of shape (rows, 2), optional
        The rows' positions. By default, multidimensional scaling of the result's own distance.
        Two axes cannot preserve all distances, so rows that look near may not be neighbours.
    ax : Axes, optional
        The axes to draw on.

    Returns
    -------
    Axes

    Examples
    --------
    >>> from coursekit import datasets
    >>> from coursekit.typology import categorize
    >>> table = datasets.load("haberman")
    >>> ax = plot_map(categorize(table.X, table.y), coordinates=table.X.iloc[:, [0, 2]])
    """
    if coordinates is not None and np.shape(coordinates) != (len(result.types), 2):
        raise InputError(
            f"coordinates has the shape {np.shape(coordinates)}: give two columns for each of the "
            f"{len(result.types)} rows."
        )
    groups = {letter: np.flatnonzero(result.types == letter) for letter in "XSBRO"}
    samples = [rows[:: 1 + len(rows) // _MAX_POINTS_PER_TYPE] for rows in groups.values()]
    sampled_rows = np.concatenate(samples)
    if coordinates is None:
        positions = _embed_rows(result, sampled_rows)
    else:
        positions = np.asarray(coordinates, float)[sampled_rows]
    ax = ensure_axes(ax, (7.0, 4.4))
    for letter, rows in groups.items():
        x, y = positions[result.types[sampled_rows] == letter].T
        ax.scatter(
            x,
            y,
            s=np.clip(30_000 / len(sampled_rows), 14, 55) * (0.45 if letter == "X" else 1),
            color=COLOURS[letter],
            marker=MARKERS[letter],
            alpha=0.5 if letter == "X" else 0.9,
            linewidths=0,
            label=f"{TYPES.get(letter, 'other classes')} ({len(rows):,})",
        )
    axis_name = f"{result.metric.upper()} scaling, axis" if coordinates is None else "Coordinate"
    x_label, y_label = getattr(coordinates, "columns", (f"{axis_name} 1", f"{axis_name} 2"))
    ax.set(xlabel=escape_mathtext(x_label), ylabel=escape_mathtext(y_label))
    ax.set_title(f"Examples of “{escape_mathtext(result.minority)}” by type")
    add_side_legend(ax)
    return ax


def plot_neighbors(result: Typology, row: int, *, ax: Axes | None = None) -> Axes:
    """Draw one minority example with its neighbours around it, each at its true distance.

    Parameters
    ----------
    result : Typology
        The types.
    row : int
        The index of a minority row in the table.
    ax : Axes, optional
        The axes to draw on.

    Returns
    -------
    Axes

    Examples
    --------
    >>> from coursekit import datasets
    >>> from coursekit.typology import categorize
    >>> table = datasets.load("haberman")
    >>> result = categorize(table.X, table.y)
    >>> ax = plot_neighbors(result, result.minority_rows[0])
    """
    rows = result.minority_rows
    if row not in rows:
        raise InputError(
            f"Row {row} is not a minority example: choose from minority_rows, such as {rows[0]}."
        )
    index = np.searchsorted(rows, row)
    neighbors, distances = result.neighbors[index], result.distances[index]
    angles = np.pi / 2 - 2 * np.pi * np.arange(result.k) / result.k
    x, y = distances * np.cos(angles), distances * np.sin(angles)
    ax = ensure_axes(ax, (6.4, 4.2))
    circle = np.linspace(0, 2 * np.pi, 200)
    ax.plot(distances[-1] * np.cos(circle), distances[-1] * np.sin(circle), ":", color=GREY)
    for neighbor, end_x, end_y, angle in zip(neighbors, x, y, angles, strict=True):
        ax.plot([0, end_x], [0, end_y], color=GREY, linewidth=0.6, zorder=0)
        if result.k <= 15:
            offset = 27 * np.cos(angle), 15 * np.sin(angle) - 3
            ax.annotate(
                f"row {neighbor}", (end_x, end_y), offset, textcoords="offset points", ha="center"
            )
    is_minority = result.types[neighbors] != "X"
    for mask, colour, marker, name in (
        (is_minority, plotting.RED, "D", "minority"),
        (~is_minority, GREY, "o", "other classes"),
    ):
        ax.scatter(x[mask], y[mask], 70, colour, marker=marker, label=f"{name} ({mask.sum()})")
    ax.scatter(0, 0, 200, plotting.RED, marker="*", edgecolors=BLACK, label=f"row {row}")
    limits = np.array([-1.6, 1.6]) * (distances[-1] or 1)
    ax.set(xlim=limits, ylim=limits, aspect="equal", ylabel="(directions are arbitrary)")
    ax.set_xlabel(f"{result.metric.upper()} distance from the centre")
    count = result.minority_counts[index]
    remark = f"\n({count:.2g} minority neighbours, counting ties)" * bool(
        count != is_minority.sum()
    )
    ax.set_title(f"Row {row}: {TYPES[result.types[row]]}{remark}")
    add_side_legend(ax)
    return ax


def plot_recall(
    result: Typology, predictions: Mapping[str, Any], *, ax: Axes | None = None
) -> Axes:
    """Draw the recall of one or more classifiers on each type.

    Parameters
    ----------
    result : Typology
        The types.
    predictions : dict
        For each classifier's name, its predicted class of each row.
    ax : Axes, optional
        The axes to draw on.

    Returns
    -------
    Axes

    Examples
    --------
    >>> from coursekit import datasets
    >>> from coursekit.typology import categorize
    >>> table = datasets.load("haberman")
    >>> ax = plot_recall(categorize(table.X, table.y), {"constant": ["died"] * 306})
    """
    if not isinstance(predictions, Mapping) or not predictions:
        raise InputError('predictions must name each classifier: pass {"forest": predicted}.')
    ax = ensure_axes(ax, (7.0, 3.8))
    width = 0.8 / len(predictions)
    type_colours = [COLOURS[letter] for letter in "XSBR"]  # last, to avoid confusion with types
    colours = cycle([plotting.SKY, plotting.GREEN, plotting.RED, plotting.YELLOW, *type_colours])
    for i, (name, predicted) in enumerate(predictions.items()):
        recall = list(recall_per_type(result, predicted).values())
        positions = np.arange(4) - 0.4 + (i + 0.5) * width
        bars = ax.bar(positions, recall, width, color=next(colours), label=escape_mathtext(name))
        ax.bar_label(bars, fmt="%.2f", fontsize="x-small")
    ax.set_xticks(range(4), [f"{name}\n({count:,})" for name, count in result.counts.items()])
    ax.set(xlabel="Type (examples)", ylabel="Recall", xlim=(-0.5, 3.5), ylim=(0, 1.08))
    ax.set_title(f"Recall of “{escape_mathtext(result.minority)}” by type")
    add_side_legend(ax)
    return ax


def _embed_rows(result: Typology, rows: np.ndarray) -> np.ndarray:
    """Return 2-D coordinates by landmark scaling (de Silva and Tenenbaum, 2004).

    Classical multidimensional scaling embeds the landmarks. Every row is then projected from its
    distances to them.
    """
    landmarks = rows[:: 1 + len(rows) // _MAX_LANDMARKS]
    squared = compute_distance_matrix(result._space, landmarks) ** 2
    means = squared.mean(axis=0)
    values, vectors = np.linalg.eigh((means + means[:, None] - means.mean() - squared) / 2)
    values, vectors = values[:-3:-1], vectors[:, :-3:-1]
    vectors = vectors * np.sign(vectors[np.abs(vectors).argmax(axis=0), [0, 1]])  # fixes the signs
    projection = vectors / np.sqrt(np.where(values > 1e-9 * max(values[0], 0), values, np.inf))
    positions = map_distance_blocks(
        result._space, rows, landmarks, lambda _, d: (means - d) @ projection
    )
    return np.vstack(positions) / 2
