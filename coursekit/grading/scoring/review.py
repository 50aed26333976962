"""List what the instructor must decide before the marks of an assignment are final."""

from collections.abc import Iterator, Sequence

from coursekit.grading.common.notes import Notes
from coursekit.grading.course.layout import MISPLACED_MESSAGE
from coursekit.grading.course.settings import SETTINGS_FILENAME
from coursekit.grading.scoring.final_marks import (
    FORMGRADER_DUE_MESSAGE,
    AssignmentMarks,
    CourseMarks,
    StudentMarks,
)
from coursekit.grading.scoring.unclaimed import UNKNOWN_MEMBERS_MESSAGE
from coursekit.grading.storage.attempts import list_refused_files

_NO_TIME_MESSAGE = "time unknown, so no penalty; give `collect` --times"
_UNCLAIMED_MESSAGE = "work that may be that of a student without a submission"


def review_marks(
    course_marks: CourseMarks,
    name: str,
    people: Sequence[list[str]],
    notes: Notes,
    *,
    is_in_total: bool,
) -> None:
    """Add to `notes` the issues of `people`, each given as the ids of their records."""
    course, students = course_marks.course, course_marks.students
    assignment = course_marks.get_assignment(name)
    if assignment.has_only_formgrader_due_date():
        notes.add(FORMGRADER_DUE_MESSAGE, name)
    for path in course.find_misplaced_work(name):
        notes.add(MISPLACED_MESSAGE.format(name), path)
    issues: dict[tuple[str, str], None] = {}  # the members of a group share most
    owner_ids = set()
    for ids in people:
        label, policy = students.get_label(ids[0]), assignment.policy
        if policy.is_excused(ids):
            continue
        if marks := assignment.get_student_marks(ids):
            owner_ids.add(marks.owner_id)
            work_label = students.get_submission_label(marks.owner_id, name)
            for heading, detail in _review_submission(course_marks, assignment, marks, ids):
                issues[heading, f"{work_label}: {detail}" if detail else work_label] = None
            if marks.mark.lateness.slip_days is None and marks.mark.raw is not None:
                issues["left empty until earlier late work has a time and a mark", label] = None
            continue
        if policy.get_adjustment(ids):
            issues["has an adjustment, but no submission to apply it to", label] = None
        if unclaimed := assignment.list_unclaimed_work(ids):
            issues |= dict.fromkeys((_UNCLAIMED_MESSAGE, item) for item in unclaimed)
            if is_in_total:
                heading = (
                    "no total, as that work may be theirs; if it is not, list them in "
                    f"not_submitted in {SETTINGS_FILENAME}"
                )
                issues[heading, label] = None
    for group in assignment.policy.groups:
        if not group.member_ids and group.owner_id in assignment.reader.submitted_ids:
            issues[_UNCLAIMED_MESSAGE, UNKNOWN_MEMBERS_MESSAGE.format(group.name)] = None
    assignment_notes = Notes()
    for heading, item in issues:
        assignment_notes.add(f"{name}: {heading}", item)
    for heading, items in assignment_notes.items():
        is_whole_class = len(items) == len(owner_ids) > 3 and heading.endswith(_NO_TIME_MESSAGE)
        notes[heading] = [f"all {len(items):,} submissions"] if is_whole_class else items


def _review_submission(
    course_marks: CourseMarks, assignment: AssignmentMarks, marks: StudentMarks, ids: list[str]
) -> Iterator[tuple[str, str]]:
    yield from marks.submission.issues
    lateness = marks.mark.lateness
    if lateness.is_penalty_unknown:
        action = "No penalty" if course_marks.partial else "Left empty"
        yield f"{assignment.policy.deadlines.missing_time_message}. {action} until then", ""
    elif (
        lateness.late_days is None and lateness.lms_flag is None and lateness.policy.percent_per_day
    ):
        yield _NO_TIME_MESSAGE, ""
    if refused := list_refused_files(course_marks.course, marks.owner_id, assignment.name):
        yield "`collect` refused some of the files", refused[0]
    if any(course_marks.students[each].get_status(assignment.name).is_draft for each in ids):
        yield "a draft in the LMS, not submitted", ""
