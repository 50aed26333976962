"""The interface of a sandbox backend."""

import os
import struct
import sys
from collections.abc import Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

import psutil

from coursekit.grading.common.errors import SandboxError

# Started as ../venv/bin/python, Python keeps the dots, and they lead through hidden directories.
PYTHON_EXECUTABLE = os.path.normpath(sys.executable)
# What a client sends to the fork server: `disk_bytes` and `scratch_directory`.
FORK_REQUEST = struct.Struct("!Q4096s")


class BackendError(SandboxError):
    """The backend `backend_name` cannot be used on this machine."""

    def __init__(self, backend_name: str, cause: str, remedy: str) -> None:
        super().__init__(backend_name, cause, remedy)  # pickle rebuilds it from these
        self.backend_name, self.cause, self.remedy = backend_name, cause, remedy

    def __str__(self) -> str:
        return f"The {self.backend_name} sandbox cannot be used ({self.cause}): {self.remedy}."


@dataclass(frozen=True)
class SandboxPolicy:
    """What a kernel may read besides the system, Python and the top-level `libraries`.

    `hidden_paths` stay unreadable even where they lie inside a readable directory.
    """

    readable_paths: tuple[Path, ...] = ()
    hidden_paths: tuple[Path, ...] = ()
    libraries: tuple[str, ...] = ()


@dataclass(frozen=True)
class KernelResources:
    """What one kernel may use. Preloaded libraries keep paths in `server_directory`."""

    scratch_directory: Path
    server_directory: Path
    disk_bytes: int
    process_count: int


class SandboxBackend(Protocol):
    """A way to isolate kernels. Callers assume neither a PID nor a mount namespace.

    `is_isolated` says that a kernel has no access to the user's files and processes. With
    `needs_disk_monitor`, the client must measure the scratch directory.
    """

    name: str
    is_isolated: bool
    needs_disk_monitor: bool

    # Called in the client.
    def check_availability(self) -> None: ...
    def describe_mechanism(self) -> str: ...
    def create_startup_error(self, cause: str) -> SandboxError: ...
    def build_command(self, command: Sequence[str], policy: SandboxPolicy) -> list[str]: ...
    def build_environment(self, policy: SandboxPolicy) -> dict[str, str]: ...
    def create_scratch_directory(self) -> AbstractContextManager[Path]: ...
    def terminate_processes(self, root_process: psutil.Process) -> None: ...

    # Called in the fork server, once at its start.
    def prepare_server(self) -> None: ...

    # Called in each of its forks, which then supervises one kernel.
    def fork_kernel(self, resources: KernelResources) -> int:
        """As ``os.fork``. The child is isolated, and the parent is a session leader."""

    def clean_up(self, resources: KernelResources) -> None:
        """Kill the kernel's processes and remove its files, after the client has disconnected."""
