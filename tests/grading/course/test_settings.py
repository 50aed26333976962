import re
from dataclasses import fields
from datetime import UTC, datetime
from pathlib import Path
from zoneinfo import ZoneInfo

import pytest

import coursekit.grading
from coursekit.errors import InputError
from coursekit.grading.common.limits import Limits
from coursekit.grading.course.settings import Settings, UploadLimits, load_settings

TEMPLATE = (Path(coursekit.grading.__file__).parent / "templates/course.toml").read_text("utf-8")
BERLIN = ZoneInfo("Europe/Berlin")
HW1 = 'timezone = "Europe/Berlin"\n[assignments.hw1]\n'


@pytest.fixture
def write_settings(course):
    return lambda text: (course.root / "course.toml").write_text(text, encoding="utf-8")


def test_the_template_states_the_defaults(course, write_settings):
    assert load_settings(course) == Settings()
    write_settings(TEMPLATE)
    assert load_settings(course) == Settings()


def test_every_example_of_the_template_works(course, write_settings):
    write_settings(re.sub(r'(?m)^# (?=\[|\S+ =|"Li)', "", TEMPLATE))
    settings = load_settings(course)
    hw1 = settings.get_assignment("hw1_typology")
    assert hw1.due == datetime(2030, 2, 1, 22, 59, 59, tzinfo=UTC)
    assert hw1.extensions["Li Lei"] == datetime(2030, 2, 3, 22, 59, 59, tzinfo=UTC)
    assert (hw1.late.percent_per_day, hw1.files) == (20, ("extra/*.csv",))
    assert (settings.limits, settings.uploads) == (Limits(), UploadLimits())
    assert [f.name for f in fields(Limits) if f"# {f.name} =" not in TEMPLATE] == []


@pytest.mark.parametrize(
    "due",
    ["2030-07-01", '"2030-07-01"', "2030-07-01 23:59:59", '"2030-07-01T21:59:59Z"'],
)
def test_ways_to_write_a_due_date(course, write_settings, due):
    write_settings(f"\ufeff{HW1}due = {due}\nextensions.zoe.obrien = 1")
    hw1 = load_settings(course).get_assignment("hw1_typology")
    assert hw1.due == datetime(2030, 7, 1, 21, 59, 59, tzinfo=UTC)
    assert list(hw1.extensions) == ["zoe.obrien"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("[late]\npercent_per_dya = 10", "write 'percent_per_day'"),
        ("[limit]\ncells = 10", "write 'limits'"),
        ("[limits]\nmemory = 10", "write 'memory_mb'"),
        ("[limits]\nprocesses = 1.5", "an integer"),
        ("[limits]\ncell_seconds = 0", "above 0"),
        ('[late]\npercent_per_day = "10%"', "a number"),
        ("[late]\npercent_per_day = nan", "a number"),
        ("[late]\nmax_percent = 120", "to 100"),
        ('[late]\npercent_of = "all"', '"earned" or "possible"'),
        ('[late]\ntimezone = "UTC"', "above the first table"),
        ('timezone = "Europe/Berln"', "Europe/Berlin"),
        ("[assignments.hw1_typolgy]", "write 'hw1_typology'"),
        ("[assignments.hw1]\n[assignments.hw1_typology]", "two tables"),
        ("[assignments.hw1]\ndue = 2030-02-01", "no time zone"),
        (HW1 + "dew = 2030-02-01", "unknown key 'dew'"),
        (HW1 + 'due = "01/02/2030"', "a time such as"),
        (HW1 + "due = tomorrow", "line 3"),
        (HW1 + "weight = true", "a number"),
        (HW1 + "weight = " + "9" * 400, "a number"),
        (HW1 + 'files = ["/home/me/data.csv"]', "a list such as"),
        (HW1 + 'accepted_tests = "q1"', "a list such as"),
        (HW1 + 'files = [""]', "a list such as"),
        (HW1 + "extensions.zoe = 2", "no due date"),
        (HW1 + "due = 2030-02-01\nextensions.zoe = 2029-02-03", "after the due date"),
    ],
)
def test_an_invalid_setting_is_refused_with_its_fix(course, write_settings, text, message):
    write_settings(text)
    with pytest.raises(InputError, match=message):
        load_settings(course)
