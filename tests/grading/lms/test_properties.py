"""The readers recover generated valid input, and raise only InputError for corrupted input."""

import csv
import io
import json
from datetime import datetime
from zoneinfo import ZoneInfo

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from coursekit.errors import InputError
from coursekit.grading.common.notes import Notes
from coursekit.grading.course.settings import Settings, load_settings
from coursekit.grading.course.students import Students
from coursekit.grading.lms.adapters.protocol import MarkColumn
from coursekit.grading.lms.adapters.registry import parse_download, read_roster
from coursekit.grading.lms.archive import ArchiveEntry
from coursekit.grading.lms.downloads import DownloadContext
from coursekit.grading.lms.matching import enroll_students
from coursekit.grading.lms.template import find_mark_column, read_scale
from coursekit.grading.scoring.lateness import Lateness
from tests.grading.helpers import HW1
from tests.grading.lms.helpers import BLACKBOARD, CANVAS, MOODLE, NOTEBOOK, ROSTER, CourseDriver

BERLIN = ZoneInfo("Europe/Berlin")
CONTEXT = DownloadContext(HW1, {HW1: [NOTEBOOK]})


@pytest.fixture(scope="module")
def driver(tmp_path_factory):
    return CourseDriver(tmp_path_factory.mktemp("properties"))


TEXTS = ["", ".", "/", "**x", "*.csv", "UTC", "Europe", "2030-02-01", "2030-02-01T10:00Z", "\0"]
VALUES = ["0", "1", "-1", "1e400", "nan", "true", "[]", "{}", "{a = {}}", "10:00:00", "9" * 400]
VALUES += ["2030-02-01", "0001-01-01T00:00:00+14:00", *map(json.dumps, TEXTS)]
DATES = {"2030-02-01", '"2030-02-01"', '"2030-02-01T10:00Z"'}
VALID_VALUES = {
    "timezone": {'"UTC"'},
    "late": {"{}"},
    "late.grace_minutes": {"0", "1"},
    "late.percent_of": set(),
    "limits.cells": {"1"},
    "assignments.hw1.due": DATES,
    "assignments.hw1.weight": {"0", "1"},
    "assignments.hw1.out_of": {"1"},
    "assignments.hw1.files": {"[]"},
    "assignments.hw1.extensions.a.b": {"0", "1", "{}", "{a = {}}", *DATES},
    "assignments.hw1.submitted.a": {"{}", "{a = {}}", *DATES},
}


@settings(max_examples=200)
@given(st.sampled_from(list(VALID_VALUES)), st.sampled_from(VALUES))
def test_course_toml_is_accepted_exactly_if_valid(driver, key, value):
    table = {"timezone": '"Europe/Berlin"', "assignments.hw1.due": "2030-01-01", key: value}
    driver.write_settings("\n".join(map(" = ".join, table.items())))
    if value in VALID_VALUES[key]:
        rules = load_settings(driver.course).get_assignment(HW1)
        days = Lateness(datetime(2030, 3, 1, 12, tzinfo=BERLIN), rules.due, rules.late).late_days
        assert 28 <= days <= 59
    else:
        with pytest.raises(InputError):
            load_settings(driver.course)


NAMES = st.sampled_from(["O'Brien, Zoë", "李雷", 'Bo "B" Ek', "=1+1", "van der Berg; Jan"])
CLASS_LISTS = st.dictionaries(st.integers(1, 10**9).map(str), NAMES, min_size=1, max_size=6)
LAYOUTS = {  # the header, and a row for an id and a name
    "plain": ("id,name", "{0}|{1}"),
    "canvas": ("Student,ID,SIS Login ID,HW1 (5)", "{1}|{0}||"),
    "moodle": ("Identifier,Full name,Grade,Last modified (grade)", "Participant {0}|{1}||-"),
    "blackboard": ("Last Name,First Name,Username,HW1 [Total Pts: 5 Score] |1", "{1}||{0}|"),
}


@given(st.sampled_from(list(LAYOUTS)), CLASS_LISTS, st.sampled_from(",;\t"))
def test_generated_roster_is_read_back(driver, lms, names, separator):
    header, row_format = LAYOUTS[lms]
    rows = [header.split(","), *(row_format.format(*item).split("|") for item in names.items())]
    csv.writer(buffer := io.StringIO(), delimiter=separator).writerows(rows)
    roster = read_roster(driver.write_file("r.csv", buffer.getvalue()), Settings())
    assert roster.lms_name == lms
    assert [(*row.identifiers.values(), row.name) for row in roster.rows] == list(names.items())


CELLS = [",", ";", "\n", '"', "", "-", "7", "²", "1.2.3", "9" * 400, "(", "|1", "[", "id", "13:00"]
EDITS = st.tuples(st.floats(0, 1), st.integers(0, 12), st.sampled_from(CELLS))


def test_corrupted_roster_is_read_or_refused(driver):
    outcomes = []

    @settings(max_examples=200)
    @given(
        st.sampled_from([ROSTER, CANVAS, BLACKBOARD, *MOODLE.values()]), st.lists(EDITS, max_size=3)
    )
    def check_roster(text, edits):
        text = text.format("5", "-", "")
        for position, length, replacement in edits:
            start = int(position * len(text))
            text = text[:start] + replacement + text[start + length :]
        try:
            roster = read_roster(driver.write_file("r.csv", text), Settings())
            matches = enroll_students(students := Students(), roster, HW1, Notes())
            assert all(student.id.strip(".") and "/" not in student.id for student in students)
            if (index := find_mark_column(roster, MarkColumn(HW1, "hw1"))) is not None:
                assert index not in roster.columns.values()
                assert (read_scale(roster, index).maximum or 0) >= 0
            assert roster.read_times(BERLIN).keys() <= matches.keys()
            outcomes.append("read")
        except InputError:
            assert edits
            outcomes.append("refused")

    check_roster()
    assert set(outcomes) == {"read", "refused"}


@given(
    st.sampled_from(
        [
            "x_{0}_9{0}_{1}",
            "x_LATE_{0}_9{0}_{1}",
            "X Y_{0}_assignsubmission_file/{1}",
            "HW_{0}_attempt_2030-02-01-09-00-00_{1}",
            f"{{0}}+{HW1}+2030-02-01 09:00:00 UTC+a/{{1}}",
            "{0}/{1}",
        ]
    ),
    st.sets(st.integers(1, 10**6).map(str), min_size=1, max_size=5),
    st.sampled_from([NOTEBOOK, "Copy of hw_1_2.ipynb", "01_a b.ipynb", "LATE.ipynb"]),
)
def test_generated_download_is_attributed_to_its_senders(pattern, ids, filename):
    entries = [ArchiveEntry(pattern.format(sender, filename), 0, 0, bytes) for sender in ids]
    uploads = parse_download(entries, CONTEXT).uploads
    assert {u.sender.value: list(u.files) for u in uploads} == {i: [filename] for i in ids}


TOKENS = ["_", "/", "7", "ada", ".ipynb", "LATE", ".txt", "_assignsubmission_file", "+", HW1]


@settings(max_examples=200)
@given(st.lists(st.lists(st.sampled_from([*TOKENS, "_attempt_2030-02-01-09-00-00"]), min_size=1)))
def test_every_file_is_matched_or_listed(names):
    entries = [ArchiveEntry("x" + "".join(tokens), 0, 0, bytes) for tokens in names]
    download = parse_download(entries, CONTEXT)
    matched_count = sum(len(upload.files) for upload in download.uploads)
    assert matched_count + len(download.unmatched) == len(entries)
