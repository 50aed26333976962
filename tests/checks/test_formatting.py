import numpy as np
import pytest

from coursekit.checks._formatting import format_value


@pytest.mark.parametrize("array", [np.eye(2), np.empty(0), np.empty((0, 2))])
def test_formatted_array_evaluates_to_the_same_array(array):
    np.testing.assert_array_equal(
        eval(format_value(array), {"array": np.array}), array, strict=True
    )
