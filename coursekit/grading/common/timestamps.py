"""Submission times, as nbgrader's exchange stores them in timestamp.txt."""

import re
from contextlib import suppress
from datetime import UTC, datetime, tzinfo
from pathlib import Path

TIMESTAMP_FILENAME = "timestamp.txt"


def parse_timestamp(text: str) -> datetime:
    """Parse ``2030-02-01 22:59:00.000000 UTC``. Without a time zone, nbgrader means UTC."""
    with suppress(ValueError):
        timestamp = datetime.fromisoformat(text.strip().removesuffix(" UTC"))
        return validate_year(localize_time(timestamp, UTC))
    if not re.match(r"\s*\d{4}-\d\d-\d\d \d", text):
        raise ValueError("not a timestamp")
    from nbgrader.utils import parse_utc  # slow to import, and only other time zones need it

    return validate_year(parse_utc(text.strip()).replace(tzinfo=UTC))


def validate_year(timestamp: datetime) -> datetime:
    """Reject sentinel years such as 1 and 9999, in which date arithmetic overflows."""
    if not 1970 < timestamp.year < 3000:
        raise ValueError(f"the year {timestamp.year} is out of range")
    return timestamp


def format_timestamp(timestamp: datetime) -> str:
    return timestamp.astimezone(UTC).strftime("%Y-%m-%d %H:%M:%S.%f UTC")


def read_timestamp(directory: Path) -> datetime | None:
    """The time of the submission in `directory`, or None if it is missing or invalid."""
    try:
        text = (directory / TIMESTAMP_FILENAME).read_text(encoding="utf-8-sig")
        return parse_timestamp(text).astimezone(UTC)
    except (FileNotFoundError, IsADirectoryError, ValueError, OverflowError):
        return None


def localize_time(timestamp: datetime, zone: tzinfo | None) -> datetime:
    """Attach `zone`, or else UTC, to a naive `timestamp`."""
    return timestamp if timestamp.tzinfo else timestamp.replace(tzinfo=zone or UTC)
