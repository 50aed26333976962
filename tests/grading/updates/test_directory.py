import copy
import json
import random

import nbformat
import pytest
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook

from coursekit.grading.updates.directory import DirectoryUpdate
from coursekit.grading.updates.origins import ORIGINS_FILENAME, read_origins
from tests.grading.helpers import create_cell

NAME = "ps1.ipynb"
STUB = "def f(x):\n    raise NotImplementedError()"


def create_sheet():
    return new_notebook(
        cells=[
            create_cell("q1", "## 1. Double (2 points)\nWrite f.", new_markdown_cell, locked=True),
            create_cell("f", STUB, solution=True),
            create_cell("test_f", "assert f(1) == 3", grade=True, locked=True, points=2),
            create_cell("q2", "## 2. Why?", new_markdown_cell, locked=True),
            create_cell("why", "ANSWER", new_markdown_cell, solution=True, grade=True, points=1),
            new_code_cell("try_it = 1", id="free"),
        ]
    )


def edit_sheet(notebook=None, **sources):
    notebook = copy.deepcopy(notebook or create_sheet())
    for cell in notebook.cells:
        cell.source = sources.get(cell.id, cell.source)
    return notebook


def apply_update(directory, files, is_coursework=True):
    files = {k: v if isinstance(v, bytes) else json.dumps(v).encode() for k, v in files.items()}
    origins = read_origins(directory, ())
    update = DirectoryUpdate(directory, origins, files, is_coursework=is_coursework)
    update.apply_changes()
    return update


@pytest.fixture
def merge_sheets(tmp_path):
    """Hands out the sheet, saves `local` over it, and updates it to `new`."""

    def merge(local, new, is_coursework=True):
        apply_update(tmp_path, {NAME: create_sheet()}, is_coursework)
        (tmp_path / NAME).write_text(json.dumps(local))
        update = apply_update(tmp_path, {NAME: new}, is_coursework)
        merged = nbformat.from_dict(json.loads((tmp_path / NAME).read_text("utf-8")))
        assert not list(nbformat.validator.iter_validate(merged))
        assert not apply_update(tmp_path, {NAME: new}, is_coursework).changes
        return merged, update

    return merge


def list_sources(notebook):
    return [cell.source for cell in notebook.cells]


def list_actions(update):
    return [cell.action for change in update.changes for cell in change.cells]


def test_a_correction_replaces_question_and_test_and_keeps_answers_and_a_backup(merge_sheets):
    local = edit_sheet(f="def f(x): return 2 * x", why="Because: ünï", free="try_it = 2")
    local.cells.insert(2, new_code_cell("f(3)", id="scratch"))
    corrections = {"q1": "## 1. Double (2 points)\nReturn 2x.", "test_f": "assert f(1) == 2"}
    merged, update = merge_sheets(local, edit_sheet(**corrections))
    assert merged == edit_sheet(local, **corrections)
    assert [cell.question for cell in update.changes[0].cells] == ["1. Double"] * 2
    assert json.loads((update.backup_directory / "before" / NAME).read_text()) == local
    diff = (update.backup_directory / "changes.diff").read_text()
    assert "-assert f(1) == 3\n+assert f(1) == 2" in diff


def test_new_starter_code_replaces_only_an_untouched_stub(merge_sheets):
    merged, update = merge_sheets(edit_sheet(why="Mine"), edit_sheet(f=STUB + " # x", why="NEW"))
    assert merged == edit_sheet(f=STUB + " # x", why="Mine")
    assert list_actions(update) == ["updated", "conflict"]


def test_an_answer_typed_into_a_corrected_question_is_kept(merge_sheets):
    merged, _ = merge_sheets(edit_sheet(q2="## 2. Why?\nMy reason"), edit_sheet(q2="## 2. How?"))
    assert merged.cells[3].source == "## 2. How?"
    assert merged.cells[4].source.endswith("My reason") and not merged.cells[4].metadata


