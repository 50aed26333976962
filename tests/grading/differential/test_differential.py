"""Generated plain courses get nbgrader's released files and marks, except where the docs say so.

DIFFERENTIAL_COURSES=300 runs a larger sample.
"""

import os
from pathlib import Path

import pytest

from tests.grading.differential.comparison import compare_course
from tests.grading.differential.templates import EDITABLE_FILE_TEST, SHARED_FILE_TEST, TESTS
from tests.grading.harness import HAS_SANDBOX

COURSE_COUNT = int(os.environ.get("DIFFERENTIAL_COURSES", "12"))


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(COURSE_COUNT))
def test_generated_course_matches_nbgrader(seed, tmp_path):
    expected, actual = compare_course(seed, tmp_path, HAS_SANDBOX)
    assert any(key.startswith("mark right") for key in expected)
    assert actual == expected


def test_each_deliberate_difference_is_documented():
    text = (Path(__file__).parents[3] / "docs" / "grading.md").read_text("utf-8")
    rows = "\n".join(line for line in text.splitlines() if line.startswith("|"))
    templates = [*TESTS, EDITABLE_FILE_TEST, SHARED_FILE_TEST]
    assert [
        t.difference for t in templates if t.shares and (t.difference or "?!") not in rows
    ] == []
