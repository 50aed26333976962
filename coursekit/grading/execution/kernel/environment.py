"""A kernel's directories and resource limits."""

import importlib
import io
import os
import random
import shutil
import sys
import tarfile
import tempfile
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

import psutil

from coursekit.grading.common.limits import MB, Limits
from coursekit.grading.execution.protocol.messages import CACHE_VARIABLES, LaunchConfig, StartKernel
from coursekit.grading.execution.sandbox.syscalls import set_resource_limit


def create_home_directory(
    scratch_directory: Path,
    cache_directory: str | None,
    copy_file: Callable[..., Any] = shutil.copyfile,
) -> None:
    """Create a home directory, with private copies of the caches that no other kernel shares."""
    names = {"HOME": "home", "USERPROFILE": "home", "TMPDIR": "tmp"}
    for variable, name in (names | (CACHE_VARIABLES if cache_directory else {})).items():
        (scratch_directory / name).mkdir(parents=True, exist_ok=True)
        os.environ[variable] = str(scratch_directory / name)
    tempfile.tempdir = None
    for name in CACHE_VARIABLES.values() if cache_directory else ():
        source = Path(cache_directory or "", name)
        with suppress(FileNotFoundError):  # nothing is cached yet
            target = scratch_directory / name
            shutil.copytree(source, target, copy_function=copy_file, dirs_exist_ok=True)


def prepare_workspace(config: LaunchConfig, start: StartKernel) -> None:
    """Unpack the submission's files, change to their directory, and apply the limits."""
    if config.private_home and config.listener_fd is not None:  # not the fork server's home
        create_home_directory(Path(start.scratch_directory), config.cache_directory, os.symlink)
    if start.archive:
        _unpack_archive(start.archive, start.directory)
    working_directory = Path(start.directory, start.subdirectory)
    working_directory.mkdir(parents=True, exist_ok=True)
    os.chdir(working_directory)
    # As in Jupyter, the notebook's directory comes after the standard library.
    site_indices = [index for index, path in enumerate(sys.path) if path.endswith("-packages")]
    sys.path.insert(min(site_indices, default=0), "")
    importlib.invalidate_caches()
    _set_resource_limits(config.limits)


def _unpack_archive(content: bytes, directory: str) -> None:
    with tarfile.open(fileobj=io.BytesIO(content), mode="r:") as archive:
        # The client or this submission's previous kernel made it: it grants no new access.
        archive.extraction_filter = lambda member, _: member
        archive.chown = lambda *_, **__: None  # type: ignore[method-assign]
        for member in archive:
            with suppress(FileExistsError, NotADirectoryError, IsADirectoryError):  # a name clash
                archive.extract(member, directory)


def pack_directory(directory: str) -> bytes:
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode="w") as archive:
        archive.add(directory, ".")
    return buffer.getvalue()


def _set_resource_limits(limits: Limits) -> None:
    """Per-process limits, which fail a cell at once. The client monitors their sum."""
    if sys.platform != "linux":
        return
    # On a large machine, one worker per core would exceed the limits on processes and memory.
    cores = sorted(os.sched_getaffinity(0))
    core_count = max(1, min(len(cores), limits.processes // 16))
    os.sched_setaffinity(0, random.sample(cores, core_count))
    os.cpu_count = lambda: core_count

    set_resource_limit("RLIMIT_CORE", 0)
    set_resource_limit("RLIMIT_DATA", psutil.Process().memory_info().data + limits.memory_mb * MB)
    set_resource_limit("RLIMIT_FSIZE", limits.disk_mb * MB)
