"""Blending several votes into calibrated probabilities. Each step is fitted on held-out votes."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.optimize import minimize
from scipy.special import softmax

MIN_HYPOTHESIS_SHARE = 0.2  # so that explanations and newly appended rows always have an effect
SHARE_FLOOR = 0.04  # divided among the classes, to keep logarithms finite
MIN_SLOPE = 0.1  # a negative one would reverse the ranking of rows


@dataclass(frozen=True)
class Calibration:
    """Logistic regression on class scores, with one slope and an intercept for each class."""

    slope: float
    intercepts: np.ndarray

    @classmethod
    def fit(
        cls, scores: np.ndarray, truth: np.ndarray, default_slope: float, slope_penalty: float
    ) -> Self:
        """`truth` is one-hot. The slope is regularised towards `default_slope`."""
        defaults = np.r_[default_slope, np.zeros(truth.shape[1])]
        penalties = np.r_[slope_penalty, np.ones(truth.shape[1])]
        # With classes as the first axis, NumPy reduces over them many times faster.
        scores, truth = np.ascontiguousarray(scores.T), np.ascontiguousarray(truth.T)

        def compute_loss(parameters: np.ndarray) -> tuple[float, np.ndarray]:
            probabilities = softmax(parameters[0] * scores + parameters[1:, None], axis=0)
            errors, offsets = probabilities - truth, parameters - defaults
            log_loss = -np.log(probabilities[truth] + 1e-300).sum()
            gradient = np.append((errors * scores).sum(), errors.sum(axis=1))
            return log_loss + penalties @ offsets**2 / 2, gradient + penalties * offsets

        bounds = [(MIN_SLOPE, None)] + [(None, None)] * len(truth)
        parameters = minimize(compute_loss, defaults, jac=True, bounds=bounds, tol=1e-5).x
        return cls(parameters[0], parameters[1:])

    def compute_probabilities(self, scores: np.ndarray) -> np.ndarray:
        return softmax(self.slope * scores + self.intercepts, axis=1)


class Blend:
    """A calibrated, weighted mean of the hypotheses' class shares and the calibrated kernel scores.

    `shares` is rows by classes, and `kernel_scores` kernels by rows by classes. `share_error` is
    the squared error of `shares` without its sampling noise.

    Attributes
    ----------
    weights : array
        The weight of the hypotheses, then of each kernel.
    """

    def __init__(
        self, shares: np.ndarray, kernel_scores: np.ndarray, truth: np.ndarray, share_error: float
    ) -> None:
        # Near one half, a logit changes 4 times as fast as its probability.
        self._kernel_calibrations = [
            Calibration.fit(scores, truth, default_slope=4, slope_penalty=0.1)
            for scores in kernel_scores
        ]
        votes = self._stack_votes(shares, kernel_scores)
        self.weights = _fit_weights(votes, truth, share_error)
        # A mean of votes is underconfident, so its slope is above 1.
        self._calibration = Calibration.fit(
            _compute_log_shares(votes, self.weights), truth, default_slope=1.2, slope_penalty=3
        )

    def compute_probabilities(self, shares: np.ndarray, kernel_scores: np.ndarray) -> np.ndarray:
        votes = self._stack_votes(shares, kernel_scores)
        return self._calibration.compute_probabilities(_compute_log_shares(votes, self.weights))

    def _stack_votes(self, shares: np.ndarray, kernel_scores: np.ndarray) -> np.ndarray:
        calibrations = self._kernel_calibrations
        return np.array(
            [shares, *map(Calibration.compute_probabilities, calibrations, kernel_scores)]
        )


def average_noisy_votes(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """The expected noise-free vote, given two independent samples of it.

    Their mean is shrunk by the share of its variance that is noise. A slope fitted on the plain
    mean would be too low for the full vote of a query (regression dilution).
    """
    mean = (first + second) / 2
    centre = mean.mean(axis=0)
    noise, variance = np.square(first - second).sum() / 4, np.square(mean - centre).sum()
    reliability = 1 - noise / variance if variance > noise else 0
    return centre + reliability * (mean - centre)


def _compute_log_shares(votes: np.ndarray, weights: np.ndarray) -> np.ndarray:
    return np.log((weights[:, None, None] * votes).sum(axis=0) + SHARE_FLOOR / votes.shape[2])


def _fit_weights(votes: np.ndarray, truth: np.ndarray, share_error: float) -> np.ndarray:
    """The convex combination with the least squared error, regularised towards half hypotheses."""
    errors = (votes - truth).reshape(len(votes), -1)
    error_products = np.einsum("ij,kj->ik", errors, errors)
    error_products[0, 0] = share_error
    defaults = np.r_[0.5, np.full(len(votes) - 1, 0.5 / (len(votes) - 1))]

    def compute_loss(weights: np.ndarray) -> tuple[float, np.ndarray]:
        products, offsets = error_products @ weights, weights - defaults
        return weights @ products + offsets @ offsets, 2 * (products + offsets)

    return minimize(
        compute_loss,
        defaults,
        jac=True,
        method="SLSQP",
        bounds=[(MIN_HYPOTHESIS_SHARE, 1)] + [(0, 1)] * (len(votes) - 1),
        constraints={"type": "eq", "fun": lambda weights: weights.sum() - 1, "jac": np.ones_like},
    ).x
