"""Final marks: the points, minus the late penalty, plus an adjustment. Pending is None, never 0."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from decimal import ROUND_HALF_UP, Decimal

from coursekit.errors import InputError
from coursekit.grading.course.layout import Course
from coursekit.grading.course.settings import SETTINGS_FILENAME, Adjustment, load_settings
from coursekit.grading.course.students import Students
from coursekit.grading.scoring.lateness import Lateness
from coursekit.grading.scoring.points import PointsReader, SubmissionPoints
from coursekit.grading.scoring.policy import AssignmentPolicy
from coursekit.grading.scoring.slip_days import compute_slip_days, list_earlier_names
from coursekit.grading.scoring.tally import Tally
from coursekit.grading.scoring.unclaimed import UnclaimedWork
from coursekit.grading.storage.gradebook.marks import has_due_date

FORMGRADER_DUE_MESSAGE = f"Formgrader has a due date, but only one in {SETTINGS_FILENAME} applies"


@dataclass
class FinalMark:
    """One person's mark. `final` is `points`, scaled to `out_of`."""

    lateness: Lateness
    adjustment: Adjustment | None
    is_excused: bool
    out_of: float
    raw: float | None = None
    penalty: float | None = None
    points: float | None = None
    final: float | None = None

    def list_remarks(self) -> list[str]:
        remarks = self.lateness.list_remarks()
        if self.adjustment:
            remarks.append(f"adjusted by {self.adjustment.points:+g}: {self.adjustment.reason}")
        return remarks


@dataclass
class StudentMarks:
    """The submission that counts for one person, which may be a group's, and their mark for it."""

    owner_id: str
    submission: SubmissionPoints
    mark: FinalMark

    @property
    def status(self) -> str:
        if not self.submission.is_graded:
            return "; ".join(self.submission.remarks)
        remarks = [*self.submission.remarks, *self.mark.list_remarks()] or ["marked"]
        if self.submission.has_stale_mark:
            remarks.append("answer changed since marking")
        return "; ".join(remarks)


class CourseMarks:
    """The marks of a course, read on demand. Slip days make one assignment depend on others.

    With `partial`, unmarked written answers count as 0, and late work of unknown time is on time.
    `roster_times` has, by assignment, the submission times to use where none is stored.
    """

    def __init__(
        self,
        course: Course,
        students: Students,
        *,
        partial: bool = False,
        roster_times: Mapping[str, Mapping[str, datetime]] = {},
    ) -> None:
        self.course, self.students, self.settings = course, students, load_settings(course)
        self.partial, self.roster_times = partial, roster_times
        self._assignments: dict[str, AssignmentMarks] = {}

    def get_assignment(self, name: str) -> AssignmentMarks:
        if name not in self._assignments:
            self._assignments[name] = AssignmentMarks(self, name)
        return self._assignments[name]

    def list_earlier_assignments(self, name: str) -> list[AssignmentMarks]:
        return list(map(self.get_assignment, list_earlier_names(self.settings, name)))


