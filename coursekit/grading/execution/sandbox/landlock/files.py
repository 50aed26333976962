"""The broker's file calls: private /tmp and /dev/shm, and what Landlock does not restrict."""

import ctypes
import errno
import os
import platform
import re
import socket
import stat
from contextlib import suppress

from seccompy.syscalls import syscall_nr

from coursekit.grading.execution.sandbox import scratch
from coursekit.grading.execution.sandbox.backend import KernelResources
from coursekit.grading.execution.sandbox.landlock.request import (
    PATH_MAX,
    SyscallRequest,
    create_os_error,
    is_supervised,
    read_proc_fields,
)
from coursekit.grading.execution.sandbox.landlock.rules import PathRules
from coursekit.grading.execution.sandbox.syscalls import invoke_syscall

_AT_FDCWD, _AT_SYMLINK_NOFOLLOW = -100, 0x100
_STAT_BYTES = 144 if platform.machine() == "x86_64" else 128
_STATX_BYTES, _TIMESPEC_PAIR_BYTES, _SOCKADDR_UN_BYTES = 256, 32, 110
_PROCESS_ENTRY = re.compile(r"/proc/(self|\d+)((?:/task/\d+)?/\w+)/?")
_FILES_PER_CREATION = 30  # measuring the disk costs each new file about this many `stat` calls

# Calls that the supervisor repeats with redirected paths, with the kind of each argument:
# d a directory descriptor, p a path, s a string, o an output buffer, i an integer, 0 cleared flags.
# None follows a link in the last component, except to read metadata.
SIGNATURES = {
    "stat": "po",
    "lstat": "po",
    "newfstatat": "dpoi",
    "statx": "dpiio",
    "access": "pi",
    "faccessat": "dpi",
    "faccessat2": "dpii",
    "readlink": "poi",
    "readlinkat": "dpoi",
    "symlink": "sp",
    "symlinkat": "sdp",
    "mkdir": "pi",
    "mkdirat": "dpi",
    "rmdir": "p",
    "unlink": "p",
    "unlinkat": "dpi",
    "rename": "pp",
    "renameat": "dpdp",
    "renameat2": "dpdpi",
    "link": "pp",
    "linkat": "dpdp0",
}


