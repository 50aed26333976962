"""The rules of course.toml that name students or groups, keyed by student id."""

from collections.abc import Mapping
from typing import TypeVar

from coursekit.grading.course.settings import SETTINGS_FILENAME
from coursekit.grading.course.student_index import StudentLookupError
from coursekit.grading.course.students import Students

T = TypeVar("T")


class StudentRuleResolver:
    """Resolves the names in one assignment's tables. `problems` lists those that it cannot."""

    def __init__(self, students: Students, assignment: str) -> None:
        self._students, self._assignment = students, assignment
        self._groups = students.get_groups(assignment)
        self.problems: list[str] = []

    def resolve_names(self, values: Mapping[str, T], table: str) -> dict[str, T]:
        """Key `values` by id. A group's value applies to each member who has none of their own."""
        location = f"{SETTINGS_FILENAME}, [assignments.{self._assignment}.{table}]"
        group_values: dict[str, T] = {}
        own_values: dict[str, T] = {}
        for text, value in values.items():
            group = self._groups.find_by_name(text, exact=True) or self._groups.get_group(text)
            if group and not self._students.find_by_text(text):
                group_values |= dict.fromkeys([group.id, *group.member_ids], value)
                continue
            try:
                ids = [record.id for record in self._students.resolve_person(text)]
            except StudentLookupError as error:
                self.problems.append(f"{location}: {error}.")
                continue
            if any(own_values.get(student_id, value) != value for student_id in ids):
                self.problems.append(f"{location}: {text!r} is listed twice: remove one line.")
            else:
                own_values |= dict.fromkeys(ids, value)
        return group_values | own_values
