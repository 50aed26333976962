"""The four plain rules: from the counts of hypotheses to a score for each class."""

import numpy as np

from coursekit._lazy.counting.engines import Counts

DEFAULT_ALPHA = {"generators": None, "standard": 0.0, "standard-support": 0.0, "ratio-support": 1.0}
_ROUNDING_FACTOR = 1 + 1e-12  # in floating point, 0.29 * 100 is just under 29


class ClassTotals:
    """The class of each hypothesis, and the sizes that scores are divided by.

    Attributes
    ----------
    n, m : array
        For each class, its training rows and those of all other classes.
    hypotheses : array
        For each class, its hypotheses: `n`, except in the randomised variant.
    """

    def __init__(self, labels: np.ndarray, n: np.ndarray, hypotheses: np.ndarray) -> None:
        self.labels, self.present = labels, n > 0
        self.n, self.m, self.hypotheses = np.maximum([n, n.sum() - n, hypotheses], 1)
        self._run_starts = np.flatnonzero(np.diff(labels, prepend=-1))
        self._sum_dtype = np.int32 if len(labels) * int(n.sum()) < 2**31 else np.int64

    def sum_by_class(self, values: np.ndarray) -> np.ndarray:
        """Sum queries by hypotheses to queries by classes. Adjacent ones mostly share a class."""
        sums = np.zeros((len(self.n), len(values)), np.int64)
        run_sums = np.add.reduceat(values, self._run_starts, axis=1, dtype=self._sum_dtype)
        np.add.at(sums, self.labels[self._run_starts], run_sums.T)
        return sums.T


def find_accepted_hypotheses(
    rule: str, alpha: float | None, counts: Counts, class_totals: ClassTotals
) -> np.ndarray:
    """Which hypotheses have few enough counterexamples to vote."""
    if rule == "generators" or alpha is None:
        return np.array(True)
    n, m, labels = class_totals.n, class_totals.m, class_totals.labels
    if rule == "ratio-support":
        min_ratio = alpha * n / m / _ROUNDING_FACTOR
        return counts.support >= counts.counterexamples * min_ratio[labels]
    max_counterexamples = np.minimum(alpha * m * _ROUNDING_FACTOR, m).astype(np.int32)
    return counts.counterexamples <= max_counterexamples[labels]


def compute_class_scores(
    rule: str, counts: Counts, is_voting: np.ndarray, class_totals: ClassTotals
) -> tuple[np.ndarray, np.ndarray]:
    """Each class's score, and integers proportional to each hypothesis's share of it."""
    n, m, hypotheses = class_totals.n, class_totals.m, class_totals.hypotheses
    if rule == "generators":
        contributions = counts.counterexamples * is_voting
        scores = class_totals.sum_by_class(contributions) / hypotheses
        return np.where(class_totals.present, scores, np.inf), contributions
    if rule == "standard":
        return class_totals.sum_by_class(is_voting) / hypotheses, is_voting
    contributions = counts.support * is_voting
    support = class_totals.sum_by_class(contributions)
    if rule == "standard-support":
        return support / (hypotheses * n), contributions
    counterexamples = class_totals.sum_by_class(counts.counterexamples * is_voting)
    return support * m.astype(float) / n / (counterexamples + 1e-6), contributions


def convert_to_votes(rule: str, scores: np.ndarray) -> np.ndarray:
    """Scores transformed so that the highest wins."""
    if rule != "generators":
        return scores
    is_zero = scores == 0
    return np.where(is_zero.any(axis=1, keepdims=True), is_zero, 1 / (scores + is_zero))
