"""Validate wafer maps and their labels."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
import pandas as pd

from coursekit._utils.die_codes import FAILED, GOOD, OFF_WAFER
from coursekit.datasets import Wafers
from coursekit.errors import InputError

_MAX_SIDE = 1024  # the Radon transform grows with the cube of the side
_CODES_HINT = "use 0 for off the wafer, 1 for a good die and 2 for a failed die"


def validate_maps(maps: Any) -> list[np.ndarray]:
    """Return the maps as a list of 2-D arrays. Die codes are validated later, per batch."""
    if isinstance(maps, Wafers):
        maps = maps.maps
    elif hasattr(maps, "columns"):  # ColumnTransformer passes a table with one column
        if maps.shape[1] != 1:
            raise InputError(f"The table has {maps.shape[1]} columns: pass the column of maps.")
        maps = np.asarray(maps)[:, 0]
    elif hasattr(maps, "toarray"):
        raise InputError("The maps are a sparse matrix: pass a list of 2-D arrays.")
    if isinstance(maps, str) or not isinstance(maps, Iterable):
        raise InputError(
            f"The maps are a {type(maps).__name__}: pass a list of 2-D arrays, such as "
            "read_wafers(path).maps."
        )
    arrays = [_validate_map(dies, row) for row, dies in enumerate(maps)]
    if not arrays:
        raise InputError("There are no maps: pass at least one.")
    return arrays


def _validate_map(dies: Any, row: int) -> np.ndarray:
    try:
        dies = np.asarray(dies)
    except ValueError as error:
        raise InputError(f"Map {row} has rows of different lengths: pad them with 0.") from error
    if dies.ndim != 2 or dies.size == 0:
        raise InputError(
            f"Map {row} has shape {dies.shape}: pass a list of non-empty 2-D arrays, or [map] for "
            "a single one."
        )
    if dies.dtype.kind not in "iuf":
        raise InputError(f"Map {row} has the type {dies.dtype}: {_CODES_HINT}.")
    if dies.size > _MAX_SIDE and max(dies.shape) > _MAX_SIDE:
        raise InputError(f"Map {row} has shape {dies.shape}: the limit is {_MAX_SIDE:,} a side.")
    return dies


def validate_die_codes(maps: Sequence[np.ndarray], rows: Iterable[int]) -> None:
    """Raise InputError for the first map in `rows` with a value other than 0, 1 and 2."""
    for row in rows:
        if (invalid_values := maps[row][~np.isin(maps[row], (OFF_WAFER, GOOD, FAILED))]).size:
            raise InputError(
                f"Map {row} contains the value {invalid_values[0]}: {_CODES_HINT} "
                "(read_wafers converts 0, 128, 255)."
            )


def validate_labels(labels: Any, map_count: int) -> np.ndarray:
    """Return the labels as an array of length `map_count`, with none missing."""
    labels = np.asarray(labels, dtype=object)
    if labels.shape != (map_count,):
        raise InputError(
            f"There are {map_count:,} maps but labels has shape {labels.shape}: give one per map."
        )
    if missing_count := pd.isna(labels).sum():
        raise InputError(
            f"{missing_count:,} maps have no label: select the others with labelled()."
        )
    return np.array(labels.tolist())
