from datetime import datetime
from zoneinfo import ZoneInfo

import pytest

from coursekit.errors import InputError
from coursekit.grading.course.settings import Settings
from coursekit.grading.lms.adapters.registry import read_roster

BERLIN = ZoneInfo("Europe/Berlin")
ROSTER = "id,name,email\n007,Zoë O'Brien,z@x.edu\n1008,李雷,l@x.edu\n"


@pytest.fixture
def parse_roster(driver):
    return lambda text, **options: read_roster(
        driver.write_file("r.csv", text, **options), Settings()
    )


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        (ROSTER, "utf-8-sig"),
        (ROSTER.replace(",", "\t"), "utf-16"),
        (ROSTER.replace(",", ";").replace("\n", "\r\n"), "utf-8"),
        ("Spring term\n\n" + ROSTER.replace("\n1", "\n,,\n1"), "utf-8"),
        (f"```\n{ROSTER}```\n", "utf-8"),
        (ROSTER.replace("id,name,email", " ID , Full Name ,E-mail"), "utf-8"),
        (ROSTER.replace("007", '="007"').replace("1008", "1008.0"), "utf-8"),
        (ROSTER + "Total,,\n", "utf-8"),
        (ROSTER + "\n,TOTAL:,2\nAverage,,\n", "utf-8"),
        (ROSTER + "Total: 2 students\n", "utf-8"),
        (ROSTER.replace("1008", '"1,008"') + "id,name,email\n", "utf-8"),
    ],
)
def test_roster_variants(parse_roster, text, encoding):
    assert [(row.name, row.identifiers) for row in parse_roster(text, encoding=encoding).rows] == [
        ("Zoë O'Brien", {"login": "007", "email": "z@x.edu"}),
        ("李雷", {"login": "1008", "email": "l@x.edu"}),
    ]


@pytest.mark.parametrize(
    ("text", "location"),
    [
        ("colour,size\nred,1\n", "line 1"),
        ("id,name\n", r"r\.csv"),
        ("id,name\n1,Ada\n1,Bob\n", "line 3.*line 2"),
        ("id,name\n1.23457E+11,Ada\n", "line 2.*1.23457E"),
        ("id,name\n1,Ada\n2,King, Bob\n3,Cy\n", "line 3"),
        ("id,id\n1,2\n", "line 1.*'id'"),
        ("id,submitted\n1,01/02/2030 10:00\n", "line 2.*01/02/2030"),
        ("id,submitted\n1,2030-02-01\n", "line 2.*2030-02-01"),
        ("id,submitted\n1,9999-12-31 23:59\n", "line 2.*9999"),
    ],
)
def test_ambiguous_roster_is_refused_with_its_location(parse_roster, text, location):
    with pytest.raises(InputError, match=location):
        parse_roster(text).read_times(BERLIN)


def test_one_date_determines_the_order_of_day_and_month(parse_roster):
    times = parse_roster("id,submitted\n1,01/02/2030 10:00\n2,31/01/2030 10:00\n3,-").read_times(
        BERLIN
    )
    assert list(times.values()) == [datetime(2030, 2, 1, 10), datetime(2030, 1, 31, 10)]


@pytest.mark.parametrize("row", ["total,Tom Otal", "7,Sum", "sum,"])
def test_last_student_is_not_taken_for_a_total(parse_roster, row):
    assert len(parse_roster(f"id,name\n1,Ada\n{row}").rows) == 2


def test_shared_email_address_identifies_nobody(parse_roster):
    rows = parse_roster("id,name,email\n1,Ada,office@x.edu\n2,Bob,office@x.edu").rows
    assert [row.identifiers for row in rows] == [{"login": "1"}, {"login": "2"}]


def test_numbered_headings_are_not_detected_as_moodle(parse_roster):
    roster = parse_roster("id,Quiz (1),Quiz (2)\nstu12,5,6")
    assert (roster.lms_name, roster.rows[0].identifiers) == ("plain", {"login": "stu12"})


def test_code_page_needs_the_encoding_option(driver):
    path = driver.write_file("r.csv", "id,name\n1,Łukasz Wałęsa", encoding="cp1250")
    with pytest.raises(InputError, match=r"r\.csv, line 2.*CSV UTF-8.*--encoding"):
        read_roster(path, Settings())
    assert read_roster(path, Settings(), encoding="cp1250").rows[0].name == "Łukasz Wałęsa"
