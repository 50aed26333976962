"""Lazy classification with formal concept analysis (FCA)."""

from coursekit._lazy.comparison import Comparison, compare
from coursekit._lazy.counting.engines import Counts
from coursekit._lazy.explanation import Explanation
from coursekit._lazy.plots import plot_stream
from coursekit._lazy.stream import Stream, predict_stream
from coursekit.fca._binarizer import Binarizer
from coursekit.fca._classifier import LazyFCAClassifier
from coursekit.fca._context import Concept, Context, Implication
from coursekit.fca._lattice import plot_lattice

__all__ = [
    "Binarizer",
    "Comparison",
    "Concept",
    "Context",
    "Counts",
    "Explanation",
    "Implication",
    "LazyFCAClassifier",
    "Stream",
    "compare",
    "plot_lattice",
    "plot_stream",
    "predict_stream",
]
