"""Split Python source into tokens, for comparison and for syntax highlighting.

`tokenize` stops at a student's syntax error, and Pygments would take most of a page's time.
"""

import keyword
import re
from collections.abc import Iterator

_TOKEN = re.compile(
    r"""(?P<comment>\#[^\n]*)
    |(?P<string>[rRbBfFuU]{0,2}(?:
        (?P<triple_quote>\"\"\"|''')(?:\\.|.)*?(?:(?P=triple_quote)|\Z)
        |(?P<quote>["'])(?:\\.|[^\n])*?(?:(?P=quote)|(?=\n)|\Z)))
    |(?P<number>\.?\d[\w.]*)
    |(?P<name>\w+)
    |(?P<operator>\S)""",
    re.VERBOSE | re.DOTALL,
)
_KEYWORDS = frozenset(keyword.kwlist)


def tokenize_python(source: str) -> Iterator[tuple[str, re.Match[str]]]:
    """The kind and the match of each token.

    >>> [kind for kind, _ in tokenize_python("if x > 1: 'a'  # b")]
    ['keyword', 'name', 'operator', 'number', 'operator', 'string', 'comment']
    """
    for match in _TOKEN.finditer(source):
        yield "keyword" if match[0] in _KEYWORDS else str(match.lastgroup), match
