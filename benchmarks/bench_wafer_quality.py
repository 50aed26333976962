"""The accuracy figures of the wafer page: ``python -m benchmarks.bench_wafer_quality [PART ...]``.

All parts together take about a quarter of an hour of processor time.
"""

import sys

import numpy as np
import pandas as pd
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.metrics import recall_score
from sklearn.model_selection import GroupKFold, StratifiedKFold, cross_val_predict

from benchmarks.harness import SHARED_DIRECTORY
from coursekit.datasets import read_wafers, simulate_wafers
from coursekit.wafer import (
    ALL_GROUPS,
    OWN_GROUPS,
    PUBLISHED_GROUPS,
    WaferFeatures,
    make_classifier,
    run_experiment,
)

REAL_WAFERS = read_wafers(SHARED_DIRECTORY / "data/wafer/wm811k_subset.npz")
BOOSTING = HistGradientBoostingClassifier(random_state=0)
FOLDS = StratifiedKFold(5, shuffle=True, random_state=0)
FEATURE_SETS = {"published": PUBLISHED_GROUPS, "all groups": ALL_GROUPS}


def cross_validate(name, groups, wafers=REAL_WAFERS, folds=FOLDS):
    X = WaferFeatures(groups).fit_transform(wafers.maps)
    predicted = cross_val_predict(BOOSTING, X, wafers.labels, cv=folds)
    print(f"{name}, {X.shape[1]} features: {np.mean(predicted == wafers.labels):.4f}", flush=True)
    return predicted


def report_accuracy():
    cross_validate("published", PUBLISHED_GROUPS)
    predicted = cross_validate("all groups", ALL_GROUPS)
    print(
        pd.crosstab(
            REAL_WAFERS.labels, predicted, rownames=["true"], colnames=["predicted"]
        ).to_string()
    )


def split_by_shape():
    # A shape and its transpose count as one.
    shape = [str(sorted(dies.shape)) for dies in REAL_WAFERS.maps]
    return list(GroupKFold(5).split(shape, groups=shape))


def report_held_out_shapes():
    folds = split_by_shape()
    for name, groups in FEATURE_SETS.items():
        cross_validate(f"whole shapes held out, {name}", groups, folds=folds)
    sides = [dies.shape for dies in REAL_WAFERS.maps]
    predicted = cross_val_predict(BOOSTING, sides, REAL_WAFERS.labels, cv=FOLDS)
    print(f"from the shape alone: {np.mean(predicted == REAL_WAFERS.labels):.4f}")


def report_group_gains():
    for group in OWN_GROUPS:
        cross_validate(f"published and {group}", [*PUBLISHED_GROUPS, group])
    cross_validate("our groups alone", OWN_GROUPS)


def read_unseen_maps():
    """The maps of the sample pickle that are not in the subset."""
    training_keys = {(dies.shape, dies.tobytes()) for dies in REAL_WAFERS.maps}
    test_wafers = read_wafers(SHARED_DIRECTORY / "data/wafer/wm811k_sample.pkl.xz")
    return test_wafers.select(
        [(dies.shape, dies.tobytes()) not in training_keys for dies in test_wafers.maps]
    )


def report_unseen_maps():
    print(test_wafers := read_unseen_maps())
    classes = sorted(set(test_wafers.labels))
    for name, groups in FEATURE_SETS.items():
        features = WaferFeatures(groups)
        model = BOOSTING.fit(features.transform(REAL_WAFERS.maps), REAL_WAFERS.labels)
        predicted = model.predict(features.transform(test_wafers.maps))
        recalls = recall_score(test_wafers.labels, predicted, labels=classes, average=None).round(3)
        print(f"unseen, {name}: {np.mean(predicted == test_wafers.labels):.4f}")
        print("  recall:", dict(zip(classes, recalls.tolist(), strict=True)), flush=True)


def report_classifier():
    features, vote = make_classifier()
    X, y = features.transform(REAL_WAFERS.maps), REAL_WAFERS.labels
    for name, folds in {"5 folds": FOLDS, "whole shapes held out": split_by_shape()}.items():
        accuracy = np.mean(cross_val_predict(vote, X, y, cv=folds) == y)
        print(f"make_classifier, {name}: {accuracy:.4f}", flush=True)
    unseen = read_unseen_maps()
    accuracy = vote.fit(X, y).score(features.transform(unseen.maps), unseen.labels)
    print(f"make_classifier, unseen: {accuracy:.4f}")


def report_simulated_maps():
    wafers = simulate_wafers(len(REAL_WAFERS), random_state=0)
    for name, groups in FEATURE_SETS.items():
        cross_validate(f"simulated, {name}", groups, wafers)


def report_experiment():
    print(run_experiment(REAL_WAFERS.maps, REAL_WAFERS.labels))


PARTS = {
    "accuracy": report_accuracy,
    "shapes": report_held_out_shapes,
    "groups": report_group_gains,
    "unseen": report_unseen_maps,
    "classifier": report_classifier,
    "simulated": report_simulated_maps,
    "experiment": report_experiment,
}

if __name__ == "__main__":
    for part in sys.argv[1:] or PARTS:
        PARTS[part]()
