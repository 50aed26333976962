"""Start kernels: as forks of a fork server on Linux, and as new processes elsewhere."""

import json
import logging
import os
import secrets
import socket
import struct
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path

import msgspec
import psutil

from coursekit.grading.common.errors import SandboxError
from coursekit.grading.common.limits import Limits
from coursekit.grading.execution.protocol.messages import CACHE_VARIABLES, HEADER, LaunchConfig
from coursekit.grading.execution.sandbox.backend import (
    FORK_REQUEST,
    PYTHON_EXECUTABLE,
    SandboxBackend,
    SandboxPolicy,
)
from coursekit.grading.execution.sandbox.processes import kill_process_tree
from coursekit.grading.execution.sandbox.registry import get_backend

STARTUP_TIMEOUT_SECONDS = 300
_KERNEL_COMMAND = [PYTHON_EXECUTABLE, "-P", "-m", "coursekit.grading.execution.kernel"]
_KERNEL_VARIABLES = {
    "MPLBACKEND": "module://matplotlib_inline.backend_inline",
    "PYTHONHASHSEED": "0",
    "PIP_NO_INDEX": "1",
    "PIP_DISABLE_PIP_VERSION_CHECK": "1",
    # Thread pools do not survive a fork, and the other cores have submissions of their own.
    **{f"{name}_NUM_THREADS": "1" for name in ("OMP", "OPENBLAS", "MKL", "NUMBA")},
}

logger = logging.getLogger(__name__)


def can_fork() -> bool:
    """macOS has ``fork``, but its system libraries are not safe after one."""
    return sys.platform == "linux" and hasattr(os, "fork")


@dataclass(frozen=True)
class KernelFactory:
    """Starts kernels. It can be sent to a worker process on the same machine."""

    config: LaunchConfig
    environment: dict[str, str]
    server_address: str | None = None

    @property
    def limits(self) -> Limits:
        return self.config.limits

    @property
    def backend(self) -> SandboxBackend:
        return get_backend(self.config.backend)

    def start_kernel(
        self, scratch_directory: Path, disk_bytes: int
    ) -> tuple[socket.socket, psutil.Process]:
        """A connection to a new kernel, and the ancestor of all its processes."""
        if self.server_address:
            return _request_fork(self.server_address, scratch_directory, disk_bytes)
        return self._spawn_kernel(scratch_directory)

    def _spawn_kernel(self, scratch_directory: Path) -> tuple[socket.socket, psutil.Process]:
        # Windows cannot pass a socket to a child, so the child connects back with a token.
        log_path, token = scratch_directory / "log", secrets.token_hex(16)
        with socket.create_server(("127.0.0.1", 0)) as listener, log_path.open("wb") as log:
            pipes = {"stdin": subprocess.PIPE, "stdout": log, "stderr": log}
            process = psutil.Popen(
                _KERNEL_COMMAND, env=self.environment, start_new_session=True, **pipes
            )
            changes = {
                "port": listener.getsockname()[1],
                "scratch_directory": str(scratch_directory),
            }
            with process.stdin:
                process.stdin.write(_encode_config(self.config, token=token, **changes))
            listener.settimeout(1)
            for _ in range(STARTUP_TIMEOUT_SECONDS):
                with suppress(TimeoutError):
                    connection = listener.accept()[0]
                    connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                    connection.settimeout(10)
                    if connection.recv(len(token)) == token.encode():
                        return connection, process
                    connection.close()
                if process.poll() is not None:
                    break
            else:
                process.kill()
        raise OSError(_read_last_line(log_path))


def _request_fork(
    address: str, scratch_directory: Path, disk_bytes: int
) -> tuple[socket.socket, psutil.Process]:
    with ExitStack() as cleanup:
        connection = cleanup.enter_context(socket.socket(socket.AF_UNIX))
        connection.setsockopt(socket.SOL_SOCKET, socket.SO_PASSCRED, 1)
        connection.connect(address)
        connection.settimeout(STARTUP_TIMEOUT_SECONDS)
        connection.sendall(FORK_REQUEST.pack(disk_bytes, os.fsencode(scratch_directory)))
        status, credentials, *_ = connection.recvmsg(1, socket.CMSG_SPACE(12))
        if status != b".":
            failure = connection.recv(4096)[HEADER.size :]
            raise OSError(json.loads(failure)["cause"] if failure else "the fork server has exited")
        root_process = psutil.Process(struct.unpack("3i", credentials[0][2])[0])
        cleanup.pop_all()
        return connection, root_process


