"""What the judge asks of a probe, and what it gets back. No request holds an expected value."""

from typing import Any

import msgspec


class Slip(msgspec.Struct, frozen=True):
    """A suspect line of the student's code.

    `kind` is a key of the judge's table of sentences, and `detail` fills that sentence's
    placeholder. `line_number` counts within the cell, and is 0 if the source is not available.
    """

    kind: str
    detail: str = ""
    function_name: str = ""
    line_number: int = 0
    source_line: str = ""


class InspectCode(msgspec.Struct, tag=True):
    """Asks for a list of `Slip`, found without running anything."""


class ReplayCases(msgspec.Struct, tag=True):
    """Asks for a list of `Replay` of the unedited code, within `budget_seconds` of CPU time."""

    requests: list[dict[str, Any]]
    budget_seconds: float


class Replay(msgspec.Struct):
    """`slip` explains the exception of `reply`, or locates the mutation of an argument."""

    index: int
    reply: dict[str, Any]
    cpu_seconds: float
    slip: Slip | None = None


class TryEdits(msgspec.Struct, tag=True):
    """Asks for a `Trial` of each edit of `tier`, or of those with the given `indices`."""

    requests: list[dict[str, Any]]
    budget_seconds: float
    timeout_seconds: float
    tier: int
    indices: list[int] | None = None


class Trial(msgspec.Struct):
    """The encoded results of one edit that raised no error.

    `is_mutating` says whether it changed an argument in place. It is tested only with `indices`.
    """

    index: int
    slip: Slip
    values: list[Any]
    is_mutating: bool


ProbeRequest = InspectCode | ReplayCases | TryEdits
