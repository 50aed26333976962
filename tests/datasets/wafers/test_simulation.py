import subprocess
import sys
from collections import Counter

import numpy as np
import pytest

from coursekit.datasets import simulate_wafers
from coursekit.errors import InputError


def test_classes_are_balanced_and_reproducible():
    wafers, repeated = (simulate_wafers(360, random_state=0) for _ in range(2))
    assert list(Counter(wafers.labels).values()) == [40] * 9
    assert [dies.tolist() for dies in wafers.maps] == [dies.tolist() for dies in repeated.maps]
    assert wafers.labels.tolist() == repeated.labels.tolist()
    assert {dies.dtype for dies in wafers.maps} == {np.dtype("uint8")}
    assert len({dies.shape for dies in wafers.maps}) > 20


def test_failures_are_located_as_the_class_name_says():
    wafers = simulate_wafers(450, shape=(41, 41), noise=0, random_state=0)
    maps, radius = np.array(wafers.maps), np.hypot(*np.mgrid[-20:21, -20:21]) / 20.5
    zones = [radius < 0.15, abs(radius - 0.45) < 0.1, abs(radius - 0.97) < 0.03]
    rates = {
        label: [(maps[wafers.labels == label][:, zone] == 2).mean() for zone in zones]
        for label in set(wafers.labels)
    }
    peaks = [np.argmax(rates[label]) for label in ["Center", "Donut", "Edge-Ring", "Edge-Loc"]]
    assert peaks == [0, 1, 2, 2]
    assert min(rates["Near-full"]) > max(rates["Random"]) > 5 * max(rates["none"])


def test_simulation_does_not_import_numba():
    code = (
        "from coursekit.datasets import simulate_wafers as s; s(9); import sys; print(*sys.modules)"
    )
    assert "numba" not in subprocess.check_output([sys.executable, "-c", code], text=True).split()


@pytest.mark.parametrize(
    "options", [{"n": 0}, {"n": 2.5}, {"classes": ["Ring"]}, {"shape": 30}, {"noise": -1}]
)
def test_invalid_option_is_named(options):
    with pytest.raises(InputError, match=rf"\b{next(iter(options))}\b"):
        simulate_wafers(**options)
