"""A simulated student who prefers libraries. Each `# %%` line names a solution cell."""

import re
from itertools import combinations

import numpy as np
import pandas as pd


# %% intervals
def interval_meet(p, q):
    return p and q and (np.minimum(p, q)[0], np.maximum(p, q)[1])


def interval_covers(p, q):
    return True if p is None else q is not None and min(q[0] - p[0], p[1] - q[1]) >= 0


# %% categories
def category_meet(p, q):
    return p if len({p, q}) == 1 else None


def category_covers(p, q):
    return category_meet(p, q) == p


# %% parts
def parts_meet(p, q):
    return frozenset(p or []).intersection(q or []) or None


def parts_covers(p, q):
    return parts_meet(p, q) == p


# %% text_parts
def text_parts(text, max_words):
    words = [word.casefold() for word in re.split("[^A-Za-z]+", text) if word]
    spans = combinations(range(len(words) + 1), 2)
    return sorted({" ".join(words[a:b]) for a, b in spans if b - a <= max_words})


# %% graph_parts
def graph_parts(labels, edges):
    adjacency = np.zeros((len(labels),) * 2, dtype=bool)
    for edge in edges:
        adjacency[edge] = adjacency[edge[::-1]] = True
    letters = np.array(list(labels))
    names = {*labels, *("-".join(np.sort(letters[list(edge)])) for edge in edges)}
    for path in np.argwhere(adjacency[:, :, None] & adjacency[None, :, :]):
        if path[0] != path[2]:
            names.add(min("-".join(letters[path]), "-".join(letters[path[::-1]])))
            if adjacency[path[0], path[2]]:
                names.add(f"ring {'-'.join(np.sort(letters[path]))}")
    return names


# %% hypothesis_of
def hypothesis(x, example, meets):
    shared = tuple(meet(x[j], example[j]) for j, meet in enumerate(meets))
    return shared, np.count_nonzero([value is not None for value in shared])


# %% count_rows
def count(pattern, label, rows, labels, covers):
    is_covered = np.array(
        [all(f(pattern[j], row[j]) for j, f in enumerate(covers)) for row in rows]
    )
    is_same_class = np.array(labels) == label
    return np.array([(is_covered & is_same_class).sum(), (is_covered & ~is_same_class).sum()])


# %% class_scores
def class_scores(hypotheses, alpha):
    label, size, counterexamples = map(np.array, zip(*hypotheses, strict=True))
    others = (label[:, None] != label).sum(axis=1)
    votes = pd.Series((size > 0) & (counterexamples <= alpha * others), dtype=np.float32)
    return votes.groupby(label).mean()


# %% to_attributes
def to_attributes(p, thresholds):
    def scale_value(v):
        return {("<=", t) for t in thresholds if v <= t} | {(">=", t) for t in thresholds if v >= t}

    return frozenset() if p is None else scale_value(p[0]) & scale_value(p[1])


# %% to_interval
def to_interval(attributes):
    if len(attributes) == 0:
        return None
    boxes = np.array([(t, np.inf) if sign == ">=" else (-np.inf, t) for sign, t in attributes])
    return np.array([boxes[:, 0].max(), boxes[:, 1].min()])
