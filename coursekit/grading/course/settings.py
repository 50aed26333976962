"""course.toml: due dates, the late policy, extensions, weights, files and limits.

Every key is validated, because a misspelt one would silently change marks.
"""

import tomllib
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from typing import Any
from zoneinfo import ZoneInfo

from coursekit.errors import CoursekitError, InputError
from coursekit.grading.common.limits import Limits
from coursekit.grading.course.config import get_option
from coursekit.grading.course.layout import Course
from coursekit.grading.course.setting_values import SETTINGS_FILENAME as SETTINGS_FILENAME
from coursekit.grading.course.setting_values import (
    create_name_error,
    create_value_error,
    is_name,
    is_relative_pattern,
    override_fields,
    parse_like_default,
    parse_number,
    parse_time,
    parse_timezone,
    validate_keys,
    validate_table,
)

_PATTERN_KEYS = ("files", "test_files", "withheld")
_NAME_KEYS = ("accepted_tests", "forbidden_libraries", "void")
_STUDENT_KEYS = ("excused", "not_submitted")


@dataclass(frozen=True)
class LatePolicy:
    """The ``[late]`` table."""

    grace_minutes: float = 0.0
    percent_per_day: float = 0.0
    max_percent: float = 100.0
    percent_of: str = "earned"
    slip_days: int = 0


@dataclass(frozen=True)
class TotalPolicy:
    """The ``[total]`` table."""

    drop_lowest: int = 0


@dataclass(frozen=True)
class Adjustment:
    """Points that are added to one student's mark, after the late penalty."""

    points: float
    reason: str


@dataclass(frozen=True)
class UploadLimits:
    """The ``[uploads]`` table: the largest download, once unpacked, and the largest class."""

    download_gb: float = 20.0
    students: int = 5000


@dataclass(frozen=True)
class AssignmentSettings:
    """One ``[assignments.NAME]`` table. Students are named as the instructor typed them."""

    due: datetime | None = None
    late: LatePolicy = LatePolicy()
    extensions: dict[str, datetime] = field(default_factory=dict)
    submitted: dict[str, datetime] = field(default_factory=dict)
    adjustments: dict[str, Adjustment] = field(default_factory=dict)
    excused: tuple[str, ...] = ()
    not_submitted: tuple[str, ...] = ()
    void: tuple[str, ...] = ()
    weight: float | None = None
    out_of: float | None = None
    lms_column: str = ""
    files: tuple[str, ...] = ()
    test_files: tuple[str, ...] = ()
    withheld: tuple[str, ...] = ()
    accepted_tests: tuple[str, ...] = ()
    forbidden_libraries: tuple[str, ...] = ()


@dataclass(frozen=True)
class Settings:
    """The whole file. A course without one has these defaults."""

    timezone: ZoneInfo | None = None
    lms_timezone: ZoneInfo | None = None
    late: LatePolicy = LatePolicy()
    total: TotalPolicy = TotalPolicy()
    limits: Limits = field(default_factory=Limits)
    uploads: UploadLimits = UploadLimits()
    assignments: dict[str, AssignmentSettings] = field(default_factory=dict)

    def get_assignment(self, name: str) -> AssignmentSettings:
        return self.assignments.get(name) or AssignmentSettings(late=self.late)


def load_settings(course: Course) -> Settings:
    """Read and validate the course's course.toml."""
    table = _read_table(course)
    validate_keys(table, Settings, "")
    zone = parse_timezone(table, "timezone")
    late = _parse_late_policy(LatePolicy(), table.get("late", {}), "late")
    assignments = {}
    for key, entry in validate_table(table.get("assignments", {}), "assignments").items():
        try:
            name = course.resolve_assignment(key)
        except CoursekitError:
            raise create_name_error(f"assignment {key!r}", key, course.list_assignments()) from None
        if name in assignments:
            raise InputError(f"{SETTINGS_FILENAME} has two tables for {name}: merge them.")
        assignments[name] = _parse_assignment(entry, f"assignments.{key}", late, zone)
    default_limits = Limits(cell_seconds=get_nbgrader_timeout(course))
    return Settings(
        timezone=zone,
        lms_timezone=parse_timezone(table, "lms_timezone") or zone,
        late=late,
        total=override_fields(TotalPolicy(), table.get("total", {}), "total", allow_zero=True),
        limits=override_fields(default_limits, table.get("limits", {}), "limits"),
        uploads=override_fields(UploadLimits(), table.get("uploads", {}), "uploads"),
        assignments=assignments,
    )


def get_nbgrader_timeout(course: Course) -> float:
    """Seconds for one cell in nbgrader's configuration. No timeout there means one hour here."""
    sections = "NotebookClient ExecutePreprocessor Execute"
    timeout = get_option(course.config, sections, "timeout", Limits.cell_seconds)
    return float(timeout) if (timeout or 0) > 0 else 3600.0


