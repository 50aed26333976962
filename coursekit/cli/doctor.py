"""The command that examines the installation."""

import typer

from coursekit.cli._output import print_line, print_table
from coursekit.errors import CoursekitError

app = typer.Typer()


@app.command("doctor")
def run_doctor() -> None:
    """Print the versions, test each sandbox, and give the remedy for each problem."""
    from coursekit.grading.commands.doctor import diagnose_installation
    from coursekit.grading.execution.client.probe import PROBE_ACTIONS

    diagnosis = diagnose_installation()
    rows = [(name, version or "not installed") for name, version in diagnosis.versions.items()]
    print_table(("Component", "Version"), rows)
    print()
    print_line(f"Course: {diagnosis.course_root or 'none in this directory'}")
    print(f"\nThe probe tries to {', '.join(PROBE_ACTIONS[:-1])} and {PROBE_ACTIONS[-1]}.")
    for status in diagnosis.backends:
        if status.mechanism:
            print_line(f"  {status.name}: all were denied, by {status.mechanism}.")
        else:
            print_line(f"  {status.name}: refused ({status.cause}).")
            print_line(f"    To use it: {status.remedy}.")
    if diagnosis.selected_backend:
        print(f"`coursekit grade` will use {diagnosis.selected_backend.name}.")
    for problem in diagnosis.problems:
        print_line(f"Problem: {problem}")
    if diagnosis.problems:
        raise CoursekitError("Grading cannot run yet: fix what is listed above.")
