"""Wafer maps with their labels. The submodules read and simulate them."""

from __future__ import annotations

import os
from collections import Counter
from dataclasses import dataclass
from typing import Any

import numpy as np

from coursekit.errors import InputError


@dataclass(frozen=True, eq=False, repr=False)
class Wafers:
    """Wafer maps and their failure patterns.

    Attributes
    ----------
    maps : list of 2-D uint8 arrays
        0 is off the wafer, 1 a good die and 2 a failed die. Shapes differ.
    labels : object array
        Each map's pattern, or ``None`` if it is unlabelled. The string ``"none"`` is a class: the
        map was inspected and has no pattern.
    lots : array of str, or None
        The production lot of each map, if the file names it.

    Examples
    --------
    >>> wafers = Wafers([np.ones((3, 3), "uint8")] * 3, np.array(["Loc", None, "none"]))
    >>> wafers
    Wafers(3 maps: Loc 1, none 1, unlabelled 1)
    >>> wafers.labelled()
    Wafers(2 maps: Loc 1, none 1)
    """

    maps: list[np.ndarray]
    labels: np.ndarray
    lots: np.ndarray | None = None

    def __post_init__(self) -> None:
        object.__setattr__(self, "labels", np.asarray(self.labels, dtype=object))
        if self.labels.shape != (len(self.maps),):
            raise InputError(
                f"There are {len(self.maps):,} maps but the labels have shape "
                f"{self.labels.shape}: give one label per map."
            )
        if self.lots is not None:
            object.__setattr__(self, "lots", np.asarray(self.lots).astype(str))
            if np.shape(self.lots) != self.labels.shape:
                raise InputError(f"lots has shape {np.shape(self.lots)}: give one lot per map.")

    def __len__(self) -> int:
        return len(self.maps)

    def __repr__(self) -> str:
        counts = Counter("unlabelled" if label is None else str(label) for label in self.labels)
        classes = ", ".join(f"{label} {count:,}" for label, count in sorted(counts.items()))
        return f"Wafers({len(self):,} maps: {classes})"

    def select(self, rows: Any) -> Wafers:
        """Select maps by a slice, a Boolean mask or a list of indices."""
        indices = np.atleast_1d(np.arange(len(self))[rows])
        lots = None if self.lots is None else self.lots[indices]
        return Wafers([self.maps[row] for row in indices], self.labels[indices], lots)

    def labelled(self) -> Wafers:
        """Select the maps that have a label."""
        return self.select([label is not None for label in self.labels])

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write an .npz file that `read_wafers` reads."""
        labels = self.labels.tolist()
        lots: dict[str, Any] = {} if self.lots is None else {"lots": self.lots}
        np.savez_compressed(
            path,
            pixels=np.concatenate(self.maps, axis=None),
            shapes=[np.shape(dies) for dies in self.maps],
            labels=labels if None not in labels else np.array(labels, dtype=object),
            **lots,
        )
