"""Python values as JSON data, and back.

Decoding builds only the types listed here and runs no code of the sender's, so the judge can
decode what a student's process sent. An object that claims to equal everything arrives as text.
"""

import base64
import numbers
import sys
from collections.abc import Iterator, Mapping, Sequence, Set, ValuesView
from dataclasses import dataclass
from itertools import islice
from typing import Any

import numpy as np
from bitarray import bitarray, frozenbitarray

MAX_ITEMS = 1_000_000  # in one list or array: far above any expected answer
NUMERIC_DTYPE_KINDS = "biuf"


@dataclass(frozen=True, eq=False)
class OpaqueValue:
    """A value that is not plain data. It equals nothing."""

    text: str

    def __repr__(self) -> str:
        return self.text


def is_pandas_instance(value: object, class_name: str) -> bool:
    """Whether `value` is an instance of ``pandas.<class_name>``, without importing pandas."""
    return "pandas" in sys.modules and isinstance(value, getattr(sys.modules["pandas"], class_name))


def encode_value(value: Any) -> Any:
    """`value` as lists, dicts, numbers and strings that ``json`` can write."""
    if value is None:
        return None
    if isinstance(value, bool | np.bool_):
        return bool(value)
    if isinstance(value, str):
        return str.__str__(value)  # converts a subclass to plain str
    if isinstance(value, numbers.Integral):
        return int(value) if abs(int(value)) < 2**63 else {"int": hex(int(value))}
    if isinstance(value, numbers.Real):
        return float(value)
    if isinstance(value, bitarray):
        return {"bits": value.to01()}
    if is_pandas_instance(value, "DataFrame"):
        columns = [_encode_column(column) for _, column in value.items()]
        return {"frame": [_encode_items(value.index), _encode_items(value.columns), columns]}
    if is_pandas_instance(value, "Series"):
        return {"series": [_encode_items(value.index), _encode_column(value)]}
    if hasattr(value, "__array__") and not isinstance(value, type):
        return _encode_array(np.asarray(value))
    if isinstance(value, Mapping):
        return {"dict": [_encode_items(value.keys()), _encode_items(value.values())]}
    if isinstance(value, Set):
        # Sorted, so that the same set always gives the same data.
        type_tag = "frozenset" if isinstance(value, frozenset) else "set"
        return {type_tag: sorted(_encode_items(value), key=repr)}
    if isinstance(value, tuple):
        return {"tuple": _encode_items(value)}
    if isinstance(value, Sequence | Iterator | ValuesView):
        return _encode_items(value)
    return {"opaque": f"<{type(value).__name__} object>"}


def _encode_items(values: Any) -> list[Any]:
    items = list(islice(values, MAX_ITEMS + 1))
    _validate_item_count(len(items))
    return [encode_value(item) for item in items]


def _validate_item_count(item_count: int) -> None:
    if item_count > MAX_ITEMS:
        raise ValueError(f"the result has more than {MAX_ITEMS:,} items")


def _encode_array(array: np.ndarray) -> Any:
    _validate_item_count(array.size)
    if array.ndim == 0:
        item = array.item()
        return {"opaque": "<array>"} if hasattr(item, "__array__") else encode_value(item)
    if array.dtype.kind in NUMERIC_DTYPE_KINDS:
        data = base64.b64encode(array.tobytes()).decode()
        return {"array": [array.dtype.str, list(array.shape), data]}
    type_tag = "strings" if array.dtype.kind in "UT" else "objects"
    return {type_tag: [list(array.shape), _encode_items(array.ravel().tolist())]}


def _encode_column(column: Any) -> Any:
    if column.dtype == "category":
        codes = encode_value(column.cat.codes.to_numpy())
        return {"categories": [_encode_items(column.cat.categories), codes]}
    return _encode_array(column.to_numpy())


def decode_value(data: Any) -> Any:
    """A new copy of the value that :func:`encode_value` was given."""
    if isinstance(data, list):
        return [decode_value(item) for item in data]
    if not isinstance(data, dict):
        return data
    ((type_tag, payload),) = data.items()
    match type_tag:
        case "int":
            return int(payload, 16)
        case "bits":
            return bitarray(str(payload))
        case "tuple":
            return tuple(decode_value(payload))
        case "set":
            return set(map(_make_hashable, decode_value(payload)))
        case "frozenset":
            return frozenset(map(_make_hashable, decode_value(payload)))
        case "dict":
            keys = map(_make_hashable, decode_value(payload[0]))
            return dict(zip(keys, decode_value(payload[1]), strict=True))
        case "array" if np.dtype(payload[0]).kind in NUMERIC_DTYPE_KINDS:
            values = np.frombuffer(base64.b64decode(payload[2]), payload[0])
            return _reshape_array(values.copy(), payload[1])
        case "strings":
            return _reshape_array(np.array(list(map(str, payload[1])), dtype=str), payload[0])
        case "objects":
            return _reshape_array(np.fromiter(decode_value(payload[1]), dtype=object), payload[0])
        case "categories" | "series" | "frame":
            return _decode_pandas(type_tag, decode_value(payload))
        case "opaque":
            return OpaqueValue(str(payload))
    raise ValueError(f"unknown type tag: {type_tag}")


def _reshape_array(flat_array: np.ndarray, shape: list[int]) -> np.ndarray:
    _validate_item_count(max(shape))  # an empty array can claim any number of rows
    return flat_array.reshape(shape)


def _make_hashable(value: Any) -> Any:
    if isinstance(value, bitarray):
        return frozenbitarray(value)
    return tuple(map(_make_hashable, value)) if isinstance(value, tuple) else value


def _decode_pandas(type_tag: str, parts: list[Any]) -> Any:
    import pandas as pd

    if type_tag == "categories":
        return pd.Categorical.from_codes(parts[1], parts[0])
    if type_tag == "series":
        return pd.Series(parts[1], index=parts[0])
    frame = pd.DataFrame(dict(enumerate(parts[2])), index=parts[0])
    return frame.set_axis(parts[1], axis="columns")
