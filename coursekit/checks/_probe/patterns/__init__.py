"""Slips that show in the syntax of the student's code."""

import ast
from collections.abc import Iterator
from types import ModuleType
from typing import Any

from coursekit.checks._probe.messages import Slip
from coursekit.checks._probe.patterns.variables import MUTATING_METHODS, find_variable_slips
from coursekit.checks._probe.source import FunctionSource, get_called_name

# Functions that only have an effect, and return None.
_MUTATING_FUNCTIONS = {"fill_diagonal", "shuffle", "print"}
# Calls that only compute a new value.
_PURE_NAMES = {"sorted", "abs", "round", "sqrt", "lower", "upper", "strip", "replace", "split"}
_PURE_NAMES |= {"union", "intersection", "difference", "reshape", "astype", "flatten", "copy"}
_PURE_NAMES |= {"transpose", "dropna", "fillna", "drop", "sort_values", "sum", "mean", "join"}
_PURE_NUMPY_NAMES = {"append", "sort", "delete", "insert", "concatenate", "hstack", "vstack"}
_PURE_NUMPY_NAMES |= {"where", "clip", "nan_to_num", "array", "unique"}
_METHOD_NAMES = {"sum", "mean", "std", "min", "max", "argmin", "argmax", "any", "all", "copy"}


def find_slips(source: FunctionSource) -> Iterator[Slip]:
    for node in source.nodes:
        if kind := _classify_statement(source, node) or _classify_expression(source, node):
            yield source.create_slip(kind, node)
    yield from find_variable_slips(source)
    if not any(isinstance(n, ast.Return | ast.Yield | ast.YieldFrom) for n in source.nodes):
        prints = [node for node in source.nodes if get_called_name(node) == "print"]
        kind = "print_for_return" if prints else "missing_return"
        yield source.create_slip(kind, (prints or source.tree.body)[-1])


def _classify_statement(source: FunctionSource, node: Any) -> str | None:
    parent = source.parents[node]
    match node:
        case ast.Raise(ast.expr() as error) if "NotImplementedError" in ast.unparse(error):
            if parent is source.tree and not _is_stub(source.tree):
                return "leftover_raise"
        case ast.Return():
            while isinstance(parent, ast.If) and _always_returns([parent]):
                node, parent = parent, source.parents[parent]
            if (
                isinstance(parent, ast.For)
                and node in parent.body
                and not _is_deliberate(source, parent)
            ):
                return "return_in_loop"
        case ast.Assign([_, _, *_], ast.List() | ast.Dict() | ast.Set()):
            return "aliasing"
        case ast.Assign(value=value) if parent is not source.tree and ast.unparse(value)[0] == "+":
            return "reversed_update"
        case ast.Expr(ast.Compare(ops=[ast.Eq()])):
            return "comparison_for_assignment"
        case ast.Expr(ast.BinOp() | ast.UnaryOp()):
            return "discarded_result"
        case ast.Expr(ast.Call() as call):
            names = _PURE_NAMES | (_PURE_NUMPY_NAMES if _is_module_call(source, call) else set())
            has_target = any(keyword.arg in ("out", "inplace") for keyword in call.keywords)
            if get_called_name(call) in names and not has_target:
                return "discarded_result"
        case ast.Expr(ast.Attribute(attr=name)) if name in MUTATING_METHODS:
            return "uncalled"
    return None


def _classify_expression(source: FunctionSource, node: Any) -> str | None:
    match node:
        case ast.BinOp(_, ast.BitXor(), ast.Constant(2 | 3 | 0.5)):
            return "caret"
        case ast.BinOp(
            ast.List([ast.List() | ast.BinOp(ast.List()) | ast.Call() as item]), ast.Mult()
        ):
            if not isinstance(item, ast.Call) or get_called_name(item) in ("set", "list", "zeros"):
                return "aliasing"
        case ast.Compare(_, [ast.Eq() | ast.NotEq() | ast.Is() | ast.IsNot()], [right]) if (
            ast.unparse(right).lower().endswith((".nan", "('nan')"))
        ):
            return "nan_comparison"
        case ast.Attribute(ast.Name(owner), name, ast.Load()) if name in _METHOD_NAMES:
            is_called = getattr(source.parents[node], "func", None) is node
            is_passed = isinstance(source.parents[node], ast.keyword)
            if owner in source.variables and owner != "self" and not (is_called or is_passed):
                return "uncalled"
        case ast.Call(ast.Attribute(items, "index"), [item]) if _is_loop_item(source, item, items):
            return "first_index"
        case ast.Compare(_, [ast.Eq() | ast.NotEq()], [ast.Dict([])]):
            return "empty_dict"
        case ast.Subscript(ast.Subscript(_, ast.Slice(None, None, None))):
            return "chained_index"
        case ast.Compare(_, [ast.Is() | ast.IsNot()], [right]):
            if not (isinstance(right, ast.Constant) and right.value is None):
                return "identity"
        case ast.Compare(ast.BinOp(op=ast.BitAnd() | ast.BitOr()), [_, _, *_]) | ast.Compare(
            _, [_, _, *_], [ast.BinOp(op=ast.BitAnd() | ast.BitOr()), *_]
        ):
            return "precedence"
        case ast.BoolOp(ast.Or(), [ast.Compare(ops=[ast.Eq()]), ast.Constant(), *_]):
            return "partial_comparison"
        case ast.Call() if isinstance(source.parents[node], ast.Assign | ast.Return):
            is_method = isinstance(node.func, ast.Attribute) and not _is_module_call(source, node)
            if get_called_name(node) in _MUTATING_FUNCTIONS | (
                MUTATING_METHODS if is_method else set()
            ):
                return "none_result"
    return None


def _is_loop_item(source: FunctionSource, item: ast.expr, collection: ast.expr) -> bool:
    loops = (node for node in source.nodes if isinstance(node, ast.For | ast.comprehension))
    pairs = [(ast.unparse(loop.target), ast.unparse(loop.iter)) for loop in loops]
    return (ast.unparse(item), ast.unparse(collection)) in pairs


def _is_module_call(source: FunctionSource, call: ast.Call) -> bool:
    match call.func:
        case ast.Attribute(ast.Name(name)):
            return name in ("np", "pd") or type(source.function.__globals__.get(name)) is ModuleType
    return False


def _is_stub(function: ast.FunctionDef) -> bool:
    """Whether it is as released: a stub may have code before its ``raise``, but none after."""
    has_return = any(isinstance(statement, ast.Return) for statement in function.body)
    return isinstance(function.body[-1], ast.Raise) and not has_return


def _is_deliberate(source: FunctionSource, loop: ast.For) -> bool:
    """Whether the loop searches with ``continue``, or takes the first item if there is one."""
    takes_first = isinstance(loop.body[0], ast.Return) and loop is not source.tree.body[-1]
    return takes_first or any(isinstance(node, ast.Continue) for node in ast.walk(loop))


def _always_returns(block: list[ast.stmt]) -> bool:
    match block[-1:]:
        case [ast.If(_, body, orelse)]:
            return _always_returns(body) and _always_returns(orelse)
    return bool(block) and isinstance(block[-1], ast.Return)
