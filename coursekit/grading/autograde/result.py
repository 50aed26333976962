"""Turn a submission's run into its `Result` and its autograded notebooks."""

import json
from dataclasses import asdict, replace
from typing import Any

from coursekit.grading.assignment.model import AssignmentCell
from coursekit.grading.assignment.notebooks import create_cell_json, create_notebook_json
from coursekit.grading.assignment.plan import GradingPlan
from coursekit.grading.autograde.calibration import Calibration, is_accepted
from coursekit.grading.autograde.first_cause import FirstCause, find_first_cause
from coursekit.grading.autograde.libraries import find_required_library
from coursekit.grading.autograde.repair import RepairedCell
from coursekit.grading.autograde.run import NotebookRun, SubmissionRun
from coursekit.grading.autograde.score import score_test
from coursekit.grading.common.errors import RetryableGradingError
from coursekit.grading.execution.client.session import CellExecutionResult
from coursekit.grading.results import CellResult, Result

MAX_NOTES, MAX_NOTE_CHARACTERS = 30, 500


def create_result(plan: GradingPlan, calibration: Calibration, run: SubmissionRun) -> Result:
    builder = _ResultBuilder(plan, calibration, run)
    for notebook in run.notebooks:
        builder.add_notebook(notebook)
    failure = run.failure or builder.find_library_failure()
    fields: dict[str, Any] = {
        "student": run.student,
        "assignment": plan.assignment.name,
        "seconds": run.seconds,
        "submission_digest": run.submission_digest,
        "private_files": bool(plan.private_files),
    }
    if failure:
        retry = isinstance(failure, RetryableGradingError)
        return Result(status="no mark", cause=str(failure)[:1000], retry=retry, **fields)
    return Result(
        cells=builder.cells,
        files={nb.notebook.name: nb.filename for nb in run.notebooks if nb.filename},
        repairs=_limit_notes(run.repairs),
        warnings=_limit_notes(run.warnings + builder.warnings),
        unanswered=builder.unanswered,
        **fields,
    )


def _limit_notes(notes: list[str]) -> list[str]:
    return [note[:MAX_NOTE_CHARACTERS] for note in dict.fromkeys(notes)][:MAX_NOTES]


class _ResultBuilder:
    def __init__(self, plan: GradingPlan, calibration: Calibration, run: SubmissionRun) -> None:
        self._plan, self._calibration, self._run = plan, calibration, run
        self.cells: list[CellResult] = []
        self.warnings: list[str] = []
        self.unanswered: list[list[str]] = []

    def add_notebook(self, run: NotebookRun) -> None:
        if run.filename is None:
            self.warnings.append(f"{run.notebook.name}.ipynb is missing, and got no points.")
        pairs = zip(run.cells, run.executions, strict=True)
        history = [
            (c.content.source, e.error) for c, e in zip(run.cells, run.executions, strict=True)
        ]
        for number, (cell, execution) in enumerate(pairs, 1):
            self._add_warnings(number, cell, execution)
            if not (definition := cell.definition):
                continue
            is_blank = cell.is_unanswered or run.filename is None
            if is_blank and definition.is_manually_graded and self._run.other_files:
                is_blank, names = False, ", ".join(self._run.other_files[:5])
                self.warnings.append(f"The answer {definition.name} may be in {names}.")
            if is_blank and cell.is_unanswered:
                self.unanswered.append(list(definition.key))
            if definition.max_points is None:
                continue
            fields = (*definition.key, 0.0 if is_blank else None, definition.max_points)
            if definition.role == "test" and run.filename:
                cause = find_first_cause(execution.all_errors, history[: number - 1])
                self.cells.append(self._score_test(definition, execution, cause))
            else:
                error = "It was not submitted." if is_blank and not run.filename else None
                manual = definition.is_manually_graded
                self.cells.append(CellResult(*fields, manual, error=error, safe_error=error))

    def _score_test(
        self, cell: AssignmentCell, execution: CellExecutionResult, cause: FirstCause | None
    ) -> CellResult:
        baseline, max_points = self._calibration.get_baseline(cell), cell.max_points or 0.0
        score = score_test(self._plan, cell, execution, baseline)
        self.warnings += filter(None, [score.warning])
        verdicts = execution.verdicts
        if cause and score.error:
            error = cause.safe_text if cell.has_hidden_tests else cause.text
            score = replace(score, error=error, safe_error=cause.safe_text)
        elif cause:
            verdicts = [
                replace(v, hint=cause.text, safe_hint=cause.safe_text)
                if v.outcome == "error"
                else v
                for v in verdicts
            ]
        hold_reason = score.uncertainty
        if baseline.model_failure and score.points < max_points:
            hold_reason = f"The model solution fails this test too. {baseline.model_failure}"
        if is_accepted(self._plan, cell) or not max_points:
            hold_reason = None
        return CellResult(
            *cell.key,
            points=None if hold_reason else score.points,
            max_points=max_points,
            checks=[asdict(verdict) for verdict in verdicts],
            error=score.error,
            safe_error=score.safe_error,
            hidden=cell.has_hidden_tests,
            hold_reason=hold_reason,
        )

    def _add_warnings(
        self, number: int, cell: RepairedCell, execution: CellExecutionResult
    ) -> None:
        definition = cell.definition
        label = (
            f"The cell {definition.name}" if definition and definition.name else f"Cell {number}"
        )
        if execution.abort:
            self.warnings.append(f"{label} was stopped. {execution.abort}")
        modules = {error.missing_module for error in execution.all_errors if error.missing_module}
        for module in sorted(modules - self._calibration.missing_modules):
            self.warnings.append(f"{label} imports {module}, which is not installed.")
        is_read_by_marker = definition and definition.is_manually_graded and cell.is_student_work
        if execution.error and is_read_by_marker and not modules:
            self.warnings.append(f"{label} raised an error. Its own outputs are in submitted/.")

    def find_library_failure(self) -> RetryableGradingError | None:
        if all(cell.manual or cell.points == cell.max_points for cell in self.cells):
            return None
        if not (module := find_required_library(self._plan, self._calibration, self._run)):
            return None
        return RetryableGradingError(
            f"It needs {module}, which cannot be imported during grading: install it with pip, add "
            "the student's file to submitted/, or list it in `forbidden_libraries` under "
            f"[assignments.{self._plan.assignment.name}] in course.toml. Then grade again."
        )


def serialize_notebook(run: NotebookRun) -> bytes:
    """The repaired and executed notebook, as nbgrader keeps it in autograded/."""
    cells, execution_count = [], 0
    for index, (cell, execution) in enumerate(zip(run.cells, run.executions, strict=True)):
        content, metadata = cell.content, cell.definition.metadata if cell.definition else {}
        data = create_cell_json(content.cell_type, content.source, metadata, index)
        if content.cell_type == "code":
            execution_count += 1
            data |= {"execution_count": execution_count, "outputs": execution.outputs}
        elif content.attachments:
            data["attachments"] = content.attachments
        cells.append(data)
    return json.dumps(create_notebook_json(cells, run.notebook.metadata)).encode()
