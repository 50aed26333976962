"""Run one submission, from files in to plain data out. Nothing here touches the course."""

import time
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path, PurePosixPath

from coursekit.checks import Cases, check_names
from coursekit.grading.assignment.model import AssignmentNotebook
from coursekit.grading.assignment.plan import GradingPlan
from coursekit.grading.assignment.source_text import normalize_whitespace
from coursekit.grading.autograde.recognize import RecognizedFiles, recognize_files
from coursekit.grading.autograde.repair import RepairedCell, RepairedNotebook, repair_notebook
from coursekit.grading.common.errors import RetryableGradingError, SandboxError, SubmissionError
from coursekit.grading.common.files import compute_digest
from coursekit.grading.execution.client.launcher import KernelFactory
from coursekit.grading.execution.client.session import (
    CellExecutionRequest,
    CellExecutionResult,
    NotebookSession,
)
from coursekit.grading.execution.client.workspace import Workspace, create_workspace
from coursekit.grading.storage.submissions import Submission

# The CPU time for trying edits of the code in one notebook, so that hints cost a class little time.
DIAGNOSIS_SECONDS = 0.4


@dataclass
class NotebookRun:
    """`executions` parallels `cells`. `filename` is ``None`` if the notebook was not submitted."""

    notebook: AssignmentNotebook
    filename: str | None
    cells: list[RepairedCell]
    executions: list[CellExecutionResult]


@dataclass
class SubmissionRun:
    """What happened when a submission ran. With `failure` it gets no mark.

    `files` are the student's files that lay beside the notebooks, and `other_files` the names of
    those that may hold answers.
    """

    student: str
    submission_digest: str = ""
    notebooks: list[NotebookRun] = field(default_factory=list)
    files: dict[str, bytes] = field(default_factory=dict)
    other_files: list[str] = field(default_factory=list)
    repairs: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    failure: SubmissionError | RetryableGradingError | None = None
    seconds: float = 0.0

    def iterate_cells(self) -> Iterator[tuple[RepairedCell, CellExecutionResult]]:
        for notebook in self.notebooks:
            yield from zip(notebook.cells, notebook.executions, strict=True)


def run_submission(
    plan: GradingPlan, factory: KernelFactory, submission: Submission, directory: Path | None = None
) -> SubmissionRun:
    """Run in a new directory, or in `directory`. Only ``SandboxError`` is raised."""
    start, run = time.monotonic(), SubmissionRun(submission.student, submission.digest)
    try:
        _SubmissionRunner(plan, factory, submission, run).run_notebooks(directory)
    except SandboxError:
        raise
    except (SubmissionError, RetryableGradingError) as error:
        run = SubmissionRun(run.student, run.submission_digest, failure=error)
    except Exception as error:  # no submission may stop the batch
        failure = RetryableGradingError(f"Grading it raised {error!r}.")
        run = SubmissionRun(run.student, run.submission_digest, failure=failure)
    run.seconds = time.monotonic() - start
    return run


