"""Unoptimised reference implementations of the definitions."""

from fractions import Fraction
from functools import reduce
from operator import and_

import numpy as np

RULES = ("generators", "standard", "standard-support", "ratio-support")


def convert_to_sets(matrix):
    return [set(np.flatnonzero(row)) for row in matrix]


def count_sets(query, examples, labels, batches=None):
    """(support, counterexamples, cardinality) of each hypothesis."""
    counts = []
    for batch in [[row] for row in range(len(examples))] if batches is None else batches:
        hypothesis = reduce(and_, [examples[row] for row in batch], query)
        is_own_class = [
            labels[i] == labels[batch[0]]
            for i, example in enumerate(examples)
            if hypothesis <= example
        ]
        counts.append((sum(is_own_class), len(is_own_class) - sum(is_own_class), len(hypothesis)))
    return counts


def count_patterns(query, examples, labels, batches=None):
    """The same for rows of patterns."""
    counts = []
    for batch in [[row] for row in range(len(examples))] if batches is None else batches:
        meet = [
            reduce(and_, cells)
            for cells in zip(query, *(examples[row] for row in batch), strict=True)
        ]
        is_own_class = [
            label == labels[batch[0]]
            for label, example in zip(labels, examples, strict=True)
            if all(pattern <= value for pattern, value in zip(meet, example, strict=True))
        ]
        counts.append(
            (
                sum(is_own_class),
                len(is_own_class) - sum(is_own_class),
                sum(not pattern.is_anything for pattern in meet),
            )
        )
    return counts


def compute_scores(counts, labels, rule, alpha, min_cardinality=1):
    """Each class's score, in exact fractions."""
    alpha, result = Fraction(str(alpha or 0)), []
    for label in sorted(set(labels)):
        n = list(labels).count(label)
        m = len(labels) - n
        pairs = zip(counts, labels, strict=True)
        voting_counts = [
            (int(support), int(counterexample_count))
            for (support, counterexample_count, cardinality), is_own_class in pairs
            if is_own_class == label and cardinality >= min_cardinality
        ]
        if rule == "generators":
            result.append(
                Fraction(sum(counterexample_count for _, counterexample_count in voting_counts), n)
            )
        elif rule == "standard":
            result.append(
                Fraction(
                    sum(
                        counterexample_count <= alpha * m
                        for _, counterexample_count in voting_counts
                    ),
                    n,
                )
            )
        elif rule == "standard-support":
            result.append(
                Fraction(
                    sum(
                        support
                        for support, counterexample_count in voting_counts
                        if counterexample_count <= alpha * m
                    ),
                    n * n,
                )
            )
        else:
            accepted = [
                (support, counterexample_count)
                for support, counterexample_count in voting_counts
                if Fraction(support, n) >= alpha * Fraction(counterexample_count, m)
            ]
            counterexamples = sum(
                counterexample_count for _, counterexample_count in accepted
            ) + Fraction(1, 10**6)
            result.append(
                Fraction(sum(support for support, _ in accepted), n) / (counterexamples / m)
            )
    return result


def select_winner(class_scores, rule):
    return class_scores.index((min if rule == "generators" else max)(class_scores))


def stack_counts(counts):
    """A model's counts as queries by hypotheses by three."""
    return np.stack(counts, axis=-1)


def get_batches(model):
    """The random batches that a model drew, as indices of training rows."""
    voter = model._voter
    return voter.original_indices[voter.batches].tolist()
