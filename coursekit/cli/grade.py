"""Commands that run notebooks."""

from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from coursekit.cli._course import open_course
from coursekit.cli._output import print_line, print_table
from coursekit.errors import CoursekitError

if TYPE_CHECKING:
    from coursekit.grading.commands.grade import GradingSummary

app = typer.Typer()

# By the sign of a total's change: the verb after a run, and after a dry run.
_CHANGE_VERBS = {
    1: ("rose", "would rise"),
    -1: ("fell", "would fall"),
    0: ("changed with an equal total", "would change with an equal total"),
    None: ("are open again", "would be open again"),
}


@app.command("check")
def run_check(
    notebook: Annotated[Path, typer.Argument(help="Your assignment notebook.")],
    full: Annotated[
        bool, typer.Option("--full", help="Give the mark that grading would, on new cases too.")
    ] = False,
) -> None:
    """Run a notebook from the top, and list its checks."""
    if failed_names := (_print_marks if full else _print_checks)(notebook):
        raise CoursekitError(f"Not all checks pass yet: start with {failed_names[0]}.")


def _print_checks(notebook: Path) -> list[str]:
    from coursekit.grading.commands.selfcheck import check_notebook

    report = check_notebook(notebook)
    for text in (*report.errors, *map(str, report.verdicts.values())):
        print(f"\n{text}\n" if "\n" in text else text)
    failed_names = [name for name, verdict in report.verdicts.items() if not verdict.passed]
    print(f"\n{len(report.verdicts) - len(failed_names)} of {len(report.verdicts)} checks pass.")
    if count := sum(verdict.is_provisional for verdict in report.verdicts.values()):
        print(f"For {count} of them only the form was tested: grading judges the value.")
    return failed_names


def _print_marks(notebook: Path) -> list[str]:
    from coursekit.grading.commands.selfcheck import grade_notebook

    result, rows = grade_notebook(notebook), []
    for cell in result.cells:
        for text in filter(None, [cell.error, *(v for v in cell.verdicts if not v.passed)]):
            print(f"{cell.name}: {text}\n")
        points = "?" if cell.points is None else f"{cell.points:g}"
        note = "marked by a person" if cell.manual else ""
        rows.append((cell.name, f"{points} of {cell.max_points:g}", note))
    print_table(("Cell", "Points", ""), rows)
    print(f"\n{result.points:g} of {result.max_points:g} automatic points.")
    return [c.name for c in result.cells if not c.manual and c.points != c.max_points]


@app.command("verify")
def run_verify(
    assignment: Annotated[str | None, typer.Argument(help="By default, all of them.")] = None,
) -> None:
    """Prove the course sound: model solutions get all automatic points, and blanks none."""
    from coursekit.grading.commands.verify import verify_assignments

    with open_course() as course:
        names, unsound_names = [course.resolve_assignment(assignment)] if assignment else None, []
        for result in verify_assignments(course, names):
            print_line(
                f"{result.assignment}: {'' if result.is_sound else 'NOT '}sound. The model "
                f"solution gets {result.model_points:g} of {result.max_points:g} automatic points "
                f"in {result.seconds:.1f} s, and the blank {result.blank_points:g}."
            )
            for line in _format_calibration(
                result.assignment, result.model_failures, result.blank_passes
            ):
                print_line(f"  {line}")
            for name, label in result.unscored_checks.items():
                print_line(
                    f"  The check {name} in {label} earns no points: make that cell an "
                    "Autograder test with points, or list its id in `accepted_tests`."
                )
            unsound_names += [] if result.is_sound else [result.assignment]
    if unsound_names:
        raise CoursekitError(f"Fix {', '.join(unsound_names)} as listed above, and verify again.")


@app.command("grade")
def run_grade(
    assignment: Annotated[str, typer.Argument(help="Such as hw1.")],
    jobs: Annotated[
        int | None, typer.Option(min=1, help="Submissions at a time. By default, one per core.")
    ] = None,
    scheduler: Annotated[
        str | None, typer.Option(metavar="ADDRESS", help="Grade on this Dask cluster.")
    ] = None,
    sandbox: Annotated[
        bool, typer.Option(help="Without it, students' code runs with all your rights.")
    ] = True,
    backend: Annotated[
        str | None,
        typer.Option(
            metavar="NAME", help="Only this sandbox: bubblewrap, landlock, landlock-abi4."
        ),
    ] = None,
    student: Annotated[
        list[str] | None, typer.Option(metavar="ID", help="Only this student. Can be repeated.")
    ] = None,
    force: Annotated[bool, typer.Option("--force", help="Also what has not changed.")] = False,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="List the marks that would change, and save nothing.")
    ] = False,
    reason: Annotated[str, typer.Option(help="Why marks change, for the log.")] = "",
) -> None:
    """Grade what is new or changed, and write feedback."""
    from coursekit.grading.commands.grade import grade_assignment

    if backend and not sandbox:
        raise typer.BadParameter("it contradicts --no-sandbox.", param_hint="--backend")
    with open_course() as course:
        summary = grade_assignment(
            course,
            assignment,
            jobs=jobs,
            sandbox=backend or sandbox,
            scheduler=scheduler,
            students=student or None,
            force=force,
            dry_run=dry_run,
            reason=reason,
        )
    for line in format_summary(summary):
        print_line(line)
    if sandbox and summary.model_failures:
        print("The sandbox has no network, and no data outside the assignment's source directory.")
    if open_students := {*summary.retry, *(s for ids in summary.held.values() for s in ids)}:
        raise CoursekitError(
            f"The marks of {len(open_students)} of the students are not final: fix or accept what "
            "is listed above, and grade again."
        )


