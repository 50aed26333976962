"""The warm-up exercise."""

import numpy as np

from coursekit.checks import Exercise, Mistake
from coursekit.checks.exercises import Inputs


def generate_labels_input(rng: np.random.Generator, size: int) -> Inputs:
    minority_label, majority_label = rng.permutation(["ill", "well"]).tolist()
    minority_count = int(rng.integers(1, (size + 1) // 2))
    labels = [minority_label] * minority_count + [majority_label] * (size - minority_count)
    return {"labels": rng.permutation(labels).tolist()}


def compute_imbalance_ratio(labels: list[str]) -> float:
    minority_count, majority_count = sorted(labels.count(label) for label in set(labels))
    return majority_count / minority_count


EXERCISES = [
    Exercise(
        "start.ratio",
        inputs=generate_labels_input,
        reference=compute_imbalance_ratio,
        sizes=(3, 4, 5, 8, 13, 21),
        mistakes=[
            Mistake(
                "divides all rows",
                lambda labels: compute_imbalance_ratio(labels) + 1,
                "This divides the number of all rows. Divide only the larger class's.",
            ),
            Mistake(
                "upside down",
                lambda labels: 1 / compute_imbalance_ratio(labels),
                "This divides the smaller class by the larger. Turn it over.",
            ),
            Mistake(
                "rounds down",
                lambda labels: int(compute_imbalance_ratio(labels)),
                "This rounds down, as // does. The ratio need not be whole.",
            ),
        ],
    )
]
