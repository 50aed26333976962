"""The ``coursekit`` command. Each command imports what it needs, so that ``--help`` is quick."""

import io
import logging
import sys

import typer

from coursekit import __version__
from coursekit.cli import autograder, course, doctor, grade, lms, methods, release
from coursekit.cli._command import StrictCommand
from coursekit.errors import CoursekitError

app = typer.Typer(
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
for module in (course, release, grade, lms, methods, doctor, autograder):
    for command in module.app.registered_commands:
        command.cls = StrictCommand
    app.add_typer(module.app)


def _print_version(is_requested: bool) -> None:
    if is_requested:
        print(f"coursekit {__version__}")
        raise typer.Exit


@app.callback()
def _apply_options(
    version: bool = typer.Option(
        False, "--version", callback=_print_version, is_eager=True, help="Print the version."
    ),
    verbose: bool = typer.Option(False, "--verbose", "-v", help="Log each step to stderr."),
) -> None:
    """A self-grading Jupyter course on learning from difficult data."""
    if verbose:
        logging.basicConfig(format="%(asctime)s %(name)s: %(message)s")
        logging.getLogger("coursekit").setLevel(logging.INFO)


def main() -> None:
    """Run a command. A failure that the user can fix is one sentence and exit status 1."""
    if isinstance(sys.stdout, io.TextIOWrapper):  # a name must not stop a command on Windows
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        app(prog_name="coursekit")
    except ModuleNotFoundError as error:
        if error.name not in ("nbgrader", "nbformat", "nbconvert"):
            raise
        sys.exit(
            f"Error: this command needs {error.name}, which the student build leaves out: "
            "install coursekit from its repository."
        )
    except (CoursekitError, OSError) as error:
        logging.getLogger(__name__).info("The command failed.", exc_info=True)
        sys.exit(f"Error: {error}")
