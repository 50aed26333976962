"""Compare one network with and without the layout, and two models for tabular data."""

import warnings
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from coursekit._utils.inputs import convert_to_days, to_mixed_table
from coursekit._utils.labels import encode_labels, validate_class_count
from coursekit._utils.options import validate_choice
from coursekit._utils.progress import track_progress
from coursekit.errors import import_extra
from coursekit.tab2img._cnn import CNNClassifier
from coursekit.tab2img._transformer import Tab2Img

MODELS = ("CNN", "CNN, shuffled layout", "MLP", "forest")
_CNN_ORDERS = {
    "CNN": "correlation",
    "CNN, shuffled layout": "random",
    "CNN, similarity layout": "similarity",
}


def compare_models(
    X: ArrayLike,
    y: ArrayLike,
    *,
    models: Sequence[str] = MODELS,
    folds: int = 5,
    repeats: int = 1,
    epochs: int = 30,
    scoring: str = "f1_macro",
    random_state: int = 0,
) -> pd.DataFrame:
    """Cross-validate a CNN on Tab2Img's images against its controls.

    All models get the same stratified folds and the same input: missing numbers imputed with the
    median, categories one-hot encoded, and every column standardised. That and the layout are
    fitted on the training rows alone. The CNNs start from the same weights and see the same
    batches, and each fold has a new shuffled layout. The MLP has the same training settings. No
    model is tuned.

    Parameters
    ----------
    X : DataFrame or array
    y : array
    models : sequence of str, default `MODELS`
        Of "CNN", "CNN, shuffled layout", "MLP" and "forest", and also "CNN, similarity layout".
        The CNNs need PyTorch.
    folds, repeats : int, default 5 and 1
    epochs : int, default 30
    scoring : str, default "f1_macro"
        The name of a scikit-learn scorer.
    random_state : int, default 0

    Returns
    -------
    DataFrame
        One row for each fold, and one column for each model.

    Examples
    --------
    >>> from coursekit import datasets, tab2img
    >>> wine = datasets.load("wine")
    >>> scores = tab2img.compare_models(wine.X, wine.y, models=["MLP"], folds=3)
    >>> scores.shape, bool(scores["MLP"].mean() > 0.9)
    ((3, 1), True)
    """
    from sklearn.exceptions import ConvergenceWarning
    from sklearn.metrics import get_scorer
    from sklearn.model_selection import RepeatedStratifiedKFold

    for name in models:
        validate_choice(name, dict.fromkeys([*MODELS, *_CNN_ORDERS]), "models")
    if any(name.startswith("CNN") for name in models):
        import_extra("torch", "cnn")
    table = _normalize_dtypes(X)
    classes, codes = encode_labels(y, len(table))
    validate_class_count(classes)
    labels = classes[codes]
    splitter = RepeatedStratifiedKFold(n_splits=folds, n_repeats=repeats, random_state=random_state)
    splits, scorer, rows = list(splitter.split(table, labels)), get_scorer(scoring), []
    for fold, (train, test) in enumerate(track_progress(splits, label="Comparing", unit="fold")):
        encoder = _build_encoder(table)
        X_train = encoder.fit_transform(table.iloc[train])
        X_test = encoder.transform(table.iloc[test])
        row = {}
        for name in models:
            # The MLP stops after `epochs`, like the CNN, which raises a ConvergenceWarning.
            with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
                model = _build_model(name, epochs, len(train), random_state + fold)
                row[name] = scorer(model.fit(X_train, labels[train]), X_test, labels[test])
        rows.append(row)
    return pd.DataFrame(rows).rename_axis(index="fold", columns=scoring)


def _normalize_dtypes(X: Any) -> pd.DataFrame:
    """Convert numbers and dates to floats and the rest to strings, for scikit-learn's encoders."""
    columns = []
    for _, column in to_mixed_table(X).items():
        if column.dtype.kind in "mM":
            column = convert_to_days(column)
        if column.dtype.kind in "biuf":
            columns.append(column.to_numpy(float, na_value=np.nan))
        else:
            columns.append(column.astype(object).where(column.notna(), "").astype(str).to_numpy())
    return pd.DataFrame(dict(enumerate(columns)))


def _build_encoder(table: pd.DataFrame) -> Any:
    from sklearn.compose import make_column_transformer
    from sklearn.impute import SimpleImputer
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import OneHotEncoder, StandardScaler

    is_numeric = np.array([dtype.kind in "biuf" for dtype in table.dtypes])
    one_hot = OneHotEncoder(handle_unknown="ignore", max_categories=50, sparse_output=False)
    columns = make_column_transformer(
        (SimpleImputer(strategy="median"), is_numeric), (one_hot, ~is_numeric)
    )
    return make_pipeline(columns, StandardScaler()).set_output(transform="default")


def _build_model(name: str, epochs: int, row_count: int, seed: int) -> Any:
    from sklearn.ensemble import RandomForestClassifier
    from sklearn.neural_network import MLPClassifier
    from sklearn.pipeline import make_pipeline

    cnn = CNNClassifier(epochs=epochs, random_state=seed)
    if name == "forest":
        return RandomForestClassifier(random_state=seed)
    if name == "MLP":
        return MLPClassifier(
            (256, 128),  # about as many weights as the CNN
            alpha=0,
            batch_size=min(cnn.batch_size, row_count),
            learning_rate_init=cnn.learning_rate,
            max_iter=epochs,
            n_iter_no_change=epochs,
            random_state=seed,
        )
    return make_pipeline(Tab2Img(order=_CNN_ORDERS[name], random_state=seed), cnn)
