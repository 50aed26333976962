"""Extract lines, names and imports from a cell's text."""

import ast
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress

_MAX_PARSED_CHARACTERS = 100_000
_HEADING = re.compile(r"^```.*?^```|^#{1,6} +([^\n]+)", re.MULTILINE | re.DOTALL)
_POINTS = re.compile(r"\s*\([^()]*\b(?:points?|pts?|marks?)\b[^()]*\)", re.IGNORECASE)


def normalize_whitespace(text: str) -> str:
    """`text` without the blank lines and trailing spaces that editors add and remove."""
    return "\n".join(line.rstrip() for line in text.splitlines() if line.strip())


def extract_distinctive_lines(texts: Iterable[str]) -> set[str]:
    """The lines that are long enough to distinguish one notebook from another."""
    return {line for text in texts for line in map(str.strip, text.splitlines()) if len(line) > 11}


def find_question_heading(markdown: str) -> str:
    """The last heading of a text cell without its points, or "" if it has none."""
    headings = ["", *filter(None, _HEADING.findall(markdown))]
    return re.sub(r"[`*]", "", _POINTS.sub("", headings[-1])).strip(" #")


def extract_defined_names(code: str) -> set[str]:
    return set(re.findall(r"(?m)^(?:def|class) +(\w+)", code))


def remove_comment_lines(code: str) -> str:
    return normalize_whitespace(re.sub(r"(?m)^\s*#.*", "", code))


def parse_code(code: str) -> ast.Module | None:
    """The syntax tree of a cell without its magics, or ``None`` if it has a syntax error."""
    with suppress(SyntaxError, ValueError, RecursionError, MemoryError):
        return ast.parse(re.sub(r"(?m)^([ \t]*)[%!].*", r"\1pass", code[:_MAX_PARSED_CHARACTERS]))
    return None


def extract_imports(code: str) -> Iterator[tuple[str, str]]:
    """Each module that `code` imports, or may import, with the name that the import binds."""
    for node in ast.walk(parse_code(code) or ast.Pass()):
        if isinstance(node, ast.Import):
            yield from ((a.name, a.asname or a.name.partition(".")[0]) for a in node.names)
        elif isinstance(node, ast.ImportFrom) and node.module and not node.level:
            for alias in node.names:
                modules = (
                    node.module.partition(".")[0],
                    node.module,
                    f"{node.module}.{alias.name}",
                )
                yield from ((module, alias.asname or alias.name) for module in modules)