@dataclass
class _SubmissionRunner:
    plan: GradingPlan
    factory: KernelFactory
    submission: Submission
    run: SubmissionRun

    def run_notebooks(self, directory: Path | None) -> None:
        """As in nbgrader, the notebooks share one directory, and each gets a new kernel."""
        recognized = recognize_files(self.plan, self.submission)
        self.run.warnings += recognized.warnings
        self.run.other_files = recognized.other_files + self.submission.links
        filenames = [filename for filename, _ in recognized.notebooks.values()]
        workspace = Workspace(directory=directory) if directory else self._pack_files(recognized)
        for notebook in self.plan.assignment.notebooks:
            filename, cells = recognized.notebooks.get(notebook.name, (None, []))
            repaired = repair_notebook(notebook, cells)
            if filename is None:
                executions = [CellExecutionResult() for _ in repaired.cells]
            else:
                self._record_repairs(notebook, filename, repaired)
                seed = _compute_seed(repaired.cells, self.submission.files)
                subdirectory = str(PurePosixPath(filename).parent)
                workspace = replace(workspace, seed=seed, subdirectory=subdirectory)
                with NotebookSession(
                    self.factory,
                    workspace,
                    partial(self._load_cases, seed),
                    DIAGNOSIS_SECONDS,
                    self.plan.answer_key.value_names,
                ) as session:
                    executions = self._run_cells(session, repaired.cells)
                    if filename != filenames[-1] and not directory:
                        workspace = self._carry_files(session, workspace, filename)
            self.run.notebooks.append(NotebookRun(notebook, filename, repaired.cells, executions))

    def _pack_files(self, recognized: RecognizedFiles) -> Workspace:
        plan, own_files = self.plan, self.submission.files
        files, executable_files = dict(own_files), set(self.submission.executable_files)
        for notebook_name, (filename, _) in recognized.notebooks.items():
            subdirectory = PurePosixPath(filename).parent
            # A test may read the notebook, under its released name.
            files[str(subdirectory / f"{notebook_name}.ipynb")] = own_files[filename]
            for name, content in plan.files.items():
                path = str(subdirectory / name)
                # The instructor's private copy of a file that students write is a solution.
                is_students = path in own_files or name in plan.private_files
                if not (name in plan.editable_files and is_students):
                    files[path] = content
                executable_files |= {path} if name in plan.executable_files else set()
            self.run.files |= {
                str(path.relative_to(subdirectory)): own_files[str(path)]
                for path in map(PurePosixPath, own_files)
                if path.is_relative_to(subdirectory) and path.suffix.lower() != ".ipynb"
            }
        modules = [n for n in own_files if n.endswith(".py") and files[n] is own_files[n]]
        return replace(create_workspace(files, executable_files), student_modules=tuple(modules))

    def _carry_files(self, session: NotebookSession, workspace: Workspace, name: str) -> Workspace:
        if archive := session.export_workspace():
            return replace(workspace, archive=archive, is_exported=True)
        self.run.warnings.append(f"The files that {name} wrote are too many for later notebooks.")
        return workspace

    def _record_repairs(
        self, notebook: AssignmentNotebook, filename: str, repaired: RepairedNotebook
    ) -> None:
        if filename != f"{notebook.name}.ipynb":
            self.run.repairs.append(f"{filename} was recognised as {notebook.name}.ipynb.")
        self.run.repairs += repaired.repairs
        self.run.warnings += repaired.warnings

    def _run_cells(
        self, session: NotebookSession, cells: list[RepairedCell]
    ) -> list[CellExecutionResult]:
        requests = [self._create_request(cell) for cell in cells]
        executions = [session.run_cell(r) if r else CellExecutionResult() for r in requests]
        # In Jupyter, the student may have run a later cell before a check.
        for index, (cell, request) in enumerate(zip(cells, requests, strict=True)):
            error_types = {error.type_name for error in executions[index].all_errors}
            lacks_name = error_types & {"NameError", "NotImplementedError"}
            if lacks_name and request and request.judges_checks and check_names(request.source):
                retry = session.run_cell(request)
                if cell.definition and not retry.failed:
                    # Its outputs could show a hidden test that has run since.
                    executions[index] = replace(
                        retry, outputs=retry.outputs[-len(retry.verdicts) :]
                    )
                    self.run.repairs.append(
                        f"The test {cell.definition.name} needs a later cell, and was run again."
                    )
        if session.notebook_timeout_exceeded:
            self.run.warnings.append("It exceeded notebook_seconds, so added cells got 1 s each.")
        return executions

    def _create_request(self, cell: RepairedCell) -> CellExecutionRequest | None:
        content, definition = cell.content, cell.definition
        # A missing answer's stub would replace the student's function.
        if content.cell_type != "code" or cell.is_missing or content.skips_execution:
            return None
        if definition and definition.role == "test":
            return CellExecutionRequest(content.source, True, judges_checks=self.plan.uses_checks)
        request = CellExecutionRequest(
            content.source, is_student_code=cell.is_student_work, is_added=definition is None
        )
        return request if content.source.strip() else None

    def _load_cases(self, seed: int, name: str) -> Iterator[Cases]:
        try:
            yield from self.plan.find_exercise(name).for_grading(seed)
        except Exception as error:
            message = f"Fix the declaration of {name!r}, which raised {error!r}."
            raise RetryableGradingError(message) from error


def _compute_seed(cells: list[RepairedCell], files: dict[str, bytes]) -> int:
    """From the student's code alone, so that a regrade repeats, also after a test was fixed."""
    parts: list[str | bytes] = [
        normalize_whitespace(cell.content.source)
        for cell in cells
        if cell.content.cell_type == "code" and not (cell.definition and cell.definition.is_locked)
    ]
    parts += [content for name, content in files.items() if name.endswith(".py")]
    return int(compute_digest(filter(None, parts))[:15], 16)
