"""Kernels run as an unprivileged user, and file permissions hide the course from them.

It needs neither namespaces nor Landlock, so it works in gVisor. It is only for a container that
grades one submission at a time and is then discarded: all kernels share one user.
"""

import os
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil

from coursekit.grading.execution.sandbox import paths, processes, scratch, syscalls
from coursekit.grading.execution.sandbox.backend import BackendError, KernelResources, SandboxPolicy

_USER_ID = 65432  # Debian reserves this range, and assigns it to no account
_SHARED_DIRECTORIES = ("/tmp", "/var/tmp", "/dev/shm")


class UnprivilegedUserBackend:
    name = "unprivileged-user"
    is_isolated = needs_disk_monitor = True

    def check_availability(self) -> None:
        if sys.platform != "linux" or os.getuid() != 0:
            raise self.create_startup_error("this is not root on Linux")

    def describe_mechanism(self) -> str:
        return "an unprivileged user and seccomp"

    def create_startup_error(self, cause: str) -> BackendError:
        remedy = "run as root, with Python readable for all users and the solutions only for root"
        return BackendError(self.name, cause, remedy)

    def build_command(self, command: Sequence[str], policy: SandboxPolicy) -> list[str]:
        return list(command)

    def build_environment(self, policy: SandboxPolicy) -> dict[str, str]:
        return paths.build_clean_environment(policy)

    @contextmanager
    def create_scratch_directory(self) -> Iterator[Path]:
        with scratch.create_temporary_directory() as directory:
            try:
                yield directory
            finally:
                _remove_shared_files()

    def terminate_processes(self, root_process: psutil.Process) -> None:
        processes.kill_process_tree(root_process)
        processes.kill_user_processes(_USER_ID)  # gVisor may not keep orphans in the tree

    def prepare_server(self) -> None:
        from coursekit.grading.execution.sandbox import seccomp

        self._filter = seccomp.build_filter()

    def fork_kernel(self, resources: KernelResources) -> int:
        # Preloaded libraries keep writing to their caches in the server's directory.
        for directory in (resources.scratch_directory, resources.server_directory):
            if directory.lstat().st_uid != _USER_ID:  # or it may hold a kernel's hard links
                for path in (*directory.rglob("*"), directory):
                    os.lchown(path, _USER_ID, _USER_ID)
        if kernel_pid := processes.fork_supervised_child():
            return kernel_pid
        os.setgroups([])
        os.setgid(_USER_ID)
        os.setuid(_USER_ID)
        syscalls.set_process_option(syscalls.PR_SET_DUMPABLE, 1)  # to read its own /proc entries
        syscalls.set_resource_limit("RLIMIT_NPROC", resources.process_count)
        self._filter.load()
        return 0

    def clean_up(self, resources: KernelResources) -> None:
        processes.kill_user_processes(_USER_ID)
        scratch.remove_directory(resources.scratch_directory)


def _remove_shared_files() -> None:
    """The model solution must leave nothing for the submission."""
    for path in (entry for name in _SHARED_DIRECTORIES for entry in Path(name).glob("*")):
        with suppress(OSError):
            if path.lstat().st_uid == _USER_ID and not path.name.startswith("coursekit-"):
                scratch.remove_directory(path)
                path.unlink(missing_ok=True)
