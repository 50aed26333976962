"""Start kernels that have loaded and compiled all that one assignment needs."""

import logging
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from coursekit.checks import Cases
from coursekit.grading.assignment.plan import GradingPlan
from coursekit.grading.common.files import compute_digest
from coursekit.grading.execution.client.cache import open_kernel_cache
from coursekit.grading.execution.client.launcher import KernelLauncher
from coursekit.grading.execution.client.selection import BackendSelector
from coursekit.grading.execution.client.session import CellExecutionRequest, NotebookSession
from coursekit.grading.execution.client.workspace import create_workspace
from coursekit.grading.execution.sandbox.backend import SandboxBackend
from coursekit.grading.storage.submissions import Submission

_CLASSIFIER_WARMUP = """
from coursekit import datasets, fca, patterns
table = datasets.load("hepatitis")
for rule in ("generators", "auto", "leave-one-out"):
    model = {}(rule=rule).fit(table.X, table.y)
    model.predict(table.X), model.explain(table.X[:1])
"""
# The library's classes that run Numba code, each with a cell that compiles it.
_WARMUP_CELLS = {
    "LazyFCAClassifier": _CLASSIFIER_WARMUP.format("fca.LazyFCAClassifier"),
    "PatternClassifier": _CLASSIFIER_WARMUP.format("patterns.PatternClassifier"),
    "WaferFeatures": "from coursekit import datasets, wafer\n"
    "wafer.WaferFeatures().fit_transform(datasets.simulate_wafers(9).maps)",
}
_WRITE_MANIFEST = (
    "from coursekit.grading.execution.kernel.preload import write_preload_manifest\n"
    "write_preload_manifest({!r})"
)

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class KernelOptions:
    """`backends` are tried in order.

    Paths are strings, since path objects do not travel from Windows to Linux workers.
    """

    backends: Sequence[str]
    hidden_paths: Sequence[str] = ()
    warmup_cells: Sequence[str] = ()


def select_warmup_cells(plan: GradingPlan, submissions: Iterable[Submission]) -> list[str]:
    """Cells that compile the classes which students call and the model solution may not."""
    released_counts = {
        name: plan.assignment.student_text.count(f"{name}(") for name in _WARMUP_CELLS
    }
    class_names = {
        name
        for submission in submissions
        for content in submission.files.values()
        for name in _WARMUP_CELLS
        if content.count(f"{name}(".encode()) > released_counts[name]
    }
    return [_WARMUP_CELLS[name] for name in sorted(class_names)]


def load_exercises(plan: GradingPlan) -> None:
    """Raise for a check that is not declared, and create the visible cases of the others."""
    for name in plan.check_names:
        exercise = plan.find_exercise(name)
        with suppress(Exception):  # the model solution's run reports it
            exercise.visible  # noqa: B018


def launch_kernels(plan: GradingPlan, options: KernelOptions) -> BackendSelector:
    hidden_paths = list(map(Path, options.hidden_paths))
    return BackendSelector(options.backends, partial(_launch_backend, plan, options), hidden_paths)


def _launch_backend(
    plan: GradingPlan, options: KernelOptions, backend: SandboxBackend
) -> KernelLauncher:
    sources = [*plan.model_code * plan.uses_checks, *options.warmup_cells]
    with open_kernel_cache() as (cache_directory, state_digest):
        name = f"{state_digest[:16]}-{compute_digest(sources)[:16]}"
        manifest_path = cache_directory / "manifests" / name
        if sources and not manifest_path.exists():
            _run_warmup(plan, sources, cache_directory, manifest_path)
    return KernelLauncher(
        plan.limits,
        backend=backend,
        hidden_paths=list(map(Path, options.hidden_paths)),
        imports=plan.imports,
        preload_manifest_path=manifest_path,
        cache_directory=cache_directory,
    )


def _run_warmup(
    plan: GradingPlan, sources: list[str], cache_directory: Path, manifest_path: Path
) -> None:
    """Run the instructor's code once, to compile the library and record what it loads."""
    logger.info("Filling the kernel cache in %s.", cache_directory)
    manifest_path.parent.mkdir(exist_ok=True)
    for path in manifest_path.parent.iterdir():
        if path.name[:16] != manifest_path.name[:16]:
            path.unlink()
    limits = replace(plan.limits, cell_seconds=max(plan.limits.cell_seconds, 300))
    workspace = create_workspace(plan.files, plan.executable_files)

    def load_cases(name: str) -> list[Cases]:
        return [plan.find_exercise(name).visible]

    with (
        KernelLauncher(
            limits, cache_directory=cache_directory, is_cache_writable=True, fork=False
        ) as launcher,
        NotebookSession(launcher.wait_until_ready(), workspace, load_cases) as session,
    ):
        for source in (*sources, _WRITE_MANIFEST.format(str(manifest_path))):
            session.run_cell(CellExecutionRequest(source, judges_checks=True))
