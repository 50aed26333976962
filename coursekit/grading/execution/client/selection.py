"""Choose the first sandbox backend that starts and passes the probe."""

import logging
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from coursekit.grading.common.errors import SandboxError
from coursekit.grading.execution.client.launcher import KernelFactory, KernelLauncher
from coursekit.grading.execution.client.probe import run_probe
from coursekit.grading.execution.sandbox.backend import BackendError, SandboxBackend
from coursekit.grading.execution.sandbox.registry import get_backend

logger = logging.getLogger(__name__)


class NoSandboxError(SandboxError):
    """Every candidate was refused. `refusals` has the error of each."""

    def __init__(self, refusals: Sequence[BackendError]) -> None:
        super().__init__(refusals)  # pickle rebuilds it from this
        self.refusals = refusals

    def __str__(self) -> str:
        return (
            f"No sandbox can start, so nothing was graded. {' '.join(map(str, self.refusals))} "
            "Or pass --no-sandbox to run students' code with all your rights."
        )


@dataclass(frozen=True)
class SandboxChoice:
    """The backend in use, and the name and cause of each preferred one that was refused."""

    backend_name: str
    mechanism: str
    refusals: tuple[tuple[str, str], ...] = ()

    def __str__(self) -> str:
        causes = "".join(f" {name} was refused: {cause}." for name, cause in self.refusals)
        return f"{self.backend_name} ({self.mechanism}).{causes}"


class BackendSelector:
    """Starts the first available candidate at once, so that it loads while the caller works.

    `launch` starts a backend's fork server. The probe must fail to read the files among
    `hidden_paths`, and to write to the directories.
    """

    choice: SandboxChoice  # set by `wait_until_ready`

    def __init__(
        self,
        candidates: Sequence[str],
        launch: Callable[[SandboxBackend], KernelLauncher],
        hidden_paths: Sequence[Path] = (),
    ) -> None:
        self._candidates, self._launch = map(get_backend, candidates), launch
        self._hidden_paths = hidden_paths
        self._refusals: list[BackendError] = []
        self._launch_next_candidate()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._launcher.close()

    def _launch_next_candidate(self) -> None:
        for backend in self._candidates:
            try:
                backend.check_availability()
            except BackendError as error:
                self._record_refusal(error)
            else:
                self._launcher = self._launch(backend)
                return
        raise NoSandboxError(self._refusals)

    def _record_refusal(self, error: BackendError) -> None:
        logger.info("%s", error)
        self._refusals.append(error)

    def wait_until_ready(self) -> KernelFactory:
        while True:
            try:
                return self._verify_candidate()
            except BackendError as error:
                self._record_refusal(error)
                self._launcher.close()
                self._launch_next_candidate()

    def _verify_candidate(self) -> KernelFactory:
        factory = self._launcher.wait_until_ready()
        backend = factory.backend
        if backend.is_isolated and (actions := run_probe(factory, self._hidden_paths)):
            raise backend.create_startup_error(f"the probe could {' and '.join(actions)}")
        refusals = tuple((error.backend_name, error.cause) for error in self._refusals)
        self.choice = SandboxChoice(backend.name, backend.describe_mechanism(), refusals)
        return factory
