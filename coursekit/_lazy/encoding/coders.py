"""One coder for each column type. A coder also formats the conditions on its column."""

from collections.abc import Callable, Hashable, Iterable, Sequence
from typing import Any

import numpy as np
import pandas as pd

from coursekit._lazy.arrays import count_smaller_values
from coursekit._lazy.encoding.parts import (
    extract_subgraphs,
    extract_word_sequences,
    find_maximal_sequences,
    find_maximal_subgraphs,
)
from coursekit._lazy.encoding.table import Column, get_type_examples, get_value_type
from coursekit._utils.progress import track_progress
from coursekit.errors import InputError

IdAllocator = Callable[[Hashable], int]  # returns the id of a new attribute of this column


def sort_values(values: Iterable[Any]) -> list[Any]:
    """Sorted, so that attribute ids do not depend on row order or on hashing."""
    values = list(values)
    try:
        return sorted(values)
    except TypeError:
        return sorted(values, key=repr)


class Coder:
    def __init__(self, column: Column) -> None:
        self.column = column.name

    def format_attribute(self, key: Any) -> str:
        return f"{self.column} = {key}"

    def format_conditions(self, keys: Sequence[Any]) -> list[str]:
        """Some attributes of this column, without those that the others imply."""
        return [self.format_attribute(key) for key in keys]

    def format_negations(self, keys: Sequence[Any], present: Sequence[Any]) -> list[str]:
        """Conditions for the absent attributes `keys`, given those that are `present`."""
        return [] if present else [f"{self.column} ≠ {key}" for key in keys]


class NumberCoder(Coder):
    """Numbers, dates, durations or ordered categories, encoded as floats."""

    def __init__(self, column: Column) -> None:
        super().__init__(column)
        dtype = column.values.dtype
        self.levels = dtype.categories if getattr(dtype, "ordered", False) else None
        self.digits = 6
        self.unit = "duration" if dtype.kind == "m" else ""
        if column.infer_kind() == "date":
            self.unit = "date"

    def encode_numbers(self, column: Column) -> np.ndarray:
        values = column.values
        if self.levels is not None:
            indices = self.levels.get_indexer(np.asarray(values, dtype=object))
            return np.where(indices < 0, np.nan, indices)
        if not self.unit and values.dtype.kind in "biuf":
            if isinstance(values, np.ndarray):
                return values.astype(float)
            return values.to_numpy(float, na_value=np.nan)
        if self.unit == "duration":
            seconds = pd.to_timedelta(pd.Series(values)).dt.total_seconds()
            return seconds.to_numpy(float, na_value=np.nan)
        if values.dtype.kind != "M" or not self.unit:
            for value_type, cell in column.find_value_types().items():
                if value_type not in (("date",) if self.unit else ("number", "Boolean")):
                    raise column.build_value_error(cell, "dates" if self.unit else "numbers")
            values = column.to_list()
        if self.unit:
            epoch = pd.Timestamp(0, unit="s", tz="UTC")
            return np.asarray((pd.to_datetime(values, utc=True) - epoch).total_seconds())
        return np.array(values, dtype=float)

    def format_number(self, number: float) -> str:
        if self.levels is not None:
            return str(self.levels[int(number)])
        if self.unit == "date":
            return str(pd.Timestamp(number, unit="s")).removesuffix(" 00:00:00")
        if self.unit == "duration":
            duration = str(pd.Timedelta(seconds=abs(number))).removesuffix(" 00:00:00")
            return f"-{duration}" if number < 0 else duration
        # A short decimal is shown exactly; a long one, presumably computed, is rounded.
        exact = repr(float(number) + 0.0).removesuffix(".0")
        return exact if len(exact) <= 12 or abs(number) >= 1e4 else f"{number:.{self.digits}g}"

    def format_interval(self, low: float, high: float, upper_operator: str = "≤") -> str:
        if low == high:
            return f"{self.column} = {self.format_number(low)}"
        if high == np.inf:
            condition = f"≥ {self.format_number(low)}" if low > -np.inf else "known"
            return f"{self.column} {condition}"
        upper = f"{self.column} {upper_operator} {self.format_number(high)}"
        return upper if low == -np.inf else f"{self.format_number(low)} ≤ {upper}"


