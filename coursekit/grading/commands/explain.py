"""``coursekit explain``: one student's marks, from each question to the course total."""

from dataclasses import dataclass

from coursekit.errors import InputError
from coursekit.grading.course.layout import Course
from coursekit.grading.course.student_index import StudentLookupError
from coursekit.grading.course.students import load_students
from coursekit.grading.scoring.final_marks import (
    AssignmentMarks,
    CourseMarks,
    StudentMarks,
    list_collected_assignments,
)
from coursekit.grading.scoring.policy import AssignmentPolicy
from coursekit.grading.scoring.rubric_sync import sync_required_rubrics
from coursekit.grading.scoring.totals import Total, compute_total, compute_weights
from coursekit.grading.storage.gradebook.history import MarkChange, read_mark_history
from coursekit.grading.storage.gradebook.marks import Mark, read_marks


@dataclass(frozen=True)
class AssignmentExplanation:
    """`marks` is None without a submission. `cell_marks` is in the order of `policy.graded_cells`.

    Attributes
    ----------
    group_label : str
        Empty if the student is in no group.
    unclaimed_work : list of str
        The work that may be the student's, if they have no submission.
    """

    policy: AssignmentPolicy
    marks: StudentMarks | None
    cell_marks: list[Mark]
    group_label: str
    is_excused: bool
    is_before_deadline: bool
    unclaimed_work: list[str]
    history: list[MarkChange]


@dataclass(frozen=True)
class Explanation:
    """`weights` has the fraction of the whole course of every assignment."""

    label: str
    assignments: list[AssignmentExplanation]
    weights: dict[str, float]
    total: Total
    slip_day_budget: int


def explain_student(course: Course, text: str, *, partial: bool = False) -> Explanation:
    """The marks that `export` gives the student whom `text` names, with their history."""
    students, names = load_students(course), list_collected_assignments(course)
    try:
        ids = [student.id for student in students.resolve_person(text)]
    except StudentLookupError as error:
        raise InputError(f"Cannot explain the marks: {error}.") from None
    sync_required_rubrics(course, names)
    course_marks = CourseMarks(course, students, partial=partial)
    settings, assignments = course_marks.settings, list(map(course_marks.get_assignment, names))
    for assignment in assignments:
        assignment.validate_rules()
    weights = compute_weights(settings, names, course.list_assignments())
    return Explanation(
        students.get_label(ids[0]),
        [_explain_assignment(course_marks, assignment, ids) for assignment in assignments],
        weights,
        compute_total(assignments, weights, ids, settings.total.drop_lowest),
        settings.late.slip_days,
    )


def _explain_assignment(
    course_marks: CourseMarks, assignment: AssignmentMarks, ids: list[str]
) -> AssignmentExplanation:
    course, name, policy = course_marks.course, assignment.name, assignment.policy
    marks = assignment.get_student_marks(ids)
    owner_id = marks.owner_id if marks else policy.groups.get_owner_id(ids[0])
    stored_marks = read_marks(course, name, owner_id).get(owner_id, {})
    is_in_group = policy.groups.get_group(owner_id) is not None
    return AssignmentExplanation(
        policy,
        marks,
        [stored_marks.get(cell.key, Mark()) for cell in policy.graded_cells],
        course_marks.students.get_submission_label(owner_id, name) * is_in_group,
        policy.is_excused(ids),
        assignment.is_before_deadline(ids),
        assignment.list_unclaimed_work(ids),
        read_mark_history(course, owner_id, name),
    )
