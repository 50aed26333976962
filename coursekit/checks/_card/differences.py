"""Find the entries in which the texts of two answers differ."""

import math
import re
from difflib import SequenceMatcher

Span = tuple[int, int]
_ENTRY = re.compile(
    r"""'[^'\n]*'|"[^"\n]*"|-?\d+\.?\d*(?:e[-+]?\d+)?|-?\b(?!array\b|set\b)\w+\b(?!\()"""
)
_BOOLEANS = {"True": "1", "False": "0"}


def find_differences(expected: str, actual: str) -> tuple[list[Span], list[Span]]:
    """The spans of the entries of each text that the other lacks. Brackets do not count."""
    entries = [list(_ENTRY.finditer(text)) for text in (expected, actual)]
    left, right = ([_parse_entry(match[0]) for match in side] for side in entries)
    if expected.startswith("{") and not re.search(r": ", expected) and "(" not in expected:
        indices = [  # a set, which has no order
            [i for i, value in enumerate(own) if value not in other]
            for own, other in ((left, right), (right, left))
        ]
    elif len(left) == len(right) and not expected.startswith("{("):
        indices = 2 * [[i for i, value in enumerate(left) if not _are_equal(value, right[i])]]
    else:
        opcodes = SequenceMatcher(None, left, right, autojunk=False).get_opcodes()
        changes = [opcode[1:] for opcode in opcodes if opcode[0] != "equal"]
        indices = [[i for c in changes for i in range(*c[k : k + 2])] for k in (0, 2)]
    return [entries[0][i].span() for i in indices[0]], [entries[1][i].span() for i in indices[1]]


def _parse_entry(text: str) -> float | str:
    try:
        return text if text == "nan" else float(_BOOLEANS.get(text, text))
    except ValueError:
        return text


def _are_equal(first: float | str, second: float | str) -> bool:
    if isinstance(first, float) and isinstance(second, float):
        tolerance = 0 if first.is_integer() and second.is_integer() else 1e-4
        return math.isclose(first, second, rel_tol=tolerance, abs_tol=1e-5)
    return first == second
