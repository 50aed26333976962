"""Find out who writes to stderr during a test.

nbgrader fails a test on any stderr. Here a warning, or text from the student's own code, costs
nothing, while a test can still report a failure there.
"""

import logging
import os
import sys
import threading
import traceback
from types import FrameType

from coursekit.grading.execution.protocol.messages import StderrReport

_MAX_CHARACTERS = 20_000
_TRACEBACK_HEADER = "Traceback (most recent call last)"
_WRAPPERS = ("coursekit", "IPython")  # packages whose frames lie between a writer and the stream
_SPAWN_EVENTS = {"subprocess.Popen", "os.system", "os.fork", "os.posix_spawn"}


class StderrTracker:
    """`student_filenames` holds the ``co_filename`` of all code that the student wrote."""

    def __init__(self) -> None:
        self.student_filenames: set[str] = set()
        self.start_cell(is_test=False)
        self._has_hooks = False

    def start_cell(self, *, is_test: bool) -> None:
        self.report = StderrReport()
        self._is_test, self._test_has_workers = is_test, False
        if is_test and not self._has_hooks:
            self._has_hooks = True
            self._install_hooks()

    def record_write(self, text: str) -> None:
        """Record `text`, which the calling thread is writing."""
        if not self._is_test or any(map(self._is_exempt, frames := _list_frames())):
            return
        if threading.current_thread() is not threading.main_thread():
            return self.record_worker_write(text)
        writer = next(frame for frame in frames if _get_package(frame) not in _WRAPPERS)
        return self._append_text(text, is_direct=not _is_library(writer.f_code.co_filename))

    def record_worker_write(self, text: str) -> None:
        """Record `text` from another thread or process: the test's only if the test started one."""
        if self._is_test and self._test_has_workers:
            self._append_text(text, is_direct=False)

    def _append_text(self, text: str, *, is_direct: bool) -> None:
        self.report.has_traceback |= _TRACEBACK_HEADER in text
        field = "direct_text" if is_direct else "indirect_text"
        if len(previous_text := getattr(self.report, field)) < _MAX_CHARACTERS:
            setattr(self.report, field, previous_text + text[:_MAX_CHARACTERS])

    def _install_hooks(self) -> None:
        start_thread = threading.Thread.start  # Python 3.11 has no audit event for it

        def start_recorded_thread(thread: threading.Thread) -> None:
            self._record_worker()
            start_thread(thread)

        threading.Thread.start = start_recorded_thread  # type: ignore[assignment]
        sys.addaudithook(lambda event, _: self._record_worker() if event in _SPAWN_EVENTS else None)

    def _record_worker(self) -> None:
        if self._is_test:
            self._test_has_workers |= not any(map(self._is_exempt, _list_frames()))

    def _is_exempt(self, frame: FrameType) -> bool:
        package = _get_package(frame)
        if package == "logging" and (record := frame.f_locals.get("record")):
            return record.levelno <= logging.WARNING and _is_library(record.pathname)
        is_warning = package in ("warnings", "_py_warnings")
        return is_warning or frame.f_code.co_filename in self.student_filenames


def _is_library(filename: str) -> bool:
    return f"-packages{os.sep}" in filename


def _list_frames() -> list[FrameType]:
    return [frame for frame, _ in traceback.walk_stack(sys._getframe())]


def _get_package(frame: FrameType) -> str:
    return str(frame.f_globals.get("__name__")).partition(".")[0]
