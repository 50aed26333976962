"""A simulated student who prefers arrays and float32. Each `# %%` line names a solution cell."""

import numpy as np
import pandas as pd
from bitarray import bitarray


# %% nominal_scale
def nominal_scale(train, values):
    categories = pd.Series(train).dropna().sort_values().unique()
    return pd.get_dummies(pd.Series(values)).reindex(columns=categories, fill_value=False)


# %% interordinal_scale
def interordinal_scale(thresholds, values):
    differences = np.subtract.outer(values, thresholds)
    return np.concatenate([differences, -differences], axis=1) <= 0


# %% derivation
def extent(context, attributes):
    return np.flatnonzero([not (attributes - row) for row in context])


def intent(context, objects, n_attributes):
    table = np.array([np.isin(np.arange(n_attributes), list(row)) for row in context])
    return frozenset(np.flatnonzero(table[sorted(objects)].all(axis=0)))


# %% closure_of
def closure(context, attributes, n_attributes):
    return set(range(n_attributes)).intersection(*filter(attributes.issubset, context))


# %% count_with_sets
def count_with_sets(x, own, others):
    def build_matrix(rows):
        return np.array([[a in row for a in x] for row in rows], dtype=np.float32)

    shared = build_matrix(own)
    lacking = shared @ (1 - build_matrix(others)).T
    return np.column_stack([shared.sum(axis=1), (lacking == 0).sum(axis=1)]).astype(int)


# %% baseline_rule
def baseline(positive, negative, min_cardinality):
    tables = (np.array(side, dtype=np.float32) for side in (positive, negative))
    positive_score, negative_score = (
        np.mean(t[:, 1] * (t[:, 0] >= min_cardinality)) for t in tables
    )
    return positive_score, negative_score, np.less(positive_score, negative_score)


# %% to_columns
def to_columns(examples, n_attributes):
    table = np.zeros((n_attributes, len(examples)), dtype=bool)
    for g, row in enumerate(examples):
        table[list(row), g] = True
    return tuple(bitarray(line.tolist()) for line in table)


# %% count_with_bits
def count_with_bits(x, own, columns):
    complements = {a: ~columns[a] for a in x}
    empty_mask = columns[0] ^ columns[0]
    pair_by_key = {}
    for key in {frozenset(x & g) for g in own}:
        excluded = empty_mask
        for a in key:
            excluded = excluded | complements[a]
        pair_by_key[key] = len(key), excluded.count(0)
    return [pair_by_key[frozenset(x & g)] for g in own]


# %% stream_of
def stream(predict, rows, labels, n_train, update):
    positions = np.arange(n_train, len(rows))
    ends = positions if update else np.full_like(positions, n_train)
    return [predict(rows[:e], labels[:e], rows[i]) for i, e in zip(positions, ends, strict=True)]
