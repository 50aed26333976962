"""A simulated student who writes loops and lists. Each `# %%` line names a solution cell."""

# %% numeric_terms
import statistics


def numeric_terms(column):
    values = [float(value) for value in column]
    divisor = 4 * statistics.stdev(values)
    table = []
    for a in values:
        table.append([((a - b) / divisor) ** 2 if divisor > 0 else 0 for b in values])
    return table


# %% categorical_terms
def categorical_terms(column, is_minority):
    def compute_probability(label, category):
        rows = [i for i in range(len(column)) if column[i] == category]
        return sum(is_minority[i] == label for i in rows) / len(rows)

    probabilities = {
        (label, c): compute_probability(label, c) for label in (True, False) for c in set(column)
    }
    return [
        [
            sum((probabilities[label, a] - probabilities[label, b]) ** 2 for label in (True, False))
            for b in column
        ]
        for a in column
    ]


# %% hvdm_matrix
def hvdm(terms, missing):
    n, d = missing.shape
    position = (missing == 0).cumsum(axis=0) - 1
    result = [[0.0] * n for _ in range(n)]
    for i in range(n):
        for j in range(i):
            total = 0
            for c in range(d):
                if missing[i, c] or missing[j, c]:
                    total += 1
                else:
                    total += terms[c][position[i, c], position[j, c]]
            result[i][j] = result[j][i] = total**0.5
    return result


# %% nearest_neighbors
def nearest_neighbors(distances, k):
    neighbor_lists = []
    for i, row in enumerate(distances):
        pairs = sorted((distance, j) for j, distance in enumerate(row) if j != i)
        neighbor_lists.append([j for _, j in pairs[:k]])
    return neighbor_lists


# %% minority_types
def minority_types(neighbors, is_minority):
    def classify_row(i):
        if not is_minority[i]:
            return "X"
        minority_neighbors = [j for j in neighbors[i] if is_minority[j]]
        if len(minority_neighbors) >= 4:
            return "S"
        if len(minority_neighbors) >= 2:
            return "B"
        if not minority_neighbors:
            return "O"
        for j in neighbors[minority_neighbors[0]]:
            if is_minority[j] and j != i:
                return "B"
        return "R"

    return [classify_row(i) for i in range(len(neighbors))]


# %% type_shares
def type_shares(types):
    counts = {"S": 0, "B": 0, "R": 0, "O": 0}
    for letter in types:
        if letter in counts:
            counts[letter] += 1
    total = sum(counts.values())
    return {letter: count / total * 100 for letter, count in counts.items()}


# %% recall_per_type
def recall_per_type(types, predicted_minority):
    outcomes = {}
    for letter, hit in zip(types, predicted_minority, strict=True):
        if letter != "X":
            outcomes.setdefault(letter, []).append(hit)
    return {letter: sum(hits) / len(hits) for letter, hits in outcomes.items()}


# %% oversampled_rows
def oversampled_rows(is_minority):
    rows = list(range(len(is_minority)))
    minority = [i for i in rows if is_minority[i]]
    majority_size = len(rows) - len(minority)
    for step in range(majority_size - len(minority)):
        rows.append(minority[step % len(minority)])
    return rows
