"""A simulated student who writes loops and lists. Each `# %%` line names a solution cell."""


# %% precision_recall
def precision_recall(actual, predicted):
    pairs = list(zip(actual.tolist(), predicted.tolist(), strict=True))
    tp, fn, fp = pairs.count((True, True)), pairs.count((True, False)), pairs.count((False, True))
    if tp + fp == 0:
        return 0.0, 0.0
    return tp / (tp + fp), tp / (tp + fn)


# %% macro_f1
def macro_f1(actual, predicted):
    hits, errors = {}, {}
    for truth, guess in zip(actual, predicted, strict=True):
        if truth == guess:
            hits[truth] = hits.get(truth, 0) + 2
        else:
            errors[truth] = errors.get(truth, 0) + 1
            errors[guess] = errors.get(guess, 0) + 1
    total = sum(hits[label] / (hits[label] + errors.get(label, 0)) for label in hits)
    return total / len(hits | errors)


# %% average_precision
def average_precision(actual, scores):
    total = count = 0
    for i in range(len(scores)):
        if actual[i]:
            flagged = [actual[j] for j in range(len(scores)) if scores[j] >= scores[i]]
            total += sum(flagged) / len(flagged)
            count += 1
    return total / count


# %% best_threshold
def best_threshold(actual, scores, miss_cost):
    changes = {}
    for is_rare, value in zip(actual, scores, strict=True):
        changes[value] = changes.get(value, 0) + (-miss_cost if is_rare else 1)
    best, lowest, cost = None, float("inf"), 0
    for value in sorted(changes, reverse=True):
        cost += changes[value]
        if cost < lowest:
            best, lowest = value, cost
    return best


# %% smote
import math  # noqa: E402


def smote(rare, rows, ranks, steps):
    points, result = rare.tolist(), []
    for i in range(len(rows)):
        start = points[rows[i]]
        end = sorted((math.dist(start, point), point) for point in points)[ranks[i] + 1][1]
        result.append([a + (b - a) * steps[i] for a, b in zip(start, end, strict=True)])
    return result


# %% corrected
def corrected(probabilities, training_share, true_share):
    def to_odds(p):
        return p / (1 - p)

    factor = to_odds(true_share) / to_odds(training_share)
    return [1.0 if p == 1 else 1 - 1 / (1 + factor * to_odds(p)) for p in probabilities]


# %% out_of_fold
def out_of_fold(X, is_rare, folds, resample, score):
    by_row = {}
    for fold in range(max(folds) + 1):
        test = [i for i in range(len(folds)) if folds[i] == fold]
        train = [i for i in range(len(folds)) if folds[i] != fold]
        values = score(*resample(X[train], is_rare[train]), X[test])
        by_row.update(zip(test, values, strict=True))
    return [by_row[i] for i in range(len(folds))]


# %% difference_interval
import statistics  # noqa: E402


def difference_interval(first, second, fold_count):
    d = [float(a - b) for a, b in zip(first, second, strict=True)]
    half_width = 2 * statistics.stdev(d) * (1 / len(d) + 1 / (fold_count - 1)) ** 0.5
    return statistics.mean(d) - half_width, statistics.mean(d) + half_width
