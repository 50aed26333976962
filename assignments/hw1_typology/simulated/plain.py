"""A simulated student who writes short, plain code. Each `# %%` line names a solution cell."""

import numpy as np


# %% numeric_terms
def numeric_terms(column):
    sd = np.std(column, ddof=1)
    if sd == 0:
        return np.zeros((len(column), len(column)))
    return ((column[:, None] - column[None, :]) / (4 * sd)) ** 2


# %% categorical_terms
def categorical_terms(column, is_minority):
    share = {value: is_minority[column == value].mean() for value in set(column)}
    p = np.array([share[value] for value in column])
    return 2 * (p[:, None] - p[None, :]) ** 2


# %% hvdm_matrix
def hvdm(terms, missing):
    n, d = missing.shape
    total = np.zeros((n, n))
    for c in range(d):
        full = np.ones((n, n))
        known = np.where(~missing[:, c])[0]
        full[np.ix_(known, known)] = terms[c]
        total += full
    np.fill_diagonal(total, 0)
    return np.sqrt(total)


# %% nearest_neighbors
def nearest_neighbors(distances, k):
    result = []
    for i, row in enumerate(distances):
        order = np.argsort(row, kind="stable")
        result.append(order[order != i][:k])
    return np.array(result)


# %% minority_types
def minority_types(neighbors, is_minority):
    types = []
    for i in range(len(neighbors)):
        minority_neighbors = [j for j in neighbors[i] if is_minority[j]]
        if not is_minority[i]:
            types.append("X")
        elif len(minority_neighbors) >= 4:
            types.append("S")
        elif len(minority_neighbors) >= 2:
            types.append("B")
        elif len(minority_neighbors) == 1:
            others = [j for j in neighbors[minority_neighbors[0]] if is_minority[j] and j != i]
            types.append("B" if others else "R")
        else:
            types.append("O")
    return types


# %% type_shares
def type_shares(types):
    total = np.sum(types != "X")
    return {letter: 100 * np.sum(types == letter) / total for letter in "SBRO"}


# %% recall_per_type
def recall_per_type(types, predicted_minority):
    return {t: predicted_minority[types == t].mean() for t in "SBRO" if t in types}


# %% oversampled_rows
def oversampled_rows(is_minority):
    minority = np.where(is_minority)[0]
    extra_count = len(is_minority) - 2 * len(minority)
    return list(range(len(is_minority))) + [minority[i % len(minority)] for i in range(extra_count)]
