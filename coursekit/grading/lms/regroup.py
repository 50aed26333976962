"""Move collected work to the record that holds it under today's groups."""

import stat
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from msgspec.structs import replace

from coursekit.grading.common.file_tree import ExecutableContent, Files
from coursekit.grading.common.files import compute_files_digest
from coursekit.grading.common.notes import Notes
from coursekit.grading.common.timestamps import TIMESTAMP_FILENAME
from coursekit.grading.course.groups import Groups
from coursekit.grading.course.layout import Course
from coursekit.grading.course.settings import load_settings
from coursekit.grading.course.students import Students
from coursekit.grading.lms.downloads import DownloadContext
from coursekit.grading.lms.unpack import SubmissionReader
from coursekit.grading.storage.attempts import Attempt, AttemptHistory


def select_owners(course: Course, assignment: str, groups: Groups) -> None:
    """Let a member's graded submission be that of a new group, so that its marks are kept."""
    submitted_ids = set(course.list_students(assignment))
    new_groups = [
        group
        for group in groups
        if group.owner_id not in submitted_ids and submitted_ids.intersection(group.member_ids)
    ]
    manual_counts = _count_manual_marks(course, assignment) if new_groups else {}
    for group in new_groups:
        graded_ids = sorted(submitted_ids & manual_counts.keys() & set(group.member_ids))
        group.owner_id = max(graded_ids, key=manual_counts.__getitem__, default=group.id)


@dataclass(frozen=True)
class _Move:
    """An attempt that is offered to its owner. `directory` is a working copy, or as uploaded."""

    owner_id: str
    attempt: Attempt
    directory: Path
    is_working_copy: bool


def move_submissions(course: Course, context: DownloadContext, notes: Notes) -> set[str]:
    """Give each attempt to its sender's group, or to the sender who left one.

    A group that loses its current attempt returns to the latest of its members'. Returns the ids
    whose work in submitted/ is now another.
    """
    assignment, students, settings = context.assignment, context.students, load_settings(course)
    groups, zone = students.get_groups(assignment), settings.lms_timezone
    submitted_ids = course.list_students(assignment) if any(groups) else []
    moves = [
        move
        for source_id in submitted_ids
        for move in _withdraw_attempts(
            AttemptHistory(course, source_id, assignment, zone), source_id, groups
        )
    ]
    histories = {m.owner_id: AttemptHistory(course, m.owner_id, assignment, zone) for m in moves}
    changed_ids = set()
    for move in moves:
        history, files = histories[move.owner_id], _read_files(move.directory)
        move.attempt.digest = move.attempt.digest or compute_files_digest(files)
        attempt, should_install = history.add_attempt(
            move.attempt, files, force=False, has_own_time=True
        )
        if should_install:
            if not move.is_working_copy:
                reader = SubmissionReader(settings.limits)
                files = reader.prepare_files(files, context.notebooks[assignment])
            history.install_attempt(attempt, files)
            changed_ids.add(move.owner_id)
        history.save_record()
    if vacated_ids := set(submitted_ids) - set(course.list_students(assignment)):
        _remove_gradebook_entries(course, assignment, vacated_ids, students, notes)
    for owner_id in sorted(changed_ids.intersection(submitted_ids)):
        heading = "The groups changed, so another upload now counts; grade again"
        notes.add(heading, students.get_submission_label(owner_id, assignment))
    return changed_ids


def _withdraw_attempts(history: AttemptHistory, source_id: str, groups: Groups) -> Iterator[_Move]:
    """The attempts of `source_id` that are another's, and those that may replace them."""

    def get_sender_id(attempt: Attempt) -> str:
        is_groups_own = attempt.group and groups.get_group(source_id)
        return source_id if is_groups_own else attempt.sender_id or source_id

    def create_move(attempt: Attempt, directory: Path, is_working_copy: bool) -> _Move:
        attempt = replace(attempt, sender_id=get_sender_id(attempt))
        return _Move(groups.get_owner_id(attempt.sender_id), attempt, directory, is_working_copy)

    time = history.submission_time
    current = history.current_attempt or Attempt(
        "", "submitted", "", time.isoformat() if time else ""
    )
    if is_leaving := groups.get_owner_id(get_sender_id(current)) != source_id:
        yield create_move(current, history.withdraw_work(), True)
    for index, attempt in enumerate(history.attempts):
        move = create_move(attempt, history.get_attempt_directory(index), False)
        # The current attempt supersedes the others of its sender.
        is_superseded = move.attempt.sender_id == get_sender_id(current)
        if not is_superseded and (is_leaving or move.owner_id != source_id):
            yield move


def _read_files(directory: Path) -> Files:
    files: Files = {}
    for path in sorted(directory.rglob("*")):
        if path.is_file() and not path.is_symlink() and path != directory / TIMESTAMP_FILENAME:
            content_type = ExecutableContent if path.stat().st_mode & stat.S_IXUSR else bytes
            files[path.relative_to(directory).as_posix()] = content_type(path.read_bytes())
    return files


def _count_manual_marks(course: Course, assignment: str) -> dict[str, int]:
    """For each graded submission, the cells with a marker's points or comment."""
    from coursekit.grading.storage.gradebook.marks import read_marks  # SQLAlchemy loads slowly

    return {
        student: sum(
            mark.manual is not None or bool(mark.extra or mark.manual_comment)
            for mark in marks.values()
        )
        for student, marks in read_marks(course, assignment).items()
    }


def _remove_gradebook_entries(
    course: Course, assignment: str, ids: set[str], students: Students, notes: Notes
) -> None:
    """Remove the submissions of `ids` from formgrader, unless a marker has worked on them."""
    manual_counts = _count_manual_marks(course, assignment)
    if not (graded_ids := sorted(ids & manual_counts.keys())):
        return
    from nbgrader.api import Gradebook

    with Gradebook(course.db_url, course.course_id or "default_course") as gradebook:
        for student in graded_ids:
            if manual_counts[student]:
                heading = "Marked before the groups changed; formgrader keeps these unused marks"
                notes.add(heading, students.get_label(student))
            else:
                gradebook.remove_submission(assignment, student)
