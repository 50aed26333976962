from contextlib import suppress
from datetime import datetime
from zoneinfo import ZoneInfo

import pytest
from hypothesis import given
from hypothesis import strategies as st

from coursekit.grading.lms.times import parse_time

BERLIN = ZoneInfo("Europe/Berlin")
FORMATS = ["%Y-%m-%dT%H:%M", "%A, %d %B %Y, %I:%M %p", "%b %d, %Y %H:%M", "%d.%m.%Y %H:%M"]


@pytest.mark.parametrize(
    "text",
    [
        "Tuesday, 5 March 2030, 11:05 PM",
        "Tuesday, March 5, 2030, 11:05\u202fPM",
        "Mar 5, 2030 at 11:05pm",
        "5-Mar-30 23:05",
        "Dienstag, 5. März 2030, 23:05",
        "mardi 5 mars 2030, 23:05",
        "martes, 5 de marzo de 2030, 23:05",
        "вторник, 5 марта 2030, 23:05",
        "2030年03月5日 星期二 23:05",
        "2030년 3월 5일, 화요일, 오후 11:05",
        "2030/3/5 下午11:05:00",
        "2030-03-05 PM 11:05",
        "05.03.2030 23:05",
        "2030-03-05T22:05:00Z",
        "2030-03-05 17:05:00 -0500",
        "2030-03-05 22:05:00.000000 UTC",
        "2030-03-05 23:05 CET",
    ],
)
def test_time_formats(text):
    time = parse_time(text, BERLIN)
    assert time.replace(tzinfo=time.tzinfo or BERLIN) == datetime(2030, 3, 5, 23, 5, tzinfo=BERLIN)


@given(st.datetimes(datetime(2000, 1, 1), datetime(2099, 1, 1)), st.sampled_from(FORMATS))
def test_formatted_time_is_parsed_back(time, time_format):
    assert parse_time(time.strftime(time_format), BERLIN) == time.replace(second=0, microsecond=0)


@given(st.lists(st.sampled_from([*"0123 /.-:+TZ", "2030", "12:30", "May", "pm", "UTC"])))
def test_any_text_gives_a_time_in_range_or_a_value_error(tokens):
    with suppress(ValueError, OverflowError):
        assert 1970 < parse_time("".join(tokens), BERLIN).year < 3000
