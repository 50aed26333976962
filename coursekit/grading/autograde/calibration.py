"""Check the tests against two known answers: the model solution and the blank.

Both run as submissions do, in the same sandbox and with the same files.
"""

import json
from fnmatch import fnmatchcase
from pathlib import Path

import msgspec

from coursekit.grading.assignment.model import AssignmentCell
from coursekit.grading.assignment.notebooks import create_cell_json, create_notebook_json
from coursekit.grading.assignment.plan import GradingPlan
from coursekit.grading.autograde.run import SubmissionRun
from coursekit.grading.autograde.score import (
    Baseline,
    extract_stderr_words,
    is_same_score,
    is_true_text,
    parse_number,
    score_test,
)
from coursekit.grading.common.errors import RetryableGradingError
from coursekit.grading.common.files import write_file_atomically
from coursekit.grading.execution.client.session import CellExecutionResult
from coursekit.grading.storage.submissions import Submission

# No student's directory has a slash in its name.
MODEL_ID, BLANK_ID = "/model solution", "/blank"


class Calibration(msgspec.Struct):
    """`baselines` are by notebook and cell.

    The model solution cannot import `missing_modules`, and fails a test without `required_modules`.
    """

    baselines: dict[str, dict[str, Baseline]] = {}
    missing_modules: set[str] = set()
    required_modules: set[str] = set()

    def get_baseline(self, cell: AssignmentCell) -> Baseline:
        return self.baselines.get(cell.notebook, {}).get(cell.name, Baseline())

    def find_model_failures(self, plan: GradingPlan) -> list[tuple[AssignmentCell, str]]:
        """The tests that the model solution fails and the instructor has not accepted, with why."""
        pairs = ((cell, self.get_baseline(cell).model_failure) for cell in _list_open_tests(plan))
        return [(cell, cause) for cell, cause in pairs if cause]

    def find_blank_passes(self, plan: GradingPlan) -> list[tuple[AssignmentCell, float]]:
        """The tests that give the blank points and the instructor has not accepted."""
        pairs = ((cell, self.get_baseline(cell).blank_points) for cell in _list_open_tests(plan))
        return [(cell, points) for cell, points in pairs if points]


def is_accepted(plan: GradingPlan, cell: AssignmentCell) -> bool:
    names = (cell.name, f"{cell.notebook}/{cell.name}")
    return any(n == p or fnmatchcase(n, p) for n in names for p in plan.accepted_tests)


def _list_open_tests(plan: GradingPlan) -> list[AssignmentCell]:
    cells = plan.assignment.iterate_cells()
    return [cell for cell in cells if cell.role == "test" and not is_accepted(plan, cell)]


def create_reference_submissions(plan: GradingPlan) -> list[Submission]:
    assignment, submissions = plan.assignment, []
    for student in (MODEL_ID, BLANK_ID):
        editable_files = plan.editable_files & plan.files.keys() if student == MODEL_ID else ()
        files = {name: plan.files[name] for name in editable_files}
        for notebook in assignment.notebooks:
            cells: list[dict] = []
            for cell in notebook.cells:
                is_solved = student == MODEL_ID and not cell.is_locked
                source = assignment.get_model_answer(cell) if is_solved else cell.student_source
                cells.append(create_cell_json(cell.cell_type, source, cell.metadata, len(cells)))
            content = json.dumps(create_notebook_json(cells, notebook.metadata))
            files[f"{notebook.name}.ipynb"] = content.encode()  # valid, since a test may read it
        submissions.append(Submission(student, files))
    return submissions


def calibrate_tests(plan: GradingPlan, model: SubmissionRun, blank: SubmissionRun) -> Calibration:
    for run in (model, blank):
        if run.failure:
            raise RetryableGradingError(f"The {run.student[1:]} cannot be graded. {run.failure}")
    calibration, first_error = Calibration(), ""
    blank_executions = {c.definition.key: e for c, e in blank.iterate_cells() if c.definition}
    for repaired, execution in model.iterate_cells():
        cell = repaired.definition
        calibration.missing_modules |= {
            e.missing_module for e in execution.all_errors if e.missing_module
        }
        if cell and cell.role == "test":
            baseline = _create_baseline(plan, cell, execution, blank_executions[cell.key])
            for error in execution.all_errors:
                if error.missing_module:
                    calibration.required_modules.add(error.missing_module)
                elif error.type_name == "NameError":  # the failed import may have defined the name
                    calibration.required_modules |= calibration.missing_modules
            if baseline.model_failure and first_error:
                cause = f"{baseline.model_failure} An earlier cell failed too. {first_error}"
                baseline = msgspec.structs.replace(baseline, model_failure=cause)
            calibration.baselines.setdefault(cell.notebook, {})[cell.name] = baseline
        else:
            first_error = first_error or execution.describe_failure()
    return calibration


def _create_baseline(
    plan: GradingPlan, cell: AssignmentCell, model: CellExecutionResult, blank: CellExecutionResult
) -> Baseline:
    max_points = cell.max_points or 0.0
    model_value = parse_number(model.result_text or "", unwrap=True)
    returns_score = is_same_score(model_value, max_points)
    baseline = Baseline(
        returns_score=returns_score,
        returns_true=is_true_text(model.result_text),
        shows_number=not returns_score and model_value is not None,
        stderr_words=extract_stderr_words(model),
    )
    if baseline.stderr_words and score_test(plan, cell, blank, baseline).points:
        # Then that text may be the test's only way to report a failure.
        baseline = msgspec.structs.replace(baseline, stderr_words=frozenset())
    blank_score = score_test(plan, cell, blank, baseline)
    has_failed = score_test(plan, cell, model, baseline).points < max_points
    return msgspec.structs.replace(
        baseline,
        model_failure=_describe_failure(model, max_points) if has_failed else None,
        blank_points=0.0 if blank_score.uncertainty else blank_score.points,
    )


def _describe_failure(execution: CellExecutionResult, max_points: float) -> str:
    if verdict := next((verdict for verdict in execution.verdicts if not verdict.passed), None):
        return f"{verdict.name}: {verdict.summary}"
    if failure := execution.describe_failure():
        return failure
    if text := (execution.stderr.direct_text + execution.stderr.indirect_text).strip():
        return f"It wrote to stderr, which nbgrader counts as a failure: {text[-200:]!r}."
    if execution.result_text:
        value = execution.result_text
        return f"It ends in {value}, which nbgrader takes as that many of {max_points:g} points."
    return "Its check did not run."


def save_calibration(path: Path, key: str, calibration: Calibration) -> None:
    write_file_atomically(path, msgspec.json.encode({key: calibration}))