@app.command("mark", context_settings={"allow_extra_args": True, "ignore_unknown_options": True})
def run_mark(
    context: typer.Context, assignment: Annotated[str, typer.Argument(help="Such as hw1.")]
) -> None:
    """Mark the written answers by question, in the browser. Other options go to JupyterLab."""
    from coursekit.grading.commands.mark import get_hub_url, prepare_page, run_server

    with open_course() as course:
        path = prepare_page(course, assignment)
    if url := get_hub_url(path):
        print_line(f"Open this address on your hub: {url}")
        print_line(f"The server's formgrader must be configured for the course in {course.root}.")
    else:
        print_line(f"The marking page is at /{path} on this server. Ctrl-C stops it.")
        run_server(course, path, context.args)


def format_summary(summary: "GradingSummary") -> Iterator[str]:
    from coursekit.grading.course.layout import MISPLACED_MESSAGE

    name = summary.assignment
    counts = f"{len(summary.graded)} graded, {len(summary.unchanged)} unchanged"
    yield f"{name}: {counts}, {len(summary.no_mark)} without a mark."
    yield from _format_total_changes(summary)
    yield from (f"Sandbox: {description}" for description in summary.sandboxes)
    yield from (f"No mark for {s}: {cause}" for s, cause in sorted(summary.no_mark.items()))
    if summary.misplaced:
        yield f"{MISPLACED_MESSAGE.format(name)}: {', '.join(summary.misplaced)}"
    for (cell, reason), students in summary.held.items():
        reason = "" if cell in summary.model_failures else f" {reason}"
        yield f"The points for {cell} are held for {_format_ids(students)}.{reason}"
    held_cells = [cell for cell, _ in summary.held]
    yield from _format_calibration(name, summary.model_failures, summary.blank_passes, held_cells)
    if summary.undecided_files:
        yield (
            f"These files were absent during grading: {_format_ids(summary.undecided_files)}. If "
            f"a test needs one, list it in `test_files` under [assignments.{name}]."
        )
    if summary.pending_changes:
        yield "This version of the grader would change these marks. They stay as they are:"
        yield from (f"  {s}: {', '.join(c)}" for s, c in sorted(summary.pending_changes.items()))
        yield f"To accept them, run `coursekit grade {name} --force`, with or without --student."
    if summary.changed:
        yield f"Marked answers have changed, so mark again: {', '.join(sorted(summary.changed))}."
    if summary.with_warnings:
        yield f"{len(summary.with_warnings)} with warnings: run `coursekit report {name}`."
    if summary.is_dry_run:
        yield "This was a dry run: nothing was saved."


def _format_total_changes(summary: "GradingSummary") -> Iterator[str]:
    def format_pair(*values: float | None) -> str:
        return " -> ".join("open" if value is None else f"{value:g}" for value in values)

    lines: dict[tuple[str, str], list[str]] = {verbs: [] for verbs in _CHANGE_VERBS.values()}
    for change in summary.total_changes:
        old, new = change.old_total, change.new_total
        cells = ", ".join(f"{name} {format_pair(*pair)}" for name, pair in change.cells.items())
        verbs = _CHANGE_VERBS[None if new is None else (new > old) - (new < old)]
        lines[verbs].append(f"  {change.student}: {format_pair(old, new)} ({cells})")
    for verbs, group in lines.items():
        yield from [f"Marks {verbs[summary.is_dry_run]} for {len(group)}:", *group] * bool(group)
    if summary.is_dry_run and not summary.total_changes:
        yield "No existing mark would change."


def _format_calibration(
    assignment: str,
    model_failures: dict[str, str],
    blank_passes: dict[str, float],
    held_cells: list[str] | None = None,
) -> Iterator[str]:
    yield from (f"The model solution fails {c}. {cause}" for c, cause in model_failures.items())
    for cell, points in blank_passes.items():
        yield f"The blank passes {cell}, for {points:g} points: it needs no work."
    if cells := list(dict.fromkeys([*model_failures, *blank_passes, *(held_cells or ())])):
        listing = ", ".join(f'"{cell}"' for cell in cells)
        yield (
            f"Fix the source, or accept these results with accepted_tests = [{listing}] under "
            f"[assignments.{assignment}] in course.toml."
        )
    if held_cells:
        yield "Points that you enter in formgrader also settle a held test."


def _format_ids(ids: list[str]) -> str:
    return ", ".join(sorted(ids)[:10]) + (f" and {len(ids) - 10} more" if len(ids) > 10 else "")
