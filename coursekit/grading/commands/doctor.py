"""``coursekit doctor``: what is installed, and whether grading can run here."""

import platform
from dataclasses import dataclass
from importlib import metadata
from pathlib import Path

from coursekit import __version__
from coursekit.errors import CoursekitError
from coursekit.grading.assignment.plan import load_plan
from coursekit.grading.common.limits import Limits
from coursekit.grading.course.config import CONFIG_FILENAME
from coursekit.grading.course.layout import Course
from coursekit.grading.execution.client.cache import open_kernel_cache
from coursekit.grading.execution.client.launcher import KernelLauncher
from coursekit.grading.execution.client.selection import BackendSelector, NoSandboxError
from coursekit.grading.execution.sandbox.backend import SandboxBackend
from coursekit.grading.execution.sandbox.registry import list_candidate_backends

_LIBRARIES = ["nbgrader", "jupyterlab", "ipykernel", "numpy", "scipy", "pandas", "scikit-learn"]
_LIBRARIES += ["matplotlib", "numba"]
_LINUX_LIBRARIES = ["landlockpy", "seccompy"]


@dataclass(frozen=True)
class BackendStatus:
    """`mechanism` is set if the backend passed the probe. Otherwise `cause` and `remedy` are."""

    name: str
    mechanism: str | None = None
    cause: str | None = None
    remedy: str | None = None


@dataclass(frozen=True)
class Diagnosis:
    """A version of ``None`` is a missing library. Each of `problems` includes its remedy."""

    versions: dict[str, str | None]
    backends: list[BackendStatus]
    course_root: Path | None
    problems: list[str]

    @property
    def selected_backend(self) -> BackendStatus | None:
        return next((status for status in self.backends if status.mechanism), None)


def diagnose_installation() -> Diagnosis:
    versions = _list_versions()
    problems = [
        f"{name} is not installed: run `pip install .` in coursekit's repository."
        for name, version in versions.items()
        if version is None
    ]
    course = None
    try:
        course = Course.find()
        for name in course.list_assignments():
            load_plan(course, name)
    except CoursekitError as error:
        directories = (Path.cwd(), *Path.cwd().parents)
        if course or any((directory / CONFIG_FILENAME).is_file() for directory in directories):
            problems.append(str(error))
    hidden_paths = [course.root] if course else []
    backends = [_probe_backend(name, hidden_paths) for name in list_candidate_backends()]
    if not any(status.mechanism for status in backends):
        problems.append("No sandbox can start, so `grade` refuses: apply one of the remedies.")
    return Diagnosis(versions, backends, course.root if course else None, problems)


def _list_versions() -> dict[str, str | None]:
    versions: dict[str, str | None] = {
        "coursekit": __version__,
        "Python": platform.python_version(),
        platform.system(): f"{platform.release()} {platform.machine()}",
    }
    for name in _LIBRARIES + _LINUX_LIBRARIES * (platform.system() == "Linux"):
        versions[name] = next((each.version for each in metadata.distributions(name=name)), None)
    return versions


def _probe_backend(name: str, hidden_paths: list[Path]) -> BackendStatus:
    def launch_server(backend: SandboxBackend) -> KernelLauncher:
        with open_kernel_cache() as (directory, _):
            return KernelLauncher(
                Limits(), backend=backend, hidden_paths=hidden_paths, cache_directory=directory
            )

    try:
        with BackendSelector([name], launch_server, hidden_paths) as selector:
            selector.wait_until_ready()
    except NoSandboxError as error:
        return BackendStatus(name, cause=error.refusals[0].cause, remedy=error.refusals[0].remedy)
    return BackendStatus(name, selector.choice.mechanism)
