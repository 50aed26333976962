"""Run tasks in a forked child, so that they change nothing and cannot hang the kernel.

This guards against accidents of edited code. It is no security boundary: the child has the rights
of the student's own process.
"""

import builtins
import gc
import json
import os
import select
import signal
import sys
import time
import warnings
from collections.abc import Callable
from contextlib import suppress
from typing import Any, NoReturn

CAN_FORK = hasattr(os, "fork")
MAX_EXTRA_MEMORY_BYTES = 256 * 2**20
MAX_RESULT_BYTES = 2**20
MAX_OUTPUT_BYTES = 4 * 2**20
# Ends a child that is blocked. All other limits count CPU time, which a busy machine does not use.
STALL_TIMEOUT_SECONDS = 2.0
_KILL_DELAY_SECONDS = 0.04
_FD_SCAN_MARGIN = 256  # beyond the lowest free descriptor: a sandbox may hide /dev/fd
_BLOCKED_EVENTS = (
    *("os.remove", "os.rename", "os.mkdir", "os.rmdir", "os.truncate", "os.link", "os.symlink"),
    *("os.chmod", "os.chown", "os.utime", "os.kill", "os.system", "os.exec", "os.fork", "os.spawn"),
    *("os.posix_spawn", "subprocess.", "socket.", "sqlite3.connect", "builtins.input"),
)


class TaskTimeout(BaseException):
    """Not an `Exception`, which the student's code or `run_solution` would catch."""


def run_isolated(
    run_task: Callable[[int], Any], task_count: int, budget_seconds: float, timeout_seconds: float
) -> list[Any]:
    """The JSON results of ``run_task(0)``, ``run_task(1)`` and so on, except for ``None``.

    A task that crashes or uses more than `timeout_seconds` of CPU time has no result. The tasks
    end once they have used `budget_seconds` together.
    """
    results, next_index = [], 0
    while next_index < task_count and budget_seconds > 0:
        read_fd, write_fd = os.pipe()
        try:
            with warnings.catch_warnings():
                warnings.simplefilter("ignore")  # Python 3.12 warns in a process with threads
                pid = os.fork()
            if pid == 0:
                indices = range(next_index, task_count)
                _serve_tasks(run_task, indices, write_fd, budget_seconds, timeout_seconds)
        except OSError:  # the process limit is reached
            os.close(read_fd)
            break
        finally:
            os.close(write_fd)
        try:
            output, is_complete = _read_output(read_fd)
        finally:
            os.close(read_fd)
            os.kill(pid, signal.SIGKILL)
            usage = os.wait4(pid, 0)[2]
        lines = output.split(b"\n")[:-1]
        results += [json.loads(line) for line in lines if line != b"null"]
        next_index += len(lines) + 1  # skips the task that ended the child
        budget_seconds -= max(usage.ru_utime + usage.ru_stime, _KILL_DELAY_SECONDS)
        if not is_complete:
            break
    return results


def _read_output(fd: int) -> tuple[bytes, bool]:
    """All that the child writes, and whether it exited without stalling or writing too much."""
    output, poller = bytearray(), select.poll()
    poller.register(fd, select.POLLIN)
    while len(output) < MAX_OUTPUT_BYTES and poller.poll(1000 * STALL_TIMEOUT_SECONDS):
        if not (chunk := os.read(fd, 2**16)):
            return bytes(output), True
        output += chunk
    return bytes(output), False


def _serve_tasks(
    run_task: Callable[[int], Any],
    indices: range,
    fd: int,
    budget_seconds: float,
    timeout_seconds: float,
) -> NoReturn:
    """Write one line of JSON for each task, and exit."""
    try:
        stream = os.fdopen(fd, "wb")
        _confine_process(fd)
        for index in indices:
            if (remaining_seconds := budget_seconds - time.process_time()) <= 0:
                break
            line = _run_with_timeout(run_task, index, min(timeout_seconds, remaining_seconds))
            stream.write(line + b"\n" if len(line) < MAX_RESULT_BYTES else b"null\n")
            stream.flush()
    finally:
        os._exit(0)


def _run_with_timeout(run_task: Callable[[int], Any], index: int, seconds: float) -> bytes:
    # SIGPROF kills a task that is stuck in C code, or that catches TaskTimeout.
    signal.setitimer(signal.ITIMER_PROF, seconds + _KILL_DELAY_SECONDS)
    try:
        try:
            signal.setitimer(signal.ITIMER_VIRTUAL, seconds)
            return json.dumps(run_task(index)).encode()
        finally:
            signal.setitimer(signal.ITIMER_VIRTUAL, 0)
    except BaseException:
        return b"null"


def _confine_process(result_fd: int) -> None:
    import resource  # absent on Windows

    gc.freeze()  # a collection would copy the kernel's pages, and run its finalizers
    signal.set_wakeup_fd(-1)
    signal.signal(signal.SIGVTALRM, _raise_timeout)
    signal.signal(signal.SIGPROF, signal.SIG_DFL)
    sys.settrace(None)
    # Inherited descriptors are the student's open files and the kernel's sockets.
    null_fd = os.open(os.devnull, os.O_RDWR)
    for fd in set(range(null_fd + _FD_SCAN_MARGIN)) - {result_fd, null_fd}:
        with suppress(OSError):
            os.fstat(fd)
            os.dup2(null_fd, fd)
    with suppress(OSError, ValueError), open("/proc/self/statm") as statm:  # Linux only
        max_bytes = int(statm.read().split()[0]) * resource.getpagesize() + MAX_EXTRA_MEMORY_BYTES
        resource.setrlimit(resource.RLIMIT_AS, (max_bytes, max_bytes))
    for limit in (resource.RLIMIT_FSIZE, resource.RLIMIT_CORE):
        resource.setrlimit(limit, (0, 0))
    if kernel := getattr(get_shell(), "kernel", None):  # it would reconnect to send outputs
        kernel.session.send = kernel.raw_input = lambda *_, **__: None
    time.sleep = lambda _: None
    sys.addaudithook(_reject_side_effect)
    _discard_file_writes()


def get_shell() -> Any:
    """The running IPython shell, or ``None``."""
    return sys.modules["IPython"].get_ipython() if "IPython" in sys.modules else None


def _discard_file_writes() -> None:
    """Make ``open`` for writing succeed, so that code which keeps a log still runs."""
    open_file = builtins.open

    def open_read_only(file: Any, mode: str = "r", *arguments: Any, **options: Any) -> Any:
        return open_file(
            os.devnull if set(mode) & set("wax") else file, mode, *arguments, **options
        )

    builtins.open = open_read_only
    if shell := get_shell():  # IPython has a wrapper of its own
        shell.user_ns["open"] = open_read_only


def _raise_timeout(*_: object) -> NoReturn:
    raise TaskTimeout


def _reject_side_effect(event: str, arguments: tuple[Any, ...]) -> None:
    is_write = event == "open" and arguments[2] & (os.O_WRONLY | os.O_RDWR | os.O_CREAT)
    if (is_write and arguments[0] != os.devnull) or event.startswith(_BLOCKED_EVENTS):
        raise TaskTimeout  # ends the task without a result, as its error would be ours


def measure_child_seconds() -> float:
    """The CPU time of all children of this process that have ended."""
    times = os.times()
    return times.children_user + times.children_system
