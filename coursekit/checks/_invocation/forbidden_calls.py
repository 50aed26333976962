"""Detect calls of forbidden code by its defining module, so that an alias makes no difference."""

import sys
import threading
import traceback
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from types import CodeType, FrameType

# Forbidding a public package also forbids the private package that implements it.
_IMPLEMENTATION_PACKAGES = {"coursekit.fca": ["coursekit._lazy"]}


@contextmanager
def trace_forbidden_calls(forbid: Sequence[str], entry_code: CodeType) -> Iterator[list[str]]:
    """Yield a list that receives the first call of a ``"module"`` or ``"module:function"``.

    `entry_code` is the code of the function that calls the solution.
    """
    forbidden_calls: list[str] = []
    if not forbid:
        yield forbidden_calls
        return
    rules = [
        (f"{package}.", function_name, module)
        for module, _, function_name in (entry.partition(":") for entry in forbid)
        for package in (module, *_IMPLEMENTATION_PACKAGES.get(module, ()))
    ]
    package_names = tuple(prefix[:-1] for prefix, _, _ in rules)

    def trace_call(frame: FrameType, event: str, argument: object) -> None:
        frame_module = frame.f_globals.get("__name__")
        is_candidate = isinstance(frame_module, str) and frame_module.startswith(package_names)
        if forbidden_calls or not is_candidate:
            return
        qualified_name = frame.f_code.co_qualname
        for prefix, function_name, module in rules:
            if (
                f"{frame_module}.".startswith(prefix)
                and function_name in ("", qualified_name.partition(".")[0])
                and not _is_importing(frame, entry_code)
            ):
                forbidden_calls.append(f"{qualified_name} of {module}")
                return

    previous_trace, previous_thread_trace = sys.gettrace(), threading.gettrace()
    sys.settrace(trace_call)
    threading.settrace(trace_call)
    try:
        yield forbidden_calls
    finally:
        sys.settrace(previous_trace)
        threading.settrace(previous_thread_trace)


def _is_importing(frame: FrameType, entry_code: CodeType) -> bool:
    """Whether `frame` runs as part of an import by the solution, which is allowed."""
    for caller, _ in traceback.walk_stack(frame):
        if caller.f_code is entry_code:
            break
        if caller.f_code.co_name == "_find_and_load":
            return True
    return False
