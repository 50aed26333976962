"""Whatever a submitted file holds, it is refused or repaired into a complete notebook."""

import json

import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from coursekit.grading.assignment.loader import load_assignment
from coursekit.grading.assignment.notebooks import (
    InvalidNotebookError,
    SubmittedCell,
    parse_notebook,
)
from coursekit.grading.autograde.repair import repair_notebook
from tests.grading.helpers import HW1

WORDS = ["cells", "source", "metadata", "nbgrader", "grade_id", "cell_type", "code", "id", "shares"]
WORDS += ["attachments", "grade", "points", "checksum", "tags", "\ud800"]
JSON_VALUE = st.recursive(
    st.none() | st.floats() | st.sampled_from(WORDS),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from(WORDS), inner),
    max_leaves=12,
)


@pytest.fixture(scope="module")
def notebook(new_course):
    return load_assignment(new_course(), HW1).notebooks[0]


def assert_is_complete(notebook, cells):
    repaired = [cell for cell in repair_notebook(notebook, cells).cells if cell.definition]
    assert sorted(c.definition.name for c in repaired) == sorted(c.name for c in notebook.cells)
    for cell in repaired:
        assert cell.content.source.encode().decode() == cell.content.source
        assert (
            cell.definition.role != "test" or cell.content.source == cell.definition.grading_source
        )


@given(st.lists(JSON_VALUE, max_size=4))
def test_any_list_of_cells_is_repaired(notebook, cells):
    assert_is_complete(notebook, parse_notebook(json.dumps({"cells": cells}).encode()))


@given(st.lists(st.tuples(st.floats(0, 1), st.integers(0, 9), st.binary(max_size=3)), max_size=3))
@example([])
def test_a_corrupt_file_is_refused_only_if_it_has_no_cell_list(notebook, edits):
    cells = [{"source": cell.student_source, "metadata": cell.metadata} for cell in notebook.cells]
    content = json.dumps({"cells": cells[:4]}).encode()
    for fraction, length, replacement in edits:
        offset = int(fraction * len(content))
        content = content[:offset] + replacement + content[offset + length :]
    try:
        json.loads(content)["cells"]
    except (ValueError, KeyError):
        with pytest.raises(InvalidNotebookError):
            parse_notebook(content)
    else:
        assert_is_complete(notebook, parse_notebook(content))


@given(st.data())
def test_after_any_shuffle_each_cell_is_there_once_and_tests_are_intact(notebook, data):
    choices = st.tuples(st.sampled_from(notebook.cells), st.booleans(), st.booleans())
    cells = [
        SubmittedCell(
            cell.cell_type,
            cell.student_source + "#" * is_edited,
            nbgrader_metadata={} if is_stripped else cell.metadata["nbgrader"],
        )
        for cell, is_stripped, is_edited in data.draw(st.lists(choices, max_size=50))
    ]
    assert_is_complete(notebook, cells)
