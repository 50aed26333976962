"""Pattern structures: lazy classification of numbers, categories, sets, texts and graphs."""

from coursekit._lazy.comparison import compare
from coursekit._lazy.plots import plot_stream
from coursekit._lazy.stream import predict_stream
from coursekit.patterns._classifier import PatternClassifier
from coursekit.patterns._types import ANYTHING, Category, Graph, Interval, ItemSet, Pattern, Text

__all__ = [
    "ANYTHING",
    "Category",
    "Graph",
    "Interval",
    "ItemSet",
    "Pattern",
    "PatternClassifier",
    "Text",
    "compare",
    "plot_stream",
    "predict_stream",
]
