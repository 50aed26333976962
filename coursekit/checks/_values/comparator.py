"""Compare a value with the model solution's. No message tells more of that than its form."""

import re
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

from coursekit.checks._values.matching import Matcher
from coursekit.checks._values.snapshot import Snapshot

_KIND_DESCRIPTIONS = {
    "number": "a number",
    "boolean": "True or False",
    "text": "a string",
    "choice": "one option",
    "choices": "a set or list of options",
    "array": "a list or array",
    "set": "a set",
    "series": "a labelled Series or a dict",
    "table": "a DataFrame",
    "figure": "a Matplotlib figure with data",
}
_ACCEPTED_KINDS = {"array": ("array", "series"), "set": ("set", "array")}


@dataclass(frozen=True)
class SameValue:
    """The form of a value, and the options of its ``check``. Students receive all fields."""

    kind: str
    shape: list[int] | None = None
    columns: list[str] | None = None
    is_labelled: bool = False
    rtol: float | None = None
    atol: float | None = None
    ignore_order: bool | None = None
    ignore_case: bool = False
    choices: list[str] | None = None
    allows_tie_swaps: bool = False

    def __post_init__(self) -> None:
        for name, value in (("rtol", self.rtol), ("atol", self.atol)):
            if value is not None and not (isinstance(value, int | float) and value >= 0):
                raise ValueError(f"{name} must be a number of at least 0, not {value!r}")

    @classmethod
    def from_model(
        cls, model: Snapshot, choices: Iterable[Any] | None = None, **options: Any
    ) -> "SameValue":
        """Raises ValueError if `model` cannot serve as the answer."""
        kind, values = model["kind"], model["values"]
        if kind in ("blank", "other") or (kind == "figure" and not any(values)):
            raise ValueError(f"its value must be one of: {'; '.join(_KIND_DESCRIPTIONS.values())}")
        are_letters = kind in ("set", "array") and values and all(map(_is_letter, values))
        if choices is not None or _is_letter(values) or (are_letters and kind == "set"):
            names = None if choices is None else list(map(_fold_option, choices))
            result = cls(
                "choices" if isinstance(values, list) else "choice", choices=names, **options
            )
            if result._find_form_difference(model):
                raise ValueError(f"its value {values!r} is not among choices={names}")
            return result
        is_ambiguous = are_letters and len(set(values)) == len(values)
        if is_ambiguous and options.get("ignore_order") is None:
            raise ValueError(
                f"{values} may be several options or a sequence: make it a set, or pass "
                "ignore_order=False"
            )
        if is_ambiguous and options["ignore_order"]:
            return cls("choices", **options)
        is_labelled = model.get("is_labelled", False)
        kind = "array" if kind == "series" and not is_labelled else kind
        shape = _measure_shape(values) if kind in ("array", "series", "table") else None
        columns = sorted(model["columns"]) if kind == "table" else None
        result = cls(kind, shape, columns, is_labelled, **options)
        if result.ignore_order is None:
            is_unordered = kind == "set" or (is_labelled and not _find_ranked_columns(model))
            return replace(result, ignore_order=is_unordered, allows_tie_swaps="labels" in model)
        return result

    def describe_form(self) -> str:
        text = _KIND_DESCRIPTIONS[self.kind]
        text += f" of shape {tuple(self.shape)}" if self.shape else ""
        if self.shape and self.shape[0] > 1:
            text += ", in any order" if self.ignore_order else ", whose order counts"
        return text

    def difference(self, expected: Snapshot | None, got: Snapshot) -> str | None:
        """With `expected` of ``None``, only the form is tested."""
        if difference := self._find_form_difference(got):
            return difference
        if expected is None or self._is_equal(expected, got):
            return None
        return "The form is right, but the value differs from the model solution's."

    def _find_form_difference(self, actual: Snapshot) -> str | None:
        kind, values = actual["kind"], actual["values"]
        if self.kind in ("choice", "choices"):
            options = self._parse_options(values)
            is_valid = all(o in self.choices if self.choices else _is_letter(o) for o in options)
            if is_valid and (len(options) == 1 or self.kind == "choices"):
                return None
            allowed = f"from {self.choices}" if self.choices else "by letter"
            return f"The answer should be {_KIND_DESCRIPTIONS[self.kind]}, {allowed}."
        is_empty_figure = kind == "figure" and not any(values)
        if kind not in _ACCEPTED_KINDS.get(self.kind, [self.kind]) or is_empty_figure:
            found = (
                "an empty figure" if is_empty_figure else _KIND_DESCRIPTIONS.get(kind, "this type")
            )
            return f"The answer should be {_KIND_DESCRIPTIONS[self.kind]}, not {found}."
        if self.columns is not None and sorted(actual["columns"]) != self.columns:
            return f"The columns should be {self.columns}, not {actual['columns'][:50]}."
        if self.shape and (shape := _measure_shape(values))[: len(self.shape)] != self.shape:
            return f"The shape should be {tuple(self.shape)}, not {tuple(shape)}."
        return None

    def _parse_options(self, values: Any) -> set[str]:
        """``"B"``, ``"(b)"``, ``["a", "c"]``, ``"a, c"`` and ``"ac"`` all name options."""
        if isinstance(values, list):
            return set(map(_fold_option, values))
        text = _fold_option(values)
        if self.kind == "choice" or text in (self.choices or ()):
            return {text}
        if all(map(_is_letter, self.choices or ())):
            return set(re.sub(r"\band\b|\W", "", text))
        return set(map(_fold_option, text.split(",")))

    def _is_equal(self, expected: Snapshot, actual: Snapshot) -> bool:
        if self.kind in ("choice", "choices"):
            return self._parse_options(expected["values"]) == self._parse_options(actual["values"])
        matcher = Matcher.create(expected["values"], self.rtol, self.atol, self.ignore_case)
        expected_rows, rows = self._list_rows(expected), self._list_rows(actual)
        if self.kind == "figure":
            has_axes = len(rows) == len(expected_rows)
            return has_axes and all(map(matcher.is_permutation, expected_rows, rows))
        if self.kind == "set" or (self.shape and self.ignore_order):
            return matcher.is_permutation(expected_rows, rows)
        if matcher.is_equal(expected_rows, rows):
            return True
        # Rows that tie in the column that the model is sorted by may swap.
        ranked = _find_ranked_columns(expected) if self.allows_tie_swaps else []
        return (
            bool(ranked)
            and matcher.is_permutation(expected_rows, rows)
            and all(
                matcher.is_equal(*(_get_column(s, c) for s in (expected, actual))) for c in ranked
            )
        )

    def _list_rows(self, snapshot: Snapshot) -> Any:
        rows = snapshot["values"]
        if self.kind == "table":
            order = sorted(range(len(snapshot["columns"])), key=snapshot["columns"].__getitem__)
            rows = [[row[index] for index in order] for row in rows]
        if self.is_labelled:
            return list(map(list, zip(snapshot["labels"], rows, strict=True)))
        return rows


