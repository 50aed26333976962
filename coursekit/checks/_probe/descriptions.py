"""Values in words, by their type and shape."""

from typing import Any

import numpy as np

from coursekit.checks._formatting import format_inline


def describe_value(value: Any) -> str:
    """A noun phrase with the type and the shape or length of `value`."""
    kind = type(value).__name__
    if value is None or isinstance(value, str | int | float | slice | np.generic):
        prefix = "the float " if isinstance(value, float) else ""
        return f"{prefix}`{format_inline(value)}`"
    if isinstance(value, np.ndarray):
        item_kind = {"b": "Booleans", "f": "floats", "i": "integers", "U": "strings"}
        items = item_kind.get(value.dtype.kind, "objects")
        return f"an array of {items} with shape {value.shape}" if value.size else "an empty array"
    if isinstance(value, type):
        return "a class, not an instance"
    if callable(value):
        return "a function that has not been called"
    if hasattr(value, "shape"):
        return f"a {kind} of shape {value.shape}"
    if isinstance(value, tuple) and 0 < len(value) <= 3:
        return f"a tuple ({', '.join(map(describe_value, value))})"
    if hasattr(value, "__len__"):
        return f"a {kind} of length {len(value)}" if len(value) else f"an empty {kind}"
    return f"an object of type {kind}"
