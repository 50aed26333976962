"""Grade many submissions of one assignment, after the model solution and the blank."""

import sys
import sysconfig
from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import ExitStack, closing, contextmanager
from itertools import chain
from pathlib import Path

from coursekit._utils.parallel import get_cpu_count
from coursekit.grading.assignment import digests
from coursekit.grading.assignment.plan import GradingPlan
from coursekit.grading.autograde import calibration as calibrating
from coursekit.grading.autograde.calibration import BLANK_ID, MODEL_ID, Calibration
from coursekit.grading.autograde.pool import run_locally
from coursekit.grading.autograde.result import create_result
from coursekit.grading.autograde.run import SubmissionRun
from coursekit.grading.autograde.warmup import KernelOptions, launch_kernels, select_warmup_cells
from coursekit.grading.common.cache import read_cached_value, write_cached_value
from coursekit.grading.common.files import compute_digest
from coursekit.grading.course.layout import STATE_DIRECTORY, STEPS, Course
from coursekit.grading.execution.client.selection import SandboxChoice
from coursekit.grading.execution.sandbox.registry import list_candidate_backends
from coursekit.grading.results import Result
from coursekit.grading.storage.submissions import Submission

_Outcome = tuple[SubmissionRun, SandboxChoice | None]


class Batch:
    """One run of ``grade``. `calibration` is complete once the first result is out.

    `sandbox` is a backend's name, several to try in order, or whether to use the default ones.
    `sandbox_choices` collects the backend that each worker has chosen.
    """

    def __init__(
        self,
        course: Course,
        plan: GradingPlan,
        *,
        sandbox: bool | str | tuple[str, ...],
        jobs: int | None = None,
        scheduler: str | None = None,
    ) -> None:
        self._course, self._plan = course, plan
        self._backends, self._jobs, self._scheduler = _list_backends(sandbox), jobs, scheduler
        self.sandbox_choices: set[SandboxChoice] = set()
        self._cache_path = course.root / STATE_DIRECTORY / f"{plan.assignment.name}.calibration"
        self.calibration = Calibration()

    @contextmanager
    def start_grading(
        self, students: list[str], read_submission: Callable[[str], Submission]
    ) -> Iterator[Iterator[tuple[SubmissionRun, Result]]]:
        """Start loading the kernels, and yield an iterator over the results as they finish."""
        plan, cache_key = self._plan, self._compute_cache_key()
        cached = read_cached_value(self._cache_path, cache_key, Calibration)
        references = [] if cached else calibrating.create_reference_submissions(plan)
        submissions = chain(references, map(read_submission, students))
        warmup_cells = select_warmup_cells(plan, map(read_submission, students))
        options = KernelOptions(self._backends, self._list_hidden_paths(), warmup_cells)
        runs: Generator[_Outcome, None, None]
        with ExitStack() as stack:
            if self._scheduler:
                from coursekit.grading.autograde.cluster import run_on_cluster

                runs = run_on_cluster(plan, options, submissions, self._scheduler)
            else:
                jobs = min(self._jobs or get_cpu_count(), len(references) + len(students))
                selector = stack.enter_context(launch_kernels(plan, options))
                runs = run_locally(plan, selector, submissions, jobs)
            yield self._score_runs(stack.enter_context(closing(runs)), cached, cache_key)

    def _score_runs(
        self, runs: Iterable[_Outcome], calibration: Calibration | None, cache_key: str
    ) -> Iterator[tuple[SubmissionRun, Result]]:
        """A run that finishes before the model solution and the blank waits for them."""
        waiting: dict[str, SubmissionRun] = {}
        for run, choice in runs:
            self.sandbox_choices |= {choice} if choice else set()
            waiting[run.student] = run
            if not calibration and waiting.keys() >= {MODEL_ID, BLANK_ID}:
                model, blank = waiting.pop(MODEL_ID), waiting.pop(BLANK_ID)
                calibration = calibrating.calibrate_tests(self._plan, model, blank)
                if not calibration.find_model_failures(self._plan):  # it may be the machine's fault
                    write_cached_value(self._cache_path, cache_key, calibration)
            while calibration and waiting:
                self.calibration, run = calibration, waiting.pop(next(iter(waiting)))
                yield run, create_result(self._plan, calibration, run)

    def _compute_cache_key(self) -> str:
        """Of the assignment's version, and of where it runs."""
        plan, libraries = self._plan, Path(sysconfig.get_path("purelib"))
        machine = (self._backends, self._scheduler, sys.path, libraries.stat().st_mtime_ns)
        parts = [repr(machine), plan.assignment.student_text, *plan.model_code]
        parts += [digests.compute_tests_digest(plan), digests.compute_settings_digest(plan)]
        return compute_digest([*parts, digests.compute_grader_digest(plan)])

    def _list_hidden_paths(self) -> list[str]:
        """What the sandbox must not show, even if it lies among the system's or Python's files."""
        course = self._course
        paths = [course.root, course.gradebook_path, *map(course.get_step_directory, STEPS)]
        paths += course.list_notebooks(self._plan.assignment.name)  # the probe tries these
        return [*map(str, paths), course.config.Exchange.get("root") or str(course.root)]


def _list_backends(sandbox: bool | str | tuple[str, ...]) -> tuple[str, ...]:
    if isinstance(sandbox, bool):
        return list_candidate_backends() if sandbox else ("none",)
    return list_candidate_backends(sandbox) if isinstance(sandbox, str) else sandbox
