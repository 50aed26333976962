"""A simulated student who writes short, plain code. Each `# %%` line names a solution cell."""

import numpy as np

from coursekit import tab2img


# %% correlations
def correlations(X, y):
    r = []
    for column in X.T:
        if column.min() == column.max():
            r.append(np.nan)
        else:
            r.append(np.corrcoef(column, y)[0, 1])
    return np.array(r)


# %% column_order
def column_order(r):
    return np.argsort(-r, kind="stable")


# %% shell_pixels
def shell_pixels(n):
    side = range(int(n**0.5) + 1)
    square = [(row, column) for row in side for column in side]
    return sorted(square, key=lambda pixel: (max(pixel), min(pixel), pixel[0]))[:n]


# %% to_images
def to_images(X, order, pixels):
    side = int(np.ceil(np.sqrt(X.shape[1])))
    images = np.zeros((len(X), side, side))
    images[:, pixels[:, 0], pixels[:, 1]] = X[:, order]
    return images


# %% to_table
def to_table(images, order, pixels):
    X = np.zeros((len(images), len(order)))
    X[:, order] = images[:, pixels[:, 0], pixels[:, 1]]
    return X


# %% split_images
def split_images(X, y, is_test):
    sd = X[~is_test].std(axis=0)
    sd[sd == 0] = 1
    Z = (X - X[~is_test].mean(axis=0)) / sd
    layout = tab2img.Tab2Img()
    layout.fit(Z[~is_test], y[~is_test])
    return layout.transform(Z[~is_test]), layout.transform(Z[is_test])


# %% convolve
def convolve(images, kernel):
    k = len(kernel)
    size = images.shape[1] - k + 1
    result = np.zeros((len(images), size, size))
    for i in range(size):
        for j in range(size):
            result[:, i, j] = (images[:, i : i + k, j : j + k] * kernel).sum(axis=(1, 2))
    return result


# %% p_value
def p_value(score, shuffled):
    return (np.sum(shuffled >= score) + 1) / (len(shuffled) + 1)
