"""Run the cells that the client sends, and answer its checks."""

import _thread
import ast
import contextlib
import gc
import importlib
import os
import queue
import signal
import socket
import sys
import threading
from typing import Any

import psutil

from coursekit.grading.execution.kernel.environment import pack_directory, prepare_workspace
from coursekit.grading.execution.kernel.executor import CellExecutor
from coursekit.grading.execution.kernel.imports import report_library_imports
from coursekit.grading.execution.kernel.seeding import preserve_fork_seeds, seed_generators
from coursekit.grading.execution.kernel.shell import CheckStopped
from coursekit.grading.execution.protocol import messages
from coursekit.grading.execution.protocol.messages import HEADER, encode_message

_CHECK_ALIAS = "_coursekit_check"
_CHECKS_PACKAGE = "coursekit.checks"


class _CheckRedirector(ast.NodeTransformer):
    """In a test cell, ``check(...)`` calls the grader, whatever the student bound to ``check``."""

    is_active = False

    def visit_Module(self, node: ast.Module) -> ast.AST:
        return self.generic_visit(node) if self.is_active else node

    def visit_Call(self, node: ast.Call) -> ast.AST:
        if isinstance(node.func, ast.Name) and node.func.id == "check":
            node.func.id = _CHECK_ALIAS
        return self.generic_visit(node)


class KernelServer:
    """Created once in the fork server. Each fork then calls :meth:`serve_client`."""

    def __init__(self, config: messages.LaunchConfig) -> None:
        self._config = config
        # A copy of the check engine that no import reaches, so that patching it changes nothing.
        self._answer = importlib.import_module(_CHECKS_PACKAGE).answer
        for name in [name for name in sys.modules if name.startswith(_CHECKS_PACKAGE)]:
            del sys.modules[name]
        vars(importlib.import_module(_CHECKS_PACKAGE))["check"] = self._request_indirect_check
        self._executor, self._redirector = CellExecutor(), _CheckRedirector()
        self._executor.shell.ast_transformers.append(self._redirector)
        self._is_running = self._is_checking = False

    def serve_client(self, connection: socket.socket) -> None:
        """Serve until the client disconnects."""
        self._connection, self._pid = connection, os.getpid()
        self._inbox: queue.SimpleQueue[messages.ClientMessage] = queue.SimpleQueue()
        threading.Thread(target=self._receive_messages, daemon=True).start()
        start = self._inbox.get()
        assert isinstance(start, messages.StartKernel)
        prepare_workspace(self._config, start)
        start.archive = b""
        seed_generators(start.seed)
        modules = [os.path.realpath(f"{start.directory}/{name}") for name in start.student_modules]
        self._executor.start(modules)
        self._send_message(messages.KernelReady(*psutil.Process().memory_info()[:2]))
        report_library_imports(lambda state: self._send_message(messages.ImportProgress(state)))
        while True:
            match self._inbox.get():
                case messages.RunCell() as cell:
                    self._send_message(self._run_cell(cell))
                case messages.ExportWorkspace():
                    self._executor.shell.reset(new_session=False)
                    gc.collect()  # closes files, as the end of a kernel does
                    self._send_message(messages.WorkspaceExported(pack_directory(start.directory)))

    def _receive_messages(self) -> None:
        with contextlib.suppress(Exception), self._connection.makefile("rb") as stream:
            while True:
                (size,) = HEADER.unpack(stream.read(HEADER.size))
                message = messages.decode_client_message(stream.read(size))
                if not isinstance(message, messages.InterruptCell):
                    self._inbox.put(message)
                elif hasattr(signal, "pthread_kill"):  # this also ends a sleep
                    signal.pthread_kill(threading.main_thread().ident or 0, signal.SIGINT)
                else:
                    _thread.interrupt_main()
        os._exit(1)

    def _send_message(self, message: messages.KernelMessage | bytes) -> None:
        if os.getpid() != self._pid:  # the cell forked, and the child ran on to here
            os._exit(0)
        self._connection.sendall(message if isinstance(message, bytes) else encode_message(message))

    def _handle_interrupt(self, *_: object) -> None:
        if self._is_running:
            raise KeyboardInterrupt

    def _run_cell(self, cell: messages.RunCell) -> messages.CellFinished:
        signal.signal(signal.SIGINT, self._handle_interrupt)
        self._redirector.is_active = cell.redirects_checks
        self._executor.shell.push({_CHECK_ALIAS: self._request_check}, interactive=False)
        self._is_running = True
        try:
            return self._executor.execute_cell(cell)
        finally:
            self._is_running = False

    def _request_indirect_check(self, name: str, solution: Any, **_: Any) -> None:
        self._request_check(name, solution, is_direct=False)

    def _request_check(self, name: str, solution: Any, *, is_direct: bool = True, **_: Any) -> None:
        """Answer the judge's requests. The judge decides whether this call counts."""
        is_main_thread = threading.current_thread() is threading.main_thread()
        if self._is_checking or not is_main_thread or os.getpid() != self._pid:
            return
        self._is_checking = True
        try:
            self._send_message(messages.CheckRequested(str(name)[:200], is_direct))
            while isinstance(message := self._inbox.get(), messages.EvaluateCase):
                self._send_message(self._encode_reply(solution, message.request))
        finally:
            self._is_checking = False
        if message != messages.CheckVerdict(passed=True):
            raise CheckStopped(name)

    def _encode_reply(self, solution: Any, request: dict[str, Any]) -> bytes:
        with preserve_fork_seeds() if "probe" in request else contextlib.nullcontext():
            frame = encode_message(messages.CaseReply(self._answer(solution, request)))
        if len(frame) <= messages.MAX_REPLY_BYTES:
            return frame
        error = {"error": "ValueError", "message": "the result is far too large"}
        return encode_message(messages.CaseReply(error))
