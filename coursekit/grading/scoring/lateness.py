"""The late policy of course.toml, applied to submission times."""

from dataclasses import dataclass
from datetime import UTC, datetime, timedelta

from coursekit.grading.common.notes import format_count
from coursekit.grading.common.timestamps import localize_time
from coursekit.grading.course.layout import Course
from coursekit.grading.course.settings import SETTINGS_FILENAME, LatePolicy, load_settings
from coursekit.grading.course.students import Students, load_students
from coursekit.grading.scoring.student_rules import StudentRuleResolver
from coursekit.grading.storage.attempts import AttemptHistory


@dataclass(frozen=True)
class Lateness:
    """How late one submission is.

    Attributes
    ----------
    submitted, due : datetime or None
        In the course's time zone. `due` includes the student's extension.
    lms_flag : bool or None
        Whether the LMS named `lms_label`, which gives no time, marks it as late.
    slip_days : int or None
        The free late days that it uses, or None while they depend on a pending mark or time.
    """

    submitted: datetime | None
    due: datetime | None
    policy: LatePolicy
    lms_flag: bool | None = None
    lms_label: str = ""
    slip_days: int | None = 0

    @property
    def late_days(self) -> int | None:
        """Started days after the deadline and its grace period, or None if the time is unknown."""
        if self.due is None:
            return 0
        if self.submitted is None:
            return None
        time = self.submitted.astimezone(UTC) - timedelta(minutes=self.policy.grace_minutes)
        # Days are added in local time, so daylight saving does not move the hour.
        days = max(0, (time - self.due).days - 1)
        while (self.due + timedelta(days=days)).timestamp() < time.timestamp():
            days += 1
        return days

    @property
    def penalty_percent(self) -> float:
        days = (self.late_days or 0) - (self.slip_days or 0)
        return min(days * self.policy.percent_per_day, self.policy.max_percent)

    @property
    def is_penalty_unknown(self) -> bool:
        """Whether a penalty applies, but its size is unknown."""
        return self.late_days is None and bool(self.lms_flag and self.policy.percent_per_day)

    def list_remarks(self) -> list[str]:
        if self.is_penalty_unknown:
            return ["late, time unknown"]
        if self.late_days is None:
            flag = f", {'late' if self.lms_flag else 'on time'} says {self.lms_label}"
            return ["time unknown" + flag * (self.lms_flag is not None)]
        remarks = [f"{format_count(self.late_days, 'day')} late"] if self.late_days else []
        if self.slip_days is None:
            return [*remarks, "slip days pending"]
        return remarks + [f"{format_count(self.slip_days, 'slip day')} used"] * bool(self.slip_days)

    def compute_penalty(self, raw_points: float, max_points: float) -> float:
        """The points to subtract from `raw_points`."""
        base = raw_points if self.policy.percent_of == "earned" else max_points
        return max(0.0, min(raw_points, base * self.penalty_percent / 100))


class Deadlines:
    """The deadlines of one assignment. `problems` lists unresolved students of course.toml."""

    def __init__(self, course: Course, assignment: str, *, students: Students | None = None):
        self._course, self._assignment = course, assignment
        self._settings = load_settings(course)
        self.rules = self._settings.get_assignment(assignment)
        self._students = load_students(course) if students is None else students
        self.timezone = self._settings.timezone
        self._groups = self._students.get_groups(assignment)
        resolver = StudentRuleResolver(self._students, assignment)
        self.problems = resolver.problems
        self._extensions = resolver.resolve_names(self.rules.extensions, "extensions")
        # The members of a group have one submission time: the latest that is given for any.
        times = resolver.resolve_names(self.rules.submitted, "submitted")
        self._times = {
            self._groups.get_owner_id(s): times[s] for s in sorted(times, key=times.__getitem__)
        }
        self.missing_time_message = (
            "Late according to the LMS, which gives no time: enter it under "
            f"[assignments.{assignment}.submitted] in {SETTINGS_FILENAME}"
        )

    def get_due_date(self, student: str) -> datetime | None:
        """The student's deadline. An extension in course.toml overrides one from the LMS."""
        due = self.rules.due
        if due is None or student in self._extensions:
            return self._extensions.get(student)
        if extension := self._students[student].get_status(self._assignment).extension:
            return max(due, self._convert_lms_time(extension))
        return due

    def get_lateness(self, student: str, *, roster_time: datetime | None = None) -> Lateness:
        """The lateness of a submission. `roster_time` applies if no other time is known."""
        zone, owner_id = self._settings.lms_timezone, self._groups.get_owner_id(student)
        history = AttemptHistory(self._course, owner_id, self._assignment, zone)
        time = self._times.get(owner_id) or history.submission_time or roster_time
        attempt = history.current_attempt
        return Lateness(
            time and self._convert_lms_time(time),
            self.get_due_date(student),
            self.rules.late,
            attempt.is_late if attempt else None,
            attempt.lms_label if attempt else "",
        )

    def _convert_lms_time(self, time: datetime) -> datetime:
        settings = self._settings
        return localize_time(time, settings.lms_timezone).astimezone(settings.timezone or UTC)
