"""Render a student's cells and outputs as HTML, within size limits that keep the page small."""

import base64
import mimetypes
import re
from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any, Protocol
from urllib.parse import unquote

from markupsafe import Markup

from coursekit.grading.assignment.notebooks import join_text
from coursekit.grading.reports.markup import highlight_code, render_markdown, sanitize_html
from coursekit.grading.storage.autograded import is_file_inside

MAX_SOURCE_CHARACTERS = 20_000
MAX_OUTPUT_CHARACTERS = 3_000
MAX_HTML_OUTPUT_CHARACTERS = 30_000
MAX_OUTPUTS_PER_CELL = 20
MAX_PAGE_TEXT_CHARACTERS = 150_000
MAX_PAGE_IMAGE_CHARACTERS = 1_500_000

_IMAGE_TYPES = ("image/png", "image/jpeg", "image/gif", "image/webp", "image/svg+xml")
_BASE64 = re.compile(r"[A-Za-z0-9+/=\s]+")
_ANSI_ESCAPE = re.compile(r"\x1b\[[0-9;?]*[A-Za-z]")
_OVERWRITTEN_TEXT = re.compile(r"^.*\r(?!$)", re.MULTILINE)  # earlier states of a progress bar
_STYLE_ELEMENT = re.compile(r"<style\b[^<]*</style>")  # pandas puts one before each table
_NOTICE = Markup('<p class="muted">%s</p>')


class RenderableCell(Protocol):
    @property
    def is_code(self) -> bool: ...
    @property
    def source(self) -> str: ...
    @property
    def attachments(self) -> dict[str, Any]: ...


class ContentRenderer:
    """Renders the content of one page, with each size limit multiplied by `scale`.

    An image that is referenced by path must lie in one of `image_directories`.
    """

    def __init__(self, image_directories: Sequence[Path] = (), *, scale: int = 1) -> None:
        self._image_directories, self._scale = image_directories, scale
        self._text_budget = MAX_PAGE_TEXT_CHARACTERS * scale
        self._image_budget = MAX_PAGE_IMAGE_CHARACTERS * scale

    def limit_budgets(self, text_characters: int, image_characters: int) -> None:
        """For content that shares its page with that of other renderers."""
        self._text_budget = min(self._text_budget, text_characters)
        self._image_budget = min(self._image_budget, image_characters)

    @property
    def is_page_full(self) -> bool:
        return self._text_budget <= 0

    def render_source(self, cell: RenderableCell) -> Markup:
        if cell.is_code:
            return self.render_code(cell.source)
        return self.render_prose(cell.source, cell.attachments)

    def render_code(self, source: str) -> Markup:
        source = self._truncate_text(source, MAX_SOURCE_CHARACTERS)
        return Markup("<pre>%s</pre>") % highlight_code(source)

    def render_plain_code(self, source: str) -> Markup:
        return Markup("<pre>%s</pre>") % self._truncate_text(source, MAX_SOURCE_CHARACTERS)

    def render_prose(self, source: str, attachments: Mapping[str, Any] | None = None) -> Markup:
        source = self._truncate_text(source, MAX_SOURCE_CHARACTERS)
        html = render_markdown(source, partial(self._resolve_image, attachments or {}))
        return Markup('<div class="prose">%s</div>') % html

    def render_outputs(self, outputs: Any) -> Markup:
        """`outputs` may be malformed, as a student may have uploaded them."""
        parts: list[Markup] = []
        try:
            for output in _merge_streams(outputs):
                if self.is_page_full or len(parts) >= MAX_OUTPUTS_PER_CELL * self._scale:
                    parts.append(_NOTICE % "Further output is left out.")
                    break
                self._text_budget -= 50  # for the enclosing tags
                parts.append(self._render_output(output))
        except (AttributeError, KeyError, TypeError):
            parts.append(_NOTICE % "This output is damaged.")
        return Markup("").join(parts)

    def _render_output(self, output: dict[str, Any]) -> Markup:
        if output["output_type"] == "error":  # a traceback would show paths, and lines of tests
            return self._render_plain_text(f"{output['ename']}: {output['evalue']}")
        bundle = output.get("data", {"text/plain": output.get("text")})
        if any(mime_type in bundle for mime_type in _IMAGE_TYPES):
            if data_uri := self._embed_bundle(bundle):
                return Markup('<p><img alt="Figure" src="%s"></p>') % data_uri
            return _NOTICE % "A figure is left out, to keep this page small."
        html = join_text(bundle.get("text/html"))
        if html and len(html) <= MAX_HTML_OUTPUT_CHARACTERS * self._scale:
            self._text_budget -= len(html)
            html = sanitize_html(_STYLE_ELEMENT.sub("", html), partial(self._resolve_image, {}))
            return Markup('<div class="output">%s</div>') % html
        if source := bundle.get("text/markdown") or bundle.get("text/latex"):
            return self.render_prose(join_text(source))
        return self._render_plain_text(bundle.get("text/plain") or html)

    def _render_plain_text(self, value: Any) -> Markup:
        text = _OVERWRITTEN_TEXT.sub("", _ANSI_ESCAPE.sub("", join_text(value))).rstrip()
        text = self._truncate_text(text, MAX_OUTPUT_CHARACTERS)
        return Markup('<pre class="output">%s</pre>') % text

    def _truncate_text(self, text: str, max_length: int) -> str:
        max_length *= self._scale
        self._text_budget -= min(len(text), max_length) + 100
        if len(text) <= max_length:
            return text
        return f"{text[:max_length]}\n\n... (truncated: {len(text) - max_length:,} more characters)"

    def _resolve_image(self, attachments: Mapping[str, Any], url: str) -> str | None:
        if prefix := re.match(r"data:([\w/+]+);base64,", url):
            return self._build_data_uri(prefix[1], url[prefix.end() :])
        try:
            if url.startswith("attachment:"):
                return self._embed_bundle(attachments[unquote(url.removeprefix("attachment:"))])
            for directory in self._image_directories:
                path = directory / unquote(url)
                if is_file_inside(path, directory) and path.stat().st_size < self._image_budget:
                    data = base64.b64encode(path.read_bytes()).decode()
                    return self._build_data_uri(str(mimetypes.guess_type(path.name)[0]), data)
        except (KeyError, TypeError, ValueError, OSError):
            pass
        return None

    def _embed_bundle(self, bundle: dict[str, Any]) -> str | None:
        for mime_type in _IMAGE_TYPES:
            if mime_type in bundle:
                data = join_text(bundle[mime_type])
                if data.lstrip().startswith("<"):  # SVG; inside <img>, its scripts do not run
                    data = base64.b64encode(data.encode()).decode()
                return self._build_data_uri(mime_type, data)
        return None

    def _build_data_uri(self, mime_type: str, data: str) -> str | None:
        is_allowed = mime_type in _IMAGE_TYPES and len(data) <= self._image_budget
        if not (is_allowed and _BASE64.fullmatch(data)):
            return None
        self._image_budget -= len(data)
        return f"data:{mime_type};base64,{''.join(data.split())}"


def _merge_streams(outputs: list[dict[str, Any]]) -> list[dict[str, Any]]:
    """Join consecutive stream outputs into one."""
    merged: list[dict[str, Any]] = []
    for output in outputs:
        if output["output_type"] != "stream":
            merged.append(output)
        elif merged and merged[-1]["output_type"] == "stream":
            merged[-1]["text"].append(join_text(output["text"]))
        else:
            merged.append({"output_type": "stream", "text": [join_text(output["text"])]})
    return merged
