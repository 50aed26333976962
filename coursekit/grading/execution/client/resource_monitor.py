"""Monitor, from outside, what a kernel's processes use together."""

import sys
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

import psutil

from coursekit.grading.common.limits import MB, Limits
from coursekit.grading.execution.sandbox.processes import list_process_tree
from coursekit.grading.execution.sandbox.scratch import measure_disk_usage

POLL_SECONDS = 0.25
MAX_IMPORT_SECONDS = 120  # not charged, for each kernel. The kernel's claim cannot be verified.
_MIN_CPU_SHARE = 0.02  # charged even to a starved process, so that every cell ends


class ResourceMonitor:
    """`elapsed_seconds` grows while a cell computes or sleeps, and not while it waits for a core.

    Nor does it grow while `is_importing` is set.
    """

    def __init__(self, root_process: psutil.Process, limits: Limits) -> None:
        self._root_process, self._limits = root_process, limits
        self._cpu_seconds = self._import_seconds = 0.0
        self._base_resident_bytes = self._base_mapped_bytes = sys.maxsize
        self._directory: Path | None = None
        self.reset_clock()

    def watch_directory(self, directory: Path, max_bytes: int) -> None:
        """Limit the disk usage too, where the file system does not."""
        self._directory, self._max_disk_bytes = directory, max_bytes

    def set_base_memory(self, resident_bytes: int, mapped_bytes: int) -> None:
        """The memory of the preloaded libraries, which is not charged."""
        self._base_resident_bytes, self._base_mapped_bytes = resident_bytes, mapped_bytes

    def reset_clock(self) -> None:
        self.elapsed_seconds = self._wait_seconds = self._import_wait_seconds = 0.0
        self.is_importing = False

    def charge_wait(self, seconds: float) -> str | None:
        """Count time spent waiting for the kernel. Returns a sentence on any exceeded limit."""
        self._wait_seconds += seconds
        self._import_wait_seconds += seconds * self.is_importing
        if self._wait_seconds < POLL_SECONDS:
            return None
        processes = list_process_tree(self._root_process)
        cpu_seconds, thread_count, resident_bytes, is_runnable = 0.0, 0, 0, False
        for process in processes:
            with suppress(psutil.Error), process.oneshot():
                cpu_seconds += sum(process.cpu_times()[:4])
                thread_count += process.num_threads()
                resident_bytes += process.memory_info().rss
                # Other systems report a sleeping process as running too.
                is_runnable |= sys.platform == "linux" and process.status() == psutil.STATUS_RUNNING
        self._advance_clock(cpu_seconds, is_runnable=is_runnable)
        if thread_count > 2 * self._limits.processes:  # the sandbox stops them sooner
            return f"It started more than {self._limits.processes} processes."
        max_bytes = self._base_resident_bytes + self._limits.memory_mb * MB
        if resident_bytes > max_bytes and sum(map(_get_proportional_memory, processes)) > max_bytes:
            return f"It used more than {self._limits.memory_mb} MB of memory."
        return self.check_disk_usage(process.pid for process in processes)

    def check_disk_usage(self, pids: Iterable[int] = ()) -> str | None:
        """A sentence on an exceeded limit. The deleted files that `pids` hold open count too."""
        if self._directory and measure_disk_usage(self._directory, pids).exceeds_limit(
            self._max_disk_bytes
        ):
            return f"It wrote more than {self._limits.disk_mb} MB, or too many files."
        return None

    def _advance_clock(self, cpu_seconds: float, *, is_runnable: bool) -> None:
        # A long interval means that the client itself was starved or suspended.
        seconds = min(self._wait_seconds, 2 * POLL_SECONDS)
        used_seconds, self._cpu_seconds = cpu_seconds - self._cpu_seconds, cpu_seconds
        if is_runnable or used_seconds > 0.001:
            seconds = min(seconds, max(used_seconds, _MIN_CPU_SHARE * seconds))
        if self._import_seconds < MAX_IMPORT_SECONDS:
            import_seconds = seconds * self._import_wait_seconds / self._wait_seconds
            self._import_seconds += import_seconds
            seconds -= import_seconds
        self.elapsed_seconds += seconds
        self._wait_seconds = self._import_wait_seconds = 0.0

    def is_near_limits(self) -> bool:
        """Whether the kernel holds so much memory or so many threads that later cells may fail."""
        mapped_bytes = thread_count = 0
        for process in list_process_tree(self._root_process):
            with suppress(psutil.Error):
                mapped_bytes = max(mapped_bytes, process.memory_info().vms)
                thread_count += process.num_threads()
        return (
            mapped_bytes - self._base_mapped_bytes > self._limits.memory_mb * MB / 2
            or thread_count > self._limits.processes / 2
        )


def _get_proportional_memory(process: psutil.Process) -> int:
    """Resident bytes, with pages that forks share counted once. It is slow to measure."""
    with suppress(psutil.Error, AttributeError):
        return int(process.memory_full_info().pss)
    with suppress(psutil.Error):
        return int(process.memory_info().rss)
    return 0
