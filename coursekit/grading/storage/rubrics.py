"""Rubric definitions: the guide's items, merged with the edits in rubrics/ASSIGNMENT.json."""

from collections.abc import Iterable
from difflib import SequenceMatcher
from pathlib import Path

import msgspec
from msgspec.structs import replace

from coursekit.grading.assignment.model import Assignment, CellKey
from coursekit.grading.assignment.rubric_syntax import GuideItem, normalize_item_text, parse_guide
from coursekit.grading.common.files import compute_digest
from coursekit.grading.common.records import read_record, write_record
from coursekit.grading.course.layout import Course
from coursekit.grading.course.permissions import apply_group_permissions

RUBRICS_DIRECTORY = "rubrics"
_MIN_CORRECTION_SIMILARITY = 0.85
_MIN_RIVAL_SIMILARITY = 0.7


class RubricItem(msgspec.Struct, frozen=True, omit_defaults=True):
    """`source` is the item as the guide last had it, or None if it was added while marking."""

    id: str
    text: str
    points: float
    source: GuideItem | None = None


class Rubric(msgspec.Struct, frozen=True):
    items: list[RubricItem]
    max_points: float

    @property
    def base_points(self) -> float:
        """The points without any item. A later added item must not change them."""
        defining_items = [item for item in self.items if item.source] or self.items[:1]
        points = [(item.source or item).points for item in defining_items]
        return self.max_points if points and max(points) <= 0 > min(points) else 0.0

    def compute_points(self, items: Iterable[RubricItem]) -> float:
        total = self.base_points + sum(item.points for item in items)
        return round(min(max(total, 0.0), self.max_points), 6)

    def refresh_items(self, items: Iterable[RubricItem]) -> tuple[RubricItem, ...]:
        """An answer's `items` as they are defined now. One that has left the rubric is kept."""
        definitions = {item.id: replace(item, source=None) for item in self.items}
        refreshed = {item.id: definitions.get(item.id, item) for item in items}
        return tuple(refreshed[item_id] for item_id in sorted(refreshed))


class _RubricRecord(msgspec.Struct):
    questions: dict[str, list[RubricItem]] = {}  # by NOTEBOOK/CELL


def get_rubrics_path(course: Course, assignment: str) -> Path:
    return course.root / RUBRICS_DIRECTORY / f"{assignment}.json"


def load_rubrics(course: Course, assignment: Assignment) -> dict[CellKey, Rubric]:
    """The rubric of each manually graded cell. That of a prose guide has no items at first."""
    stored = read_record(get_rubrics_path(course, assignment.name), _RubricRecord).questions
    return {
        cell.key: Rubric(
            merge_items(parse_guide(cell).items, stored.get("/".join(cell.key), [])),
            cell.max_points or 0.0,
        )
        for cell in assignment.graded_cells
        if cell.is_manually_graded
    }


def are_rubrics_saved(course: Course, assignment: str, rubrics: dict[CellKey, Rubric]) -> bool:
    stored = read_record(get_rubrics_path(course, assignment), _RubricRecord).questions
    return all(stored.get("/".join(key), []) == rubric.items for key, rubric in rubrics.items())


def save_rubrics(course: Course, assignment: str, rubrics: dict[CellKey, Rubric]) -> None:
    """The caller holds ``lock_marks``."""
    path = get_rubrics_path(course, assignment)
    record, is_new = read_record(path, _RubricRecord), not path.exists()
    record.questions |= {"/".join(key): rubric.items for key, rubric in rubrics.items()}
    write_record(path, record)
    if is_new:  # a Jupyter server may create it, outside any command
        apply_group_permissions(course)


def merge_items(guide_items: list[GuideItem], stored_items: list[RubricItem]) -> list[RubricItem]:
    """The guide's items in its order, then the added ones. Each field takes its latest edit."""
    matches = _match_items(guide_items, stored_items)
    used_ids, items = {item.id for item in stored_items}, []
    for source in guide_items:
        if (stored := matches.get(source)) and stored.source:
            text = stored.text if source.text == stored.source.text else source.text
            points = stored.points if source.points == stored.source.points else source.points
            items.append(RubricItem(stored.id, text, points, source))
            continue
        item_id = stored.id if stored else source.label or compute_digest([source.text])[:8]
        while not stored and item_id in used_ids:
            item_id += "_"
        used_ids.add(item_id)
        items.append(RubricItem(item_id, source.text, source.points, source))
    return items + [i for i in stored_items if not i.source and i not in matches.values()]


def _match_items(
    guide_items: list[GuideItem], stored_items: list[RubricItem]
) -> dict[GuideItem, RubricItem]:
    """Pair by label, then by text, then by similarity where no other candidate is close."""
    matches: dict[GuideItem, RubricItem] = {}

    def list_open_pairs() -> list[tuple[GuideItem, RubricItem]]:
        unmatched = [item for item in stored_items if item not in matches.values()]
        return [(new, old) for new in guide_items if new not in matches for old in unmatched]

    for is_match in (_has_same_label, _has_same_text):
        for new, old in list_open_pairs():
            if is_match(new, old) and new not in matches and old not in matches.values():
                matches[new] = old
    candidates = [
        (new, old, similarity)
        for new, old in list_open_pairs()
        if old.source
        and not (new.label and old.source.label)
        and (similarity := _compute_similarity(new, old.source)) >= _MIN_RIVAL_SIMILARITY
    ]
    for new, old, similarity in candidates:
        is_unique = sum(new == other[0] or old == other[1] for other in candidates) == 1
        has_same_points = old.source and new.points == old.source.points
        if is_unique and has_same_points and similarity >= _MIN_CORRECTION_SIMILARITY:
            matches[new] = old
    return matches


def _has_same_label(new: GuideItem, old: RubricItem) -> bool:
    return bool(new.label and old.source and new.label == old.source.label)


def _has_same_text(new: GuideItem, old: RubricItem) -> bool:
    texts = (old.text, (old.source or old).text)
    return normalize_item_text(new.text) in map(normalize_item_text, texts)


def _compute_similarity(first: GuideItem, second: GuideItem) -> float:
    first_text, second_text = normalize_item_text(first.text), normalize_item_text(second.text)
    return SequenceMatcher(None, first_text, second_text, autojunk=False).ratio()
