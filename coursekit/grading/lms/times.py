"""Parse dates and times as LMSs and spreadsheets write them."""

import re
from collections.abc import Iterable
from contextlib import suppress
from datetime import datetime, timedelta, timezone, tzinfo
from functools import cache
from itertools import product
from zoneinfo import ZoneInfo

from coursekit.grading.common.timestamps import validate_year

LANGUAGES = "de fr es it pt nl ca da sv nb fi pl cs sk hu ro tr el ru uk id he ar"
TIME_OF_DAY = re.compile(
    r"(?<![\d.:])(\d{1,2}):(\d\d)(?::(\d\d)(?:\.\d+)?)?(?:\s*([ap])\.? ?m\b\.?)?\s*(.*)$", re.I
)
# Korean, Chinese and Japanese write AM and PM before the time.
DAY_PERIODS = {"a": r"\bAM\b|오전|上午|凌晨|午前", "p": r"\bPM\b|오후|下午|晚上|午後"}


def infer_day_first(texts: Iterable[str]) -> bool | None:
    """Whether a column's 01/02/2030 is in February, or None if its dates do not determine that."""
    pairs = re.findall(r"(?<![\d/-])(\d\d?)[/-](\d\d?)[/-]\d\d", " ".join(texts))
    orders = {int(first) > 12 for first, second in pairs if max(int(first), int(second)) > 12}
    return orders.pop() if len(orders) == 1 else None


def parse_time(text: str, zone: tzinfo | None, *, day_first: bool | None = None) -> datetime:
    """Parse ``Montag, 1. Februar 2030, 23:59`` or the like. Raise ValueError if ambiguous."""
    if not (match := TIME_OF_DAY.search(text)):
        raise ValueError("it has no time of day")
    hour, minute, second = (int(number or 0) for number in match.groups()[:3])
    date_text = text[: match.start()]
    periods = (period for period, pattern in DAY_PERIODS.items() if re.search(pattern, date_text))
    if period := match[4] or next(periods, ""):
        hour = hour % 12 + (12 if period.lower() == "p" else 0)
    timestamp = datetime(*_parse_date(date_text, day_first), hour, minute, second)
    return _attach_zone(validate_year(timestamp), match[5].strip(), zone)


def _parse_date(text: str, day_first: bool | None) -> tuple[int, int, int]:
    digits = re.findall(r"\d+", text)
    numbers = [int(number) for number in digits]
    if len(numbers) == 2 and (month := _find_month(text)):
        day, year = numbers[::-1] if len(digits[0]) == 4 else numbers
    elif len(numbers) != 3:
        raise ValueError("it has no day, month and year")
    elif len(digits[0]) == 4:
        year, month, day = numbers
    else:
        day, month, year = numbers
        if not re.search(r"\d\. ?\d+\.", text) and day != month:  # with dots, the day is first
            if day_first is None:
                raise ValueError("the order of day and month is ambiguous")
            day, month = (day, month) if day_first else (month, day)
    return year + 2000 if year < 100 else year, month, day


def _find_month(text: str) -> int | None:
    # English first: the other locales are slow to load. An abbreviation may also be a weekday's.
    for languages, width in product(("en", LANGUAGES), ("wide", "abbreviated")):
        names = _load_month_names(languages, width)
        months = {m for word in re.findall(r"\w+", text.casefold()) for m in names.get(word, ())}
        if months:
            return months.pop() if len(months) == 1 else None
    return None


@cache
def _load_month_names(languages: str, width: str) -> dict[str, set[int]]:
    from babel import Locale

    names: dict[str, set[int]] = {}
    for language in languages.split():
        for context in Locale(language).months.values():
            for month, name in context[width].items():
                if not (word := re.findall(r"\w+", name.casefold())[-1]).isdigit():
                    names.setdefault(word, set()).add(month)
    return names


def _attach_zone(timestamp: datetime, zone_name: str, default_zone: tzinfo | None) -> datetime:
    if zone_name in ("", "Uhr", "h"):
        return timestamp
    if match := re.fullmatch(r"(?:Z|UTC|GMT)? ?(?:([+-])(\d\d?):?(\d\d)?)?", zone_name):
        offset = timedelta(hours=int(match[2] or 0), minutes=int(match[3] or 0))
        return timestamp.replace(tzinfo=timezone(-offset if match[1] == "-" else offset))
    if default_zone and timestamp.replace(tzinfo=default_zone).tzname() == zone_name:
        return timestamp.replace(tzinfo=default_zone)
    with suppress(KeyError, OSError, ValueError):
        if "/" in zone_name:
            return timestamp.replace(tzinfo=ZoneInfo(zone_name))
    raise ValueError(f"{zone_name!r} is not the course's time zone")