def _is_letter(value: Any) -> bool:
    return isinstance(value, str) and len(value) == 1 and value.isalpha()


def _fold_option(option: Any) -> str:
    return re.sub(r"^\(?(\w)[.)]$", r"\1", str(option).strip().casefold())


def _measure_shape(values: Any) -> list[int]:
    """The lengths of the dimensions that are not ragged."""
    shape, level = [], [values]
    while level and all(isinstance(item, list) and len(item) == len(level[0]) for item in level):
        shape.append(len(level[0]))
        level = [child for item in level for child in item]
    return shape


def _get_column(snapshot: Snapshot, name: str | None) -> list[Any]:
    if name is None:
        return snapshot["values"]
    index = snapshot["columns"].index(name)
    return [row[index] for row in snapshot["values"]]


def _find_ranked_columns(snapshot: Snapshot) -> list[str | None]:
    """The columns that the rows are sorted by, unless they are sorted by label."""
    is_sorted_by_label = snapshot["is_labelled"] and _is_sorted(snapshot["labels"])
    if snapshot.get("is_mapping") or is_sorted_by_label or not snapshot["values"]:
        return []
    columns = {name: _get_column(snapshot, name) for name in snapshot.get("columns", [None])}
    return [
        name
        for name, column in columns.items()
        if column[0] != column[-1] and (_is_sorted(column) or _is_sorted(column[::-1]))
    ]


def _is_sorted(items: list[Any]) -> bool:
    with suppress(TypeError):
        return items == sorted(items)
    return False
