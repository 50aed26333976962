"""Build X and y from a grid: select the class column, the rows and the features."""

from collections import Counter
from collections.abc import Iterable
from numbers import Integral
from typing import Any

import numpy as np
import pandas as pd

from coursekit._utils.messages import format_value, format_values
from coursekit.datasets._columns._identifiers import (
    MIN_SAMPLE_SIZE,
    Exclusion,
    detect_identifier,
    is_identifier_name,
)
from coursekit.datasets._columns.grid import Grid, TextColumn
from coursekit.datasets._text import normalize_cell

ColumnSelector = str | int | Iterable[str | int] | None
_CLASS_COLUMN_NAMES = ("class", "label", "target")


def assemble_table(
    grid: Grid,
    target: str | int | None,
    categorical: ColumnSelector,
    drop: ColumnSelector,
    keep: ColumnSelector,
) -> tuple[pd.DataFrame, pd.Series]:
    headers = grid.names
    blank = {i for i, name in enumerate(headers) if not name and _get_missing_mask(grid, i).all()}
    grid.names = names = _deduplicate_names(grid)
    categorical_indices, kept, dropped = (
        _resolve_columns(grid, selector) for selector in (categorical, keep, drop)
    )
    indices = [i for i in range(len(names)) if i not in blank and i not in dropped]
    if len(indices) < 2:
        raise grid.source.make_error("there must be a class column and at least one feature")
    if target is not None:
        target_index = _resolve_column(grid, target)
    else:
        target_index = grid.target_index if grid.target_index in indices else indices[-1]
    _drop_unlabelled_rows(grid, target_index, target is not None or grid.has_declared_types)

    features = {}
    for index in indices:
        if index == target_index:
            continue
        name, header = names[index], headers[index]
        if header in grid.excluded_names and index not in kept:
            grid.notes.append(f"Dropped {format_value(name)}, which is not among the @inputs.")
            continue
        is_categorical = index in categorical_indices
        column = _convert_column(grid, index, is_categorical or _has_text_ids(grid, index, header))
        is_requested = is_categorical or index in kept
        if is_requested or _accept_feature(grid, name, header, column, index == indices[0]):
            features[name] = column
    if not features:
        raise grid.source.make_error(
            "every column but the class is empty or an id: name those to use in the option keep"
        )

    labels = _convert_column(grid, target_index, target_index in categorical_indices)
    y = pd.Series(_downcast_to_integers(labels), grid.selected_rows, name=names[target_index])
    if target is None:
        _check_default_target(grid, y, list(features))
    if all(map(_is_float_array, features.values())):
        matrix = np.array(list(features.values())).T  # much faster than a dict for a wide table
        return pd.DataFrame(matrix, y.index, list(features), copy=False), y
    return pd.DataFrame(features, y.index), y


def _is_float_array(column: Any) -> bool:
    return isinstance(column, np.ndarray) and column.dtype == float


def _deduplicate_names(grid: Grid) -> list[str]:
    names = [name or f"x{index + 1}" for index, name in enumerate(grid.names)]
    used_names, counts = set(names), Counter[str]()
    if len(used_names) == len(names):
        return names
    for index, name in enumerate(names):
        while counts[name] and names[index] in used_names:
            names[index] = f"{name}.{counts[name]}"
            counts[name] += 1
        counts[name] = counts[name] or 1
        used_names.add(names[index])
    duplicates = [name for name, count in counts.items() if count > 1]
    grid.notes.append(f"Numbered the duplicates of the column name {format_values(duplicates)}.")
    return names


def _resolve_columns(grid: Grid, selector: ColumnSelector) -> set[int]:
    if selector is None:
        return set()
    if isinstance(selector, str) or not isinstance(selector, Iterable):
        selector = [selector]
    indices = {name: index for index, name in enumerate(grid.names)}
    return {
        indices[key] if isinstance(key, str) and key in indices else _resolve_column(grid, key)
        for key in selector
    }


def _resolve_column(grid: Grid, key: object) -> int:
    """Return the index of the column with this index, name or case-insensitive name."""
    names = grid.names
    if isinstance(key, Integral) and not isinstance(key, bool):
        if -len(names) <= int(key) < len(names):
            return int(key) % len(names)
    elif key in names:
        return names.index(str(key))
    folded_key = normalize_cell(str(key)).casefold()
    matches = [index for index, name in enumerate(names) if name.casefold() == folded_key]
    if len(matches) != 1:
        cause = f"there is no column {format_value(key)}: choose one of {format_values(names)}"
        raise grid.source.make_error(cause)
    return matches[0]


