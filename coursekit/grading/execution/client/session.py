"""One notebook's run, in which a cell that hangs or crashes costs only itself.

A cell that runs too long is interrupted. If that fails, or the kernel exits, a new kernel replays
the earlier cells and continues with the next.
"""

from __future__ import annotations

import errno
import math
from collections.abc import Callable, Collection, Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

import msgspec

from coursekit.checks import DIAGNOSIS_SECONDS, Cases, NoAnswer, Verdict, check_names, judge
from coursekit.grading.common.errors import SubmissionError
from coursekit.grading.common.limits import MB
from coursekit.grading.execution.client.connection import CellAbortedError, KernelConnection
from coursekit.grading.execution.client.launcher import KernelFactory
from coursekit.grading.execution.client.workspace import Workspace
from coursekit.grading.execution.protocol import messages
from coursekit.grading.execution.protocol.messages import CellError, CellFinished, StderrReport
from coursekit.grading.execution.protocol.outputs import (
    Output,
    OutputBuffer,
    create_error_output,
    create_stream_output,
)

MAX_RESTARTS = 100
MAX_CHECKS_PER_CELL = 200
INTERRUPT_TIMEOUT_SECONDS = 1.0
_SPEED_CHECK_ATTEMPTS = 3
_MIN_DIAGNOSIS_SECONDS = 0.01  # all evidence but edits


@dataclass(frozen=True)
class CellExecutionRequest:
    """A cell to run. `is_added` marks one that the student added to the assignment."""

    source: str
    is_test: bool = False
    judges_checks: bool = False
    is_student_code: bool = False
    is_added: bool = False


@dataclass
class CellExecutionResult:
    """`check_errors` were raised inside checks. `abort` says why the cell did not finish."""

    outputs: list[Output] = field(default_factory=list)
    verdicts: list[Verdict] = field(default_factory=list)
    error: CellError | None = None
    check_errors: list[CellError] = field(default_factory=list)
    abort: CellAbortedError | None = None
    result_text: str | None = None
    stderr: StderrReport = field(default_factory=StderrReport)

    @property
    def failed(self) -> bool:
        return bool(self.error or self.abort) or not all(v.passed for v in self.verdicts)

    @property
    def all_errors(self) -> list[CellError]:
        return self.check_errors + ([self.error] if self.error else [])

    def describe_failure(self) -> str:
        """The abort or the error, as a sentence for the notebook's author, or an empty string."""
        if self.abort or not self.error:
            return str(self.abort or "")
        message = f": {self.error.message[:300].rstrip('.')}" if self.error.message else ""
        return f"It raised {self.error.type_name}{message}."


