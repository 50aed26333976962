"""Run submissions on a Dask cluster, whose workers need coursekit but not the course directory."""

import tempfile
import threading
from collections.abc import Generator, Iterable, Iterator
from contextlib import ExitStack, suppress
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import Any

from coursekit.errors import CoursekitError, import_extra
from coursekit.grading.assignment.digests import compute_grader_digest
from coursekit.grading.assignment.plan import GradingPlan
from coursekit.grading.autograde.run import SubmissionRun, run_submission
from coursekit.grading.autograde.warmup import KernelOptions, launch_kernels, load_exercises
from coursekit.grading.common.errors import RetryableGradingError
from coursekit.grading.common.files import compute_digest, write_file_atomically
from coursekit.grading.execution.client.launcher import KernelFactory
from coursekit.grading.execution.client.selection import SandboxChoice
from coursekit.grading.storage.submissions import Submission

distributed: Any = import_extra("distributed", "cluster")

CONNECT_TIMEOUT_SECONDS = 30
_Outcome = tuple[SubmissionRun, SandboxChoice | None]


class GradingWorkerPlugin(distributed.WorkerPlugin):
    """One run's plan and fork server on a worker. Workers that join later get one too."""

    def __init__(self, plan: GradingPlan, options: KernelOptions) -> None:
        self._plan, self._options = replace(plan, course_root=None), options
        self._grader_digest = compute_grader_digest(plan)

    def setup(self, worker: Any) -> None:
        self._lock, self._resources = threading.Lock(), ExitStack()
        self._factory: KernelFactory | None = None
        self._worker_directory = worker.local_directory

    def teardown(self, worker: Any) -> None:
        self._resources.close()

    def run_submission(self, submission: Submission) -> _Outcome:
        with self._lock:
            self._factory = self._factory or self._launch_kernels()
        return run_submission(self._plan, self._factory, submission), self._selector.choice

    def _launch_kernels(self) -> KernelFactory:
        if compute_grader_digest(self._plan) != self._grader_digest:
            raise CoursekitError("A worker has another coursekit: install this one on all of them.")
        root = self._resources.enter_context(tempfile.TemporaryDirectory(prefix="coursekit-"))
        for name, content in self._plan.declarations.items():
            write_file_atomically(Path(root, "exercises", name), content)
        self._plan = replace(self._plan, course_root=Path(root))
        hidden_paths = [*self._options.hidden_paths, root, self._worker_directory]
        options = replace(self._options, hidden_paths=hidden_paths)
        self._selector = self._resources.enter_context(launch_kernels(self._plan, options))
        return self._selector.wait_until_ready()


def _run_in_worker(plugin_name: str, submission: Submission) -> _Outcome:
    return distributed.get_worker().plugins[plugin_name].run_submission(submission)


def run_on_cluster(
    plan: GradingPlan, options: KernelOptions, submissions: Iterable[Submission], address: str
) -> Generator[_Outcome, None, None]:
    """Runs as they finish. The scheduler gives the work of a lost worker to another."""
    load_exercises(plan)
    with _connect_client(address) as client:
        # Named after the course, so that a killed run leaves no second plugin behind.
        name = f"coursekit-{compute_digest([str(plan.course_root), plan.assignment.name])[:12]}"
        try:
            client.register_plugin(GradingWorkerPlugin(plan, options), name=name)
            yield from _map_submissions(client, name, iter(submissions))
        except ImportError as error:
            raise CoursekitError(
                f"The cluster lacks a library ({error}): install coursekit on all its machines."
            ) from error
        finally:
            with suppress(Exception):  # the scheduler may be gone
                client.unregister_worker_plugin(name)


def _connect_client(address: str) -> Any:
    try:
        client = distributed.Client(address, timeout=CONNECT_TIMEOUT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise CoursekitError(
            f"No Dask scheduler answers at {address}: check the address, such as tcp://host:8786."
        ) from error
    try:
        client.wait_for_workers(1, timeout=CONNECT_TIMEOUT_SECONDS)
    except TimeoutError as error:
        client.close()
        raise CoursekitError(f"{address} has no workers: start some with `dask worker`.") from error
    return client


def _map_submissions(
    client: Any, plugin_name: str, submissions: Iterator[Submission]
) -> Iterator[_Outcome]:
    running = distributed.as_completed(loop=client.loop)
    students: dict[str, str] = {}

    def fill_queue() -> None:
        free_slots = 2 * max(1, sum(client.nthreads().values())) - len(students)
        for submission in islice(submissions, max(0, free_slots)):
            future = client.submit(_run_in_worker, plugin_name, submission, pure=False)
            students[future.key] = submission.student
            running.add(future)

    fill_queue()
    for future in running:
        student = students.pop(future.key)
        try:
            yield future.result()
        except distributed.KilledWorker:
            failure = RetryableGradingError("Every worker that took it was lost: grade again.")
            yield SubmissionRun(student, failure=failure), None
        except distributed.CancelledError as error:
            raise CoursekitError("The scheduler was lost: start it, and grade again.") from error
        fill_queue()
