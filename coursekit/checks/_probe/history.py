"""Why a name is undefined, or still the stub, as far as the notebook's earlier cells tell."""

import ast
import builtins
import difflib
import re
import sys

from coursekit.checks._probe.isolation import get_shell

_MODULE_ALIASES = {"np": "numpy", "pd": "pandas", "plt": "matplotlib.pyplot", "nx": "networkx"}
_LIBRARY_NAMES = {"numpy", "pandas", "scipy", "sklearn", "skimage", "ndimage", "bitarray"}


def explain_undefined_name(name: str, defined_names: list[str]) -> str:
    if sentence := describe_syntax_error(name):
        return sentence
    if find_last_definition(name):
        return f"`{name}` is not defined: did the cell that defines it stop at an earlier error?"
    if name in {*_MODULE_ALIASES, *_LIBRARY_NAMES, *sys.stdlib_module_names}:
        module = _MODULE_ALIASES.get(name, name)
        return f"`{name}` is not defined. Is the import of `{module}` missing?"
    names = [*defined_names, *vars(builtins)]
    if similar_names := difflib.get_close_matches(name, names, n=1, cutoff=0.75):
        return f"`{name}` is not defined, but `{similar_names[0]}` is. Is one of them misspelt?"
    return f"`{name}` is not defined. Is its import or definition missing, or not run yet?"


def is_defined_in(name: str, source: str) -> bool:
    """Whether a cell binds `name` at its top level. The `source` may have syntax errors."""
    word = re.escape(name)
    patterns = [
        rf"(def|class)\s+{word}\b",
        rf"(from\s+\S+\s+)?import\b[^#\n]*(?<![\w.]){word}\b(?!\s+as\b)",
        rf"([\w ]+,\s*)*{word}\s*(,[\w ]+)*=(?!=)",
    ]
    return any(re.search(f"(?m)^{pattern}", source) for pattern in patterns)


def find_last_definition(name: str) -> str | None:
    """The source of the cell that was run last among those that bind `name`."""
    shell = get_shell()
    sources = shell.history_manager.input_hist_parsed if shell else []
    return next((source for source in reversed(sources) if is_defined_in(name, source)), None)


def describe_syntax_error(name: str) -> str | None:
    """A sentence on the syntax error of the last cell that should have defined `name`."""
    try:
        compile(find_last_definition(name) or "", "", "exec", ast.PyCF_ALLOW_TOP_LEVEL_AWAIT)
    except SyntaxError as error:
        return (
            f"The cell that defines `{name}` did not run: it has a syntax error in line "
            f"{error.lineno} ({error.msg}). Correct it, and run that cell again."
        )
    return None
