"""Edits of constants, indices and variables, and steps that a value may lack."""

import ast
import builtins
from collections.abc import Iterator
from types import ModuleType
from typing import Any

from coursekit.checks._probe.edits.edit import format_operand
from coursekit.checks._probe.source import FunctionSource, get_called_name

_LOOKALIKES = str.maketrans("0O1l", "O0l1")
_MISSING_STEPS = {
    "aliasing": ["{}.copy()"],
    "shape": ["{}.T", "{}[:, None]", "{}.ravel()"],
    "nesting": ["{}[0]", "[{}]", "{}[1]"],
    "conversion": ["list({})", "set({})", "tuple({})", "int({})", "__import__('numpy').array({})"],
    "order": ["sorted({})", "{}[::-1]"],
    "sign": ["-{}", "abs({})"],
    "negation": ["~{}"],
    "missing_step": ["{} ** 2", "{} ** 0.5", "{} * 100", "{} * 2", "{} / 2", "{}.lower()"],
    "aggregation": ["len({})", "sum({})", "{}.mean()"],
}


def generate_value_texts(source: FunctionSource, node: Any) -> Iterator[tuple[str, str]]:
    """Pairs of a kind of slip and an expression that replaces `node`."""
    parent, text = source.parents[node], format_operand(node)
    match node:
        case ast.Constant(bool(value)):
            yield "constant", repr(not value)
        case ast.Constant(int(value) | float(value)):
            kind = "off_by_one" if _is_index(source, node) else "constant"
            yield from ((kind, repr(other)) for other in (value + 1, value - 1))
            for other in ("0", "1", "0.5", "2", "float('inf')", "-float('inf')", "None"):
                yield "constant", other
            yield "dtype", repr(float(value))
            yield from (("hard_coded", name) for name in source.variables)
            yield from (("hard_coded", f"len({name})") for name in source.parameters)
        case ast.Constant(str(value)) if not isinstance(parent, ast.Expr):
            texts = [n.value for n in source.nodes if type(getattr(n, "value", None)) is str]
            yield from (("constant", repr(other)) for other in (*texts, f"{value} ", ""))
            spellings = (value.lower(), value.upper(), value.strip(), value.translate(_LOOKALIKES))
            yield from (("spelling", repr(other)) for other in spellings)
            if value.isalnum():
                yield "quoted", value
        case ast.Constant(None):
            yield from (("constant", other) for other in ("0", "False", "[]"))
        case ast.Dict([]) | ast.List([]):
            yield from (("container", other) for other in ("set()", "[]", "{}"))
        case ast.Tuple(items) | ast.List(items) if len(items) <= 8:
            for index in range(len(items) - 1):
                swapped = [*items[:index], items[index + 1], items[index], *items[index + 2 :]]
                if isinstance(parent, ast.Subscript) and parent.slice is node:
                    yield "swapped", f"__import__('numpy').s_[{ast.unparse(ast.Tuple(swapped))}]"
                else:
                    yield "swapped", ast.unparse(type(node)(swapped))
        case ast.ListComp(_, [*_, outer, inner]) | ast.GeneratorExp(_, [*_, outer, inner]):
            test = f"{format_operand(outer.target)} != {format_operand(inner.target)}"
            yield "self_pair", f"{ast.unparse(node)[:-1]} if {test}{ast.unparse(node)[-1]}"
        case ast.Subscript(container, index):
            yield from _generate_index_texts(format_operand(container), index)
            yield from generate_subscript_texts(node)
        case ast.Name(name) if _is_variable(source, name):
            kind = "variable" if name in source.variables else "global"
            yield from ((kind, other) for other in source.variables if other != name)
    if _is_index(source, node) and not isinstance(node, ast.Constant):
        yield from (("off_by_one", f"{text} {sign} 1") for sign in "+-")
    if node is getattr(parent, "iter", None):
        yield "mutated_iterable", f"list({text})"
    if _may_lack_step(source, node, parent):
        for kind, templates in _MISSING_STEPS.items():
            yield from ((kind, template.format(text)) for template in templates)


def _generate_index_texts(container: str, index: ast.expr) -> Iterator[tuple[str, str]]:
    yield "index", container
    yield "axis", f"{container}[:, {ast.unparse(index)}]"
    yield "brackets", f"{container}({ast.unparse(index)})"
    parts = index.elts if isinstance(index, ast.Tuple) else [index]
    if any(isinstance(part, ast.Slice) and part.lower and part.upper for part in parts):
        yield "slice_end", f"{container}[{', '.join(map(_format_end_as_length, parts))}]"
    match index:
        case ast.Slice(lower, upper, step):
            for bounds in ((upper, lower, step), (None, upper, step), (lower, None, step)):
                yield "slice", f"{container}[{ast.unparse(ast.Slice(*bounds))}]"
        case ast.Tuple(items):
            yield from (("axis", f"{container}[{ast.unparse(item)}]") for item in items)


def _format_end_as_length(index: ast.expr) -> str:
    match index:
        case ast.Slice(ast.expr() as lower, ast.expr() as upper, step):
            index = ast.Slice(lower, ast.BinOp(lower, ast.Add(), upper), step)
    return ast.unparse(index)


def generate_subscript_texts(node: ast.AST) -> Iterator[tuple[str, str]]:
    """The edits of ``a[i][j]`` and ``a[i][:, j]``. They also apply to an assignment's target."""
    match node:
        case ast.Subscript(
            ast.Subscript(array, rows), ast.Tuple([ast.Slice(None, None), columns]) | columns
        ):
            pair = f"{ast.unparse(rows)}, {ast.unparse(columns)}"
            grids = [] if ":" in pair else [f"__import__('numpy').ix_({pair})"]
            owner, first, second = format_operand(array), *map(ast.unparse, (rows, columns))
            yield from (("repeated_index", f"{owner}[{index}]") for index in (pair, *grids))
            yield "swapped", f"{owner}[{second}][{first}]"
    match node:
        case ast.Subscript(array, ast.Name() | ast.Subscript() as index):
            yield "array_index", f"{format_operand(array)}[tuple({ast.unparse(index)})]"


def _is_variable(source: FunctionSource, name: str) -> bool:
    """Whether `name` is a local variable, an undefined name, or a global that is not a library."""
    namespace = source.function.__globals__
    if name in source.variables:
        return True
    return not hasattr(builtins, name) and type(namespace.get(name)) is not ModuleType


def _is_index(source: FunctionSource, node: Any) -> bool:
    """Whether `node` is an index, a bound or a count."""
    parent = source.parents[node]
    if isinstance(parent, ast.Tuple):
        node, parent = parent, source.parents[parent]
    return (
        isinstance(parent, ast.Slice)
        or getattr(parent, "slice", None) is node
        or (get_called_name(parent) in ("range", "arange", "linspace") and node in parent.args)
        or get_called_name(node) in ("len", "argmin", "argmax", "index", "searchsorted")
    )


def _may_lack_step(source: FunctionSource, node: Any, parent: Any) -> bool:
    if isinstance(node, ast.Constant) or getattr(parent, "func", None) is node:
        return False
    if isinstance(parent, ast.Assign | ast.AugAssign | ast.Return | ast.For | ast.comprehension):
        return True
    if isinstance(node, ast.Name):
        return node.id in source.variables and not isinstance(parent, ast.Slice | ast.Attribute)
    return isinstance(parent, ast.Call | ast.Tuple | ast.ListComp | ast.DictComp | ast.GeneratorExp)
