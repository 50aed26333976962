"""The fork server: it forks one kernel for each connection, and never reads a notebook."""

import contextlib
import os
import select
import signal
import socket
import threading
from collections.abc import Callable
from pathlib import Path

from coursekit.grading.execution.protocol.messages import (
    LaunchConfig,
    StartupFailed,
    encode_message,
)
from coursekit.grading.execution.sandbox.backend import FORK_REQUEST, KernelResources
from coursekit.grading.execution.sandbox.processes import adopt_orphans
from coursekit.grading.execution.sandbox.registry import get_backend

_Handler = Callable[[socket.socket], None]


def serve_forks(listener: socket.socket, config: LaunchConfig, serve_client: _Handler) -> None:
    """Accept connections until standard input closes, as it does however the client ends."""
    signal.signal(signal.SIGCHLD, signal.SIG_IGN)  # leave no zombies
    adopt_orphans()  # those of a killed supervisor
    while 0 not in select.select([0, listener.fileno()], [], [])[0]:
        with listener.accept()[0] as connection:
            if os.fork() == 0:
                try:
                    listener.close()
                    _supervise_kernel(connection, config, serve_client)
                except Exception as error:
                    connection.sendall(b"!" + encode_message(StartupFailed(str(error))))
                finally:
                    os._exit(0)


def _supervise_kernel(
    connection: socket.socket, config: LaunchConfig, serve_client: _Handler
) -> None:
    """Fork a kernel, report its exit, and kill its descendants when the client disconnects."""
    signal.signal(signal.SIGCHLD, signal.SIG_DFL)
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # process 1 gets no signal that it does not handle
    request = connection.recv(FORK_REQUEST.size, socket.MSG_WAITALL)
    disk_bytes, padded_path = FORK_REQUEST.unpack(request)
    resources = KernelResources(
        scratch_directory=Path(os.fsdecode(padded_path.rstrip(b"\0"))),
        server_directory=Path(config.scratch_directory),
        disk_bytes=disk_bytes,
        process_count=config.limits.processes,
    )
    backend = get_backend(config.backend)
    if (kernel_pid := backend.fork_kernel(resources)) == 0:
        return serve_client(connection)
    with contextlib.suppress(OSError):  # the client may be gone already
        connection.sendall(b".")  # SO_PASSCRED gives the client our process id
    threading.Thread(target=_reap_children, args=(kernel_pid, connection), daemon=True).start()
    disconnection = select.poll()
    disconnection.register(connection, 0)
    disconnection.poll()
    return backend.clean_up(resources)


def _reap_children(kernel_pid: int, connection: socket.socket) -> None:
    with contextlib.suppress(OSError):
        while os.wait()[0] != kernel_pid:
            pass
        connection.shutdown(socket.SHUT_WR)
