import random

import pytest
from msgspec.structs import replace

from coursekit.grading.assignment.rubric_syntax import GuideItem
from coursekit.grading.storage.rubrics import Rubric, RubricItem, merge_items

GAIN, COST = GuideItem("Names the gain", 1), GuideItem("Names the cost", 1)
CAUSE = GuideItem("Explains why the boundry moves", 1)


def list_ids(guide_items, stored_items=()):
    return [item.id for item in merge_items(guide_items, list(stored_items))]


def test_labelled_items_keep_their_ids_through_any_rewording_and_order():
    rng, texts = random.Random(0), [f"Text {index}" for index in range(6)]
    labels, stored = list("abcdef"), []
    for _ in range(50):
        rng.shuffle(labels)
        rng.shuffle(texts)
        guide = [GuideItem(t, rng.random(), label) for t, label in zip(texts, labels, strict=True)]
        stored = merge_items(guide, stored)
        assert [item.id for item in stored] == labels


def test_unlabelled_items_keep_their_ids_through_reordering_and_a_correction():
    stored = merge_items([GAIN, COST, CAUSE], [])
    edited = [GuideItem("Explains why the boundary moves", 1), replace(COST, points=2), GAIN]
    assert list_ids(edited, stored) == [item.id for item in reversed(stored)]
    assert list_ids([replace(GAIN, label="gain")], stored) == [stored[0].id]


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ([GAIN], [COST]),
        ([CAUSE], [GuideItem("Explains why the boundary moves", -1)]),
        ([GuideItem("Solves part 1", 1)], [GuideItem(f"Solves part 1{x}", 1) for x in "ab"]),
        ([GuideItem("Solves part 1", 1, "one")], [GuideItem("Solves part 2", 1, "two")]),
    ],
)
def test_an_uncertain_match_is_a_new_item(old, new):
    assert not set(list_ids(new, merge_items(old, []))) & set(list_ids(old))


def test_each_field_takes_its_latest_edit():
    (item,) = merge_items([source := GuideItem("Old", 1, "a")], [])
    added = RubricItem("x", "Added", -1)
    stored = merge_items([replace(source, text="New")], [replace(item, points=2), added])
    assert [(item.text, item.points) for item in stored] == [("New", 2), ("Added", -1)]
    stored = merge_items([GuideItem("New", 3, "a"), GuideItem("Added", -2)], stored)
    assert [(item.id, item.points) for item in stored] == [("a", 3), ("x", -2)]


def test_totals_are_bounded_and_a_negative_rubric_counts_down():
    items = merge_items([GuideItem("A", 2), GuideItem("B", 2), GuideItem("C", -1)], [])
    assert [Rubric(items, 3).compute_points(s) for s in ([], items[:2], items[2:])] == [0, 3, 0]
    deductions = Rubric([items[2], RubricItem("x", "Added", 0.5)], 3)
    assert [deductions.compute_points(deductions.items[:count]) for count in (0, 1, 2)] == [
        3,
        2,
        2.5,
    ]
