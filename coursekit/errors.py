"""Errors whose message is written for the user: one sentence with the cause and the remedy."""

import importlib
from types import ModuleType


class CoursekitError(Exception):
    """A failure that the user can fix. Commands print it without a traceback."""


class InputError(CoursekitError, ValueError):
    """A file, table or argument that cannot be used as it is."""


class MissingExtraError(CoursekitError, ImportError):
    """An optional dependency is not installed. `name` is its module."""


def import_extra(module: str, extra: str) -> ModuleType:
    """Import an optional dependency, or say how to install it."""
    try:
        return importlib.import_module(module)
    except ImportError as error:
        raise MissingExtraError(
            f'{module} is not installed: run pip install ".[{extra}]" in the coursekit repository, '
            f"or pip install {module}.",
            name=module,
        ) from error
