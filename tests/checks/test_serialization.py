import json

import numpy as np
import pandas as pd
import pytest
from bitarray import bitarray
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra import numpy as arrays

from coursekit.checks._serialization import decode_value, encode_value


def round_trip(value):
    return decode_value(json.loads(json.dumps(encode_value(value))))


scalars = st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False) | st.text()
keys = st.recursive(
    scalars, lambda inner: st.tuples(inner, inner) | st.frozensets(inner), max_leaves=4
)
values = st.recursive(
    scalars | st.sets(keys),
    lambda inner: st.lists(inner) | st.tuples(inner, inner) | st.dictionaries(keys, inner),
    max_leaves=8,
)


@given(values)
def test_plain_values_round_trip(value):
    assert round_trip(value) == value
    assert type(round_trip(value)) is type(value)


@given(
    arrays.arrays(
        st.sampled_from(["?", "u1", "i8", "f4", "f8"]), arrays.array_shapes(min_side=0, max_side=3)
    )
)
def test_arrays_round_trip(array):
    np.testing.assert_array_equal(round_trip(array), array, strict=True)
    assert round_trip(array).flags.writeable


def test_tables_bits_and_huge_integers_round_trip():
    frame = pd.DataFrame(
        {"x": [1.5, np.nan], "c": pd.Categorical(["b", None], ["b", "a"]), "s": [{1}, {2, 3}]},
        index=[4, 2],
    )
    pd.testing.assert_frame_equal(round_trip(frame), frame)
    assert round_trip([bitarray("0110"), 10**5000]) == [bitarray("0110"), 10**5000]
    assert round_trip(np.array([["a", "bc"]])).tolist() == [["a", "bc"]]


@pytest.mark.parametrize(
    "data", [{"array": ["O", [1], "AAAAAAAAAAA="]}, {"array": ["f8", [10**12, 0], ""]}, {"x": 1}]
)
def test_decoding_rejects_malformed_data(data):
    with pytest.raises(ValueError):
        decode_value(data)
