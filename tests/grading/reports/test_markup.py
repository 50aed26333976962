import pytest
from hypothesis import given
from hypothesis import strategies as st

from coursekit.grading.reports.markup import (
    MAX_FORMULAS,
    highlight_code,
    render_markdown,
)
from tests.grading.reports.helpers import (
    assert_inert,
    extract_text,
    parse_html,
)

ACTIVE_CONTENT = [
    "<script>alert(1)</script>",
    "<img src=x onerror=alert(1)>",
    "<svg onload=alert(1)>",
    "[click](javascript:alert(1))",
    '<a href="data:text/html,x">click</a>',
    "![](http://127.0.0.1/pixel.png)",
    r"$\text{<script>alert(1)</script>}$",
    r"$\href{javascript:alert(1)}{x}$",
    '![$a$" onerror="alert(1)](x)',
    "<math><mtext><table><mglyph><style><img src=x onerror=alert(1)>",
    '<div id="remedy" class="score" style="position:fixed">',
    "</div></section></main>",
]


@given(st.lists(st.sampled_from([*ACTIVE_CONTENT, *"$`<>\"'\n\\", "\n\n", "```"]), max_size=6))
def test_nothing_in_markdown_runs_loads_or_imitates_a_control(fragments):
    page = parse_html(render_markdown("".join(fragments)))
    assert_inert(page)
    assert not page.select("[id], [class], [style], style")


@pytest.mark.parametrize(
    "text", ["<script>alert(1)</script>", "<img src=x onerror=a>", "a list<T>"]
)
def test_unknown_tags_stay_readable(text):
    assert text == extract_text(parse_html(render_markdown(text)))


@pytest.mark.parametrize(
    ("text", "tag"),
    [
        (r"so $\frac{a_1}{b_1}$ and $c_1 * d_1 * e$", "mfrac"),
        ("Sum:\n$$\nx^2\n- y\n$$", "msup"),
        (r"\begin{align} a &= 1 \\ b &= 2 \end{align}", "mtable"),
        (r"$$\begin{aligned} a &= 1 \\ b &= 2 \end{aligned}$$", "mtable"),
        (r"$f = \begin{cases} 1 & x < 0 \\ 0 & \text{else} \end{cases}$", "mtable"),
        ("so $$x^2$$ holds, and $$\ny_1\n$$ too", "math + math msub"),
        ("- item\n  $$\n  x^2\n  $$", "msup"),
        ("| a | b |\n| - | - |\n| $|x|^2$ | 1 |", "td msup"),
    ],
)
def test_formulas_become_mathml(text, tag):
    page = parse_html(render_markdown(text))
    assert page.select(tag)
    assert not page.select("em") and len(page.select("li")) == text.startswith("-")
    assert not set(page.get_text()) & set("$\\&")


def test_dollars_in_code_and_broken_formulas_stay_as_typed():
    page = parse_html(render_markdown("`$a$` costs \\$1 or \\$2\n\n```\n$b$\n```\n\n$x^$"))
    assert extract_text(page) == "$a$ costs $1 or $2 $b$ x^"


def test_formulas_beyond_the_limits_stay_as_latex():
    page = parse_html(render_markdown("$x$ " * (MAX_FORMULAS + 2)))
    assert (len(page.select("math")), len(page.select("code"))) == (MAX_FORMULAS, 2)
    assert parse_html(render_markdown(f"${'x' * 501}$")).code.text == "x" * 501


@given(st.text(alphabet="ab1 \n#'\"\\<&.f", max_size=40))
def test_highlighting_keeps_the_text(code):
    assert parse_html(f"<pre>x{highlight_code(code)}x</pre>").get_text() == f"x{code}x"
