"""A simulated student who writes loops and lists. Each `# %%` line names a solution cell."""

from bitarray import bitarray


# %% nominal_scale
def nominal_scale(train, values):
    seen = []
    for item in train:
        if item is not None and item not in seen:
            seen.append(item)
    seen.sort()
    table = []
    for item in values:
        line = [False] * len(seen)
        if item in seen:
            line[seen.index(item)] = True
        table.append(line)
    return table


# %% interordinal_scale
def interordinal_scale(thresholds, values):
    table = []
    for number in values:
        below = [int(number <= t) for t in thresholds]
        above = [int(number >= t) for t in thresholds]
        table.append(below + above)
    return table


# %% derivation
def extent(context, attributes):
    indices = []
    for index in range(len(context)):
        if all(a in context[index] for a in attributes):
            indices.append(index)
    return indices


def intent(context, objects, n_attributes):
    remaining = set(range(n_attributes))
    for index in objects:
        remaining = remaining.intersection(context[index])
    return remaining


# %% closure_of
def closure(context, attributes, n_attributes):
    excluded = set()
    for row in context:
        if not attributes - row:
            excluded.update(a for a in range(n_attributes) if a not in row)
    return [a for a in range(n_attributes) if a not in excluded]


# %% count_with_sets
def count_with_sets(x, own, others):
    result = []
    for g in own:
        common = g.intersection(x)
        counterexamples = 0
        for other_example in others:
            if other_example.issuperset(common):
                counterexamples += 1
        result.append([len(common), counterexamples])
    return result


# %% baseline_rule
def baseline(positive, negative, min_cardinality):
    totals = [0, 0]
    for side, pairs in enumerate([positive, negative]):
        for attributes, counterexamples in pairs:
            if attributes < min_cardinality:
                continue
            totals[side] += counterexamples / len(pairs)
    return [totals[0], totals[1], totals[1] > totals[0]]


# %% to_columns
def to_columns(examples, n_attributes):
    result = [bitarray() for _ in range(n_attributes)]
    for row in examples:
        for a, bits in enumerate(result):
            bits.append(a in row)
    return result


# %% count_with_bits
def count_with_bits(x, own, columns):
    result = []
    for g in own:
        selected = [columns[a] for a in g if a in x]
        if not selected:
            result.append((0, len(columns[0])))
            continue
        mask = selected[0]
        for bits in selected[1:]:
            mask = mask & bits
        result.append((len(selected), mask.count(1)))
    return result


# %% stream_of
def stream(predict, rows, labels, n_train, update):
    train_rows, train_labels, predictions = rows[:n_train], labels[:n_train], []
    for row, label in zip(rows[n_train:], labels[n_train:], strict=True):
        predictions.append(predict(train_rows, train_labels, row))
        if update:
            train_rows.append(row)
            train_labels.append(label)
    return predictions
