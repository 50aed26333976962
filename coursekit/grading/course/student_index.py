"""Find a student by id, identifier or name, and the records that are one person's."""

import difflib
import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Iterator

from coursekit.errors import InputError
from coursekit.grading.course.names import (
    are_names_compatible,
    fold_text,
    get_name_key,
    is_device_name,
)
from coursekit.grading.course.student import LOCAL_KINDS, Identifiers, Student


class StudentLookupError(InputError):
    """A text names no student, or several."""


class StudentIndex:
    """A group has a record too, which only its id finds."""

    def __init__(self, students: Iterable[Student], group_ids: Iterable[str]) -> None:
        self._group_ids = set(group_ids)
        self._by_id: dict[str, Student] = {}
        self._folded_ids: set[str] = set()
        self._by_identifier: dict[tuple[str, str], dict[str, Student]] = defaultdict(dict)
        self._by_value: dict[str, dict[str, Student]] = defaultdict(dict)
        self._by_name: dict[str, dict[str, Student]] = defaultdict(dict)
        for student in students:
            self._add_to_indexes(student)

    def __iter__(self) -> Iterator[Student]:
        return (student for student in self._by_id.values() if student.id not in self._group_ids)

    def __getitem__(self, student_id: str) -> Student:
        return self._by_id.get(student_id) or Student(student_id)

    def get_name(self, student_id: str) -> str:
        """The name as it was entered, or else the id. It is user input: escape it in HTML."""
        return self[student_id].name or student_id

    def get_label(self, student_id: str) -> str:
        """Name and id, for messages."""
        name = self.get_name(student_id)
        return student_id if name == student_id else f"{name} ({student_id})"

    def find_by_identifier(self, kind: str, value: str) -> list[Student]:
        return list(self._by_identifier.get(_get_identifier_key(kind, value), {}).values())

    def find_by_name(self, name: str) -> list[Student]:
        """The students with this name, ignoring case, commas and word order."""
        return list(self._by_name.get(get_name_key(name), {}).values())

    def find_by_text(self, text: str) -> list[Student]:
        """The students that match an id, or else an identifier of any kind, or else a name."""
        if text in self._by_id and text not in self._group_ids:
            return [self._by_id[text]]
        return list(self._by_value.get(fold_text(text), {}).values()) or self.find_by_name(text)

    def resolve_person(self, text: str) -> list[Student]:
        """The records of the one person whom `text` names. Raises `StudentLookupError`."""
        if not (matches := self.find_by_text(text)):
            spellings = [each for s in self for each in (s.id, s.name, *s.identifiers.values())]
            close_matches = difflib.get_close_matches(text, spellings, n=1, cutoff=0.75)
            remedy = f"write {close_matches[0]!r}" if close_matches else "fix the name"
            raise StudentLookupError(
                f"there is no student {text!r}: {remedy}, or give `coursekit collect` a --roster "
                "that has it"
            )
        records = self.list_records(matches[0])
        if any(student not in records for student in matches):
            ids = " or ".join(student.id for student in matches)
            raise StudentLookupError(f"{text!r} may be {ids}: give the id")
        return records

    def list_people(self) -> list[list[Student]]:
        """The records of each person, ordered by id."""
        people, seen_ids = [], set[str]()
        for student in sorted(self, key=lambda record: record.id):
            if student.id not in seen_ids:
                people.append([s for s in self.list_records(student) if s.id not in seen_ids])
                seen_ids.update(record.id for record in people[-1])
        return people

    def find_records(self, identifiers: Identifiers, name: str = "") -> list[Student]:
        """The records of the person who has these identifiers.

        A person has several records if anonymous work, or a namesake's, was identified later.
        Identifiers of different kinds are compared only if none of the same kind matches.
        """
        matches = {
            student.id: student
            for kind, value in identifiers.items()
            for student in self.find_by_identifier(kind, value)
            if not student.has_conflict(identifiers)
        }
        for kind, value in identifiers.items():
            if not matches and ":" not in kind:
                matches = {
                    student.id: student
                    for student in self._by_value.get(fold_text(value), {}).values()
                    if _matches_across_kinds(student, kind, value, name)
                    and not student.has_conflict(identifiers)
                }
        return list(matches.values())

    def list_records(self, student: Student) -> list[Student]:
        """`student`, followed by the other records of the same person."""
        records = self.find_records(student.identifiers, student.name)
        return [student, *(other for other in records if other is not student)]

    def add_student(self, preferred_id: str) -> Student:
        """Add a student whose id is `preferred_id`, made unique and valid as a directory name."""
        base = re.sub(r"[^\w.@-]+", "_", unicodedata.normalize("NFC", preferred_id))
        base = base[:60].strip("._-@") or "student"
        if is_device_name(base):
            base = f"student_{base}"
        student_id, count = base, 1
        while fold_text(student_id) in self._folded_ids:
            count += 1
            student_id = f"{base}_{count}"
        self._add_to_indexes(student := Student(student_id))
        return student

    def add_unlisted_student(self, text: str) -> Student:
        """Add a student who is known only by the `text` that the instructor typed."""
        student = self.add_student(text)
        student.is_unlisted = True
        self.update(student, {"email" if "@" in text else "folder": text}, name=text)
        return student

    def update(
        self, student: Student, identifiers: Identifiers, *, name: str = "", remove_kind: str = ""
    ) -> None:
        self._remove_from_indexes(student)
        student.identifiers.pop(remove_kind, None)
        student.identifiers |= identifiers
        student.name = name or student.name
        self._add_to_indexes(student)

    def _convert_to_group(self, record: Student, name: str) -> None:
        self._remove_from_indexes(record)
        record.name, record.identifiers, record.is_unlisted = name, {}, False
        self._group_ids.add(record.id)

    def _add_to_indexes(self, student: Student) -> None:
        self._by_id[student.id] = student
        self._folded_ids.add(fold_text(student.id))
        for index in self._iterate_indexes(student):
            index[student.id] = student

    def _remove_from_indexes(self, student: Student) -> None:
        for index in self._iterate_indexes(student):
            index.pop(student.id, None)

    def _iterate_indexes(self, student: Student) -> Iterator[dict[str, Student]]:
        if student.id in self._group_ids:
            return
        yield self._by_value[fold_text(student.id)]
        if name_key := get_name_key(student.name):
            yield self._by_name[name_key]
        for kind, value in student.identifiers.items():
            yield self._by_identifier[_get_identifier_key(kind, value)]
            yield self._by_value[fold_text(value)]


def _get_identifier_key(kind: str, value: str) -> tuple[str, str]:
    return kind, fold_text(value) if kind in ("login", "email", "number", "github") else value


def _matches_across_kinds(student: Student, kind: str, value: str, name: str) -> bool:
    """Whether `value` identifies `student`, who has it as id or under another kind."""
    kinds = {k for k, known in student.identifiers.items() if fold_text(known) == fold_text(value)}
    if not kinds:  # `value` is the id
        if kind in LOCAL_KINDS:
            return True
        return not student.identifiers and are_names_compatible(name, student.name)
    kinds = {k for k in kinds if ":" not in k}
    if kind in LOCAL_KINDS and not kinds.isdisjoint(LOCAL_KINDS):
        return True
    # An LMS's user id may equal another student's local id by chance.
    is_comparable = kind != "number" and any(
        (k in LOCAL_KINDS) != (kind in LOCAL_KINDS) for k in kinds - {"number"}
    )
    own_name = "" if student.name == student.id else student.name
    return is_comparable and are_names_compatible("" if name == value else name, own_name)