class KernelLauncher(ExitStack):
    """Starts the fork server, which loads while the caller does other work.

    Parameters
    ----------
    backend : SandboxBackend, optional
        It isolates kernels, and keeps `hidden_paths` from them wherever those lie.
    imports : sequence of str
        Modules to load before the first fork. The file `preload_manifest_path` lists more.
    cache_directory : Path, optional
        The kernel cache. With it, kernels get the student build and a home directory of their
        own. Without it, they run as the user's own notebooks do.
    is_cache_writable : bool
        Only for the instructor's own code.
    fork : bool
        False skips the fork server where only one notebook will run.
    """

    def __init__(
        self,
        limits: Limits,
        *,
        backend: SandboxBackend | None = None,
        hidden_paths: Sequence[Path] = (),
        imports: Sequence[str] = (),
        preload_manifest_path: Path | None = None,
        cache_directory: Path | None = None,
        is_cache_writable: bool = False,
        fork: bool = True,
    ) -> None:
        super().__init__()
        backend = backend or get_backend("none")
        self._directory = Path(self.enter_context(tempfile.TemporaryDirectory(prefix="coursekit-")))
        self._server: subprocess.Popen[bytes] | None = None
        self._policy = SandboxPolicy(
            readable_paths=(cache_directory,) if cache_directory else (),
            hidden_paths=tuple(hidden_paths),
            libraries=tuple(sorted({name.partition(".")[0] for name in imports})),
        )
        environment = backend.build_environment(self._policy) | _KERNEL_VARIABLES
        if cache_directory:
            import_paths = [str(cache_directory / "build"), environment.get("PYTHONPATH")]
            environment["PYTHONPATH"] = os.pathsep.join(filter(None, import_paths))
            environment["NBGRADER_EXECUTION"] = "autograde"
        if cache_directory and is_cache_writable:
            environment |= {key: str(cache_directory / v) for key, v in CACHE_VARIABLES.items()}
        config = LaunchConfig(
            backend=backend.name,
            limits=limits,
            scratch_directory=str(self.enter_context(backend.create_scratch_directory())),
            private_home=cache_directory is not None,
            cache_directory=None if is_cache_writable else _format_path(cache_directory),
            imports=list(imports),
            preload_manifest_path=_format_path(preload_manifest_path),
        )
        uses_server = backend.is_isolated or (fork and can_fork())
        address = str(self._directory / "socket") if uses_server else None
        self._factory = KernelFactory(config, environment, address)
        if address:
            self._start_server(backend.build_command(_KERNEL_COMMAND, self._policy), address)

    def _start_server(self, command: list[str], address: str) -> None:
        logger.info("Starting the fork server: %s", " ".join(command))
        with socket.socket(socket.AF_UNIX) as listener, (self._directory / "log").open("wb") as log:
            listener.bind(address)
            listener.listen(1024)
            self._server = subprocess.Popen(
                command,
                env=self._factory.environment,
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=log,
                bufsize=0,
                pass_fds=[listener.fileno()],
                start_new_session=True,
            )
            config = _encode_config(self._factory.config, listener_fd=listener.fileno())
        self.enter_context(self._server)
        self.callback(kill_process_tree, psutil.Process(self._server.pid))
        assert self._server.stdin
        with suppress(BrokenPipeError):  # `wait_until_ready` reports the cause
            self._server.stdin.write(config)

    def wait_until_ready(self) -> KernelFactory:
        """Wait until the fork server has loaded everything."""
        server, self._server, backend = self._server, None, self._factory.backend
        if server and server.stdout:
            if not (line := server.stdout.readline()):
                raise backend.create_startup_error(_read_last_line(self._directory / "log"))
            for name, error in json.loads(line).items():
                if backend.is_isolated and name in self._policy.libraries and find_spec(name):
                    raise SandboxError(
                        f"{name} is installed, but importing it in the sandbox raised {error}, so "
                        "nothing was graded: install it again, readable for all users."
                    )
        return self._factory


def _format_path(path: Path | None) -> str | None:
    return str(path) if path else None


def _encode_config(config: LaunchConfig, **changes: object) -> bytes:
    data = msgspec.to_builtins(msgspec.structs.replace(config, **changes))
    return f"{json.dumps(data)}\n".encode()


def _read_last_line(log_path: Path) -> str:
    lines = log_path.read_text(encoding="utf-8", errors="replace").strip().splitlines()
    return lines[-1] if lines else "it exited without a message"
