"""Start one kernel or a fork server, as the `LaunchConfig` on standard input says."""

import gc
import json
import os
import socket
import sys
from pathlib import Path

import msgspec

from coursekit.grading.execution.kernel.environment import create_home_directory
from coursekit.grading.execution.protocol.messages import LaunchConfig
from coursekit.grading.execution.sandbox.registry import get_backend


def main() -> None:
    config = msgspec.convert(json.loads(sys.stdin.readline()), LaunchConfig)
    get_backend(config.backend).prepare_server()
    if config.private_home:
        create_home_directory(Path(config.scratch_directory), config.cache_directory)
    os.environ["IPYTHONDIR"] = config.scratch_directory
    gc.disable()  # importing leaves little to collect

    # Libraries read the variables above when they are imported.
    from coursekit.grading.execution.kernel.fork_server import serve_forks
    from coursekit.grading.execution.kernel.preload import preload_modules
    from coursekit.grading.execution.kernel.server import KernelServer

    server = KernelServer(config)
    if config.listener_fd is None:
        gc.enable()
        connection = socket.create_connection(("127.0.0.1", config.port))
        connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        connection.sendall(config.token.encode())
        return server.serve_client(connection)

    with open(os.dup(1), "w") as report:
        os.dup2(2, 1)  # libraries may print as they load
        import_errors = preload_modules(config.imports, config.preload_manifest_path)
        print(json.dumps(import_errors), file=report)
    sys.stdout.flush()
    gc.freeze()  # or the first collection in each fork would copy all of this memory
    gc.enable()
    return serve_forks(socket.socket(fileno=config.listener_fd), config, server.serve_client)


if __name__ == "__main__":
    main()
