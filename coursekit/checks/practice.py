"""Practice questions: ungraded, and answered at once.

They are HTML without scripts. ``<details>`` and inline styles survive Jupyter's sanitizer.
"""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from html import escape

from coursekit.errors import CoursekitError

_BOX = "margin:.4em 0;padding:.6em .9em;border-left:4px solid #3c8ce6;border-radius:4px;"
_BOX += "background:rgba(128,128,128,.08);line-height:1.5;max-width:46em"
_OPTION = "margin:.3em 0;padding:.3em .6em;border-radius:4px;background:rgba(128,128,128,.12)"
_REPLY = "margin:.3em 0;padding:.3em .6em;border-radius:4px;background:rgba({},.25)"
_COLORS = {True: "40,170,120", False: "240,110,40"}
# The sanitizer disables the field and drops these rules, so there the field stays hidden.
_ENTRY_STYLE = (
    "<style>.practice-entry:has(input:enabled),"
    ".practice-entry input:valid~.practice-right,"
    ".practice-entry input:out-of-range~.practice-wrong{display:block!important}</style>"
)


@dataclass(frozen=True, repr=False)
class PracticeQuestion:
    """Displayed when it is the last expression of a cell."""

    text: str
    html: str

    def __repr__(self) -> str:
        return self.text

    def _repr_html_(self) -> str:
        return self.html


def ask_choice(
    question: str, options: Mapping[str, str], answer: str | set[str]
) -> PracticeQuestion:
    """A question whose `options` map to their explanations. With a set, several may be right."""
    answers = {answer} if isinstance(answer, str) else set(answer)
    if unknown := answers - options.keys():
        raise CoursekitError(f"answer={sorted(unknown)} is not among options={list(options)}.")
    instruction = "Choose one." if isinstance(answer, str) else "Choose all that apply."
    body = "".join(
        _render_details(option, _render_reply(option in answers, explanation))
        for option, explanation in options.items()
    )
    text = "\n".join([f"{question} {instruction}", *(f"- {option}" for option in options)])
    return PracticeQuestion(text, _render_question(f"{question} {instruction}", body))


def ask_number(
    question: str,
    answer: float,
    explanation: str,
    *,
    atol: float = 0.0,
    mistakes: Mapping[float, str] | None = None,
) -> PracticeQuestion:
    """A question whose answer is within `atol` of `answer`. `mistakes` explains wrong numbers."""
    if not atol >= 0:
        raise CoursekitError(f"atol must be at least 0, not {atol}.")
    field = (
        f'<input type="number" step="any" required aria-label="Your answer" '
        f'min="{answer - atol:.12g}" max="{answer + atol:.12g}" '
        'style="width:8em;color:inherit;background:transparent;border:1px solid gray">'
    )
    entry = (
        f'{_ENTRY_STYLE}<div class="practice-entry" style="display:none">Your answer: {field}'
        f'<div class="practice-right" style="display:none">{_render_reply(True, explanation)}</div>'
        f'<div class="practice-wrong" style="display:none">{_render_reply(False, "")}</div></div>'
    )
    replies = [_render_reply(True, explanation, f"{answer:.12g}.")]
    replies += [_render_reply(False, why, f"Not {n:.12g}.") for n, why in (mistakes or {}).items()]
    body = entry + _render_details("Show the answer", "".join(replies))
    return PracticeQuestion(question, _render_question(question, body))


def _render_question(question: str, body: str) -> str:
    heading = f"<div><b>Practice.</b> {_render_text(question)}</div>"
    return f'<div class="practice-question" style="{_BOX}">{heading}{body}</div>'


def _render_details(summary: str, content: str) -> str:
    label = f'<summary style="cursor:pointer">{_render_text(summary)}</summary>'
    return f'<details style="{_OPTION}">{label}{content}</details>'


def _render_reply(is_right: bool, explanation: str, label: str | None = None) -> str:
    label, style = label or ("Right." if is_right else "No."), _REPLY.format(_COLORS[is_right])
    return f'<div style="{style}"><b>{label}</b> {_render_text(explanation)}</div>'


def _render_text(text: str) -> str:
    return re.sub(r"`([^`]+)`", r"<code>\1</code>", escape(text))
