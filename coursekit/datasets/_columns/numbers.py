"""Numbers with locale-specific separators and units, and missing-value markers."""

import re
from collections.abc import Collection, Iterable
from typing import NamedTuple

SPREADSHEET_ERRORS = frozenset(
    ["#N/A", "#DIV/0!", "#VALUE!", "#REF!", "#NUM!", "#NAME?", "#NULL!", "#NV"]
)
MISSING_MARKERS = SPREADSHEET_ERRORS | {
    *("", "?", "NA", "N/A", "n/a", "N/a", "n.a.", "N.A.", "<NA>", "NaN", "nan", "NAN", "NaT"),
    *("NULL", "null", "Null", "<null>", "\\N", "-", "--", "---", "–", "—", "."),
}
# Missing values in a numeric or date column. In a text column they may be categories.
_NUMERIC_MISSING_MARKERS = frozenset(
    ["na", "nd", "n.d.", "n/d", "nil", "none", "missing", "unknown", "unk", "-nan"]
)

_NUMBER_PATTERN = re.compile(
    r"""(?P<bracket>\()? (?P<sign>[-+−–])? (?P<currency>[$€£¥]\ ?)? (?P<inner_minus>[-−])?
    (?P<digits>[.,]?\d(?:[\d.,'’]|\ (?=\d{3}))*) (?P<exponent>[eE][-+]?\d+)?
    (?P<trailing_minus>-)? (?(bracket)\))
    (?P<unit>\ ?(?:[%‰$€£¥]|°[CF]?|[^\W\d_]{1,4}(?:/[^\W\d_]{1,3})?[²³]?))?""",
    re.VERBOSE,
)
_DIGIT_PATTERNS = {
    decimal: re.compile(rf"(?:\d*|(?!0)\d{{1,3}}(?:[{thousands} '’]\d{{3}})+)(?:[{decimal}]\d*)?")
    for decimal, thousands in (".,", ",.")
}


class ParsedNumber(NamedTuple):
    """A cell's value under each decimal separator, or None where that separator is invalid."""

    point_value: float | None
    comma_value: float | None
    unit: str = ""

    @property
    def is_ambiguous(self) -> bool:
        """Whether the value depends on the decimal separator, as that of 1,234 does."""
        return None not in self[:2] and self.point_value != self.comma_value

    def get_value(self, decimal: str | None) -> float:
        preferred, other = self.point_value, self.comma_value
        if decimal == ",":
            preferred, other = other, preferred
        return preferred if preferred is not None else other or 0.0


def parse_number(cell: str) -> ParsedNumber | None:
    if cell.isdecimal():
        return ParsedNumber(float(cell), float(cell))
    match = _NUMBER_PATTERN.fullmatch(cell) if len(cell) < 100 else None
    if match is None:
        return None
    bracket, sign, currency, inner_minus, digits, exponent, trailing_minus, unit = match.groups("")
    sign = "-" if bracket or inner_minus or trailing_minus or sign not in "+" else ""
    point_value, comma_value = (
        float(sign + re.sub(rf"[^\d{decimal}]", "", digits).replace(",", ".") + exponent)
        if pattern.fullmatch(digits)
        else None
        for decimal, pattern in _DIGIT_PATTERNS.items()
    )
    if point_value is None and comma_value is None:
        return None
    return ParsedNumber(point_value, comma_value, (currency + unit).strip())


def infer_decimal_separator(numbers: Iterable[ParsedNumber | None]) -> str | None:
    """Return the separator that some numbers require (12,5), unless others require the other."""
    required = {
        "," if number.point_value is None else "."
        for number in numbers
        if number and None in number[:2]
    }
    return required.pop() if len(required) == 1 else None


def is_missing_number(cell: str) -> bool:
    return cell in MISSING_MARKERS or cell.lower() in _NUMERIC_MISSING_MARKERS


def match_markers(markers: Collection[str], values: Iterable[str], decimal: str | None) -> set[str]:
    """Return the values that equal one of `markers`, as text or as numbers: -999.0 is -999."""

    def to_float(text: str) -> float | None:
        number = parse_number(text)
        return number.get_value(decimal) if number and not number.unit else None

    numbers = set(map(to_float, markers)) - {None}
    return {text for text in values if text in markers or (numbers and to_float(text) in numbers)}
