"""The Landlock backend. Its bindings exist only on Linux, and are imported where they are used."""

import json
import os
import platform
import socket
import sys
from collections.abc import Sequence
from contextlib import AbstractContextManager
from pathlib import Path

import psutil

from coursekit.grading.execution.sandbox import paths, processes, scratch, syscalls
from coursekit.grading.execution.sandbox.backend import BackendError, KernelResources, SandboxPolicy

_MIN_ABI = 2  # ABI 1 denies every move of a file to another directory
_REMEDY = (
    "use Linux 5.19 or later with landlock in /sys/kernel/security/lsm and all of coursekit's "
    "dependencies, or on macOS and Windows its Dockerfile"
)
_POLICY_VARIABLE = "COURSEKIT_LANDLOCK_POLICY"


class LandlockBackend:
    """With `max_abi`, it uses no feature of a later Landlock ABI."""

    is_isolated = needs_disk_monitor = True

    def __init__(self, max_abi: int | None = None) -> None:
        self.name = f"landlock-abi{max_abi}" if max_abi else "landlock"
        self._max_abi = max_abi or sys.maxsize

    def check_availability(self) -> None:
        if sys.platform != "linux" or platform.machine() not in ("x86_64", "aarch64"):
            raise self.create_startup_error("this is not Linux on x86_64 or aarch64")
        try:
            abi = self._get_abi()
        except (OSError, ImportError) as error:  # a container's own filter may deny the call
            raise self.create_startup_error(str(error)) from error
        if abi < _MIN_ABI:
            raise self.create_startup_error(f"Linux has {f'ABI {abi}' if abi else 'no Landlock'}")

    def _get_abi(self) -> int:
        import landlockpy

        return min(landlockpy.abi_version(), self._max_abi)

    def describe_mechanism(self) -> str:
        return f"Landlock ABI {self._get_abi()} and seccomp"

    def create_startup_error(self, cause: str) -> BackendError:
        return BackendError(self.name, cause, _REMEDY)

    def build_command(self, command: Sequence[str], policy: SandboxPolicy) -> list[str]:
        return list(command)

    def build_environment(self, policy: SandboxPolicy) -> dict[str, str]:
        path_lists = (paths.list_readable_paths(policy), paths.list_hidden_paths(policy))
        encoded_policy = json.dumps([list(map(str, each)) for each in path_lists])
        return paths.build_clean_environment(policy) | {_POLICY_VARIABLE: encoded_policy}

    def create_scratch_directory(self) -> AbstractContextManager[Path]:
        return scratch.create_temporary_directory()

    def terminate_processes(self, root_process: psutil.Process) -> None:
        processes.kill_process_tree(root_process)

    def prepare_server(self) -> None:
        """Root keeps its user id, since Python may lie in /root, but loses every capability."""
        import seccompy

        from coursekit.grading.execution.sandbox import seccomp
        from coursekit.grading.execution.sandbox.landlock import broker, rules

        syscalls.set_process_option(syscalls.PR_SET_NO_NEW_PRIVS, 1)  # or exec would restore them
        syscalls.drop_capabilities()
        readable_paths, hidden_paths = json.loads(os.environ.pop(_POLICY_VARIABLE))
        self._rules = rules.PathRules(readable_paths, hidden_paths, self._get_abi())
        self._filter = seccomp.build_filter(broker.BROKERED_SYSCALLS)
        seccompy.supported()  # its first call is slow: it searches for libc

    def fork_kernel(self, resources: KernelResources) -> int:
        from coursekit.grading.execution.sandbox.landlock.broker import SyscallBroker

        scratch.write_system_files(resources.scratch_directory)
        for name in ("tmp", "shm"):
            (resources.scratch_directory / name).mkdir()
        supervisor_end, kernel_end = socket.socketpair()
        with supervisor_end, kernel_end:
            if (kernel_pid := processes.fork_supervised_child()) == 0:
                self._confine_process(resources.scratch_directory, kernel_end)
                return 0
            kernel_end.close()
            failure, descriptors, *_ = socket.recv_fds(supervisor_end, 1000, 1)
        if not descriptors:
            raise OSError(failure.decode())
        self._broker = SyscallBroker(descriptors[0], resources, self._rules)
        self._broker.start_serving(kernel_pid)
        return kernel_pid

    def _confine_process(self, scratch_directory: Path, channel: socket.socket) -> None:
        """Send the filter's listener to the supervisor, or else the error."""
        try:
            os.setsid()  # no process group then holds both the supervisor and a kernel's process
            self._rules.restrict_process(scratch_directory)
            listener = self._filter.load()
            assert listener
            with listener:
                socket.send_fds(channel, [b"."], [listener.fileno()])
        except Exception as error:
            channel.sendall(str(error).encode())
            os._exit(1)

    def clean_up(self, resources: KernelResources) -> None:
        self._broker.deny_new_processes()
        processes.kill_descendants()
        scratch.remove_directory(resources.scratch_directory)
