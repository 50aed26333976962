"""A simulated student who uses bitarray columns, and votes with whole intersections and meets."""

import numpy as np
import pandas as pd


# %% baseline_class
class Baseline:
    def fit(self, X, y):
        self.groups = [X[~y], X[y]]

    def predict(self, X):
        return [self.score_class(x, 1) < self.score_class(x, 0) for x in X]

    def score_class(self, x, label):
        other = self.groups[1 - label]
        counts = [other[:, h].all(axis=1).sum() for h in self.groups[label] & x if h.any()]
        return sum(counts) / len(self.groups[label])


# %% fast_class
class FastBaseline:
    def fit(self, X, y):
        from bitarray import bitarray

        self.groups = [X[~y], X[y]]
        self.full_masks = [~bitarray(len(g)) for g in self.groups]
        self.columns = [[bitarray(column.tolist()) for column in g.T] for g in self.groups]

    def predict(self, X):
        return pd.Series([self.score_class(x, 1) < self.score_class(x, 0) for x in X])

    def score_class(self, x, label):
        columns = [self.columns[1 - label][a] for a in np.flatnonzero(x)]
        total = 0
        for hypothesis in self.groups[label][:, x].tolist():
            if any(hypothesis):
                rows = self.full_masks[1 - label].copy()
                for column, is_required in zip(columns, hypothesis, strict=True):
                    if is_required:
                        rows &= column
                total += rows.count()
        return total / len(self.groups[label])


# %% better_class
class BetterClassifier:
    def fit(self, X, y):
        self.X, self.y = X, y

    def predict(self, X):
        same_class = self.y[:, None] == self.y
        labels = []
        for x in X:
            has_attribute = self.X[:, x].astype(float)
            covers = has_attribute @ (1 - has_attribute).T == 0
            support = covers.sum(axis=1) * ~(covers & ~same_class).any(axis=1)
            best = [support[self.y == c].mean() / np.sum(self.y == c) for c in (False, True)]
            labels.append(int(best[1] > best[0]))
        return labels


# %% pattern_class
class PatternLazy:
    def fit(self, X, y):
        self.numeric = list(X.select_dtypes("number"))
        self.numbers = X[self.numeric].to_numpy()
        self.categories = X.drop(columns=self.numeric).to_numpy()
        self.y = y

    def predict(self, X):
        queries = zip(
            X[self.numeric].to_numpy(), X.drop(columns=self.numeric).to_numpy(), strict=True
        )
        return [self.predict_row(*query) for query in queries]

    def predict_row(self, numbers, categories):
        covers = np.ones((len(self.y), len(self.y)), bool)
        for offsets in (self.numbers - numbers).T:
            between = (np.outer(offsets, offsets) >= 0) & (abs(offsets) <= abs(offsets)[:, None])
            covers &= between | np.isnan(offsets)[:, None]
        for equal in (self.categories == categories).T:
            covers[np.ix_(equal, ~equal)] = False
        refuted = (covers & (self.y[:, None] != self.y)).any(axis=1)
        return refuted[self.y].mean() < refuted[~self.y].mean()
