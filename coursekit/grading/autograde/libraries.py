"""Tell a library that the grading machine lacks from an import that is the student's mistake."""

import difflib
import re
import sys
from functools import cache
from pkgutil import iter_modules

from coursekit.grading.assignment.plan import GradingPlan
from coursekit.grading.assignment.source_text import extract_imports
from coursekit.grading.autograde.calibration import Calibration
from coursekit.grading.autograde.run import SubmissionRun

# Prose names these libraries differently from their modules.
_PROJECT_NAMES = {"torch": "pytorch", "imblearn": "imbalanced-learn", "cv2": "opencv"}
_PROJECT_NAMES |= {"PIL": "pillow", "bs4": "beautiful", "yaml": "pyyaml"}


def find_required_library(
    plan: GradingPlan, calibration: Calibration, run: SubmissionRun
) -> str | None:
    """A module that the student may rely on, and whose absence may have cost `run` points."""
    errors = (error for _, execution in run.iterate_cells() for error in execution.all_errors)
    # A dotted name means that the library is installed. "google" is Colab's own.
    modules = {e.missing_module for e in errors if (e.missing_module or "").isidentifier()}
    modules -= {"google", *plan.forbidden_libraries}
    if not modules:
        return None
    released_text = plan.assignment.student_text
    texts = [cell.content.source for cell, _ in run.iterate_cells() if cell.is_student_work]
    texts += [data.decode(errors="replace") for n, data in run.files.items() if n.endswith(".py")]
    own_lines = {line for text in texts for line in text.splitlines()}
    own_code = "\n".join(own_lines - set(released_text.splitlines()))
    for module in sorted(filter(None, modules)):
        if module in calibration.missing_modules:
            imports = (pair for code in plan.model_code for pair in extract_imports(code))
            names = [module, *(alias for name, alias in imports if name == module)]
            is_used = any(_contains_word(own_code, name) for name in names)
            is_required = is_used or module in calibration.required_modules
        elif _contains_word(own_code, module):
            is_named = _contains_word(released_text.lower(), module.lower())
            is_named |= module in _PROJECT_NAMES and _PROJECT_NAMES[module] in released_text.lower()
            is_installed_by_student = re.search(rf"\binstall\b.*\b{module}\b", own_code)
            is_required = bool(is_installed_by_student or (is_named and not _is_typo(module)))
        else:  # a test or an installed library imports it
            is_required = True
        if is_required:
            return module
    return None


def _contains_word(text: str, word: str) -> bool:
    return re.search(rf"\b{re.escape(word)}\b", text) is not None


@cache
def _is_typo(module: str) -> bool:
    """Whether `module` is a near miss of one that exists, as "collection" is."""
    names = {*sys.stdlib_module_names, *(entry.name for entry in iter_modules())} - {module}
    return bool(difflib.get_close_matches(module.lower(), names, n=1, cutoff=0.88))