class NotebookSession:
    """Runs cells in order. `load_cases` returns the cases of an exercise, given its name.

    All diagnoses of failed checks share `diagnosis_seconds` of CPU time for trying edits.
    The kernel never learns the verdict of a check in `secret_names`, and so cannot try answers.
    """

    def __init__(
        self,
        factory: KernelFactory,
        workspace: Workspace,
        load_cases: Callable[[str], Iterable[Cases]],
        diagnosis_seconds: float = math.inf,
        secret_names: Collection[str] = (),
    ) -> None:
        self._secret_names = secret_names
        self._diagnosis_seconds = diagnosis_seconds
        self._factory, self._workspace, self._load_cases = factory, workspace, load_cases
        self._limits = factory.limits
        self._kernel: KernelConnection | None = None
        self._history: list[tuple[CellExecutionRequest, float]] = []
        self._remaining_output_characters = self._limits.figures_mb * MB
        self._elapsed_seconds = 0.0
        self._start_count = 0
        self.notebook_timeout_exceeded = False

    def __enter__(self) -> NotebookSession:
        return self

    def __exit__(self, *_: object) -> None:
        self._close_kernel()

    def run_cell(self, request: CellExecutionRequest) -> CellExecutionResult:
        timeout = self._limits.cell_seconds
        if request.is_added and self._elapsed_seconds > self._limits.notebook_seconds:
            timeout, self.notebook_timeout_exceeded = min(timeout, 1.0), True
        for _ in range(2):  # a crash must happen twice, since the machine may have caused it
            kernel = self._ensure_kernel()
            result = self._execute_once(kernel, request, timeout, is_replay=False)
            if not (result.abort and result.abort.reason == "crash"):
                break
        if self._kernel and result.failed and _has_exhausted_resources(kernel, result):
            self._close_kernel()
        if self._kernel:
            # After a restart, replay an interrupted cell only briefly, to restore its definitions.
            replay_timeout = min(timeout, INTERRUPT_TIMEOUT_SECONDS) if result.abort else timeout
            self._history.append((request, replay_timeout))
        self._remaining_output_characters -= len(str(result.outputs))
        result.outputs += _create_verdict_outputs(result)
        return result

    def export_workspace(self) -> bytes | None:
        """End the notebook, and return its files as an archive, or ``None`` if that fails."""
        with suppress(CellAbortedError):
            return self._ensure_kernel().export_workspace()
        return None

    def _close_kernel(self) -> None:
        if self._kernel:
            self._kernel.close()
        self._kernel = None

    def _ensure_kernel(self) -> KernelConnection:
        """The kernel, or a new one that has replayed what the last one had run."""
        while self._kernel is None:
            self._start_count += 1
            if self._start_count > MAX_RESTARTS:
                raise SubmissionError(f"It crashed Python more than {MAX_RESTARTS} times.")
            self._kernel = KernelConnection(self._factory, self._workspace)
            for index, (request, timeout) in enumerate(self._history):
                self._execute_once(self._kernel, request, timeout, is_replay=True)
                if self._kernel is None:
                    del self._history[index]
                    break
        return self._kernel

    def _execute_once(
        self,
        kernel: KernelConnection,
        request: CellExecutionRequest,
        timeout: float,
        *,
        is_replay: bool,
    ) -> CellExecutionResult:
        result = CellExecutionResult()
        output_limits = (self._limits.output_kb * 1024, self._remaining_output_characters)
        # A cell with `check` has its judge outside, and needs no analysis of stderr.
        is_plain_test = request.is_test and not (request.judges_checks and _is_one_check(request))
        flags = (request.is_student_code, is_plain_test, request.judges_checks)
        kernel.set_timeout(timeout)
        finished: CellFinished | None
        try:
            kernel.send_message(messages.RunCell(request.source, *flags, *output_limits))
            judged_request = request if request.judges_checks and not is_replay else None
            finished = self._handle_kernel_messages(kernel, judged_request, result)
        except CellAbortedError as abort:
            result.abort = abort
            self._elapsed_seconds += kernel.monitor.elapsed_seconds
            finished = self._interrupt_cell(kernel) if abort.reason == "timeout" else None
        self._elapsed_seconds += kernel.monitor.elapsed_seconds
        if finished is None:
            self._close_kernel()
            return result
        outputs = OutputBuffer(*output_limits)
        for output in finished.outputs:
            outputs.add_output(output)
        result.outputs, result.error = outputs.get_outputs(), finished.error
        result.result_text = finished.result_text and finished.result_text[:200]
        result.stderr = finished.stderr
        return result

    def _interrupt_cell(self, kernel: KernelConnection) -> CellFinished | None:
        kernel.set_timeout(INTERRUPT_TIMEOUT_SECONDS)
        with suppress(CellAbortedError):
            kernel.send_message(messages.InterruptCell())
            kernel.send_message(messages.CheckVerdict(passed=False))  # a check may await one
            return self._handle_kernel_messages(kernel, None, CellExecutionResult())
        return None

    def _handle_kernel_messages(
        self,
        kernel: KernelConnection,
        judged_request: CellExecutionRequest | None,
        result: CellExecutionResult,
    ) -> CellFinished:
        """Serve ``check`` calls until the cell ends. Without `judged_request`, none is judged."""
        while not isinstance(message := kernel.receive_message(), CellFinished):
            if isinstance(message, messages.CheckRequested):
                passed = True
                names = check_names(judged_request.source) if judged_request else []
                if message.name in self._secret_names:  # one attempt, and only in its own cell
                    is_first = all(verdict.name != message.name for verdict in result.verdicts)
                    if message.is_direct and message.name in names and is_first:
                        self._judge_check(kernel, message.name, result)
                elif judged_request and (message.is_direct or not names):
                    passed = self._judge_check(kernel, message.name[:200], result)
                kernel.send_message(messages.CheckVerdict(passed))
        return message

    def _judge_check(
        self, kernel: KernelConnection, name: str, result: CellExecutionResult
    ) -> bool:
        if len(result.verdicts) >= MAX_CHECKS_PER_CELL:
            message = f"It called `check` more than {MAX_CHECKS_PER_CELL} times."
            raise CellAbortedError("resource_limit", message)
        aborts: list[CellAbortedError] = []

        def evaluate_case(request: dict[str, Any]) -> dict[str, Any]:
            if "probe" not in request:
                return exchange_messages(request)
            # A diagnosis has a clock of its own, so that it spends none of the cell's time.
            elapsed_seconds = kernel.monitor.elapsed_seconds
            kernel.monitor.reset_clock()
            try:
                reply = exchange_messages(request)
            finally:
                kernel.monitor.elapsed_seconds = elapsed_seconds
            self._diagnosis_seconds -= max(0, reply["cpu_seconds"])
            return reply

        def exchange_messages(request: dict[str, Any]) -> dict[str, Any]:
            try:
                kernel.send_message(messages.EvaluateCase(request))
                if not isinstance(message := kernel.receive_message(), messages.CaseReply):
                    raise CellAbortedError("crash")  # the cell ended in the middle of the check
            except CellAbortedError as abort:
                aborts.append(abort)
                raise NoAnswer(str(abort).replace("It", "Your code", 1)) from None
            if "error" in message.reply:
                with suppress(msgspec.ValidationError):
                    fields = message.reply | {"type_name": message.reply["error"]}
                    result.check_errors.append(msgspec.convert(fields, CellError))
            return message.reply

        for _ in range(_SPEED_CHECK_ATTEMPTS):  # a busy machine only ever slows a run down
            seconds = min(max(self._diagnosis_seconds, _MIN_DIAGNOSIS_SECONDS), DIAGNOSIS_SECONDS)
            verdict = judge(self._load_cases(name), evaluate_case, diagnosis_seconds=seconds)
            if verdict.outcome != "slow":
                break
        result.verdicts.append(verdict)
        if aborts:
            raise aborts[0]
        return verdict.passed


