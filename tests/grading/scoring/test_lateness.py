from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

import pytest

from coursekit.grading.course.settings import LatePolicy
from coursekit.grading.course.student import AssignmentStatus, Student
from coursekit.grading.course.students import Students
from coursekit.grading.scoring.lateness import Deadlines, Lateness
from tests.grading.helpers import HW1
from tests.grading.lms.helpers import NOTEBOOK, CourseDriver

BERLIN = ZoneInfo("Europe/Berlin")
SETTINGS = 'timezone = "Europe/Berlin"\n[assignments.hw1]\ndue = "2030-02-01 12:00"\n'


@pytest.fixture
def driver(tmp_path):
    return CourseDriver(tmp_path)


def create_deadlines(driver, settings, lms_extension=None):
    driver.write_settings(settings)
    students = [
        Student("l1", "Li Lei", "", {"canvas": "1"}, {HW1: AssignmentStatus(lms_extension)}),
        Student("anon", "Li Lei", "", {"canvas": "1"}),
        Student("l2", "Li Lei", "", {"email": "l2@x.edu"}),
    ]
    return Deadlines(driver.course, HW1, students=Students(students))


@pytest.mark.parametrize(
    ("due", "submitted", "days"),
    [
        ("2030-10-26T23:59", "2030-10-20T12:00:00Z", 0),
        ("2030-10-26T23:59", "2030-10-26T22:14:00Z", 0),
        ("2030-10-26T23:59", "2030-10-26T22:14:01Z", 1),
        ("2030-10-26T23:59", "2030-10-27T23:14:00Z", 1),  # this day has 25 hours
        ("2030-10-26T23:59", "2030-10-27T23:14:01Z", 2),
        ("2030-03-30T23:59", "2030-03-31T22:14:01Z", 2),  # this day has 23 hours
        ("2030-10-26T23:59", "2030-11-25T12:00:00Z", 30),
    ],
)
def test_late_days_are_counted_in_local_time(due, submitted, days):
    due = datetime.fromisoformat(due).replace(tzinfo=BERLIN)
    time = datetime.fromisoformat(submitted).astimezone(BERLIN)
    assert Lateness(time, due, LatePolicy(grace_minutes=15)).late_days == days


@pytest.mark.parametrize(
    ("policy", "penalty"),
    [
        (LatePolicy(), 0),
        (LatePolicy(percent_per_day=10), 1.8),
        (LatePolicy(percent_per_day=10, percent_of="possible"), 3),
        (LatePolicy(percent_per_day=10, max_percent=25), 1.5),
        (LatePolicy(percent_per_day=30, percent_of="possible"), 6),
    ],
)
def test_penalty_for_three_days_on_six_of_ten_points(policy, penalty):
    due = datetime(2030, 1, 1, tzinfo=UTC)
    assert Lateness(due + timedelta(days=3), due, policy).compute_penalty(6, 10) == pytest.approx(
        penalty
    )


@pytest.mark.parametrize(
    ("has_due_date", "lms_flag", "percent_per_day", "is_undecided"),
    [
        (True, True, 10, True),
        (True, True, 0, False),
        (True, None, 10, False),
        (False, True, 10, False),
    ],
)
def test_unknown_time(has_due_date, lms_flag, percent_per_day, is_undecided):
    due = datetime(2030, 1, 1, tzinfo=UTC) if has_due_date else None
    lateness = Lateness(None, due, LatePolicy(percent_per_day=percent_per_day), lms_flag)
    assert (lateness.is_penalty_unknown, lateness.penalty_percent) == (is_undecided, 0)


@pytest.mark.parametrize(
    ("line", "lms_extension", "expected_due_date"),
    [
        ("", None, "2030-02-01 12:00"),
        ("", datetime(2030, 2, 5, 20), "2030-02-05 12:00"),
        ("", datetime(2030, 1, 5, 20), "2030-02-01 12:00"),
        ("extensions.anon = 2", datetime(2030, 2, 5, 20), "2030-02-03 12:00"),
    ],
)
def test_extension_precedence(driver, line, lms_extension, expected_due_date):
    settings = f'lms_timezone = "Asia/Tokyo"\n{SETTINGS}{line}'
    due = create_deadlines(driver, settings, lms_extension).get_due_date("l1")
    assert f"{due:%Y-%m-%d %H:%M}" == expected_due_date


@pytest.mark.parametrize(
    ("lines", "named_value"),
    [
        ("extensions.zoey = 1", "zoey"),
        ('extensions."Li Lei" = 1', "l1 or anon or l2"),
        ("extensions.l1 = 1\nextensions.anon = 2", "anon"),
        ('extensions.l2 = 1\nextensions."l2@x.edu" = 2', "l2@x.edu"),
    ],
)
def test_unresolved_student_in_course_toml(driver, lines, named_value):
    (problem,) = create_deadlines(driver, SETTINGS + lines).problems
    assert named_value in problem


def test_submission_time_precedence(driver):
    def get_submission_time(line):
        driver.write_settings(SETTINGS + line)
        return str(
            Deadlines(driver.course, HW1)
            .get_lateness("ada", roster_time=datetime(2030, 1, 1))
            .submitted
        )

    # It is collected before course.toml sets the time zone.
    driver.collect({f"HW_ada_attempt_2030-02-02-09-00-00_{NOTEBOOK}": ""})
    assert get_submission_time("") == "2030-02-02 09:00:00+01:00"
    assert get_submission_time('submitted.ada = "2030-02-07 10:00"') == "2030-02-07 10:00:00+01:00"
