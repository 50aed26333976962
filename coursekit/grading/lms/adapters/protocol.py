"""The interface between the commands and one LMS's file formats."""

import csv
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import tzinfo
from typing import Protocol

from coursekit.datasets import Sheet
from coursekit.grading.common.notes import Notes
from coursekit.grading.course.student import Student
from coursekit.grading.lms.archive import ArchiveEntry
from coursekit.grading.lms.downloads import Download, DownloadContext
from coursekit.grading.lms.roster import Roster
from coursekit.grading.storage.attempts import Attempt

Rows = list[list[str]]


@dataclass(frozen=True)
class MarkColumn:
    """One column of marks: an assignment, or the course total.

    `title` is the heading that the instructor gave. Without one, a heading must spell `name` or
    `short_name`.
    """

    name: str
    short_name: str
    title: str = ""
    out_of: float = 0.0

    @property
    def heading(self) -> str:
        return self.title or self.name


@dataclass(frozen=True)
class PersonMarks:
    """The records of one person, and the formatted mark in each column.

    A mark is empty if it is pending, and None if the person is excused.
    """

    records: Sequence[Student]
    marks: Sequence[str | None]

    def get_identifier(self, *kinds: str) -> str:
        """The value of the first of `kinds` that is known, or an empty string."""
        values = (s.identifiers.get(kind) for kind in kinds for s in self.records)
        return next(filter(None, values), "")

    def get_login(self) -> str:
        """The user name. On a hub, and in a plain download, it names the student's directory."""
        ids = (
            student.id
            for student in self.records
            if student.identifiers.keys() <= {"folder", "email"}
            and student.identifiers.get("folder", student.id) == student.id
        )
        return self.get_identifier("login") or next(ids, "")


def filter_identified(
    people: Sequence[PersonMarks], get_id: Callable[[PersonMarks], str], id_name: str, notes: Notes
) -> Iterator[PersonMarks]:
    """Yield the people for whom `get_id` returns a value, and list the others in `notes`."""
    for person in people:
        if get_id(person):
            yield person
        else:
            label = f"{person.records[0].name} ({person.records[0].id})".lstrip()
            notes.add(f"Not in the file, as their {id_name} is not known; give --template", label)


class LmsAdapter(Protocol):
    """An adapter subclasses this protocol, and overrides what its LMS supports.

    Attributes
    ----------
    name, label : str
        The value of ``--format``, and the name in messages and in attempts.json.
    roster_headings : mapping
        The headings under which any roster may give this LMS's ids, by kind of identifier.
    excused_values : frozenset of str
        The cells, in upper case, that exempt a student from an assignment.
    excused_text : str
        The cell that an upload can excuse a student with, if there is one.
    is_per_assignment : bool
        A gradebook file holds one assignment, and identifies students by scoped identifiers.
    uses_digit_grouping, caps_marks : bool
        Numbers may have thousands separators; a mark above the maximum is rejected.
    feedback_instructions : str
        How to return the feedback zip.
    """

    name: str
    label: str
    roster_headings: Mapping[str, str] = {}
    excused_values: frozenset[str] = frozenset({"EX", "EXEMPT", "EXCUSED"})
    excused_text: str = ""
    is_per_assignment: bool = False
    uses_digit_grouping: bool = True
    caps_marks: bool = False
    csv_encoding: str = "utf-8"
    csv_quoting: int = csv.QUOTE_MINIMAL
    feedback_instructions: str = "Each page is named by its student's id."

    def parse_download(
        self, entries: Sequence[ArchiveEntry], context: DownloadContext
    ) -> Download | None:
        """Group `entries` by sender and attempt, or return None if another LMS named them."""
        return None

    def detect_roster_columns(self, sheet: Sheet) -> dict[str, int] | None:
        """The column indexes that `HEADINGS` cannot give, or None if `sheet` is another LMS's."""
        return None

    def annotate_roster(self, roster: Roster, zone: tzinfo | None) -> None:
        """Set what the headings cannot give, such as statuses and `group_columns`."""
        return None

    def get_column_title(self, heading: str) -> str:
        """`heading` without the ids and points that the LMS appends."""
        return heading

    def find_mark_column(self, roster: Roster) -> int | None:
        """The index of the only mark column, if `is_per_assignment`."""
        return None

    def find_maximum(self, roster: Roster, column_index: int) -> tuple[int, str] | None:
        """The row index and the text of a column's maximum points."""
        return None

    def get_extra_cells(self, roster: Roster) -> dict[int, str]:
        """The values, by column index, that a row needs for the LMS to accept its mark."""
        return {}

    def build_export_rows(
        self, people: Sequence[PersonMarks], columns: Sequence[MarkColumn], notes: Notes
    ) -> Rows | None:
        """The table to upload when there is no template."""
        return None

    def get_feedback_filename(
        self, student: Student, assignment: str, attempts: Sequence[Attempt]
    ) -> str | None:
        """The page's path in the zip, or None if the LMS could not route it to `student` alone.

        `attempts` starts with the one that counts.
        """
        return f"{student.id}_{assignment}-feedback.html"

    def get_group_feedback_filename(
        self, members: Sequence[Student], assignment: str, attempts: Sequence[Attempt]
    ) -> str | None:
        """The path of one page for all `members`, if the LMS shows them each other's files."""
        return None
