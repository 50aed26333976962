"""Decide who is in which group, from ``--groups``, the rosters and the download."""

import re
from collections import defaultdict
from collections.abc import Collection, Sequence

from coursekit.errors import InputError
from coursekit.grading.common.notes import Notes
from coursekit.grading.course.groups import Group, Groups, get_group_key
from coursekit.grading.course.student import Student
from coursekit.grading.course.student_index import StudentLookupError
from coursekit.grading.course.students import Students
from coursekit.grading.lms.adapters.registry import GENERIC_ADAPTER
from coursekit.grading.lms.downloads import GROUP_KIND, Sender, Upload
from coursekit.grading.lms.group_table import GroupTable
from coursekit.grading.lms.matching import RowMatches, enroll_students, match_rows
from coursekit.grading.lms.roster import MISSING_VALUE, Roster

# From the strongest separator of members in one cell. A comma may also be inside a name.
_SEPARATORS = (r"[;\n|]", r"\s(?:and|und|&|\+|/)\s", ",", r"(?<=\S)[/&]", r"\s+(?=\S+@)")


class MembershipResolver:
    """Updates the groups of one assignment in `students`.

    A group's column in a roster counts only if the download names that group, since such a column
    may also hold lab sections. `table` always counts.
    """

    def __init__(
        self,
        students: Students,
        assignment: str,
        rosters: Sequence[Roster],
        table: GroupTable | None,
        submitted_ids: Collection[str],
        notes: Notes,
    ) -> None:
        self._students, self._assignment, self._notes = students, assignment, notes
        self._rosters, self._table, self._submitted_ids = rosters, table, submitted_ids
        self._groups = students.get_groups(assignment)
        self._assigned: dict[str, Group | None] = {}  # by this run
        self._row_matches: dict[int, RowMatches] = {}  # by roster index
        entries = table.entries if table else []
        names = {get_group_key(e.group): e.group for e in entries if e.is_named or e.cells[1:]}
        self._table_groups = Groups(Group("", name, "") for name in names.values() if name)
        if table and table.roster and table.is_from_lms:
            enroll_students(students, table.roster, assignment, notes)

    def identify_group_senders(self, uploads: list[Upload]) -> None:
        """Replace each sender whose name is that of a group, and not of a student."""
        lms_rosters = [r for r in self._rosters if r.lms_name != GENERIC_ADAPTER.name]
        for upload in uploads:
            sender, name = upload.sender, upload.sender.name or upload.sender.value
            if sender.kind == GROUP_KIND or sender.is_anonymous or upload.group:
                continue
            if not (self._is_known_group(name) or any(r.find_group(name) for r in lms_rosters)):
                continue
            if sender.has_joined_name:  # the identifier is a member's
                upload.group = name
            elif all(s.is_unlisted for s in self._students.find_records(sender.identifiers, name)):
                upload.sender, upload.group = Sender(GROUP_KIND, name), name

    def apply_table(self) -> None:
        """Give each group in the table exactly its members. Other groups keep theirs."""
        if not (table := self._table):
            return
        has_class_list = any(not student.is_unlisted for student in self._students)
        matches = table.roster and match_rows(
            self._students, table.roster, self._assignment, self._notes
        )
        rows = {row.index: row for row in table.roster.rows} if table.roster else {}
        members: dict[str, list[Student]] = defaultdict(list)
        names: dict[str, str] = {}
        for entry in table.entries:
            records = list(matches[entry.row_index]) if matches else []
            texts = [text for cell in entry.cells for text in self._split_members(cell)]
            if row := rows.get(entry.row_index):
                if not records and row.identifiers and not has_class_list:
                    records = [self._add_member(next(iter(row.identifiers.values())))]
                    self._students.update(records[0], row.identifiers, name=row.name)
                texts = [] if records else [next(iter(row.identifiers.values()), row.name)]
            for text in texts:
                records += self._resolve_member(text, table, entry.row_index, has_class_list)
            ids = sorted({student.id for student in records})
            name = entry.group if entry.is_named else " + ".join(ids) * (len(ids) > 1)
            members[key := get_group_key(name)] += records
            names.setdefault(key, name)
        for key, records in members.items():
            if key and records:
                self._set_members(self._ensure_group(names[key], records), records)
        for student in members.get("", []):
            if student.id not in self._assigned:
                self._assign_student(student, None)

    def resolve_owner(self, upload: Upload, sender: Student | None) -> str:
        """The id that `upload` counts for: that of its group's own record, or of `sender`."""
        records = self._students.list_records(sender) if sender else []
        own_group = next(filter(None, (self._groups.get_group(s.id) for s in records)), None)
        group = upload.group and self._groups.find_by_name(upload.group)
        if upload.group and not self._table_groups.find_by_name(upload.group):
            name, members = self._find_roster_members(upload.group)
            if not (members or (group and group.member_ids)):
                members = self._find_listed_members(upload)
            if members or not (sender or group):
                group = self._ensure_group(name, members)
            if group and members:
                self._set_members(group, members)
        if group and sender:
            if own_group and own_group is not group and sender.id not in self._assigned:
                self._assigned[sender.id] = own_group
            self._assign_student(sender, group)
        if group := group or own_group:
            return group.id
        if sender is None:  # the name fits several groups of the table
            return self._ensure_group(upload.group, []).id
        return sender.id

    def _is_known_group(self, name: str) -> bool:
        return bool(self._table_groups.find_by_name(name) or self._groups.find_by_name(name))

    def _find_roster_members(self, name: str) -> tuple[str, list[Student]]:
        """The spelling and the members of a group in the last roster that has it."""
        for index, roster in reversed(list(enumerate(self._rosters))):
            if found := roster.find_group(name):
                if index not in self._row_matches:
                    matches = match_rows(self._students, roster, self._assignment, Notes())
                    self._row_matches[index] = matches
                return found[0], [s for row in found[1] for s in self._row_matches[index][row]]
        return name, []

    def _find_listed_members(self, upload: Upload) -> list[Student]:
        """The members that the download lists, if all of them are known."""
        matches = [self._students.find_records({"login": x}) for x in upload.member_logins]
        return [student for records in matches for student in records] if all(matches) else []

    def _ensure_group(self, name: str, members: list[Student]) -> Group:
        """The group of this name. One that is known under another spelling keeps its work."""
        if group := self._groups.find_by_name(name, exact=True):
            return group
        ids = {student.id for student in members}
        candidates = [self._groups.find_by_name(name), *map(self._groups.get_group, ids)]
        for group in filter(None, candidates):
            is_claimed = self._table_groups.find_by_name(group.name, exact=True)
            if set(group.member_ids) in (ids, set()) and not is_claimed:
                self._groups.rename_group(group, name)
                return group
        return self._students.add_group(self._assignment, name, set(self._submitted_ids) - ids)

    def _set_members(self, group: Group, members: list[Student]) -> None:
        for student in members:
            self._assign_student(student, group)
        for student_id in [each for each in group.member_ids if each not in self._assigned]:
            self._groups.move_student(student_id, None)

    def _assign_student(self, student: Student, group: Group | None) -> None:
        if (other := self._assigned.setdefault(student.id, group)) is not group:
            names = " and ".join(repr(each.name if each else "none") for each in (other, group))
            raise InputError(
                f"{self._students.get_label(student.id)} is in two groups of {self._assignment}, "
                f"{names}: keep one in the file of --groups or --roster."
            )
        self._groups.move_student(student.id, group)

    def _split_members(self, text: str, level: int = 0) -> list[str]:
        text = re.sub(r"^[^<>,;]*<(\S+@\S+)>$", r"\1", text.strip(" []\"'"))
        if MISSING_VALUE.fullmatch(text):
            return []
        if level == len(_SEPARATORS) or self._students.find_by_text(text):
            return [text]
        parts = re.split(_SEPARATORS[level], text)
        return [member for part in parts for member in self._split_members(part, level + 1)]

    def _resolve_member(
        self, text: str, table: GroupTable, row_index: int, has_class_list: bool
    ) -> list[Student]:
        if not (has_class_list or self._students.find_by_text(text)):
            return [self._add_member(text)]
        try:
            return self._students.resolve_person(text)
        except StudentLookupError as error:
            raise table.sheet.error(row_index, str(error)) from None

    def _add_member(self, text: str) -> Student:
        self._notes.add("In --groups but not known before, and added to the course", text)
        return self._students.add_unlisted_student(text)