class FileBroker:
    """Each public method returns the call's result, or ``None`` to let the call continue.

    A path is opened with ``O_PATH`` before it is checked, and then used through that descriptor,
    so a link that changes in between cannot lead elsewhere.
    """

    def __init__(self, resources: KernelResources, rules: PathRules) -> None:
        self._resources, self._rules = resources, rules
        self._root = root = str(resources.scratch_directory)
        self._redirects = {
            f"{resources.server_directory}/": f"{root}/",
            **{f"/etc/{name}/": f"{root}/{name}/" for name in scratch.SYSTEM_FILES},
            # Python itself may be installed in /tmp.
            **{f"{path}/": f"{path}/" for path in rules.temporary_paths},
            "/tmp/": f"{root}/tmp/",
            "/dev/shm/": f"{root}/shm/",
        }
        self._creations_until_measurement = 0

    def open_file(self, request: SyscallRequest) -> int | None:
        index = int(request.name == "openat")
        path, is_redirected = self._read_path(request, index, has_directory=bool(index))
        flags, mode = request.get_integer(index + 1), request.get_integer(index + 2) & 0o777
        if flags & os.O_CREAT:
            self._check_disk_usage()
        if is_redirected or path in self._rules.split_directories:
            descriptor = self._open_checked_path(request, path, flags, mode)
        elif path.rstrip("/") == "/proc":
            descriptor = request.open_descriptor(path, os.O_RDONLY)
        elif (match := _PROCESS_ENTRY.fullmatch(path)) and not flags & os.O_ACCMODE:
            descriptor = self._open_process_entry(request, *match.groups())
        else:
            return None
        return request.install_descriptor(descriptor, flags)

    def _open_checked_path(self, request: SyscallRequest, path: str, flags: int, mode: int) -> int:
        follows_link = not flags & os.O_NOFOLLOW
        # A FIFO must not block the supervisor, and an O_PATH descriptor cannot be installed.
        flags = flags & ~(os.O_NOFOLLOW | os.O_PATH) | os.O_NONBLOCK | os.O_NOCTTY
        if flags & os.O_CREAT and not os.path.exists(path):
            entry = self._pin_entry(request, path)
            return request.open_descriptor(entry, flags | os.O_NOFOLLOW, mode)
        is_read_only = not flags & (os.O_ACCMODE | os.O_TRUNC)
        pinned_path = self._pin_file(request, path, follows_link, is_read_only=is_read_only)
        return request.open_descriptor(pinned_path, flags, mode)

    def _open_process_entry(self, request: SyscallRequest, process: str, entry: str) -> int:
        if process == "self":
            process = read_proc_fields(f"/proc/{request.thread_id}/status")["Tgid"]
        with suppress(ProcessLookupError):
            # This descriptor stays with the process, even if another one takes its id.
            directory = request.open_descriptor(f"/proc/{process}", os.O_PATH)
            if is_supervised(int(process)):
                path = f"/proc/self/fd/{directory}{entry}"
                return request.open_descriptor(path, os.O_RDONLY | os.O_NOFOLLOW)
        raise create_os_error(errno.ENOENT)

    def repeat_call(self, request: SyscallRequest) -> int | None:
        """Perform one of `SIGNATURES`, if it has a redirected path."""
        kinds = SIGNATURES[request.name]
        paths = {
            index: self._read_path(request, index, has_directory="d" in kinds)
            for index, kind in enumerate(kinds)
            if kind == "p"
        }
        if not any(is_redirected for _, is_redirected in paths.values()):
            return None
        output = ctypes.create_string_buffer(PATH_MAX)  # Linux stores no longer link target
        arguments: list[object] = []
        for index, kind in enumerate(kinds):
            if kind == "p":
                arguments.append(os.fsencode(self._pin_entry(request, paths[index][0])))
            elif kind == "s":
                arguments.append(os.fsencode(request.read_string(index)))
            else:
                constants = {"o": output, "d": _AT_FDCWD, "0": 0}
                arguments.append(constants.get(kind, request.get_integer(index)))
        result = invoke_syscall(request.number, *arguments)
        if "o" in kinds:
            status_bytes = _STATX_BYTES if request.name == "statx" else _STAT_BYTES
            size = result if request.name.startswith("readlink") else status_bytes
            request.write_bytes(kinds.index("o"), output.raw[:size])
        return result

    def change_mode(self, request: SyscallRequest) -> int:
        if request.name == "fchmod":
            path, mode_index = self._pin_descriptor(request), 1
        else:
            index = int(request.name != "chmod")
            flags = request.get_integer(3) if request.name == "fchmodat2" else 0
            path, mode_index = self._pin_argument(request, index, flags), index + 1
        # The disk monitor and the cleanup must be able to enter every directory.
        required_bits = stat.S_IRWXU if os.path.isdir(path) else 0
        os.chmod(path, request.get_integer(mode_index) & 0o777 | required_bits)
        return 0

    def change_times(self, request: SyscallRequest) -> int:
        if request.arguments[1]:
            path = self._pin_argument(request, 1, request.get_integer(3))
        else:
            path = self._pin_descriptor(request)
        times = None
        if request.arguments[2]:
            times = request.read_bytes(2, _TIMESPEC_PAIR_BYTES).ljust(_TIMESPEC_PAIR_BYTES, b"\0")
        return invoke_syscall(syscall_nr("utimensat"), _AT_FDCWD, os.fsencode(path), times, 0)

    def truncate_file(self, request: SyscallRequest) -> int:
        if request.arguments[1] > self._resources.disk_bytes:
            raise create_os_error(errno.EFBIG)
        os.truncate(self._pin_argument(request, 0, 0), request.arguments[1])
        return 0

    def connect_socket(self, request: SyscallRequest) -> int:
        """Connect a new socket to a path in the scratch directory, and replace the caller's."""
        size = max(0, min(request.get_integer(2), _SOCKADDR_UN_BYTES))
        address = os.fsdecode(request.read_bytes(1, size)[2:].partition(b"\0")[0])
        if not address:  # an abstract address
            raise create_os_error(errno.EACCES)
        path = self._pin_file(request, self._resolve_path(request, address, _AT_FDCWD)[0])
        number = request.get_integer(0)
        flags = int(request.read_descriptor_info(number)["flags"], 8)
        with socket.socket(socket.AF_UNIX) as connection:
            connection.setblocking(False)
            connection.connect(path)
            request.install_descriptor(connection.fileno(), flags, number)
        return 0

    def _check_disk_usage(self) -> None:
        if self._creations_until_measurement > 0:
            self._creations_until_measurement -= 1
            return
        usage = scratch.measure_disk_usage(self._resources.scratch_directory)
        if usage.exceeds_limit(self._resources.disk_bytes):
            raise create_os_error(errno.ENOSPC)
        self._creations_until_measurement = usage.file_count // _FILES_PER_CREATION

    def _read_path(
        self, request: SyscallRequest, index: int, *, has_directory: bool
    ) -> tuple[str, bool]:
        directory = request.get_integer(index - 1) if has_directory else _AT_FDCWD
        return self._resolve_path(request, request.read_string(index), directory)

    def _resolve_path(self, request: SyscallRequest, path: str, directory: int) -> tuple[str, bool]:
        """The path as the supervisor must spell it, and whether it is redirected."""
        if not path:
            return path, False
        if not path.startswith("/"):
            link = "cwd" if directory == _AT_FDCWD else f"fd/{directory}"
            path = os.path.join(os.readlink(f"/proc/{request.thread_id}/{link}"), path)
        directory_path = f"{path}/"
        if directory_path.startswith(f"{self._root}/"):
            return path, False
        for prefix, target in self._redirects.items():
            if directory_path.startswith(prefix):
                if prefix == target:
                    break
                return target[:-1] + path[len(prefix) - 1 :], True
        # Libraries skip a missing file, but fail on one that exists and cannot be opened.
        if not (self._rules.is_visible(path) or f"{self._root}/".startswith(directory_path)):
            raise create_os_error(errno.ENOENT)
        return path, False

    def _pin_argument(self, request: SyscallRequest, index: int, flags: int) -> str:
        path, _ = self._read_path(request, index, has_directory=bool(index))
        path = re.sub("^/proc/self/", f"/proc/{request.thread_id}/", path)
        follows_link = not flags & _AT_SYMLINK_NOFOLLOW
        return self._refuse_root(self._pin_file(request, path, follows_link))

    def _pin_descriptor(self, request: SyscallRequest) -> str:
        path = f"/proc/{request.thread_id}/fd/{request.get_integer(0)}"
        return self._refuse_root(self._pin_file(request, path))

    def _refuse_root(self, pinned_path: str) -> str:
        """The scratch directory's own mode keeps the machine's other users out."""
        if os.readlink(pinned_path) == self._root:
            raise create_os_error(errno.EACCES)
        return pinned_path

    def _pin_file(
        self,
        request: SyscallRequest,
        path: str,
        follows_link: bool = True,
        *,
        is_read_only: bool = False,
    ) -> str:
        """A stable path of a file in the scratch directory, or of a readable one."""
        flags = os.O_PATH | (0 if follows_link else os.O_NOFOLLOW)
        pinned_path = f"/proc/self/fd/{request.open_descriptor(path, flags)}"
        real_path = os.readlink(pinned_path)
        is_inside = f"{real_path}/".startswith(f"{self._root}/")
        if not (is_inside or (is_read_only and self._rules.is_readable(real_path))):
            raise create_os_error(errno.EACCES)
        return pinned_path

    def _pin_entry(self, request: SyscallRequest, path: str) -> str:
        """A stable path of a name, existing or not, in a directory of the scratch directory."""
        parent, name = os.path.split(path.rstrip("/"))
        if name == ".." or path.rstrip("/") == self._root:
            parent, name = path, "."
        return f"{self._pin_file(request, parent)}/{name}"
