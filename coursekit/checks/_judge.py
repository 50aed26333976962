"""The judge: compare replies with cases, and report the smallest failing input."""

import random
import time
from collections.abc import Iterable

from coursekit.checks._cases import Case, Cases, Reply, RequestHandler
from coursekit.checks._comparators.close import Close
from coursekit.checks._comparators.score import Score
from coursekit.checks._diagnosis import add_diagnosis
from coursekit.checks._diagnosis.investigation import Investigation
from coursekit.checks._formatting import format_labelled, format_value, truncate_text
from coursekit.checks._serialization import decode_value
from coursekit.checks._values.comparator import SameValue
from coursekit.checks._verdict import Outcome, Verdict

DIAGNOSIS_SECONDS = 0.65


class NoAnswer(Exception):
    """Raised by ``ask`` when the student's code gave no reply. The message is a sentence on why."""


def judge(
    groups: Iterable[Cases], ask: RequestHandler, *, diagnosis_seconds: float = DIAGNOSIS_SECONDS
) -> Verdict:
    """Send each case to the student's code through `ask`, until one fails.

    Parameters
    ----------
    groups : iterable of Cases
        The cases of one exercise: ``[exercise.visible]`` or ``exercise.for_grading(seed)``.
    ask : callable
        Takes a request and returns the reply of :func:`answer`, from this process or another.
        The reply is not trusted. It may raise :class:`NoAnswer`.
    diagnosis_seconds : float
        The CPU time that the student's process may spend on trying edits of its code. With 0,
        a failure is not diagnosed at all.
    """
    case_count = 0
    for group in groups:
        if isinstance(group.compare, SameValue):
            return _judge_value(group, group.compare, ask)
        verdict, case_index, reply = _find_first_failure(group, ask)
        if verdict and reply and diagnosis_seconds and verdict.outcome != "forbidden":
            investigation = Investigation(group, case_index, reply, ask, diagnosis_seconds)
            return add_diagnosis(verdict, investigation)
        if verdict:
            return verdict
        case_count += len(group.cases)
    summary = f"All {case_count} cases are right." if case_count > 1 else "The case is right."
    return Verdict(group.name, "passed", summary)


def _judge_value(group: Cases, compare: SameValue, ask: RequestHandler) -> Verdict:
    """No diagnosis follows, since a hint or a further request would disclose the answer."""
    (case,) = group.cases
    try:
        reply = ask(group.request(case))
        if "error" in reply:
            summary = truncate_text(f"Your answer cannot be read: {reply['message']}.", 400)
            return Verdict(group.name, "wrong", summary)
        actual = decode_value(reply["value"])
        if actual["kind"] == "blank":
            return Verdict(group.name, "blank", "Assign your answer, and run its cell.")
        difference = compare.difference(decode_value(case.expected), actual)
    except NoAnswer as error:
        return Verdict(group.name, "stopped", str(error))
    except Exception:  # a student's process can send anything
        return Verdict(group.name, "error", "Your answer could not be read.")
    if difference:
        return Verdict(group.name, "wrong", truncate_text(difference))
    if group.visible:
        summary = f"It is {compare.describe_form()}. Its value is judged in grading."
        return Verdict(group.name, "passed", summary, is_provisional=True)
    return Verdict(group.name, "passed", "The value is right.")


def _find_first_failure(
    group: Cases, ask: RequestHandler
) -> tuple[Verdict | None, int, Reply | None]:
    """The verdict without a hint, if there is a failure, and the index and reply of its case."""
    timings = []
    violations: list[tuple[Verdict, int, Reply]] = []
    for case_index, case in enumerate(group.cases):
        start_time = time.perf_counter()
        try:
            reply = ask(group.request(case))
        except NoAnswer as error:
            details = {"Input": _format_arguments(case)}
            return Verdict(group.name, "stopped", str(error), details), case_index, None
        if case.time_limit is not None:
            elapsed_seconds = time.perf_counter() - start_time
            timings.append((elapsed_seconds, case.time_limit * _measure_subset_test_seconds()))
        if failure := _classify_failure(group, case, reply):
            has_details = failure[0] in ("wrong", "error") and isinstance(reply, dict)
            details = _format_details(group, case, reply, failure[0]) if has_details else {}
            return Verdict(group.name, *failure, details), case_index, reply
        if not violations and (violation := _find_violation(group, case, reply)):
            violations.append((violation, case_index, reply))
    if violations:  # a wrong answer on a later case matters more
        return violations[0]
    if timings and all(elapsed > allowed for elapsed, allowed in timings):
        elapsed_seconds, allowed_seconds = timings[-1]
        summary = (
            f"The answers are right, but the last took {elapsed_seconds:.2g} s "
            f"of {allowed_seconds:.2g} s allowed."
        )
        return Verdict(group.name, "slow", summary), 0, None
    return None, 0, None


