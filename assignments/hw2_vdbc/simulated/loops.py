"""A simulated student who writes loops and lists. Each `# %%` line names a solution cell."""

# %% nearest_rows
import math


def nearest_rows(X, i):
    table = X.tolist()
    distance_by_row = {j: math.dist(table[i], row) for j, row in enumerate(table) if j != i}
    limit = min(distance_by_row.values()) * (1 + 1e-9)
    return [j for j in sorted(distance_by_row) if distance_by_row[j] <= limit]


# %% training_step
def training_step(X, y, i, neighbors, seeds, seed_labels):
    from math import dist, inf

    point_i = list(X[i])
    distances = [dist(point_i, seed) for seed in seeds.tolist()]
    best = min(distances, default=inf)
    if best <= dist(point_i, X[neighbors[0]]) * (1 + 1e-9):
        for distance, label in zip(distances, seed_labels, strict=True):
            if label == y[i] and distance <= best * (1 + 1e-9):
                return None
        return point_i
    total = point_i
    for j in neighbors:
        if y[j] != y[i]:
            return point_i
        total = [a + b for a, b in zip(total, X[j], strict=True)]
    return [value / (len(neighbors) + 1) for value in total]


# %% train
def train(X, y, step):
    seed_pairs = []
    for i, label in enumerate(y):
        new_seed = step(
            X,
            y,
            i,
            [point for point, _ in seed_pairs],
            [seed_label for _, seed_label in seed_pairs],
        )
        if new_seed is None:
            continue
        seed_pairs.append((list(new_seed), int(label)))
    return [point for point, _ in seed_pairs], [seed_label for _, seed_label in seed_pairs]


# %% predict
def predict(seeds, seed_labels, X):
    from math import dist

    predicted = []
    for row in X.tolist():
        distances = [dist(row, seed) for seed in seeds.tolist()]
        ranked = sorted(zip(distances, seed_labels, strict=True))
        predicted.append(
            min(label for distance, label in ranked if distance <= ranked[0][0] * (1 + 1e-9))
        )
    return predicted


# %% pair_auc
def pair_auc(positive, negative):
    points, others = 0, negative.tolist()
    for score in positive.tolist():
        for other in others:
            if score > other:
                points += 2
            elif score == other:
                points += 1
    return points / (2 * len(positive) * len(negative))


# %% mauc
def mauc(y, scores, auc):
    rows_by_class = {}
    for row, label in enumerate(y):
        rows_by_class.setdefault(int(label), []).append(row)
    total = 0
    for a, class_rows in rows_by_class.items():
        for b, others in rows_by_class.items():
            if a != b:
                total += auc(scores[class_rows, a], scores[others, a])
    return total / (len(rows_by_class) * (len(rows_by_class) - 1))


# %% stratified_folds
def stratified_folds(y, k):
    folds, next_fold = [None] * len(y), 0
    for label in sorted(set(y)):
        for row in range(len(y)):
            if y[row] == label:
                folds[row] = next_fold
                next_fold = (next_fold + 1) % k
    return folds


# %% unstable_share
def unstable_share(predictions):
    columns = list(zip(*predictions, strict=True))
    return sum(len(set(column)) > 1 for column in columns) / len(columns)
