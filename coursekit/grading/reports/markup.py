"""Convert a notebook's Markdown, formulas, code and HTML to HTML that runs and loads nothing."""

import html
import re
from collections.abc import Callable, Sequence
from functools import cache, lru_cache
from typing import Any
from urllib.parse import quote
from xml.etree import ElementTree

import nh3
from markdown_it import MarkdownIt
from markdown_it.rules_block import StateBlock
from markdown_it.token import Token
from markupsafe import Markup
from mdit_py_plugins.amsmath import amsmath_plugin
from mdit_py_plugins.dollarmath import dollarmath_plugin

from coursekit.grading.plagiarism.tokenizer import tokenize_python

ImageResolver = Callable[[str], str | None]

# Beyond these limits, a formula is shown as its LaTeX.
MAX_FORMULAS = 300  # per cell
MAX_INLINE_FORMULA_LENGTH = 500
MAX_DISPLAY_FORMULA_LENGTH = 2000
_TAGS = frozenset(
    re.findall(
        r"\w+",
        """a b blockquote br caption center code dd del details div dl dt em font h1 h2 h3 h4 h5 h6
        hr i img kbd li mark ol p pre s small span strong sub summary sup table tbody td tfoot th
        thead tr u ul math menclose mfrac mi mmultiscripts mn mo mover mpadded mphantom mroot mrow
        mspace msqrt mstyle msub msubsup msup mtable mtd mtext mtr munder munderover""",
    )
)
_ATTRIBUTES = {
    "a": {"href"},
    "img": {"src", "alt", "width"},
    "math": {"display"},
    "mfrac": {"linethickness"},
    "mi": {"mathvariant"},
    "mo": {"accent", "fence", "form", "lspace", "movablelimits", "rspace", "stretchy"},
    "mover": {"accent"},
    "mspace": {"width"},
    "mstyle": {"displaystyle"},
    "mtd": {"columnalign"},
    "ol": {"start"},
    "td": {"colspan", "rowspan"},
    "th": {"colspan", "rowspan"},
}
# Escaping these keeps readable what nh3 would drop. Safety does not depend on it.
_DISALLOWED_TAG = re.compile(
    rf"<(?!/?(?:{'|'.join(sorted(_TAGS))})(?![^<>]*\son\w+=)(?:\s[^<>]*)?/?>)", re.IGNORECASE
)
IMAGE_PLACEHOLDER = "data:image/svg+xml," + quote(
    '<svg xmlns="http://www.w3.org/2000/svg" width="150" height="24">'
    '<text x="6" y="17" font-family="sans-serif" font-size="14">Image not shown</text></svg>'
)


def render_markdown(source: str, resolve_image: ImageResolver | None = None) -> Markup:
    """Jupyter's Markdown as safe HTML. Formulas become MathML, which browsers draw offline.

    `resolve_image` turns the URL of an image into a data URI, or into None to omit it.

    >>> print(render_markdown("*a* <script>b</script>"))
    <p><em>a</em> &lt;script&gt;b&lt;/script&gt;</p>
    """
    unsafe_html = _convert_markdown(source)
    if "<img" in unsafe_html.lower():
        return sanitize_html(unsafe_html, resolve_image)
    return _sanitize_cached(unsafe_html)


def render_code_spans(text: str) -> Markup:
    """A sentence in which only `code` is marked up, as in hints and the grader's messages."""
    return Markup(re.sub(r"`([^`]+)`", r"<code>\1</code>", html.escape(text, quote=False)))


@lru_cache(maxsize=256)  # every student's page holds the same given cells
def highlight_code(source: str) -> Markup:
    """Python as HTML, with a class on its keywords, strings, numbers and comments."""
    parts, position = [], 0
    for kind, match in tokenize_python(source):
        if kind not in ("name", "operator"):
            parts.append(html.escape(source[position : match.start()], quote=False))
            parts.append(f'<span class="py-{kind}">{html.escape(match[0], quote=False)}</span>')
            position = match.end()
    return Markup("".join(parts) + html.escape(source[position:], quote=False))


def sanitize_html(unsafe_html: str, resolve_image: ImageResolver | None = None) -> Markup:
    """Keep plain formatting, and show any other tag as text."""

    def filter_attribute(tag: str, name: str, value: str) -> str | None:
        if name == "src":
            return (resolve_image and resolve_image(value)) or IMAGE_PLACEHOLDER
        if name == "href" and not value.startswith(("https://", "http://")):
            return None
        return value

    safe_html = nh3.clean(
        _DISALLOWED_TAG.sub("&lt;", unsafe_html),
        tags=set(_TAGS),
        attributes=_ATTRIBUTES,
        attribute_filter=filter_attribute,
        url_schemes={"http", "https", "data", "attachment"},
    )
    return Markup(safe_html.strip())


_sanitize_cached = lru_cache(maxsize=256)(sanitize_html)


@lru_cache(maxsize=256)
def _convert_markdown(source: str) -> str:
    source = re.sub(r"(?m)^ *\|.*", _protect_table_formulas, source)
    return str(_get_parser().render(source, {"formula_count": 0}))


def _protect_table_formulas(row: re.Match[str]) -> str:
    """As in Jupyter, a bar inside a formula does not end a table cell."""
    formula = r"\$(?!\s)[^$]+(?<!\s)\$"
    return re.sub(formula, lambda match: re.sub(r"(?<!\\)\|", "\N{DIVIDES}", match[0]), row[0])


def _opens_display_formula(state: StateBlock, line: int, _: int, silent: bool) -> bool:
    """As in Jupyter, an opening ``$$`` ends a paragraph, so that no line of it starts a list."""
    start = state.bMarks[line] + state.tShift[line]
    if not (silent and state.src.startswith("$$", start)):
        return False
    return state.src.count("$$", state.bMarks[state.line], start) % 2 == 0


@cache
def _get_parser() -> MarkdownIt:
    parser = MarkdownIt("commonmark").enable(["table", "strikethrough"]).use(amsmath_plugin)
    parser.use(dollarmath_plugin, allow_labels=False, allow_blank_lines=False, double_inline=True)
    parser.block.ruler.before("fence", "math_start", _opens_display_formula, {"alt": ["paragraph"]})
    for token_type in ("math_inline", "math_inline_double", "math_block", "amsmath"):
        parser.add_render_rule(token_type, _render_formula)
    return parser


def _render_formula(_: Any, tokens: Sequence[Token], index: int, __: Any, env: Any) -> str:
    latex, is_inline = tokens[index].content.strip(), tokens[index].type == "math_inline"
    max_length = MAX_INLINE_FORMULA_LENGTH if is_inline else MAX_DISPLAY_FORMULA_LENGTH
    env["formula_count"] += 1
    is_within_limits = env["formula_count"] <= MAX_FORMULAS and len(latex) <= max_length
    mathml = is_within_limits and _convert_latex(latex, "inline" if is_inline else "block")
    return mathml or f"<code>{html.escape(latex)}</code>"


def _convert_latex(latex: str, display: str) -> str | None:
    from latex2mathml.converter import convert_to_element

    # latex2mathml knows these environments only under the name align*.
    latex = re.sub(r"(\\(?:begin|end))\{(?:aligned|align|equation\*?)\}", r"\1{align*}", latex)
    try:
        math = convert_to_element(latex, display=display)
    except Exception:  # it raises a dozen classes with no common base
        return None
    for element in math.iter():
        element.text = html.unescape(element.text or "")  # it stores symbols as &#x...;
    return ElementTree.tostring(math, encoding="unicode", short_empty_elements=False)
