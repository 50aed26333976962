"""The student's side of a diagnosis: inspect, replay and edit the code, and reply with plain data.

It never learns an expected value. The judge compares the results, and writes the hint.
"""

import sys
import time
from collections.abc import Callable
from types import FrameType
from typing import Any

import msgspec

from coursekit.checks._invocation import answer_case, find_mutated_argument, run_solution
from coursekit.checks._invocation.functions import is_student_code
from coursekit.checks._probe import isolation
from coursekit.checks._probe.edits import list_edits
from coursekit.checks._probe.exceptions import explain_exception
from coursekit.checks._probe.history import describe_syntax_error
from coursekit.checks._probe.messages import (
    InspectCode,
    ProbeRequest,
    Replay,
    ReplayCases,
    Slip,
    Trial,
    TryEdits,
)
from coursekit.checks._probe.patterns import find_slips
from coursekit.checks._probe.source import load_sources, locate_slip
from coursekit.checks._serialization import decode_value

Solution = Callable[..., Any]


def answer(solution: Solution, request: dict[str, Any]) -> dict[str, Any]:
    """Run `solution` on a request of the judge, and reply with plain data.

    A request is a case (see `answer_case`) or, after a failure, ``{"probe": ProbeRequest}``.
    The reply to that holds ``"results"`` and the ``"cpu_seconds"`` that they took.
    """
    if "probe" not in request:
        return answer_case(solution, request)
    start_seconds = _measure_cpu_seconds()
    try:
        results = _run_probe(solution, msgspec.convert(request["probe"], ProbeRequest))
    except Exception:  # odd code must cost the student the hint at most
        results = []
    return {"results": results, "cpu_seconds": _measure_cpu_seconds() - start_seconds}


def _measure_cpu_seconds() -> float:
    return time.thread_time() + isolation.measure_child_seconds()


def _run_probe(solution: Solution, probe: ProbeRequest) -> list[Any]:
    match probe:
        case InspectCode():
            return msgspec.to_builtins(_inspect_code(solution))
        case ReplayCases():
            return _replay_cases(solution, probe)
        case TryEdits():
            return _try_edits(solution, probe) if isolation.CAN_FORK else []


def _inspect_code(solution: Solution) -> list[Slip]:
    sources = load_sources(solution)
    names = [source.function.__qualname__.partition(".")[0] for source in sources]
    errors = filter(None, map(describe_syntax_error, names))
    slips = [Slip("stale_definition", sentence) for sentence in errors]
    return slips + [slip for source in sources for slip in find_slips(source)]


def _replay_cases(solution: Solution, probe: ReplayCases) -> list[Any]:
    def replay_case(index: int) -> Any:
        request, errors = probe.requests[index], list[BaseException]()
        arguments, start_seconds = decode_value(request["arguments"]), time.process_time()
        reply = run_solution(solution, request, arguments, errors.append)
        replay = Replay(index, reply, time.process_time() - start_seconds)
        if index == 0 and errors:
            replay.slip = explain_exception(errors[0], solution, len(arguments))
        elif index == 0 and find_mutated_argument(arguments, request["arguments"]) is not None:
            replay.slip = _locate_mutation(solution, request)
        return msgspec.to_builtins(replay)

    count, seconds = len(probe.requests), probe.budget_seconds
    if isolation.CAN_FORK:
        return isolation.run_isolated(replay_case, count, seconds, seconds)
    deadline = time.process_time() + seconds  # unedited code is as safe here as in the check
    return [replay_case(index) for index in range(count) if time.process_time() < deadline]


def _locate_mutation(solution: Solution, request: dict[str, Any]) -> Slip | None:
    """The line after which an argument first differs."""
    arguments, slips = decode_value(request["arguments"]), list[Slip]()
    last_line: Any = None

    def trace_line(frame: FrameType, event: str, _: object) -> Any:
        nonlocal last_line
        if slips or not is_student_code(frame.f_code.co_filename, frame.f_globals):
            return None
        if last_line and find_mutated_argument(arguments, request["arguments"]) is not None:
            slips.append(locate_slip("mutation", *last_line))
        current = frame.f_back if event == "return" and frame.f_back else frame
        last_line = current.f_code, current.f_lineno
        return trace_line

    previous_trace = sys.gettrace()
    sys.settrace(trace_line)
    try:
        run_solution(solution, request, arguments)
    finally:
        sys.settrace(previous_trace)
    return slips[0] if slips else None


def _try_edits(solution: Solution, probe: TryEdits) -> list[Any]:
    start_seconds = time.thread_time()
    edits = list_edits(load_sources(solution), probe.tier)
    indices = range(len(edits)) if probe.indices is None else probe.indices

    def try_edit(task_index: int) -> Any:
        source, edit = edits[indices[task_index]]
        original_code, values, is_mutating = source.function.__code__, [], False
        try:
            source.function.__code__ = edit.compile_code(source)
            for request in probe.requests:
                arguments = decode_value(request["arguments"])
                reply = run_solution(solution, request, arguments)
                if "value" not in reply:
                    return None
                values.append(reply["value"])
                if probe.indices is not None:
                    is_mutating |= (
                        find_mutated_argument(arguments, request["arguments"]) is not None
                    )
        finally:
            source.function.__code__ = original_code
        slip = source.create_slip(edit.kind, next(iter(edit.replacements)))
        return msgspec.to_builtins(Trial(indices[task_index], slip, values, is_mutating))

    seconds = probe.budget_seconds - (time.thread_time() - start_seconds)
    return isolation.run_isolated(try_edit, len(indices), seconds, probe.timeout_seconds)
