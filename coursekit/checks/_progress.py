"""The table at the end of an assignment: each question's state, and the points so far."""

import os
from collections.abc import Iterator
from dataclasses import dataclass
from html import escape
from pathlib import Path

import msgspec

from coursekit.checks._verdict import Verdict

#: Released beside the notebooks, and updated as the cases are.
OUTLINE_FILENAME = "outline.progress.cases.json"
_INITIAL_DIRECTORY = Path.cwd()
_PASSED, _DEFERRED, _MANUAL = "Passed", "Judged in grading", "Marked by a person"
_COLOURS = {_PASSED: "40,170,120,.25", "Failed": "240,110,40,.25"}

latest_verdicts: dict[str, Verdict] = {}


class OutlineCell(msgspec.Struct, frozen=True):
    """A cell with points. `is_deferred` if grading runs more than its `check_names`."""

    question: str
    points: float
    check_names: list[str] = []
    is_manual: bool = False
    is_deferred: bool = False


class Outline(msgspec.Struct):
    """The cells of each notebook."""

    notebooks: list[list[OutlineCell]]
    version: int = 1


@dataclass(frozen=True, repr=False)
class Progress:
    """`rows` hold a question, its state and its points. It displays as a table."""

    rows: list[tuple[str, str, str]]
    summary: str

    def __repr__(self) -> str:
        widths = [max((len(row[index]) for row in self.rows), default=0) for index in range(2)]
        lines = [
            f"{q:{widths[0]}}  {state:{widths[1]}}  {points}" for q, state, points in self.rows
        ]
        return "\n".join([*map(str.rstrip, lines), self.summary])

    def _repr_html_(self) -> str:
        rows = "".join(
            f'<tr><td style="text-align:left">{escape(question)}</td><td style="text-align:left;'
            f'background:rgba({_COLOURS.get(state, "0,0,0,0")})">{state}</td><td>{points}</td></tr>'
            for question, state, points in self.rows
        )
        return f"<table>{rows}</table><p><b>{self.summary}</b></p>"


def show_progress() -> Progress | None:
    """Show each question's state and the points so far, from the checks that this kernel ran."""
    if "NBGRADER_EXECUTION" in os.environ:  # grading has its own verdicts
        return None
    if not (cells := _load_outline()):
        rows = [(name, _get_state(OutlineCell(name, 0, [name])), "") for name in latest_verdicts]
        return Progress(rows, f"For the points, put {OUTLINE_FILENAME} beside the notebook.")
    totals = dict.fromkeys((_PASSED, _DEFERRED, _MANUAL), 0.0)
    for cell in cells:
        totals[_get_state(cell)] = totals.get(_get_state(cell), 0) + cell.points
    automatic = sum(cell.points for cell in cells if not cell.is_manual)
    sentences = [f"So far: {totals[_PASSED]:g} of {automatic:g} automatic points."]
    sentences += [f"{state}: {totals[state]:g}." for state in (_DEFERRED, _MANUAL) if totals[state]]
    return Progress(list(_build_rows(cells)), " ".join(sentences))


def _load_outline() -> list[OutlineCell]:
    """The cells of the notebook with the most checks that have run."""
    for directory in (Path.cwd(), _INITIAL_DIRECTORY):
        if (path := directory / OUTLINE_FILENAME).is_file():
            return max(
                msgspec.json.decode(path.read_bytes(), type=Outline).notebooks,
                key=lambda cells: sum(n in latest_verdicts for c in cells for n in c.check_names),
            )
    return []


def _get_state(cell: OutlineCell) -> str:
    if cell.is_manual:
        return _MANUAL
    verdicts = [latest_verdicts[name] for name in cell.check_names if name in latest_verdicts]
    if failures := [verdict for verdict in verdicts if not verdict.passed]:
        return "Not written yet" if failures[0].outcome == "blank" else "Failed"
    if len(verdicts) < len(cell.check_names):
        return "Not run"
    is_deferred = cell.is_deferred or any(verdict.is_provisional for verdict in verdicts)
    return _DEFERRED if is_deferred else _PASSED


def _build_rows(cells: list[OutlineCell]) -> Iterator[tuple[str, str, str]]:
    """One row for each question, with the state that needs the most attention."""
    order = ["Failed", "Not written yet", "Not run", _DEFERRED, _MANUAL, _PASSED]
    for question in dict.fromkeys(cell.question for cell in cells):
        parts = [(cell.points, _get_state(cell)) for cell in cells if cell.question == question]
        state = min((state for _, state in parts), key=order.index)
        earned = sum(points for points, state in parts if state == _PASSED)
        earned_text = "?" if state in (_DEFERRED, _MANUAL) else f"{earned:g}"
        yield question, state, f"{earned_text} / {sum(points for points, _ in parts):g}"
