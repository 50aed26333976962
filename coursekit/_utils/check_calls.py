"""Find ``check`` calls in source text, without importing the check engine and NumPy."""

import re

_CHECK_CALL_PATTERN = re.compile(
    r"""^[^#\n]*?(?<![\w.])check\(\s*["'](\w+\.[\w.]+)["']""", re.MULTILINE
)
_DECLARATION_PATTERN = re.compile(r"^[^#\n]*?(?<!\w)(?<!def )declare_inputs\s*\(", re.MULTILINE)


def has_input_declaration(source: str) -> bool:
    """Whether a cell's source calls ``declare_inputs``."""
    return _DECLARATION_PATTERN.search(source) is not None


def check_names(source: str) -> list[str]:
    """The exercises that a cell's source checks, in order.

    >>> check_names('check("hw1.hvdm", hvdm)')
    ['hw1.hvdm']
    """
    return _CHECK_CALL_PATTERN.findall(source)
