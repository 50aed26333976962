"""The students of a course, with their groups, as stored in students.json."""

import re
import sqlite3
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import closing, contextmanager, suppress

import msgspec

from coursekit.grading.common.records import read_record, write_record
from coursekit.grading.course.groups import GROUP_WORD, Group, Groups, get_group_key, get_group_slug
from coursekit.grading.course.layout import Course
from coursekit.grading.course.student import Student
from coursekit.grading.course.student_index import StudentIndex

STUDENTS_FILENAME = "students.json"


class UnmatchedFile(msgspec.Struct):
    """A downloaded file whose name identifies no student, unless `is_collected` by hand."""

    digest: str
    is_collected: bool = False


class _StudentsRecord(msgspec.Struct):
    students: list[Student] = []
    groups: dict[str, list[Group]] = {}
    unmatched_files: dict[str, dict[str, UnmatchedFile]] = {}


class Students(StudentIndex):
    """The students of a course and their groups.

    `unmatched_files` is keyed by assignment and file name.
    """

    def __init__(
        self, students: Iterable[Student] = (), groups: Mapping[str, list[Group]] = {}
    ) -> None:
        self.unmatched_files: dict[str, dict[str, UnmatchedFile]] = {}
        self._groups = defaultdict(Groups, {name: Groups(each) for name, each in groups.items()})
        super().__init__(students, (group.id for each in groups.values() for group in each))

    def get_groups(self, assignment: str) -> Groups:
        return self._groups[assignment]

    def get_submission_label(self, owner_id: str, assignment: str) -> str:
        """The student's label, or the group's name and its members."""
        if not (group := self.get_groups(assignment).get_group(owner_id)):
            return self.get_label(owner_id)
        members = "; ".join(map(self.get_name, group.member_ids))
        return f"{group.name} ({members or 'members unknown'})"

    def add_group(self, assignment: str, name: str, submitted_ids: Collection[str]) -> Group:
        """Add a group without members. Work that was collected under its name becomes its own."""
        groups, key = self.get_groups(assignment), get_group_slug(name)
        collected = (self[each] for each in submitted_ids if self[each].is_unlisted)
        ids = [
            student.id
            for student in collected
            if key and get_group_slug(student.name or student.id) == key
            if "canvas" not in student.identifiers  # Canvas gives a group a member's id
        ]
        namesakes = (each.find_by_name(name, exact=True) for each in self._groups.values())
        ids += (group.id for group in namesakes if group)
        prefix = "" if re.match(GROUP_WORD, get_group_key(name)) else "group_"
        unused = (self[each] for each in ids if not groups.get_group(each))
        record = next(unused, None) or self.add_student(prefix + name)
        self._convert_to_group(record, name)
        groups.add_group(group := Group(record.id, name, record.id))
        return group

    def save(self, course: Course) -> None:
        """Write students.json. Use `edit_students` where another command may run."""
        groups = {name: list(each) for name, each in self._groups.items() if any(each)}
        record = _StudentsRecord(list(self._by_id.values()), groups, self.unmatched_files)
        write_record(course.root / STUDENTS_FILENAME, record)


def load_students(course: Course) -> Students:
    """The students in students.json, in the gradebook, and with a submitted directory."""
    record = read_record(course.root / STUDENTS_FILENAME, _StudentsRecord)
    students = {student.id: student for student in record.students}
    for student in _read_gradebook_students(course):
        stored = students.setdefault(student.id, student)
        stored.name = stored.name or student.name
        stored.identifiers = student.identifiers | stored.identifiers
    for assignment in course.list_assignments():
        for student_id in course.list_students(assignment):
            students.setdefault(student_id, Student(student_id))
    loaded = Students(students.values(), record.groups)
    loaded.unmatched_files = record.unmatched_files
    return loaded


@contextmanager
def edit_students(course: Course) -> Iterator[Students]:
    """Load the students under a lock, and save them if the block raises no exception."""
    with course.acquire_lock("students"):
        yield (students := load_students(course))
        students.save(course)


def _read_gradebook_students(course: Course) -> Iterator[Student]:
    # Importing SQLAlchemy would be most of the run time of `collect`.
    if not (path := course.gradebook_path).is_file():
        return
    with closing(sqlite3.connect(path, timeout=60)) as db, suppress(sqlite3.OperationalError):
        rows = db.execute("SELECT id, first_name, last_name, email FROM student").fetchall()
        for student_id, first_name, last_name, email in rows:
            name = " ".join(filter(None, (first_name, last_name)))
            name = "" if name == student_id else name
            yield Student(student_id, name, identifiers={"email": email} if email else {})
