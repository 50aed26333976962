"""A simulated student who prefers pandas and float32. Each `# %%` line names a solution cell."""

import numpy as np
import pandas as pd


# %% precision_recall
def precision_recall(actual, predicted):
    frame = pd.DataFrame({"rare": actual, "flagged": predicted})
    shares = [frame.rare[frame.flagged].mean(), frame.flagged[frame.rare].mean()]
    return np.nan_to_num(shares).astype(np.float32)


# %% macro_f1
def macro_f1(actual, predicted):
    table = pd.crosstab(actual, predicted)
    labels = table.index.union(table.columns)
    table = table.reindex(index=labels, columns=labels, fill_value=0).to_numpy()
    return (2 * table.diagonal() / (table + table.T).sum(axis=0)).mean()


# %% average_precision
def average_precision(actual, scores):
    totals = pd.Series(actual).groupby(-scores).agg(["sum", "size"])
    precision = totals["sum"].cumsum() / totals["size"].cumsum()
    return np.average(precision, weights=totals["sum"])


# %% best_threshold
def best_threshold(actual, scores, miss_cost):
    savings = pd.Series(np.where(actual, miss_cost, -1)).groupby(scores).sum()
    return savings.sort_index(ascending=False).cumsum().idxmax()


# %% smote
def smote(rare, rows, ranks, steps):
    squared = np.square(rare[:, np.newaxis] - rare).sum(axis=-1)
    targets = squared.argsort()[:, 1:][rows, ranks]
    weights = steps.reshape(-1, 1)
    return pd.DataFrame((1 - weights) * rare[rows] + weights * rare[targets], dtype=np.float32)


# %% corrected
def corrected(probabilities, training_share, true_share):
    from scipy.special import expit, logit

    return pd.Series(expit(logit(probabilities) + logit(true_share) - logit(training_share)))


# %% out_of_fold
def out_of_fold(X, is_rare, folds, resample, score):
    parts = [
        pd.Series(score(*resample(np.delete(X, rows, 0), np.delete(is_rare, rows)), X[rows]), rows)
        for rows in pd.Series(folds).groupby(folds).indices.values()
    ]
    return pd.concat(parts).sort_index()


# %% difference_interval
def difference_interval(first, second, fold_count):
    gains = pd.Series(first).sub(second)
    error = np.hypot(gains.sem(), gains.std() / np.sqrt(fold_count - 1))
    return [gains.mean() + sign * 2 * error for sign in (-1, 1)]
