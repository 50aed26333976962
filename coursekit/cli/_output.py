"""Print tables, and text that students wrote, to the terminal."""

from collections.abc import Iterable, Sequence
from typing import Literal


def print_line(text: str) -> None:
    from coursekit.grading.common.notes import escape_control_characters

    print(escape_control_characters(text), flush=True)


def print_table(
    headings: Sequence[str], rows: Iterable[Sequence[str]], *, align_right: bool = False
) -> None:
    """Print cells as text, not as markup. `align_right` applies to all columns but the first."""
    from rich.console import Console
    from rich.table import Table

    table = Table(box=None, pad_edge=False)
    for index, heading in enumerate(headings):
        justify: Literal["left", "right"] = "right" if align_right and index else "left"
        table.add_column(heading, justify=justify, overflow="fold")
    for row in rows:
        table.add_row(*row)
    console = Console(markup=False, emoji=False, highlight=False)
    if not console.is_terminal:
        console.width = 1000  # a pipe gets one line for each row
    for segments in console.render_lines(table):
        print("".join(segment.text for segment in segments).rstrip())
