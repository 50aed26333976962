"""Find the student's own functions that a solution can call."""

import site
import sysconfig
from collections.abc import Collection, Iterator
from contextlib import suppress
from functools import partial
from types import CodeType, FunctionType, MethodType, ModuleType
from typing import Any

_MAX_CONTAINER_LENGTH = 100
_LIBRARY_PREFIXES = (
    "<frozen",
    sysconfig.get_path("stdlib"),
    site.getusersitepackages(),
    *site.getsitepackages(),
)


def is_student_code(filename: str, namespace: dict[str, Any]) -> bool:
    """Whether code from `filename`, with the globals `namespace`, is outside all libraries."""
    is_ours = str(namespace.get("__name__")).startswith("coursekit.")
    return not is_ours and not filename.startswith(_LIBRARY_PREFIXES)


def is_student_function(value: object) -> bool:
    return type(value) is FunctionType and is_student_code(
        value.__code__.co_filename, value.__globals__
    )


def iterate_code_objects(code: CodeType) -> Iterator[CodeType]:
    """`code`, and that of the functions and comprehensions nested in it."""
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from iterate_code_objects(constant)


def list_referenced_names(function: FunctionType) -> list[str]:
    """The global and attribute names in the code of `function`."""
    return [name for code in iterate_code_objects(function.__code__) for name in code.co_names]


def list_container_items(value: Any) -> list[Any]:
    """The items of a short list or tuple, or the values of a short dict."""
    if type(value) not in (list, tuple, dict) or len(value) > _MAX_CONTAINER_LENGTH:
        return []
    return list(value.values() if isinstance(value, dict) else value)


def find_student_functions(
    solution: object, excluded: Collection[object] = ()
) -> list[FunctionType]:
    """The functions and methods that `solution` reaches, nearest first. No code of theirs runs."""
    pending, visited_ids, functions = [solution], set(map(id, excluded)), []
    for value in pending:  # it grows as references are found
        if id(value) not in visited_ids:
            visited_ids.add(id(value))
            functions += [value] if is_student_function(value) else []
            pending += _list_references(value)
    return functions  # type: ignore[return-value]


def _list_references(value: Any) -> list[Any]:
    kind = type(value)  # `isinstance` would evaluate a proxy's `__class__`
    if is_student_function(value):
        names = list_referenced_names(value)
        references = [value.__globals__[name] for name in names if name in value.__globals__]
        for module in [item for item in references if type(item) is ModuleType]:
            if is_student_code(vars(module).get("__file__") or "<frozen>", vars(module)):
                references += [vars(module)[name] for name in names if name in vars(module)]
        for cell in value.__closure__ or ():
            with suppress(ValueError):  # an empty cell
                references.append(cell.cell_contents)
        return [*references, *(value.__defaults__ or ())]
    if kind is partial:
        return [value.func, *value.args, *value.keywords.values()]
    if kind in (MethodType, staticmethod, classmethod):
        return [value.__func__, getattr(value, "__self__", None)]
    if kind is property:
        return [value.fget]
    if issubclass(kind, type):
        return [
            item for base in value.__mro__[:-1] for item in vars(base).values() if _is_code(item)
        ]
    if kind.__name__ == "_lru_cache_wrapper":
        return [value.__wrapped__]
    return [item for item in list_container_items(value) if callable(item)] or [kind]


def _is_code(value: object) -> bool:
    return type(value) in (FunctionType, staticmethod, classmethod, property)
