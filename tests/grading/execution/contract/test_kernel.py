"""Cells behave as in Jupyter, except where grading has no user, window or network."""

import pytest
from nbformat.v4 import new_code_cell

from tests.grading.execution.helpers import mark_backends_slow
from tests.grading.harness import RIGHT

pytestmark = mark_backends_slow("landlock", "landlock-abi4")

# Each cell's source, and a text that its outputs hold.
CELLS = {
    "def broken(:": "SyntaxError",
    "input('Name?')": "StdinNotImplementedError",
    "exit()": "SystemExit",
    "!pip install no-such-package": "Nothing is installed",
    "%pip install no-such-package": "Nothing is installed",
    "%conda install no-such-package": "Nothing is installed",
    "!python -m pip -q install 'a>1;b' && echo continued": "continued",
    "!echo 'pip can install'": "pip can install",
    "!echo 'a; pip install b'": "a; pip install b",
    "word = 'expanded'\n!echo {word} $word": "expanded expanded",
    "%matplotlib inline\nimport matplotlib.pyplot as plt\nplt.plot([1, 2]);": "image/png",
    "%matplotlib widget\nplt.plot([1, 3]);": "image/png",
    "%matplotlib qt\nplt.plot([1, 4]);": "image/png",
    "from google.colab import drive\ndrive.mount('/content/drive')\nprint('mounted')": "mounted",
    "try:\n    import google.colab\nexcept ImportError:\n    print('local')": "local",
    "import pandas as pd\ndisplay(pd.DataFrame({'a': [1]}))": "<table",
    "import asyncio\nawait asyncio.sleep(0, 5)": "'text/plain': '5'",
    "asyncio.get_running_loop().is_running()": "True",
    "type(get_ipython()).__name__": "ZMQInteractiveShell",
    "type(get_ipython().kernel).__name__": "IPythonKernel",
    "%%time\nprint(6 * 7)": "42",
    "from ipywidgets import interact\ninteract(lambda k=3: print('k is', k));": "k is 3",
    "import os\nos.system('echo from a child');": "from a child",
}
RANDOM = """import multiprocessing, random, numpy as np
def draw(_): return np.random.default_rng().random()
with multiprocessing.get_context("fork").Pool(2, maxtasksperchild=1) as pool:
    in_workers = pool.map(draw, range(2), chunksize=1)
random.seed()
print(np.random.rand(), draw(0), draw(0), np.random.RandomState().rand(), random.random(),
      random.Random().random(), len(set(in_workers)))"""


@pytest.fixture(scope="module")
def harness(sandbox_backend, create_harness):
    harness = create_harness({"test": "assert double(2) == 4"})
    notebook = harness.create_notebook(double=RIGHT)
    skipped = new_code_cell("del double", metadata={"tags": ["skip-execution"]})
    notebook.cells[1:1] = [*map(new_code_cell, CELLS), skipped]
    harness.submit_work("ann", notebook)
    for student, code in {"random": RANDOM, "twin": RANDOM, "other": f"{RANDOM}\npass"}.items():
        harness.submit_answers(**{student: code})
    harness.grade_class(sandbox=sandbox_backend)
    return harness


@pytest.mark.parametrize("source", CELLS)
def test_cell_output(harness, source):
    assert CELLS[source] in str(harness.get_outputs("ann", source))


def test_none_of_these_cells_costs_points(harness):
    assert harness.list_failed_tests("ann") == set()


def test_random_numbers_depend_on_the_students_code_alone(harness):
    first, twin, other = (
        harness.get_outputs(student, RANDOM)[-1].text.split()
        for student in ("random", "twin", "other")
    )
    assert first == twin
    assert len({*first[:-1], *other[:-1]}) == 12
    assert first[-1] == "2"
