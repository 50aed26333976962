"""The typology of minority examples: safe, borderline, rare and outlier.

After Napierała and Stefanowski (2016), with the distances for incomplete data of Santos et al.

Examples
--------
>>> from coursekit import typology
>>> X = [[0.0], [0.1], [0.2], [5.0], [5.1], [5.2], [5.3], [5.4]]
>>> y = ["ill", "ill", "ill", "well", "well", "well", "well", "ill"]
>>> "".join(typology.categorize(X, y, minority="ill", k=2).types)
'SSSXXXXO'
"""

from coursekit.typology._distances import METRICS, pairwise_distances
from coursekit.typology._overlap import Overlap, measure_overlap
from coursekit.typology._plots import plot_map, plot_neighbors, plot_recall, plot_shares
from coursekit.typology._types import TYPES, Typology, categorize, recall_per_type

__all__ = [
    "METRICS",
    "TYPES",
    "Overlap",
    "Typology",
    "categorize",
    "measure_overlap",
    "pairwise_distances",
    "plot_map",
    "plot_neighbors",
    "plot_recall",
    "plot_shares",
    "recall_per_type",
]
