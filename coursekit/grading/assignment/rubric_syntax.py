"""Parse the rubric in a marking guide: list items such as ``- [0.5] Names the cause {#cause}``."""

import re
import unicodedata
from contextlib import suppress
from fractions import Fraction

import msgspec

from coursekit.errors import InputError
from coursekit.grading.assignment.model import Assignment, AssignmentCell

MAX_ITEMS = 30

# A guide in a code cell consists of comments.
_ITEM = re.compile(
    r"(?P<indent>[\s#]*)(?P<bullet>[-*+•–]|\d+[.)])?\s*\\?\[(?P<points>[^\]]{1,20}?)\\?\]"
    r"(?!\()[\s:]*(?P<text>.*)"
)
_CONTINUATION = re.compile(r"(?P<indent>#*\s*)(?![-*+]\s|\d+[.)]\s)(?P<text>[^\s#].*)")
_POINTS = re.compile(r"([+-]?)\s*(\d*\.\d+|\d*,\d{1,2}|\d+(?:/\d+)?)\s*(?:p|pts?|points?|marks?)?")
_LABEL = re.compile(r"\s*\{\s*#\s*([\w.-]+)\s*\}")


class RubricError(InputError):
    """The rubric of `cell` is invalid."""

    def __init__(self, cell: AssignmentCell, problem: str) -> None:
        super().__init__(f"The rubric of {cell.name!r} in {cell.notebook}.ipynb {problem}.")
        self.cell = cell.key


class GuideItem(msgspec.Struct, frozen=True):
    """`label` is empty if the guide gives none."""

    text: str
    points: float
    label: str = ""


class Guide(msgspec.Struct, frozen=True):
    """Students see the `items`. `prose` is the rest of the guide, for markers only."""

    items: list[GuideItem]
    prose: str


def parse_item_points(text: str) -> float | None:
    """A signed number of points, or None if `text` is not one.

    >>> [parse_item_points(text) for text in ("+1 pt", "0,5", "½", "−1/4", "1..")]
    [1.0, 0.5, 0.5, -0.25, None]
    """
    if re.search(r"\d[¼-¾⅐-⅞]", text):  # normalization would turn 1½ into 11/2
        return None
    text = unicodedata.normalize("NFKC", text).translate(str.maketrans("−–⁄", "--/"))
    if match := _POINTS.fullmatch(text.strip().lower()):
        with suppress(ZeroDivisionError, OverflowError):
            return float(Fraction(match[1] + match[2].replace(",", ".")))
    return None


def normalize_item_text(text: str) -> str:
    return " ".join(text.casefold().split()).rstrip(".")


def remove_labels(guide: str) -> str:
    return _LABEL.sub("", guide)


def parse_guide(cell: AssignmentCell) -> Guide:
    """Split the cell's guide. One without any item is plain prose, and always valid."""
    entries: list[tuple[float, list[str]]] = []
    prose, malformed_lines, item_indent = [], [], None
    for line in cell.marking_guide.splitlines():
        match, continuation = _ITEM.fullmatch(line), _CONTINUATION.fullmatch(line)
        if match and match["bullet"] and (points := parse_item_points(match["points"])) is not None:
            entries.append((points, [match["text"]]))
            item_indent = len(match["indent"])
        elif match and any(map(str.isnumeric, match["points"])):
            malformed_lines.append(line.strip())
        elif continuation and item_indent is not None and len(continuation["indent"]) > item_indent:
            entries[-1][1].append(continuation["text"])
        else:
            prose.append(line)
            item_indent = None
    if not entries:
        return Guide([], cell.marking_guide)
    if malformed_lines:
        raise RubricError(cell, f"has the line {malformed_lines[0]!r}: expected `- [0.5] Text`")
    items = [_create_item(points, " ".join(map(str.strip, lines))) for points, lines in entries]
    _validate_identities(cell, items)
    return Guide(items, "\n".join(prose).strip())


def _create_item(points: float, text: str) -> GuideItem:
    label = _LABEL.search(text)
    return GuideItem(remove_labels(text).strip(), points, label[1].casefold() if label else "")


def _validate_identities(cell: AssignmentCell, items: list[GuideItem]) -> None:
    if len(items) > MAX_ITEMS:
        raise RubricError(cell, f"has {len(items)} items: expected at most {MAX_ITEMS}")
    texts = [normalize_item_text(item.text) for item in items]
    if "" in texts:
        raise RubricError(cell, f"has no text in item {texts.index('') + 1}: add one")
    for values in (texts, [item.label for item in items if item.label]):
        if duplicates := [value for value in values if values.count(value) > 1]:
            raise RubricError(cell, f"has two items with {duplicates[0]!r}: change one")


def validate_rubrics(assignment: Assignment) -> None:
    """Each rubric must parse, and must allow full marks. Any excess is capped."""
    for cell in filter(lambda cell: cell.is_manually_graded, assignment.graded_cells):
        max_points = cell.max_points or 0.0
        points = [item.points for item in parse_guide(cell).items]
        if max_points and (excessive := [value for value in points if abs(value) > max_points]):
            raise RubricError(
                cell, f"has an item of {excessive[0]:g} points: expected at most {max_points:g}"
            )
        if 0 < (total := sum(value for value in points if value > 0)) < max_points - 1e-9:
            raise RubricError(
                cell, f"adds up to {total:g} of {max_points:g} points: add an item, or raise one"
            )
