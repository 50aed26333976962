"""Cases: all that the judge needs, as plain data."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import asdict, dataclass
from typing import Any

import msgspec

from coursekit.checks._comparators import COMPARATORS, Comparator
from coursekit.checks._invocation import CallMode

Reply = dict[str, Any]
RequestHandler = Callable[[dict[str, Any]], Reply]


@dataclass(frozen=True)
class Case:
    """One input, encoded, with its expected value and the reply of each known mistake."""

    arguments: dict[str, Any]
    expected: Any
    mistakes: dict[str, dict[str, Any]]
    time_limit: float | None = None


@dataclass(frozen=True)
class Cases:
    """The cases of one exercise, from small to large."""

    name: str
    cases: list[Case]
    compare: Comparator
    hints: dict[str, str]
    call: CallMode
    forbid: list[str]
    visible: bool
    allow_mutation: bool = True  # cases of 0.1.0 were released without the rule

    def request(self, case: Case) -> dict[str, Any]:
        """The request for :func:`answer`. It holds no expected value."""
        arguments = list(case.arguments.values())
        return {"arguments": arguments, "call": self.call, "forbid": self.forbid}

    def to_data(self) -> dict[str, Any]:
        data = asdict(self)
        return data | {"compare": [type(self.compare).__name__, data["compare"]]}

    @classmethod
    def from_data(cls, data: dict[str, Any]) -> Cases:
        """The inverse of :meth:`to_data`, which validates the type of each field."""
        class_name, options = data["compare"]
        comparator = msgspec.convert(options, COMPARATORS[class_name])
        return msgspec.convert(data | {"compare": comparator}, cls)
