"""How many mutants of the model solutions pass the visible cases of their question.

Each survivor is printed. One marked DIFFERS fails a seeded case, so it is a false pass. The others
are equivalent to the model solution, or differ on input that no generator produces.
Pass prefixes of assignment or cell names to select questions, and ``--all`` for every kind of edit.
The default takes about 30 CPU-seconds, and ``--all`` over 3 CPU-minutes.
"""

import ast
import sys
import textwrap
from collections import Counter, defaultdict
from collections.abc import Iterator
from functools import partial
from typing import Any

from benchmarks.bench_checks import NoviceSolution, collect_checks, read_code_cells
from benchmarks.harness import print_figure
from coursekit.checks import Cases, Score, answer, find_exercise, judge
from coursekit.checks._probe import isolation
from coursekit.checks._probe.edits import TIERS, list_edits
from coursekit.checks._probe.edits.edit import Edit
from coursekit.checks._probe.source import FunctionSource, load_sources
from coursekit.grading.assignment.notebooks import get_nbgrader_metadata
from coursekit.grading.commands.init import list_built_in_assignments

SEED_COUNT = 5
TIMEOUT_SECONDS = 0.5  # for one group of cases
DEFAULT_KINDS = {*TIERS[0], "constant", "condition", "extra_statement"}


def list_mutants(solutions: list[Any], cell_source: str) -> list[tuple[FunctionSource, Edit]]:
    """The edits of the functions that `cell_source` defines."""
    reached = {s.function: s for solution in solutions for s in load_sources(solution)}
    sources = [s for s in reached.values() if f"def {s.tree.name}(" in cell_source]
    mutants = list_edits(sources, 0) + list_edits(sources, 1)
    return [m for m in mutants if m[1].kind in DEFAULT_KINDS or "--all" in sys.argv]


def find_survivors(
    mutants: list[tuple[FunctionSource, Edit]], groups: list[tuple[Cases, Any]]
) -> list[tuple[FunctionSource, Edit]]:
    """The mutants with which each solution in `groups` passes its cases."""

    def judge_mutant(index: int) -> int | None:
        source, edit = mutants[index]
        original_code = source.function.__code__
        try:
            source.function.__code__ = edit.compile_code(source)
            verdicts = (judge([c], partial(answer, f), diagnosis_seconds=0) for c, f in groups)
            return index if all(verdict.passed for verdict in verdicts) else None
        finally:
            source.function.__code__ = original_code

    indices = isolation.run_isolated(judge_mutant, len(mutants), 600, TIMEOUT_SECONDS * len(groups))
    return [mutants[index] for index in indices]


def print_edits(edits: list[Edit], prefix: str = "") -> None:
    """One line for each edited node, with its position and all its replacements."""
    replacements = defaultdict(list)
    for edit in edits:
        node, replacement = next(iter(edit.replacements.items()))
        replacements[node].append(format_code(replacement) + " ..." * (len(edit.replacements) > 1))
    for node, texts in replacements.items():
        position = f"{node.lineno}:{node.col_offset}"
        print(f"  {prefix}{position} {format_code([node])} -> {' | '.join(texts)}", flush=True)


def format_code(code: Any) -> str:
    nodes = ast.parse(code).body if isinstance(code, str) else code
    text = "; ".join(node if isinstance(node, str) else ast.unparse(node) for node in nodes)
    return textwrap.shorten(text, 110)


def measure_question(model: NoviceSolution) -> Counter[str]:
    checks = [(find_exercise(name), function) for name, function in collect_checks(model).items()]
    # A score or a time limit has a threshold, and no single right answer.
    checks = [(e, f) for e, f in checks if not isinstance(e.compare, Score) and not e.time_limit]
    mutants = list_mutants([function for _, function in checks], model.source)
    visible = [(exercise.visible, function) for exercise, function in checks]
    # This also does the lazy imports, which would otherwise exceed a mutant's timeout.
    assert all(judge([cases], partial(answer, function)).passed for cases, function in visible)
    survivors = find_survivors(mutants, visible)
    seeded = [([*e.for_grading(seed)][1], f) for seed in range(SEED_COUNT) for e, f in checks]
    agreeing = find_survivors(survivors, seeded)
    print(f"{model.assignment} {model.cell}: {len(survivors)} of {len(mutants)} survive")
    print_edits([mutant[1] for mutant in survivors if mutant not in agreeing], "DIFFERS ")
    print_edits([edit for _, edit in agreeing])
    return Counter(mutants=len(mutants), survivors=len(survivors), agreeing=len(agreeing))


def load_model_solutions() -> Iterator[NoviceSolution]:
    for assignment in list_built_in_assignments():
        for cell in read_code_cells(assignment) if assignment != "project" else ():
            if (metadata := get_nbgrader_metadata(cell)).get("solution"):
                yield NoviceSolution(assignment, metadata["grade_id"], "", cell.source)


def main() -> None:
    isolation.STALL_TIMEOUT_SECONDS = 120  # a stall would count all later mutants as killed
    prefixes = tuple(argument for argument in sys.argv[1:] if argument != "--all") or ("",)
    counts = Counter[str]()
    for model in load_model_solutions():
        if model.assignment.startswith(prefixes) or model.cell.startswith(prefixes):
            counts += measure_question(model)
    print(f"{counts['survivors']} of {counts['mutants']} mutants pass the visible cases")
    print_figure(
        "Survivors that fail a seeded case", counts["survivors"] - counts["agreeing"], "", 0
    )


if __name__ == "__main__":
    main()
