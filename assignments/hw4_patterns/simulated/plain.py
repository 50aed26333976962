"""A simulated student who writes short, plain code. Each `# %%` line names a solution cell."""

import re
from itertools import combinations

import numpy as np


# %% intervals
def interval_meet(p, q):
    if p is None or q is None:
        return None
    return min(p[0], q[0]), max(p[1], q[1])


def interval_covers(p, q):
    if p is None:
        return True
    if q is None:
        return False
    return p[0] <= q[0] and q[1] <= p[1]


# %% categories
def category_meet(p, q):
    return p if p == q else None


def category_covers(p, q):
    return p is None or p == q


# %% parts
def parts_meet(p, q):
    if p is None or q is None:
        return None
    return (p & q) or None


def parts_covers(p, q):
    if p is None:
        return True
    return q is not None and p <= q


# %% text_parts
def text_parts(text, max_words):
    words = re.findall("[a-z]+", text.lower())
    parts = set()
    for size in range(1, max_words + 1):
        for start in range(len(words) - size + 1):
            parts.add(" ".join(words[start : start + size]))
    return parts


# %% graph_parts
def graph_parts(labels, edges):
    parts = set(labels)
    adjacent = [set() for _ in labels]
    for a, b in edges:
        adjacent[a].add(b)
        adjacent[b].add(a)
        parts.add("-".join(sorted(labels[a] + labels[b])))
    for middle, ends in enumerate(adjacent):
        for a, b in combinations(ends, 2):
            first, last = sorted(labels[a] + labels[b])
            parts.add(f"{first}-{labels[middle]}-{last}")
            if b in adjacent[a]:
                parts.add("ring " + "-".join(sorted(first + labels[middle] + last)))
    return parts


# %% hypothesis_of
def hypothesis(x, example, meets):
    pattern = [meets[c](x[c], example[c]) for c in range(len(x))]
    return pattern, sum(p is not None for p in pattern)


# %% count_rows
def count(pattern, label, rows, labels, covers):
    support = counterexamples = 0
    for i, row in enumerate(rows):
        if all(covers[c](pattern[c], row[c]) for c in range(len(row))):
            if labels[i] == label:
                support += 1
            else:
                counterexamples += 1
    return support, counterexamples


# %% class_scores
def class_scores(hypotheses, alpha):
    scores = {}
    for label in {h[0] for h in hypotheses}:
        class_hypotheses = [h for h in hypotheses if h[0] == label]
        m = len(hypotheses) - len(class_hypotheses)
        votes = sum(
            size >= 1 and counterexamples <= alpha * m
            for _, size, counterexamples in class_hypotheses
        )
        scores[label] = votes / len(class_hypotheses)
    return scores


# %% to_attributes
def to_attributes(p, thresholds):
    if p is None:
        return set()
    low, high = p
    return {("<=", t) for t in thresholds if high <= t} | {
        (">=", t) for t in thresholds if low >= t
    }


# %% to_interval
def to_interval(attributes):
    if not attributes:
        return None
    low = max((t for sign, t in attributes if sign == ">="), default=-np.inf)
    high = min((t for sign, t in attributes if sign == "<="), default=np.inf)
    return low, high
