"""``coursekit check``: learners run their own notebook, in its directory and without a sandbox."""

from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from coursekit._utils.paths import ASSIGNMENTS_DIRECTORY
from coursekit.checks import Cases, Verdict, check_names
from coursekit.checks.catalog import load_visible_cases
from coursekit.errors import CoursekitError, InputError
from coursekit.grading.assignment.notebooks import (
    InvalidNotebookError,
    SubmittedCell,
    parse_notebook,
)
from coursekit.grading.assignment.plan import GradingPlan, load_plan, read_distinctive_lines
from coursekit.grading.assignment.source_text import extract_distinctive_lines
from coursekit.grading.autograde.calibration import (
    Calibration,
    calibrate_tests,
    create_reference_submissions,
)
from coursekit.grading.autograde.first_cause import find_first_cause
from coursekit.grading.autograde.result import create_result
from coursekit.grading.autograde.run import run_submission
from coursekit.grading.common.limits import MB, Limits
from coursekit.grading.course.layout import Course
from coursekit.grading.execution.client.launcher import KernelLauncher
from coursekit.grading.execution.client.session import CellExecutionRequest, NotebookSession
from coursekit.grading.execution.client.workspace import Workspace
from coursekit.grading.execution.protocol.messages import CellError
from coursekit.grading.results import Result
from coursekit.grading.storage.submissions import Submission


@dataclass
class CheckReport:
    """The last verdict of each check in a notebook, and the errors of its other cells."""

    verdicts: dict[str, Verdict] = field(default_factory=dict)
    errors: list[str] = field(default_factory=list)


def check_notebook(path: Path) -> CheckReport:
    """Run a notebook from the top, with the cases that students see. The file is not changed."""
    cells, directory, report = _read_notebook(path), path.resolve().parent, CheckReport()
    if not any(check_names(cell.source) for cell in cells if cell.cell_type == "code"):
        raise InputError(f"{path.name} has no check(...) cell: give an assignment's notebook.")
    course = _find_enclosing_course(path)

    names = course.list_assignments() if course else []
    plans = [
        load_plan(course, name)
        for name in names
        if course and course.get_source_directory(name).resolve() == directory
    ]

    def load_cases(name: str) -> list[Cases]:
        if plans:  # a source notebook has no stored cases
            return [plans[0].find_exercise(name).visible]
        return [load_visible_cases(name, [directory], course.root if course else None)]

    history: list[tuple[str, CellError | None]] = []
    with (
        KernelLauncher(Limits(), fork=False) as launcher,
        NotebookSession(
            launcher.wait_until_ready(), Workspace(directory=directory), load_cases
        ) as session,
    ):
        for number, cell in enumerate(cells, 1):
            if cell.cell_type != "code" or cell.skips_execution:
                continue
            names = check_names(cell.source)
            execution = session.run_cell(
                CellExecutionRequest(cell.source, judges_checks=bool(names))
            )
            error_type = execution.error.type_name if execution.error else None
            cause = "" if error_type == "CheckStopped" else execution.describe_failure()
            summary = cause or "The cell did not reach this check."
            first_cause = find_first_cause(execution.all_errors, history)
            history.append((cell.source, execution.error))
            hint = first_cause.text if first_cause else None
            report.verdicts |= {name: Verdict(name, "error", summary, hint=hint) for name in names}
            report.verdicts |= {verdict.name: verdict for verdict in execution.verdicts}
            if cause and not names and error_type != "NotImplementedError":
                report.errors.append(f"Cell {number}: {cause}")
    return report


def grade_notebook(path: Path) -> Result:
    """The automatic marks that grading would give, with new cases besides the visible ones."""
    plan, calibration = _find_plan(path, _read_notebook(path)), Calibration()
    submission = Submission("you", {path.name: path.read_bytes()})
    with KernelLauncher(plan.limits, fork=False) as launcher:
        factory = launcher.wait_until_ready()
        tests = [cell for cell in plan.assignment.graded_cells if cell.role == "test"]
        if not all(check_names(cell.grading_source) for cell in tests):
            references = create_reference_submissions(plan)
            calibration = calibrate_tests(
                plan, *(run_submission(plan, factory, s) for s in references)
            )
        run = run_submission(plan, factory, submission, path.resolve().parent)
    result = create_result(plan, calibration, run)
    if not result.graded:
        raise CoursekitError(result.cause)
    return result


def _read_notebook(path: Path) -> list[SubmittedCell]:
    if not path.is_file():
        raise InputError(f"There is no file {path}: give the path of your .ipynb file.")
    try:
        if path.stat().st_size > Limits.submission_mb * MB:
            raise InvalidNotebookError(f"is larger than {Limits.submission_mb} MB")
        return parse_notebook(path.read_bytes(), Limits.cells)
    except InvalidNotebookError as error:
        raise InputError(f"{path.name} {error}: give a notebook as Jupyter saves it.") from None


def _find_enclosing_course(path: Path) -> Course | None:
    with suppress(CoursekitError):
        course = Course.find(path.parent)
        # On a hub, a student's configuration may name a course that the notebook is not part of.
        return course if path.resolve().is_relative_to(course.root) else None
    return None


def _find_plan(path: Path, cells: list[SubmittedCell]) -> GradingPlan:
    if course := _find_enclosing_course(path):
        directories = {n: course.get_source_directory(n) for n in course.list_assignments()}
    else:
        directories = {entry.name: entry for entry in sorted(ASSIGNMENTS_DIRECTORY.glob("[!.]*/"))}
    if not directories:
        raise CoursekitError("The handout lacks the cases that grading adds: leave out --full.")
    lines = extract_distinctive_lines(cell.source for cell in cells)

    def count_shared_lines(name: str) -> int:
        return len(lines & read_distinctive_lines(list(directories[name].glob("*.ipynb"))))

    name = max(directories, key=count_shared_lines)
    if course:
        return load_plan(course, name)

    from coursekit.grading.assignment.preprocess import preprocess_assignment

    return GradingPlan(preprocess_assignment(name, directories[name]).assignment)
