"""The client's connection to one kernel. All that arrives from it is bounded in size and time."""

import time
from collections.abc import Callable
from contextlib import ExitStack, suppress
from typing import Any, Literal

import psutil

from coursekit.grading.common.errors import SubmissionError
from coursekit.grading.common.limits import MB
from coursekit.grading.execution.client.launcher import STARTUP_TIMEOUT_SECONDS, KernelFactory
from coursekit.grading.execution.client.resource_monitor import POLL_SECONDS, ResourceMonitor
from coursekit.grading.execution.client.workspace import Workspace
from coursekit.grading.execution.protocol import messages
from coursekit.grading.execution.protocol.messages import HEADER

AbortReason = Literal["timeout", "resource_limit", "crash"]


class CellAbortedError(Exception):
    """A cell did not finish.

    `reason` is "timeout" if the kernel may still respond to an interrupt, "resource_limit" if it
    exceeded another limit, and "crash" if the process exited or sent an invalid message.
    """

    def __init__(self, reason: AbortReason, message: str = "It ended or crashed Python.") -> None:
        super().__init__(reason, message)  # pickle rebuilds it from these
        self.reason, self._message = reason, message

    def __str__(self) -> str:
        return self._message


class KernelConnection(ExitStack):
    """A new kernel. Closing it ends all its processes and removes its files."""

    def __init__(self, factory: KernelFactory, workspace: Workspace) -> None:
        super().__init__()
        self._factory, self._buffer = factory, bytearray()
        self._timeout_seconds: float = STARTUP_TIMEOUT_SECONDS
        self._disk_bytes = workspace.initial_bytes + factory.limits.disk_mb * MB
        self._max_message_bytes = messages.MAX_REPLY_BYTES + 2 * factory.limits.figures_mb * MB
        try:
            self._start_kernel(workspace)
        except (OSError, psutil.Error, CellAbortedError) as error:
            self.close()
            if workspace.is_exported and isinstance(error, CellAbortedError):
                cause = "The files that an earlier notebook wrote cannot be unpacked for the next."
                raise SubmissionError(cause) from error
            raise factory.backend.create_startup_error(str(error)) from error

    def _start_kernel(self, workspace: Workspace) -> None:
        scratch_directory = self.enter_context(self._factory.backend.create_scratch_directory())
        self._socket, root_process = self._factory.start_kernel(scratch_directory, self._disk_bytes)
        self.enter_context(self._socket)
        self.callback(self._terminate_processes, root_process)
        self._socket.settimeout(POLL_SECONDS)
        self.monitor = ResourceMonitor(root_process, self._factory.limits)
        if self._factory.backend.needs_disk_monitor:
            self.monitor.watch_directory(scratch_directory, self._disk_bytes)
        start = messages.StartKernel(
            scratch_directory=str(scratch_directory),
            directory=str(workspace.directory or scratch_directory / "work"),
            subdirectory=workspace.subdirectory,
            archive=workspace.archive,
            student_modules=list(workspace.student_modules),
            seed=workspace.seed,
        )
        self.send_message(start)
        ready = self.receive_message()  # trusted: no code of the student's has run yet
        if not isinstance(ready, messages.KernelReady):
            raise CellAbortedError("crash")
        self.monitor.set_base_memory(ready.resident_bytes, ready.mapped_bytes)

    def _terminate_processes(self, root_process: psutil.Process) -> None:
        with suppress(psutil.Error):
            self._factory.backend.terminate_processes(root_process)
            if isinstance(root_process, psutil.Popen):
                root_process.wait()

    def set_timeout(self, seconds: float) -> None:
        """Restart the clock."""
        self._timeout_seconds = seconds
        self.monitor.reset_clock()

    def send_message(self, message: messages.ClientMessage) -> None:
        unsent = memoryview(messages.encode_message(message))
        while unsent:
            unsent = unsent[self._call_with_timeout(self._socket.send, unsent) :]

    def receive_message(self, max_bytes: int | None = None) -> messages.KernelMessage:
        while True:
            (size,) = HEADER.unpack(self._read_bytes(HEADER.size, consume=False))
            if size > (max_bytes or self._max_message_bytes):
                raise CellAbortedError("crash")
            payload = self._read_bytes(HEADER.size + size, consume=True)[HEADER.size :]
            try:
                message = messages.decode_kernel_message(payload)
            except ValueError:
                raise CellAbortedError("crash") from None
            # Or a later cell would be stopped for the files of this one.
            if isinstance(message, messages.CellFinished) and (
                exceeded_limit := self.monitor.check_disk_usage()
            ):
                raise CellAbortedError("resource_limit", exceeded_limit)
            if not isinstance(message, messages.ImportProgress):
                return message
            self.monitor.is_importing = message.is_importing

    def export_workspace(self) -> bytes:
        """The kernel's files, as a tar archive for the next notebook's kernel."""
        self.set_timeout(STARTUP_TIMEOUT_SECONDS / 10)
        self.send_message(messages.ExportWorkspace())
        message = self.receive_message(max_bytes=2 * self._disk_bytes)
        if not isinstance(message, messages.WorkspaceExported):
            raise CellAbortedError("crash")
        return message.archive

    def _read_bytes(self, size: int, *, consume: bool) -> bytearray:
        """A timeout leaves the buffer at a message's start, so that reading can resume."""
        while len(self._buffer) < size:
            if not (data := self._call_with_timeout(self._socket.recv, 2**18)):
                raise CellAbortedError("crash")
            self._buffer += data
        content = self._buffer[:size]
        del self._buffer[: size * consume]
        return content

    def _call_with_timeout(self, operation: Callable[[Any], Any], argument: Any) -> Any:
        while self.monitor.elapsed_seconds <= self._timeout_seconds:
            start, result = time.monotonic(), None
            try:
                result = operation(argument)
            except TimeoutError:
                pass
            except OSError:
                raise CellAbortedError("crash") from None
            if exceeded_limit := self.monitor.charge_wait(time.monotonic() - start):
                raise CellAbortedError("resource_limit", exceeded_limit)
            if result is not None:
                return result
        raise CellAbortedError("timeout", f"It did not finish within {self._timeout_seconds:g} s.")
