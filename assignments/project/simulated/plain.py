"""A simulated student who writes short, plain code. Each `# %%` line names a solution cell."""

import numpy as np
import pandas as pd


# %% baseline_class
class Baseline:
    def fit(self, X, y):
        rows = [set(np.flatnonzero(row)) for row in X]
        self.pos = [rows[i] for i in np.flatnonzero(y)]
        self.neg = [rows[i] for i in np.flatnonzero(~y)]

    def score_class(self, x, own, others):
        total = 0
        for g in own:
            h = x & g
            if h:
                total += sum(h <= other for other in others)
        return total / len(own)

    def predict(self, X):
        rows = [set(np.flatnonzero(row)) for row in X]
        return [
            self.score_class(x, self.pos, self.neg) < self.score_class(x, self.neg, self.pos)
            for x in rows
        ]


# %% fast_class
class FastBaseline:
    def fit(self, X, y):
        from bitarray import bitarray

        self.rows = [[set(np.flatnonzero(row).tolist()) for row in X[y == c]] for c in (0, 1)]
        self.bits = [[bitarray(column.tolist()) for column in X[y == c].T] for c in (0, 1)]

    def score_class(self, x, c):
        total = 0
        columns = self.bits[1 - c]
        for g in self.rows[c]:
            h = x & g
            if h:
                mask = columns[h.pop()].copy()
                for m in h:
                    mask &= columns[m]
                total += mask.count()
        return total / len(self.rows[c])

    def predict(self, X):
        rows = [set(np.flatnonzero(row).tolist()) for row in X]
        return [self.score_class(x, 1) < self.score_class(x, 0) for x in rows]


# %% better_class
class BetterClassifier:
    def fit(self, X, y):
        self.X, self.y = X, y

    def predict(self, X):
        result = []
        for x in X:
            H = self.X & x
            covers = H.astype(float) @ (~self.X).T.astype(float) == 0
            is_same_class = self.y[:, None] == self.y
            votes = ((covers & ~is_same_class).sum(axis=1) == 0) & H.any(axis=1)
            result.append(votes[self.y].mean() > votes[~self.y].mean())
        return result


# %% pattern_class
class PatternLazy:
    def fit(self, X, y):
        self.X, self.y = X, y

    def predict(self, X):
        n = len(self.y)
        is_same_class = self.y[:, None] == self.y
        train = {name: self.X[name].to_numpy() for name in X.columns}
        result = []
        for _, x in X.iterrows():
            covers = np.ones((n, n), dtype=bool)
            for name, v in train.items():
                if pd.isna(x[name]):
                    continue
                if X[name].dtype == "category":
                    equal = v == x[name]
                    covers &= ~equal[:, None] | equal
                else:
                    low, high = np.minimum(v, x[name]), np.maximum(v, x[name])
                    covers &= np.isnan(v)[:, None] | ((low[:, None] <= v) & (v <= high[:, None]))
            votes = (covers & ~is_same_class).sum(axis=1) == 0
            result.append(votes[self.y].mean() > votes[~self.y].mean())
        return result
