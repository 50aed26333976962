"""An explanation, for the terminal and for Jupyter."""

import html
import re
from dataclasses import dataclass
from typing import Any

import pandas as pd


@dataclass(frozen=True, repr=False, eq=False)
class Explanation:
    """Why a lazy classifier chose a class.

    Attributes
    ----------
    prediction : label
        The class that ``predict`` gives.
    scores : Series
        The score of each class.
    rules : DataFrame
        One hypothesis a row, those of the predicted class first: its ``class``, the ``rule`` as
        text, its ``support`` and ``counterexamples``, the ``weight`` that it adds to the score of
        its class, and the positions of the training ``examples`` that it came from.
        ``auto`` adds the ``precision`` that it estimates for new rows.
    lowest_wins : bool
        True for the rule ``generators``, whose score counts against a class.
    hypothesis_share : float
        The share of the vote that hypotheses cast. Under ``auto``, similar examples cast the rest.
    """

    prediction: Any
    scores: pd.Series
    rules: pd.DataFrame
    lowest_wins: bool = False
    hypothesis_share: float = 1.0

    def _format_summary(self) -> str:
        ranked = self.scores.sort_values(ascending=self.lowest_wins, kind="stable")
        scores = ", ".join(f"{label} {score:.4g}" for label, score in ranked.items())
        direction = "lowest" if self.lowest_wins else "highest"
        tie_note = " A tie goes to the first class." if ranked.iloc[0] == ranked.iloc[1] else ""
        no_vote_note = " No hypothesis took part in the vote." if self.rules.empty else ""
        notes = no_vote_note + tie_note
        if self.hypothesis_share < 0.995:
            notes += f"\nHypotheses cast {self.hypothesis_share:.0%} of the vote, "
            notes += "and similar examples the rest."
        return f"Predicted: {self.prediction}. Scores ({direction} wins): {scores}.{notes}"

    def __repr__(self) -> str:
        lines = [self._format_summary()]
        for rule in self.rules.to_dict("records"):
            statistics = "    support {support}, counterexamples {counterexamples}, "
            statistics += "estimated precision {precision:.2f}, " if "precision" in rule else ""
            lines += _wrap_rule("{class} if {rule}".format_map(rule))
            lines.append((statistics + "weight {weight:.3g}").format_map(rule))
        return "\n".join(lines)

    def _repr_html_(self) -> str:
        visible_columns = self.rules.drop(columns="examples")
        with pd.option_context("display.max_colwidth", None):
            table = visible_columns.to_html(index=False, border=0, float_format="{:.3g}".format)
        table = re.sub("<(t[dh])>", r'<\1 style="text-align: left">', table)  # rules read as prose
        # These classes stop MathJax from reading the user's dollar signs as a formula.
        return (
            '<div class="tex2jax_ignore mathjax_ignore">'
            f"<p>{html.escape(self._format_summary())}</p>"
            f"{table if len(visible_columns) else ''}</div>"
        )


def _wrap_rule(rule: str) -> list[str]:
    """Lines of about 100 characters, broken between conditions."""
    first_condition, *conditions = rule.split(" and ")
    lines = [first_condition]
    for condition in conditions:
        if len(lines[-1]) + len(condition) > 95:
            lines.append("   ")
        lines[-1] += f" and {condition}"
    return lines
