"""Explain an exception by the operation that raised it, and the values of its operands."""

import ast
import difflib
import dis
import inspect
from dataclasses import dataclass
from types import FrameType, TracebackType
from typing import Any

import numpy as np

from coursekit.checks._formatting import format_inline, truncate_text
from coursekit.checks._invocation.functions import is_student_code, is_student_function
from coursekit.checks._invocation.stand_ins import list_stand_ins
from coursekit.checks._probe.descriptions import describe_value
from coursekit.checks._probe.history import explain_undefined_name
from coursekit.checks._probe.messages import Slip
from coursekit.checks._probe.source import locate_slip, parse_file

_NONE_ADVICE = "A function without `return` gives `None`, and so does one that works in place."
_HASH_ADVICE = "A list, set or array cannot be an item of a set, or a key of a dict."
_UNKNOWN = object()


def find_student_traceback(error: BaseException, solution: Any) -> TracebackType | None:
    """The innermost entry of the traceback that is in the student's code, and in no stand-in."""
    entry, found = error.__traceback__, None
    stand_in_codes = [function.__code__ for function in list_stand_ins(solution)]
    while entry and entry.tb_frame.f_code not in stand_in_codes:
        if is_student_code(entry.tb_frame.f_code.co_filename, entry.tb_frame.f_globals):
            found = entry
        entry = entry.tb_next
    return found


def explain_exception(error: BaseException, solution: Any, argument_count: int) -> Slip | None:
    if not (entry := find_student_traceback(error, solution)):
        sentence = isinstance(error, TypeError) and _explain_signature(solution, argument_count)
        return Slip("exception", sentence) if sentence else None
    code = entry.tb_frame.f_code
    instruction = [i for i in dis.get_instructions(code) if i.offset <= entry.tb_lasti][-1]
    nodes: list[Any] = [
        node
        for node in ast.walk(parse_file(code.co_filename))
        if isinstance(node, ast.expr | ast.stmt) and not isinstance(node, ast.Expr)
        if (node.lineno, node.end_lineno, node.col_offset, node.end_col_offset)
        == instruction.positions
    ]
    failure = _Failure(error, entry.tb_frame, instruction.opname, nodes[0] if nodes else None)
    text = failure.explain()
    return locate_slip("exception", code, entry.tb_lineno, text) if text else None


def _explain_signature(function: Any, argument_count: int, *keywords: str) -> str | None:
    """A sentence on why a function of the student's cannot take these arguments, if it cannot."""
    if not is_student_function(getattr(function, "__func__", function)):
        return None
    try:
        inspect.signature(function).bind(*range(argument_count), **dict.fromkeys(keywords))
    except TypeError:
        parameters = inspect.signature(getattr(function, "__func__", function))
        has_self = ", after `self`" if inspect.ismethod(function) else ""
        return (
            f"`{function.__name__}{parameters}` is called with {argument_count + len(keywords)} "
            f"argument(s){has_self}, which do not match its parameters."
        )
    return None


def _list_bounds(index: ast.expr) -> list[ast.expr]:
    return (
        list(filter(None, (index.lower, index.upper))) if isinstance(index, ast.Slice) else [index]
    )


