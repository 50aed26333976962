"""Diagnose a table with a rare class: how hard it is, and which remedy helps.

The samplers are those of imbalanced-learn, and the classifier can be any of scikit-learn's.
"""

from coursekit.imbalance._comparison import RemedyComparison, compare_remedies
from coursekit.imbalance._diagnosis import Diagnosis, diagnose
from coursekit.imbalance._plots import plot_gains, plot_recall
from coursekit.imbalance._remedies import REMEDIES

__all__ = [
    "REMEDIES",
    "Diagnosis",
    "RemedyComparison",
    "compare_remedies",
    "diagnose",
    "plot_gains",
    "plot_recall",
]