def _read_table(course: Course) -> dict[str, Any]:
    try:
        return tomllib.loads((course.root / SETTINGS_FILENAME).read_text(encoding="utf-8-sig"))
    except FileNotFoundError:
        return {}
    except UnicodeDecodeError as error:
        raise InputError(f"{SETTINGS_FILENAME} is not UTF-8 text: save it as UTF-8.") from error
    except tomllib.TOMLDecodeError as error:
        raise InputError(
            f"{SETTINGS_FILENAME} cannot be read, {error}: fix that line, and put names and times "
            'in quotes, as in due = "2030-02-01 23:59".'
        ) from error


def _parse_assignment(
    table: Any, location: str, late: LatePolicy, zone: ZoneInfo | None
) -> AssignmentSettings:
    validate_keys(table, AssignmentSettings, location)
    due = parse_time(table["due"], f"{location}.due", zone) if "due" in table else None
    options: dict[str, Any] = {}
    for key, value in table.items():
        if key in ("weight", "out_of"):
            options[key] = parse_number(value, f"{location}.{key}", allow_zero=key == "weight")
        elif key in (*_PATTERN_KEYS, *_NAME_KEYS, *_STUDENT_KEYS):
            if key in _STUDENT_KEYS and isinstance(value, list):  # student numbers need no quotes
                value = [str(item) if type(item) is int else item for item in value]
            is_valid = is_relative_pattern if key in _PATTERN_KEYS else is_name
            if not isinstance(value, list) or not all(map(is_valid, value)):
                example = '["data/*.csv"]' if key in _PATTERN_KEYS else '["name"]'
                raise create_value_error(f"{location}.{key}", value, f"a list such as {example}")
            options[key] = tuple(value)
    if "slip_days" in validate_table(table.get("late", {}), f"{location}.late"):
        raise InputError(
            f"{SETTINGS_FILENAME} has {location}.late.slip_days, but slip days are for the whole "
            "course: move it to [late]."
        )
    return AssignmentSettings(
        due=due,
        late=_parse_late_policy(late, table.get("late", {}), f"{location}.late"),
        extensions={
            student: _parse_extension(value, f"{location}.extensions.{student}", due, zone)
            for student, value in _flatten_student_table(table, "extensions", location).items()
        },
        submitted={
            student: parse_time(value, f"{location}.submitted.{student}", zone)
            for student, value in _flatten_student_table(table, "submitted", location).items()
        },
        adjustments={
            student: _parse_adjustment(value, f"{location}.adjustments.{student}")
            for student, value in _flatten_student_table(table, "adjustments", location).items()
        },
        lms_column=parse_like_default("", table.get("lms_column", ""), f"{location}.lms_column"),
        **options,
    )


def _flatten_student_table(table: dict[str, Any], key: str, location: str) -> dict[str, Any]:
    """TOML reads the unquoted user name ``zoe.obrien`` as nested tables: join the keys again."""
    values: dict[str, Any] = {}
    subtable = validate_table(table.get(key, {}), f"{location}.{key}")
    for name, value in subtable.items():
        if isinstance(value, dict) and value.keys().isdisjoint(("points", "reason")):
            nested_values = _flatten_student_table(subtable, name, location)
            values |= {f"{name}.{suffix}": item for suffix, item in nested_values.items()}
        else:
            values[name] = value
    return values


def _parse_adjustment(value: Any, location: str) -> Adjustment:
    if isinstance(value, dict) and value.keys() == {"points", "reason"}:
        points, reason = value["points"], value["reason"]
        if type(points) in (int, float) and abs(points) < 1e12 and is_name(reason):
            return Adjustment(float(points), reason)
    raise create_value_error(location, value, '{ points = -2, reason = "..." }')


def _parse_extension(
    value: Any, location: str, due: datetime | None, zone: ZoneInfo | None
) -> datetime:
    if due is None:
        raise InputError(
            f"{SETTINGS_FILENAME} has {location}, but no due date to extend: add `due`."
        )
    if isinstance(value, int | float):
        return due + timedelta(days=parse_number(value, f"{location} (days)", maximum=366))
    deadline = parse_time(value, location, zone)
    if deadline < due:
        raise create_value_error(location, str(value), "a time after the due date")
    return deadline


def _parse_late_policy(defaults: LatePolicy, table: Any, location: str) -> LatePolicy:
    policy = override_fields(defaults, table, location, allow_zero=True)
    parse_number(policy.grace_minutes, f"{location}.grace_minutes", maximum=366 * 24 * 60)
    parse_number(policy.slip_days, f"{location}.slip_days", maximum=366)
    for key in ("percent_per_day", "max_percent"):
        parse_number(getattr(policy, key), f"{location}.{key}", maximum=100)
    if policy.percent_of not in ("earned", "possible"):
        expected = '"earned" or "possible"'
        raise create_value_error(f"{location}.percent_of", policy.percent_of, expected)
    return policy
