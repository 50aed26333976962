"""Parse dates with a declared or an inferred format."""

import re
import time
import warnings

import numpy as np
import pandas as pd

DATE_PATTERN = re.compile(
    r"(\d{4}([-/.])\d\d?\2\d\d?|\d\d?([-/.])\d\d?\3\d{4}|\d\d?/\d\d?/\d\d"
    r"|\d\d?[- ][A-Za-z]{3,9}[- ]\d{4}|[A-Za-z]{3,9} \d\d?, \d{4})([ T]\d.*)?"
)
_DATE_FORMATS = (
    *("%d/%m/%Y", "%m/%d/%Y", "%d/%m/%y", "%m/%d/%y", "%d-%m-%Y", "%m-%d-%Y", "%d.%m.%Y"),
    *("%d %b %Y", "%d %B %Y", "%d-%b-%Y", "%b %d, %Y", "%B %d, %Y"),
)
_TIME_FORMATS = ("", " %H:%M", " %H:%M:%S", " %I:%M %p", " %I:%M:%S %p")
_JAVA_DIRECTIVES = {
    "yyyy": "%Y", "yy": "%y", "MMMM": "%B", "MMM": "%b", "MM": "%m", "M": "%m",
    "dd": "%d", "d": "%d", "DDD": "%j", "EEEE": "%A", "EEE": "%a",
    "HH": "%H", "H": "%H", "hh": "%I", "h": "%I", "mm": "%M", "m": "%M", "a": "%p",
    "ss": "%S", "s": "%S", "SSS": "%f",
    "Z": "%z", "X": "%z", "XX": "%z", "XXX": "%z", "z": "%Z",
}  # fmt: skip


def parse_dates(values: list[str], date_format: str) -> np.ndarray:
    """Return the dates, with NaT for invalid values. Times with a zone are converted to UTC."""
    with warnings.catch_warnings(action="ignore"):
        dates = pd.to_datetime(values, format=date_format, errors="coerce", utc=True)
    return dates.tz_localize(None).as_unit("us").to_numpy()


def parse_with_best_formats(values: list[str]) -> list[np.ndarray]:
    """Return one array of dates for each format that ties for the fewest invalid values."""
    formats = []
    example = next(value for value in values if DATE_PATTERN.fullmatch(value))
    if not example[:4].isdecimal():
        candidates = (date + suffix for date in _DATE_FORMATS for suffix in _TIME_FORMATS)
        formats = [candidate for candidate in candidates if _matches_format(example, candidate)]
    results = [parse_dates(values, date_format) for date_format in formats or ["ISO8601"]]
    min_invalid_count = min(np.isnat(dates).sum() for dates in results)
    return [dates for dates in results if np.isnat(dates).sum() == min_invalid_count]


def _matches_format(value: str, date_format: str) -> bool:
    try:
        time.strptime(value, date_format)
    except ValueError:
        return False
    return True


def convert_java_format(java_format: str) -> str | None:
    """Return the ``strptime`` equivalent of a SimpleDateFormat pattern, or None if it has none."""
    parts = []
    for match in re.finditer(r"'([^']*)'|([A-Za-z])\2*|.", java_format):
        if not match[2]:
            parts.append((match[1] or match[0]).replace("%", "%%"))
        elif (directive := _JAVA_DIRECTIVES.get(match[0])) and directive not in parts:
            parts.append(directive)
        else:
            return None
    return "".join(parts)
