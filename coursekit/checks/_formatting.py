"""Values as short text that a student can paste into a cell."""

import textwrap
from typing import Any

import numpy as np
from bitarray import bitarray

from coursekit.checks._serialization import is_pandas_instance

MAX_CHARACTERS = 1500
LINE_WIDTH = 72
_ROW_TYPES = (list, tuple, set, frozenset, dict, np.ndarray, bitarray)


def format_value(value: Any) -> str:
    """`value` as text of bounded length. A list of rows has one row per line."""
    return truncate_text(_format_block(value))


def _format_block(value: Any) -> str:
    text = _format_literal(value)
    if len(text) <= LINE_WIDTH and "\n" not in text:
        return text
    if isinstance(value, list | tuple) and ("\n" in text or isinstance(value[0], _ROW_TYPES)):
        rows = ",\n".join(map(_format_block, value[:MAX_CHARACTERS]))
        return text[0] + rows.replace("\n", "\n ") + text[-1]
    if isinstance(value, dict) and "\n" in text:
        keys = [f"{_format_literal(key)}: " for key in value]
        rows = ",\n".join(map(format_labelled, keys, value.values()))
        return "{" + rows.replace("\n", "\n ") + "}"
    if "\n" in text:
        return text
    return textwrap.fill(text[: 2 * MAX_CHARACTERS], LINE_WIDTH, subsequent_indent=" ")


def format_labelled(label: str, value: Any) -> str:
    """`label` and then `value`, with all lines of `value` aligned."""
    return label + format_value(value).replace("\n", "\n" + " " * len(label))


def format_inline(value: Any) -> str:
    """`value` on one short line, for use inside a sentence."""
    return truncate_text(" ".join(format_value(value).split()), 80)


def truncate_text(text: str, max_length: int = MAX_CHARACTERS) -> str:
    return text if len(text) <= max_length else text[:max_length] + " ... (cut)"


def _format_literal(value: Any) -> str:
    if isinstance(value, float | np.floating):
        return repr(float(f"{value:.6g}"))
    if isinstance(value, np.generic):
        return repr(value.item())
    if isinstance(value, np.ndarray):
        if value.size == 0 and value.ndim > 1:
            return f"array([]).reshape{value.shape}"
        with np.printoptions(precision=6, suppress=True, linewidth=LINE_WIDTH, threshold=400):
            return f"array({np.array2string(value, separator=', ', prefix='array(')})"
    if is_pandas_instance(value, "DataFrame") or is_pandas_instance(value, "Series"):
        return value.to_string(max_rows=20)
    if isinstance(value, bitarray):
        return f"bitarray('{value.to01()}')"
    if isinstance(value, dict):
        pairs = (f"{_format_literal(key)}: {_format_literal(item)}" for key, item in value.items())
        return "{" + ", ".join(pairs) + "}"
    if isinstance(value, set | frozenset):
        return "{" + ", ".join(sorted(map(_format_literal, value))) + "}" if value else "set()"
    if isinstance(value, list):
        return "[" + ", ".join(map(_format_literal, value)) + "]"
    if isinstance(value, tuple):
        return "(" + ", ".join(map(_format_literal, value)) + (",)" if len(value) == 1 else ")")
    if isinstance(value, int) and value.bit_length() > 64:
        return hex(value)
    return repr(value)
