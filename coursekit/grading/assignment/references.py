"""Find out whether a notebook's text refers to a file."""

import ast
import re
from collections.abc import Iterable
from fnmatch import fnmatchcase
from pathlib import PurePosixPath

from coursekit.grading.assignment.source_text import parse_code, remove_comment_lines

_LISTING_CALL = re.compile(r"\b(?:[ir]?glob|walk|listdir|scandir|iterdir|load_files)\(")
_STRING_LITERAL = re.compile(r"""(["'])([^"'\n]+)\1""")
_PATH_JOIN = re.compile(r"""["']\)? ?[,/] ?["']""")  # as in Path("a") / "b" and join("a", "b")
# Each has the written file's path as its only group. `ast.unparse` prefers single quotes.
_WRITING_PATTERNS = (
    r"%%(?:write)?file +(\S+)",
    r"open\('([^']+)', (?:mode=)?'[wx]",
    r"'([^']+)'\)\.(?:write_text|write_bytes)\(",
    r"\.(?:to_(?:csv|excel|json|parquet|pickle)|save\w*|tofile)\('([^']+)'",
    r"\.(?:dump|save)\(\w+, '([^']+)'",
)


def contains_path(text: str, path: str) -> bool:
    pattern = rf"(?<![\w.-])(?<![\w}}]/){re.escape(path)}(?![\w-]|\.\w)"
    return path in text and re.search(pattern, text) is not None


def mentions_module(prose: str, path: str) -> bool:
    """Whether `prose` tells the reader to import the top-level module at `path`."""
    if not (match := re.fullmatch(r"(\w+)(?:/__init__)?\.py", path)):
        return False
    name = match[1]
    pattern = rf"\b(?:[Ii]mport|module) (?:the )?\W?{name}\b|\b{name}\W? (?:import|module)\b"
    return re.search(rf"{pattern}|`{name}\.\w+\(|[Ii]mport.*`{name}`", prose) is not None


class CodeReferences:
    """The files that some code uses. Comments and docstrings do not count."""

    def __init__(self, sources: Iterable[str]) -> None:
        self._code = "\n".join(map(_remove_comments, sources))
        self._joined_code = _PATH_JOIN.sub("/", self._code)
        literals = {match[2] for match in _STRING_LITERAL.finditer(self._code)}
        self._literals = {literal.removeprefix("./").strip("/") for literal in literals}
        lists_files = bool(_LISTING_CALL.search(self._code))
        self._directories = self._literals if lists_files else set()
        globs = {literal for literal in self._literals if lists_files and "*" in literal}
        templates = {re.sub(r"\{[^{}]*\}|%\d*[ds]", "*", literal) for literal in self._literals}
        # "*" alone, or f"{name}.csv", says nothing about which files are meant.
        self._patterns = {glob.replace("**/", "*") for glob in globs if re.search(r"\w", glob)}
        self._patterns |= {t for t in templates - self._literals if re.match(r"\*?/?\w", t)}
        paths = (path for pattern in _WRITING_PATTERNS for path in re.findall(pattern, self._code))
        self._written_paths = {path.removeprefix("./") for path in paths}

    def names_file(self, path: str) -> bool:
        """Whether the code names this one file: by its path, or in an import."""
        if contains_path(self._joined_code if "/" in path else self._code, path):
            return True
        module = path.removesuffix("/__init__.py").removesuffix(".py").replace("/", ".")
        return path.endswith(".py") and self._imports_module(module)

    def matches_file(self, path: str) -> bool:
        """Whether the code may use the file: by its path's parts, or as one of a group."""
        file = PurePosixPath(path)
        is_in_package = len(file.parts) > 1 and file.suffix == ".py"
        return (
            self._literals.issuperset(file.parts)
            or any(str(parent) in self._directories for parent in file.parents[:-1])
            or any(fnmatchcase(path, pattern) for pattern in self._patterns)
            or (is_in_package and self._imports_module(file.parts[0]))
        )

    def writes_file(self, path: str) -> bool:
        return path in self._written_paths

    def _imports_module(self, module: str) -> bool:
        name = re.escape(module)
        pattern = rf"(?:^|[;:])\s*(?:from\s+{name}[\s.]|import\s+(?:[\w. ]+,\s*)*{name}\b)"
        pattern += rf"|%(?:run|load_ext)\s+(?:-\w\s+)*{name}(?:\.py)?(?!\S)"
        return module in self._code and re.search(pattern, self._code, re.MULTILINE) is not None


def _remove_comments(source: str) -> str:
    if not (tree := parse_code(source)):
        return remove_comment_lines(source)
    for node in ast.walk(tree):
        if isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant):
            node.value = ast.Constant(None)
    return "\n".join([ast.unparse(tree), *re.findall(r"(?m)^\s*[%!].*", source)])
