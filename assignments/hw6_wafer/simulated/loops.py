"""A simulated student who writes loops and lists. Each `# %%` line names a solution cell."""

# %% failure_radii
import math


def failure_radii(wafer):
    centre = (len(wafer) // 2, len(wafer[0]) // 2)
    radii = []
    for i, row in enumerate(wafer):
        for j, die in enumerate(row):
            if die == 2:
                radii.append(math.dist((i, j), centre))
    return radii


# %% radial_profile
def radial_profile(radii):
    from scipy.interpolate import make_interp_spline

    counts = [0] * 10
    low, high = min(radii, default=0), max(radii, default=0)
    for radius in radii:
        counts[5 if low == high else min(9, int(10 * (radius - low) / (high - low)))] += 1
    values = make_interp_spline(range(10), counts, k=3)([9 * i / 19 for i in range(20)])
    return [value / i for i, value in enumerate(values, start=1)]


# %% distance_features
def distance_features(profile):
    values = list(profile)
    mean = sum(values) / 20
    sd = (sum((value - mean) ** 2 for value in values) / 20) ** 0.5
    high, low = max(values), min(values)
    return [*values, mean, sd, high, low, values.index(high), values.index(low)]


# %% density_features
def density_features(wafer):
    def get_band_index(index, length):
        return max(k for k in range(6) if k * length // 6 <= index)

    rows = [get_band_index(i, len(wafer)) for i in range(len(wafer))]
    columns = [get_band_index(j, len(wafer[0])) for j in range(len(wafer[0]))]
    cells = {}
    for i, row in zip(rows, wafer.tolist(), strict=True):
        for j, die in zip(columns, row, strict=True):
            for key in [(i, j), (i, "all"), ("all", j)]:
                cells.setdefault(key, []).append(die)
    keys = [(i, j) for i in range(1, 5) for j in range(1, 5)]
    keys += [(0, "all"), ("all", 5), (5, "all"), ("all", 0)]
    return [cells[key].count(2) / len(cells[key]) for key in keys]


# %% largest_region
def largest_region(wafer):
    failed = [(i, j) for i, row in enumerate(wafer.tolist()) for j, d in enumerate(row) if d == 2]
    unvisited, best = set(failed), set()
    for start in failed:
        component, stack = set(), [start]
        while stack:
            i, j = stack.pop()
            if (i, j) in unvisited:
                unvisited.remove((i, j))
                component.add((i, j))
                stack += [(i - 1, j), (i + 1, j), (i, j - 1), (i, j + 1)]
        if len(component) > len(best):
            best = component
    return [[(i, j) in best for j in range(len(wafer[0]))] for i in range(len(wafer))]


# %% geometry_features
def geometry_features(region):
    from skimage import measure

    diagonal = (len(region) ** 2 + len(region[0]) ** 2) ** 0.5
    divisors = {
        "area": len(region) * len(region[0]),
        "perimeter": diagonal,
        "axis_major_length": diagonal,
        "axis_minor_length": diagonal,
        "eccentricity": 1,
        "solidity": 1,
    }
    for properties in measure.regionprops(measure.label(region)):
        return [properties[name] / divisor for name, divisor in divisors.items()]
    return [0] * 6


# %% with_and_without
def with_and_without(base, extra, labels, is_test, classify):
    import numpy as np
    from sklearn.preprocessing import StandardScaler

    def compute_accuracy(X, train, test):
        scaler = StandardScaler().fit(X[train])
        predicted = classify(scaler.transform(X[train]), labels[train], scaler.transform(X[test]))
        return sum(predicted == labels[test]) / len(test)

    result = []
    for split in is_test:
        train = [row for row, tested in enumerate(split) if not tested]
        test = [row for row, tested in enumerate(split) if tested]
        result.append(
            [compute_accuracy(base, train, test), compute_accuracy(np.c_[base, extra], train, test)]
        )
    return result


# %% edge_loc_score
def edge_loc_score(wafer):
    """Sum the position vectors of the failures near the edge. Those of a ring cancel."""
    rows, columns = wafer.shape
    vector_sum = 0
    for i, j in zip(*(wafer == 2).nonzero(), strict=True):
        position = complex((2 * j + 1) / columns - 1, (2 * i + 1) / rows - 1)
        if abs(position) > 0.87:
            vector_sum += position
    return abs(vector_sum) / (rows + columns)
