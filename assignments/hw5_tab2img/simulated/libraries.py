"""A simulated student who finds a library function for everything. `# %%` names a solution cell."""

import numpy as np
import pandas as pd

from coursekit import tab2img


# %% correlations
def correlations(X, y):
    table = pd.DataFrame(X)
    varying = table.loc[:, table.nunique() > 1]
    return varying.corrwith(pd.Series(y)).reindex(table.columns).astype(np.float32)


# %% column_order
def column_order(r):
    return pd.Series(r).sort_values(ascending=False, kind="stable").index.to_numpy()


# %% shell_pixels
def shell_pixels(n):
    row, column = np.indices((int(n**0.5) + 1,) * 2).reshape(2, -1)
    rank = np.maximum(row, column) ** 2 + 2 * np.minimum(row, column) + (row > column)
    return np.column_stack([row, column])[np.argsort(rank)[:n]]


# %% to_images
def to_images(X, order, pixels):
    shape = (pixels.max() + 1,) * 2
    placement_matrix = np.zeros((len(order), np.prod(shape)))
    placement_matrix[order, np.ravel_multi_index(pixels.T, shape)] = 1
    return (X @ placement_matrix).reshape(-1, *shape).astype(np.float32)


# %% to_table
def to_table(images, order, pixels):
    row, column = pixels[np.argsort(order)].T
    return pd.DataFrame(images[:, row, column])


# %% split_images
def split_images(X, y, is_test):
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import StandardScaler

    pipeline = make_pipeline(StandardScaler(), tab2img.Tab2Img()).fit(X[~is_test], y[~is_test])
    return pipeline.transform(X[~is_test]), pipeline.transform(X[is_test])


# %% convolve
def convolve(images, kernel):
    from scipy.signal import correlate

    return correlate(images, kernel[None], mode="valid")


# %% p_value
def p_value(score, shuffled):
    return (np.append(shuffled, score) >= score).mean()
