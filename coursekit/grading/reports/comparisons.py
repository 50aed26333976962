"""Render plagiarism findings side by side, within a size limit."""

from collections.abc import Iterable
from dataclasses import dataclass

from markupsafe import Markup

from coursekit.grading.plagiarism.detector import Comparison, Finding
from coursekit.grading.plagiarism.similarity import Answer, find_shared_spans

MAX_EXCERPT_CHARACTERS = 4_000
MAX_COMPARISON_CHARACTERS = 500_000  # for all findings of one kind

# A title, and the excerpts on the left and on the right.
ExcerptRow = tuple[str, Markup, Markup]


@dataclass(frozen=True)
class RenderedFinding:
    finding: Finding
    comparisons: list[tuple[Comparison, list[ExcerptRow]]]


def render_findings(findings: Iterable[Finding]) -> list[RenderedFinding]:
    """Every finding, with as many of its comparisons as the size limit allows."""
    rendered_findings, budget = [], MAX_COMPARISON_CHARACTERS
    for finding in findings:
        comparisons = []
        for comparison in finding.comparisons:
            if budget > 0:
                rows = [
                    (title, _render_excerpt(left, right), _render_excerpt(right, left))
                    for title, left, right in comparison.answers
                ]
                budget -= sum(len(left) + len(right) + 200 for _, left, right in rows)
                comparisons.append((comparison, rows))
        rendered_findings.append(RenderedFinding(finding, comparisons))
    return rendered_findings


def _render_excerpt(answer: Answer, other: Answer) -> Markup:
    """The answer, or a long one from its first shared line, with shared spans in ``<mark>``."""
    text, spans = answer.text, find_shared_spans(answer, other)
    is_long = len(text) > MAX_EXCERPT_CHARACTERS
    position = text.rfind("\n", 0, spans[0][0]) + 1 if spans and is_long else 0
    parts, excerpt_end = ["...\n" if position else ""], position + MAX_EXCERPT_CHARACTERS
    for start, end in spans:
        if start < excerpt_end:
            shared_text = text[start : min(end, excerpt_end)]
            parts += [text[position:start], Markup("<mark>%s</mark>") % shared_text]
            position = end
    parts += [text[position:excerpt_end], " ..." if len(text) > excerpt_end else ""]
    return Markup("").join(parts)
