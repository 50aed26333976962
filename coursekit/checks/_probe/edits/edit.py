"""One small edit of a function, and how to compile it."""

import ast
from collections.abc import Sequence
from dataclasses import dataclass
from types import CodeType
from typing import Any

from coursekit.checks._invocation.functions import iterate_code_objects
from coursekit.checks._probe.source import FunctionSource

#: The source of an expression, or the statements that replace a statement.
Replacement = str | Sequence[ast.stmt | str]


@dataclass(frozen=True)
class Edit:
    """`kind` names the slip that it would repair, which is on the line of the first node."""

    kind: str
    replacements: dict[Any, Replacement]

    def compile_code(self, source: FunctionSource) -> CodeType:
        """The code of the edited function. The tree of `source` is restored afterwards."""
        owners = dict.fromkeys(source.parents[node] for node in self.replacements)
        originals = [(owner, *field) for owner in owners for field in ast.iter_fields(owner)]
        try:
            for owner, field_name, value in originals:
                setattr(owner, field_name, self._replace_field(value))
            return _compile_function(source)
        finally:
            for owner, field_name, value in originals:
                setattr(owner, field_name, value)

    def _replace_field(self, value: Any) -> Any:
        if not isinstance(value, list):
            return self._replace_node(value)[0]
        nodes = [node for item in value for node in self._replace_node(item)]
        return nodes or ast.parse("pass").body * bool(value)

    def _replace_node(self, node: Any) -> list[Any]:
        if not isinstance(node, ast.AST) or node not in self.replacements:
            return [node]
        replacement = self.replacements[node]
        if isinstance(replacement, str):
            return [ast.parse(replacement, mode="eval").body]
        return [ast.parse(item).body[0] if isinstance(item, str) else item for item in replacement]


def _compile_function(source: FunctionSource) -> CodeType:
    """Inside an enclosing function, so that the free variables stay those of the closure."""
    code = source.function.__code__
    module: Any = ast.parse(f"def enclosing({', '.join(code.co_freevars)}): pass")
    # Without `global`, a recursive call would become a free variable.
    declarations = [] if code.co_name in code.co_freevars else [f"global {code.co_name}"]
    module.body[0].body = [*ast.parse("".join(declarations)).body, source.tree]
    compiled = compile(module, code.co_filename, "exec", dont_inherit=True)
    return next(item for item in iterate_code_objects(compiled) if item.co_name == code.co_name)


def format_operand(node: ast.AST) -> str:
    """The source of `node`, in parentheses, so that it can be put into any expression."""
    return f"({ast.unparse(node)})"
