"""What the tests of the sandbox backends share."""

import psutil
import pytest

# Runs a command as a machine without nested user namespaces would, as a user without privileges.
WITHOUT_NAMESPACES = ["bwrap", "--dev-bind", "/", "/", "--unshare-user", "--disable-userns"]
WITHOUT_NAMESPACES += ["--uid", "1000", "--gid", "1000", "--cap-drop", "ALL"]


def mark_backends_slow(*slow_names):
    """Parametrize `sandbox_backend`, with `slow_names` left out of the quick tests."""
    backends = [
        pytest.param(name, marks=[pytest.mark.slow] * (name in slow_names))
        for name in ("bubblewrap", "landlock", "landlock-abi4")
    ]
    return pytest.mark.parametrize("sandbox_backend", backends, indirect=True, scope="session")


def find_processes(token):
    """The live processes with `token` in their command line."""
    return [p for p in psutil.process_iter(["cmdline"]) if token in str(p.info["cmdline"])]
