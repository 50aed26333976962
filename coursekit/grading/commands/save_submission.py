"""Save a graded submission. Only the main process does, so only it writes the gradebook."""

import shutil
from contextlib import suppress
from pathlib import Path

from msgspec.structs import replace

from coursekit.errors import CoursekitError
from coursekit.grading.assignment.plan import GradingPlan
from coursekit.grading.autograde.result import serialize_notebook
from coursekit.grading.autograde.run import SubmissionRun
from coursekit.grading.common.files import write_file_atomically
from coursekit.grading.common.timestamps import read_timestamp
from coursekit.grading.course.layout import Course
from coursekit.grading.course.students import load_students
from coursekit.grading.reports.feedback import FeedbackWriter
from coursekit.grading.results import RESULT_FILENAME, Result, load_result, save_result
from coursekit.grading.storage.changes import find_changed_answers
from coursekit.grading.storage.gradebook.marks import lock_marks, record_result
from coursekit.grading.storage.submissions import EXCHANGE_FILENAMES, read_exchange_files


class SubmissionWriter:
    def __init__(self, course: Course, plan: GradingPlan, reason: str = "") -> None:
        self._course, self._plan, self._reason = course, plan, reason
        self._students = load_students(course)
        self._feedback = FeedbackWriter(course, plan.assignment.name)

    def save_submission(self, run: SubmissionRun, result: Result) -> Result:
        """Write marks, notebooks and feedback. Until all are there, a rerun grades it again."""
        course, student = self._course, result.student
        notebooks = {
            f"{notebook.notebook.name}.ipynb": serialize_notebook(notebook)
            for notebook in run.notebooks * result.graded
        }
        timestamp = read_timestamp(course.get_submitted_directory(student, result.assignment))
        timestamp = timestamp and timestamp.replace(tzinfo=None)
        name = self._students.get_name(student)
        reason = self._reason or _infer_reason(
            load_result(course, student, result.assignment), result
        )
        with lock_marks(course, result.assignment):
            changed_keys = find_changed_answers(course, self._plan.assignment, result, notebooks)
            result = replace(result, changed=[list(key) for key in changed_keys])
            save_result(course, replace(result, fingerprint="", submission_digest=""))
            record_result(
                course, result, name=name, timestamp=timestamp, changed=changed_keys, reason=reason
            )
            self._write_files(run, result, notebooks)
        try:
            self._feedback.write(student)
        except (OSError, CoursekitError):
            raise
        except Exception as error:  # no submission may stop the batch
            result.warnings.append(f"Its feedback page could not be written: {error!r:.200}.")
        save_result(course, result)
        return result

    def _write_files(self, run: SubmissionRun, result: Result, notebooks: dict[str, bytes]) -> None:
        plan, key = self._plan, (result.student, result.assignment)
        directory = self._course.get_autograded_directory(*key)
        # Without a mark, the previous notebooks stay: the manual marks belong to them.
        if result.graded:
            _clear_directory(directory, keep={RESULT_FILENAME, *notebooks})
        for name in EXCHANGE_FILENAMES:
            (directory / name).unlink(missing_ok=True)
        exchange_files = read_exchange_files(self._course.get_submitted_directory(*key))
        for name, content in (notebooks | exchange_files).items():
            write_file_atomically(directory / name, content)
        if not result.graded:
            return
        # Formgrader links to the files beside the notebooks.
        files = {name: plan.files[name] for name in plan.files.keys() - plan.private_files}
        files |= run.files
        for name, content in files.items():
            if name.lower().partition("/")[0] not in (RESULT_FILENAME, *EXCHANGE_FILENAMES):
                with suppress(OSError):  # a name that this system, or another file, rules out
                    write_file_atomically(directory / name, content)


def _infer_reason(previous: Result | None, result: Result) -> str:
    if previous is None:
        return "First grading."
    is_resubmission = previous.submission_digest not in ("", result.submission_digest)
    return "New submission." if is_resubmission else "Regrade."


def _clear_directory(directory: Path, keep: set[str]) -> None:
    for path in directory.iterdir():
        if path.is_dir() and not path.is_symlink():
            shutil.rmtree(path)
        elif path.name not in keep:
            path.unlink()
