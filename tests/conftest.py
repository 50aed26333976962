import os
import socket
import sys
from pathlib import Path

import pytest
from hypothesis import settings

os.environ["MPLBACKEND"] = "Agg"
# nbgrader runs the `alembic` command of this environment.
os.environ["PATH"] = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=50, database=None)
settings.load_profile("seeded")

SHARED = Path(__file__).parents[2] / "shared"
if SHARED.is_dir():
    os.environ.setdefault("COURSEKIT_DATA", str(SHARED / "data"))


@pytest.fixture(scope="session")
def shared():
    """The directory of public data sets (data/) and independent answers (expected/)."""
    if not SHARED.is_dir():
        is_required = os.environ.get("CI") and not os.environ.get("SKIP_REFERENCE_DATA")
        (pytest.fail if is_required else pytest.skip)("needs the reference data in ../shared")
    return SHARED


@pytest.fixture
def offline(monkeypatch):
    """Sends web requests, of child processes too, to a loopback port of ours that refuses them."""
    with socket.socket() as closed_socket:
        closed_socket.bind(("127.0.0.1", 0))
        for name in ("http_proxy", "https_proxy", "HTTP_PROXY", "HTTPS_PROXY"):
            monkeypatch.setenv(name, f"http://127.0.0.1:{closed_socket.getsockname()[1]}")
        for name in ("no_proxy", "NO_PROXY"):
            monkeypatch.setenv(name, "localhost,127.0.0.1")
        yield
