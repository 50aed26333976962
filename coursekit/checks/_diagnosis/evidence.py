"""One piece of evidence on why a solution fails, and how pieces are ranked."""

import re
from dataclasses import dataclass, replace
from enum import IntEnum, auto

from coursekit.checks._diagnosis.sentences import SENTENCES
from coursekit.checks._formatting import truncate_text
from coursekit.checks._probe.messages import Slip


class Rank(IntEnum):
    """The sources of a cause, from the strongest to the weakest."""

    #: The check ran an old definition, or the stub's ``raise``.
    NOT_RUN = auto()
    #: A known pattern in the syntax, on a line where an edit makes every case pass.
    CONFIRMED_PATTERN = auto()
    #: A declared mistake with the same results on every case.
    EXACT_MISTAKE = auto()
    #: An edit that makes every case pass.
    REPAIR = auto()
    #: A pattern in the syntax that is nearly always a slip.
    PATTERN = auto()
    #: A declared mistake that agrees on every case, but only in a type of error or a constant.
    WEAK_MISTAKE = auto()
    #: A declared mistake that agrees on most cases.
    PARTIAL_MISTAKE = auto()
    #: A pattern that correct code can have too.
    SUSPICION = auto()


@dataclass(frozen=True)
class Evidence:
    """`safe_text` says the same without anything that the student's code controls, if it can."""

    text: str
    safe_text: str | None = None
    slip: Slip | None = None
    mistake: str | None = None

    @classmethod
    def from_safe_text(cls, text: str) -> "Evidence":
        return cls(text, text)

    @classmethod
    def from_slip(cls, slip: Slip) -> "Evidence":
        template = SENTENCES[slip.kind]
        text = template.format(truncate_text(slip.detail, 500))
        return cls(text, None if "{}" in template else text, slip)

    def remove_questions(self) -> "Evidence":
        """The fact alone, without the guess that follows it."""
        text = re.sub(r"(?<=\.) [^.]*\?$", "", self.text)
        return replace(
            self, text=text, safe_text=text if self.safe_text == self.text else self.safe_text
        )

    @property
    def location(self) -> str:
        """A sentence that quotes the student's line, or an empty string."""
        if not (self.slip and self.slip.line_number):
            return ""
        name, line = (
            truncate_text(t, 160) for t in (self.slip.function_name, self.slip.source_line)
        )
        return f"See line {self.slip.line_number}, in `{name}`: `{line}`"
