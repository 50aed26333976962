"""Compare an answer with the expected value. A comparator is a dataclass of plain data."""

from typing import Any, Protocol, runtime_checkable

from coursekit.checks._comparators.close import Close
from coursekit.checks._comparators.score import Score
from coursekit.checks._values.comparator import SameValue


@runtime_checkable
class Comparator(Protocol):
    def difference(self, expected: Any, got: Any) -> str | None:
        """A sentence on why `got` is wrong, or ``None`` if it is right."""


#: By the class name that stored cases hold.
COMPARATORS: dict[str, type[Comparator]] = {"Close": Close, "Score": Score, "SameValue": SameValue}
