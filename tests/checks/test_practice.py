import re

import pytest

from coursekit.checks import ask_choice, ask_number
from coursekit.errors import CoursekitError

OPTIONS = {"mean": "It moves.", "median": "It stays.", "<mode>": "It stays too."}


@pytest.mark.parametrize(
    ("answer", "expected"),
    [("median", [False, True, False]), ({"median", "<mode>"}, [False, True, True])],
)
def test_each_option_has_its_verdict_and_explanation(answer, expected):
    html = ask_choice("Which?", OPTIONS, answer)._repr_html_()
    options = re.findall(r"<details.*?</details>", html)
    assert ["Right" in option for option in options] == expected
    assert all(map(str.__contains__, options, OPTIONS.values()))
    assert "<mode>" not in html


def test_an_answer_must_be_an_option():
    with pytest.raises(CoursekitError, match="range"):
        ask_choice("Which?", OPTIONS, "range")


def test_a_number_is_accepted_within_atol():
    html = ask_number("Share?", 0.3, "3 of 10.", atol=0.01, mistakes={0.7: "The rest."}).html
    assert 'min="0.29" max="0.31"' in html
    assert "The rest." in html
