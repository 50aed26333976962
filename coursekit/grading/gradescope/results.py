"""Gradescope's results.json. Every text about a submission comes from `reports.redaction`."""

from collections.abc import Collection
from typing import Any

from coursekit.checks import Verdict
from coursekit.grading.reports.redaction import StudentMark, StudentSubmission

RETRY_MESSAGE = "The fault is not in your work. Tell your instructor, who can grade it again."
_MAX_OUTPUT_CHARACTERS = 10_000
# A submission's text must stay text, and the standard output is for the instructor.
_DISPLAY_OPTIONS = {
    "output_format": "text",
    "test_output_format": "text",
    "test_name_format": "text",
    "stdout_visibility": "hidden",
}


def format_missing_mark(cause: str) -> dict[str, Any]:
    """Gradescope requires a score, so the text and a failed entry say that this 0 is no mark."""
    output = f"No mark yet. This is not a zero, although Gradescope shows 0. {cause}"
    entry = {"name": "No mark yet", "status": "failed", "output": output, "visibility": "visible"}
    results = {"score": 0, "output": output, "tests": [entry], "extra_data": {"is_final": False}}
    return _DISPLAY_OPTIONS | results


def format_results(submission: StudentSubmission, hidden_names: Collection[str]) -> dict[str, Any]:
    """One entry for each test cell. Those of `hidden_names` appear when the grades are published.

    Students can submit again and again, so even a hidden test's points would give it away.
    """
    if not submission.is_graded:
        return format_missing_mark(submission.cause or RETRY_MESSAGE)
    cells = [cell for section in submission.sections for cell in section.cells]
    marks = [cell.mark for cell in cells if cell.mark and cell.role == "test"]
    lines = list(submission.repairs)
    if has_held_marks := any(mark.is_held for mark in marks):
        lines.insert(0, "This score is not final: some tests wait for your instructor's decision.")
    if any(cell.mark and cell.role != "test" for cell in cells):
        lines.append("Written answers are marked separately.")
    return _DISPLAY_OPTIONS | {
        "score": sum(mark.tally.earned for mark in marks),
        "output": "\n".join(lines)[:_MAX_OUTPUT_CHARACTERS],
        "tests": [_format_entry(mark, is_hidden=mark.name in hidden_names) for mark in marks],
        "extra_data": {"is_final": not has_held_marks},
    }


def _format_entry(mark: StudentMark, *, is_hidden: bool) -> dict[str, Any]:
    entry = {"name": mark.name, "visibility": "after_published" if is_hidden else "visible"}
    if mark.is_held:
        output = "No points yet. This is not a zero: the test waits for your instructor's decision."
        return entry | {"status": "failed", "output": output}
    texts = [str(Verdict(**fields)) for fields in mark.verdicts]
    return entry | {
        "score": mark.tally.earned,
        "max_score": mark.tally.possible,
        "status": "passed" if mark.tally.is_full else "failed",
        "output": "\n\n".join(filter(None, [*texts, mark.error]))[:_MAX_OUTPUT_CHARACTERS],
    }
