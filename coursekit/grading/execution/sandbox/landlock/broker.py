"""The supervisor's answers to the system calls that the seccomp filter passes to it."""

import errno
import os
import select
import struct
import threading
from collections.abc import Callable
from contextlib import suppress

import psutil
from seccompy.notify import FdFlag, Listener, RespFlag
from seccompy.syscalls import syscall_nr

from coursekit.grading.execution.sandbox.backend import KernelResources
from coursekit.grading.execution.sandbox.landlock.files import SIGNATURES, FileBroker
from coursekit.grading.execution.sandbox.landlock.request import (
    SyscallRequest,
    create_os_error,
    is_supervised,
)
from coursekit.grading.execution.sandbox.landlock.rules import PathRules
from coursekit.grading.execution.sandbox.seccomp import select_native_syscalls

_SA_RESTART = 0x10000000
_SIGACTION_HEAD = struct.Struct("QQ")  # the handler and the flags


class ProcessBroker:
    """Keeps a kernel to its own processes and terminals. A result of ``None`` continues a call."""

    def __init__(self, process_count: int) -> None:
        self.max_task_count, self._free_task_count = process_count, process_count - 1

    def create_task(self, request: SyscallRequest) -> None:
        """RLIMIT_NPROC cannot do this: it counts all of a user's processes, and exempts root."""
        if self._free_task_count <= 0 or not self.max_task_count:
            self._free_task_count = self.max_task_count
            for process in psutil.Process().children(recursive=True):
                with suppress(psutil.Error):
                    self._free_task_count -= process.num_threads()
        if self._free_task_count <= 0:
            raise create_os_error(errno.EAGAIN)
        self._free_task_count -= 1

    def check_target(self, request: SyscallRequest) -> None:
        """The first argument is the id of a process or thread, or 0 for the caller."""
        _require_supervised(request.get_integer(0))

    def check_signal_target(self, request: SyscallRequest) -> None:
        if (target := request.get_integer(0)) >= 0:
            return _require_supervised(target)
        # A process group lies within one session, and a kernel has its own sessions.
        for process in psutil.Process().children(recursive=True):
            with suppress(ProcessLookupError):
                if target != -1 and os.getpgid(process.pid) == -target:
                    return None
        raise create_os_error(errno.ESRCH)

    def check_priority_target(self, request: SyscallRequest) -> None:
        if request.get_integer(0) != os.PRIO_PROCESS:
            raise create_os_error(errno.EPERM)
        _require_supervised(request.get_integer(1))

    def set_restart_flag(self, request: SyscallRequest) -> None:
        """Add SA_RESTART to a SIGCHLD handler.

        A signal interrupts the wait for the supervisor. dash does not repeat `fork` after that, so
        a pipeline would fail whenever its first command ends early.
        """
        handler, flags = _SIGACTION_HEAD.unpack(request.read_bytes(1, _SIGACTION_HEAD.size))
        request.write_bytes(1, _SIGACTION_HEAD.pack(handler, flags | _SA_RESTART))

    def open_terminal_peer(self, request: SyscallRequest) -> int:
        """IPython runs ``!command`` on a pseudo-terminal. /dev/pts also holds the user's own."""
        master, flags = request.get_integer(0), request.get_integer(2)
        index = request.read_descriptor_info(master)["tty-index"]
        peer = request.open_descriptor(f"/dev/pts/{int(index)}", os.O_RDWR | os.O_NOCTTY)
        if request.read_descriptor_info(master)["tty-index"] != index:  # closed in the meantime
            raise create_os_error(errno.EIO)
        return request.install_descriptor(peer, flags)


def _require_supervised(task_id: int) -> None:
    if task_id and not is_supervised(task_id):
        raise create_os_error(errno.ESRCH)


_TARGETED_SYSCALLS = ["tkill", "tgkill", "rt_sigqueueinfo", "rt_tgsigqueueinfo", "prlimit64"]
_TARGETED_SYSCALLS += ["sched_setaffinity", "sched_setparam", "sched_setscheduler"]
_PROCESS_HANDLERS: dict[str, Callable[[ProcessBroker, SyscallRequest], int | None]] = {
    **dict.fromkeys(["clone", "fork", "vfork"], ProcessBroker.create_task),
    **dict.fromkeys(_TARGETED_SYSCALLS, ProcessBroker.check_target),
    "kill": ProcessBroker.check_signal_target,
    "setpriority": ProcessBroker.check_priority_target,
    "rt_sigaction": ProcessBroker.set_restart_flag,
    "ioctl": ProcessBroker.open_terminal_peer,
}
_FILE_HANDLERS: dict[str, Callable[[FileBroker, SyscallRequest], int | None]] = {
    **dict.fromkeys(SIGNATURES, FileBroker.repeat_call),
    **dict.fromkeys(["open", "openat"], FileBroker.open_file),
    **dict.fromkeys(["chmod", "fchmod", "fchmodat", "fchmodat2"], FileBroker.change_mode),
    "utimensat": FileBroker.change_times,
    "truncate": FileBroker.truncate_file,
    "connect": FileBroker.connect_socket,
}
BROKERED_SYSCALLS = list(select_native_syscalls([*_PROCESS_HANDLERS, *_FILE_HANDLERS]))
_NAMES_BY_NUMBER = {syscall_nr(name): name for name in BROKERED_SYSCALLS}


class SyscallBroker:
    """Serves one kernel from a thread. If the supervisor dies, every brokered call fails."""

    def __init__(self, listener_fd: int, resources: KernelResources, rules: PathRules) -> None:
        self._listener = Listener(listener_fd)
        self._files = FileBroker(resources, rules)
        self._processes = ProcessBroker(resources.process_count)

    def start_serving(self, kernel_pid: int) -> None:
        # Fail now if Yama or another security module denies access to a child's memory.
        os.close(os.open(f"/proc/{kernel_pid}/mem", os.O_RDWR))
        with suppress(OSError):  # faster, from Linux 6.6 on
            self._listener.set_flags(FdFlag.SYNC_WAKE_UP)
        threading.Thread(target=self._serve_requests, daemon=True).start()

    def deny_new_processes(self) -> None:
        self._processes.max_task_count = 0

    def _serve_requests(self) -> None:
        events = select.poll()
        events.register(self._listener, select.POLLIN)
        while events.poll()[0][1] & select.POLLIN:  # POLLHUP follows the last process's exit
            with suppress(OSError):  # the caller was interrupted or killed
                self._answer_request()

    def _answer_request(self) -> None:
        notification = self._listener.recv()
        name = _NAMES_BY_NUMBER[notification.nr]
        try:
            with SyscallRequest(self._listener, notification, name) as request:
                if name in _FILE_HANDLERS:
                    result = _FILE_HANDLERS[name](self._files, request)
                else:
                    result = _PROCESS_HANDLERS[name](self._processes, request)
        except Exception as error:  # the arguments are untrusted
            code = getattr(error, "errno", None) or errno.EINVAL
            return self._listener.respond(notification.id, error=code)
        if result is None:
            return self._listener.respond(notification.id, flags=RespFlag.CONTINUE)
        return self._listener.respond(notification.id, val=result)
