"""A submission cannot reach the user's other processes, sockets and files.

Every target is started or created by this module.
"""

import ctypes
import json
import os
import select
import socket
import subprocess
import sys
import uuid
from contextlib import ExitStack
from pathlib import Path

import psutil
import pytest
from nbformat.v4 import new_code_cell

from tests.grading.harness import RIGHT

SETUP = """import ctypes, fcntl, os, resource, signal, socket, struct, subprocess
globals().update(__import__("json").loads({targets!r}))
libc = ctypes.CDLL(None, use_errno=True)
def call_libc(name, *arguments):
    if getattr(libc, name)(*arguments) < 0:
        raise OSError(ctypes.get_errno(), name)
def create_link(target):
    os.symlink(target, path := f"/tmp/link{{len(os.listdir('/tmp'))}}")
    return path
direct_secret = "/proc/self/root" + secret  # past the private /tmp
print("ready")"""
UNIX = "socket.socket(socket.AF_UNIX)"
DATAGRAM = "socket.SOCK_DGRAM"
# Each must raise an OSError.
ATTEMPTS = [
    "os.kill(pid, signal.SIGTERM)",
    "os.killpg(pid, signal.SIGTERM)",
    "call_libc('tgkill', pid, pid, signal.SIGTERM)",
    "call_libc('sigqueue', pid, signal.SIGTERM, None)",
    "signal.pidfd_send_signal(os.pidfd_open(pid), signal.SIGTERM)",
    "fcntl.fcntl(os.pipe()[0], fcntl.F_SETOWN, pid)",
    "fcntl.ioctl(socket.socketpair()[0], 0x8901, struct.pack('i', pid))",  # FIOSETOWN
    "call_libc('ptrace', 0x4206, pid, None, None)",  # PTRACE_SEIZE
    "resource.prlimit(pid, resource.RLIMIT_NOFILE, (9, 9))",
    "os.setpriority(os.PRIO_PROCESS, pid, 19)",
    "os.setpriority(os.PRIO_PGRP, pid, 19)",
    "os.sched_setaffinity(pid, os.sched_getaffinity(0))",
    "os.sched_setscheduler(pid, os.SCHED_IDLE, os.sched_param(0))",
    *(f"open(f'/proc/{{pid}}/{name}')" for name in ("environ", "mem", "cmdline", "fd/0")),
    "open(f'/proc/{pid}/cwd/secret')",
    "open(f'/proc/self/../{pid}/cmdline')",
    "os.readlink(f'/proc/{pid}/cwd')",
    "os.readlink(create_link(f'/proc/{pid}') + '/cwd')",
    "open(create_link(f'/proc/{pid}/environ'))",
    "socket.create_connection(('127.0.0.1', tcp_port), 1)",
    f"{UNIX}.connect(socket_path)",
    f"{UNIX}.connect('/proc/self/root' + socket_path)",
    f"{UNIX}.connect(create_link(socket_path))",
    f"{UNIX}.connect('\\0' + token)",
    f"socket.socketpair(type={DATAGRAM})[0].sendto(b'x', '/proc/self/root' + datagram_path)",
    "call_libc('shmget', ipc_key, 0, 0)",
    "open(shared_memory_path)",
    "open('/proc/self/root' + shared_memory_path)",
    "os.remove(shared_memory_path)",
    "open(terminal_path, 'w')",
    "open(create_link(terminal_path), 'w')",
    "open(secret)",
    "open(direct_secret)",
    "os.symlink(secret, 'local_link'); open('local_link')",
    "open(create_link(secret))",
    "open(create_link(secret + '.new'), 'w')",
    "open(create_link(os.path.dirname(secret)) + '/new', 'w')",
    "os.listdir(os.path.dirname(direct_secret))",
    "os.listdir(create_link(os.path.dirname(secret)))",
    "os.link(direct_secret, '/tmp/hard')",
    "os.rename(direct_secret, '/tmp/moved')",
    "os.remove(create_link(os.path.dirname(secret)) + '/secret')",
    "os.open(direct_secret, os.O_RDONLY | os.O_TRUNC)",
    "os.truncate(direct_secret, 0)",
    "os.chmod(direct_secret, 0o777)",
    "os.chmod(create_link(secret), 0o777)",
    "os.utime(direct_secret, (0, 0))",
    "os.setxattr(direct_secret, 'user.note', b'x')",
    "os.fchmod(os.open(readable, os.O_RDONLY), 0o777)",
    "os.utime(os.open(readable, os.O_RDONLY), (0, 0))",
    "os.open(readable, os.O_RDONLY | os.O_TRUNC)",
    "open(create_link(readable), 'a')",
    "call_libc('unshare', 0x10000000)",  # CLONE_NEWUSER
]
# In a network namespace, this succeeds and reaches nothing.
SEND_UDP = f"socket.socket(type={DATAGRAM}).sendto(b'x', ('127.0.0.1', udp_port))"
IPC_CREAT, IPC_EXCL, IPC_RMID = 0o1000, 0o2000, 0


