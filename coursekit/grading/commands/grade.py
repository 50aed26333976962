"""``coursekit grade``: what is new or changed goes from submitted/ to the gradebook."""

from __future__ import annotations

import logging
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from msgspec.structs import replace

from coursekit._utils.progress import track_progress
from coursekit.errors import CoursekitError, InputError
from coursekit.grading.assignment.digests import compute_grader_digest, compute_settings_digest
from coursekit.grading.assignment.model import Assignment
from coursekit.grading.assignment.plan import GradingPlan, load_plan
from coursekit.grading.course.layout import MISPLACED_MESSAGE, Course
from coursekit.grading.results import Result, load_result, save_result
from coursekit.grading.scoring.policy import find_void_keys
from coursekit.grading.scoring.regrade import TotalChange, compute_total_changes
from coursekit.grading.scoring.rubric_sync import sync_required_rubrics
from coursekit.grading.storage.gradebook.cells import sync_assignment
from coursekit.grading.storage.gradebook.marks import list_recorded_students, read_marks
from coursekit.grading.storage.gradebook.rescoring import has_selections
from coursekit.grading.storage.rubrics import load_rubrics
from coursekit.grading.storage.submissions import read_exchange_files
from coursekit.grading.storage.validity import ResultValidator

if TYPE_CHECKING:
    from coursekit.grading.autograde.batch import Batch

logger = logging.getLogger(__name__)


@dataclass
class GradingSummary:
    """What a run did. All but `graded` and `changed` include the results of earlier runs.

    Attributes
    ----------
    no_mark : dict
        The cause, by student.
    retry : list of str
        Those of `no_mark` whose cause is the grading machine or the course.
    held : dict
        The students whose points wait for the instructor, by cell and reason.
    blank_passes : dict
        The points of the blank, by cell.
    pending_changes : dict
        For each student, the marks that this coursekit would change in a regrade.
    changed : list of str
        The students with a manual mark for an answer that has changed.
    total_changes : list of TotalChange
        The students whose earlier marks this run changed.
    sandboxes : list of str
        A description of each sandbox backend that this run used.
    """

    assignment: str
    is_dry_run: bool = False
    total_changes: list[TotalChange] = field(default_factory=list)
    graded: list[str] = field(default_factory=list)
    unchanged: list[str] = field(default_factory=list)
    no_mark: dict[str, str] = field(default_factory=dict)
    retry: list[str] = field(default_factory=list)
    held: dict[tuple[str, str], list[str]] = field(default_factory=dict)
    model_failures: dict[str, str] = field(default_factory=dict)
    blank_passes: dict[str, float] = field(default_factory=dict)
    pending_changes: dict[str, list[str]] = field(default_factory=dict)
    changed: list[str] = field(default_factory=list)
    with_warnings: list[str] = field(default_factory=list)
    misplaced: list[str] = field(default_factory=list)
    undecided_files: list[str] = field(default_factory=list)
    sandboxes: list[str] = field(default_factory=list)


def grade_assignment(
    course: Course,
    assignment: str,
    *,
    jobs: int | None = None,
    sandbox: bool | str | tuple[str, ...] = True,
    scheduler: str | None = None,
    students: Iterable[str] | None = None,
    force: bool = False,
    dry_run: bool = False,
    reason: str = "",
) -> GradingSummary:
    """Grade the submissions that are new, or whose files or tests have changed.

    Parameters
    ----------
    jobs : int, optional
        Submissions at a time on this machine. By default, one per core.
    sandbox : bool, str or tuple of str
        Without it, students' code runs with all the user's rights. A string names the backend,
        and a tuple several to try in order.
    scheduler : str, optional
        The address of a Dask scheduler, whose workers then do the grading.
    students : iterable of str, optional
        Only these ids.
    force : bool
        Also grade what has not changed.
    dry_run : bool
        Run the submissions and return the summary, but store no mark, result or page.
    reason : str
        For the log of mark changes.
    """
    name = course.resolve_assignment(assignment)
    student_ids = _select_students(course, name, students)
    with course.acquire_lock(name):
        grader = _ClassGrader(course, load_plan(course, name), dry_run, reason)
        model = grader.plan.assignment
        queue = [student for student in student_ids if force or grader.needs_run(student)]
        rubrics = load_rubrics(course, model) if has_selections(course, name) else {}
        old_marks = read_marks(course, name) if queue or rubrics else {}
        if not dry_run:
            sync_required_rubrics(course, [name], reason)
        if queue:
            from coursekit.grading.autograde.batch import Batch  # a rerun does not wait for this

            if not dry_run:
                sync_assignment(course, name, reason)
            batch = Batch(course, grader.plan, sandbox=sandbox, jobs=jobs, scheduler=scheduler)
            grader.grade_students(batch, queue)
    grader.summary.total_changes = compute_total_changes(
        model, old_marks, grader.results, rubrics, find_void_keys(course, model)
    )
    return grader.summary


def _select_students(course: Course, assignment: str, students: Iterable[str] | None) -> list[str]:
    all_students = course.list_students(assignment)
    if not all_students and (misplaced := course.find_misplaced_work(assignment)):
        raise CoursekitError(f"{MISPLACED_MESSAGE.format(assignment)}: {', '.join(misplaced[:5])}")
    if not all_students:
        raise CoursekitError(
            f"Nobody has submitted {assignment}: run `coursekit collect {assignment} ZIP` first."
        )
    selected = all_students if students is None else list(dict.fromkeys(students))
    if unknown := ", ".join(sorted(set(selected) - set(all_students))):
        raise InputError(f"There is no submission of {unknown}: use the names in submitted/.")
    return selected


