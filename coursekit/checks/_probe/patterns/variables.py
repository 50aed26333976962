"""Slips in how a function assigns and reads its variables."""

import ast
import re
from collections import Counter
from collections.abc import Iterator
from types import ModuleType
from typing import Any

from coursekit.checks._probe.messages import Slip
from coursekit.checks._probe.source import FunctionSource

#: Methods of containers that change the container, and return None.
MUTATING_METHODS = {"append", "extend", "insert", "sort", "reverse", "add", "update", "remove"}
MUTATING_METHODS |= {"discard", "clear", "fill", "setall", "intersection_update"}
_PLACEHOLDER = re.compile(r"-?([01]|\w+\.inf|float\('-?inf'\))|None")
_ABSORBING_VALUES = {ast.Mult: ("0", "0.0"), ast.BitAnd: ("set()", "False")}


def find_variable_slips(source: FunctionSource) -> Iterator[Slip]:
    yield from _find_outer_variables(source)
    yield from _find_start_value_slips(source)
    yield from _find_unused_variables(source)


def _list_names(source: FunctionSource, context: type[ast.expr_context]) -> list[ast.Name]:
    return [n for n in source.nodes if isinstance(n, ast.Name) and isinstance(n.ctx, context)]


def _find_outer_variables(source: FunctionSource) -> Iterator[Slip]:
    """Data that is read from outside the call: a global, or a mutable default."""
    namespace, loads = source.function.__globals__, _list_names(source, ast.Load)
    declared = {name for n in source.nodes if isinstance(n, ast.Global) for name in n.names}
    defaults = zip(source.tree.args.args[::-1], source.tree.args.defaults[::-1], strict=False)
    shared_defaults = {a.arg for a, d in defaults if isinstance(d, ast.List | ast.Dict | ast.Set)}
    read_names = {node.id for node in loads if not _is_mutated(source, node)}
    for node in loads:
        name, value = node.id, namespace.get(node.id)
        if name not in read_names or type(value) is ModuleType or callable(value):
            continue
        is_global = name not in source.variables and name in namespace
        is_shared = is_global or name in shared_defaults
        if name in declared or (is_shared and _is_mutated(source, node)):
            yield source.create_slip("shared_state", node, name)
        elif is_global and not name.isupper():
            yield source.create_slip("global_read", node, name)


def _find_start_value_slips(source: FunctionSource) -> Iterator[Slip]:
    """A start value that a loop never updates, or that absorbs every update."""
    store_counts = Counter(node.id for node in _list_names(source, ast.Store))
    start_values = {
        ast.unparse(target): value
        for node in source.nodes[::-1]
        if isinstance(node, ast.Assign)
        for target, value in zip(*map(_list_parts, (node.targets[0], node.value)), strict=False)
    }
    loops = [node for node in source.nodes if isinstance(node, ast.For | ast.While)]
    for node in (inner for loop in loops for inner in ast.walk(loop)):
        match node:
            case ast.Compare(left, _, comparators):
                for name in start_values.keys() & map(ast.unparse, (left, *comparators)):
                    is_placeholder = _PLACEHOLDER.fullmatch(ast.unparse(start_values[name]))
                    if is_placeholder and store_counts[name] == 1:
                        yield source.create_slip("never_updated", node, name)
            case ast.AugAssign(ast.Name(name), operator) | ast.BinOp(ast.Name(name), operator):
                value = start_values.get(name)
                is_absorbing = value and ast.unparse(value) in _ABSORBING_VALUES.get(
                    type(operator), ()
                )
                if is_absorbing and store_counts[name] == 2 and _is_update(source, node, name):
                    yield source.create_slip("absorbing_start", value, name)


def _list_parts(node: ast.expr) -> list[ast.expr]:
    return node.elts if isinstance(node, ast.Tuple) else [node]


def _is_update(source: FunctionSource, node: Any, name: str) -> bool:
    targets = getattr(source.parents[node], "targets", ())
    return isinstance(node, ast.AugAssign) or name in map(ast.unparse, targets)


def _find_unused_variables(source: FunctionSource) -> Iterator[Slip]:
    loads = _list_names(source, ast.Load)
    used_names = {node.id for node in loads} | {"self", "cls", "_"}
    for node in source.nodes:
        match node:
            case ast.For(ast.Name(name), ast.expr() as iterable) if name in source.parameters:
                if any(n.id == name and n.lineno > node.body[-1].lineno for n in loads):
                    yield source.create_slip("shadowed_parameter", iterable, name)
            case ast.For(ast.Name(name), body=body) if name not in used_names:
                if any(isinstance(n, ast.Subscript) for item in body for n in ast.walk(item)):
                    yield source.create_slip("unused_loop_variable", node, name)
            case ast.For(ast.Name(), ast.Name(name), body):
                names = (n for item in body for n in ast.walk(item) if isinstance(n, ast.Name))
                if any(n.id == name and _is_resized(source, n) for n in names):
                    yield source.create_slip("mutated_iterable", node)
            case ast.Assign([ast.Name(name)], value) if name not in used_names:
                # A leftover such as `n = len(rows)` is common in correct code.
                if not re.match(r"len\(|\w+\.(shape|size)", ast.unparse(value)):
                    yield source.create_slip("unused_variable", node, name)
    for name in source.parameters:
        if name not in used_names:
            yield source.create_slip("unused_parameter", source.tree, name)


def _is_resized(source: FunctionSource, node: ast.Name) -> bool:
    return getattr(source.parents[node], "attr", None) in ("remove", "discard", "pop", "add")


def _is_mutated(source: FunctionSource, node: ast.Name) -> bool:
    match source.parents[node]:
        case ast.Attribute(attr=name):
            return name in MUTATING_METHODS
        case ast.Subscript(container, ctx=ast.Store()):
            return container is node
    return False