def _get_missing_mask(grid: Grid, index: int) -> np.ndarray:
    column = grid.columns[index]
    if isinstance(column, TextColumn):
        return np.array([value is None for value in grid.get_values(index, column)]).take(
            column.codes
        )
    return np.isnan(column)


def _drop_unlabelled_rows(grid: Grid, target_index: int, is_explicit: bool) -> None:
    is_missing, name = _get_missing_mask(grid, target_index), format_value(grid.names[target_index])
    if is_missing.all() or (not is_explicit and is_missing.mean() > 0.5):
        state = "empty" if is_missing.all() else "mostly empty"
        cause = f"the class column {name} is {state}: name the class in the option target"
        raise grid.source.make_error(cause)
    if missing_count := int(is_missing.sum()):
        first_row, column = int(is_missing.argmax()), grid.columns[target_index]
        location = f"{grid.source.unit} {grid.get_line_number(first_row)}"
        rows = location if missing_count == 1 else f"{missing_count:,} rows, from {location} on"
        note = f"Dropped {rows}, where the class {name} is missing"
        if isinstance(column, TextColumn):
            marker = normalize_cell(column.values[column.codes[first_row]])
            if marker not in ("", "?"):  # NA can mean North America, and - a negative result.
                note += f" (if {format_value(marker)} is a class, see the option missing)"
        grid.notes.append(f"{note}.")
        grid.select_rows(np.flatnonzero(~is_missing))


def _convert_column(grid: Grid, index: int, is_categorical: bool) -> Any:
    raw = grid.columns[index]
    if is_categorical:
        return grid.convert_to_categorical(index, TextColumn.from_column(raw))
    column = grid.convert_column(index, raw) if isinstance(raw, TextColumn) else raw
    if _is_float_array(column) and np.isinf(column).any():
        name = format_value(grid.names[index])
        line = grid.get_line_number(int(np.isinf(column).argmax()))
        cause = f"column {name} has an infinite value: correct or empty it"
        raise grid.source.make_error(cause, line)
    return column


def _has_text_ids(grid: Grid, index: int, header: str) -> bool:
    """Whether the column has ids such as 1041 and 1041b, which are not mistyped numbers."""
    raw = grid.columns[index]
    if grid.has_declared_types or not isinstance(raw, TextColumn) or not is_identifier_name(header):
        return False
    return len(raw.values) > 0.9 * len(raw.codes) and any(map(str.isalpha, "".join(raw.values)))


def _accept_feature(grid: Grid, name: str, header: str, column: Any, is_first: bool) -> bool:
    """Return whether to keep the column, and note any reason against. Declared ones are kept."""
    exclusion = detect_identifier(header, column, is_first)
    if _is_float_array(column) and column[0] != column[0] and np.isnan(column).all():
        exclusion = Exclusion("is empty", is_certain=True)
    if exclusion is None:
        return True
    name, reason = format_value(name), exclusion.reason
    if exclusion.is_certain and not grid.has_declared_types:
        grid.notes.append(f"Dropped column {name}, which {reason} (see the option keep).")
        return False
    grid.notes.append(f"Column {name} {reason}; if it is no feature, name it in the option drop.")
    return True


def _downcast_to_integers(column: Any) -> Any:
    if _is_float_array(column) and np.abs(column).max() < 2**53:
        integers = column.astype(np.int64)
        return integers if np.array_equal(integers, column) else column
    return column


def _check_default_target(grid: Grid, y: pd.Series, feature_names: list[str]) -> None:
    """Add a note if the last column is probably not the class."""
    candidates = [name for name in feature_names if name.lower() in _CLASS_COLUMN_NAMES]
    class_count = len(pd.unique(y.cat.codes if y.dtype == "category" else y))
    if candidates and str(y.name).lower() not in _CLASS_COLUMN_NAMES:
        reason = f"not {format_value(candidates[0])}"
    elif len(y) >= MIN_SAMPLE_SIZE and class_count <= 1:
        reason = "which is constant"
    elif len(y) >= MIN_SAMPLE_SIZE and class_count > len(y) / 2:
        reason = f"which has {class_count:,} distinct values"
    else:
        return
    grid.notes.append(
        f"The class is the last column, {format_value(y.name)}, {reason} (see the option target)."
    )
