"""Versioned JSON records, such as students.json and attempts.json."""

from pathlib import Path
from typing import TypeVar

import msgspec

from coursekit.errors import CoursekitError
from coursekit.grading.common.files import write_file_atomically

VERSION = 1
Record = TypeVar("Record", bound=msgspec.Struct)


def read_record(path: Path, record_type: type[Record]) -> Record:
    """The record in `path`, or the defaults of `record_type` if there is no such file."""
    try:
        fields = msgspec.json.decode(path.read_bytes(), type=dict)
        if (version := fields.get("version")) != VERSION:
            raise CoursekitError(
                f"{path} has format version {version}, expected {VERSION}: "
                "use the version of coursekit that wrote it."
            )
        return msgspec.convert(fields, record_type)
    except FileNotFoundError:
        return record_type()
    except (msgspec.MsgspecError, UnicodeError) as error:
        raise CoursekitError(f"{path} is corrupt ({error}): restore it from a backup.") from error


def encode_record(record: msgspec.Struct) -> bytes:
    content = msgspec.json.encode({"version": VERSION, **msgspec.to_builtins(record)})
    return msgspec.json.format(content, indent=1) + b"\n"


def write_record(path: Path, record: msgspec.Struct) -> None:
    write_file_atomically(path, encode_record(record))
