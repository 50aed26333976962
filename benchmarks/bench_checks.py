"""How often a failing check gives a hint, and how long checks take.

Pass ``--show`` to print each hint beside the labelled cause.
"""

import json
import linecache
import os
import statistics
import sys
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path
from typing import Any

import nbformat

from benchmarks.harness import SHARED_DIRECTORY, print_figure
from coursekit._utils.paths import ASSIGNMENTS_DIRECTORY
from coursekit.checks import Verdict, answer, check_names, find_exercise, judge
from coursekit.grading.assignment.notebooks import get_nbgrader_metadata

SLIPS_PATH = Path(__file__).with_name("novice_slips.txt")
SECOND_SLIPS_PATH = SLIPS_PATH.with_name("novice_slips_second.txt")
THIRD_SLIPS_PATH = SLIPS_PATH.with_name("novice_slips_third.txt")
SHARED_PATH = SHARED_DIRECTORY / "expected" / "novice_solutions.jsonl"


@dataclass(frozen=True)
class NoviceSolution:
    """An answer cell. `cause` is empty if it is correct. `#!` marks the lines of the cause."""

    assignment: str
    cell: str
    cause: str
    source: str

    @property
    def cause_lines(self) -> list[int]:
        return [n for n, line in enumerate(self.source.splitlines(), 1) if line.endswith("#!")]


def load_slips(path: Path = SLIPS_PATH) -> Iterator[NoviceSolution]:
    for block in path.read_text().split("# %% ")[1:]:
        header, _, source = block.partition("\n")
        names, _, cause = header.partition(" | ")
        assignment, cell = names.split()
        yield NoviceSolution(assignment, cell, cause, source)


def load_shared_solutions(path: Path = SHARED_PATH) -> Iterator[NoviceSolution]:
    for row in map(json.loads, path.read_text().splitlines()):
        yield NoviceSolution(row["assignment"], row["cell"], row["mistake"], row["source"])


@cache
def read_code_cells(assignment: str) -> list[Any]:
    notebook = nbformat.read(ASSIGNMENTS_DIRECTORY / assignment / f"{assignment}.ipynb", 4)
    cells = [cell for cell in notebook.cells if cell.cell_type == "code"]
    return [cell for cell in cells if "experiment" not in cell.metadata.get("tags", [])]


def collect_checks(solution: NoviceSolution) -> dict[str, Callable[..., Any]]:
    """What the checks of the solution's question are given. The cells run as in a notebook."""
    checks: dict[str, Callable[..., Any]] = {}
    namespace, is_current = {"__name__": "__main__"}, False
    for index, cell in enumerate(read_code_cells(solution.assignment)):
        metadata = get_nbgrader_metadata(cell)
        if metadata.get("solution"):
            is_current = metadata["grade_id"] == solution.cell
        sources = [cell.source] if is_current or not check_names(cell.source) else []
        if is_current and metadata.get("solution"):
            sources.append(solution.source.replace("  #!", ""))
        for source in sources:
            filename = f"<cell {index}: {hash(source)}>"
            linecache.cache[filename] = (len(source), None, source.splitlines(True), filename)
            exec(compile(source, filename, "exec"), namespace)
            namespace["check"] = checks.__setitem__
    return checks


def measure_cpu_seconds() -> float:
    """Of this process and its children. On an idle machine, a check takes as long."""
    return time.process_time() + sum(os.times()[2:4])


def judge_solution(solution: NoviceSolution, **options: float) -> tuple[Verdict, float]:
    """The verdict of the first check that fails, or else of the last, and its CPU seconds."""
    for name, function in collect_checks(solution).items():
        cases, start = find_exercise(name).visible, measure_cpu_seconds()
        verdict = judge([cases], partial(answer, function), **options)
        if not verdict.passed:
            break
    return verdict, measure_cpu_seconds() - start


def measure_solutions(title: str, solutions: list[NoviceSolution]) -> None:
    results = [(solution, *judge_solution(solution)) for solution in solutions]
    wrong = [(solution, verdict) for solution, verdict, _ in results if solution.cause]
    if "--show" in sys.argv:
        for solution, verdict, seconds in results:
            print(f"{solution.cell} | {solution.cause} | {verdict.outcome}, {seconds:.2f} s")
            print(f"    {verdict.hint}")
    correct_count = sum(v.passed for solution, v, _ in results if not solution.cause)
    print(f"{title}: {correct_count} of {len(results) - len(wrong)} correct solutions pass")
    print_figure(f"{title}, wrong solutions that pass", sum(v.passed for _, v in wrong), "", 0)
    hint_count = sum(bool(verdict.hint) for _, verdict in wrong)
    print_figure(f"{title}, with a hint", 100 * hint_count / len(wrong), f"% of {len(wrong)}")
    located = [
        any(f"See line {number}," in verdict.hint for number in solution.cause_lines)
        for solution, verdict in wrong
        if solution.cause_lines and verdict.hint and "See line" in verdict.hint
    ]
    if located:
        print(f"{title}: {sum(located)} of {len(located)} quoted lines are labelled as the cause")
    for outcome, is_passed, limit in (("passing", True, 0.1), ("failing", False, 1)):
        if durations := [seconds for _, v, seconds in results if v.passed == is_passed]:
            print_figure(f"{title}, median {outcome} check", statistics.median(durations), "s")
            print_figure(f"{title}, slowest {outcome} check", max(durations), "s", limit)


def main() -> None:
    measure_solutions("Novice slips", list(load_slips()))
    measure_solutions("Second set of slips", list(load_slips(SECOND_SLIPS_PATH)))
    measure_solutions("Third set of slips", list(load_slips(THIRD_SLIPS_PATH)))
    if SHARED_PATH.is_file():
        measure_solutions("Reference set", list(load_shared_solutions()))


if __name__ == "__main__":
    main()
