import numpy as np
import pytest
from bs4 import BeautifulSoup

from coursekit.checks import Verdict
from coursekit.checks._formatting import format_value


def create_verdict(expected, actual, hint=None):
    details = {"Expected": format_value(expected), "Your result": format_value(actual)}
    return Verdict("toy.f", "wrong", "Summary.", details, hint=hint)


@pytest.mark.parametrize(
    ("expected", "actual", "marks"),
    [
        (np.array([[1.0, 2], [3, 4]]), [[1, 2.00001], [5, 4]], [["3."], ["5"]]),
        ([1, 2, 3], [1, 3], [["2"], []]),
        ([100000], [100001], [["100000"], ["100001"]]),
        ({1, 2, 3}, [3, 4, 1], [["2"], ["4"]]),
        ([True, np.nan, "a b"], [1, np.nan, "a"], [["'a b'"], ["'a'"]]),
    ],
)
def test_only_differing_entries_are_marked(expected, actual, marks):
    card = BeautifulSoup(create_verdict(expected, actual).render_html(), "html.parser")
    assert [[mark.text for mark in block("mark")] for block in card("pre")] == marks


def test_text_has_the_hint_first_and_carets_below_differences():
    lines = str(create_verdict([1, 22], [1, 33], "Look.")).splitlines()
    assert lines[1] == "Hint: Look."
    assert lines[-2:] == ["    [1, 33]", "        ^^"]


def test_students_text_is_escaped():
    html = create_verdict("a", "<script>", "`<img src=x>` <i>").render_html()
    assert not BeautifulSoup(html, "html.parser")(["script", "img", "i"])


def test_each_matrix_of_a_list_starts_its_own_aligned_lines():
    assert format_value([np.eye(2, dtype=int)] * 2).splitlines() == [
        "[array([[1, 0],",
        "        [0, 1]]),",
        " array([[1, 0],",
        "        [0, 1]])]",
    ]
