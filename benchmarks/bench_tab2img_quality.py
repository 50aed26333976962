"""Does a Tab2Img layout help a CNN? Mean macro-F1 over 2 times 5 folds. Needs PyTorch."""

import numpy as np

from coursekit import datasets, tab2img

DATASET_NAMES = ("wine", "glass", "heart", "sonar", "ionosphere", "breast-cancer", "german-credit")
MODELS = ("CNN", "CNN, similarity layout", "CNN, shuffled layout", "MLP", "forest")
FOLDS, REPEATS = 5, 2


def format_gain(differences):
    """Mean ± standard error. Folds share rows, which Nadeau and Bengio's factor allows for."""
    error = np.sqrt(differences.var(ddof=1) * (1 / len(differences) + 1 / (FOLDS - 1)))
    return f"{differences.mean():+.3f} ± {error:.3f}"


def iterate_tables():
    for name in DATASET_NAMES:
        table = datasets.load(name)
        yield name, table.X, table.y
    digits, rng = datasets.load("digits"), np.random.default_rng(0)
    yield "digits, shuffled columns", rng.permutation(digits.X.to_numpy(), axis=1), digits.y
    images = np.zeros((len(digits.y), 12, 12))
    for image, pixels in zip(images, digits.X.to_numpy(), strict=True):
        top, left = rng.integers(5, size=2)
        image[top : top + 8, left : left + 8] = pixels.reshape(8, 8)
    yield (
        "moved digits, shuffled columns",
        rng.permutation(images.reshape(-1, 144), axis=1),
        digits.y,
    )


def main():
    print(f"| Data set | {' | '.join(MODELS)} | Gain of correlation | Gain of similarity |")
    print(f"{'| --- ' * 8}|")
    for name, X, y in iterate_tables():
        scores = tab2img.compare_models(X, y, models=MODELS, folds=FOLDS, repeats=REPEATS)
        cells = [f"{mean:.3f}" for mean in scores.mean()]
        cells += [format_gain(scores[model] - scores[MODELS[2]]) for model in MODELS[:2]]
        print(f"| {name} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
