"""Edit rubrics, and keep the marks that were given by their items equal to those items' points."""

from collections import Counter
from collections.abc import Sequence
from itertools import product
from typing import Any
from uuid import uuid4

import msgspec
from msgspec.structs import replace

from coursekit._utils.messages import format_value
from coursekit.errors import InputError
from coursekit.grading.assignment.loader import load_assignment
from coursekit.grading.assignment.model import Assignment, CellKey
from coursekit.grading.assignment.rubric_syntax import (
    MAX_ITEMS,
    normalize_item_text,
    parse_item_points,
)
from coursekit.grading.course.layout import Course
from coursekit.grading.storage.gradebook.database import execute_sql, open_transaction
from coursekit.grading.storage.gradebook.history import ChangeOrigin, open_logged_transaction
from coursekit.grading.storage.gradebook.marks import decode_items, encode_items, lock_marks
from coursekit.grading.storage.gradebook.schema import has_own_tables
from coursekit.grading.storage.rubrics import (
    Rubric,
    RubricItem,
    are_rubrics_saved,
    load_rubrics,
    save_rubrics,
)

MAX_ITEM_LENGTH = 1000

_Replacements = dict[tuple[CellKey, str], str | None]  # for a removed item, the id that replaces it

# A class has few distinct selections, so this is cheap enough for every request.
_SELECT_GROUPS = """
SELECT n.name AS notebook, c.name AS cell, c.id AS cell_id, x.items, x.points, COUNT(*) AS size
FROM assignment a
JOIN notebook n ON n.assignment_id = a.id
JOIN base_cell c ON c.notebook_id = n.id
JOIN grade g ON g.cell_id = c.id
JOIN coursekit_selection x ON x.grade_id = g.id
WHERE a.name = :name GROUP BY n.name, c.name, c.id, x.items, x.points"""
_IN_GROUP = "items = :old_items AND grade_id IN (SELECT id FROM grade WHERE cell_id = :cell_id)"
# The selection gets its points first, or the trigger would take the new mark for a typed one.
_RESCORE_GROUP = (
    f"""UPDATE coursekit_selection SET items = :items,
    points = CASE WHEN points = :old_points THEN :points ELSE points END
    WHERE {_IN_GROUP} AND COALESCE(points, -1) = COALESCE(:old_points, -1)""",
    """UPDATE grade SET manual_score = :points WHERE cell_id = :cell_id
    AND manual_score = :old_points AND id IN (
        SELECT grade_id FROM coursekit_selection WHERE items = :items AND points = :points)""",
)


