"""Exercises whose reference is the source notebook's own solution."""

import inspect
import io
import json
import warnings
from collections.abc import Callable, Iterator
from contextlib import redirect_stderr, redirect_stdout
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from coursekit.checks._cases import Case, Cases
from coursekit.checks._comparators.close import Close
from coursekit.checks._exercise import Exercise
from coursekit.checks._invocation import CALL_MODES, CallMode
from coursekit.checks._serialization import decode_value, encode_value
from coursekit.checks._values.comparator import SameValue
from coursekit.checks._values.matching import ROUNDING_NOISE
from coursekit.checks._values.snapshot import convert_to_plain, take_snapshot
from coursekit.errors import CoursekitError

InputGenerator = Callable[[np.random.Generator, int], Any]

_declarations: dict[str, dict[str, Any]] = {}


def declare_inputs(
    name: str,
    inputs: InputGenerator | None = None,
    *,
    calls: InputGenerator | None = None,
    **options: Any,
) -> None:
    """Declare the cases of a function or class. ``release`` removes the cell that calls this.

    Parameters
    ----------
    name : str
        The name that a later ``check`` uses.
    inputs : callable, optional
        ``inputs(rng, size)`` gives the arguments of the function or constructor, in a dict.
    calls : callable, optional
        For a class, ``calls(rng, size)`` gives a list of ``(method name, *arguments)``. They are
        made on one instance, and each result is compared. A name may also be an attribute's.
    **options
        Those of :class:`Exercise`, such as `sizes`, `forbid` and `mistakes`.
    """
    if calls:
        options = {"call": "methods", "allow_mutation": True} | options
    elif not inputs:
        raise CoursekitError(f"declare_inputs({name!r}) needs `inputs`, or `calls` for a class.")
    _declarations[name] = {"inputs": partial(_generate_inputs, inputs, calls), **options}


def has_declared_inputs(name: str) -> bool:
    return name in _declarations


@dataclass(frozen=True)
class ValueExercise:
    """A value to compare with. `visible` holds its form, and nothing else of it."""

    visible: Cases
    expected: Any

    def for_grading(self, seed: int) -> Iterator[Cases]:
        yield replace(self.visible, cases=[Case({}, self.expected, {})], visible=False)


def create_exercise(name: str, model: Any, **options: Any) -> Exercise | ValueExercise:
    """The exercise of ``check(name, model, **options)`` in a source notebook."""
    try:
        if callable(model):
            return _create_function_exercise(name, model, options)
        snapshot = take_snapshot(model)
        compare = SameValue.from_model(snapshot, **options)
    except (TypeError, ValueError) as error:
        raise CoursekitError(f"Cannot use the model solution of {name}: {error}.") from error
    visible = Cases(name, [Case({}, None, {})], compare, {}, "value", [], visible=True)
    return ValueExercise(visible, encode_value(snapshot))


def _create_function_exercise(name: str, model: Any, tolerances: dict[str, Any]) -> Exercise:
    if name not in _declarations:
        raise ValueError(
            f"correct the name, call declare_inputs({name!r}, ...) above the check, or "
            f"declare it in exercises/{name.partition('.')[0]}.py"
        )
    options: dict[str, Any] = {"compare": Close(**tolerances), "call": "function"}
    options |= _declarations[name]
    if inspect.isclass(model) and options["call"] == "function":
        raise ValueError("it is a class, so declare_inputs needs `calls`")

    if withheld := options.get("withheld"):
        raise ValueError(f"withheld={withheld} needs a declaration in exercises/")
    return Exercise(name, reference=partial(_call_model, model, options["call"]), **options)


def _generate_inputs(
    inputs: InputGenerator | None, calls: InputGenerator | None, rng: np.random.Generator, size: int
) -> dict[str, Any]:
    arguments = inputs(rng, size) if inputs else {}
    if not isinstance(arguments, dict):
        raise TypeError(f"`inputs` must return a dict of arguments, not {type(arguments).__name__}")
    return arguments | ({"calls": list(calls(rng, size))} if calls else {})


def _call_model(model: Any, call: CallMode, *arguments: Any) -> Any:
    """Silently, since nbgrader counts text on stderr as a failure of the student's."""
    output = io.StringIO()
    with redirect_stdout(output), redirect_stderr(output), warnings.catch_warnings():
        return CALL_MODES[call](model, *arguments)


def are_cases_equivalent(first: Cases, second: Cases) -> bool:
    """Whether both have the same inputs, and the answers of `second` pass `first`."""
    return all(
        json.dumps(case.arguments) == json.dumps(other.arguments)
        and first.compare.difference(*decode_value([case.expected, other.expected])) is None
        for case, other in zip(first.cases, second.cases, strict=True)
    )


def summarize_cases(group: Cases) -> list[Any]:
    """All of `group` that decides a mark, without the last digits, which vary by machine."""
    cases = [decode_value([list(case.arguments.values()), case.expected]) for case in group.cases]
    rules = [repr(group.compare), group.call, group.forbid, group.allow_mutation]
    return [*rules, _round_floats(convert_to_plain(cases))]


def _round_floats(value: Any) -> Any:
    if isinstance(value, list):
        return list(map(_round_floats, value))
    if isinstance(value, float):
        return 0.0 if abs(value) < ROUNDING_NOISE else float(f"{value:.7g}")
    return value
