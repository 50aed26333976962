"""Report first imports of installed libraries, whose time is not the student's.

With cold caches an import compiles bytecode or scans fonts, which can exceed a cell's limit.
"""

import importlib
import os
import threading
from collections.abc import Callable
from typing import Any


def report_library_imports(report: Callable[[bool], None]) -> None:
    """Call `report(True)` before, and `report(False)` after, each outermost library import."""
    bootstrap = vars(importlib)["_bootstrap"]
    find_and_load = bootstrap._find_and_load  # called only for modules that are not loaded yet
    thread_id, pid, is_importing = threading.get_ident(), os.getpid(), False

    def find_and_load_reported(name: str, *arguments: Any, **options: Any) -> Any:
        nonlocal is_importing
        is_main_thread = (threading.get_ident(), os.getpid()) == (thread_id, pid)
        if is_importing or not is_main_thread or _is_local_module(name):
            return find_and_load(name, *arguments, **options)
        is_importing = True
        try:
            report(True)
            return find_and_load(name, *arguments, **options)
        finally:
            is_importing = False
            report(False)

    # `warnings` and `logging` skip the import system's frames by this file name.
    code = find_and_load_reported.__code__
    find_and_load_reported.__code__ = code.replace(co_filename="<frozen importlib._bootstrap>")
    bootstrap._find_and_load = find_and_load_reported


def _is_local_module(name: str) -> bool:
    package = name.partition(".")[0]
    return os.path.exists(package) or os.path.exists(f"{package}.py")
