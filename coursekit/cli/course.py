"""Commands that create and update a course or a learner's directory."""

from pathlib import Path
from typing import Annotated

import typer

from coursekit.cli._changes import print_changes
from coursekit.cli._course import open_course
from coursekit.cli._output import print_line, print_table

app = typer.Typer()


@app.command("demo")
def run_demo(
    directory: Annotated[Path, typer.Argument(metavar="[DIR]")] = Path("coursekit-demo"),
    whole_course: Annotated[
        bool, typer.Option("--all", help="Grade every assignment, not only the first.")
    ] = False,
) -> None:
    """Release, collect, grade and report a simulated class."""
    from coursekit.grading.commands.demo import create_demo_course, finish_demo, run_demo_round

    course = create_demo_course(directory, whole_course=whole_course)
    for name in course.list_assignments():
        print(f"{name}: grading a simulated class\n", flush=True)
        demo_round, rows = run_demo_round(course, name), []
        for student, result in demo_round.results.items():
            verdicts = (verdict for cell in result.cells for verdict in cell.verdicts)
            mistakes = "; ".join(dict.fromkeys(v.mistake for v in verdicts if v.mistake))
            points = f"{result.points:2g} / {result.max_points:g}"
            rows.append((student, demo_round.kinds[student], points, mistakes))
        print_table(("Student", "Simulated as", "Points", "Mistakes recognised"), rows)
        print(f"\nReport:   {demo_round.report_path}")
        print(f"Feedback: {demo_round.feedback_path} (one for each student)\n")
    marks_path, handout_path = finish_demo(course)
    print(f"Marks:    {marks_path}")
    print(f"Handout:  {handout_path}")
    print(f"\nTwo simulated markers have left you a few answers. In {course.root}, try:")
    print("  coursekit mark hw1        mark them by rubric")
    print("  coursekit explain sim03   a corrected mark and its history")
    print("  coursekit explain sim11   late work, a slip day and a penalty")


@app.command("lab", context_settings={"allow_extra_args": True, "ignore_unknown_options": True})
def run_lab(
    context: typer.Context,
    directory: Annotated[
        str, typer.Argument(metavar="[DIR]", help="By default the one you are in, or coursework.")
    ] = "",
    solutions: Annotated[
        bool, typer.Option("--solutions", help="Copy the worked solutions too.")
    ] = False,
    no_open: Annotated[bool, typer.Option("--no-open", help="Only copy the notebooks.")] = False,
) -> None:
    """Copy the course into DIR, or update it there, and open JupyterLab.

    Your answers are kept. Other options go to JupyterLab: --port=8890, --no-browser.
    """
    from coursekit.grading.commands import lab
    from coursekit.grading.common.notes import format_count

    options = context.args
    if directory.startswith("-"):  # an option of JupyterLab's, and no DIR
        directory, options = "", [directory, *options]
    path = Path(directory) if directory else lab.find_coursework_directory()
    summary = lab.copy_material(path, solutions=solutions)
    added = [change.name for change in summary.update.changes if change.action == "added"]
    print(f"{path}: {format_count(sum(n.endswith('.ipynb') for n in added), 'notebook')} added.")
    print_changes(summary.update)
    if summary.is_older_handout:
        print("Nothing was updated, as you have used a newer handout than this one.")
    for name, time in summary.due_dates.items():
        print_line(f"{name} is due on {time}.")
    if not no_open:
        raise typer.Exit(lab.open_jupyterlab(path, options))


@app.command("init")
def run_init(
    directory: Annotated[Path, typer.Argument(metavar="DIR")],
    last_directory: Annotated[
        Path | None,
        typer.Option(
            "--from", metavar="LAST", help="Start from this course's material and settings."
        ),
    ] = None,
) -> None:
    """Create a course with all the assignments, or the next term of one."""
    if last_directory is None:
        from coursekit.grading.commands.init import init_course

        course, remarks = init_course(directory), []
    else:
        from coursekit.grading.commands.next_term import init_next_term

        term = init_next_term(directory, last_directory)
        course, remarks = term.course, [f"Not copied: {', '.join(term.not_copied) or 'nothing'}."]
        if term.undated:
            remarks.append(f"These need a new due date: {', '.join(term.undated)}.")
        if course.course_id:
            remarks.append(f"Its course_id in nbgrader_config.py is {course.course_id!r}.")
    names = course.list_assignments()
    print(f"Created a course in {directory}, with {', '.join(names)}.", *remarks, sep="\n")
    command = f"coursekit release {names[0]}"
    print(f"Next, in that directory: set the dates in course.toml, and run `{command}`.")


@app.command("update")
def run_update(
    assignments: Annotated[
        list[str] | None, typer.Argument(help="By default, those without submissions.")
    ] = None,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Show the changes, and write nothing.")
    ] = False,
) -> None:
    """Bring this version's notebooks into the course, keeping your edits."""
    from coursekit.grading.commands.update import update_course

    with open_course() as course:
        summary = update_course(course, assignments or (), dry_run=dry_run)
    for change in summary.update.changes:
        if change.action == "added":
            print(f"{change.name}: added.")
    print_changes(summary.update)
    for name in summary.skipped:
        print(f"{name} has submissions, and stays as it is. To update it: coursekit update {name}")
    for name in summary.available:
        print(f"{name} is new. To add it: coursekit update {name}")
    if dry_run:
        print("This was a dry run: nothing was written.")
    elif summary.changed:
        print("Next: `coursekit verify`, then release and grade again what you had before.")
    elif not summary.skipped:
        print("The course's built-in assignments are up to date.")
