from itertools import combinations

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays

from coursekit.errors import InputError
from coursekit.fca import Context, plot_lattice

tables = arrays(bool, array_shapes(min_dims=2, max_dims=2, max_side=5))


@given(tables, st.data())
def test_derivation_and_closure(table, data):
    context = Context(table)
    attributes, extra_attributes = (
        data.draw(st.sets(st.sampled_from(range(table.shape[1])))) for _ in range(2)
    )
    extent = context.extent(attributes)
    assert extent == {
        object_index
        for object_index, row in enumerate(table)
        if all(row[attribute_index] for attribute_index in attributes)
    }
    closed = context.closure(attributes)
    assert closed == {
        attribute_index
        for attribute_index, column in enumerate(table.T)
        if all(column[object_index] for object_index in extent)
    }
    assert (
        attributes
        <= closed
        == context.closure(closed)
        <= context.closure(attributes | extra_attributes)
    )
    assert context.object_closure(extent) == extent


@given(tables)
def test_concepts_are_the_closures_of_all_subsets(table):
    context, width = Context(table), table.shape[1]
    subsets = [subset for size in range(width + 1) for subset in combinations(range(width), size)]
    expected = {(context.extent(subset), context.closure(subset)) for subset in subsets}
    assert set(context.concepts()) == expected
    assert len(context.concepts()) == len(expected)


def test_boolean_lattice_is_plotted_as_a_cube():
    ax = plot_lattice(pd.DataFrame(~np.eye(3, dtype=bool), index=list("xyz"), columns=list("ab$")))
    assert len(ax.lines) == 12
    assert len({tuple(point) for point in ax.collections[0].get_offsets()}) == 8
    heights = {text.get_text(): text.xy[1] for text in ax.texts}
    assert heights == {"a": -1, "b": -1, r"\$": -1, "x": -2, "y": -2, "z": -2}
    plt.close(ax.figure)


def test_a_single_concept_can_be_drawn():
    ax = plot_lattice([[True]])
    assert len(ax.texts) == 2
    plt.close(ax.figure)


def test_invalid_context_or_attribute_is_rejected():
    with pytest.raises(InputError, match=r"\b100\b"):
        plot_lattice(~np.eye(40, dtype=bool))
    with pytest.raises(InputError, match="Binarizer"):
        Context([[1, 2]])
    with pytest.raises(InputError, match="'wings'"):
        Context(pd.DataFrame({"legs": [True]})).extent("wings")


def compute_reference_basis(context):
    """A pseudo-intent is not closed, and contains the closure of each smaller one inside it."""
    basis = {}
    for size in range(len(context.attributes) + 1):
        for premise in map(frozenset, combinations(context.attributes, size)):
            closure = context.closure(premise)
            if closure != premise and all(basis[p] <= premise for p in basis if p < premise):
                basis[premise] = closure
    return {(p, closure - p, len(context.extent(p))) for p, closure in basis.items()}


@pytest.mark.parametrize("seed", range(40))
def test_implications_are_the_canonical_basis(seed):
    rng = np.random.default_rng(seed)
    table = rng.random((rng.integers(1, 12), rng.integers(1, 8))) < rng.choice([0.2, 0.5, 0.8])
    implications = Context(table).implications()
    assert len(set(implications)) == len(implications)
    assert set(implications) == compute_reference_basis(Context(table))


def test_too_many_implications_are_refused():
    with pytest.raises(InputError, match="50"):
        Context(~np.eye(30, dtype=bool)).implications(limit=50)
