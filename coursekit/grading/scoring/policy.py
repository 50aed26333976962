"""One assignment's rules in course.toml: void questions, excusals, adjustments and deadlines."""

import difflib
from collections.abc import Mapping, Sequence
from datetime import datetime

from coursekit.errors import InputError
from coursekit.grading.assignment.loader import load_assignment
from coursekit.grading.assignment.model import Assignment, AssignmentCell, CellKey
from coursekit.grading.course.layout import Course
from coursekit.grading.course.settings import SETTINGS_FILENAME, Adjustment, load_settings
from coursekit.grading.course.students import Students
from coursekit.grading.scoring.lateness import Deadlines, Lateness
from coursekit.grading.scoring.student_rules import StudentRuleResolver


class AssignmentPolicy:
    """None of these rules enters a digest, so changing them needs no regrade.

    Methods take the `ids` of one person's records. `roster_times` are the submission times to use
    where none is stored.

    Attributes
    ----------
    cells : list of AssignmentCell
        The graded cells that are not void. `max_points` is their sum.
    problems : list of str
        The students and cells of course.toml that cannot be resolved, apart from the deadlines'.
    """

    def __init__(
        self,
        course: Course,
        name: str,
        students: Students,
        roster_times: Mapping[str, datetime] = {},
    ) -> None:
        self.name, self._students, self._roster_times = name, students, roster_times
        self.deadlines = Deadlines(course, name, students=students)
        self.groups, self.rules = students.get_groups(name), self.deadlines.rules
        resolver = StudentRuleResolver(students, name)
        self.problems = resolver.problems
        self._adjustments = resolver.resolve_names(self.rules.adjustments, "adjustments")
        self._excused, self._not_submitted = (
            resolver.resolve_names(dict.fromkeys(getattr(self.rules, key), True), key)
            for key in ("excused", "not_submitted")
        )
        self.graded_cells = load_assignment(course, name).graded_cells
        self.void_keys = {key for text in self.rules.void for key in self._resolve_cell(text)}
        self.cells = [cell for cell in self.graded_cells if cell.key not in self.void_keys]
        self.max_points = sum(cell.max_points or 0.0 for cell in self.cells)
        self.out_of = self.rules.out_of or self.max_points
        if self.void_keys and not self.max_points:
            self.problems.append(
                f"{SETTINGS_FILENAME}, [assignments.{name}]: void leaves no points: remove it, "
                "and set weight = 0."
            )

    def validate_rules(self) -> None:
        """Raise InputError if course.toml names a student or cell that cannot be resolved."""
        if problems := [*self.problems, *self.deadlines.problems]:
            raise InputError(problems[0])

    def is_excused(self, ids: Sequence[str]) -> bool:
        """According to course.toml, or to the LMS's last roster."""
        return any(
            each in self._excused or self._students[each].get_status(self.name).is_excused
            for each in ids
        )

    def is_confirmed_missing(self, ids: Sequence[str]) -> bool:
        return any(each in self._not_submitted for each in ids)

    def get_adjustment(self, ids: Sequence[str]) -> Adjustment | None:
        return next((self._adjustments[each] for each in ids if each in self._adjustments), None)

    def get_lateness(self, student: str) -> Lateness:
        """Before slip days."""
        return self.deadlines.get_lateness(student, roster_time=self._roster_times.get(student))

    def has_own_rules(self, student: str, group_id: str) -> bool:
        """Whether a member's mark may differ from the one on the group's shared page."""
        own, shared = self.get_lateness(student), self.get_lateness(group_id)
        return (
            own.penalty_percent != shared.penalty_percent
            or bool(own.penalty_percent and own.policy.slip_days)
            or self.get_adjustment([student]) != self.get_adjustment([group_id])
        )

    def _resolve_cell(self, text: str) -> list[CellKey]:
        keys = _match_cells(self.graded_cells, text)
        if len(keys) == 1:
            return keys
        names = [cell.name for cell in self.graded_cells]
        choices = ["/".join(key) for key in keys] or difflib.get_close_matches(text, names) or names
        self.problems.append(
            f"{SETTINGS_FILENAME}, [assignments.{self.name}]: void has {text!r}, which is not the "
            f"id of one cell with points: choose from {', '.join(choices)}."
        )
        return []


def find_void_keys(course: Course, assignment: Assignment) -> set[CellKey]:
    """`AssignmentPolicy.void_keys`, without loading the students."""
    texts = load_settings(course).get_assignment(assignment.name).void
    matches = (_match_cells(assignment.graded_cells, text) for text in texts)
    return {keys[0] for keys in matches if len(keys) == 1}


def _match_cells(cells: Sequence[AssignmentCell], text: str) -> list[CellKey]:
    """`text` is a cell's id, or ``notebook/id``."""
    return [cell.key for cell in cells if text in (cell.name, "/".join(cell.key))]
