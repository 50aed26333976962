"""What students and instructors wait for: commands, checks, model solutions and walkthroughs."""

import contextlib
import io
import os
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

import nbformat
from nbclient import NotebookClient

from benchmarks.harness import measure_best_time, print_figure
from coursekit._utils.paths import ASSIGNMENTS_DIRECTORY, NOTEBOOKS_DIRECTORY
from coursekit.checks import check_names
from coursekit.grading.commands.init import list_built_in_assignments


def measure_commands(directory: Path) -> None:
    def measure_command(
        line: str, subdirectory: str = ".", repeat: int = 1, limit: float | None = None
    ) -> None:
        command = [sys.executable, "-m", "coursekit", *line.split()]
        run = partial(
            subprocess.run, command, cwd=directory / subdirectory, check=True, capture_output=True
        )
        print_figure(f"coursekit {line}", measure_best_time(run, repeat), "s", limit)

    measure_command("--help", repeat=5, limit=0.3)
    measure_command("demo")
    measure_command("lab --no-open --solutions")
    measure_command("check coursework/solutions/hw1_typology.ipynb --full")
    measure_command("init course")
    measure_command("release", "course")
    measure_command("verify", "course")


def measure_model_solution(assignment: str) -> None:
    """Timed on its second run, when the libraries are loaded."""
    notebook = nbformat.read(
        ASSIGNMENTS_DIRECTORY / assignment / f"{assignment}.ipynb", as_version=4
    )
    cells = [cell.source for cell in notebook.cells if cell.cell_type == "code"]
    with contextlib.redirect_stdout(io.StringIO()):
        for _ in range(2):
            namespace = {"__name__": "__main__", "display": print}
            seconds = {code: measure_best_time(partial(exec, code, namespace), 1) for code in cells}
    print_figure(f"{assignment}, model solution", sum(seconds.values()), "s")
    slowest = max(duration for code, duration in seconds.items() if check_names(code))
    print_figure(f"{assignment}, slowest check", slowest, "s", 1)


def main() -> None:
    with tempfile.TemporaryDirectory() as name:
        measure_commands(Path(name))
    for path in sorted(NOTEBOOKS_DIRECTORY.glob("*.ipynb")):
        client = NotebookClient(nbformat.read(path, as_version=4))
        run = partial(client.execute, stderr=subprocess.DEVNULL)
        print_figure(f"{path.stem}, in a fresh kernel", measure_best_time(run, 1), "s", 60)
    os.environ["MPLBACKEND"] = "Agg"
    for assignment in list_built_in_assignments():
        measure_model_solution(assignment)


if __name__ == "__main__":
    main()
