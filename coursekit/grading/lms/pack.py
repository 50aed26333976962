"""Pack feedback pages into one zip, named for the LMS's bulk upload."""

import zipfile
from collections import Counter
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from pathlib import Path

from coursekit.errors import InputError
from coursekit.grading.common.files import replace_atomically, validate_output_path
from coursekit.grading.common.notes import Notes
from coursekit.grading.course.layout import Course
from coursekit.grading.course.students import Students, load_students
from coursekit.grading.lms.adapters.registry import ADAPTERS, GENERIC_ADAPTER, get_adapter
from coursekit.grading.scoring.policy import AssignmentPolicy
from coursekit.grading.scoring.tally import compute_tally
from coursekit.grading.storage.attempts import Attempt, AttemptHistory
from coursekit.grading.storage.gradebook.marks import read_marks
from coursekit.grading.storage.validity import find_outdated_students


@dataclass
class PackResult:
    path: Path
    page_count: int
    instructions: str
    notes: Notes


def pack_feedback(
    course: Course,
    assignment: str,
    pages: Mapping[str, Path],
    *,
    lms_format: str | None = None,
    output: Path | None = None,
) -> PackResult:
    """Zip `pages`, by default for the LMS that most attempts came from.

    `pages` is keyed by the id of a student, or of a group for the page that its members share.
    """
    students, notes = load_students(course), Notes()
    groups = students.get_groups(assignment)
    owner_ids = sorted(set(map(groups.get_owner_id, pages)))
    attempts = {owner_id: _list_attempts(course, owner_id, assignment) for owner_id in owner_ids}
    if lms_format is None:
        counts = Counter(attempt.lms_label for each in attempts.values() for attempt in each)
        sources = [a for a in ADAPTERS if counts[a.label] and a is not GENERIC_ADAPTER]
        adapter = max(sources, key=lambda source: counts[source.label], default=GENERIC_ADAPTER)
    else:
        adapter = get_adapter(lms_format)
    filenames = {}
    policy = AssignmentPolicy(course, assignment, students)
    for owner_id in owner_ids:
        group = groups.get_group(owner_id)
        members = [students[each] for each in groups.list_member_ids(owner_id) if each in pages]
        if group and (
            name := adapter.get_group_feedback_filename(members, assignment, attempts[owner_id])
        ):
            filenames[group.id] = name
            for student in (s for s in members if policy.has_own_rules(s.id, group.id)):
                heading = "Their mark differs from the group's page; send them their own"
                notes.add(heading, f"{students.get_label(student.id)}: {pages[student.id]}")
            continue
        for student in members or [students[owner_id]]:
            if name := adapter.get_feedback_filename(student, assignment, attempts[owner_id]):
                filenames[student.id] = name
            else:
                heading = f"Not packed, as {adapter.label} has no upload of theirs to attach it to"
                notes.add(heading, f"{students.get_label(student.id)}: {pages[student.id]}")
    if not filenames:
        raise InputError(
            f"No submission of {assignment} is an upload to {adapter.label}: "
            f"give --format {GENERIC_ADAPTER.name}."
        )
    _list_unfinished_pages(course, assignment, owner_ids, students, policy, notes)
    output = output or course.root / "uploads" / f"{assignment}-feedback-{adapter.name}.zip"
    with (
        replace_atomically(validate_output_path(output, ".zip")) as temporary_path,
        zipfile.ZipFile(temporary_path, "w", zipfile.ZIP_DEFLATED, strict_timestamps=False) as file,
    ):
        for page_id, name in filenames.items():
            file.write(pages[page_id], name)
    return PackResult(output, len(filenames), adapter.feedback_instructions, notes)


def _list_attempts(course: Course, student: str, assignment: str) -> list[Attempt]:
    """The current attempt, then the others from the latest."""
    history = AttemptHistory(course, student, assignment)
    current = history.current_attempt
    return sorted(history.attempts, key=lambda attempt: (attempt is not current, -attempt.serial))


def _list_unfinished_pages(
    course: Course,
    assignment: str,
    page_ids: Collection[str],
    students: Students,
    policy: AssignmentPolicy,
    notes: Notes,
) -> None:
    outdated_ids, marks = find_outdated_students(course, assignment), read_marks(course, assignment)
    for student in course.list_students(assignment):
        label = students.get_submission_label(student, assignment)
        if student in outdated_ids or student not in page_ids:
            heading = f"Not graded, or outdated: run `coursekit grade {assignment}`"
            notes.add(heading, label)
        elif student in marks and compute_tally(policy.cells, marks[student]).pending_count:
            notes.add("Packed, but not fully marked yet", label)