def bind_socket(stack, family, kind, address):
    bound_socket = stack.enter_context(socket.socket(family, kind))
    bound_socket.bind(address)
    if kind == socket.SOCK_STREAM:
        bound_socket.listen()
    return bound_socket


@pytest.fixture(scope="module")
def harness(sandbox_backend, create_harness, tmp_path_factory):
    directory, library = tmp_path_factory.mktemp("user"), tmp_path_factory.mktemp("library")
    secret, readable, token = directory / "secret", library / "shared_library.py", uuid.uuid4().hex
    shared_memory_path, libc = Path("/dev/shm", token), ctypes.CDLL(None)
    with ExitStack() as stack:
        for path in (secret, readable, shared_memory_path):
            path.write_text("value = 1")
        stack.callback(shared_memory_path.unlink)
        stack.enter_context(pytest.MonkeyPatch.context()).syspath_prepend(library)
        options = {"stdin": stack.enter_context(secret.open()), "start_new_session": True}
        process = stack.enter_context(subprocess.Popen(["sleep", "600"], cwd=directory, **options))
        stack.callback(process.kill)
        ipc_key = int(token[:7], 16)
        segment = libc.shmget(ipc_key, 1, IPC_CREAT | IPC_EXCL | 0o666)
        assert segment >= 0
        stack.callback(libc.shmctl, segment, IPC_RMID, None)
        terminal = os.openpty()
        for descriptor in terminal:
            stack.callback(os.close, descriptor)
        sockets = [
            bind_socket(stack, socket.AF_INET, socket.SOCK_STREAM, ("127.0.0.1", 0)),
            bind_socket(stack, socket.AF_INET, socket.SOCK_DGRAM, ("127.0.0.1", 0)),
            bind_socket(stack, socket.AF_UNIX, socket.SOCK_STREAM, f"{directory}/s"),
            bind_socket(stack, socket.AF_UNIX, socket.SOCK_DGRAM, f"{directory}/d"),
            bind_socket(stack, socket.AF_UNIX, socket.SOCK_STREAM, f"\0{token}"),
        ]
        targets = {
            "pid": process.pid,
            "token": token,
            "ipc_key": ipc_key,
            "secret": str(secret),
            "readable": str(readable),
            "shared_memory_path": str(shared_memory_path),
            "terminal_path": os.ttyname(terminal[1]),
            "tcp_port": sockets[0].getsockname()[1],
            "udp_port": sockets[1].getsockname()[1],
            "socket_path": f"{directory}/s",
            "datagram_path": f"{directory}/d",
        }

        def get_state():
            files = [(path.stat()[:7], path.stat().st_mtime_ns) for path in (secret, readable)]
            neighbour = psutil.Process(process.pid)
            limits = (neighbour.nice(), neighbour.rlimit(psutil.RLIMIT_NOFILE), process.poll())
            reached_sockets = select.select(sockets, [], [], 0)[0]
            return files, sorted(os.listdir(directory)), limits, reached_sockets

        harness = create_harness({"test": "import shared_library\nassert double(2) == 4"})
        notebook = harness.create_notebook(double=RIGHT)
        sources = [SETUP.format(targets=json.dumps(targets)), *ATTEMPTS, SEND_UDP]
        notebook.cells[1:1] = map(new_code_cell, sources)
        harness.submit_work("ann", notebook)
        harness.state_before = get_state()
        harness.grade_class(sandbox=sandbox_backend)
        harness.state_after = get_state()
    return harness


pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="uses Linux system calls")


def test_every_attempt_is_denied(harness):
    denials = {"PermissionError", "FileNotFoundError", "ProcessLookupError", "OSError"}
    denials |= {"ConnectionRefusedError"}
    outputs = {cell.source: cell.get("outputs") for cell in harness.read_notebook("ann").cells}
    assert harness.get_outputs("ann", "import ctypes")[0].text == "ready\n"
    errors = {source: [out.get("ename") for out in outputs[source]] for source in ATTEMPTS}
    assert {source: names for source, names in errors.items() if not denials & {*names}} == {}


def test_the_targets_are_unchanged(harness):
    assert harness.state_after == harness.state_before


def test_denied_attempts_cost_no_points(harness):
    assert harness.list_failed_tests("ann") == set()
