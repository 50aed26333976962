"""Format user-supplied values for messages."""

from collections.abc import Iterable
from numbers import Number


def format_value(value: object) -> str:
    """Return the value truncated to 40 characters, and quoted unless it is a number."""
    text = str(value)
    text = text if len(text) <= 40 else text[:37] + "..."
    return text if isinstance(value, Number) else repr(text)


def format_values(values: Iterable[object]) -> str:
    """Return the first eight values, and the count of the others."""
    all_values = list(values)
    suffix = f" and {len(all_values) - 8:,} more" if len(all_values) > 8 else ""
    return ", ".join(map(format_value, all_values[:8])) + suffix
