"""``coursekit verify``: model solutions must get all automatic points, and blanks none."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from coursekit.checks import check_names
from coursekit.grading.assignment.delimiters import validate_delimiters
from coursekit.grading.assignment.plan import GradingPlan, load_plan
from coursekit.grading.assignment.rubric_syntax import validate_rubrics
from coursekit.grading.autograde.calibration import (
    calibrate_tests,
    create_reference_submissions,
    is_accepted,
)
from coursekit.grading.autograde.result import create_result
from coursekit.grading.autograde.run import run_submission
from coursekit.grading.autograde.warmup import load_exercises
from coursekit.grading.course.layout import Course
from coursekit.grading.execution.client.launcher import KernelFactory, KernelLauncher


@dataclass(frozen=True)
class Verification:
    """`model_failures` gives the cause, and `blank_passes` the points, by cell.

    `unscored_checks` gives the cell of each check that earns no points.
    """

    assignment: str
    model_points: float
    blank_points: float
    max_points: float
    seconds: float
    model_failures: dict[str, str]
    blank_passes: dict[str, float]
    unscored_checks: dict[str, str]

    @property
    def is_sound(self) -> bool:
        return not (self.model_failures or self.blank_passes or self.unscored_checks)


def verify_assignments(
    course: Course, names: Sequence[str] | None = None
) -> Iterator[Verification]:
    """Run the model solution and the blank of each assignment, without a sandbox."""
    plans = [load_plan(course, name) for name in names or course.list_assignments()]
    imports = list(dict.fromkeys(module for plan in plans for module in plan.imports))
    if plans:
        with KernelLauncher(plans[0].limits, imports=imports) as launcher:
            yield from (_verify_plan(plan, launcher.wait_until_ready()) for plan in plans)


def _verify_plan(plan: GradingPlan, factory: KernelFactory) -> Verification:
    validate_delimiters(plan.assignment)
    validate_rubrics(plan.assignment)
    load_exercises(plan)
    model, blank = (run_submission(plan, factory, s) for s in create_reference_submissions(plan))
    calibration = calibrate_tests(plan, model, blank)
    get_label = plan.assignment.get_cell_label
    failures = {get_label(cell.key): cause for cell, cause in calibration.find_model_failures(plan)}
    for number, (repaired, execution) in enumerate(model.iterate_cells(), 1):
        cell, error = repaired.definition, execution.abort or execution.error
        if error and cell and cell.role != "test" and not is_accepted(plan, cell):
            label = get_label((cell.notebook, cell.name or f"cell {number}"))
            failures[label] = execution.describe_failure()
    model_result, blank_result = (create_result(plan, calibration, run) for run in (model, blank))
    return Verification(
        plan.assignment.name,
        model_result.points,
        blank_result.points,
        sum(cell.max_points or 0 for cell in plan.assignment.graded_cells if cell.role == "test"),
        model.seconds,
        failures,
        {get_label(cell.key): points for cell, points in calibration.find_blank_passes(plan)},
        _find_unscored_checks(plan),
    )


def _find_unscored_checks(plan: GradingPlan) -> dict[str, str]:
    labels, scored_names = dict[str, str](), set[str]()
    for notebook in plan.assignment.notebooks if plan.uses_checks else ():
        for number, cell in enumerate(notebook.cells, 1):
            names = check_names(cell.grading_source) if cell.cell_type == "code" else []
            if (cell.role == "test" and cell.max_points) or is_accepted(plan, cell):
                scored_names.update(names)
            label = plan.assignment.get_cell_label((notebook.name, cell.name or f"cell {number}"))
            labels |= dict.fromkeys(names, label)
    return {name: label for name, label in labels.items() if name not in scored_names}
