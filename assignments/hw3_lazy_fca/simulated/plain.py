"""A simulated student who writes short, plain code. Each `# %%` line names a solution cell."""

import numpy as np
from bitarray import bitarray


# %% nominal_scale
def nominal_scale(train, values):
    categories = sorted({value for value in train if value is not None})
    return [[value == category for category in categories] for value in values]


# %% interordinal_scale
def interordinal_scale(thresholds, values):
    return np.hstack([values[:, None] <= thresholds, values[:, None] >= thresholds])


# %% derivation
def extent(context, attributes):
    return set(filter(lambda g: context[g].issuperset(attributes), range(len(context))))


def intent(context, objects, n_attributes):
    return set(range(n_attributes)).intersection(*(context[g] for g in objects))


# %% closure_of
def closure(context, attributes, n_attributes):
    result = set(range(n_attributes))
    for description in context:
        if attributes <= description:
            result &= description
    return result


# %% count_with_sets
def count_with_sets(x, own, others):
    pairs = []
    for g in own:
        h = x & g
        pairs.append((len(h), sum(h <= other for other in others)))
    return pairs


# %% baseline_rule
def baseline(positive, negative, min_cardinality):
    plus, minus = (
        sum(pair[1] * (pair[0] >= min_cardinality) for pair in side) / len(side)
        for side in (positive, negative)
    )
    return plus, minus, plus < minus


# %% to_columns
def to_columns(examples, n_attributes):
    return [bitarray([m in example for example in examples]) for m in range(n_attributes)]


# %% count_with_bits
def count_with_bits(x, own, columns):
    pairs = []
    for g in own:
        h = x & g
        mask = bitarray("1") * len(columns[0])
        for m in h:
            mask &= columns[m]
        pairs.append((len(h), mask.count()))
    return pairs


# %% stream_of
def stream(predict, rows, labels, n_train, update):
    predictions = []
    for i in range(n_train, len(rows)):
        end = i if update else n_train
        predictions.append(predict(rows[:end], labels[:end], rows[i]))
    return predictions