def _classify_failure(group: Cases, case: Case, reply: Reply) -> tuple[Outcome, str] | None:
    try:
        if "forbidden" in reply:
            name = truncate_text(str(reply["forbidden"]), 100)
            return "forbidden", f"Your code calls {name}, which does what you are asked to write."
        if reply.get("error") == "NotImplementedError":
            summary = "Replace `raise NotImplementedError()` with your code, and run its cell."
            return "blank", summary
        if "error" in reply:
            summary = f"Your code raised {reply['error']}: {reply['message']}"
            return "error", truncate_text(summary, 400)
        actual = decode_value(reply["value"])
        difference = group.compare.difference(decode_value(case.expected), actual)
    except Exception:  # a student's process can send anything
        return "error", "Your code's answer could not be read."
    if difference is None:
        return None
    if actual is None and case is group.cases[0]:  # on later cases, None may be intended
        return "wrong", "Your code returned None. Is a `return` missing?"
    return "wrong", difference


def _find_violation(group: Cases, case: Case, reply: Reply) -> Verdict | None:
    """The verdict on a right answer that was obtained against a rule."""
    if "stand_in" in reply:
        name = truncate_text(str(reply["stand_in"]), 100)
        summary = "The answers are right only for the function that this check passes."
        safe_hint = "Your code calls a global function of the notebook in place of its parameter."
        hint = (
            f"Your code uses the notebook's global `{name}` in place of its parameter. "
            "It must work with any function that it is given."
        )
        return Verdict(group.name, "violation", summary, hint=hint, safe_hint=safe_hint)
    names = [name for index, name in enumerate(case.arguments) if index == reply.get("mutated")]
    if names and not group.allow_mutation:
        summary = "The answers are right, but a function must leave its arguments unchanged."
        hint = (
            f"Your code changes the argument `{names[0]}` in place, so the caller's data is lost."
        )
        details = {"Input": _format_arguments(case)}
        return Verdict(group.name, "violation", summary, details, hint=hint, safe_hint=hint)
    return None


def _format_details(group: Cases, case: Case, reply: Reply, outcome: Outcome) -> dict[str, str]:
    input_label = "Input" if group.visible else "Input (a new case, made for grading)"
    details = {input_label: _format_arguments(case)}
    expected = decode_value(case.expected)
    if isinstance(group.compare, Close):
        details["Expected"] = format_value(expected)
    if outcome == "wrong":
        actual = decode_value(reply["value"])
        if isinstance(actual, dict) and isinstance(expected, dict):  # in the same order
            actual = {key: actual[key] for key in expected if key in actual} | actual
        details["Your result"] = format_value(actual)
    if isinstance(group.compare, Score):  # its input is a whole table, too large to be useful
        details = {label: truncate_text(text, 400) for label, text in details.items()}
    for label, key in (("The line that raised it", "line"), ("Your code printed", "printed")):
        if reply.get(key):
            details[label] = truncate_text(str(reply[key]).rstrip())
    return details


def _format_arguments(case: Case) -> str:
    arguments = case.arguments.items()
    return "\n".join(format_labelled(f"{name} = ", decode_value(data)) for name, data in arguments)


def _measure_subset_test_seconds() -> float:
    """Seconds per ``(a & b) == a``, measured under the same CPU load as the student's code."""
    rng = random.Random(0)
    rows = [set(rng.sample(range(60), 20)) for _ in range(200)]
    hypotheses = [rows[0] & row for row in rows]
    start_time = time.perf_counter()
    for hypothesis in hypotheses:
        sum((hypothesis & row) == hypothesis for row in rows)
    return (time.perf_counter() - start_time) / len(rows) ** 2