class _ClassGrader:
    def __init__(self, course: Course, plan: GradingPlan, is_dry_run: bool, reason: str) -> None:
        self.plan, self._course, self._name = plan, course, plan.assignment.name
        self._reason, misplaced = reason, course.find_misplaced_work(self._name)
        self.summary = GradingSummary(self._name, is_dry_run, misplaced=misplaced)
        self.results: dict[str, Result] = {}  # those that replace the stored marks
        self._validator = ResultValidator(course, plan)
        self._recorded_students = list_recorded_students(course, self._name)
        self._digests = {
            "settings_digest": compute_settings_digest(plan),
            "grader_digest": compute_grader_digest(plan),
        }
        # Valid results of another grader. They are run again, but only to compare the marks.
        self._results_to_compare: dict[str, Result] = {}

    def needs_run(self, student: str) -> bool:
        result = load_result(self._course, student, self._name)
        if not (result and self._validator.is_valid(result) and self._is_recorded(result)):
            return True
        if result.retry or self._list_held_cells(result):
            return True
        has_new_grader = result.grader_digest != self._digests["grader_digest"]
        has_new_settings = result.settings_digest != self._digests["settings_digest"]
        if has_new_grader or has_new_settings or not self._has_files(result):
            # New settings regrade, but must not bring in another grader's marks unasked.
            if result.graded and (has_new_grader or result.pending_changes or not has_new_settings):
                self._results_to_compare[student] = result
            return True
        self._add_to_summary(result, is_new=False)
        return False

    def _is_recorded(self, result: Result) -> bool:
        return not result.graded or result.student in self._recorded_students

    def _has_files(self, result: Result) -> bool:
        """Whether the feedback page exists, and is that of the current submission time."""
        course, key = self._course, (result.student, self._name)
        directories = (course.get_submitted_directory(*key), course.get_autograded_directory(*key))
        submitted_files, graded_files = map(read_exchange_files, directories)
        has_page = any(course.get_feedback_directory(*key).glob("*.html"))
        return has_page and submitted_files == graded_files

    def grade_students(self, batch: Batch, students: list[str]) -> None:
        with batch.start_grading(students, self._validator.read_submission) as results:
            # This loads the page templates while the fork server loads the libraries.
            from coursekit.grading.commands.save_submission import SubmissionWriter

            is_dry_run, assignment = self.summary.is_dry_run, self.plan.assignment
            writer = None if is_dry_run else SubmissionWriter(self._course, self.plan, self._reason)
            for run, result in track_progress(
                results, label="Grading", total=len(students), unit="submission"
            ):
                logger.info("%s: %s in %.2f s.", result.student, result.status, result.seconds)
                previous = self._results_to_compare.get(result.student)
                if previous and (changes := _compare_marks(assignment, previous, result)):
                    # The stored marks stay until the instructor asks for a regrade.
                    digests = {} if result.retry else self._digests
                    result = replace(previous, pending_changes=changes, **digests)
                    if not is_dry_run:
                        save_result(self._course, result)
                else:
                    fingerprint = self._validator.compute_fingerprint(result.submission_digest)
                    result = replace(result, fingerprint=fingerprint, **self._digests)
                    result = writer.save_submission(run, result) if writer else result
                    self.results[result.student] = result
                self._add_to_summary(result, is_new=previous is None)
        calibration, summary = batch.calibration, self.summary
        summary.sandboxes = sorted(map(str, batch.sandbox_choices))
        get_label = self.plan.assignment.get_cell_label
        summary.model_failures = {
            get_label(c.key): why for c, why in calibration.find_model_failures(self.plan)
        }
        summary.blank_passes = {
            get_label(c.key): n for c, n in calibration.find_blank_passes(self.plan)
        }
        summary.undecided_files = self.plan.undecided_files if summary.model_failures else []

    def _list_held_cells(self, result: Result) -> list[tuple[str, str]]:
        """The label and reason of each held test that no marker has given points."""
        if not (cells := [cell for cell in result.cells if cell.hold_reason]):
            return []
        marks = read_marks(self._course, self._name, result.student).get(result.student, {})
        open_cells = (c for c in cells if c.key not in marks or marks[c.key].manual is None)
        get_label = self.plan.assignment.get_cell_label
        return [(get_label(cell.key), cell.hold_reason or "") for cell in open_cells]

    def _add_to_summary(self, result: Result, *, is_new: bool) -> None:
        summary, student = self.summary, result.student
        if result.graded:
            (summary.graded if is_new else summary.unchanged).append(student)
        else:
            summary.no_mark[student] = result.cause or ""
        for held_cell in self._list_held_cells(result):
            summary.held.setdefault(held_cell, []).append(student)
        if result.pending_changes:
            summary.pending_changes[student] = result.pending_changes
        summary.with_warnings += [student] if result.warnings else []
        summary.changed += [student] if is_new and result.changed else []
        summary.retry += [student] if result.retry else []


def _compare_marks(assignment: Assignment, old: Result, new: Result) -> list[str]:
    if not new.graded:
        return [f"no mark: {new.cause}"]

    def format_points(points: float | None) -> str:
        return "open" if points is None else f"{points:g}"

    old_points = {cell.key: cell.points for cell in old.cells}
    return [
        f"{assignment.get_cell_label(cell.key)} "
        f"{format_points(old_points.get(cell.key))} -> {format_points(cell.points)}"
        for cell in new.cells
        if cell.points != old_points.get(cell.key)
    ]
