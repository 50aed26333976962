"""A small convolutional network. PyTorch is an extra, and is imported on first use."""

import math
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import Tags, check_random_state
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from coursekit._utils.inputs import validate_column_labels
from coursekit._utils.progress import track_progress
from coursekit.errors import InputError, import_extra


class CNNClassifier(ClassifierMixin, BaseEstimator):
    """Two 3×3 convolutions, pooling to at most 4×4, and one hidden layer, trained with Adam.

    It takes images of shape (rows, height, width), or a table, whose columns then fill a square
    row by row. Scale the values first.

    Parameters
    ----------
    epochs : int, default 30
    batch_size : int, default 32
    learning_rate : float, default 0.002
    random_state : int, RandomState or None, default None
        The seed of the initial weights and of the batches.

    Attributes
    ----------
    classes_ : ndarray
    network_ : torch.nn.Sequential
    loss_curve_ : list of float
        The mean training loss of each epoch.

    Examples
    --------
    >>> from sklearn.pipeline import make_pipeline
    >>> from sklearn.preprocessing import StandardScaler
    >>> from coursekit import tab2img
    >>> model = make_pipeline(StandardScaler(), tab2img.Tab2Img(), tab2img.CNNClassifier())
    >>> list(model.named_steps)
    ['standardscaler', 'tab2img', 'cnnclassifier']
    """

    def __init__(
        self,
        *,
        epochs: int = 30,
        batch_size: int = 32,
        learning_rate: float = 0.002,
        random_state: Any = None,
    ) -> None:
        self.epochs = epochs
        self.batch_size = batch_size
        self.learning_rate = learning_rate
        self.random_state = random_state

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        """Train a new network."""
        torch = import_extra("torch", "cnn")
        for name in ("epochs", "batch_size", "learning_rate"):
            if not getattr(self, name) > 0:
                raise InputError(f"{name} is {getattr(self, name)!r}: it must be above 0.")
        values, y = validate_data(self, X, y, dtype=np.float32, allow_nd=True)
        validate_column_labels(self, X, reset=True)
        check_classification_targets(y)
        self.classes_, codes = np.unique(y, return_inverse=True)
        images = torch.tensor(_to_image_batch(values))
        targets = torch.tensor(codes, dtype=torch.long)
        self.image_shape_ = tuple(images.shape[2:])

        with torch.random.fork_rng(devices=[]):  # preserves the global random state
            torch.manual_seed(check_random_state(self.random_state).randint(2**31 - 1))
            self.network_ = _build_network(torch.nn, self.image_shape_, len(self.classes_))
            optimizer = torch.optim.Adam(self.network_.parameters(), self.learning_rate, fused=True)
            self.loss_curve_ = []
            for _ in track_progress(range(self.epochs), label="Training", unit="epoch"):
                total_loss = 0.0
                for batch in torch.randperm(len(images)).split(self.batch_size):
                    scores = self.network_(images[batch])
                    loss = torch.nn.functional.cross_entropy(scores, targets[batch])
                    optimizer.zero_grad()
                    loss.backward()
                    optimizer.step()
                    total_loss += loss.item() * len(batch)
                self.loss_curve_.append(total_loss / len(images))
        # In float32, a row's scores would depend on the other rows of its batch.
        self.network_.double()
        return self

    def predict_proba(self, X: ArrayLike) -> np.ndarray:
        """Return the probability of each of `classes_`."""
        check_is_fitted(self)
        torch = import_extra("torch", "cnn")
        values = validate_data(self, X, dtype=np.float32, allow_nd=True, reset=False)
        validate_column_labels(self, X, reset=False)
        images = _to_image_batch(values)
        if images.shape[2:] != self.image_shape_:
            raise InputError(
                f"The images are {images.shape[2:]}, but the network was trained on "
                f"{self.image_shape_}: transform them with the same Tab2Img."
            )
        with torch.no_grad():
            scores = [self.network_(batch.double()) for batch in torch.tensor(images).split(256)]
            return torch.cat(scores).softmax(dim=1).numpy()

    def predict(self, X: ArrayLike) -> np.ndarray:
        """Return the most probable class."""
        class_indices = self.predict_proba(X).argmax(axis=1)
        return self.classes_[class_indices]

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.three_d_array = True
        return tags


def _to_image_batch(X: np.ndarray) -> np.ndarray:
    """Reshape `X` to (rows, 1 channel, height, width)."""
    if X.ndim > 3:
        raise InputError(f"X has shape {X.shape}: give images as (rows, height, width).")
    if X.ndim == 2:
        side = math.isqrt(X.shape[1] - 1) + 1
        X = np.pad(X, [(0, 0), (0, side * side - X.shape[1])]).reshape(-1, side, side)
    return np.ascontiguousarray(X[:, None])


def _build_network(nn: Any, shape: tuple[int, ...], class_count: int) -> Any:
    pooled = [min(4, length) for length in shape]
    return nn.Sequential(
        nn.Conv2d(1, 16, 3, padding=1),
        nn.ReLU(),
        nn.Conv2d(16, 32, 3, padding=1),
        nn.ReLU(),
        nn.AdaptiveMaxPool2d(pooled),
        nn.Flatten(),
        nn.Linear(32 * math.prod(pooled), 64),
        nn.ReLU(),
        nn.Linear(64, class_count),
    )
