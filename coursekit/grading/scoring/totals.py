"""The weighted course total."""

from collections.abc import Mapping
from dataclasses import dataclass

from coursekit.errors import InputError
from coursekit.grading.course.settings import SETTINGS_FILENAME, Settings
from coursekit.grading.scoring.final_marks import AssignmentMarks


@dataclass(frozen=True)
class Total:
    """`fractions` has the mark of each assignment that is neither excused nor of weight 0."""

    fractions: dict[str, float | None]
    dropped: list[str]
    percent: float | None


def compute_weights(
    settings: Settings, exported_names: list[str], course_names: list[str]
) -> dict[str, float]:
    """Each assignment's fraction of the whole course. Without weights, all are equal."""
    weights = {name: settings.get_assignment(name).weight for name in course_names}
    unweighted_names = [name for name in exported_names if weights[name] is None]
    if unweighted_names == exported_names:
        return {name: 1 / len(course_names) for name in course_names}
    if unweighted_names:
        raise InputError(
            f"{SETTINGS_FILENAME} has weights, but none for {unweighted_names[0]}: add `weight` "
            f"under [assignments.{unweighted_names[0]}], or weight = 0 if it does not count."
        )
    weight_sum = sum(filter(None, weights.values()))
    return {name: weight / weight_sum if weight else 0.0 for name, weight in weights.items()}


def compute_total(
    assignments: list[AssignmentMarks],
    weights: Mapping[str, float],
    ids: list[str],
    drop_count: int,
) -> Total:
    """The weighted mean of one person's marks. Its `percent` is None while one is pending."""
    fractions = {
        marks.name: marks.compute_fraction(ids)
        for marks in assignments
        if weights[marks.name] and not marks.policy.is_excused(ids)
    }
    known = {name: fraction for name, fraction in fractions.items() if fraction is not None}
    if not known or len(known) < len(fractions):
        return Total(fractions, [], None)
    dropped = select_dropped(known, weights, drop_count)
    return Total(fractions, dropped, 100 * _compute_mean(known, weights, dropped))


def select_dropped(
    fractions: Mapping[str, float], weights: Mapping[str, float], count: int
) -> list[str]:
    """The `count` assignments whose removal raises the mean most. One always stays.

    With unequal weights these need not be the lowest. This is Dinkelbach's iteration: drop those
    that pull the current mean down most, until it stops rising. Ties go to the first name.
    """
    count, mean = min(count, len(fractions) - 1), min(fractions.values())
    while True:
        pulls = {name: round(weights[name] * (fractions[name] - mean), 12) for name in fractions}
        dropped = sorted(sorted(pulls, key=lambda name: (pulls[name], name))[:count])
        previous_mean, mean = mean, _compute_mean(fractions, weights, dropped)
        if mean <= previous_mean + 1e-12:
            return dropped


def _compute_mean(
    fractions: Mapping[str, float], weights: Mapping[str, float], dropped: list[str]
) -> float:
    kept = [name for name in fractions if name not in dropped]
    return sum(weights[name] * fractions[name] for name in kept) / sum(
        map(weights.__getitem__, kept)
    )
