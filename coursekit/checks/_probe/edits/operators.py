"""Edits of operators, conditions and precedence."""

import ast
from collections.abc import Iterator
from typing import Any

from coursekit.checks._probe.edits.edit import format_operand

_MAX_REGROUPED_OPERATORS = 4
_SYMBOLS: dict[type, str] = {
    ast.Add: "+", ast.Sub: "-", ast.Mult: "*", ast.Div: "/", ast.FloorDiv: "//", ast.Mod: "%",
    ast.Pow: "**", ast.MatMult: "@", ast.BitAnd: "&", ast.BitOr: "|", ast.BitXor: "^",
    ast.Lt: "<", ast.LtE: "<=", ast.Gt: ">", ast.GtE: ">=", ast.Eq: "==", ast.NotEq: "!=",
    ast.Is: "is", ast.IsNot: "is not", ast.In: "in", ast.NotIn: "not in",
}  # fmt: skip
# For each operator, the kinds of slip and the operators that each was written for.
_ALTERNATIVES: dict[str, dict[str, list[str]]] = {
    "+": {"operator": ["-", "*", "|"]},
    "-": {"operator": ["+", "&"]},
    "*": {"operator": ["**", "/", "+", "@"]},
    "/": {"division": ["//"], "operator": ["*", "%"]},
    "//": {"division": ["/"], "operator": ["%"]},
    "%": {"operator": ["//"]},
    "**": {"operator": ["*"]},
    "@": {"operator": ["*"]},
    "&": {"operator": ["|", "-"]},
    "|": {"operator": ["&"]},
    "^": {"caret": ["**"], "operator": ["&", "|"]},
    "<": {"boundary": ["<="], "direction": [">", ">="]},
    "<=": {"boundary": ["<"], "direction": [">=", ">"], "comparison": ["==", "in"]},
    ">": {"boundary": [">="], "direction": ["<", "<="], "comparison": ["!=", "=="]},
    ">=": {"boundary": [">"], "direction": ["<=", "<"], "comparison": ["=="]},
    "==": {"negation": ["!="], "comparison": ["<=", ">=", "in", "is"]},
    "!=": {"negation": ["=="], "comparison": ["<", ">", "not in", "is not"]},
    "is": {"identity": ["=="], "negation": ["is not"]},
    "is not": {"identity": ["!="], "negation": ["is"]},
    "in": {"negation": ["not in"], "comparison": ["<=", "=="]},
    "not in": {"negation": ["in"], "comparison": ["!="]},
}


def generate_operator_texts(node: Any, parent: Any) -> Iterator[tuple[str, str]]:
    """Pairs of a kind of slip and an expression that replaces `node`."""
    match node:
        case ast.BinOp(left, operator, right) | ast.Compare(left, [operator], [right]):
            symbol = _SYMBOLS.get(type(operator), "")
            yield from _generate_binary_texts(format_operand(left), symbol, format_operand(right))
            if isinstance(node, ast.BinOp) and symbol:
                operands, symbols = _flatten_operation(node)
                if 1 < len(symbols) <= _MAX_REGROUPED_OPERATORS:
                    yield from (("precedence", t) for t in _generate_groupings(operands, symbols))
                is_step = symbol in "+-" and ast.unparse(right) == "1"
                yield "off_by_one" if is_step else "extra_term", format_operand(left)
                yield "extra_term", format_operand(right)
            elif isinstance(node, ast.Compare):
                yield "empty_test", f"len({format_operand(left)}) {symbol} 0"
        case ast.BoolOp(operator, values):
            operands, is_and = list(map(format_operand, values)), isinstance(operator, ast.And)
            yield "boolean_operator", (" & " if is_and else " | ").join(operands)
            joiner = " and " if is_and else " or "
            match values:
                case [ast.Name() | ast.Subscript() as other, ast.Compare(_, ops, bounds) as last]:
                    tests = [ast.Compare(other, ops, bounds), last]
                    yield "partial_comparison", joiner.join(map(format_operand, tests))
                case [
                    ast.Compare(left, [comparison], _) as first,
                    ast.Constant() | ast.Name() as other,
                ]:
                    tests = [first, ast.Compare(left, [comparison], [other])]
                    yield "partial_comparison", joiner.join(map(format_operand, tests))
            yield "and_or", (" or " if is_and else " and ").join(operands)
            yield "test_order", joiner.join(operands[::-1])
            yield from (("condition", operand) for operand in operands)
        case ast.UnaryOp(operator, operand):
            yield "sign" if isinstance(operator, ast.USub) else "negation", format_operand(operand)
            if isinstance(operator, ast.Not):
                yield "boolean_operator", f"~{format_operand(operand)}"
            elif isinstance(operator, ast.Invert):
                yield "negation", f"not {format_operand(operand)}"
        case ast.IfExp(test, body, orelse):
            yield "swapped", ast.unparse(ast.IfExp(test, orelse, body))
    if _is_condition(node, parent):
        yield "negation", f"not {format_operand(node)}"
        if isinstance(node, ast.Name | ast.Subscript | ast.Attribute | ast.Call):
            for template in ("{} is not None", "{} is None", "len({}) > 0"):
                yield "truth_value", template.format(format_operand(node))
        for method in ("all", "any"):
            yield "array_condition", f"{format_operand(node)}.{method}()"


def _is_condition(node: Any, parent: Any) -> bool:
    is_test = node is getattr(parent, "test", None) or node in getattr(parent, "ifs", ())
    return is_test or isinstance(getattr(parent, "op", None), ast.Not | ast.And | ast.Or)


def _generate_binary_texts(left: str, symbol: str, right: str) -> Iterator[tuple[str, str]]:
    for kind, alternatives in _ALTERNATIVES.get(symbol, {}).items():
        yield from ((kind, f"{left} {other} {right}") for other in alternatives)
    if symbol in ("-", "/", "//", "%", "**", "@", "in", "+"):
        yield "swapped", f"{right} {symbol} {left}"
    if symbol == "+":
        yield "concatenation", f"[*{left}, *{right}]"
        yield "concatenation", f"__import__('numpy').hstack([{left}, {right}])"
    if symbol == "*" and left.startswith("(["):
        yield "aliasing", f"[{left}[0] for _ in range({right})]"
    if symbol in ("==", "is", "!=", "is not") and "nan" in right.lower():
        yield "nan_comparison", f"{left} {'!=' if symbol in ('==', 'is') else '=='} {left}"
    if symbol == "==":
        yield "float_equality", f"abs({left} - {right}) < 1e-9"


def _flatten_operation(node: Any) -> tuple[list[str], list[str]]:
    if not (isinstance(node, ast.BinOp) and type(node.op) in _SYMBOLS):
        return [format_operand(node)], []
    (left, left_symbols), (right, right_symbols) = map(_flatten_operation, (node.left, node.right))
    return left + right, [*left_symbols, _SYMBOLS[type(node.op)], *right_symbols]


def _generate_groupings(operands: list[str], symbols: list[str]) -> Iterator[str]:
    """Each way to put parentheses into a chain of operators."""
    if not symbols:
        yield operands[0]
    for index, symbol in enumerate(symbols):
        for left in _generate_groupings(operands[: index + 1], symbols[:index]):
            for right in _generate_groupings(operands[index + 1 :], symbols[index + 1 :]):
                yield f"({left} {symbol} {right})"
