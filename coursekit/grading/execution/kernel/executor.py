"""Run cells in a real ipykernel whose messages are collected in memory, not sent over ZeroMQ."""

import asyncio
import builtins
import getpass
import os
import sys
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Any

from ipykernel.ipkernel import IPythonKernel
from IPython.core.compilerop import CachingCompiler
from IPython.core.error import StdinNotImplementedError
from jupyter_client.session import Session
from traitlets.config import Config

from coursekit.grading.execution.kernel.shell import ZMQInteractiveShell
from coursekit.grading.execution.kernel.stderr import StderrTracker
from coursekit.grading.execution.kernel.streams import CapturedStream
from coursekit.grading.execution.protocol.messages import CellError, CellFinished, RunCell
from coursekit.grading.execution.protocol.outputs import OutputBuffer, create_error_output


class _CollectingSession(Session):
    on_message: Callable[[str, dict[str, Any]], None]

    def send(self, stream: Any, msg_or_type: Any, content: Any = None, *_: Any, **__: Any) -> None:
        if isinstance(msg_or_type, str):
            self.on_message(msg_or_type, content)
        else:
            self.on_message(msg_or_type["msg_type"], msg_or_type["content"])


class _RecordingCompiler(CachingCompiler):
    """Adds the file name of each compiled cell to `filenames`."""

    filenames: set[str]

    def get_code_name(self, *arguments: Any) -> str:
        self.filenames.add(name := super().get_code_name(*arguments))
        return name


class CellExecutor:
    """One notebook's namespace. It is created before a fork, and started after it."""

    def __init__(self) -> None:
        session = _CollectingSession()
        session.on_message = self._handle_message
        sys.modules["debugpy"] = None  # type: ignore[assignment]  # slow to load, and unused
        kernel: Any = IPythonKernel.instance(
            config=Config({"HistoryManager": {"enabled": False}}),
            session=session,
            shell_class=ZMQInteractiveShell,
        )
        del sys.modules["debugpy"]
        self.shell: Any = kernel.shell
        self.shell.on_error = self._handle_error
        self.shell.compile = _RecordingCompiler()
        self._stderr = StderrTracker()
        self._start_cell(OutputBuffer(0, 0))

    def start(self, student_modules: list[str]) -> None:
        """Take over the standard streams, and start the event loop."""
        self._stderr.student_filenames.update(student_modules)
        os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
        builtins.input = getpass.getpass = _reject_input
        write_stdout = partial(self._write_text, "stdout", None)
        write_stderr = partial(self._write_text, "stderr", self._stderr.record_write)
        write_raw_stderr = partial(self._write_text, "stderr", self._stderr.record_worker_write)
        self._streams = sys.stdout, sys.stderr = (
            CapturedStream("stdout", 1, write_stdout, write_stdout),
            CapturedStream("stderr", 2, write_stderr, write_raw_stderr),
        )
        self._loop = asyncio.new_event_loop()
        asyncio.set_event_loop(self._loop)

    def execute_cell(self, cell: RunCell) -> CellFinished:
        self._start_cell(OutputBuffer(cell.max_text_characters, cell.max_total_characters))
        self._stderr.start_cell(is_test=cell.is_test)
        self.shell.compile.filenames = (
            self._stderr.student_filenames if cell.is_student_code else set()
        )
        task = self._loop.create_task(self._run_source(cell.source))
        try:
            self._loop.run_until_complete(task)
        except (KeyboardInterrupt, SystemExit, asyncio.CancelledError, RuntimeError) as error:
            self._handle_error(error, "")  # it ended the loop during an `await`
            task.cancel()
            with suppress(BaseException):
                self._loop.run_until_complete(task)
        for stream in self._streams:
            stream.drain_pipe()
        outputs = self._outputs.get_outputs()
        return CellFinished(outputs, self._error, self._result_text, self._stderr.report)

    def _start_cell(self, outputs: OutputBuffer) -> None:
        self._outputs, self._clears_on_next_output = outputs, False
        self._error: CellError | None = None
        self._result_text: str | None = None

    async def _run_source(self, source: str) -> None:
        shell, code = self.shell, source
        with suppress(Exception):  # `run_cell` reports it
            code = shell.transform_cell(source) if "await" in source or "async" in source else ""
        if code and shell.should_run_async(source, transformed_cell=code):
            result = await shell.run_cell_async(source, store_history=True, transformed_cell=code)
            shell.events.trigger("post_execute")
            shell.events.trigger("post_run_cell", result)
        else:
            result = shell.run_cell(source, store_history=True)
        if not result.success:
            self._error = self._error or describe_error(
                result.error_before_exec or result.error_in_exec
            )
        result.error_in_exec = None  # its traceback keeps the failed cell's memory

    def _get_outputs(self) -> OutputBuffer:
        if self._clears_on_next_output:
            self._clears_on_next_output = False
            self._outputs.clear()
        return self._outputs

    def _write_text(self, name: str, record: Callable[[str], None] | None, text: str) -> None:
        self._get_outputs().write_text(name, text)
        if record:
            record(text)

    def _handle_error(self, error: BaseException, traceback_text: str) -> None:
        described = describe_error(error)
        self._error = self._error or described
        output = create_error_output(described.type_name, described.message, traceback_text)
        self._get_outputs().add_output(output)

    def _handle_message(self, message_type: str, content: dict[str, Any]) -> None:
        if message_type == "clear_output":
            self._clears_on_next_output = True
            if not content["wait"]:
                self._get_outputs()
        elif message_type in ("display_data", "execute_result", "error"):
            self._get_outputs().add_output(content | {"output_type": message_type})
        if message_type == "error":
            self._error = self._error or CellError(content["ename"], content["evalue"])
        elif message_type == "execute_result" and self._result_text is None:
            self._result_text = str(content["data"].get("text/plain", ""))[:200]


def describe_error(error: BaseException) -> CellError:
    try:
        message = str(error)
        if isinstance(error, SyntaxError) and error.text:  # its own text names a temporary file
            message = f"{error.msg}, in line {error.lineno}: `{error.text.strip()}`"
    except Exception:
        message = ""
    errno = error.errno if isinstance(error, OSError) and isinstance(error.errno, int) else None
    # pandas and others raise their own ImportError while handling the one that names the module.
    causes = (error, error.__cause__ or error.__context__) if isinstance(error, ImportError) else ()
    names = [cause.name for cause in causes if isinstance(cause, ModuleNotFoundError)]
    name = error.name if isinstance(error, NameError) and isinstance(error.name, str) else None
    return CellError(type(error).__name__, message, errno, names[0] if names else None, name)


def _reject_input(*args: Any, **options: Any) -> str:
    raise StdinNotImplementedError("input() is not available while a notebook is graded")
