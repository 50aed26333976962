"""Call a sequence of methods on one instance of a class."""

from collections.abc import Callable
from typing import Any

from coursekit.checks._serialization import decode_value, encode_value


def call_methods(create_instance: Callable[..., Any], *arguments: Any) -> dict[str, Any]:
    """The result of each ``(name, *arguments)`` in the last argument, by its number and name."""
    *constructor_arguments, calls = arguments
    instance, results = create_instance(*constructor_arguments), {}
    for number, call in enumerate(calls, 1):
        name, *method_arguments = [call] if isinstance(call, str) else call
        member = getattr(instance, name)
        result = member(*method_arguments) if callable(member) else member
        # Copied, since a later call may change it. Returning `self` is a matter of style.
        copy = None if result is instance else decode_value(encode_value(result))
        results[f"{number}. {name}"] = copy
    return results
