"""The student's side of a check: run a solution on one request and reply with plain data."""

import io
import json
import operator
import traceback
import warnings
from collections.abc import Callable
from contextlib import redirect_stderr, redirect_stdout
from types import FrameType
from typing import Any, Literal

from coursekit.checks._formatting import MAX_CHARACTERS, truncate_text
from coursekit.checks._invocation.forbidden_calls import trace_forbidden_calls
from coursekit.checks._invocation.methods import call_methods
from coursekit.checks._invocation.stand_ins import find_misused_stand_in
from coursekit.checks._serialization import decode_value, encode_value
from coursekit.checks._values.snapshot import take_snapshot
from coursekit.errors import MissingExtraError


def _call_estimator(estimator_class: Callable[..., Any], *arguments: Any) -> Any:
    model = estimator_class()
    model.fit(*arguments[:2])
    return model.predict(*arguments[2:])


CallMode = Literal["function", "fit_predict", "methods", "value"]
# Each takes the solution, then the arguments of a case.
CALL_MODES: dict[CallMode, Any] = {
    "function": operator.call,
    "fit_predict": _call_estimator,
    "methods": call_methods,
    "value": take_snapshot,
}


class _BoundedBuffer(io.StringIO):
    """Discards output beyond `MAX_CHARACTERS`, so that a printing loop cannot exhaust memory."""

    def write(self, text: str) -> int:
        if self.tell() <= MAX_CHARACTERS:
            super().write(text[: MAX_CHARACTERS + 1])
        return len(text)


def answer_case(solution: Callable[..., Any], request: dict[str, Any]) -> dict[str, Any]:
    """Run `solution` on a request of :meth:`Cases.request`.

    The reply holds ``"printed"`` and one of:

    * ``"value"``: the encoded result.
    * ``"forbidden"``: the first forbidden function that was called.
    * ``"error"``: the exception's type name, with ``"message"``, ``"line"``, ``"errno"`` (of an
      ``OSError``, else ``None``) and ``"missing_module"`` (of a failed import, else ``None``).
      A ``NameError`` adds ``"undefined_name"``.

    It also holds ``"mutated"``, the index of an argument that was changed in place, and
    ``"stand_in"``, a global that was called in place of a parameter, if there is one.

    Nothing reaches stderr, where nbgrader would count a warning as a failure.
    """
    arguments = decode_value(request["arguments"])
    reply = run_solution(solution, request, arguments)
    if (index := find_mutated_argument(arguments, request["arguments"])) is not None:
        reply["mutated"] = index

    def has_same_reply(variant: Callable[..., Any]) -> bool:
        other = run_solution(variant, request, decode_value(request["arguments"]))
        return "value" in other and json.dumps(other["value"]) == json.dumps(reply["value"])

    if "value" in reply and (name := find_misused_stand_in(solution, has_same_reply)):
        reply["stand_in"] = name
    return reply


def find_mutated_argument(arguments: list[Any], encoded_arguments: list[Any]) -> int | None:
    """The index of the first of `arguments` that differs from what it was decoded from."""
    for index, (argument, data) in enumerate(zip(arguments, encoded_arguments, strict=True)):
        try:
            current = encode_value(argument)
        except Exception:  # it could be encoded before the call
            return index
        # As text, NaN equals itself. Decoding may normalize a value, so compare after it too.
        if current != data and json.dumps(current) != json.dumps(encode_value(decode_value(data))):
            return index
    return None


def run_solution(
    solution: Callable[..., Any],
    request: dict[str, Any],
    arguments: list[Any],
    on_error: Callable[[BaseException], None] = lambda _: None,
) -> dict[str, Any]:
    """The reply of `solution` to the decoded `arguments` of `request`."""
    call_solution = CALL_MODES[request["call"]]
    output = _BoundedBuffer()
    reply: dict[str, Any]
    with redirect_stdout(output), redirect_stderr(output), warnings.catch_warnings():
        warnings.simplefilter("ignore")
        with trace_forbidden_calls(request["forbid"], run_solution.__code__) as forbidden_calls:
            try:
                reply = {"value": encode_value(call_solution(solution, *arguments))}
            except (Exception, SystemExit) as error:
                reply = _describe_error(error)
                on_error(error)
    if forbidden_calls:
        reply = {"forbidden": forbidden_calls[0]}
    return reply | {"printed": truncate_text(output.getvalue())}


def _describe_error(error: BaseException) -> dict[str, Any]:
    errno = error.errno if isinstance(error, OSError) else None
    module = error.name if isinstance(error, ModuleNotFoundError | MissingExtraError) else None
    name = error.name if isinstance(error, NameError) else None
    return {
        "error": type(error).__name__,
        "message": truncate_text(str(error), 300),
        "line": _find_student_line(error),
        # OSError("text", "more text") stores its first argument as errno.
        "errno": errno if isinstance(errno, int) else None,
        "missing_module": module if isinstance(module, str) else None,
    } | ({"undefined_name": name} if isinstance(name, str) else {})


def _find_student_line(error: BaseException) -> str:
    """The innermost source line of the traceback that is in the solution's own module."""
    entries = [
        (frame, line_number)
        for frame, line_number in traceback.walk_tb(error.__traceback__)
        if not _get_module_name(frame).startswith("coursekit.")
    ]
    if not entries:
        return ""
    student_module = _get_module_name(entries[0][0])
    entries = [entry for entry in entries if _get_module_name(entry[0]) == student_module]
    return traceback.StackSummary.extract(iter(entries[-1:]))[0].line or ""


def _get_module_name(frame: FrameType) -> str:
    return str(frame.f_globals.get("__name__"))
