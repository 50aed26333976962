"""Find work whose authors are not all known. It may be that of a student who seems to have none."""

from functools import cached_property

from coursekit.grading.course.layout import Course
from coursekit.grading.course.names import are_names_compatible
from coursekit.grading.course.students import Students
from coursekit.grading.storage.attempts import AttemptHistory

UNKNOWN_MEMBERS_MESSAGE = "{}: members unknown; give `collect` --groups"


class UnclaimedWork:
    def __init__(self, course: Course, assignment: str, students: Students) -> None:
        self._course, self._assignment, self._students = course, assignment, students

    def list_candidates(self, ids: list[str]) -> list[str]:
        """Describe the work that may be that of the person whose records have these `ids`."""
        is_listed = not all(self._students[each].is_unlisted for each in ids)
        # Without any roster, every sender is unlisted, and none is another's misspelling.
        return [text for text, needs_roster in self._items if is_listed or not needs_roster]

    @cached_property
    def _items(self) -> list[tuple[str, bool]]:
        """Each description, and whether the work can only be that of a student on a roster."""
        course, name, students = self._course, self._assignment, self._students
        files = students.unmatched_files.get(name, {})
        paths = [path for path in files if not files[path].is_collected]
        paths += course.find_misplaced_work(name)
        items = [(f"{path}: no student; collect it with --student", False) for path in paths]
        groups = students.get_groups(name)
        for owner_id in course.list_students(name):
            if group_name := find_incomplete_group(course, name, students, owner_id):
                items.append((UNKNOWN_MEMBERS_MESSAGE.format(group_name), False))
                continue
            for student in map(students.__getitem__, groups.list_member_ids(owner_id)):
                if student.is_unlisted and all(
                    r.is_unlisted for r in students.list_records(student)
                ):
                    may_be_group = student.is_provisional and len(student.identifiers) == 1
                    remedy = "on no roster; give `collect` a --roster or --groups that has it"
                    items.append((f"{students.get_label(student.id)}: {remedy}", not may_be_group))
        return items


def find_incomplete_group(
    course: Course, assignment: str, students: Students, owner_id: str
) -> str:
    """The name of the group that made a submission, if its members are unknown, or else ""."""
    if group := students.get_groups(assignment).get_group(owner_id):
        return "" if group.member_ids else group.name
    if not (attempt := AttemptHistory(course, owner_id, assignment).current_attempt):
        return ""
    is_own_name = are_names_compatible(attempt.sender_name, students[owner_id].name)
    return attempt.group or ("" if is_own_name else attempt.sender_name)