class ItemEdit(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """An edit of one item, as it was typed. A field that is None stays as it is.

    Attributes
    ----------
    id : str or None
        None adds an item.
    is_removed : bool
        Take the item from the rubric and from all answers, which get `replacement_id` instead.
    """

    id: str | None = None
    text: str | None = None
    points: str | None = None
    is_removed: bool = False
    replacement_id: str | None = None


def has_selections(course: Course, assignment: str) -> bool:
    """Whether any answer was marked by its rubric."""
    return bool(_read_groups(course, assignment))


def sync_rubrics(course: Course, assignment: str, reason: str = "") -> None:
    """Rescore the marks whose rubric has changed in the source or in its file."""
    if has_selections(course, assignment):
        refresh_rubrics(course, load_assignment(course, assignment), reason)


def refresh_rubrics(
    course: Course, assignment: Assignment, reason: str = ""
) -> dict[CellKey, Rubric]:
    """The current rubrics, after their ids are saved and the marks agree with them.

    If they already do, this takes no lock and writes nothing, so an archive may be read-only.
    """
    name, rubrics = assignment.name, load_rubrics(course, assignment)
    if not are_rubrics_saved(course, name, rubrics) or _plan_updates(course, name, rubrics, {}):
        with lock_marks(course, name):
            rubrics = load_rubrics(course, assignment)
            origin = ChangeOrigin("rubric", reason or "The rubric changed in the course's files.")
            _apply_rubrics(course, name, rubrics, origin, {})
    return rubrics


def edit_rubric(
    course: Course,
    assignment: Assignment,
    key: CellKey,
    edits: Sequence[ItemEdit],
    *,
    marker: str,
    reason: str = "",
) -> Rubric:
    """Apply all `edits` or none, and rescore. A typed mark keeps its points."""
    with lock_marks(course, assignment.name):
        rubrics = refresh_rubrics(course, assignment)
        items = {item.id: item for item in rubrics[key].items}
        replacements: _Replacements = {}
        notes = [reason.strip()]
        for edit in edits:
            old = items.get(edit.id or "")
            if edit.id and edit.is_removed:
                if old and old.source:
                    raise InputError(f"{format_value(old.text)} is in the guide: remove it there.")
                items.pop(edit.id, None)
                replacements[key, edit.id] = edit.replacement_id
                notes.append(f"Item {old.text if old else edit.id!r} was removed.")
            elif edit.id and not old:
                raise InputError(f"The rubric has no item {edit.id!r}: reload the page.")
            else:
                new = _edit_item(old or RubricItem(uuid4().hex[:8], "", 0), edit, rubrics[key])
                items[new.id] = new
                if old and old.points != new.points:
                    notes.append(f"Item {new.text!r}: {old.points:g} -> {new.points:g}.")
        if unknown_ids := set(filter(None, replacements.values())) - items.keys():
            raise InputError(f"The rubric has no item {min(unknown_ids)!r} to replace another.")
        _validate_items(list(items.values()))
        rubrics[key] = replace(rubrics[key], items=list(items.values()))
        origin = ChangeOrigin("rubric", " ".join(notes).strip(), marker)
        _apply_rubrics(course, assignment.name, rubrics, origin, replacements)
    return rubrics[key]


def count_selected_items(course: Course, assignment: str, key: CellKey) -> Counter[RubricItem]:
    """The number of answers that have each item, also one that has left the rubric."""
    counts = Counter[RubricItem]()
    for group in _read_groups(course, assignment):
        if (group.notebook, group.cell) == key:
            counts.update(dict.fromkeys(decode_items(group.items), group.size))
    return counts


def _edit_item(item: RubricItem, edit: ItemEdit, rubric: Rubric) -> RubricItem:
    text = " ".join((item.text if edit.text is None else edit.text).split())
    if not 0 < len(text) <= MAX_ITEM_LENGTH:
        raise InputError(f"An item's text has {len(text)} characters: use 1 to {MAX_ITEM_LENGTH}.")
    points = item.points if edit.points is None else parse_item_points(edit.points)
    if points is None or (edit.points and abs(points) > rubric.max_points):
        raise InputError(
            f"{format_value(edit.points)} is not valid as an item's points: type a number from "
            f"-{rubric.max_points:g} to {rubric.max_points:g}, such as 0.5."
        )
    return replace(item, text=text, points=points)


def _validate_items(items: list[RubricItem]) -> None:
    if len(items) > MAX_ITEMS:
        raise InputError(f"The rubric would have {len(items)} items: the limit is {MAX_ITEMS}.")
    for text, count in Counter(normalize_item_text(item.text) for item in items).items():
        if count > 1:
            raise InputError(f"The rubric already has the item {format_value(text)}.")


def _read_groups(course: Course, assignment: str) -> list[Any]:
    with open_transaction(course) as db:
        return execute_sql(db, _SELECT_GROUPS, name=assignment).all() if has_own_tables(db) else []


def _apply_rubrics(
    course: Course,
    assignment: str,
    rubrics: dict[CellKey, Rubric],
    origin: ChangeOrigin,
    replacements: _Replacements,
) -> None:
    """The file is written first, so after an interruption the next call completes the rescore."""
    save_rubrics(course, assignment, rubrics)
    if updates := _plan_updates(course, assignment, rubrics, replacements):
        with open_logged_transaction(course, origin) as db:
            for parameters, statement in product(updates, _RESCORE_GROUP):
                execute_sql(db, statement, **parameters)


def _plan_updates(
    course: Course, assignment: str, rubrics: dict[CellKey, Rubric], replacements: _Replacements
) -> list[dict[str, Any]]:
    """The parameters of `_RESCORE_GROUP`, for each group of equal selections that is outdated."""
    updates = []
    for group in _read_groups(course, assignment):
        if (rubric := rubrics.get(key := (group.notebook, group.cell))) is None:
            continue
        old_items = decode_items(group.items)
        items = rubric.refresh_items(
            replace(item, id=item_id)
            for item in old_items
            if (item_id := replacements.get((key, item.id), item.id))
        )
        points = rubric.compute_points(items)
        if items != old_items or group.points not in (None, points):
            old = {"cell_id": group.cell_id, "old_items": group.items, "old_points": group.points}
            updates.append(old | {"items": encode_items(items), "points": points})
    return updates
