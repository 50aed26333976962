"""Prevent formula injection in CSV files."""

import re


def escape_formula(cell: str) -> str:
    """Insert an apostrophe before any text that a spreadsheet would evaluate as a formula."""
    if re.fullmatch(r"-[\d.]*", cell):
        return cell
    # Excel splits at semicolons in many countries, so a formula may also start after one.
    return re.sub(r"(^|[;\t\r\n])(?=[\s\"]*[=+\-@＝＋－＠])", r"\1'", cell)