def test_a_new_question_follows_the_students_own_cells(merge_sheets):
    local, new = edit_sheet(f="mine"), create_sheet()
    local.cells.insert(3, new_code_cell("scratch"))
    new.cells.insert(3, create_cell("how", "ANSWER", new_markdown_cell, solution=True))
    merged, update = merge_sheets(local, new)
    assert list_sources(merged)[3:5] == ["scratch", "ANSWER"]
    assert (merged.cells[4].id, list_actions(update)) == ("how", ["added"])


def test_without_metadata_and_ids_no_stub_overrides_an_answer(merge_sheets):
    local = edit_sheet(f="def f(x): return 2 * x")
    local.nbformat_minor = 0
    for cell in local.cells:
        cell.metadata = {}
        del cell["id"]
    merged, _ = merge_sheets(local, edit_sheet(f=STUB + " # x", test_f="assert f(1) == 2"))
    assert list_sources(merged)[1:3] == ["def f(x): return 2 * x", "assert f(1) == 2"]
    assert len(merged.cells) == len(local.cells)


def test_an_instructors_edits_points_and_deletions_stay(merge_sheets):
    local = edit_sheet(q1="Mine")
    local.cells[2].metadata.nbgrader.points = 5
    del local.cells[3]
    new = edit_sheet(q1="Theirs", test_f="assert f(1) == 2", q2="Theirs too")
    merged, update = merge_sheets(local, new, is_coursework=False)
    assert merged == edit_sheet(local, test_f="assert f(1) == 2")
    assert list_actions(update) == ["conflict", "updated", "conflict"]
    assert json.loads((update.backup_directory / "new" / NAME).read_text()) == new


@pytest.mark.parametrize("is_coursework", [False, True])
@pytest.mark.parametrize("seed", range(25))
def test_no_local_text_is_lost_and_each_uncontested_change_arrives(
    merge_sheets, seed, is_coursework
):
    rng = random.Random(seed)

    def edit_randomly(prefix):
        notebook = create_sheet()
        for cell in rng.sample(notebook.cells, 2):
            cell.source = f"{prefix} {cell.id}"
        notebook.cells.pop(rng.randrange(6))
        notebook.cells.insert(rng.randrange(5), new_code_cell(f"{prefix} added", id=prefix))
        if rng.random() < 0.3:
            notebook.cells.append(notebook.cells.pop(0))
        return notebook

    local, new = edit_randomly("local"), edit_randomly("new")
    lines = "\n".join(list_sources(merge_sheets(local, new, is_coursework)[0])).splitlines()
    for cell in local.cells:
        if cell.source.startswith("local") and not (is_coursework and cell.id == "test_f"):
            assert lines.count(cell.source) == 1
    untouched = {cell.id for cell in local.cells if not cell.source.startswith("local")}
    for cell in new.cells:
        if cell.source.startswith("new") and cell.id in {*untouched, "new"}:
            assert lines.count(cell.source) == 1


@pytest.mark.parametrize("has_record", [False, True])
@pytest.mark.parametrize(
    "content", [b'{"cells": [', json.dumps(new_notebook(cells=[new_code_cell("own")])).encode()]
)
def test_a_corrupt_or_unrelated_notebook_is_left_alone(tmp_path, content, has_record):
    apply_update(tmp_path, {NAME: create_sheet()})
    (tmp_path / NAME).write_bytes(content)
    if not has_record:
        (tmp_path / ORIGINS_FILENAME).unlink()
    (change,) = apply_update(tmp_path, {NAME: edit_sheet(q1="New")}).changes
    assert (change.action, (tmp_path / NAME).read_bytes()) == ("conflict", content)


def test_a_data_file_is_replaced_unless_it_was_edited(tmp_path):
    apply_update(tmp_path, {"a.csv": b"1", "b.csv": b"1"})
    (tmp_path / "b.csv").write_bytes(b"mine")
    update = apply_update(tmp_path, {"a.csv": b"2", "b.csv": b"2"})
    assert [change.action for change in update.changes] == ["updated", "conflict"]
    assert [(tmp_path / name).read_bytes() for name in ("a.csv", "b.csv")] == [b"2", b"mine"]
