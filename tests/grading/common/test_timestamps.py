from datetime import UTC, datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st
from nbgrader.utils import parse_utc

from coursekit.grading.common.timestamps import parse_timestamp, read_timestamp

SUFFIXES = ["", " ", "-01", " 1", " 23:59:59", ".5", " UTC", " CET", " +9999", " Europe/", "9" * 30]


@pytest.mark.parametrize("zone", [" UTC", "", " America/New_York"])
def test_timestamp_is_parsed_as_by_nbgrader(zone):
    text = f"2030-02-01 22:59:00.000000{zone}"
    assert parse_timestamp(text) == parse_utc(text).replace(tzinfo=UTC)


def test_offset_is_in_hours_and_minutes():  # nbgrader reads it as seconds
    assert parse_timestamp("2030-02-01 22:59:00 +0100") == datetime(2030, 2, 1, 21, 59, tzinfo=UTC)


@given(st.sampled_from(["2030", "0001", "9999"]), st.lists(st.sampled_from(SUFFIXES)))
def test_any_file_gives_a_time_in_range_or_none(tmp_path_factory, year, suffixes):
    directory = tmp_path_factory.getbasetemp()
    (directory / "timestamp.txt").write_text(f"{year}-02-01{''.join(suffixes)}")
    time = read_timestamp(directory)
    assert time is None or time.year == 2030
    if year == "2030" and not suffixes:
        assert time == datetime(2030, 2, 1, tzinfo=UTC)
