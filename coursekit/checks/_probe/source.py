"""The syntax trees of the student's functions."""

import ast
import linecache
from dataclasses import dataclass
from functools import cached_property, lru_cache
from types import CodeType, FunctionType
from typing import Any

from coursekit.checks._invocation.functions import find_student_functions
from coursekit.checks._invocation.stand_ins import list_stand_ins
from coursekit.checks._probe.messages import Slip

MAX_FUNCTION_COUNT = 20
MAX_FUNCTION_LINE_COUNT = 200


@dataclass(frozen=True)
class FunctionSource:
    """A function or method, and its definition."""

    function: FunctionType
    tree: ast.FunctionDef

    @cached_property
    def nodes(self) -> list[Any]:
        """The nodes of the body."""
        return [node for statement in self.tree.body for node in ast.walk(statement)]

    @cached_property
    def parents(self) -> dict[ast.AST, Any]:
        return {child: node for node in ast.walk(self.tree) for child in ast.iter_child_nodes(node)}

    @cached_property
    def parameters(self) -> list[str]:
        return [node.arg for node in ast.walk(self.tree.args) if isinstance(node, ast.arg)]

    @cached_property
    def variables(self) -> list[str]:
        """The parameters and all assigned names, also of comprehensions."""
        names = [n.id for n in self.nodes if type(n) is ast.Name and type(n.ctx) is ast.Store]
        return list(dict.fromkeys(self.parameters + names))

    def create_slip(self, kind: str, node: Any, detail: str = "") -> Slip:
        return locate_slip(kind, self.function.__code__, node.lineno, detail)


def locate_slip(kind: str, code: CodeType, line_number: int, detail: str = "") -> Slip:
    source_line = linecache.getline(code.co_filename, line_number).strip()
    name = code.co_qualname.partition(".<")[0]
    return Slip(kind, detail, name, line_number if source_line else 0, source_line)


def parse_file(filename: str) -> ast.Module:
    """The tree of a file or notebook cell. It is empty if there is no valid source."""
    return _parse_source("".join(linecache.getlines(filename)))


@lru_cache(maxsize=32)
def _parse_source(source: str) -> ast.Module:
    try:
        return ast.parse(source)
    except (SyntaxError, ValueError):
        return ast.Module([], [])


def load_sources(solution: object) -> list[FunctionSource]:
    """The student's functions that `solution` reaches, without lambdas and the stand-ins."""
    sources = []
    for function in find_student_functions(solution, list_stand_ins(solution))[:MAX_FUNCTION_COUNT]:
        code = function.__code__
        sources += [
            FunctionSource(function, node)
            for node in ast.walk(parse_file(code.co_filename))
            if isinstance(node, ast.FunctionDef)
            and node.name == code.co_name
            and min([node.lineno, *(d.lineno for d in node.decorator_list)]) == code.co_firstlineno
            and (node.end_lineno or 0) - node.lineno < MAX_FUNCTION_LINE_COUNT
        ]
    return sources


def get_called_name(node: ast.AST | None) -> str:
    """``"sum"`` for ``sum(x)``, ``np.sum(x)`` and ``x.sum()``, and ``""`` for any other node."""
    match node:
        case ast.Call(ast.Name(name) | ast.Attribute(_, name)):
            return name
    return ""
