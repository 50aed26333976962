"""The references of homework 2, joined as the notebook joins them, are the library's method."""

import numpy as np
import pytest

from coursekit import datasets, vdbc
from coursekit.checks.exercises.hw2 import evaluation
from coursekit.checks.exercises.hw2.classifier import find_nearest_rows, predict_classes
from coursekit.checks.exercises.hw2.step import STEP_ROW, STEP_SEED, STEP_TIES, run_step


@pytest.mark.parametrize("name", ["glass", "iris", "haberman"])
def test_the_references_give_the_library_result(name):
    table = datasets.load(name)
    rows, classes = table.X.to_numpy(), table.y.cat.codes.to_numpy(int)
    test = evaluation.assign_folds(classes, 4) == 0
    X, y = rows[~test], classes[~test]
    seeds, labels = X[:0], y[:0]
    for i in range(len(X)):
        point = run_step(X, y, i, np.array(find_nearest_rows(X, i)), seeds, labels)
        if point is not None:
            seeds, labels = np.vstack([seeds, point]), np.append(labels, y[i])

    model = vdbc.VDBC().fit(X, y)
    np.testing.assert_allclose(seeds, model.prototypes_)
    assert predict_classes(seeds, labels, rows[test]) == model.predict(rows[test]).tolist()
    scores = model.predict_proba(rows[test])
    mauc = evaluation.compute_mauc(classes[test], scores, measure=evaluation.compute_auc)
    assert mauc == pytest.approx(vdbc.mauc(classes[test], scores))


@pytest.mark.parametrize("exercise", [STEP_ROW, STEP_SEED, STEP_TIES])
def test_a_step_is_given_the_true_neighbours(exercise):
    for size in exercise.sizes:
        inputs = exercise.inputs(np.random.default_rng(size), size)
        assert inputs["neighbors"].tolist() == find_nearest_rows(inputs["X"], inputs["i"])
