"""A simulated student who writes loops and lists. Each `# %%` line names a solution cell."""

import numpy as np

from coursekit import tab2img


# %% correlations
def correlations(X, y):
    from statistics import correlation

    result = []
    for column in X.T.tolist():
        if len(set(column)) == 1:
            result.append(float("nan"))
        else:
            result.append(correlation(column, y.tolist()))
    return result


# %% column_order
def column_order(r):
    known = [j for j in range(len(r)) if not np.isnan(r[j])]
    constant = [j for j in range(len(r)) if np.isnan(r[j])]
    return sorted(known, key=lambda j: (-r[j], j)) + constant


# %% shell_pixels
def shell_pixels(n):
    side = 1
    while side * side < n:
        side += 1
    square = [(row, column) for row in range(side) for column in range(side)]
    return sorted(square, key=lambda pixel: (max(pixel), min(pixel), pixel[0]))[:n]


# %% to_images
def to_images(X, order, pixels):
    side = int(pixels.max()) + 1
    images = []
    for values in X:
        image = [[0] * side for _ in range(side)]
        for j, (row, column) in zip(order, pixels, strict=True):
            image[row][column] = values[j]
        images.append(image)
    return images


# %% to_table
def to_table(images, order, pixels):
    pixel_by_column = dict(zip(order.tolist(), map(tuple, pixels), strict=True))
    return [[image[pixel_by_column[j]] for j in range(len(order))] for image in images]


# %% split_images
def split_images(X, y, is_test):
    train, test = X[~is_test], X[is_test]
    for j in range(X.shape[1]):
        mean, sd = np.mean(train[:, j]), np.std(train[:, j]) or 1
        train[:, j] = (train[:, j] - mean) / sd
        test[:, j] = (test[:, j] - mean) / sd
    model = tab2img.Tab2Img()
    return [model.fit_transform(train, y[~is_test]).tolist(), model.transform(test).tolist()]


# %% convolve
def convolve(images, kernel):
    k = len(kernel)
    offsets = range(images.shape[1] - k + 1)
    return [
        [[np.sum(image[i : i + k, j : j + k] * kernel) for j in offsets] for i in offsets]
        for image in images
    ]


# %% p_value
def p_value(score, shuffled):
    layouts = [score, *shuffled]
    return len([other for other in layouts if other >= score]) / len(layouts)
