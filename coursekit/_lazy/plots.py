"""Figures of quality and time."""

from __future__ import annotations

from collections.abc import Collection, Mapping
from itertools import cycle
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from coursekit._lazy.stream import Stream
from coursekit._utils import plotting
from coursekit._utils.options import validate_choice
from coursekit.errors import InputError

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_SCORE_LABELS = {"accuracy": "Accuracy", "f1_macro": "Macro-F1"}


def plot_stream(streams: Stream | Mapping[str, Stream], *, score: str = "accuracy") -> Figure:
    """Plot the quality and time of streams against the size of the training set.

    A stream with a fixed training set is drawn at the sizes that a growing one would have.

    Parameters
    ----------
    streams : Stream, or dict of them by name
        From `predict_stream`. Any that is unfinished is run to its end.
    score : {"accuracy", "f1_macro"}, default "accuracy"
        The score of all predictions so far.
    """
    validate_choice(score, _SCORE_LABELS, "score")
    streams_by_name = streams if isinstance(streams, Mapping) else {"": streams}
    is_stream = [isinstance(stream, Stream) for stream in streams_by_name.values()]
    if not is_stream or not all(is_stream):
        raise InputError("plot_stream needs what predict_stream returns, not a list made from it.")
    frames = {name: stream.to_frame() for name, stream in streams_by_name.items()}
    figure, (quality_ax, time_ax) = _create_axes_pair(3.8)
    colours = [colour for colour in plotting.PALETTE if colour != plotting.YELLOW]
    for frame, colour, linestyle in zip(frames.values(), cycle(colours), cycle(["-", "--", "-."])):
        skipped_count = min(10, len(frame) // 10)  # the first few scores have a high variance
        style = {"color": colour, "linestyle": linestyle}
        scores = _compute_cumulative_scores(frame, score)
        quality_ax.plot(frame.index[skipped_count:], scores[skipped_count:], **style)
        windows = frame["seconds"].rolling(len(frame) // 20 + 1, center=True, min_periods=1)
        time_ax.plot(frame.index, windows.median() * 1000, **style)
    is_growing = all((frame["train_size"] == frame.index).all() for frame in frames.values())
    xlabel = "Training rows" if is_growing else "Rows seen (the training rows of a growing stream)"
    quality_ax.set(title="Quality", xlabel=xlabel, ylabel=f"{_SCORE_LABELS[score]} so far")
    time_ax.set(
        title="Time of one prediction", xlabel=xlabel, ylabel="Milliseconds (running median)"
    )
    min_time, max_time = time_ax.dataLim.intervaly
    if max_time > 20 * min_time:
        time_ax.set_yscale("log")
        _set_decimal_ticks(time_ax.yaxis)
    else:
        time_ax.set_ylim(0, max_time * 1.15)
    if isinstance(streams, Mapping):
        labels = map(plotting.escape_mathtext, frames)
        quality_ax.legend(quality_ax.lines, list(labels), frameon=False)
    return figure


def _compute_cumulative_scores(frame: pd.DataFrame, score: str) -> np.ndarray:
    """The score of the first 1, 2, 3, ... predictions."""
    true, predicted = (frame[name].to_numpy()[:, None] for name in ("true", "predicted"))
    if score == "accuracy":
        return (true == predicted).cumsum() / np.arange(1, len(frame) + 1)
    classes = np.union1d(true, predicted)
    true_positives = ((true == classes) & (predicted == classes)).cumsum(axis=0)
    occurrences = (true == classes).cumsum(axis=0) + (predicted == classes).cumsum(axis=0)
    f1_scores = 2 * true_positives / np.maximum(occurrences, 1)
    return f1_scores.sum(axis=1) / (occurrences > 0).sum(axis=1)


def plot_comparison(folds: pd.DataFrame, score: str, baselines: Collection[str]) -> Figure:
    """Each model's score and time: a large dot for the mean, and a tick for each fold."""
    names = list(folds.index.unique("model"))
    figure, (quality_ax, time_ax) = _create_axes_pair(1.4 + 0.4 * len(names), sharey=True)
    seconds = folds["fit_seconds"] + folds["predict_seconds"]
    for ax, values, number_format in ((quality_ax, folds[score], ".3f"), (time_ax, seconds, ".2g")):
        for position, name in enumerate(names):
            colour = plotting.ORANGE if name in baselines else plotting.BLUE
            fold_values = values.loc[name]
            mean, positions = fold_values.mean(), [position] * len(fold_values)
            ax.plot(fold_values, positions, "|-", color=colour, alpha=0.6, linewidth=1)
            ax.plot(mean, position, "o", color=colour)
            ax.text(mean, position - 0.17, f"{mean:{number_format}}", ha="center", size=9)
        ax.margins(x=0.08)
    quality_ax.set_yticks(range(len(names)), [plotting.escape_mathtext(name) for name in names])
    quality_ax.set_ylim(len(names) - 0.5, -0.75)
    score_label = _SCORE_LABELS.get(score, score)
    quality_ax.set(title="Quality", xlabel=f"{score_label} (dot: mean; ticks: folds)")
    time_ax.set(title="Time", xlabel="Seconds to fit and predict one fold", xscale="log")
    _set_decimal_ticks(time_ax.xaxis)
    return figure


def _set_decimal_ticks(axis: Any) -> None:
    """Label a logarithmic axis 0.1, 0.3, 1, and not in powers of ten, which overlap."""
    from matplotlib.ticker import LogLocator

    axis.set_major_locator(LogLocator(subs=(1, 3)))
    axis.set_major_formatter("{x:g}")
    axis.set_minor_formatter("")


def _create_axes_pair(height: float, **options: Any) -> Any:
    import matplotlib.pyplot as plt

    figure, axes = plt.subplots(1, 2, figsize=(9.6, height), layout="constrained", **options)
    for ax in axes:
        ax.grid(alpha=0.25)
    return figure, axes
