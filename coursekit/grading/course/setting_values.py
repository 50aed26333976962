"""Parse and validate the values of course.toml. `location` is a dotted key, for messages."""

import difflib
import math
from collections.abc import Collection
from dataclasses import fields, replace
from datetime import date, datetime, time
from pathlib import PureWindowsPath
from typing import Any, TypeVar
from zoneinfo import ZoneInfo, available_timezones

from coursekit.errors import InputError

SETTINGS_FILENAME = "course.toml"
T = TypeVar("T", bound=Any)  # a dataclass


def is_name(value: Any) -> bool:
    return isinstance(value, str) and bool(value)


def is_relative_pattern(value: Any) -> bool:
    """Whether `value` is a glob pattern of paths inside the assignment's directory."""
    if not isinstance(value, str):
        return False
    path = PureWindowsPath(value)  # it recognises the roots of all systems
    is_valid_glob = all(part == "**" or "**" not in part for part in path.parts)
    return bool(path.parts) and not path.anchor and ".." not in path.parts and is_valid_glob


def parse_time(value: Any, location: str, zone: ZoneInfo | None) -> datetime:
    """A time in the course's zone. A date alone means the end of that day."""
    try:
        if isinstance(value, str):
            value_type = date if len(value.strip()) <= len("2030-02-01") else datetime
            value = value_type.fromisoformat(value.strip())
        if not isinstance(value, datetime):
            value = datetime.combine(value, time(23, 59, 59))
    except (TypeError, ValueError):
        raise create_value_error(location, value, 'a time such as "2030-02-01 23:59"') from None
    if not 1970 < value.year < 3000:
        raise create_value_error(location, str(value), "a time in this century")
    if value.tzinfo:
        return value.astimezone(zone) if zone else value
    if zone is None:
        raise InputError(
            f"{SETTINGS_FILENAME} has {location} but no time zone: set one above the first table, "
            'such as timezone = "Europe/Berlin".'
        )
    return value.replace(tzinfo=zone)


def parse_timezone(table: dict[str, Any], key: str) -> ZoneInfo | None:
    if key not in table:
        return None
    try:
        return ZoneInfo(table[key])
    except (KeyError, OSError, TypeError, ValueError):
        matches = difflib.get_close_matches(str(table[key]), available_timezones(), n=1, cutoff=0.5)
        example = matches[0] if matches else "Europe/Berlin"
        raise create_value_error(key, table[key], f'a time zone name such as "{example}"') from None


def override_fields(defaults: T, table: Any, location: str, *, allow_zero: bool = False) -> T:
    """`defaults` with the table's values, each of the same type as the one it replaces."""
    validate_keys(table, type(defaults), location)
    values = {
        key: parse_like_default(getattr(defaults, key), value, f"{location}.{key}", allow_zero)
        for key, value in table.items()
    }
    return replace(defaults, **values)


def parse_like_default(default: Any, value: Any, location: str, allow_zero: bool = False) -> Any:
    if isinstance(default, str):
        if not isinstance(value, str):
            raise create_value_error(location, value, "text in quotes")
        return value
    number = parse_number(value, location, allow_zero=allow_zero)
    if isinstance(default, int) and number % 1:
        raise create_value_error(location, value, "an integer")
    return type(default)(number)


def parse_number(
    value: Any, location: str, *, allow_zero: bool = True, maximum: float = math.inf
) -> float:
    is_number = type(value) in (int, float) and abs(value) < 1e12
    if not is_number or not 0 <= value <= maximum or (value == 0 and not allow_zero):
        lower_bound = "from 0" if allow_zero else "above 0"
        upper_bound = f" to {maximum}" if maximum < math.inf else ""
        raise create_value_error(location, value, f"a number {lower_bound}{upper_bound}")
    return float(value)


def validate_table(value: Any, location: str) -> dict[str, Any]:
    if not isinstance(value, dict):
        raise create_value_error(location, value, f"a table, under the heading [{location}]")
    return value


def validate_keys(table: Any, settings_class: type, location: str) -> None:
    valid_keys = [entry.name for entry in fields(settings_class)]
    for key in validate_table(table, location):
        if key in ("timezone", "lms_timezone") and location:
            raise InputError(
                f"{SETTINGS_FILENAME} has {key} in [{location}]: move it above the first table."
            )
        if key not in valid_keys:
            description = f"key {key!r}" + (f" in [{location}]" if location else "")
            raise create_name_error(description, key, valid_keys)


def create_name_error(description: str, name: str, valid_names: Collection[str]) -> InputError:
    remedy = f"choose from {', '.join(valid_names)}" if valid_names else "remove it"
    if matches := difflib.get_close_matches(name, valid_names, n=1):
        remedy = f"write {matches[0]!r}, or remove it"
    return InputError(f"{SETTINGS_FILENAME} has an unknown {description}: {remedy}.")


def create_value_error(location: str, value: Any, expected: str) -> InputError:
    return InputError(f"{SETTINGS_FILENAME} has {location} = {value!r}: expected {expected}.")
