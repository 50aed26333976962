"""No isolation: a kernel has all of the user's rights."""

import os
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import psutil

from coursekit.grading.common.errors import SandboxError
from coursekit.grading.execution.sandbox.backend import KernelResources, SandboxPolicy
from coursekit.grading.execution.sandbox.processes import (
    fork_supervised_child,
    kill_descendants,
    kill_process_tree,
)


class UnsandboxedBackend:
    name = "none"
    is_isolated = needs_disk_monitor = False

    def check_availability(self) -> None:
        pass

    def describe_mechanism(self) -> str:
        return "students' code runs with all your rights"

    def create_startup_error(self, cause: str) -> SandboxError:
        return SandboxError(f"Python could not be started ({cause}): fix that, and try again.")

    def build_command(self, command: Sequence[str], policy: SandboxPolicy) -> list[str]:
        return list(command)

    def build_environment(self, policy: SandboxPolicy) -> dict[str, str]:
        return dict(os.environ)

    @contextmanager
    def create_scratch_directory(self) -> Iterator[Path]:
        with tempfile.TemporaryDirectory(prefix="coursekit-", ignore_cleanup_errors=True) as path:
            yield Path(path)

    def terminate_processes(self, root_process: psutil.Process) -> None:
        kill_process_tree(root_process)

    def prepare_server(self) -> None:
        pass

    def fork_kernel(self, resources: KernelResources) -> int:
        return fork_supervised_child()

    def clean_up(self, resources: KernelResources) -> None:
        kill_descendants()
