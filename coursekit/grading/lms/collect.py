"""`coursekit collect`: import an LMS download into submitted/."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from coursekit._utils.progress import track_progress
from coursekit.errors import InputError
from coursekit.grading.common.files import compute_files_digest
from coursekit.grading.common.notes import Notes
from coursekit.grading.common.timestamps import localize_time
from coursekit.grading.course.layout import Course
from coursekit.grading.course.settings import Settings, load_settings
from coursekit.grading.course.students import edit_students
from coursekit.grading.lms.adapters.registry import read_roster
from coursekit.grading.lms.archive import normalize_filename, open_download
from coursekit.grading.lms.downloads import DownloadContext, Upload
from coursekit.grading.lms.group_table import read_group_table
from coursekit.grading.lms.regroup import move_submissions
from coursekit.grading.lms.roster import Roster
from coursekit.grading.lms.routing import UploadRouter
from coursekit.grading.lms.unpack import SubmissionReader, is_notebook
from coursekit.grading.scoring.lateness import Deadlines
from coursekit.grading.scoring.unclaimed import find_incomplete_group
from coursekit.grading.storage.attempts import ATTEMPTS_DIRECTORY, Attempt, AttemptHistory

MAX_LISTED_FILES = 20  # per student


@dataclass(frozen=True)
class CollectedSubmission:
    label: str
    outcome: Literal["new", "updated", "unchanged"]
    filenames: list[str]
    attempt_count: int


@dataclass
class CollectResult:
    """`submissions` is keyed by the id of the student or group."""

    assignment: str
    rosters: list[Roster]
    lms_label: str = ""
    submissions: dict[str, CollectedSubmission] = field(default_factory=dict)
    notes: Notes = field(default_factory=Notes)


def collect_submissions(
    course: Course,
    assignment: str,
    download: Path,
    *,
    rosters: Sequence[Path] = (),
    times: Path | None = None,
    groups: Path | None = None,
    student: str | None = None,
    replace: bool = False,
    encoding: str | None = None,
) -> CollectResult:
    """Import a download from an LMS, or a directory per student.

    Parameters
    ----------
    course, assignment
    download : Path
        A zip or a directory. It is only read.
    rosters : sequence of Path
        Class lists with names and identifiers, and possibly submission times.
    times : Path, optional
        A table of students and submission times.
    groups : Path, optional
        A table of this assignment's groups and their members.
    student : str, optional
        Import the whole download as this student's or group's current attempt.
    replace : bool
        Make this download current even if it is older than what was collected before.
    encoding : str, optional
        That of the tables, if it is not UTF-8 or UTF-16.
    """
    assignment, settings = course.resolve_assignment(assignment), load_settings(course)
    submitted_directory = course.get_submitted_directory("student", assignment)
    if submitted_directory.resolve().is_relative_to(download.resolve()):
        raise InputError(f"{download} holds the course's submitted/: name only the download.")
    tables = [read_roster(path, settings, encoding=encoding) for path in rosters]
    if times:
        tables.append(read_roster(times, settings, encoding=encoding, require_times=True))
    group_table = read_group_table(groups, settings, encoding=encoding) if groups else None
    result = CollectResult(assignment, tables)
    download_name = normalize_filename(download.resolve().name)
    notebooks = {
        name: [path.name for path in course.list_notebooks(name)]
        for name in course.list_assignments()
    }
    has_repositories = download.is_dir() and any(download.glob("*/.git"))
    with open_download(download, settings) as entries, course.acquire_lock(assignment):
        with edit_students(course) as students:
            context = DownloadContext(
                assignment, notebooks, students, tables, download_name, has_repositories
            )
            router = UploadRouter(course, settings, context, group_table, result.notes)
            uploads = router.route_uploads(entries, student)
        result.lms_label = router.lms_label
        moved_ids = move_submissions(course, context, result.notes)
        collector = _Collector(course, settings, context, result)
        for owner_id in track_progress(sorted(uploads), label="Collecting", unit="submission"):
            force, is_moved = replace or bool(student), owner_id in moved_ids
            collector.store_uploads(owner_id, uploads[owner_id], force=force, is_moved=is_moved)
        collector.review_submissions()
    return result


class _Collector:
    """Stores the uploads of one `collect` run, and records the outcome in `result`."""

    def __init__(
        self, course: Course, settings: Settings, context: DownloadContext, result: CollectResult
    ) -> None:
        self._course, self._settings, self._context = course, settings, context
        self._result, self._notes, self._assignment = result, result.notes, result.assignment
        self._students = context.students

    def store_uploads(
        self, student: str, uploads: list[Upload], *, force: bool, is_moved: bool
    ) -> None:
        """Store the attempts of a student or group. `is_moved` if regrouping changed its work."""
        zone = self._settings.lms_timezone
        label = self._students.get_submission_label(student, self._assignment)
        history = AttemptHistory(self._course, student, self._assignment, zone)
        previous_time, is_installed = history.submission_time, False
        own_times = {id(u): bool(u.time) and not u.is_time_unverified for u in uploads}
        for upload in uploads:
            if upload.roster_time and not own_times[id(upload)]:
                upload.time, upload.is_time_unverified = upload.roster_time, False
        uploads.sort(key=lambda u: (u.get_sort_key(zone), u.serial, u.file_date))
        digests = set()
        for upload in uploads:
            has_own_time = own_times[id(upload)]
            reader = SubmissionReader(self._settings.limits)
            uploaded_files = reader.read_files(upload.files.items())
            files = reader.prepare_files(uploaded_files, self._context.notebooks[self._assignment])
            digests.add(compute_files_digest(files))
            attempt = Attempt(
                compute_files_digest(uploaded_files),
                self._context.download_name,
                self._result.lms_label,
                time=upload.time.isoformat() if upload.time else "",
                is_time_unverified=upload.is_time_unverified,
                is_late=upload.is_late,
                serial=upload.serial,
                file_date=upload.file_date,
                has_notebook=any(map(is_notebook, files)),
                refused=_truncate_list(reader.refusals),
                group=upload.group,
                sender_id=upload.sender_id,
                sender_name=upload.sender_name,
                lms_reference=upload.lms_reference,
            )
            attempt, should_install = history.add_attempt(
                attempt, uploaded_files, force=force, has_own_time=has_own_time
            )
            is_installed |= should_install
            if should_install and (backup := history.install_attempt(attempt, files)):
                location = backup.relative_to(self._course.root).as_posix()
                heading = "submitted/ held other or edited work, which was moved"
                self._notes.add(heading, f"{label}: {location}")
            history.save_record()

        if len(digests) > 1 and len({upload.sender_id for upload in uploads}) > 1:
            sender = self._students.get_label(
                (history.current_attempt or attempt).sender_id or student
            )
            heading = "Members uploaded different files, and the latest count; --student overrides"
            self._notes.add(heading, f"{label}: those of {sender}")
        for heading, items in (("Refused", reader.refusals), ("Warnings", reader.warnings)):
            for item in _truncate_list(items):
                self._notes.add(heading, f"{label}: {item}")
        self._review_attempt(student, label, attempt, history)
        if (
            is_installed
            and not force
            and previous_time
            and previous_time == history.submission_time
        ):
            self._notes.add("New files with the old time: is the roster up to date?", label)
        if (
            upload.roster_time
            and has_own_time
            and localize_time(upload.roster_time, zone) != attempt.get_time(zone)
        ):
            self._notes.add("The download's time counts, and not the table's", label)
        self._result.submissions[student] = CollectedSubmission(
            label,
            ("updated" if history.had_submission else "new")
            if is_installed or is_moved
            else "unchanged",
            list(files),
            len(history.attempts),
        )

    def _review_attempt(
        self, student: str, label: str, attempt: Attempt, history: AttemptHistory
    ) -> None:
        if attempt is not history.current_attempt:
            heading = "Older than the work in submitted/, which stays; --replace makes it count"
            self._notes.add(heading, label)
        elif not attempt.has_notebook:
            hint = f": an earlier attempt in {ATTEMPTS_DIRECTORY}/{student} has one"
            has_earlier = any(other.has_notebook for other in history.attempts)
            self._notes.add("No notebook", label + hint * has_earlier)
        if attempt.is_time_unverified:
            heading = (
                "Timed by a timestamp.txt that the student may have written; --times overrides"
            )
            self._notes.add(heading, label)

    def review_submissions(self) -> None:
        """List drafts, extensions from the LMS, and what will block the export."""
        course, name, students = self._course, self._assignment, self._students
        deadlines, groups = Deadlines(course, name, students=students), students.get_groups(name)
        due = deadlines.rules.due
        for problem in deadlines.problems:
            self._notes.add("To fix before you export", problem)
        for owner_id in course.list_students(name):
            label = students.get_submission_label(owner_id, name)
            statuses = {s: students[s].get_status(name) for s in groups.list_member_ids(owner_id)}
            if any(status.is_draft for status in statuses.values()):
                self._notes.add("A draft in the LMS, not submitted", label)
            for student, status in statuses.items():
                if status.extension and (own_due := deadlines.get_due_date(student)) != due:
                    item = f"{students.get_label(student)}: {own_due:%Y-%m-%d %H:%M}"
                    self._notes.add("Extensions", item)
            if due and deadlines.get_lateness(owner_id).is_penalty_unknown:
                self._notes.add(deadlines.missing_time_message, label)
            if group_name := find_incomplete_group(course, name, students, owner_id):
                item = group_name if groups.get_group(owner_id) else f"{label}: {group_name}"
                self._notes.add("A group whose members are not all known; give --groups", item)


def _truncate_list(items: list[str]) -> list[str]:
    omitted_count = len(items) - MAX_LISTED_FILES
    summary = [f"and {omitted_count:,} more"] if omitted_count > 0 else []
    return [item[:400] for item in items[:MAX_LISTED_FILES]] + summary
