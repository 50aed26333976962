"""The probe, and the choice of a backend."""

import os
import pickle
import subprocess
import sys
from pathlib import Path

import pytest

from coursekit.errors import InputError
from coursekit.grading.common.limits import Limits
from coursekit.grading.execution.client.launcher import KernelLauncher
from coursekit.grading.execution.client.probe import PROBE_ACTIONS, run_probe
from coursekit.grading.execution.client.selection import NoSandboxError
from coursekit.grading.execution.sandbox.registry import get_backend, list_candidate_backends
from tests.grading.execution.helpers import WITHOUT_NAMESPACES
from tests.grading.harness import RIGHT, WRONG, is_backend_available

needs_landlock = pytest.mark.skipif(not is_backend_available("landlock"), reason="needs Landlock")
needs_bubblewrap = pytest.mark.skipif(not is_backend_available("bubblewrap"), reason="needs bwrap")
pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="the sandbox needs Linux")


@pytest.fixture
def harness(create_harness, monkeypatch):
    monkeypatch.delenv("COURSEKIT_SANDBOX", raising=False)
    harness = create_harness({"test": "assert double(2) == 4"})
    harness.submit_answers(right=RIGHT, wrong=WRONG)
    return harness


def test_without_a_sandbox_every_action_of_the_probe_succeeds(tmp_path):
    with KernelLauncher(Limits()) as launcher:
        assert run_probe(launcher.wait_until_ready(), [tmp_path]) == list(PROBE_ACTIONS)
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize("program", [None, "#!/bin/sh\necho 'bwrap: No permissions' >&2\nexit 1"])
def test_without_any_backend_nothing_is_graded(harness, tmp_path, monkeypatch, program):
    (tmp_path / "bwrap").write_text(program or "")
    (tmp_path / "bwrap").chmod(0o755)
    monkeypatch.setattr("shutil.which", lambda *_, **__: program and str(tmp_path / "bwrap"))
    monkeypatch.setattr("landlockpy.abi_version", lambda: 0)
    with pytest.raises(NoSandboxError, match="--no-sandbox") as raised:
        harness.grade_class(sandbox=True)
    refusals = pickle.loads(pickle.dumps(raised.value)).refusals  # as from a Dask worker
    assert [refusal.backend_name for refusal in refusals] == ["bubblewrap", "landlock"]
    assert (harness.get_result("right"), harness.get_marks("right")) == (None, {})


@needs_landlock
@pytest.mark.slow
def test_a_backend_that_fails_the_probe_is_refused_and_named(harness, monkeypatch):
    # It claims to be a sandbox, and starts the unsandboxed fork server.
    monkeypatch.setattr(get_backend("none"), "is_isolated", True)
    monkeypatch.setattr(
        get_backend("none"), "create_startup_error", get_backend("bubblewrap").create_startup_error
    )
    with pytest.raises(NoSandboxError) as raised:
        harness.grade_class(sandbox=("none",))
    assert all(action in raised.value.refusals[0].cause for action in PROBE_ACTIONS)
    assert harness.get_result("right") is None

    (description,) = harness.grade_class(sandbox=("none", "landlock")).sandboxes
    assert description.startswith("landlock") and PROBE_ACTIONS[0] in description


def test_a_named_backend_is_the_only_candidate(monkeypatch):
    monkeypatch.setenv("COURSEKIT_SANDBOX", "Landlock-ABI4")
    assert list_candidate_backends() == ("landlock-abi4",)
    assert list_candidate_backends("auto") == ("bubblewrap", "landlock")


@pytest.mark.parametrize("name", ["none", "unprivileged-user", "docker"])
def test_the_environment_cannot_name_a_weaker_backend(monkeypatch, name):
    monkeypatch.setenv("COURSEKIT_SANDBOX", name)
    with pytest.raises(InputError, match=name):
        list_candidate_backends()


@needs_landlock
@needs_bubblewrap
def test_without_nested_namespaces_grade_chooses_landlock(harness):
    command = [*WITHOUT_NAMESPACES, sys.executable, "-m", "coursekit", "grade", "ps1"]
    output = subprocess.check_output(command, cwd=harness.course.root, text=True)
    assert "Sandbox: landlock" in output and "bubblewrap" in output
    assert [harness.get_points(student)["test"] for student in ("right", "wrong")] == [3, 0]


@pytest.mark.slow
@needs_landlock
@needs_bubblewrap
@pytest.mark.skipif(sys.platform == "linux" and os.getuid() != 0, reason="the contract ran as one")
def test_the_contract_holds_for_a_user_without_privileges(tmp_path):
    """Root's processes have capabilities, which alone would protect them from a kernel."""
    contract = Path(__file__).with_name("contract")
    files = [contract / f"test_{name}.py" for name in ("isolation", "neighbours", "ordinary_work")]
    options = ["-q", "-k", "landlock-abi4", "-m", "not slow", "-p", "no:cacheprovider"]
    command = [sys.executable, "-m", "pytest", *options, f"--basetemp={tmp_path}", *files]
    subprocess.run([*WITHOUT_NAMESPACES, *command], check=True)
