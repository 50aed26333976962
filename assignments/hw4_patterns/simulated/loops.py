"""A simulated student who writes loops and lists. Each `# %%` line names a solution cell."""

import numpy as np


# %% intervals
def interval_meet(p, q):
    if None in (p, q):
        return None
    bounds = sorted([*p, *q])
    return [bounds[0], bounds[-1]]


def interval_covers(p, q):
    if p is None:
        return True
    if q is None:
        return False
    return all(p[0] <= end <= p[1] for end in q)


# %% categories
def category_meet(p, q):
    if p != q:
        return None
    return q


def category_covers(p, q):
    return p in (None, q)


# %% parts
def parts_meet(p, q):
    shared = set()
    for part in p or ():
        if part in (q or ()):
            shared.add(part)
    return shared if len(shared) > 0 else None


def parts_covers(p, q):
    return all(part in (q or ()) for part in p or ())


# %% text_parts
def text_parts(text, max_words):
    words = "".join(c.lower() if c.isalpha() else " " for c in text).split()
    collected = set()
    for start in range(len(words)):
        phrase = []
        for word in words[start : start + max_words]:
            phrase.append(word)
            collected.add(" ".join(phrase))
    return collected


# %% graph_parts
def graph_parts(labels, edges):
    directed_edges = edges + [(b, a) for a, b in edges]
    collected = list(labels)
    for a, b in directed_edges:
        if labels[a] <= labels[b]:
            collected.append(labels[a] + "-" + labels[b])
        for start, c in directed_edges:
            if start != b or c == a or labels[a] > labels[c]:
                continue
            name = labels[a] + "-" + labels[b] + "-" + labels[c]
            collected.append(name)
            if (a, c) in directed_edges and labels[a] <= labels[b] <= labels[c]:
                collected.append("ring " + name)
    return set(collected)


# %% hypothesis_of
def hypothesis(x, example, meets):
    result = []
    for j in range(len(meets)):
        result.append(meets[j](x[j], example[j]))
    return [result, len(result) - result.count(None)]


# %% count_rows
def count(pattern, label, rows, labels, covers):
    support = counterexample_count = 0
    for i, row in enumerate(rows):
        for j in range(len(row)):
            if not covers[j](pattern[j], row[j]):
                break
        else:
            support += labels[i] == label
            counterexample_count += labels[i] != label
    return [support, counterexample_count]


# %% class_scores
def class_scores(hypotheses, alpha):
    sizes = {}
    for triple in hypotheses:
        sizes[triple[0]] = sizes.get(triple[0], 0) + 1
    result = dict.fromkeys(sizes, 0)
    for label, cardinality, counterexamples in hypotheses:
        if cardinality > 0 and counterexamples / (len(hypotheses) - sizes[label]) <= alpha:
            result[label] += 1 / sizes[label]
    return result


# %% to_attributes
def to_attributes(p, thresholds):
    collected = set()
    for t in thresholds if p else []:
        if max(p) <= t:
            collected.add(("<=", t))
        if min(p) >= t:
            collected.add((">=", t))
    return collected


# %% to_interval
def to_interval(attributes):
    bounds = [-np.inf, np.inf]
    for sign, t in attributes:
        if sign == ">=" and t > bounds[0]:
            bounds[0] = t
        if sign == "<=" and t < bounds[1]:
            bounds[1] = t
    return bounds if attributes else None
