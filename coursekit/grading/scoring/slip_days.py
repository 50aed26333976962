"""Spend a student's free late days, in order of due date."""

from collections.abc import Sequence
from dataclasses import replace

from coursekit.grading.course.settings import Settings
from coursekit.grading.scoring.lateness import Lateness
from coursekit.grading.scoring.tally import Tally


def list_earlier_names(settings: Settings, name: str) -> list[str]:
    """The assignments that may spend slip days before `name` does. Equal due dates go by name."""
    order = sorted(
        (rules.due, other)
        for other, rules in settings.assignments.items()
        if rules.due and rules.late.percent_per_day and settings.late.slip_days
    )
    names = [other for _, other in order]
    return names[: names.index(name)] if name in names else []


def compute_slip_days(budget: int, submissions: Sequence[tuple[Lateness, Tally]]) -> int | None:
    """The days that the last of `submissions` uses, or None if a pending mark or time decides it.

    A submission uses as many days as it is late, or all that remain. It uses none if they would
    not reduce its penalty.
    """
    balances, options = {budget}, {0}
    for lateness, tally in submissions:
        pairs = {(b, days) for b in balances for days in _list_options(b, lateness, tally)}
        balances, options = {b - days for b, days in pairs}, {days for _, days in pairs}
    return options.pop() if len(options) == 1 else None


def _list_options(balance: int, lateness: Lateness, tally: Tally) -> set[int]:
    """The days that it may use, over all values of its unknown time and its pending points."""
    if lateness.is_penalty_unknown:
        return set(range(balance + 1))
    days = min(balance, lateness.late_days or 0)
    # The saving never falls as the points rise, so their bounds give every outcome.
    return {
        days
        * (
            replace(lateness, slip_days=days).compute_penalty(points, tally.possible)
            < lateness.compute_penalty(points, tally.possible)
        )
        for points in (tally.earned, tally.earned + tally.pending_points)
    }
