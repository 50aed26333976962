"""Find the submissions that the instructor should review, and the reasons."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from enum import StrEnum

from coursekit.grading.assignment.model import AssignmentCell, CellKey
from coursekit.grading.common.notes import format_count
from coursekit.grading.course.layout import Course
from coursekit.grading.results import Result
from coursekit.grading.scoring.final_marks import FinalMark
from coursekit.grading.scoring.policy import AssignmentPolicy
from coursekit.grading.scoring.tally import get_mark
from coursekit.grading.storage.attempts import list_refused_files
from coursekit.grading.storage.gradebook.marks import Mark, list_recorded_students
from coursekit.grading.storage.validity import find_outdated_students


class ConcernKind(StrEnum):
    """In order of urgency."""

    NO_MARK = "No mark"
    HELD = "Held"
    NOT_GRADED = "Not graded"
    OUTDATED = "Out of date"
    FILE_REFUSED = "File refused"
    FLAGGED = "Flagged"
    ANSWER_CHANGED = "Answer changed"
    ABOVE_MAXIMUM = "Above maximum"
    WARNING = "Warning"
    LATE = "Late"
    REPAIRED = "Repaired"


_Reason = tuple[ConcernKind, str]


@dataclass(frozen=True)
class Concern:
    """One reason for a review, and the students whom it applies to."""

    kind: ConcernKind
    reason: str
    students: list[str]


def find_concerns(
    course: Course,
    policy: AssignmentPolicy,
    results: Mapping[str, Result],
    marks: Mapping[str, Mapping[CellKey, Mark]],
    final_marks: Mapping[str, Mapping[str, FinalMark]],
    get_name: Callable[[str], str],
) -> list[Concern]:
    """Each reason once, with its students, so that a fault of the whole class takes one line.

    `final_marks` has, for each submission, the mark of each student whom it counts for.
    """
    name = policy.name
    remedy = f"Run `coursekit grade {name}`."
    students_by_reason: dict[_Reason, set[str]] = defaultdict(set)
    flagged = list_recorded_students(course, name, flagged=True)
    outdated = find_outdated_students(course, name)
    students_by_reason[ConcernKind.FLAGGED, "A marker flagged it in formgrader."] = flagged
    students_by_reason[ConcernKind.OUTDATED, f"The work or the tests changed. {remedy}"] = outdated
    for student in course.list_students(name):
        student_marks, refusals = marks.get(student, {}), list_refused_files(course, student, name)
        reasons = [(ConcernKind.FILE_REFUSED, refusal) for refusal in refusals]
        reasons += _review_members(final_marks[student], get_name)
        reasons += _review_marks(policy.cells, student_marks)
        if student in results:
            reasons += _review_result(results[student], student_marks, policy.void_keys)
        elif student not in marks:
            reasons.append((ConcernKind.NOT_GRADED, remedy))
        for reason in reasons:
            students_by_reason[reason].add(student)
    concerns = [Concern(*key, sorted(ids)) for key, ids in students_by_reason.items() if ids]
    kinds = list(ConcernKind)
    return sorted(concerns, key=lambda c: (kinds.index(c.kind), len(c.students), c.reason))


def _review_marks(
    cells: Sequence[AssignmentCell], marks: Mapping[CellKey, Mark]
) -> Iterator[_Reason]:
    for cell in cells:
        mark, label = get_mark(cell, marks), f"{cell.question} (`{cell.name}`)"
        if mark.stale:
            yield ConcernKind.ANSWER_CHANGED, f"{label}: the mark is for an earlier answer."
        if (mark.manual or 0) > (cell.max_points or 0):
            reason = f"{label}: the manual mark {mark.manual:g} counts as {cell.max_points:g}."
            yield ConcernKind.ABOVE_MAXIMUM, reason


def _review_result(
    result: Result, marks: Mapping[CellKey, Mark], void_keys: set[CellKey]
) -> Iterator[_Reason]:
    if not result.graded:
        yield ConcernKind.NO_MARK, result.cause or ""
    yield from ((ConcernKind.WARNING, warning) for warning in result.warnings)
    yield from ((ConcernKind.REPAIRED, repair) for repair in result.repairs)
    for change in result.pending_changes:
        yield ConcernKind.WARNING, f"A regrade with this version would change a mark: {change}"
    for cell in (cell for cell in result.cells if cell.key not in void_keys):
        if cell.hold_reason and marks.get(cell.key, Mark()).score is None:
            yield ConcernKind.HELD, f"`{cell.name}`: {cell.hold_reason}"
        for verdict in cell.checks:
            if verdict["outcome"] == "forbidden":
                yield ConcernKind.WARNING, f"`{verdict['name']}`: {verdict['summary']}"


def _review_members(
    marks: Mapping[str, FinalMark], get_name: Callable[[str], str]
) -> Iterator[_Reason]:
    """The lateness of one submission. It names the members of a group if theirs differs."""
    reasons = {member: tuple(_review_lateness(mark)) for member, mark in marks.items()}
    is_uniform = len(set(reasons.values())) == 1
    for member, own_reasons in reasons.items():
        for kind, text in own_reasons:
            yield kind, text if is_uniform else f"{get_name(member)}: {text}"


def _review_lateness(mark: FinalMark) -> Iterator[_Reason]:
    lateness = mark.lateness
    if mark.is_excused:
        return
    if lateness.late_days:
        days, cost = format_count(lateness.late_days, "day"), f"costs {lateness.penalty_percent:g}%"
        if lateness.slip_days is None:
            cost = "may use slip days"
        elif lateness.slip_days:
            cost = f"uses {format_count(lateness.slip_days, 'slip day')} and {cost}"
        yield ConcernKind.LATE, f"By {days}, which {cost}."
    elif lateness.is_penalty_unknown:
        yield ConcernKind.LATE, "The LMS gives no submission time: enter it in course.toml."