def _is_one_check(request: CellExecutionRequest) -> bool:
    return "\n" not in request.source.strip() and bool(check_names(request.source))


def _has_exhausted_resources(kernel: KernelConnection, result: CellExecutionResult) -> bool:
    """Whether a failed cell has used up the memory, processes or disk that later cells need."""
    errors = result.all_errors
    if any(error.errno in (errno.EMFILE, errno.EFBIG, errno.ENOSPC) for error in errors):
        return True
    # A thread that cannot start raises RuntimeError.
    limit_errors = ("MemoryError", "_ArrayMemoryError", "BlockingIOError", "RuntimeError")
    is_suspect = result.abort or any(error.type_name in limit_errors for error in errors)
    return bool(is_suspect) and kernel.monitor.is_near_limits()


def _create_verdict_outputs(result: CellExecutionResult) -> list[Output]:
    """The verdicts and the abort as outputs. To nbgrader, a cell without an error has passed."""
    outputs = [
        create_stream_output(f"{verdict}\n")
        if verdict.passed
        else create_error_output("CheckFailed", verdict.summary, str(verdict))
        for verdict in result.verdicts
    ]
    if result.abort and all(verdict.outcome != "stopped" for verdict in result.verdicts):
        outputs.append(create_error_output("CellStopped", str(result.abort)))
    return outputs
