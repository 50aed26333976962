"""Cache files that hold one value, under a key that says what it was computed from."""

from contextlib import suppress
from pathlib import Path
from typing import TypeVar

import msgspec

from coursekit.grading.common.files import write_file_atomically

T = TypeVar("T")


def read_cached_value(path: Path, key: str, value_type: type[T]) -> T | None:
    """The value stored under `key`, or ``None`` if the file is absent, outdated or corrupt."""
    with suppress(OSError, KeyError, msgspec.MsgspecError):
        entries = msgspec.json.decode(path.read_bytes(), type=dict[str, msgspec.Raw])
        return msgspec.json.decode(entries[key], type=value_type)
    return None


def write_cached_value(path: Path, key: str, value: object) -> None:
    write_file_atomically(path, msgspec.json.encode({key: value}))