@dataclass
class _Failure:
    """`node` is the expression or statement whose instruction `opname` raised `error`."""

    error: BaseException
    frame: FrameType
    opname: str
    node: Any

    def explain(self) -> str | None:
        match self.error:
            case UnboundLocalError():
                return (
                    f"{self._quote(self.node)} is read before your function assigns it. Is it set "
                    "only in a branch or loop that did not run, or only outside the function?"
                )
            case NameError(name=str(name)):
                return explain_undefined_name(name, [*self.frame.f_locals, *self.frame.f_globals])
            case ModuleNotFoundError(name=str(name)):
                return f"The module `{name}` is not installed. Is it misspelt, or not needed?"
            case RecursionError():
                return "Your function calls itself without end. Does it reach a base case?"
            case AttributeError(name=str(name)) if isinstance(self.node, ast.Attribute):
                return self._explain_attribute(name, self.error.obj)
        if self.opname in ("SET_ADD", "MAP_ADD"):  # its position may be that of another expression
            return _HASH_ADVICE
        if self.opname.startswith("UNPACK"):
            return self._explain_unpacking()
        if isinstance(self.error, ValueError) and any(
            part in self.opname for part in ("JUMP", "UNARY_NOT", "TO_BOOL")
        ):
            return (
                "This line asks whether a whole array is true. `if`, `and`, `or` and `not` take "
                "one truth value, and an array has one for each entry."
            )
        return self._explain_operation()

    def _explain_operation(self) -> str | None:
        match self.node:
            case ast.Subscript(container, index):
                return self._explain_subscript(container, index)
            case ast.BinOp(_, _, right) | ast.AugAssign(_, _, right) if isinstance(
                self.error, ZeroDivisionError
            ):
                return (
                    f"The divisor {self._quote(right)} is 0 on this input. What should happen then?"
                )
            case ast.BinOp(a, _, b) | ast.AugAssign(a, _, b) | ast.Compare(a, _, [b, *_]):
                cause = "shapes" if isinstance(self.error, ValueError) else "types"
                return f"The {cause} of the operands do not match: {self._describe(a, b)}"
            case ast.UnaryOp(_, operand):
                return f"The operator does not apply to its operand: {self._describe(operand)}"
            case ast.Call():
                return self._explain_call(self.node)
            case ast.For(_, iterable) | ast.ListComp(_, [ast.comprehension(_, iterable), *_]) if (
                self.opname == "GET_ITER"
            ):
                return f"A loop needs a collection, but {self._describe(iterable)}"
            case ast.Set() | ast.SetComp() | ast.Dict() | ast.DictComp():
                return _HASH_ADVICE if isinstance(self.error, TypeError) else None
        return None

    def _explain_attribute(self, name: str, owner: Any) -> str:
        if inspect.ismodule(owner):
            sentence = f"The module `{owner.__name__}` has no `{name}`."
        else:
            subject = self._quote(self.node.value)
            sentence = f"{subject} is {describe_value(owner)}, which has no `{name}`."
        if owner is None:
            return f"{sentence} {_NONE_ADVICE}"
        similar_names = difflib.get_close_matches(name, dir(owner), n=1, cutoff=0.8)
        return sentence + "".join(f" Did you mean `{other}`?" for other in similar_names)

    def _explain_unpacking(self) -> str | None:
        if not isinstance(self.node, ast.Tuple | ast.List):
            return None
        count = len(self.node.elts)
        return (
            f"{self._quote(self.node)} needs a value with exactly {count} items, and gets another."
        )

    def _explain_subscript(self, container: ast.expr, index: ast.expr) -> str:
        if isinstance(self.error, KeyError):
            key = format_inline(self.error.args[0] if self.error.args else None)
            return f"{self._quote(container)} has no key `{key}` when this line reads it."
        if self.opname == "STORE_SUBSCR" and isinstance(self.error, ValueError):
            tree = parse_file(self.frame.f_code.co_filename)
            values = [n.value for n in ast.walk(tree) if self.node in getattr(n, "targets", ())]  # type: ignore[attr-defined]
            return f"The value does not fit its target: {self._describe(self.node, *values)}"
        indices = index.elts if isinstance(index, ast.Tuple) else [index]
        value = self._evaluate(container)
        if isinstance(value, dict):
            return f"{_HASH_ADVICE} {self._describe(index)}"
        if value is not _UNKNOWN and (np.isscalar(value) or not hasattr(value, "__getitem__")):
            return f"This line indexes a value that has no indices: {self._describe(container)}"
        if self.opname == "STORE_SUBSCR" and isinstance(value, tuple):
            return f"A tuple cannot be changed, and {self._describe(container)}"
        if self.opname == "STORE_SUBSCR" and isinstance(value, list) and not value:
            return f"Assigning to an index does not extend a list, and {self._describe(container)}"
        bounds = [bound for item in indices for bound in _list_bounds(item)]
        if floats := [bound for bound in bounds if isinstance(self._evaluate(bound), float)]:
            return f"An index must be an integer, but {self._describe(floats[0])}"
        return f"The index does not fit: {self._describe(container, *bounds)}"

    def _explain_call(self, call: ast.Call) -> str:
        if (function := self._evaluate(call.func)) is not _UNKNOWN and not callable(function):
            return f"Only a function can be called, but {self._describe(call.func)}"
        keywords = [keyword.arg or "" for keyword in call.keywords]
        is_plain = all(keywords) and not any(isinstance(a, ast.Starred) for a in call.args)
        if is_plain and (sentence := _explain_signature(function, len(call.args), *keywords)):
            return sentence
        owner = getattr(function, "__self__", None)
        if isinstance(owner, set | dict) and call.args and function.__name__ in ("add", "get"):
            return f"{_HASH_ADVICE} {self._describe(call.args[0])}"
        operands = [*call.args, *(keyword.value for keyword in call.keywords)]
        if isinstance(call.func, ast.Attribute):
            owner = self._evaluate(call.func.value)
            operands[:0] = [] if inspect.ismodule(owner) else [call.func.value]
        count = len(call.args) + len(call.keywords)
        subject = f"{self._quote(call.func)} fails on its {count} arguments"
        subject = subject if count > 1 else f"{self._quote(call.func)} fails on its input"
        return f"{subject}: {self._describe(*operands)}"

    def _describe(self, *nodes: ast.expr) -> str:
        """The end of a sentence that gives the value of each of `nodes`."""
        values = [(n, self._evaluate(n)) for n in nodes[:4] if not isinstance(n, ast.Constant)]
        clauses = dict.fromkeys(
            f"{self._quote(n)} is {describe_value(v)}" for n, v in values if v is not _UNKNOWN
        )
        text = ", and ".join(clauses) or "see the error below"
        is_computed_none = any(
            value is None and isinstance(node, ast.Call) for node, value in values
        )
        return f"{text}. {_NONE_ADVICE}" if is_computed_none else f"{text}."

    def _evaluate(self, node: ast.expr) -> Any:
        try:
            return eval(ast.unparse(node), {**self.frame.f_globals, **self.frame.f_locals})
        except Exception:
            return _UNKNOWN

    def _quote(self, node: ast.AST | None) -> str:
        return f"`{truncate_text(ast.unparse(node), 60)}`" if node else "A variable"
