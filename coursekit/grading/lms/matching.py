"""Match roster rows and the senders of a download to students.

Identifiers decide. A name counts only if it is exact and unique on both sides, and no identifier
contradicts it.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Collection

from coursekit.grading.common.notes import Notes
from coursekit.grading.course.names import fold_text, get_name_key
from coursekit.grading.course.student import Student
from coursekit.grading.course.students import Students
from coursekit.grading.lms.downloads import Sender, Upload
from coursekit.grading.lms.roster import Roster

RowMatches = dict[int, list[Student]]  # the records of each row's person, by row index
NAME_MATCH_HEADING = "Matched by name alone"


def match_rows(students: Students, roster: Roster, assignment: str, notes: Notes) -> RowMatches:
    """The known students of each row."""
    matches = {
        row.index: students.find_records(row.get_identifiers(assignment), row.name)
        for row in roster.rows
    }
    matched_ids = {student.id for records in matches.values() for student in records}
    name_counts = Counter(get_name_key(row.name) for row in roster.rows)
    for row in roster.rows:
        if matches[row.index] or (row.identifiers and name_counts[get_name_key(row.name)] > 1):
            continue
        identifiers = row.get_identifiers(assignment)
        find_students = students.find_by_name if identifiers else students.find_by_text
        candidates = [
            student
            for student in find_students(row.name)
            if student.id not in matched_ids and not student.has_conflict(identifiers, strict=True)
        ]
        if len(candidates) == 1:
            matches[row.index] = candidates
            if candidates == students.find_by_name(row.name):
                label = students.get_label(candidates[0].id)
                notes.add(NAME_MATCH_HEADING, f"{row.name} in {roster.filename} is {label}")
    return matches


def enroll_students(
    students: Students, roster: Roster, assignment: str, notes: Notes
) -> RowMatches:
    """Add the names, identifiers and statuses of `roster` to `students`.

    A row with only a name adds no student: it may be another spelling of a known one.
    """
    _release_group_identifiers(students, roster, assignment)
    matches = match_rows(students, roster, assignment, notes)
    for row in roster.rows:
        if not (identifiers := row.get_identifiers(assignment)):
            for student in matches[row.index]:
                student.is_unlisted = False
            continue
        preferred_ids = [identifiers[k] for k in ("login", "number", "email") if k in identifiers]
        matches[row.index] = (
            matches[row.index]
            or students.find_records(identifiers, row.name)
            or [students.add_student([*preferred_ids, *identifiers.values()][0])]
        )
        for student in matches[row.index]:
            students.update(student, identifiers, name=row.name)
            student.is_unlisted = row.is_unlinked and student.identifiers.keys() == {"github"}
            student.is_test_account = row.is_test_account
            student.section = row.section or student.section
            student.update_status(assignment, **row.status)
    return matches


def _release_group_identifiers(students: Students, roster: Roster, assignment: str) -> None:
    """Take a row's scoped identifier from a record that `roster` shows to be a group."""
    for row in roster.rows:
        for kind, value in row.get_identifiers(assignment).items():
            for student in students.find_by_identifier(kind, value):
                if student.is_provisional and not roster.confirms_name(row, student.name):
                    students.update(student, {f"group:{assignment}": value}, remove_kind=kind)


class SenderMatcher:
    """Finds or adds the student of each sender. No two senders get the same student.

    Attributes
    ----------
    matches : dict
        The student of each sender.
    new_senders : list of Sender
        Those who were added.
    """

    def __init__(
        self,
        students: Students,
        uploads: list[Upload],
        submitted_ids: Collection[str],
        notes: Notes,
    ) -> None:
        self.matches: dict[Sender, Student] = {}
        self._students, self._submitted_ids, self._notes = students, submitted_ids, notes
        self._matched_ids: set[str] = set()
        senders = list(dict.fromkeys(upload.sender for upload in uploads))
        self._identify_anonymous_records(uploads)
        # Exact matches are first, so that `Alice` cannot get the record of `alice`.
        for sender in senders:
            self._assign_student(sender, students.find_by_identifier(sender.kind, sender.value))
        for sender in senders:
            if sender not in self.matches:
                records = students.find_records(sender.identifiers, sender.name)
                self._assign_if_unique(sender, records)
        self._match_names(senders)
        self.new_senders = [sender for sender in senders if sender not in self.matches]
        for sender in self.new_senders:
            prefix = "anon_" if sender.is_anonymous else ""
            self._assign_student(sender, [students.add_student(prefix + sender.value)])
            self.matches[sender].is_unlisted = True
        for upload in uploads:
            if upload.link and upload.sender.is_anonymous:
                students.update(self.matches[upload.sender], dict([upload.link]))

    def _identify_anonymous_records(self, uploads: list[Upload]) -> None:
        for upload in uploads:
            sender = upload.sender
            if upload.link and not sender.is_anonymous:
                known = self._students.find_by_identifier(sender.kind, sender.value)
                name = known[0].name if known else sender.name
                for student in self._students.find_by_identifier(*upload.link):
                    self._students.update(student, {sender.kind: sender.value}, name=name)

    def _match_names(self, senders: list[Sender]) -> None:
        by_joined_name = defaultdict(list)
        for student in self._students:
            words = [re.sub(r"\W", "", word) for word in fold_text(student.name).split()]
            for rotation in {"".join(words[i:] + words[:i]) for i in range(len(words))}:
                by_joined_name[rotation].append(student)
        name_counts = Counter(get_name_key(sender.name) for sender in senders)
        for sender in senders:
            if sender in self.matches or not sender.name:
                continue
            namesakes = self._students.find_by_name(sender.name)
            if sender.has_joined_name:
                namesakes = by_joined_name[fold_text(sender.name).replace("_", "")]
            identifiers = {sender.kind: sender.value}
            namesakes = [s for s in namesakes if not s.has_conflict(identifiers, strict=True)]
            same_value = [s for s in namesakes if sender.value in s.identifiers.values()]
            if self._assign_if_unique(sender, same_value):
                continue
            if sender.kind == "folder":  # the directories "Li Lei" and "Lei Li" are two people
                namesakes = [s for s in namesakes if s.identifiers.keys() != {"folder"}]
            is_unique = name_counts[get_name_key(sender.name)] == 1
            if is_unique and self._assign_if_unique(sender, namesakes):
                label = self._students.get_label(self.matches[sender].id)
                self._notes.add(NAME_MATCH_HEADING, f"{sender.name} is {label}")

    def _assign_if_unique(self, sender: Sender, candidates: list[Student]) -> bool:
        available = [student for student in candidates if student.id not in self._matched_ids]
        return len(available) == 1 and self._assign_student(sender, available)

    def _assign_student(self, sender: Sender, records: list[Student]) -> bool:
        """Assign one of a person's `records`, preferring the one that has a submission."""
        if not (available := [s for s in records if s.id not in self._matched_ids]):
            return False
        student = max(available, key=lambda record: record.id in self._submitted_ids)
        name = student.name if student.name not in ("", student.id) else sender.name
        self._students.update(student, {sender.kind: sender.value}, name=name)
        self.matches[sender] = student
        self._matched_ids.add(student.id)
        return True
