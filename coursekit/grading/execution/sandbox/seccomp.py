"""The seccomp filter of the backends without namespaces. It is an allowlist."""

import errno
import os
import signal
import socket
from collections.abc import Collection, Iterator
from contextlib import suppress

from seccompy import Action, ArgCmp, CmpOp, Filter, FilterFlag
from seccompy.syscalls import syscall_nr

from coursekit.grading.execution.sandbox.syscalls import PR_SET_DUMPABLE

# These act on the caller, on its descriptors, or on paths that the backend restricts.
# Absent on purpose: ptrace, System V IPC, message queues, keyrings, inotify, io_uring, bpf, mounts
# and namespaces. So are clone3 and openat2, whose arguments a filter cannot read: libc falls back.
_ALLOWED = """
read write readv writev pread64 pwrite64 preadv pwritev preadv2 pwritev2 lseek close close_range
dup dup2 dup3 pipe pipe2 sendfile splice tee copy_file_range fsync fdatasync sync_file_range
ftruncate fadvise64 readahead flock fstat fstatfs statfs getdents getdents64 getcwd chdir fchdir
umask creat mknod mknodat memfd_create execve execveat
open openat stat lstat statx access faccessat faccessat2 readlink readlinkat mkdir mkdirat rmdir
unlink unlinkat rename renameat renameat2 link linkat symlink symlinkat truncate newfstatat
chmod fchmod fchmodat fchmodat2 utimensat
poll ppoll select pselect6 epoll_create epoll_create1 epoll_ctl epoll_wait epoll_pwait epoll_pwait2
eventfd eventfd2 signalfd signalfd4 timerfd_create timerfd_settime timerfd_gettime
mmap munmap mprotect mremap brk madvise msync mincore mlock munlock mbind get_mempolicy
set_mempolicy membarrier mseal pkey_alloc pkey_free pkey_mprotect map_shadow_stack
futex futex_waitv futex_wake futex_wait futex_requeue set_robust_list set_tid_address rseq
arch_prctl prctl clone fork vfork exit exit_group wait4 waitid pidfd_open restart_syscall
rt_sigaction rt_sigprocmask rt_sigreturn rt_sigpending rt_sigtimedwait rt_sigsuspend sigaltstack
kill tkill tgkill rt_sigqueueinfo rt_tgsigqueueinfo pause alarm getitimer setitimer
nanosleep clock_nanosleep clock_gettime clock_getres gettimeofday time times
timer_create timer_settime timer_gettime timer_getoverrun timer_delete
getpid getppid gettid getpgid getpgrp getsid setpgid setsid getuid geteuid getgid getegid getgroups
getresuid getresgid setuid setgid setreuid setregid setresuid setresgid capget
uname sysinfo getrandom getcpu getrusage getrlimit setrlimit prlimit64 getpriority setpriority
sched_yield sched_getaffinity sched_setaffinity sched_getparam sched_setparam sched_getscheduler
sched_setscheduler sched_getattr sched_get_priority_max sched_get_priority_min
bind listen accept accept4 connect shutdown getsockname getpeername getsockopt setsockopt
sendto recvfrom sendmsg recvmsg sendmmsg recvmmsg fcntl
"""
# Callers handle this error, as some file systems give it. fallocate could fill a disk at once.
_UNSUPPORTED = """
fallocate setxattr lsetxattr fsetxattr getxattr lgetxattr fgetxattr listxattr llistxattr flistxattr
removexattr lremovexattr fremovexattr
"""
_IGNORED = "chown fchown lchown fchownat"  # `tar` and `cp -p` fail if these do

_CLONE_NAMESPACE_FLAGS = 0x7E020000
_AT_EMPTY_PATH = 0x1000
_SOCKET_TYPE_MASK = 0xF
_SECCOMP_GET_NOTIF_SIZES = 3
_F_SETOWN, _F_SETOWN_EX, _F_SETLEASE, _F_NOTIFY = 8, 15, 1024, 1026
_TIOCSTI, _TIOCLINUX, _TIOCCONS, _TIOCSETD, TIOCGPTPEER = 0x5412, 0x541C, 0x541D, 0x5423, 0x5441
_TERMINAL_IOCTL_TYPE = 0x5400  # it includes FIONBIO, FIONREAD and FIOCLEX


