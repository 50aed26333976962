import itertools
import os
import subprocess
import time

import numpy as np
import psutil
import pytest

from coursekit.checks._probe.isolation import CAN_FORK, run_isolated
from tests.checks.helpers import SQUARES, judge_function, run_cell

pytestmark = pytest.mark.skipif(not CAN_FORK, reason="needs fork")


def loop_forever():
    while True:
        pass


def catch_timeouts():
    while True:
        try:
            loop_forever()
        except BaseException:
            continue


@pytest.mark.parametrize(
    "task",
    [
        loop_forever,
        catch_timeouts,
        lambda: sum(itertools.count()),
        lambda: list(itertools.count()),
        lambda: np.ones(2**31).sum(),
        lambda: os._exit(1),
        lambda: time.sleep(1000),
    ],
)
def test_runaway_task_costs_only_its_own_result(task):
    children = psutil.Process().children()
    assert run_isolated(lambda index: task() if index == 1 else index, 3, 30, 0.05) == [0, 2]
    assert psutil.Process().children() == children


def test_budget_ends_endless_tasks():
    assert run_isolated(lambda _: loop_forever(), 10**9, 0.1, 0.02) == []


def test_tasks_change_no_file_and_print_nothing(tmp_path, capfd):
    path = tmp_path / "data.txt"
    with path.open("w") as stream:
        tasks = [
            lambda: stream.write("x") and stream.flush(),
            lambda: open(path, "a").close(),
            lambda: path.write_text("x"),
            lambda: np.save(tmp_path / "new", 1),
            path.unlink,
            lambda: subprocess.run(["touch", tmp_path / "new"]),
            lambda: os.write(1, b"x") and None,
            lambda: "done",
        ]
        assert run_isolated(lambda index: tasks[index](), len(tasks), 30, 5) == ["done"]
    assert (list(tmp_path.iterdir()), path.read_text()) == ([path], "")
    assert capfd.readouterr() == ("", "")


def test_edits_leave_the_namespace_and_the_log_as_the_check_left_them(tmp_path):
    path = tmp_path / "log.txt"
    namespace = run_cell(f"""calls = []
def f(v):
    calls.append(1)
    with open({str(path)!r}, "a") as log:
        log.write("x")
    out, i = [], 0
    while i < len(v) - 1:
        out.append(v[i] ** 2)
        i += 1
    return out""")
    code = namespace["f"].__code__
    assert "line 7," in judge_function(SQUARES, namespace["f"]).hint
    assert (namespace["calls"], path.read_text()) == ([1], "x")
    assert namespace["f"].__code__ is code
