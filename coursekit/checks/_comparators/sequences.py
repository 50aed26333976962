"""The containers that comparators accept in place of a list."""

from typing import Any

import numpy as np
from bitarray import bitarray

from coursekit.checks._serialization import is_pandas_instance


def convert_to_list(value: Any) -> list[Any] | None:
    """The items or rows of `value`, or ``None`` if it is not an ordered container."""
    if is_pandas_instance(value, "DataFrame"):
        return value.to_numpy().tolist()
    if isinstance(value, np.ndarray | bitarray) or is_pandas_instance(value, "Series"):
        return value.tolist()
    return list(value) if isinstance(value, list | tuple) else None
