"""The sandbox backends, by name."""

import os

from coursekit.errors import InputError
from coursekit.grading.execution.sandbox.backend import SandboxBackend
from coursekit.grading.execution.sandbox.bubblewrap import BubblewrapBackend
from coursekit.grading.execution.sandbox.landlock.backend import LandlockBackend
from coursekit.grading.execution.sandbox.unprivileged import UnprivilegedUserBackend
from coursekit.grading.execution.sandbox.unsandboxed import UnsandboxedBackend

BACKEND_VARIABLE = "COURSEKIT_SANDBOX"
AUTOMATIC_BACKENDS = ("bubblewrap", "landlock")  # in the order of preference
_SELECTABLE_BACKENDS = (*AUTOMATIC_BACKENDS, "landlock-abi4", "landlock-abi2")
_BACKENDS: tuple[SandboxBackend, ...] = (
    BubblewrapBackend(),
    LandlockBackend(),
    LandlockBackend(max_abi=4),
    LandlockBackend(max_abi=2),
    UnprivilegedUserBackend(),
    UnsandboxedBackend(),
)


def get_backend(name: str) -> SandboxBackend:
    return next(backend for backend in _BACKENDS if backend.name == name)


def list_candidate_backends(name: str | None = None) -> tuple[str, ...]:
    """The backends to try in order: the one that `name` or the environment gives, or else all."""
    name = (name or os.environ.get(BACKEND_VARIABLE, "")).strip().lower()
    if name in ("", "auto"):
        return AUTOMATIC_BACKENDS
    if name not in _SELECTABLE_BACKENDS:
        choices = ", ".join(("auto", *_SELECTABLE_BACKENDS))
        raise InputError(
            f"There is no sandbox backend {name!r}: set --backend or {BACKEND_VARIABLE} to one of "
            f"{choices}."
        )
    return (name,)
