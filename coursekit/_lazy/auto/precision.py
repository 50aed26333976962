"""Estimating the precision of a rule on new rows."""

import numpy as np

PRIOR_ROWS_PER_CONDITION = 50


class PrecisionEstimator:
    """A rule was chosen for its precision on the training rows, so that precision is too high.

    The estimate shrinks it towards the mean held-out probability of the rows that the rule covers,
    the more so the fewer rows and the more conditions it has. `held_out_rows` are the training
    rows that have such `probabilities`.
    """

    def __init__(
        self, labels: np.ndarray, held_out_rows: np.ndarray, probabilities: np.ndarray
    ) -> None:
        self.labels = labels
        self.class_shares = np.bincount(labels, minlength=probabilities.shape[1]) / len(labels)
        self._probabilities = probabilities
        self._positions = np.full(len(labels), -1)
        self._positions[held_out_rows] = np.arange(len(held_out_rows))

    def estimate_precision(self, rows: np.ndarray, label: int, condition_count: int) -> float:
        """The expected share of `label` among new rows, for a rule that covers `rows`."""
        support = np.count_nonzero(self.labels[rows] == label)
        positions = self._positions[rows]
        probabilities = self._probabilities[positions[positions >= 0], label]
        # The class's share counts as one more row, and is the prior if there is no other.
        prior = (probabilities.sum() + self.class_shares[label]) / (len(probabilities) + 1)
        prior_rows = condition_count * (PRIOR_ROWS_PER_CONDITION if len(probabilities) else 1)
        return float((support + prior_rows * prior) / (len(rows) + prior_rows))
