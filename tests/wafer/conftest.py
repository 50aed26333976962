import matplotlib.pyplot as plt
import pytest

from coursekit.datasets import read_wafers, simulate_wafers


@pytest.fixture(scope="session")
def simulated_wafers():
    return simulate_wafers(360, random_state=0)


@pytest.fixture(scope="session")
def real_wafers(shared):
    return read_wafers(shared / "data/wafer/wm811k_subset.npz")


@pytest.fixture(autouse=True)
def close_figures():
    yield
    plt.close("all")
