"""A classifier of wafer maps that also works on the maps of a new product."""

from typing import Any

from coursekit.wafer._features import PUBLISHED_GROUPS, WaferFeatures


def make_classifier(*, random_state: int | None = 0) -> Any:
    """Return a pipeline of `WaferFeatures` and a vote of four models. It takes lists of maps.

    The published features reveal a map's shape, and so its product. That helps on known products
    and misleads on new ones, so only one of the four models gets them.

    Examples
    --------
    >>> list(make_classifier().named_steps)
    ['waferfeatures', 'votingclassifier']
    """
    from sklearn.compose import make_column_transformer
    from sklearn.ensemble import HistGradientBoostingClassifier, VotingClassifier
    from sklearn.linear_model import LogisticRegression
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import SplineTransformer, StandardScaler

    own_columns = slice(len(WaferFeatures(PUBLISHED_GROUPS).get_feature_names_out()), None)

    def use_own_groups(transformer: Any, model: Any) -> Any:
        return make_pipeline(make_column_transformer((transformer, own_columns)), model)

    boosting = HistGradientBoostingClassifier(
        max_iter=120,
        max_leaf_nodes=12,
        max_features=0.1,
        max_bins=48,
        l2_regularization=1,
        early_stopping=False,
        random_state=random_state,
    )
    splines = SplineTransformer(n_knots=4, degree=2)
    models = {
        "boosting": boosting,
        "own_boosting": use_own_groups("passthrough", boosting),
        "linear": use_own_groups(StandardScaler(), LogisticRegression(C=0.3, max_iter=1000)),
        "additive": use_own_groups(splines, LogisticRegression(C=0.5, max_iter=1000)),
    }
    return make_pipeline(WaferFeatures(), VotingClassifier(list(models.items()), voting="soft"))
