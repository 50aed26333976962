"""A simulated student who uses pandas and SciPy. Each `# %%` line names a solution cell."""

import numpy as np
import pandas as pd


# %% nearest_rows
def nearest_rows(X, i):
    squares = pd.Series(((X - X[i]) ** 2).sum(axis=1)).drop(i)
    return squares.index[squares <= squares.min() * (1 + 1e-9) ** 2].to_numpy()


# %% training_step
def training_step(X, y, i, neighbors, seeds, seed_labels):
    from scipy.spatial.distance import cdist

    radius = cdist(X[[i]], X[neighbors]).min() * (1 + 1e-9)
    distances = cdist(X[[i]], seeds)[0]
    if not np.any(distances <= radius):
        group = np.append(neighbors, i)
        return np.average(X[group], axis=0) if len(set(y[group])) == 1 else X[i].copy()
    same_class_distance = np.min(distances[seed_labels == y[i]], initial=np.inf)
    return X[i].copy() if same_class_distance > distances.min() * (1 + 1e-9) else None


# %% train
def train(X, y, step):
    points, labels = np.empty((0, X.shape[1])), np.empty(0, dtype=int)
    for i in range(X.shape[0]):
        if (new_seed := step(X, y, i, points, labels)) is not None:
            points, labels = np.vstack([points, new_seed]), np.append(labels, y[i])
    return points, labels


# %% predict
def predict(seeds, seed_labels, X):
    from scipy.spatial.distance import cdist

    by_class = pd.DataFrame(cdist(seeds, X)).groupby(seed_labels).min()
    return by_class.le(by_class.min() * (1 + 1e-9)).idxmax()


# %% pair_auc
def pair_auc(positive, negative):
    ranks = pd.Series(np.concatenate([positive, negative])).rank()
    m = len(positive)
    return (ranks[:m].sum() - m * (m + 1) / 2) / (m * len(negative))


# %% mauc
def mauc(y, scores, auc):
    from itertools import combinations

    pair_means = []
    for a, b in combinations(sorted(set(y)), 2):
        first, second = scores[y == a], scores[y == b]
        pair_means.append((auc(first[:, a], second[:, a]) + auc(second[:, b], first[:, b])) / 2)
    return np.float32(sum(pair_means) / len(pair_means))


# %% stratified_folds
def stratified_folds(y, k):
    return (pd.Series(y).rank(method="first").astype(int) - 1) % k


# %% unstable_share
def unstable_share(predictions):
    return (pd.DataFrame(predictions).nunique() > 1).mean()
