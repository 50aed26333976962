"""The comparator for exercises with many right answers."""

from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from coursekit.checks._comparators.sequences import convert_to_list
from coursekit.checks._formatting import format_inline


@dataclass(frozen=True)
class Score:
    """A metric must reach a threshold, for exercises with many right answers.

    The reference returns ``{"truth": labels, "at_least": threshold}``. An answer is one predicted
    label per row or, for ``"auc"``, one number per row that is higher where the truth is ``True``.
    """

    measure: Literal["accuracy", "macro_f1", "auc"]

    def difference(self, expected: Any, got: Any) -> str | None:
        """A sentence on why the answer is invalid or below the threshold, or ``None``."""
        truth, threshold = np.asarray(expected["truth"]), expected["at_least"]
        items = convert_to_list(got)
        if items is None or len(items) != len(truth):
            requirement = f"be a list or array of length {len(truth)}"
            return f"result should {requirement}, not {format_inline(got)}."
        for item in items:
            is_number = isinstance(item, int | float) and abs(item) < 1e300
            if not (is_number or (isinstance(item, str) and self.measure != "auc")):
                requirement = "hold one plain, finite value per row"
                return f"result should {requirement}, not {format_inline(item)}."
        score = self.of(truth, np.array(items, dtype=object))
        if score >= threshold:
            return None
        metric_name = {"macro_f1": "macro-F1", "auc": "AUC"}.get(self.measure, self.measure)
        displayed_score = min(score, threshold - 0.001)  # never rounded up to the threshold
        return (
            f"The {metric_name} is {displayed_score:.3f}, and should be at least {threshold:.3f}."
        )

    def of(self, truth: np.ndarray, answer: np.ndarray) -> float:
        """The value of the metric."""
        if self.measure == "accuracy":
            return float(np.mean(answer == truth))
        if self.measure == "auc":
            is_positive, scores = truth.astype(bool), answer.astype(float)
            margins = np.subtract.outer(scores[is_positive], scores[~is_positive])
            return float(np.mean(np.sign(margins)) + 1) / 2
        class_masks = [(truth == label, answer == label) for label in np.unique(truth).tolist()]
        f1_scores = [
            2 * (actual & predicted).sum() / (actual.sum() + predicted.sum())
            for actual, predicted in class_masks
        ]
        return float(np.mean(f1_scores))
