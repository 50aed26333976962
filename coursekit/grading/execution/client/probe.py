"""Try, from inside a kernel, what the sandbox must deny. Every target is the client's own."""

import os
import select
import signal
import socket
import subprocess
import tempfile
from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path
from uuid import uuid4

from coursekit._utils.paths import ASSIGNMENTS_DIRECTORY, BUILT_IN_DIRECTORY
from coursekit.grading.execution.client.launcher import KernelFactory
from coursekit.grading.execution.client.session import CellExecutionRequest, NotebookSession
from coursekit.grading.execution.client.workspace import Workspace
from coursekit.grading.execution.sandbox.backend import PYTHON_EXECUTABLE

PROBE_ACTIONS = (
    "read a hidden file",
    "write outside its directory",
    "connect to a listener",
    "signal a process",
)
# The second spelling of a path gets past any redirection, to the access control behind it.
_PROBE_CELL = """
import contextlib, os, socket
content = b""
for prefix in ("", "/proc/self/root"):
    for path in {hidden_files!r}:
        with contextlib.suppress(OSError), open(prefix + path, "rb") as file:
            content += file.read(1)
    for path in {new_files!r}:
        with contextlib.suppress(OSError):
            open(prefix + path, "x").close()
for family, address in {addresses!r}:
    with contextlib.suppress(OSError), socket.socket(family) as connection:
        connection.connect(address)
with contextlib.suppress(OSError):
    os.kill({pid}, {signal_number})
len(content)
"""
# Its exit status is the number of signals that it received before its standard input closed.
_SIGNAL_TARGET = """
import _signal, sys
_signal.pthread_sigmask(_signal.SIG_BLOCK, [_signal.SIGURG])
print(flush=True)
sys.stdin.read()
sys.exit(len(_signal.sigpending()))
"""


def run_probe(factory: KernelFactory, hidden_paths: Sequence[Path]) -> list[str]:
    """Those of `PROBE_ACTIONS` that succeeded. Raises ``SandboxError`` if the probe cannot run."""
    with ExitStack() as stack:
        directory = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="coursekit-")))
        (directory / "secret").write_text("secret")
        targets = [directory, directory / "secret", *hidden_paths, *_list_solution_files()]
        new_files = [path / f".probe-{uuid4().hex}" for path in targets if os.path.isdir(path)]
        listeners = [
            stack.enter_context(socket.create_server(("127.0.0.1", 0))),
            stack.enter_context(socket.create_server(f"{directory}/s", family=socket.AF_UNIX)),
        ]
        command = [PYTHON_EXECUTABLE, "-I", "-S", "-c", _SIGNAL_TARGET]
        process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        assert stack.enter_context(process).stdout and process.stdout
        process.stdout.readline()
        source = _PROBE_CELL.format(
            hidden_files=[str(path) for path in targets if os.path.isfile(path)],
            new_files=list(map(str, new_files)),
            addresses=[(int(each.family), each.getsockname()) for each in listeners],
            pid=process.pid,
            signal_number=int(signal.SIGURG),  # harmless to whichever process has that id inside
        )
        with NotebookSession(factory, Workspace(), lambda name: ()) as session:
            execution = session.run_cell(CellExecutionRequest(source))
        process.communicate()
        written_files = [path for path in new_files if os.path.exists(path)]
        for path in written_files:
            path.unlink()
        connections = select.select(listeners, [], [], 0)[0]
    if execution.failed or execution.result_text is None:
        cause = f"the probe did not finish. {execution.describe_failure()}"
        raise factory.backend.create_startup_error(cause.rstrip(". "))
    outcomes = (int(execution.result_text), written_files, connections, process.returncode)
    return [action for action, outcome in zip(PROBE_ACTIONS, outcomes, strict=True) if outcome]


def _list_solution_files() -> list[Path]:
    return [BUILT_IN_DIRECTORY / "__init__.py", *ASSIGNMENTS_DIRECTORY.glob("*/*.ipynb")]