class AssignmentMarks:
    """The marks of one assignment. Methods take the `ids` of one person's records."""

    def __init__(self, course_marks: CourseMarks, name: str) -> None:
        course, students = course_marks.course, course_marks.students
        self.name, self._course_marks, self._students = name, course_marks, students
        self.policy = AssignmentPolicy(
            course, name, students, course_marks.roster_times.get(name, {})
        )
        self.reader = PointsReader(course, self.policy, partial=course_marks.partial)
        self._unclaimed_work = UnclaimedWork(course, name, students)
        self._marks: dict[tuple[str, ...], StudentMarks | None] = {}

    def validate_rules(self) -> None:
        """Raise InputError if a rule that these marks depend on cannot be applied."""
        for marks in (self, *self._course_marks.list_earlier_assignments(self.name)):
            marks.policy.validate_rules()
        rules = self.policy.rules
        if rules.late.percent_per_day and self.has_only_formgrader_due_date():
            raise InputError(
                f"{FORMGRADER_DUE_MESSAGE}: set `due` under [assignments.{self.name}], or "
                "late.percent_per_day = 0."
            )

    def has_only_formgrader_due_date(self) -> bool:
        return not self.policy.rules.due and has_due_date(self._course_marks.course, self.name)

    def get_student_marks(self, ids: list[str]) -> StudentMarks | None:
        """None if the person has no submission."""
        if (key := tuple(ids)) not in self._marks:
            self._marks[key] = None
            if student := self._find_submitter(ids):
                owner_id = self.policy.groups.get_owner_id(student)
                submission = self.reader.get_points(owner_id)
                mark = self.compute_final_mark(student, submission.tally, ids)
                self._marks[key] = StudentMarks(owner_id, submission, mark)
        return self._marks[key]

    def get_final_mark(self, ids: list[str]) -> float | None:
        marks = self.get_student_marks(ids)
        return marks.mark.final if marks else None

    def compute_final_mark(
        self, student: str, tally: Tally, ids: list[str] | None = None
    ) -> FinalMark:
        """Apply the policy to `tally`, the points of the submission that counts for `student`."""
        policy = self.policy
        ids = ids or [each.id for each in self._students.list_records(self._students[student])]
        lateness = policy.get_lateness(student)
        group = policy.groups.get_group(student)
        if lateness.penalty_percent and group and group.id == student:
            # Slip days are each member's own.
            lateness = replace(lateness, slip_days=None if lateness.policy.slip_days else 0)
        elif lateness.penalty_percent and not policy.is_excused(ids):
            lateness = replace(lateness, slip_days=self._compute_slip_days(ids, lateness, tally))
        mark = FinalMark(
            lateness, policy.get_adjustment(ids), policy.is_excused(ids), policy.out_of
        )
        if tally.pending_count:
            return mark
        mark.raw = tally.earned
        if lateness.slip_days is None or (
            lateness.is_penalty_unknown and not self._course_marks.partial
        ):
            return mark
        mark.penalty = lateness.compute_penalty(mark.raw, policy.max_points)
        mark.points = mark.raw - mark.penalty
        if mark.adjustment:
            mark.points = max(0.0, mark.points + mark.adjustment.points)
        mark.final = mark.points * (policy.out_of / policy.max_points if policy.max_points else 1)
        return mark

    def compute_member_marks(self) -> dict[str, dict[str, FinalMark]]:
        """For each submission, the mark of each student whom it counts for."""
        self.reader.preload_class()
        return {
            owner_id: {
                student: self.compute_final_mark(student, self.reader.get_points(owner_id).tally)
                for student in self.policy.groups.list_member_ids(owner_id)
            }
            for owner_id in self.reader.submitted_ids
        }

    def compute_fraction(self, ids: list[str]) -> float | None:
        """The final mark divided by `out_of`. Missing work is 0 once that is certain."""
        if marks := self.get_student_marks(ids):
            final = marks.mark.final
            return None if final is None else final / (self.policy.out_of or 1)
        return None if self.is_before_deadline(ids) or self.list_unclaimed_work(ids) else 0.0

    def is_before_deadline(self, ids: list[str]) -> bool:
        due_dates = filter(None, map(self.policy.deadlines.get_due_date, ids))
        return any(due > datetime.now(UTC) for due in due_dates)

    def list_unclaimed_work(self, ids: list[str]) -> list[str]:
        """The work that may be this person's, if they have no submission."""
        if self.policy.is_confirmed_missing(ids) or self.get_student_marks(ids):
            return []
        return self._unclaimed_work.list_candidates(ids)

    def _find_submitter(self, ids: list[str]) -> str | None:
        """The one of `ids` that has a submission, alone or in a group."""
        groups, submitted_ids = self.policy.groups, self.reader.submitted_ids
        by_owner = {groups.get_owner_id(each): each for each in reversed(ids)}
        owner_ids = sorted(submitted_ids.intersection([*ids, *by_owner]))
        if len(owner_ids) > 1 or not by_owner.keys() >= set(owner_ids):
            labels = " and ".join(map(self._students.get_label, sorted({*owner_ids, *by_owner})))
            raise InputError(
                f"{labels} are one person or one group, with separate submissions of {self.name}: "
                "move those that should not count out of submitted/, or collect the work again."
            )
        if owner_ids:
            return by_owner[owner_ids[0]]
        recorded_ids = (each for each in ids if each in self.reader.recorded_ids)
        return next((each for each in recorded_ids if not groups.get_group(each)), None)

    def _compute_slip_days(self, ids: list[str], lateness: Lateness, tally: Tally) -> int | None:
        course_marks, submissions = self._course_marks, []
        for earlier in course_marks.list_earlier_assignments(self.name):
            if earlier.policy.is_excused(ids) or not (student := earlier._find_submitter(ids)):
                continue
            other = earlier.policy.get_lateness(student)
            if other.penalty_percent or (other.is_penalty_unknown and not course_marks.partial):
                owner_id = earlier.policy.groups.get_owner_id(student)
                submissions.append((other, earlier.reader.get_points(owner_id).tally))
        budget = course_marks.settings.late.slip_days
        return compute_slip_days(budget, [*submissions, (lateness, tally)])


def list_collected_assignments(course: Course) -> list[str]:
    """The assignments that have a submission. Raises InputError if there is none."""
    if names := [name for name in course.list_assignments() if course.list_students(name)]:
        return names
    raise InputError("Nothing has been submitted: run `coursekit collect` and `grade` first.")


def format_mark(value: float | None) -> str:
    """`value` with at most two decimals, rounded half up."""
    if value is None:
        return ""
    rounded = Decimal(f"{value:.9f}").quantize(Decimal("0.01"), ROUND_HALF_UP)
    return f"{rounded.normalize() + 0:f}"
