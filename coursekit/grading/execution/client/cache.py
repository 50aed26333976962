"""The user's cache for kernels: the student build, compiled code, and the list of fonts.

Only the grader and the model solution write here. Kernels get it read-only, so no submission
can leave anything for the next.
"""

import atexit
import compileall
import shutil
import sys
import sysconfig
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from platformdirs import user_cache_path

from coursekit._utils.paths import PACKAGE_DIRECTORY
from coursekit.grading.common.files import (
    acquire_lock,
    compute_digest,
    list_files_recursively,
    replace_atomically,
)
from coursekit.grading.distribution.student_build import list_student_files


@contextmanager
def open_kernel_cache() -> Iterator[tuple[Path, str]]:
    """This installation's cache directory, up to date and locked, and a digest of its state."""
    directory = _create_cache_directory()
    with acquire_lock(directory.with_suffix(".lock")):
        build_stamps = _sync_student_build(directory / "build")
        libraries_stamp = _get_file_stamp(Path(sysconfig.get_path("purelib")))
        yield directory, compute_digest([libraries_stamp, *build_stamps])
        # A sandbox started by root reads it as nobody, whatever root's umask is.
        for path in (directory, *directory.rglob("*")):
            if path.stat().st_mode & 0o044 != 0o044:
                path.chmod(0o755 if path.is_dir() else 0o644)


def _create_cache_directory() -> Path:
    name = compute_digest([str(PACKAGE_DIRECTORY), sys.prefix, sys.version])[:12]
    directory = user_cache_path("coursekit") / "kernels" / name
    try:
        directory.mkdir(parents=True, exist_ok=True)
    except OSError:  # an account without a home directory fills a new cache on each run
        directory = Path(tempfile.mkdtemp(prefix="coursekit-"), name)
        atexit.register(shutil.rmtree, directory.parent, ignore_errors=True)
        directory.mkdir()
    return directory.resolve()


def _sync_student_build(build_directory: Path) -> list[str]:
    sources, copies = list_student_files(), list_files_recursively(build_directory)
    for name in copies.keys() - sources.keys():
        copies[name].unlink()
    stamps = {name: _get_file_stamp(source) for name, source in sources.items()}
    for name, source in sources.items():
        if name not in copies or _get_file_stamp(copies[name]) != stamps[name]:
            with replace_atomically(build_directory / name) as path:
                shutil.copy2(source, path)  # Python and Numba validate their caches by its time
            if name.endswith(".py"):
                compileall.compile_file(build_directory / name, quiet=2, force=True)
    return list(stamps.values())


def _get_file_stamp(path: Path) -> str:
    status = path.stat()
    return f"{status.st_size} {status.st_mtime_ns}"
