"""The command that the scripts of the Gradescope zip call."""

from pathlib import Path
from typing import Annotated

import typer

from coursekit.cli._output import print_line
from coursekit.cli.grade import format_summary
from coursekit.errors import CoursekitError

app = typer.Typer()


@app.command("autograder", hidden=True)
def run_autograder(
    root: Annotated[Path, typer.Argument(help="Gradescope's /autograder.")],
    prepare: Annotated[bool, typer.Option("--prepare", help="While the image is built.")] = False,
) -> None:
    """Grade one submission in Gradescope's directory layout. Only staff see what this prints."""
    from coursekit.grading.commands import autograder

    summary = (autograder.prepare_autograder if prepare else autograder.run_autograder)(root)
    for line in format_summary(summary):
        print_line(line)
    if prepare and (summary.model_failures or summary.no_mark):
        raise CoursekitError("Fix what is listed above, and upload a new zip.")
