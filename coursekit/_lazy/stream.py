"""The streaming protocol: predict each row, then learn its class."""

import time
from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import clone

from coursekit._lazy.classifier import LazyClassifier
from coursekit._lazy.encoding.table import select_rows, validate_labels, validate_table
from coursekit._utils.options import validate_integer
from coursekit._utils.progress import track_progress
from coursekit.errors import InputError


class Stream(Iterator[Any]):
    """The iterator of `predict_stream`. It records the rows predicted so far.

    Attributes
    ----------
    model : estimator
        The copy of the model that is being trained.
    predictions : list
        The predicted classes.
    seconds : list of float
        The time of each prediction.
    update_seconds : list of float
        The time that it took to learn each row afterwards.
    """

    def __init__(self, model: Any, X: Any, y: np.ndarray, n_train: int, update: bool) -> None:
        self._X, self._y, self._n_train, self._update = X, y, n_train, update
        self.model = clone(model).fit(select_rows(X, slice(n_train)), y[:n_train])
        self.predictions: list[Any] = []
        self.seconds: list[float] = []
        self.update_seconds: list[float] = []
        self._steps = self._generate_predictions()

    def __next__(self) -> Any:
        return next(self._steps)

    def _generate_predictions(self) -> Iterator[Any]:
        model, X, y = self.model, self._X, self._y
        # Our own classifiers get all rows encoded at once. That leaks nothing: thresholds are
        # already fixed, and an attribute that no training row has is in no hypothesis.
        rows = None
        if isinstance(model, LazyClassifier):
            rows = model._schema.encode_table(X, learn=True)
            model._predict_encoded(rows[:1])  # loads the kernels, outside the timed calls
        for i in track_progress(range(self._n_train, len(y)), label="Streaming", unit="row"):
            row_slice = slice(i, i + 1)
            row = select_rows(X, row_slice) if rows is None else rows[row_slice]
            start_time = time.perf_counter()
            predicted = model.predict(row) if rows is None else model._predict_encoded(row)
            prediction_end_time = time.perf_counter()
            if self._update and rows is not None:
                model._add_encoded_rows(row, y[row_slice])
            elif self._update:
                model.fit(select_rows(X, slice(i + 1)), y[: i + 1])
            self.update_seconds.append(time.perf_counter() - prediction_end_time)
            self.seconds.append(prediction_end_time - start_time)
            self.predictions.append(np.ravel(predicted).tolist()[0])
            yield self.predictions[-1]

    def to_frame(self) -> pd.DataFrame:
        """Run to the end. Each row's training size, true and predicted class, and times."""
        for _ in self:
            pass
        rows = np.arange(self._n_train, len(self._y))
        return pd.DataFrame(
            {
                "train_size": rows if self._update else self._n_train,
                "true": self._y[rows],
                "predicted": self.predictions,
                "seconds": self.seconds,
                "update_seconds": self.update_seconds,
            },
            index=pd.Index(rows, name="row"),
        )


def predict_stream(model: Any, X: Any, y: Any, n_train: int, update: bool = True) -> Stream:
    """Yield a prediction for each row after the first `n_train`, from earlier rows only.

    Parameters
    ----------
    model : classifier
        It is copied, not changed. A lazy classifier learns each row as by ``partial_fit``; any
        other is fitted again.
    X, y : table and its classes
        In the order of arrival.
    n_train : int
        The rows to start from.
    update : bool, default True
        Whether each row joins the training set once it has been predicted.

    Returns
    -------
    Stream
        An iterator of classes, which records the time of each in ``seconds``.

    Examples
    --------
    >>> from coursekit.fca import LazyFCAClassifier
    >>> X, y = [["red"], ["green"], ["ripe"], ["ripe"]], ["stop", "go", "stop", "stop"]
    >>> stream = predict_stream(LazyFCAClassifier(rule="standard"), X, y, n_train=2)
    >>> list(stream), len(stream.seconds)
    (['go', 'stop'], 2)
    """
    X = validate_table(X)
    y = validate_labels(y, X.shape[0])
    validate_integer(n_train, "n_train", 1)
    if n_train > len(y):
        raise InputError(f"n_train={n_train} is more than the {len(y)} rows of X: lower it.")
    return Stream(model, X, y, n_train, update)
