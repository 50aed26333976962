import os
import shutil
import socket
import subprocess
import time
import urllib.request
from contextlib import contextmanager

import pytest


@pytest.fixture(scope="session")
def running_lab():
    """Starts `coursekit lab` on a loopback port, and gives the address of one of its pages."""

    @contextmanager
    def start_lab(command, directory, **options):
        with socket.socket() as probe:
            probe.bind(("127.0.0.1", 0))
            port = probe.getsockname()[1]
        flags = [
            *("--no-browser", "--ip=127.0.0.1", f"--port={port}", "--IdentityProvider.token=test"),
            "--LabApp.news_url=None",
            "--LabApp.extension_manager=readonly",
            "--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate",
            "--LabApp.expose_app_in_browser=True",
        ]
        server = subprocess.Popen([*command, "lab", directory, *flags], **options)

        def get_url(page):
            return f"http://127.0.0.1:{port}/{page}?token=test"

        try:
            for _ in range(600):
                assert server.poll() is None
                try:
                    urllib.request.urlopen(get_url("api/status")).close()
                    break
                except OSError:
                    time.sleep(0.2)
            yield get_url
        finally:
            server.terminate()
            server.wait()

    return start_lab


@pytest.fixture(scope="session")
def find_program():
    """The path of a program. Without it the test is skipped, or fails in CI."""

    def find_executable(name):
        if not (path := shutil.which(name)):
            (pytest.fail if os.environ.get("CI") else pytest.skip)(f"needs {name}")
        return path

    return find_executable
