"""The result of one check."""

from dataclasses import dataclass, field
from typing import Literal

from coursekit.checks._card import render_html, render_text

Outcome = Literal["passed", "blank", "wrong", "error", "forbidden", "violation", "slow", "stopped"]


@dataclass(frozen=True)
class Verdict:
    """The result of one check. ``Verdict(**dataclasses.asdict(verdict))`` rebuilds it.

    `details` maps labels such as "Input" and "Expected" to text for a fixed-width font.
    `mistake` is the name of the known mistake that `hint` belongs to. `hint` may quote the
    student's code. `safe_hint` is its part that holds no text which that code controls, and is
    ``None`` if all of it is safe. `is_provisional` marks a pass that tested only a value's form.
    """

    name: str
    outcome: Outcome
    summary: str
    details: dict[str, str] = field(default_factory=dict)
    mistake: str | None = None
    hint: str | None = None
    safe_hint: str | None = None
    is_provisional: bool = False

    @property
    def passed(self) -> bool:
        return self.outcome == "passed"

    @property
    def heading(self) -> str:
        status = {"passed": "Passed", "blank": "Not written yet"}.get(self.outcome, "Failed")
        return f"{'Form accepted' if self.is_provisional else status}: {self.name}"

    def __str__(self) -> str:
        if self.outcome in ("passed", "blank"):
            return f"{self.heading}. {self.summary}" + (f"\nHint: {self.hint}" if self.hint else "")
        return render_text(self.heading, self.hint, self.summary, self.details)

    def render_html(self, *, has_heading: bool = True) -> str:
        """The failure card. All text in it is escaped."""
        heading = self.heading if has_heading else None
        return render_html(heading, self.hint, self.summary, self.details)
