"""Edits that move, remove or rewrite whole statements."""

import ast
from collections.abc import Iterator
from itertools import pairwise
from typing import Any

from coursekit.checks._probe.edits.edit import Edit, format_operand
from coursekit.checks._probe.edits.values import generate_subscript_texts
from coursekit.checks._probe.source import FunctionSource, get_called_name

_ACCUMULATORS = ("+", "&", "|", "*")


def generate_statement_edits(source: FunctionSource) -> Iterator[Edit]:
    for owner in (source.tree, *source.nodes):
        for block in (getattr(owner, "body", None), getattr(owner, "orelse", None)):
            if isinstance(block, list) and block:
                yield from _generate_moves(source, owner, block)
    for node in source.nodes:
        if isinstance(node, ast.stmt):
            yield from _generate_rewrites(source, node)
    last = source.tree.body[-1]
    if not isinstance(last, ast.Return):
        for result in (*source.variables[::-1], "False", "True", "0"):
            yield Edit("missing_return", {last: [last, f"return {result}"]})


def _generate_moves(source: FunctionSource, owner: Any, block: list[Any]) -> Iterator[Edit]:
    is_loop = isinstance(owner, ast.For | ast.While)
    is_elif = block[0].col_offset == owner.col_offset
    if is_loop or (isinstance(owner, ast.If) and not is_elif):
        for start in range(max(0, len(block) - 3), len(block)):
            is_return = is_loop and isinstance(block[start], ast.Return)
            moved: dict[Any, Any] = {statement: [] for statement in block[start:]}
            kind = "return_in_loop" if is_return else "indentation"
            yield Edit(kind, moved | {owner: [owner, *block[start:]]})
    for index, statement in enumerate(block):
        if not isinstance(statement, ast.Assign):
            continue
        if is_loop:
            yield Edit("reset_in_loop", {statement: [], owner: [statement, owner]})
        loops: list[Any] = [
            n for later in block[index + 1 :] for n in ast.walk(later) if _is_loop(n)
        ]
        for loop in loops:
            yield Edit("not_reset", {statement: [], loop.body[0]: [statement, loop.body[0]]})
            for name in _list_unchanged_counters(statement, loop):
                last: Any = loop.body[-1]
                yield Edit(
                    "missing_increment", {statement: [statement], last: [last, f"{name} += 1"]}
                )
            for part in _split_assignment(statement):
                yield Edit(
                    "not_reset", {statement: [statement], loop.body[0]: [part, loop.body[0]]}
                )
    for first, second in pairwise(block):
        yield Edit("statement_order", {first: [second], second: [first]})
        if isinstance(first, ast.If) and isinstance(second, ast.If) and not first.orelse:
            chain = ast.copy_location(ast.If(first.test, first.body, [second]), first)
            yield Edit("missing_elif", {second: [], first: [chain]})
        last = first
        while isinstance(last, ast.For | ast.While | ast.If):
            last = last.body[-1]
            yield Edit("indentation", {second: [], last: [last, second]})


def _list_unchanged_counters(statement: ast.Assign, loop: ast.AST) -> list[str]:
    """The names that `statement` sets to 0 or 1, and that `loop` reads and never assigns."""
    parts = _split_assignment(statement) or [ast.unparse(statement)]
    names = [part[:-4] for part in parts if part.endswith((" = 0", " = 1"))]
    uses = {(n.id, type(n.ctx)) for n in ast.walk(loop) if isinstance(n, ast.Name)}
    return [n for n in names if (n, ast.Load) in uses and (n, ast.Store) not in uses]


def _split_assignment(statement: ast.Assign) -> list[str]:
    """``a, b = 0, []`` and ``a = b = []`` as one statement for each target."""
    match statement:
        case ast.Assign([ast.Tuple(targets)], ast.Tuple(values)):
            pass
        case ast.Assign([_, _, *_] as targets, value):
            values = [value] * len(targets)
        case _:
            return []
    return [f"{ast.unparse(t)} = {ast.unparse(v)}" for t, v in zip(targets, values, strict=False)]


def _is_loop(node: Any) -> bool:
    return isinstance(node, ast.For | ast.While)


def _generate_rewrites(source: FunctionSource, node: Any) -> Iterator[Edit]:
    for kind, text in _generate_statement_texts(source, node):
        yield Edit(kind, {node: [text]})
    match node:
        case ast.If(orelse=[ast.If() as branch]):
            yield Edit("elif", {branch: [], node: [node, branch]})
        case ast.Assign([_, _, *_]):
            yield Edit("aliasing", {node: _split_assignment(node)})
        case ast.For(ast.Name(inner), body=[first, *_]) if type(source.parents[node]) is ast.For:
            guard = f"if {inner} == {format_operand(source.parents[node].target)}: continue"
            yield Edit("self_pair", {node: [node], first: [guard, first]})
        case ast.If(orelse=[]):
            yield Edit("condition", {node.test: "True"})
    if not (_is_loop(node) or isinstance(node, ast.Import | ast.ImportFrom | ast.FunctionDef)):
        yield Edit("extra_statement", {node: []})


def _generate_statement_texts(source: FunctionSource, node: Any) -> Iterator[tuple[str, str]]:
    match node:
        case ast.Expr(ast.Compare(target, [ast.Eq()], [value])):
            yield "comparison_for_assignment", f"{ast.unparse(target)} = {ast.unparse(value)}"
        case ast.Expr(ast.Call(args=[*_, value]) as call) if get_called_name(call) == "print":
            yield "print_for_return", f"return {ast.unparse(value)}"
        case ast.Expr(value) if not isinstance(value, ast.Constant):
            names = [n.id for n in ast.walk(value) if isinstance(n, ast.Name)]
            for name in dict.fromkeys(n for n in names if n in source.variables):
                yield "discarded_result", f"{name} = {ast.unparse(value)}"
            yield "missing_return", f"return {ast.unparse(value)}"
        case ast.Assign([ast.Tuple(targets)], value):
            for index in range(len(targets) - 1):
                names = list(map(ast.unparse, targets))
                names[index : index + 2] = names[index + 1], names[index]
                yield "swapped", f"{', '.join(names)} = {ast.unparse(value)}"
        case ast.Assign([target], value):
            name, operand = ast.unparse(target), format_operand(value)
            for kind, text in generate_subscript_texts(target):
                yield kind, f"{text} = {operand}"
            if isinstance(value, ast.Call):
                yield "none_result", operand
            if source.parents[node] is not source.tree:
                if (text := ast.unparse(value))[0] in "+-":
                    yield "reversed_update", f"{name} {text[0]}= {text[1:]}"
                for symbol in (*_ACCUMULATORS, "and", "or"):
                    yield "overwritten", f"{name} = {name} {symbol} {operand}"
                yield "overwritten", f"{name}.append({operand})"
        case ast.AugAssign(target, operator, value):
            name, operand = ast.unparse(target), format_operand(value)
            yield "aliasing", f"{name} = {ast.unparse(ast.BinOp(target, operator, value))}"
            for symbol in (*_ACCUMULATORS, "-", "/", ""):
                yield "operator", f"{name} {symbol}= {operand}"
            yield "nesting", f"{name}.append({operand})"
        case ast.Break():
            yield "loop_exit", "continue"
            yield "loop_exit", "pass"
        case ast.Continue():
            yield "loop_exit", "break"
        case ast.Return():
            yield "loop_exit", "continue"
        case ast.For(ast.Tuple([first, second])):
            header = f"for {format_operand(second)}, {format_operand(first)} in "
            yield "swapped", header + ast.unparse(node).partition(" in ")[2]
