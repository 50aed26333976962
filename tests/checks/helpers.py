"""Judge source code as if it were a notebook's cell."""

import linecache
from functools import partial

from coursekit.checks import Exercise, answer, judge

# Far more than any test needs, so that no result depends on the machine's speed.
DIAGNOSIS_SECONDS = 30


def generate_table(rng, size):
    return {"X": rng.normal(size=(size, size + 1)).round(1) + 5, "k": size}


def generate_values(rng, size):
    return {"values": (rng.choice(50, size, replace=False) + 2).tolist()}


CENTER = Exercise("toy.center", inputs=generate_table, reference=lambda X, k: k * (X - X.mean(0)))
SQUARES = Exercise("toy.squares", inputs=generate_values, reference=lambda v: [x * x for x in v])


def run_cell(source):
    filename, namespace = f"<cell {hash(source)}>", {"__name__": "__main__"}
    linecache.cache[filename] = (len(source), None, source.splitlines(True), filename)
    exec("import numpy as np\nfrom functools import partial", namespace)
    exec(compile(source, filename, "exec"), namespace)
    return namespace


def judge_function(exercise, solution):
    return judge([exercise.visible], partial(answer, solution), diagnosis_seconds=DIAGNOSIS_SECONDS)


def judge_cell(exercise, source, argument="f"):
    """`argument` is the second argument of the `check` call."""
    return judge_function(exercise, eval(argument, run_cell(source)))
