"""Collect what Python, C libraries and child processes print."""

import codecs
import io
import os
import threading
from collections.abc import Callable

_FLUSH_MARKER = b"\0flushed\0"
_FLUSH_TIMEOUT_SECONDS = 1


class CapturedStream(io.TextIOBase):
    """Replaces ``sys.stdout`` or ``sys.stderr``, and the file descriptor below it.

    `on_write` gets the text that Python code writes, in the writer's thread. `on_raw_write` gets
    what reaches the descriptor.
    """

    encoding = "utf-8"

    def __init__(
        self,
        name: str,
        descriptor: int,
        on_write: Callable[[str], None],
        on_raw_write: Callable[[str], None],
    ) -> None:
        self.name, self._descriptor, self._on_write = name, descriptor, on_write
        self._pid, self._drained = os.getpid(), threading.Event()
        reader, self._writer = os.pipe()
        os.dup2(self._writer, descriptor)
        threading.Thread(target=self._read_pipe, args=(reader, on_raw_write), daemon=True).start()

    def write(self, text: str) -> int:
        if not isinstance(text, str):
            raise TypeError(f"write() argument must be str, not {type(text).__name__}")
        if os.getpid() == self._pid:
            self._on_write(text)
        else:  # a process that the cell forked
            os.write(self._descriptor, text.encode(errors="replace"))
        return len(text)

    def writable(self) -> bool:
        return True

    def fileno(self) -> int:
        return self._descriptor

    def close(self) -> None:
        """Later cells still need the stream."""

    def drain_pipe(self) -> None:
        """Wait until all that was written to the descriptor has been collected."""
        self._drained.clear()
        os.write(self._writer, _FLUSH_MARKER)
        self._drained.wait(_FLUSH_TIMEOUT_SECONDS)

    def _read_pipe(self, reader: int, on_raw_write: Callable[[str], None]) -> None:
        decoder = codecs.getincrementaldecoder("utf-8")("replace")
        while data := os.read(reader, 2**16):
            if text := decoder.decode(data.replace(_FLUSH_MARKER, b"")):
                on_raw_write(text)
            if _FLUSH_MARKER in data:
                self._drained.set()
