"""Run submissions on this machine's cores. Each worker process judges one at a time."""

import multiprocessing
import os
import signal
import threading
from collections.abc import Generator, Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, BrokenExecutor, ProcessPoolExecutor, wait
from contextlib import closing
from itertools import islice

from threadpoolctl import threadpool_limits

from coursekit.errors import CoursekitError
from coursekit.grading.assignment.plan import GradingPlan
from coursekit.grading.autograde.run import SubmissionRun, run_submission
from coursekit.grading.autograde.warmup import load_exercises
from coursekit.grading.execution.client.launcher import KernelFactory, can_fork
from coursekit.grading.execution.client.selection import BackendSelector, SandboxChoice
from coursekit.grading.storage.submissions import Submission

_MAX_WORKERS = 61  # Windows allows no more
_worker_context: tuple[GradingPlan, KernelFactory]


def run_locally(
    plan: GradingPlan, selector: BackendSelector, submissions: Iterable[Submission], jobs: int
) -> Generator[tuple[SubmissionRun, SandboxChoice], None, None]:
    """Runs as they finish. Only a few submissions are in memory at any time."""
    with threadpool_limits(1):
        load_exercises(plan)  # once, while the fork server loads, and not in each worker
        factory = selector.wait_until_ready()
        if jobs == 1:
            runs = (run_submission(plan, factory, submission) for submission in submissions)
        else:
            runs = _run_in_pool(plan, factory, iter(submissions), jobs)
        with closing(runs):
            yield from ((run, selector.choice) for run in runs)


def _run_in_pool(
    plan: GradingPlan, factory: KernelFactory, submissions: Iterator[Submission], jobs: int
) -> Generator[SubmissionRun, None, None]:
    context = multiprocessing.get_context("fork" if can_fork() else "spawn")
    other_children = set(multiprocessing.active_children())
    pool = ProcessPoolExecutor(min(jobs, _MAX_WORKERS), context, _start_worker, (plan, factory))
    try:
        running = {pool.submit(_run_in_worker, item) for item in islice(submissions, 2 * jobs)}
        while running:
            finished, running = wait(running, return_when=FIRST_COMPLETED)
            running |= {pool.submit(_run_in_worker, s) for s in islice(submissions, len(finished))}
            yield from (future.result() for future in finished)
    except BaseException as error:
        for worker in set(multiprocessing.active_children()) - other_children:
            worker.kill()
        if isinstance(error, BrokenExecutor):
            raise CoursekitError(
                "A worker was killed, perhaps for lack of memory: grade again, with fewer --jobs."
            ) from error
        raise
    finally:
        pool.shutdown(cancel_futures=True)


def _start_worker(plan: GradingPlan, factory: KernelFactory) -> None:
    global _worker_context
    _worker_context = (plan, factory)
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the main process handles it
    threadpool_limits(1)  # OpenMP's threads do not survive a fork
    threading.Thread(target=_exit_with_parent, daemon=True).start()


def _exit_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)


def _run_in_worker(submission: Submission) -> SubmissionRun:
    return run_submission(*_worker_context, submission)
