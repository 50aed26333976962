"""A simulated student who prefers pandas and float32. Each `# %%` line names a solution cell."""

import numpy as np
import pandas as pd


# %% numeric_terms
def numeric_terms(column):
    series = pd.Series(column)
    z = ((series - series.mean()) / series.std()).fillna(0).to_numpy(np.float32)
    return pd.DataFrame(np.square(np.subtract.outer(z, z)) / 16)


# %% categorical_terms
def categorical_terms(column, is_minority):
    profile = pd.crosstab(column, is_minority, normalize="index").loc[column].to_numpy()
    return ((profile[:, np.newaxis] - profile) ** 2).sum(axis=2).astype(np.float32)


# %% hvdm_matrix
def hvdm(terms, missing):
    row_index = pd.RangeIndex(missing.shape[0])
    frames = [
        pd.DataFrame(block, index=row_index[~is_missing], columns=row_index[~is_missing])
        .reindex(index=row_index, columns=row_index)
        .fillna(1)
        for block, is_missing in zip(terms, missing.T, strict=True)
    ]
    return sum(frames).pow(0.5).mask(np.identity(len(row_index)) == 1, 0)


# %% nearest_neighbors
def nearest_neighbors(distances, k):
    frame = pd.DataFrame(distances)
    return [frame[i].drop(i).sort_values(kind="mergesort").index[:k] for i in frame]


# %% minority_types
def minority_types(neighbors, is_minority):
    flags = is_minority[neighbors]
    count = flags.sum(axis=1)
    rows = np.arange(len(count))
    first_neighbor = neighbors[rows, flags.argmax(axis=1)]
    second_count = count[first_neighbor] - (neighbors[first_neighbor] == rows[:, None]).any(axis=1)
    conditions = [~is_minority, count > 3, count == 0, (count == 1) & (second_count == 0)]
    return pd.Series(np.select(conditions, ["X", "S", "O", "R"], "B"))


# %% type_shares
def type_shares(types):
    counts = pd.Series(types).value_counts().reindex(["S", "B", "R", "O"], fill_value=0)
    return counts.div(counts.sum()).mul(100)


# %% recall_per_type
def recall_per_type(types, predicted_minority):
    means = pd.Series(predicted_minority).groupby(types).mean()
    return means.drop("X", errors="ignore").to_dict()


# %% oversampled_rows
def oversampled_rows(is_minority):
    (minority_rows,) = is_minority.nonzero()
    extra_count = (~is_minority).sum() - minority_rows.size
    return np.r_[: is_minority.size, minority_rows.take(np.arange(extra_count), mode="wrap")]
