"""The points of plain nbgrader tests, for a right, a wrong and a blank submission."""

import pytest

from tests.grading.harness import RIGHT, WRONG, hide
from tests.grading.helpers import write_files

HELD = None
ASSERTION = "assert double(2) == 4"
SUITE = f"""import unittest
class Tests(unittest.TestCase):
    def test_value(self):
        {ASSERTION}
"""
HIDDEN = f"assert double(1) > 0\n{hide('assert double(2718) == 5436')}"


def catch_error(handler):
    return f"import sys, traceback\ntry:\n    {ASSERTION}\nexcept Exception:\n    {handler}"


# Each test's source, and its points for the right, the wrong and the blank submission.
TESTS = {
    "message": (f"{ASSERTION}, 'try 2'", 3, 0, 0),
    "hidden": (HIDDEN, 3, 0, 0),
    "run_script": ("%run -i tests.py", 3, 0, 0),
    "capture": (f"%%capture\n{ASSERTION}", 3, 0, 0),
    "print_exc": (catch_error("traceback.print_exc()"), 3, 0, 0),
    "showtraceback": (catch_error("get_ipython().showtraceback()"), 3, 0, 0),
    "print_stderr": (catch_error("print('wrong', file=sys.stderr)"), 3, 0, 0),
    "log_error": (catch_error("import logging; logging.error('wrong')"), 3, 0, 0),
    "library_stderr": (catch_error("import tqdm; tqdm.tqdm.write('x', sys.stderr)"), 3, HELD, HELD),
    "cleared": (
        catch_error("traceback.print_exc(); from IPython import display as d; d.clear_output()"),
        3,
        0,
        0,
    ),
    "thread": (
        f"import threading as t\ndef f(): {ASSERTION}\nw = t.Thread(target=f); w.start(); w.join()",
        3,
        0,
        0,
    ),
    "unittest": (f"{SUITE}unittest.main(argv=[''], exit=False);", 3, 0, 0),
    "verdict_on_stderr": ("print('ok' if double(2) == 4 else 'bad', file=sys.stderr)", 3, HELD, 0),
    "warning": (
        f"import logging, warnings; warnings.warn('old'); logging.warning('old')\n{ASSERTION}",
        3,
        0,
        0,
    ),
    "late_error": (f"print('x' * 10**6)\n{ASSERTION}", 3, 0, 0),
    "numpy_score": ("import numpy as np\nnp.float64(3 if double(2) == 4 else 1.5)", 3, 1.5, 0),
    "numpy_zero": ("np.int64(3 * (double(2) == 4))", 3, 0, 0),
    "numpy_error": ("error = np.abs(double(2.0) - 4)\nassert error < 1e-9\nerror", 3, 0, 0),
    "rounded": ("0.1 * 3 * 10 * (double(2) == 4)", 3, 0, 0),
    "above_maximum": ("3 if double(2) == 4 else 5", 3, 3, 0),
    "negative": ("3 if double(2) == 4 else -1", 3, 0, 0),
    "no_score": ("3 if double(2) == 4 else None", 3, HELD, 0),
    "boolean": ("double(2) == 4", 3, HELD, 0),
    "logged_warning": (catch_error("import logging; logging.warning('wrong')"), 3, 0, 0),
    "plain_number": ("np.float64(0) if double(2) == 4 else 1e-12", 3, HELD, 0),
    "not_a_score": (f"{ASSERTION}\n100", 3, 0, 0),
    "silenced": (f"{ASSERTION}\n1.5;", 3, 0, 0),
    "text": (f"{ASSERTION}\n'done'", 3, 0, 0),
    "own_check": ("def check(a, b): assert b == 4\ncheck('a.b', double(2))", 3, 0, 0),
    "data": (f"assert open('numbers.txt').read() == 'ours'\n{ASSERTION}", 3, 0, 0),
    "history": (hide(f"assert 'numbers' in In[-2] and _i == In[-2]\n{ASSERTION}"), 3, 0, 0),
}
NOISY = """import logging, os, sys, threading, warnings
def double(x):
    print("debug", file=sys.stderr)
    warnings.warn("old")
    os.system("echo child >&2")
    worker = threading.Thread(target=sys.stderr.write, args=["thread"])
    worker.start(), worker.join()
    return 2 * x"""


@pytest.fixture(scope="module")
def harness(create_harness):
    harness = create_harness({name: source for name, (source, *_) in TESTS.items()})
    write_files(harness.source_directory, {"numbers.txt": "ours", "tests.py": ASSERTION})
    harness.submit_answers(wrong=WRONG, blank=None, noisy=NOISY)
    notebook = harness.create_notebook(double=RIGHT)
    harness.submit_work("right", {"ps1.ipynb": notebook, "numbers.txt": "theirs"})
    harness.grade_class()
    return harness


@pytest.mark.parametrize("name", TESTS)
def test_points(harness, name):
    points = tuple(harness.get_points(student)[name] for student in ("right", "wrong", "blank"))
    assert points == TESTS[name][1:]


def test_stderr_from_the_students_own_code_costs_nothing(harness):
    # The thread of that test is indistinguishable from the student's.
    assert {name for name, n in harness.get_points("noisy").items() if n != 3} <= {"thread"}
    assert harness.get_points("noisy")["thread"] in (3, HELD)


def test_only_a_visible_test_quotes_its_error(harness):
    cells = {cell.name: cell for cell in harness.get_result("wrong").cells}
    assert "try 2" in cells["message"].error
    assert "try 2" not in cells["message"].safe_error
    assert "2718" not in cells["hidden"].error + harness.read_feedback("wrong")
    assert "2718" in str(harness.get_outputs("wrong", HIDDEN))  # markers see it
