"""The same marks from stock nbgrader, without fork, and on a cluster."""

import os
import shutil
import sys
import threading
import time
from pathlib import Path

import nbgrader
import psutil
import pytest

from coursekit.errors import CoursekitError
from coursekit.grading.commands.grade import grade_assignment
from coursekit.grading.commands.simulate import simulate_class
from coursekit.grading.course.layout import Course
from coursekit.grading.execution.client.probe import PROBE_ACTIONS
from coursekit.grading.execution.client.selection import NoSandboxError
from coursekit.grading.storage.gradebook.marks import read_marks
from tests.grading.harness import HAS_SANDBOX, GradingHarness
from tests.grading.helpers import HW1, create_jupyter_environment, run_command

pytestmark = pytest.mark.slow


def run_nbgrader(course, *arguments):
    run_command(
        "nbgrader",
        *arguments,
        cwd=course.root,
        env=create_jupyter_environment(course.root / ".jupyter"),
    )


def copy_course(course, directory):
    return Course(shutil.copytree(course.root, directory / "twin"))


def test_nbgraders_example_course_gets_its_marks_cell_for_cell(tmp_path):
    example, root = Path(nbgrader.__file__).parent / "docs/source/user_guide", tmp_path / "root"
    for step in ("source", "submitted"):
        shutil.copytree(example / step, root / step)
    (root / "nbgrader_config.py").write_text("c.IncludeHeaderFooter.header = 'source/header.ipynb'")
    (root / "submitted/half/ps1").mkdir(parents=True)
    shutil.copy(root / "submitted/hacker/ps1/problem2.ipynb", root / "submitted/half/ps1")
    course = Course(root)
    run_nbgrader(course, "generate_assignment", "ps1")
    stock_course = copy_course(course, tmp_path)
    run_nbgrader(stock_course, "autograde", "ps1")
    grade_assignment(course, "ps1", sandbox=HAS_SANDBOX)
    expected = read_marks(stock_course, "ps1")
    assert len(expected) == 3 and any(mark.auto for mark in expected["hacker"].values())
    assert read_marks(course, "ps1") == expected

    for each_course in (course, stock_course):
        run_nbgrader(each_course, "export", "--to", "marks.csv")
    exported = [
        sorted((c.root / "marks.csv").read_text().splitlines()) for c in (course, stock_course)
    ]
    assert exported[0] == exported[1]
    run_nbgrader(course, "generate_feedback", "ps1", "--force")
    assert (
        "sum_of_squares"
        in (course.get_feedback_directory("hacker", "ps1") / "problem1.html").read_text()
    )


def test_stock_nbgrader_gives_our_assignment_the_same_marks(course, tmp_path):
    simulate_class(course, HW1, 5)
    stock_course = copy_course(course, tmp_path)
    run_nbgrader(stock_course, "autograde", HW1)
    grade_assignment(course, HW1, sandbox=HAS_SANDBOX)
    assert read_marks(course, HW1) == read_marks(stock_course, HW1)


def test_without_fork_new_processes_give_the_same_marks(course, hw1_notebook, monkeypatch):
    harness = GradingHarness(course)
    monkeypatch.delattr(os, "fork", raising=False)
    harness.write_settings("limits", cell_seconds=8)
    harness.submit_work("right", hw1_notebook())
    hangs, crashes = "import time; time.sleep(999)", "import os; os._exit(1)"
    answers = {
        "type_shares": f"def type_shares(types):\n    {hangs}",
        "numeric_terms": f"def numeric_terms(column):\n    {crashes}",
    }
    harness.submit_work("wrong", hw1_notebook(**answers))
    grade_assignment(harness.course, HW1, sandbox=False, jobs=2)
    assert (harness.list_failed_tests("right"), harness.list_failed_tests("wrong")) == (
        set(),
        {"shares", "numeric"},
    )


@pytest.fixture
def cluster(tmp_path):
    """A scheduler and two workers on loopback, each a process of its own."""
    distributed = pytest.importorskip("distributed")
    # Even without a dashboard, Dask serves a health page: keep that on loopback too.
    local = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
    local["scheduler_kwargs"] = {"dashboard": False}
    with distributed.LocalCluster(
        n_workers=0, processes=False, protocol="tcp", **local
    ) as scheduler:
        command = [sys.executable, "-m", "distributed.cli.dask_worker", scheduler.scheduler_address]
        command += ["--host", "127.0.0.1", "--nthreads", "1", "--no-nanny", "--no-dashboard"]
        command += ["--dashboard-address", "127.0.0.1:0", "--local-directory", str(tmp_path)]
        workers = [psutil.Popen(command, cwd=tmp_path) for _ in range(2)]
        try:
            scheduler.wait_for_workers(2, timeout=120)
            yield scheduler.scheduler_address, workers
        finally:
            for worker in workers:
                if worker.poll() is None:
                    worker.kill()
                worker.wait()


def test_a_cluster_that_loses_a_worker_gives_the_same_marks(course, tmp_path, cluster):
    address, workers = cluster
    simulate_class(course, HW1, 12)
    local = copy_course(course, tmp_path)
    local_summary = grade_assignment(local, HW1, sandbox=HAS_SANDBOX)
    finished = threading.Event()

    def kill_halfway():
        while (
            len(list(course.get_step_directory("feedback").glob("*"))) < 5 and not finished.is_set()
        ):
            time.sleep(0.02)
        workers[0].kill()

    killer = threading.Thread(target=kill_halfway)
    killer.start()
    try:
        summary = grade_assignment(course, HW1, scheduler=address, sandbox=HAS_SANDBOX)
    finally:
        finished.set()
        killer.join()
    assert workers[0].wait(10) != 0
    assert len(summary.graded) == 12
    assert summary.sandboxes == local_summary.sandboxes
    assert read_marks(course, HW1) == read_marks(local, HW1)


@pytest.mark.skipif(not HAS_SANDBOX, reason="needs a sandbox")
def test_a_worker_refuses_a_backend_that_fails_the_probe(course, cluster):
    def claim_isolation():
        from coursekit.grading.execution.sandbox.registry import get_backend

        get_backend("none").is_isolated = True
        get_backend("none").create_startup_error = get_backend("landlock").create_startup_error

    address, _ = cluster
    with pytest.importorskip("distributed").Client(address, set_as_default=False) as client:
        client.run(claim_isolation)
    simulate_class(course, HW1, 1)
    with pytest.raises(NoSandboxError) as raised:
        grade_assignment(course, HW1, scheduler=address, sandbox=False)
    assert all(action in raised.value.refusals[0].cause for action in PROBE_ACTIONS)
    assert read_marks(course, HW1) == {}


def test_an_address_that_is_no_scheduler_is_named(course):
    pytest.importorskip("distributed")
    simulate_class(course, HW1, 1)
    with pytest.raises(CoursekitError, match="nonsense://"):
        grade_assignment(course, HW1, scheduler="nonsense://127.0.0.1")
