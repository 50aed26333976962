"""One system call of a confined thread, which is blocked until the supervisor answers."""

import ctypes
import errno
import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from seccompy.notify import AddFdFlag, Listener, Notification

PATH_MAX = 4096


def create_os_error(code: int) -> OSError:
    return OSError(code, os.strerror(code))


class SyscallRequest(ExitStack):
    """`thread_id` made the call. Closing the request closes the descriptors of `open_descriptor`.

    Other threads can change the caller's memory at any time. So a call is either performed by the
    supervisor on a copy of its arguments, or continues under Landlock's own checks.
    """

    def __init__(self, listener: Listener, notification: Notification, name: str) -> None:
        super().__init__()
        self._listener, self._id = listener, notification.id
        self.name, self.number = name, notification.nr
        self.thread_id, self.arguments = notification.pid, notification.args

    def get_integer(self, index: int) -> int:
        """An argument of the C type `int`."""
        return ctypes.c_int(self.arguments[index]).value

    def read_bytes(self, index: int, size: int) -> bytes:
        """At most `size` bytes from the address in the argument `index`."""
        with self._open_memory(os.O_RDONLY) as memory:
            return os.pread(memory, size, self.arguments[index])

    def read_string(self, index: int) -> str:
        content, terminator, _ = self.read_bytes(index, PATH_MAX).partition(b"\0")
        if not terminator:
            raise create_os_error(errno.ENAMETOOLONG)
        return os.fsdecode(content)

    def write_bytes(self, index: int, content: bytes) -> None:
        with self._open_memory(os.O_WRONLY) as memory:
            if self._listener.valid(self._id):  # or `thread_id` may belong to a new process
                os.pwrite(memory, content, self.arguments[index])

    @contextmanager
    def _open_memory(self, flags: int) -> Iterator[int]:
        descriptor = os.open(f"/proc/{self.thread_id}/mem", flags)
        try:
            yield descriptor
        finally:
            os.close(descriptor)

    def read_descriptor_info(self, descriptor: int) -> dict[str, str]:
        return read_proc_fields(f"/proc/{self.thread_id}/fdinfo/{descriptor}")

    def open_descriptor(self, path: str, flags: int, mode: int = 0) -> int:
        descriptor = os.open(path, flags, mode)
        self.callback(os.close, descriptor)
        return descriptor

    def install_descriptor(self, descriptor: int, flags: int, number: int | None = None) -> int:
        """Copy it to the caller, as `number` if given. Of `flags`, two bits apply."""
        if os.get_blocking(descriptor) == bool(flags & os.O_NONBLOCK):
            os.set_blocking(descriptor, not flags & os.O_NONBLOCK)
        return self._listener.addfd(
            self._id,
            descriptor,
            flags=AddFdFlag.NONE if number is None else AddFdFlag.SETFD,
            newfd=number or 0,
            newfd_flags=flags & os.O_CLOEXEC,
        )


def read_proc_fields(path: str) -> dict[str, str]:
    """The ``name: value`` lines of a file in /proc."""
    lines = Path(path).read_bytes().decode(errors="replace").split("\n")
    return {name: value.strip() for name, _, value in (line.partition(":") for line in lines)}


def is_supervised(task_id: int) -> bool:
    """Whether a process or thread descends from this process. Raises if it does not exist."""
    while task_id > 1:
        try:
            task_id = int(read_proc_fields(f"/proc/{task_id}/status")["PPid"])
        except FileNotFoundError:
            raise create_os_error(errno.ESRCH) from None
        if task_id == os.getpid():
            return True
    return False
