"""``coursekit doctor``, inside and outside a course."""

from typer.testing import CliRunner

from coursekit import __version__
from coursekit.cli import app
from coursekit.errors import CoursekitError
from coursekit.grading.execution.client.probe import PROBE_ACTIONS
from coursekit.grading.execution.sandbox.registry import get_backend
from tests.grading.execution.helpers import mark_backends_slow


@mark_backends_slow("bubblewrap", "landlock-abi4")
def test_outside_a_course_it_names_the_versions_and_the_backend(
    sandbox_backend, tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("COURSEKIT_SANDBOX", sandbox_backend)
    outcome = CliRunner().invoke(app, ["doctor"])
    assert outcome.exit_code == 0, outcome.output
    for text in (__version__, "nbgrader", f"will use {sandbox_backend}.", *PROBE_ACTIONS):
        assert text in outcome.output


def test_it_gives_the_remedy_for_each_problem(course, monkeypatch):
    monkeypatch.chdir(course.root)
    monkeypatch.delenv("COURSEKIT_SANDBOX", raising=False)
    monkeypatch.setattr("shutil.which", lambda *_, **__: None)
    monkeypatch.setattr("platform.machine", lambda: "riscv64")
    (course.root / "course.toml").write_text("[limits]\nmemory = 1")
    outcome = CliRunner().invoke(app, ["doctor"])
    assert isinstance(outcome.exception, CoursekitError)
    assert "memory_mb" in outcome.output and "will use" not in outcome.output
    for name in ("bubblewrap", "landlock"):
        assert get_backend(name).create_startup_error("").remedy in outcome.output
