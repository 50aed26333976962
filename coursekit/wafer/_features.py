"""The transformer from wafer maps to a table of features."""

from collections.abc import Iterable, Sequence
from functools import cache
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, TransformerMixin

from coursekit._utils.parallel import map_in_threads, one_blas_thread
from coursekit._utils.progress import track_progress
from coursekit.errors import InputError
from coursekit.wafer import _published
from coursekit.wafer._batch import Batch, FeatureColumns, plan_batches
from coursekit.wafer._defects import compute_cluster_features, compute_scratch_features
from coursekit.wafer._inputs import validate_maps
from coursekit.wafer._layout import Layout
from coursekit.wafer._spots import compute_spot_features
from coursekit.wafer._zones import compute_edge_features, compute_ring_features

_PUBLISHED_EXTRACTORS = {
    "density": _published.compute_density_features,
    "radon": _published.compute_radon_features,
    "geometry": _published.compute_geometry_features,
    "distance": _published.compute_distance_features,
}
_OWN_EXTRACTORS = {
    "rings": compute_ring_features,
    "edge": compute_edge_features,
    "spots": compute_spot_features,
    "clusters": compute_cluster_features,
    "scratch": compute_scratch_features,
}

PUBLISHED_GROUPS = tuple(_PUBLISHED_EXTRACTORS)
OWN_GROUPS = tuple(_OWN_EXTRACTORS)
ALL_GROUPS = PUBLISHED_GROUPS + OWN_GROUPS


def validate_groups(groups: str | Sequence[str]) -> tuple[str, ...]:
    """Return one or several group names as a validated tuple."""
    is_single = isinstance(groups, str) or not isinstance(groups, Iterable)
    names: tuple[Any, ...] = (groups,) if is_single else tuple(groups)
    if not names or any(name not in ALL_GROUPS for name in names):
        raise InputError(f"The groups are {groups!r}: choose from {', '.join(ALL_GROUPS)}.")
    if len(set(names)) < len(names):
        raise InputError(f"The groups are {groups!r}: name each group once.")
    return tuple(sorted(names, key=ALL_GROUPS.index)) if isinstance(groups, set) else names


def _compute_features(batch: Batch, groups: Sequence[str]) -> FeatureColumns:
    layout = None
    columns: FeatureColumns = {}
    for group in groups:
        if group in _PUBLISHED_EXTRACTORS:
            group_columns = _PUBLISHED_EXTRACTORS[group](batch)
        else:
            layout = layout or Layout(batch)
            group_columns = _OWN_EXTRACTORS[group](layout)
        columns |= {f"{group}_{name}": values for name, values in group_columns.items()}
    return columns


@cache
def _get_feature_names(groups: tuple[str, ...]) -> tuple[str, ...]:
    """Columns are named where they are computed, so compute those of a one-die map."""
    return tuple(_compute_features(Batch.from_map([[2]]), groups))


class WaferFeatures(TransformerMixin, BaseEstimator):
    """Describe each wafer map by one row of numbers.

    Nothing is learned: a map's row depends on that map alone. A map without a failed die gets
    zeros.

    Parameters
    ----------
    groups : str or sequence of str, default: all
        The feature groups, in the order of their columns. The published ones are ``density``,
        ``radon``, ``geometry`` and ``distance``. Ours are ``rings``, ``edge``, ``spots``,
        ``clusters`` and ``scratch``.

    Examples
    --------
    >>> wafer = [[0, 1, 1, 0], [1, 2, 2, 1], [1, 2, 1, 1], [0, 1, 1, 0]]
    >>> features = WaferFeatures(groups="geometry").set_output(transform="pandas")
    >>> features.fit_transform([wafer])[["geometry_area", "geometry_solidity"]]
       geometry_area  geometry_solidity
    0         0.1875                1.0
    >>> WaferFeatures(groups=PUBLISHED_GROUPS).fit_transform([wafer, wafer]).shape
    (2, 92)
    """

    def __init__(self, groups: str | Sequence[str] = ALL_GROUPS) -> None:
        self.groups = groups

    def fit(self, X: Any, y: Any = None) -> Self:
        """Validate `groups` and `X`. The transformer is stateless."""
        validate_groups(self.groups)
        validate_maps(X)
        return self

    def fit_transform(self, X: Any, y: Any = None) -> np.ndarray:
        """The same as `transform`."""
        return self.transform(X)

    def transform(self, X: Any) -> np.ndarray:
        """Return the features as a float64 array with one row per map.

        Parameters
        ----------
        X : list, Series or 3-D array of maps
            In a map, 0 is off the wafer, 1 a good die and 2 a failed die. Shapes may differ.
        """
        groups, maps = validate_groups(self.groups), validate_maps(X)
        shapes = np.fromiter((dies.shape for dies in maps), np.dtype((np.intp, 2)), len(maps))
        features = np.empty((len(maps), len(_get_feature_names(groups))))

        def process_batch(rows: np.ndarray) -> int:
            batch = Batch.from_maps(maps, rows, shapes[rows])
            features[rows] = np.array(list(_compute_features(batch, groups).values())).T
            features[rows[batch.failures.counts == 0]] = 0
            return len(rows)

        with (
            one_blas_thread,
            track_progress(label="Wafer features", total=len(maps), unit="map") as progress,
        ):
            for map_count in map_in_threads(process_batch, plan_batches(shapes)):
                progress.update(map_count)
        return features

    def get_feature_names_out(self, input_features: Any = None) -> np.ndarray:
        """Return the column names. Each starts with the name of its group."""
        return np.array(_get_feature_names(validate_groups(self.groups)), dtype=object)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.requires_fit = False
        tags.input_tags.two_d_array = False
        tags.input_tags.three_d_array = True
        return tags
