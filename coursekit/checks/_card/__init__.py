"""The failure card, as HTML for a notebook or the feedback page, and as text for a terminal."""

import re
import textwrap
from html import escape

from coursekit.checks._card.differences import Span, find_differences

ANSWER_LABELS = ("Expected", "Your result")
# Inline, as Jupyter drops <style> from a reopened notebook. Translucent colours suit any theme.
_CARD = "margin:.4em 0;padding:.5em .8em;border-left:4px solid #d9622b;border-radius:4px;"
_CARD += "background:rgba(128,128,128,.08);line-height:1.45;overflow-wrap:anywhere"
_HINT = "margin:.3em 0;padding:.45em .7em;border-radius:4px;background:rgba(60,140,230,.18)"
_FONT = "font-family:ui-monospace,Menlo,Consolas,monospace;color:inherit"
_CODE = (
    f"{_FONT};font-size:.9em;padding:0 .2em;white-space:pre-wrap;background:rgba(128,128,128,.16)"
)
_VALUE = f"{_FONT};font-size:.86em;line-height:1.4;margin:0;padding:.35em .5em;max-height:16em;"
_VALUE += "overflow:auto;white-space:pre;overflow-wrap:normal;background:rgba(128,128,128,.12)"
_LABEL = "margin:.35em 0 .1em;font-size:.85em;font-weight:600;opacity:.8"
_MARK = "color:inherit;font-weight:700;border-radius:2px;background:rgba({},.35)"
_MARK_COLORS = {"Expected": "40,170,120", "Your result": "240,110,40"}


def render_text(heading: str, hint: str | None, summary: str, details: dict[str, str]) -> str:
    """The card as text, with carets below the student's entries that differ."""
    lines = [heading, *([f"Hint: {hint}"] if hint else []), summary]
    spans = _find_marked_spans(details)
    # Only an entry that is missing from the student's answer is marked in the expected one.
    marked_label = ANSWER_LABELS[bool(spans.get("Your result"))]
    for label, text in details.items():
        marked_text = _underline_spans(text, spans.get(label, []) if label == marked_label else [])
        lines += [f"{label}:", textwrap.indent(marked_text, "    ")]
    return "\n".join(lines)


def render_html(
    heading: str | None, hint: str | None, summary: str, details: dict[str, str]
) -> str:
    """The card as HTML. The two answers are side by side where both fit."""
    parts = [f"<div><b>{escape(heading)}</b></div>"] if heading else []
    if hint:
        parts.append(f'<div style="{_HINT}">Hint: {_render_sentence(hint)}</div>')
    parts.append(f"<div>{_render_sentence(summary)}</div>")
    parts.append('<div style="display:flex;flex-wrap:wrap;column-gap:.8em">')
    spans = _find_marked_spans(details)
    for label, text in details.items():
        basis = "auto" if label in ANSWER_LABELS else "100%"
        parts.append(
            f'<div style="flex:1 1 {basis};min-width:0"><div style="{_LABEL}">{escape(label)}</div>'
            f'<pre style="{_VALUE}">{_mark_spans(text, spans.get(label, []), label)}</pre></div>'
        )
    classes = "check-card tex2jax_ignore mathjax_ignore"
    return f'<div class="{classes}" style="{_CARD}">{"".join(parts)}</div></div>'


def _find_marked_spans(details: dict[str, str]) -> dict[str, list[Span]]:
    if not all(label in details for label in ANSWER_LABELS):
        return {}
    spans = find_differences(*(details[label] for label in ANSWER_LABELS))
    return dict(zip(ANSWER_LABELS, spans, strict=True))


def _render_sentence(text: str) -> str:
    return re.sub(r"`([^`]+)`", rf'<code style="{_CODE}">\1</code>', escape(text))


def _mark_spans(text: str, spans: list[Span], label: str) -> str:
    parts, position = [], 0
    for start, end in spans:
        style = _MARK.format(_MARK_COLORS[label])
        parts += [
            escape(text[position:start]),
            f'<mark style="{style}">{escape(text[start:end])}</mark>',
        ]
        position = end
    return "".join(parts) + escape(text[position:])


def _underline_spans(text: str, spans: list[Span]) -> str:
    marked_indices = {index for span in spans for index in range(*span)}
    lines, start = [], 0
    for line in text.split("\n"):
        carets = "".join(" ^"[start + i in marked_indices] for i in range(len(line))).rstrip()
        lines += [line, carets] if carets else [line]
        start += len(line) + 1
    return "\n".join(lines)
