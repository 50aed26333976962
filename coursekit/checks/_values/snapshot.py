"""A value as plain lists, numbers and strings, whichever library's container held it."""

import datetime
import decimal
import math
import numbers
import sys
from collections.abc import Mapping, Sequence, Set, ValuesView
from typing import Any

import numpy as np

from coursekit.checks._serialization import MAX_ITEMS, OpaqueValue, is_pandas_instance
from coursekit.checks._values.figures import extract_plotted_data, find_axes

#: "kind" and "values". A series or table adds "labels" and "is_labelled", a table "columns", and
#: a dict, which is a series without an order, "is_mapping".
Snapshot = dict[str, Any]


def take_snapshot(value: Any) -> Snapshot:
    if value is None or value is Ellipsis:
        return {"kind": "blank", "values": None}
    if (axes := find_axes(value)) is not None:
        return {"kind": "figure", "values": convert_to_plain(list(map(extract_plotted_data, axes)))}
    if is_pandas_instance(value, "DataFrame") or is_pandas_instance(value, "Series"):
        # Unnamed integers are row numbers, which `reset_index` may or may not have renewed.
        has_name = any(name is not None for name in value.index.names)
        snapshot = {
            "kind": "series",
            "values": convert_to_plain(value),
            "labels": convert_to_plain(value.index),
            "is_labelled": has_name or value.index.dtype.kind not in "iu",
        }
        if value.ndim == 2:
            snapshot |= {
                "kind": "table",
                "columns": list(map(str, convert_to_plain(value.columns))),
            }
        return snapshot
    if isinstance(value, Mapping):
        labels, values = convert_to_plain([list(value), list(value.values())])
        flags = {"is_labelled": True, "is_mapping": True}
        return {"kind": "series", "values": values, "labels": labels, **flags}
    try:
        plain = convert_to_plain(value)
    except UnsupportedTypeError:
        return {"kind": "other", "values": None}
    kinds = {bool: "boolean", str: "text", list: "set" if isinstance(value, Set) else "array"}
    return {"kind": kinds.get(type(plain), "number"), "values": plain}


class UnsupportedTypeError(TypeError):
    """A value holds an object that cannot be compared as data."""


def convert_to_plain(value: Any) -> Any:
    """`value` as nested lists. A missing value becomes NaN, and a date its ISO text."""
    pandas = sys.modules.get("pandas")
    if value is None or (pandas and (value is pandas.NA or value is pandas.NaT)):
        return math.nan
    if isinstance(value, bool | np.bool_):
        return bool(value)
    if isinstance(value, np.datetime64 | np.timedelta64):
        return convert_to_plain(value.astype(f"{value.dtype.kind}8[us]").item())
    if isinstance(value, numbers.Real | decimal.Decimal):
        return int(value) if isinstance(value, numbers.Integral) else float(value)
    if isinstance(value, datetime.date):
        return value.isoformat().removesuffix("T00:00:00")
    if isinstance(value, datetime.timedelta):
        return value.total_seconds()
    if isinstance(value, str) or (pandas and isinstance(value, pandas.Interval | pandas.Period)):
        return str(value)
    if isinstance(value, Mapping):
        return sorted(map(convert_to_plain, value.items()), key=repr)
    if isinstance(value, Set):
        return sorted(map(convert_to_plain, value), key=repr)
    if hasattr(value, "__array__") and not isinstance(value, type):
        is_pandas = is_pandas_instance(value, "DataFrame") or is_pandas_instance(value, "Series")
        array = np.asarray(value.astype(object) if is_pandas else value)
        if array.size > MAX_ITEMS:
            raise ValueError(f"the value has more than {MAX_ITEMS:,} items")
        if array.dtype.kind in "biuf":
            return array.tolist()
        if array.dtype.kind != "c":
            return convert_to_plain(list(array) if array.ndim else array[()])
    elif isinstance(value, Sequence | ValuesView):
        return list(map(convert_to_plain, value))
    type_name = value.text if isinstance(value, OpaqueValue) else type(value).__name__
    raise UnsupportedTypeError(f"a value of type {type_name} cannot be compared")
