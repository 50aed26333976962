"""Trace a ``NameError`` in a test back to the earlier cell that failed to define the name."""

from collections.abc import Sequence
from dataclasses import dataclass

from coursekit.checks import is_defined_in
from coursekit.grading.autograde.score import get_safe_type_name
from coursekit.grading.execution.protocol.messages import CellError


@dataclass(frozen=True)
class FirstCause:
    """`safe_text` holds no text that the submission's code controls."""

    text: str
    safe_text: str


def find_first_cause(
    errors: Sequence[CellError], earlier_cells: Sequence[tuple[str, CellError | None]]
) -> FirstCause | None:
    """Why a name in `errors` is undefined. `earlier_cells` holds each one's source and error."""
    name = next(filter(None, (error.undefined_name for error in errors)), None)
    if name is None:
        return None
    cause, missing_name = None, name
    for source, error in reversed(earlier_cells):
        if error and is_defined_in(missing_name, source):
            cause = error
            if not error.undefined_name:
                break
            missing_name = error.undefined_name
    if cause is None:
        # The stub of an answer that is a value does not mention its name.
        last_error = earlier_cells[-1][1] if earlier_cells else None
        is_blank = last_error and last_error.type_name == "NotImplementedError"
        text = "The answer above this test is not written yet."
        return FirstCause(text, text) if is_blank else None
    message = f": {cause.message[:300].rstrip('.')}" if cause.message else ""
    return FirstCause(
        f"`{name}` is not defined, because an earlier cell stopped at {cause.type_name}{message}.",
        f"A name is not defined, because an earlier cell stopped at {get_safe_type_name(cause)}.",
    )
