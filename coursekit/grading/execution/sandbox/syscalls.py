"""The Linux system calls that Python does not wrap."""

import ctypes
import os
import socket
import struct
from functools import cache

MS_NOSUID, MS_NODEV, MS_NOEXEC, MS_BIND, MS_REC = 2, 4, 8, 0x1000, 0x4000
PR_SET_DUMPABLE, PR_SET_CHILD_SUBREAPER, PR_SET_NO_NEW_PRIVS = 4, 36, 38
_NEW_USER_PID_MOUNT_NET_IPC = 0x10000000 | 0x20000000 | 0x00020000 | 0x40000000 | 0x08000000
_CAPABILITY_VERSION_3 = 0x20080522
_SIOCSIFFLAGS, _IFF_UP = 0x8914, 1


@cache
def _load_libc() -> ctypes.CDLL:
    return ctypes.CDLL(None, use_errno=True)


def _call_libc(name: str, *arguments: object) -> int:
    if (result := getattr(_load_libc(), name)(*arguments)) < 0:
        raise OSError(ctypes.get_errno(), f"{name}: {os.strerror(ctypes.get_errno())}")
    return int(result)


def invoke_syscall(number: int, *arguments: object) -> int:
    values = (ctypes.c_long(a) if isinstance(a, int) else a for a in (number, *arguments))
    return _call_libc("syscall", *values)


def set_resource_limit(name: str, value: int) -> None:
    """Lower the soft and the hard limit `name`, such as ``RLIMIT_DATA``, to at most `value`."""
    import resource

    hard_limit = resource.getrlimit(kind := getattr(resource, name))[1]
    value = value if hard_limit == resource.RLIM_INFINITY else min(value, hard_limit)
    resource.setrlimit(kind, (value, value))


def set_process_option(option: int, value: int) -> None:
    _call_libc("prctl", option, *map(ctypes.c_ulong, (value, 0, 0, 0)))


def mount_filesystem(
    source: object, target: object, filesystem_type: str, flags: int, options: str = ""
) -> None:
    names = (os.fsencode(str(name)) for name in (source, target, filesystem_type))
    _call_libc("mount", *names, ctypes.c_ulong(flags), options.encode())


def unshare_namespaces() -> None:
    _call_libc("unshare", _NEW_USER_PID_MOUNT_NET_IPC)


def enable_loopback() -> None:
    with socket.socket() as control:
        request = struct.pack("16sH22x", b"lo", _IFF_UP)
        _call_libc("ioctl", control.fileno(), ctypes.c_ulong(_SIOCSIFFLAGS), request)


def drop_capabilities() -> None:
    _call_libc("capset", (ctypes.c_uint32 * 2)(_CAPABILITY_VERSION_3, 0), (ctypes.c_uint32 * 6)())
