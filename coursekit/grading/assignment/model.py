"""An assignment, as nbgrader's preprocessors make it from the source, header and footer."""

import re
from collections.abc import Iterator
from typing import Any, Literal

import msgspec

CellKey = tuple[str, str]  # the names of a notebook and of a cell, as in the gradebook
CellRole = Literal["given", "answer", "test", "task"]
CellType = Literal["code", "markdown", "raw"]


class AssignmentCell(msgspec.Struct, frozen=True):
    """One cell in its three versions. Students may see only the fields named ``student_*``.

    Attributes
    ----------
    name : str
        The ``grade_id`` under which the gradebook knows the cell, or "" if it does not.
    cell_id : str or None
        nbformat's id.
    role : {"given", "answer", "test", "task"}
        A "test" is graded by running it. A marker grades a "task", and an "answer" with points.
    question : str
        The heading that the cell stands under.
    student_source : str
        As released.
    grading_source : str
        With hidden tests and marking guides, and without solutions.
    solution_source : str
        As the instructor wrote it, delimiters included.
    marking_guide : str
        The guides since the previous manually graded cell, if a marker grades this one.
    metadata : dict
        The Jupyter metadata of the grading version.
    """

    notebook: str
    name: str
    cell_id: str | None
    role: CellRole
    cell_type: CellType
    question: str
    max_points: float | None
    is_locked: bool
    student_source: str
    grading_source: str
    solution_source: str
    marking_guide: str
    metadata: dict[str, Any]
    student_attachments: dict[str, Any]
    solution_attachments: dict[str, Any]

    @property
    def key(self) -> CellKey:
        return self.notebook, self.name

    @property
    def has_hidden_tests(self) -> bool:
        """Whether grading runs text in this cell that students did not receive."""
        is_restored_code = self.is_locked and self.cell_type == "code"
        return is_restored_code and self.grading_source != self.student_source

    @property
    def is_manually_graded(self) -> bool:
        return self.max_points is not None and self.role != "test"


class AssignmentNotebook(msgspec.Struct, frozen=True):
    """`declaration_cells` call ``declare_inputs``, by the index of the cell that follows them.

    They are not among `cells`, so they reach neither students nor the sandbox.
    """

    name: str
    metadata: dict[str, Any]
    cells: tuple[AssignmentCell, ...]
    declaration_cells: dict[int, list[str]] = {}


class Region(msgspec.Struct, frozen=True):
    """A kind of secret region: all lines from one that contains `begin` to one with `end`."""

    begin: str
    end: str

    def _compile_pattern(self) -> re.Pattern[str]:
        begin, end = re.escape(self.begin), re.escape(self.end)
        return re.compile(rf"^.*{begin}.*\n?((?s:.*?))(?:^.*{end}.*\n?|\Z)", re.MULTILINE)

    def extract_content(self, source: str) -> str:
        return "\n".join(self._compile_pattern().findall(source))

    def remove_content(self, source: str) -> str:
        return self._compile_pattern().sub("", source)

    def remove_delimiters(self, source: str) -> str:
        return self._compile_pattern().sub(r"\1", source)


class Regions(msgspec.Struct, frozen=True):
    """The delimiters that the course's configuration sets."""

    solution: Region
    hidden_tests: Region
    marking_guide: Region


class Assignment(msgspec.Struct, frozen=True):
    """`notebooks` are in the order in which they run."""

    name: str
    notebooks: tuple[AssignmentNotebook, ...]
    regions: Regions

    def iterate_cells(self) -> Iterator[AssignmentCell]:
        return (cell for notebook in self.notebooks for cell in notebook.cells)

    @property
    def graded_cells(self) -> list[AssignmentCell]:
        return [cell for cell in self.iterate_cells() if cell.max_points is not None]

    @property
    def title(self) -> str:
        """The top-level heading that a single notebook opens with, or else the name."""
        first_cell = next(self.iterate_cells())
        heading = re.match(r"# +(.+)", first_cell.student_source)
        is_title = len(self.notebooks) == 1 and first_cell.cell_type != "code"
        return heading[1] if heading and is_title else self.name

    @property
    def student_text(self) -> str:
        """All that students were given to read."""
        return "\n".join(cell.student_source for cell in self.iterate_cells())

    def get_cell_label(self, key: CellKey) -> str:
        """A cell's name in messages. Names repeat across notebooks, so several add a prefix."""
        return "/".join(key) if len(self.notebooks) > 1 else key[1]

    def get_model_answer(self, cell: AssignmentCell) -> str:
        """An answer cell as the model student would hand it in."""
        source = self.regions.marking_guide.remove_content(cell.solution_source)
        return self.regions.solution.remove_delimiters(source).strip("\n")
