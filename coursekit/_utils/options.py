"""Validation of user-supplied options."""

import math
from collections.abc import Collection
from numbers import Integral

from coursekit.errors import InputError


def validate_choice(value: object, choices: Collection[str], option: str) -> None:
    if not isinstance(value, str) or value not in choices:
        listed_choices = ", ".join(map(repr, choices))
        raise InputError(f"{option}={value!r} is unknown: choose from {listed_choices}.")


def validate_integer(value: object, option: str, minimum: int, maximum: float = math.inf) -> None:
    """Raise InputError unless `value` is an integer from `minimum` to `maximum`."""
    if not isinstance(value, Integral) or not minimum <= int(value) <= maximum:
        limit = f"of at least {minimum}" if maximum == math.inf else f"from {minimum} to {maximum}"
        raise InputError(f"{option}={value!r} cannot be used: give an integer {limit}.")
