"""The declaration of an exercise, and the cases generated from it."""

import zlib
from collections.abc import Callable, Iterator, Sequence
from dataclasses import KW_ONLY, dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from coursekit.checks._cases import Case, Cases
from coursekit.checks._comparators import Comparator
from coursekit.checks._comparators.close import Close
from coursekit.checks._invocation import CallMode, find_mutated_argument, run_solution
from coursekit.checks._serialization import decode_value, encode_value


@dataclass(frozen=True)
class Mistake:
    """A wrong solution that students often write.

    Parameters
    ----------
    name : str
        A few words. The class report counts mistakes by name.
    function : callable
        The wrong solution. It is called as a student's would be.
    hint : str
        Shown to a student with the same answers. It describes the error, not the solution.
    """

    name: str
    function: Callable[..., Any]
    hint: str


@dataclass(frozen=True)
class Exercise:
    """One aspect of a question, tested by one ``check`` call.

    Parameters
    ----------
    name : str
        ``"<module>.<exercise>"``, such as ``"hw1.hvdm"``.
    inputs : callable
        ``inputs(rng, size)`` gives the arguments of one case, in order, in a dict by name.
    reference : callable
        Takes those arguments and gives the expected answer.
    mistakes : sequence of Mistake
    sizes : sequence of int
        One case is generated for each, so list them from small to large.
    compare : Close or Score
    forbid : sequence of str
        What a solution may not call, besides the reference: ``"module"`` or ``"module:function"``.
        A module includes its submodules.
    call : {"function", "fit_predict"}
        With ``"fit_predict"``, the student gives a class. It is instantiated without arguments,
        fitted on the first two inputs, and asked to predict the third.
    withheld : sequence of str
        Names of inputs that only the reference gets, such as test labels.
    time_limit : callable, optional
        Takes the student's arguments and gives the time allowed, counted in subset tests
        ``(a & b) == a`` on Python sets, so that it follows the speed of the machine.
        One case within its limit is enough, as a busy machine only ever slows a run down.
    allow_mutation : bool
        Whether a solution may change its arguments in place. It always may if the reference does.

    Examples
    --------
    >>> total = Exercise(
    ...     "demo.total",
    ...     inputs=lambda rng, size: {"values": rng.integers(1, 10, size)},
    ...     reference=lambda values: values.sum(),
    ...     mistakes=[Mistake("skips the first", lambda v: v[1:].sum(), "Indices start at 0.")],
    ... )
    >>> len(total.visible.cases)
    8
    """

    name: str
    _: KW_ONLY
    inputs: Callable[[np.random.Generator, int], dict[str, Any]]
    reference: Callable[..., Any]
    mistakes: Sequence[Mistake] = ()
    sizes: Sequence[int] = (2, 3, 3, 4, 5, 7, 10, 16)
    compare: Comparator = field(default_factory=Close)
    forbid: Sequence[str] = ()
    call: CallMode = "function"
    withheld: Sequence[str] = ()
    time_limit: Callable[..., float] | None = None
    allow_mutation: bool = False

    @cached_property
    def visible(self) -> Cases:
        """The fixed cases that students see."""
        return self._generate_cases(None)

    def for_grading(self, seed: int) -> Iterator[Cases]:
        """The visible cases, then new ones from `seed`. Those are generated lazily."""
        yield self.visible
        yield self._generate_cases(seed)

    def _generate_cases(self, seed: int | None) -> Cases:
        name_hash = zlib.crc32(self.name.encode())
        rng = np.random.default_rng([name_hash] if seed is None else [name_hash, 1, seed])
        # A known mistake already fails on the visible cases, so seeded cases need none.
        mistakes = self.mistakes if seed is None else ()
        forbid = ["coursekit.checks.exercises", *self.forbid]
        if hasattr(self.reference, "__code__") and self.reference.__name__.isidentifier():
            forbid.append(f"{self.reference.__module__}:{self.reference.__name__}")
        built = [self._build_case(self.inputs(rng, size), mistakes) for size in self.sizes]
        allow_mutation = self.allow_mutation if seed is None else self.visible.allow_mutation
        return Cases(
            name=self.name,
            cases=[case for case, _ in built],
            compare=self.compare,
            hints={mistake.name: mistake.hint for mistake in mistakes},
            call=self.call,
            forbid=forbid,
            visible=seed is None,
            allow_mutation=allow_mutation or any(is_mutated for _, is_mutated in built),
        )

    def _build_case(self, inputs: dict[str, Any], mistakes: Sequence[Mistake]) -> tuple[Case, bool]:
        """The case, and whether the reference changed its arguments in place."""
        encoded_inputs = {name: encode_value(value) for name, value in inputs.items()}
        student_arguments = {
            name: data for name, data in encoded_inputs.items() if name not in self.withheld
        }
        request = {"arguments": list(student_arguments.values()), "call": self.call, "forbid": []}
        time_limit = None
        if self.time_limit:
            time_limit = self.time_limit(*(inputs[name] for name in student_arguments))
        # Decoded first, so that the reference receives the same values as the student.
        arguments = decode_value(encoded_arguments := list(encoded_inputs.values()))
        case = Case(
            arguments=student_arguments,
            expected=encode_value(self.reference(*arguments)),
            mistakes={mistake.name: _compute_outcome(mistake, request) for mistake in mistakes},
            time_limit=time_limit,
        )
        return case, find_mutated_argument(arguments, encoded_arguments) is not None


def _compute_outcome(mistake: Mistake, request: dict[str, Any]) -> dict[str, Any]:
    """A mistake's value or type of error, without the line of its source that a reply quotes."""
    reply = run_solution(mistake.function, request, decode_value(request["arguments"]))
    return {key: reply[key] for key in ("value", "error") if key in reply}
