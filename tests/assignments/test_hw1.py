"""The references of homework 1, joined as the notebook joins them, are the library's method."""

import numpy as np
import pytest

from coursekit import datasets, typology
from coursekit.checks.exercises.hw1 import distances, experiment, types


@pytest.mark.parametrize("name", ["hepatitis", "heart", "haberman"])
def test_the_references_give_the_library_result(name):
    table = datasets.load(name)
    is_minority = (table.y == table.y.value_counts().idxmin()).to_numpy()
    terms = []
    for _, column in table.X.items():
        known = column.notna().to_numpy()
        if column.dtype == "category":
            terms.append(
                distances.compute_categorical_terms(column[known].to_numpy(str), is_minority[known])
            )
        else:
            terms.append(distances.compute_numeric_terms(column[known].to_numpy()))
    matrix = distances.compute_hvdm(terms, table.X.isna().to_numpy())
    np.testing.assert_allclose(matrix, typology.pairwise_distances(table.X, table.y), atol=1e-9)

    result = typology.categorize(table.X, table.y)
    neighbors = types.find_neighbors(matrix.round(10), 5)
    np.testing.assert_array_equal(neighbors[is_minority], result.neighbors)
    letters = np.array(types.assign_types(neighbors, is_minority))
    assert list(letters) == list(result.types)
    assert list(experiment.compute_shares(letters).values()) == pytest.approx(
        list(result.percentages.values())
    )
