"""The three digests that say whether a stored result still applies.

Stored results hold their values, so a change to the first needs a migration.
"""

import ast
import re
from dataclasses import asdict
from pathlib import Path
from textwrap import dedent

from coursekit import __version__
from coursekit._utils.paths import BUILT_IN_DIRECTORY, PACKAGE_DIRECTORY
from coursekit.grading.assignment.model import AssignmentCell, Region
from coursekit.grading.assignment.notebooks import has_skip_tag
from coursekit.grading.assignment.plan import GradingPlan
from coursekit.grading.assignment.source_text import (
    normalize_whitespace,
    parse_code,
    remove_comment_lines,
)
from coursekit.grading.common.files import (
    compute_digest,
    compute_files_digest,
    list_files_recursively,
)

_GRADER_PACKAGES = ("checks", "grading/autograde", "grading/execution")


def compute_tests_digest(plan: GradingPlan) -> str:
    """Of the assignment's own tests, points and files. A mark is valid while this is unchanged."""
    cells, guide = list(plan.assignment.iterate_cells()), plan.assignment.regions.marking_guide
    parts = [compute_files_digest(plan.files), compute_files_digest(_select_declarations(plan))]
    parts += sorted(plan.editable_files)
    # nbgrader generates these tests from the model solution, with a new salt each time.
    has_autotests = any("AUTOTEST" in c.solution_source for c in cells if c.cell_type == "code")
    for cell in cells:
        if cell.max_points is not None:
            parts += [cell.notebook, cell.name, cell.role, repr(cell.max_points)]
        if has_autotests and cell.cell_type == "code":
            parts += [normalize_whitespace(_remove_guide(cell.solution_source, guide))]
        elif is_restored_code(cell):
            code = extract_test_code(cell.grading_source, guide)
            parts += ["" if has_skip_tag(cell.metadata) else code]
    return compute_digest([*parts, *plan.answer_key.digests.values()])


def extract_test_code(source: str, guide: Region) -> str:
    """The part of a restored cell that can decide a mark."""
    return remove_comment_lines(_remove_guide(source, guide))


def _remove_guide(source: str, guide: Region) -> str:
    """Grading runs a cell with its guide, so one that consists of statements stays."""
    tree = parse_code(dedent(guide.extract_content(source)))
    nodes = ast.walk(tree) if tree else ()
    is_prose = all(isinstance(node, ast.Module | ast.Expr | ast.Constant) for node in nodes)
    return guide.remove_content(source) if is_prose else source


def is_restored_code(cell: AssignmentCell) -> bool:
    """Whether grading runs the instructor's version of the cell, whatever was submitted."""
    return cell.is_locked and cell.cell_type == "code"


def compute_settings_digest(plan: GradingPlan) -> str:
    """Of the instructor's limits and decisions. When it changes, ``grade`` regrades."""
    decisions = (plan.accepted_tests, plan.forbidden_libraries, plan.ignored_stderr_pattern)
    return compute_digest([repr(asdict(plan.limits)), repr(decisions)])


def compute_grader_digest(plan: GradingPlan) -> str:
    """Of all else that can change a mark. When it changes, ``grade`` only compares the marks."""
    paths = [
        path
        for package in _GRADER_PACKAGES
        for path in sorted((PACKAGE_DIRECTORY / package).rglob("*.py"))
        if "exercises" not in path.relative_to(PACKAGE_DIRECTORY).parts
    ]
    for module in list_check_modules(plan):
        paths += list_files_recursively(BUILT_IN_DIRECTORY / module).values()
    # A declaration may read a file without naming it.
    data_files = {name: data for name, data in plan.declarations.items() if name[-3:] != ".py"}
    own_data = compute_files_digest(data_files if _select_declarations(plan) else {})
    return compute_digest([__version__, own_data, *map(Path.read_bytes, paths)])


def list_check_modules(plan: GradingPlan) -> list[str]:
    return sorted({name.partition(".")[0] for name in plan.check_names})


def _select_declarations(plan: GradingPlan) -> dict[str, bytes]:
    """The course's declarations of this assignment's checks, and the files that they name."""
    files = plan.declarations
    selected = [f"{module}.py" for module in list_check_modules(plan) if f"{module}.py" in files]
    for name in selected:  # it grows as helper modules are found
        words = set(re.findall(r"[\w-]+", files[name].decode(errors="replace")))
        if name.endswith(".py"):
            selected += [f for f in sorted(files.keys() - selected) if Path(f).stem in words]
    return {name: files[name] for name in selected}