class ThresholdCoder(NumberCoder):
    """Ordinal, interordinal and binned scaling. An attribute's key is its two bounds."""

    def __init__(self, column: Column, scale: str, n_bins: int | None, requested: Any) -> None:
        super().__init__(column)
        self.binned = scale == "binned"
        known_values = np.sort(self.encode_numbers(column))
        known_values = known_values[: np.count_nonzero(~np.isnan(known_values))]
        is_new_value = known_values[1:] != known_values[:-1]
        values = np.concatenate([known_values[:1], known_values[1:][is_new_value]])
        if requested is not None:
            upper = lower = self._parse_thresholds(requested)
        elif n_bins is None or len(values) <= n_bins:
            upper, lower = values, values[1:] if self.binned else values
        else:
            # Cut between two adjacent values, so that a column that is nearly
            # all zeros is still cut, just after them.
            quantiles = known_values[np.arange(1, n_bins) * len(known_values) // n_bins - 1]
            cut_indices = np.unique(np.searchsorted(values, quantiles).clip(max=len(values) - 2))
            upper, lower = values[cut_indices], values[cut_indices + 1]
        self.upper = upper if scale == "interordinal" else upper[:0]
        self.lower = lower
        self.first_id = 0
        thresholds = np.union1d(upper, lower)
        while self.digits < 17 and len(set(map(self.format_number, thresholds))) < len(thresholds):
            self.digits += 1

    def _parse_thresholds(self, thresholds: Any) -> np.ndarray:
        column = Column.from_series(f"thresholds[{self.column}]", pd.Series(thresholds))
        numbers = self.encode_numbers(column)
        if np.isnan(numbers).any():
            raise InputError(f"A threshold of {self.column!r} is not a valid value of that column.")
        return np.unique(numbers)

    def list_attribute_keys(self) -> list[tuple[float, float]]:
        if self.binned:
            return list(zip([-np.inf, *self.lower], [*self.lower, np.inf], strict=True))
        return [(-np.inf, high) for high in self.upper] + [(low, np.inf) for low in self.lower]

    def encode_runs(self, column: Column) -> tuple[np.ndarray, np.ndarray]:
        """Each row's first attribute, and how many it has.

        With "≤" before "≥", both ascending, the attributes of a value have consecutive ids.
        """
        numbers = self.encode_numbers(column)
        lower_bound_count = count_smaller_values(self.lower, numbers, or_equal=True)
        first = lower_bound_count if self.binned else count_smaller_values(self.upper, numbers)
        count = 1 if self.binned else len(self.upper) + lower_bound_count - first
        return self.first_id + first, count * (numbers == numbers)

    def format_attribute(self, key: tuple[float, float]) -> str:
        return self.format_interval(*key, upper_operator="<" if self.binned else "≤")

    def format_conditions(self, keys: Sequence[tuple[float, float]]) -> list[str]:
        lows, highs = zip(*keys, strict=True)
        return [self.format_attribute((max(lows), min(highs)))]

    def format_negations(self, keys: Sequence[Any], present: Sequence[Any]) -> list[str]:
        if self.binned and present:
            return []
        widest = [a for a in keys if not any(b != a and b[0] <= a[0] <= a[1] <= b[1] for b in keys)]
        return [f"not ({self.format_attribute(key)})" for key in widest]


class CategoryCoder(Coder):
    """Nominal scaling: one attribute for each value."""

    def __init__(self, column: Column) -> None:
        super().__init__(column)
        self.ids: dict[Hashable, int] = {}
        self.value_types: set[str] = set()

    def encode_categories(self, column: Column, allocate_id: IdAllocator | None) -> np.ndarray:
        values = column.values
        try:
            if isinstance(values, pd.Categorical) and len(values.categories) <= len(values):
                indices, distinct = values.codes, values.categories.tolist()
            elif len(values) == 1:
                return np.array([self._encode_single_value(column, allocate_id)], np.int32)
            else:
                indices, distinct = pd.factorize(values)
                distinct = pd.Index(distinct, tupleize_cols=False).tolist()
        except TypeError:
            unhashable = (cell for cell in values if not isinstance(cell, Hashable))
            raise column.build_value_error(next(unhashable, values[0]), "categories") from None
        if any(value not in self.ids for value in distinct):
            present = [distinct[index] for index in np.unique(indices[indices >= 0])]
            self._register_categories(column, present, allocate_id)
        return np.array([*(self.ids.get(value, -1) for value in distinct), -1], np.int32)[indices]

    def _encode_single_value(self, column: Column, allocate_id: IdAllocator | None) -> int:
        """The code of a single value, without the cost of factorizing."""
        value = column.values[0]
        if value not in self.ids:
            value = pd.Index(column.values, tupleize_cols=False).tolist()[0]
            if pd.isna(value) is not True:
                self._register_categories(column, [value], allocate_id)
        return self.ids.get(value, -1)

    def _register_categories(
        self, column: Column, values: list[Any], allocate_id: IdAllocator | None
    ) -> None:
        values = [value for value in values if value not in self.ids]
        examples = get_type_examples(values)
        # 1 in place of "1" would otherwise be treated as an unseen category.
        for value_type, cell in examples.items():
            if self.value_types and value_type not in self.value_types:
                expected_types = " or ".join(sorted(self.value_types))
                raise column.build_value_error(cell, f"{expected_types} values, as in fit")
        if allocate_id:
            self.value_types.update(examples)
            self.ids.update((value, allocate_id(value)) for value in sort_values(values))


class ItemCoder(Coder):
    """One attribute for each item of a set."""

    value_type, expected_values, key_format = "set", "sets or lists", "{}"

    def __init__(self, column: Column, max_part_size: int = 0) -> None:
        super().__init__(column)
        self.max_part_size = max_part_size
        self.ids: dict[Hashable, int] = {}

    def extract_parts(self, cell: Any) -> frozenset[Any]:
        return frozenset(cell.tolist() if isinstance(cell, np.ndarray) else cell)

    def encode_lists(
        self, column: Column, allocate_id: IdAllocator | None
    ) -> tuple[np.ndarray, np.ndarray]:
        """How many attributes each row has, and all of them in one array."""
        cells = column.to_list()
        if len(cells) > 20:  # for a single query, a progress bar would cost more than the encoding
            cells = track_progress(cells, label=f"Reading {column.name}", unit="row")
        rows = [self._extract_cell_parts(column, cell) for cell in cells]
        if allocate_id:
            new_parts = {part for row in rows for part in row if part not in self.ids}
            self.ids.update((part, allocate_id(part)) for part in sort_values(new_parts))
        row_ids = [sorted(self.ids[part] for part in row if part in self.ids) for row in rows]
        ids = np.array([i for row in row_ids for i in row], np.int32)
        return np.array([len(row) for row in row_ids]), ids

    def _extract_cell_parts(self, column: Column, cell: Any) -> frozenset[Any]:
        if cell is None:
            return frozenset()
        if get_value_type(cell) != self.value_type:
            raise column.build_value_error(cell, self.expected_values)
        try:
            return self.extract_parts(cell)
        except TypeError:
            raise column.build_value_error(cell, "items that can be members of a set") from None
        except InputError as error:
            raise InputError(f"Column {column.name!r}: {error}") from None

    def format_attribute(self, key: Any) -> str:
        return f"{self.column} has {self.key_format.format(key)}"

    def format_negations(self, keys: Sequence[Any], present: Sequence[Any]) -> list[str]:
        return [f"{self.column} lacks {self.key_format.format(key)}" for key in keys]


class WordCoder(ItemCoder):
    """One attribute for each word sequence of a text."""

    value_type, expected_values, key_format = "text", "text", '"{}"'

    def extract_parts(self, cell: Any) -> frozenset[Any]:
        return extract_word_sequences(cell, self.max_part_size)

    def format_conditions(self, keys: Sequence[Any]) -> list[str]:
        return super().format_conditions(find_maximal_sequences(keys))


class SubgraphCoder(ItemCoder):
    """One attribute for each small connected subgraph."""

    value_type, expected_values = "graph", "NetworkX graphs"

    def extract_parts(self, cell: Any) -> frozenset[Any]:
        return extract_subgraphs(cell, self.max_part_size)

    def format_conditions(self, keys: Sequence[Any]) -> list[str]:
        return super().format_conditions(find_maximal_subgraphs(keys))


class PatternCoder(Coder):
    """Custom patterns, which the column holds or `pattern_factory` builds from its values."""

    def __init__(self, column: Column, pattern_factory: Callable[[Any], Any] | None) -> None:
        super().__init__(column)
        self.pattern_factory = pattern_factory

    def encode_patterns(self, column: Column) -> list[Any]:
        return [self._build_pattern(column, cell) for cell in column.to_list()]

    def _build_pattern(self, column: Column, cell: Any) -> Any:
        if cell is None:
            return None
        pattern = cell
        if self.pattern_factory and get_value_type(cell) != "pattern":
            pattern = self.pattern_factory(cell)
        if get_value_type(pattern) != "pattern" or pattern.__hash__ is None:
            raise column.build_value_error(
                pattern, "hashable patterns (frozen subclasses of Pattern)"
            )
        return None if pattern.is_anything else pattern

    def format_attribute(self, key: Any) -> str:
        return f"{self.column}: {key}"


def create_discrete_coder(kind: str, column: Column, max_words: int, max_nodes: int) -> Coder:
    """The coder of a column of categories, sets, texts or graphs."""
    if kind == "text":
        return WordCoder(column, max_words)
    if kind == "graph":
        return SubgraphCoder(column, max_nodes)
    return ItemCoder(column) if kind == "set" else CategoryCoder(column)
