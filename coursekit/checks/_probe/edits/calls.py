"""Edits of calls and attributes."""

import ast
from collections.abc import Iterator
from typing import Any

from coursekit.checks._probe.edits.edit import format_operand
from coursekit.checks._probe.source import get_called_name

# Each string lists names that are mistaken for each other.
_FAMILIES = [
    family.split()
    for family in (
        *("min max", "argmin argmax", "min argmin minimum nanmin", "max argmax maximum nanmax"),
        *("any all", "sum mean len", "sum cumsum nansum", "mean median nanmean", "std var nanstd"),
        *("floor ceil round", "int round float", "append extend", "add update", "sort argsort"),
        *("zeros ones", "zeros_like ones_like", "hstack vstack column_stack concatenate"),
        *("union intersection difference", "issubset issuperset", "combinations permutations"),
        *("log log2 log10", "lower upper", "keys values items", "list set sorted", "tile repeat"),
        *("dot multiply outer", "remove discard", "match search findall", "sqrt square"),
        *("fit_transform transform", "where argwhere flatnonzero", "arange linspace"),
        *("loc iloc", "size ndim", "count index", "startswith endswith"),
    )
]
_OPTIONS = {
    "axis=0 axis=1 axis=-1 axis=(1,2)": "sum mean std var min max argmin argmax any all norm "
    "median sort argsort concatenate stack append cumsum nanmean nansum nanstd count_nonzero "
    "delete unique",
    "keepdims=True": "sum mean std var min max norm",
    "ddof=0 ddof=1": "std var nanstd",
    "kind='stable'": "argsort sort_values",
    "reverse=True": "sorted sort",
    "ascending=False": "sort_values rank",
    "dtype=float dtype=int dtype=bool dtype=object": "array asarray zeros ones empty full "
    "zeros_like ones_like full_like empty_like",
    "start=1": "enumerate",
    "rowvar=False": "corrcoef cov",
}
_OPTION_KINDS = {"axis": "axis", "keepdims": "axis", "dtype": "dtype", "kind": "stability"}
_OPTION_KINDS |= {"reverse": "sort_direction", "ascending": "sort_direction"}
_ROUNDING_NAMES = ("round", "int", "floor", "ceil", "around", "astype")


def generate_call_texts(node: Any, parent: Any) -> Iterator[tuple[str, str]]:
    """Pairs of a kind of slip and an expression that replaces `node`."""
    is_called = getattr(parent, "func", None) is node
    if isinstance(node, ast.Attribute):
        owner = format_operand(node.value)
        kind = "direction" if node.attr in ("issubset", "issuperset") else "function"
        yield from ((kind, f"{owner}.{name}") for name in _list_relatives(node.attr))
        if is_called and node.attr not in ("append", "add"):
            yield "not_instantiated", f"{owner}().{node.attr}"
        elif not is_called:
            yield (
                "not_instantiated" if node.attr[0].isupper() else "uncalled",
                f"{owner}.{node.attr}()",
            )
            yield "shape" if node.attr == "T" else "extra_call", owner
        if ast.unparse(node.value) == "math":
            yield "scalar_function", f"__import__('numpy').{node.attr}"
        if node.attr == "size":
            yield "length", f"len({owner})"
    elif isinstance(node, ast.Name) and is_called:
        yield from (("function", name) for name in _list_relatives(node.id))
    elif isinstance(node, ast.Call):
        yield from _generate_argument_texts(node)


def _list_relatives(name: str) -> list[str]:
    return [other for family in _FAMILIES if name in family for other in family if other != name]


def _generate_argument_texts(call: ast.Call) -> Iterator[tuple[str, str]]:
    name, function = get_called_name(call), ast.unparse(call.func)
    arguments = list(map(ast.unparse, call.args))
    options = {keyword.arg or "": ast.unparse(keyword) for keyword in call.keywords}

    def format_call(new_arguments: list[str], **changes: str) -> str:
        texts = [*new_arguments, *filter(None, {**options, **changes}.values())]
        return f"{function}({', '.join(texts)})"

    for choices in (choices for choices, names in _OPTIONS.items() if name in names.split()):
        for option in choices.split():
            key = option.partition("=")[0]
            yield _OPTION_KINDS.get(key, "option"), format_call(arguments, **{key: option})
    for key in filter(None, options):
        yield _OPTION_KINDS.get(key, "option"), format_call(arguments, **{key: ""})
    for index in range(len(arguments) if len(arguments) > 1 else 0):
        before, after = arguments[:index], arguments[index + 1 :]
        kind = "arguments" if name != "range" else "off_by_one" if arguments[0] == "1" else "range"
        yield kind, format_call(before + after)
        if after:
            yield "swapped", format_call([*before, after[0], arguments[index], *after[1:]])
    if len(arguments) > 1:
        yield "argument_tuple", format_call([f"({', '.join(arguments)})"])
    if name in ("set", "list") and len(arguments) == 1:
        yield "split_items", f"{name}([{arguments[0]}])"
    if name in ("int", "round", "floor") and len(arguments) == 1:
        yield "rounding_direction", f"__import__('math').ceil({arguments[0]})"
    if name in ("int", "ceil", "floor") and len(arguments) == 1:
        yield "rounding_direction", f"round({arguments[0]})"
    if name == "zip":
        yield "pairing", f"__import__('itertools').product({', '.join(arguments)})"
    if name == "len" and arguments:
        yield from (("length", f"({arguments[0]}).{size}") for size in ("size", "shape[1]"))
    kind = "rounding" if name in _ROUNDING_NAMES else "extra_call"
    yield from ((kind, argument) for argument in arguments[:1])
    if isinstance(call.func, ast.Attribute):
        yield kind, format_operand(call.func.value)
        if not arguments:
            yield "called_attribute", function
    if call.args and isinstance(inner := call.args[0], ast.BinOp):  # f(a + b) for f(a) + b
        left = ast.Name(format_call([ast.unparse(inner.left), *arguments[1:]]))
        yield "precedence", ast.unparse(ast.BinOp(left, inner.op, inner.right))


def generate_enclosing_call_texts(node: Any) -> Iterator[tuple[str, str]]:
    """``f(a) + b`` written for ``f(a + b)``."""
    match node:
        case ast.BinOp(ast.Call(function, [first, *others], keywords), operator, right):
            arguments = [ast.BinOp(first, operator, right), *others]
            yield "precedence", ast.unparse(ast.Call(function, arguments, keywords))
