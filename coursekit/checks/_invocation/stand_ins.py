"""Detect a solution that calls a stand-in by its global name, in place of its parameter.

A stand-in is a notebook's function that a check passes to the student's function, as in
``check(name, lambda X: train(X, stand_in))`` or ``check(name, partial(train, stand_in))``.
"""

import dis
import sys
import traceback
from collections.abc import Callable
from functools import partial
from types import FunctionType
from typing import Any

from coursekit.checks._invocation.functions import (
    find_student_functions,
    is_student_function,
    iterate_code_objects,
    list_container_items,
    list_referenced_names,
)


def list_stand_ins(solution: Any) -> list[FunctionType]:
    """The functions that a check's ``lambda`` or ``partial`` passes on, alone or in a container."""
    if type(solution) is partial and is_student_function(solution.func):
        namespace = solution.func.__globals__
        arguments = [*solution.args, *solution.keywords.values()]
    elif is_student_function(solution) and solution.__name__ == "<lambda>":
        namespace = solution.__globals__
        arguments = [
            namespace.get(instruction.argval)
            for code in iterate_code_objects(solution.__code__)
            for instruction in dis.get_instructions(code)
            # The low bit marks a global that is loaded in order to be called.
            if instruction.opname == "LOAD_GLOBAL" and not (instruction.arg or 0) & 1
        ]
    else:
        return []
    if any(value is solution for name, value in namespace.items() if name[:1] != "_"):
        return []  # the student's own definition, not the check's
    items = (item for value in arguments for item in list_container_items(value) or [value])
    return list(filter(is_student_function, items))


def find_misused_stand_in(solution: Any, has_same_reply: Callable[[Any], bool]) -> str | None:
    """The global name of a stand-in on which the result of `solution` depends.

    If the student's code mentions such names, `has_same_reply` runs it once more while they are
    bound to stubs. So a call whose result is only printed is no misuse.
    """
    stand_ins = list_stand_ins(solution)
    functions = find_student_functions(solution, stand_ins) if stand_ins else []
    bindings = [
        (function.__globals__, name, value)
        for function in functions
        if function is not solution
        for name in list_referenced_names(function)
        for value in [function.__globals__.get(name)]
        if any(
            item is other for item in list_container_items(value) or [value] for other in stand_ins
        )
    ]
    if not bindings:
        return None
    if type(solution) is FunctionType:  # it must still pass the real stand-ins
        code, namespace = solution.__code__, dict(solution.__globals__)
        solution = FunctionType(code, namespace, None, solution.__defaults__, solution.__closure__)
    called_names: list[str] = []

    def create_stub(name: str, value: Any) -> Any:
        def call_stub(*arguments: Any, **options: Any) -> Any:
            callers = {frame.f_code for frame, _ in traceback.walk_stack(sys._getframe())}
            if any(stand_in.__code__ in callers for stand_in in stand_ins):
                return value(*arguments, **options)  # stand-ins may call each other
            called_names.append(name)
            return float("nan")  # unlike None, it survives arithmetic and number formats

        if type(value) is dict:
            return {key: create_stub(name, item) for key, item in value.items()}
        if type(value) in (list, tuple):
            return type(value)(create_stub(name, item) for item in value)
        return call_stub if any(value is stand_in for stand_in in stand_ins) else value

    try:
        for namespace, name, value in bindings:
            namespace[name] = create_stub(name, value)
        is_independent = has_same_reply(solution)
    finally:
        for namespace, name, value in bindings:
            namespace[name] = value
    return called_names[0] if called_names and not is_independent else None
