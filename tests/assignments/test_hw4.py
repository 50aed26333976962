"""The references of homework 4 are the library's method."""

import networkx as nx
import numpy as np
import pandas as pd
import pytest

from coursekit import patterns
from coursekit.checks import find_exercise
from coursekit.checks.exercises.hw4 import classifier, operations, parts
from coursekit.checks.exercises.hw4.scaling import convert_to_attributes, convert_to_interval

TYPES = {
    "interval": (operations.generate_intervals, lambda p: patterns.Interval(*p)),
    "category": (operations.generate_categories, patterns.Category),
    "parts": (operations.generate_part_sets, patterns.ItemSet),
}


@pytest.mark.parametrize("kind", TYPES)
@pytest.mark.parametrize("size", [3, 5, 7])
def test_meet_and_cover_match_the_library(kind, size):
    draw, build_pattern = TYPES[kind]
    p, others = operations.generate_pattern_input(
        np.random.default_rng(size), size, draw=draw, with_missing=True
    ).values()

    def convert_to_library_pattern(pattern):
        return patterns.ANYTHING if pattern is None else build_pattern(pattern)

    meets = find_exercise(f"hw4.{kind}_meet").reference(p, others)
    assert [convert_to_library_pattern(meet) for meet in meets] == [
        convert_to_library_pattern(p) & convert_to_library_pattern(q) for q in others
    ]
    covered = find_exercise(f"hw4.{kind}_covers").reference(p, others)
    assert covered == [
        convert_to_library_pattern(p) <= convert_to_library_pattern(q) for q in others
    ]


@pytest.mark.parametrize("size", [1, 4, 7, 10])
def test_text_parts_match_the_library(size):
    text, max_words = parts.generate_text_input(np.random.default_rng(size), size).values()
    assert (
        parts.extract_text_parts(text, max_words) == patterns.Text(text, max_words=max_words).items
    )


def test_graphs_share_as_many_parts_as_in_the_library():
    rng, reference_parts, library_parts = np.random.default_rng(0), [], []
    for size in (3, 4, 6, 8, 11):
        labels, edges = parts.generate_graph_input(rng, size, cycles=size != 6).values()
        graph = nx.Graph(edges)
        graph.add_nodes_from((node, {"label": label}) for node, label in enumerate(labels))
        reference_parts.append(parts.extract_graph_parts(labels, edges))
        library_parts.append(patterns.Graph(graph).items)
    assert [len(a & b) for a in reference_parts for b in reference_parts] == [
        len(a & b) for a in library_parts for b in library_parts
    ]


class ToyPattern(patterns.Pattern):
    def __init__(self, value):
        self.value = value

    def meet(self, other):
        shared = classifier.compute_toy_meet(self.value, other.value)
        return patterns.ANYTHING if shared is None else ToyPattern(shared)

    def __eq__(self, other):
        return isinstance(other, ToyPattern) and self.value == other.value

    def __hash__(self):
        return hash(self.value)


@pytest.mark.parametrize("alpha", [0, 0.25])
def test_class_scores_match_the_library(alpha):
    rng = np.random.default_rng(0)
    rows, queries = ([classifier.generate_toy_row(rng) for _ in range(n)] for n in (30, 10))
    labels = rng.choice(list("abc"), 30).tolist()
    reference_scores = []
    for x in queries:
        hypotheses = [classifier.build_hypothesis(x, example) for example in rows]
        triples = [
            (label, size, classifier.count_covered_rows(pattern, label, rows, labels)[1])
            for (pattern, size), label in zip(hypotheses, labels, strict=True)
        ]
        reference_scores.append(list(classifier.compute_scores(triples, alpha).values()))
    types = dict.fromkeys(range(3), ToyPattern)
    model = patterns.PatternClassifier("standard", alpha=alpha, patterns=types)
    model.fit(pd.DataFrame(rows, dtype=object), labels)
    np.testing.assert_allclose(
        reference_scores, model.class_scores(pd.DataFrame(queries, dtype=object))
    )


def test_attributes_and_intervals_are_inverse():
    thresholds = list(range(6))
    for p in [(low, high) for low in thresholds for high in thresholds[low:]] + [None]:
        assert convert_to_interval(convert_to_attributes(p, thresholds)) == p
