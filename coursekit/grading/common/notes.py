"""Warnings that a command returns for the instructor to review."""


class Notes(dict[str, list[str]]):
    """Lists of students or files, each under a heading that states their common problem."""

    def add(self, heading: str, item: str) -> None:
        self.setdefault(heading, []).append(item)


def escape_control_characters(text: str) -> str:
    """`text` without characters that a terminal would interpret."""
    return "".join(c if c.isprintable() else ascii(c)[1:-1] for c in text)


def format_count(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
