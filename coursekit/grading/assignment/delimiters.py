"""Find misspelt delimiters, which would release the region that they were meant to hide."""

import re
from difflib import SequenceMatcher

from msgspec.structs import astuple

from coursekit.errors import InputError
from coursekit.grading.assignment.model import Assignment, AssignmentCell, Region

_OPENING_WORDS = ("BEGIN", "START", "END")
_REGION_NAMES = ["SOLUTION", "HIDDEN", "HIDDENTESTS", "SECRETTESTS", "PRIVATETESTS", "RUBRIC"]
_REGION_NAMES += ["MARKSCHEME", "MARKING", "MARKINGGUIDE", "GRADINGSCHEME", "GRADINGGUIDE"]
_MARKER_LINE = re.compile(r"\W{0,80}[^\W_][\w -]{0,60}\W{0,80}")  # words between decorations


class DelimiterError(InputError):
    """`line` in a source notebook resembles a delimiter, but does not act as one."""

    def __init__(self, cell: AssignmentCell, cell_number: int, line: str, regions: list[Region]):
        pairs = ", ".join(f"{region.begin!r} to {region.end!r}" for region in regions)
        super().__init__(
            f"Cell {cell_number} of {cell.notebook}.ipynb has the line {line.strip()!r}, which "
            f"does not hide anything, so nothing was released: use {pairs}, or reword the line."
        )
        self.line = line


def validate_delimiters(assignment: Assignment) -> None:
    regions = list(astuple(assignment.regions))
    for notebook in assignment.notebooks:
        for number, cell in enumerate(notebook.cells, 1):
            # nbgrader drops an end line that has no begin line, and releases what is above it.
            text = cell.solution_source
            for region in regions:
                text = region.remove_content(text)
            lines = text.strip().splitlines()
            if not set(filter(None, lines)) & set(cell.student_source.splitlines()):
                continue  # the whole cell was replaced by a stub
            for line in lines:
                # A bare "HIDDEN TESTS" is a label, unless unhidden content follows it.
                heads_content = text == cell.solution_source and line is not lines[-1]
                if _resembles_delimiter(line, regions) or (heads_content and _is_bare_label(line)):
                    raise DelimiterError(cell, number, line, regions)


def _resembles_delimiter(line: str, regions: list[Region]) -> bool:
    words = _split_words(line)
    if not (_MARKER_LINE.fullmatch(line) and len(words) <= 4) or "YOUR" in words:
        return False
    delimiters = [_split_words(text) for region in regions for text in (region.begin, region.end)]
    pairs = [(first, name) for first in _OPENING_WORDS for name in _REGION_NAMES]
    pairs += [(parts[0], "".join(parts[1:])) for parts in delimiters if len(parts) > 1]
    orders = [(words[0], "".join(words[1:])), (words[-1], "".join(words[:-1]))]
    return any(
        "".join(words) == first + name
        or any(_is_similar(a, first, 0.75) and _is_similar(b, name, 0.8) for a, b in orders)
        for first, name in pairs
    )


def _is_bare_label(line: str) -> bool:
    label = "".join(_split_words(line))
    is_decorated = line.isupper() and re.match(r"\s*(###|===)", line)
    return bool(is_decorated) and label in ("HIDDENTESTS", "MARKSCHEME", "MARKINGSCHEME")


def _split_words(text: str) -> list[str]:
    return re.findall(r"[^\W_]+", text.upper())


def _is_similar(first: str, second: str, threshold: float) -> bool:
    return SequenceMatcher(None, first, second).ratio() >= threshold
