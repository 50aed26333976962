"""The points of a test cell: nbgrader's rule, read with what the model solution does there."""

import builtins
import math
import re
from dataclasses import dataclass

import msgspec

from coursekit.checks import check_names
from coursekit.grading.assignment.model import AssignmentCell
from coursekit.grading.assignment.plan import GradingPlan
from coursekit.grading.execution.client.session import CellExecutionResult
from coursekit.grading.execution.protocol.messages import CellError

_WRAPPED_NUMBER = re.compile(r"(?:(?:np|numpy)\.\w+|array|tensor)\(([^,()]+)(?:, dtype=[\w.]+)?\)")
_TRUE_TEXTS, _FALSE_TEXTS = ("True", "np.True_"), ("False", "np.False_")


class Baseline(msgspec.Struct, frozen=True):
    """What a test does with the model solution and with the blank.

    Attributes
    ----------
    returns_score : bool
        The model solution ends it in a number that equals its points.
    returns_true : bool
        The model solution ends it in ``True``.
    shows_number : bool
        The model solution ends it in a number that is not its points.
    stderr_words : frozenset of str
        What it writes to stderr although it passes.
    model_failure : str or None
        Why the model solution does not get full points.
    """

    returns_score: bool = False
    returns_true: bool = False
    shows_number: bool = False
    stderr_words: frozenset[str] = frozenset()
    model_failure: str | None = None
    blank_points: float = 0.0


@dataclass(frozen=True)
class CellScore:
    """`uncertainty` says why `points` may be wrong. See ``CellResult`` for the two errors."""

    points: float
    error: str | None = None
    safe_error: str | None = None
    warning: str | None = None
    uncertainty: str | None = None


def score_test(
    plan: GradingPlan, cell: AssignmentCell, execution: CellExecutionResult, baseline: Baseline
) -> CellScore:
    if not all(verdict.passed for verdict in execution.verdicts):
        return CellScore(0.0)
    if execution.abort:
        return _create_failure(str(execution.abort))
    if error := execution.error:
        safe_error = f"A test raised {get_safe_type_name(error)}."
        if cell.has_hidden_tests or not error.message:
            return _create_failure(safe_error)
        return CellScore(0.0, f"{error.type_name}: {error.message[:300]}", safe_error)
    if plan.uses_checks and not _were_checks_judged(cell.grading_source, execution):
        warning = f"The test {cell.name} ended without its check: the notebook may tamper with it."
        return _create_failure("The check did not run.", warning=warning)
    return _score_stderr(plan, execution, baseline) or _score_value(cell, execution, baseline)


def get_safe_type_name(error: CellError) -> str:
    """A submission can put anything into an exception's message, and into its type's name."""
    return error.type_name if hasattr(builtins, error.type_name) else "an error"


def _create_failure(error: str, **notes: str | None) -> CellScore:
    return CellScore(0.0, error, error, **notes)


def _were_checks_judged(source: str, execution: CellExecutionResult) -> bool:
    judged_names = {verdict.name for verdict in execution.verdicts}
    calls_check = re.search(r"(?m)^[^#\n]*(?<!\w)check\(", source)
    return judged_names.issuperset(check_names(source)) and bool(judged_names or not calls_check)


def extract_stderr_words(execution: CellExecutionResult) -> frozenset[str]:
    """Without digits and punctuation, so that timings and progress bars compare equal."""
    text = f"{execution.stderr.direct_text} {execution.stderr.indirect_text}"
    return frozenset(re.findall(r"[^\W\d]+", text)) | ({""} if text.strip() else set())


def _score_stderr(
    plan: GradingPlan, execution: CellExecutionResult, baseline: Baseline
) -> CellScore | None:
    stderr, pattern = execution.stderr, plan.ignored_stderr_pattern
    if pattern and re.search(pattern, stderr.direct_text + stderr.indirect_text):
        return None
    if stderr.has_traceback:
        return _create_failure("The test printed a traceback.")
    if extract_stderr_words(execution) <= baseline.stderr_words:
        return None
    is_certain = stderr.direct_text.strip() and not baseline.stderr_words
    uncertainty = "It wrote other text to stderr than with the model solution, and raised no error."
    return _create_failure(
        "The test wrote to stderr.", uncertainty=None if is_certain else uncertainty
    )


def _score_value(
    cell: AssignmentCell, execution: CellExecutionResult, baseline: Baseline
) -> CellScore:
    max_points, text = cell.max_points or 0.0, execution.result_text or ""
    value = parse_number(text, unwrap=baseline.returns_score)
    if value is None:
        if baseline.returns_score or (baseline.returns_true and text in _FALSE_TEXTS):
            uncertainty = f"It ends in {text or None}, unlike with the model solution."
            return CellScore(max_points, uncertainty=uncertainty)
        return CellScore(max_points)
    if is_same_score(value, max_points):
        return CellScore(max_points)
    if 0 <= value < max_points:
        uncertainty = f"It ends in {text}, which may or may not be meant as a score."
        points = 0.0 if is_same_score(value, 0) else value
        return CellScore(points, uncertainty=uncertainty if baseline.shows_number else None)
    if not baseline.returns_score:
        return CellScore(max_points)
    points = max_points if value > max_points else 0.0
    warning = f"The test {cell.name} ends in {value:g}, not 0 to {max_points:g}: it got {points:g}."
    return CellScore(points, warning=warning)


def is_same_score(first: float | None, second: float) -> bool:
    return first is not None and math.isclose(first, second, abs_tol=1e-9)


def is_true_text(text: str | None) -> bool:
    return text in _TRUE_TEXTS


def parse_number(text: str, *, unwrap: bool) -> float | None:
    """The number that a cell ends in. With `unwrap`, a NumPy or PyTorch scalar counts too.

    >>> parse_number("np.float64(1.5)", unwrap=True), parse_number("np.float64(1.5)", unwrap=False)
    (1.5, None)
    """
    wrapped = _WRAPPED_NUMBER.fullmatch(text) if unwrap else None
    try:
        return float(wrapped[1] if wrapped else text)
    except ValueError:
        return None
