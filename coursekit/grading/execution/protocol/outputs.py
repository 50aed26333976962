"""A cell's outputs, valid and bounded. The kernel applies these rules, and the client again."""

from typing import Any

Output = dict[str, Any]
TRUNCATION_NOTICE = "\n... The rest of the output was truncated: it exceeds the limit.\n"
# Scripts and widget state are dropped: they need a running kernel.
_MIME_TYPES = ["text/html", "text/latex", "text/markdown"]
_MIME_TYPES += ["image/png", "image/jpeg", "image/gif", "image/svg+xml"]
_OVERHEAD = " " * 100  # charged for each output, so that endless empty outputs are truncated too


class OutputBuffer:
    """Keeps up to `max_text_characters` of plain text, and `max_total_characters` in all."""

    def __init__(self, max_text_characters: int, max_total_characters: int) -> None:
        self._limits = (max_text_characters, max_total_characters)
        self.clear()

    def clear(self) -> None:
        self._outputs: list[Output] = []
        self._remaining_text, self._remaining_total = self._limits
        self._is_truncated = False

    def add_output(self, output: Any) -> None:
        """Keep what fits of `output`. A malformed one is dropped."""
        match output:
            case {"output_type": "stream", "name": "stdout" | "stderr" as name, "text": str(text)}:
                self.write_text(name, text)
            case {"output_type": "error", "ename": str(name), "evalue": str(value)}:
                lines = output.get("traceback")
                lines = [x for x in lines if isinstance(x, str)] if isinstance(lines, list) else []
                self._add_error(create_error_output(name, value, "\n".join(lines)))
            case {"output_type": "display_data" | "execute_result" as kind, "data": dict(data)}:
                if self._take_text(_OVERHEAD):
                    count = {"execution_count": None} if kind == "execute_result" else {}
                    bundle = {"data": self._take_bundle(data), "metadata": {}}
                    self._outputs.append({"output_type": kind, **bundle, **count})

    def write_text(self, stream_name: str, text: str) -> None:
        if self._outputs and self._outputs[-1].get("name") == stream_name:
            self._outputs[-1]["text"] += self._take_text(text)
        elif text and self._take_text(_OVERHEAD):
            self._outputs.append(create_stream_output(self._take_text(text), stream_name))

    def get_outputs(self) -> list[Output]:
        return self._outputs + [create_stream_output(TRUNCATION_NOTICE)] * self._is_truncated

    def _add_error(self, error: Output) -> None:
        """A cell's first error is kept however much it printed before."""
        is_first = not any(output["output_type"] == "error" for output in self._outputs)
        if is_first or self._take_text(str(error)):
            self._outputs.append(error)

    def _take_text(self, text: str) -> str:
        prefix = text[: max(0, min(self._remaining_text, self._remaining_total))]
        self._remaining_text -= len(prefix)
        self._remaining_total -= len(prefix)
        self._is_truncated |= len(prefix) < len(text)
        return prefix

    def _take_bundle(self, data: dict[str, Any]) -> dict[str, str]:
        text = data.get("text/plain")
        bundle = {"text/plain": self._take_text(text)} if isinstance(text, str) else {}
        for mime_type in _MIME_TYPES:
            if isinstance(content := data.get(mime_type), str):
                if len(content) <= self._remaining_total:
                    bundle[mime_type] = content
                    self._remaining_total -= len(content)
                else:
                    self._is_truncated = True
        return bundle


def create_stream_output(text: str, name: str = "stdout") -> Output:
    return {"output_type": "stream", "name": name, "text": text}


def create_error_output(name: str, value: str, traceback: str = "") -> Output:
    name, value = name[:100], value[:1000]
    lines = (traceback[-8000:] or f"{name}: {value}").splitlines()
    return {"output_type": "error", "ename": name, "evalue": value, "traceback": lines}
