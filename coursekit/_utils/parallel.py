"""Threads for kernels that release the GIL.

Numba's own ``parallel=True`` is not used: its thread pool is not fork-safe, and the grader forks.
"""

import os
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from typing import Any, TypeVar

T = TypeVar("T")
R = TypeVar("R")


def get_cpu_count() -> int:
    """Return the number of CPUs that this process may use."""
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


def map_in_threads(
    function: Callable[[T], R], items: Sequence[T], use_threads: bool = True
) -> Iterator[R]:
    """Like ``map``, with one thread per CPU. A single item starts no thread."""
    worker_count = min(get_cpu_count(), len(items)) if use_threads else 1
    if worker_count <= 1:
        yield from map(function, items)
        return
    with ThreadPoolExecutor(worker_count) as pool:
        yield from pool.map(function, items)


class _OneBlasThread:
    """A reference-counted limit of BLAS to one thread. The last exit restores the setting."""

    def __init__(self) -> None:
        self._lock, self._entry_count = threading.Lock(), 0

    def __enter__(self) -> None:
        with self._lock:
            if not self._entry_count:
                self._limit = _get_blas_controller().limit(limits=1)
            self._entry_count += 1

    def __exit__(self, *_: object) -> None:
        with self._lock:
            self._entry_count -= 1
            if not self._entry_count:
                self._limit.restore_original_limits()


#: `map_in_threads` parallelizes every step, so BLAS threads would oversubscribe the CPUs. Under
#: load they would also delay each small product by milliseconds.
one_blas_thread = _OneBlasThread()


@cache
def _get_blas_controller() -> Any:
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController().select(user_api="blas")