def build_filter(brokered_syscalls: Collection[str] = ()) -> Filter:
    """The compiled filter. A supervisor must answer `brokered_syscalls`, through its listener."""
    flags = FilterFlag.NEW_LISTENER | FilterFlag.WAIT_KILLABLE_RECV
    rules = Filter(
        Action.ERRNO | errno.ENOSYS, flags=flags if brokered_syscalls else FilterFlag.NONE
    )
    _add_denials(rules)  # the first rule that matches applies
    if brokered_syscalls:
        _add_broker_rules(rules, brokered_syscalls)
    rules.allow("ioctl", args=[_match_bits(1, _TERMINAL_IOCTL_TYPE, 0xFF00)])
    rules.errno("ioctl", errno.ENOTTY)
    for name in ("socket", "socketpair"):
        # A datagram socket could send to any path without `connect`.
        for kind in (socket.SOCK_STREAM, socket.SOCK_SEQPACKET):
            has_kind = _match_bits(1, kind, _SOCKET_TYPE_MASK)
            rules.allow(name, args=[_match_bits(0, socket.AF_UNIX), has_kind])
        rules.errno(name, errno.EACCES)
    for name in select_native_syscalls(_ALLOWED.split()):
        if name != "clone":
            rules.allow(name)
    rules.allow("clone", args=[_match_bits(0, 0, _CLONE_NAMESPACE_FLAGS)])
    rules.program  # noqa: B018  # compile once, before any fork
    return rules


def select_native_syscalls(names: Collection[str]) -> Iterator[str]:
    """Those of `names` that this architecture has: aarch64 lacks `open`, `fork` and others."""
    for name in names:
        with suppress(ValueError):
            syscall_nr(name)
            yield name


def _add_denials(rules: Filter) -> None:
    for name in select_native_syscalls(_UNSUPPORTED.split()):
        rules.errno(name, errno.EOPNOTSUPP)
    for name in select_native_syscalls(_IGNORED.split()):
        rules.errno(name, 0)
    # The owner of a descriptor receives SIGIO, a lease blocks others, and F_NOTIFY watches them.
    for command in (_F_SETOWN, _F_SETOWN_EX, _F_SETLEASE, _F_NOTIFY):
        rules.errno("fcntl", errno.EPERM, args=[_match_bits(1, command)])
    for request in (_TIOCSTI, _TIOCLINUX, _TIOCCONS, _TIOCSETD):
        rules.errno("ioctl", errno.EPERM, args=[_match_bits(1, request)])
    # It would hide the process's memory and open files from the supervisor.
    rules.errno("prctl", errno.EPERM, args=[_match_bits(0, PR_SET_DUMPABLE), _match_bits(1, 0)])
    # Landlock before ABI 3 checks only the access mode, and these modes do not ask for writing.
    for name in select_native_syscalls(["open", "openat"]):
        for mode in (os.O_RDONLY, os.O_ACCMODE):
            index, mask = 1 if name == "open" else 2, os.O_TRUNC | os.O_ACCMODE
            rules.errno(name, errno.EACCES, args=[_match_bits(index, os.O_TRUNC | mode, mask)])


def _add_broker_rules(rules: Filter, brokered_syscalls: Collection[str]) -> None:
    rules.allow("seccomp", args=[_match_bits(0, _SECCOMP_GET_NOTIF_SIZES)])  # `Listener` asks
    # glibc implements fstat this way, and it has no path to redirect.
    rules.allow("newfstatat", args=[_match_bits(3, _AT_EMPTY_PATH, _AT_EMPTY_PATH)])
    conditions = {
        "clone": [_match_bits(0, 0, _CLONE_NAMESPACE_FLAGS)],
        "ioctl": [_match_bits(1, TIOCGPTPEER)],
        "rt_sigaction": [_match_bits(0, signal.SIGCHLD), ArgCmp(1, CmpOp.NE, 0)],
        "prlimit64": [ArgCmp(0, CmpOp.NE, 0)],
    }
    for name in select_native_syscalls(brokered_syscalls):
        rules.notify(name, args=conditions.get(name))


def _match_bits(index: int, value: int, mask: int = 0xFFFFFFFF) -> ArgCmp:
    """Linux ignores the upper half of an `int` argument, so the default mask does too."""
    return ArgCmp(index, CmpOp.MASKED_EQ, value, mask)
