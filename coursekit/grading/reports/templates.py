"""The Jinja environment of the pages. Everything is escaped unless it is ``Markup``."""

from functools import cache
from pathlib import Path
from typing import Any

from jinja2 import ChoiceLoader, Environment, FileSystemLoader, FunctionLoader, StrictUndefined
from markupsafe import Markup

from coursekit.grading.common.files import TEMPLATES_DIRECTORY
from coursekit.grading.common.notes import format_count
from coursekit.grading.reports.markup import render_code_spans, render_markdown
from coursekit.grading.scoring.final_marks import format_mark


def render_template(name: str, /, **context: Any) -> bytes:
    return _get_environment().get_template(name).render(context).encode(errors="replace")


@cache
def _get_environment() -> Environment:
    environment = Environment(
        loader=ChoiceLoader(
            [FileSystemLoader(TEMPLATES_DIRECTORY), FunctionLoader(_read_formgrader_template)]
        ),
        autoescape=True,
        auto_reload=False,
        trim_blocks=True,
        lstrip_blocks=True,
        undefined=StrictUndefined,
    )
    environment.filters["format_number"] = format_mark  # rounded as in the export
    environment.filters["format_count"] = format_count
    environment.filters["render_code_spans"] = render_code_spans
    environment.filters["render_markdown"] = render_markdown
    environment.filters["render_card"] = _render_card
    return environment


def _render_card(fields: dict[str, Any]) -> Markup:
    from coursekit.checks import Verdict  # it imports NumPy

    return Markup(Verdict(**fields).render_html(has_heading=False))


def _read_formgrader_template(name: str) -> str:
    from nbgrader.server_extensions.formgrader.handlers import template_path

    return Path(template_path, name).read_text(encoding="utf-8")
