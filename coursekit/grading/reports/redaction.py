"""The one place that decides what a student may see of a graded submission.

The instructor's text is shown only as it was released. Once a secret is readable in the kernel,
the submission's code can print it in any encoding, so from then on no text that this code
controls is shown. A secret is readable from the first cell with hidden tests on, in later
notebooks too, and from the start if the working directory held private files.
"""

from collections.abc import Collection, Iterable, Iterator, Mapping
from functools import cached_property
from itertools import groupby
from typing import Any

import msgspec

from coursekit.grading.assignment.model import Assignment, AssignmentCell, CellKey
from coursekit.grading.assignment.notebooks import join_text, read_cells
from coursekit.grading.common.files import list_files_recursively
from coursekit.grading.course.layout import Course
from coursekit.grading.results import CellResult, Result
from coursekit.grading.scoring.tally import Tally, compute_tally, get_mark
from coursekit.grading.storage.autograded import GradedCell, is_file_inside, read_graded_cells
from coursekit.grading.storage.gradebook.marks import Mark
from coursekit.grading.storage.rubrics import Rubric, load_rubrics

_SAFE_SUMMARIES = {
    "blank": "Your code is not written yet.",
    "wrong": "Your code returned a wrong result.",
    "error": "Your code raised an error.",
    "forbidden": "Your code calls a function that does what you are asked to write.",
    "violation": "Your code's results are right, but it breaks a rule of the exercise.",
    "slow": "Your code's results are right, but it exceeded the time limit.",
    "stopped": "Your code was stopped before it returned a result.",
}
_SAFE_DETAIL_LABELS = ("Input", "Expected")  # prefixes; the judge writes these from its own cases
_GENERIC_ERROR = "The test failed."


class StudentItem(msgspec.Struct, frozen=True):
    text: str
    points: float
    is_selected: bool


class StudentMark(msgspec.Struct, frozen=True):
    """The mark of one cell. `verdicts` and `error` say why a test failed.

    `items` is empty unless the rubric was used. `is_typed` means that their total does not count.
    """

    name: str
    tally: Tally
    extra_credit: float | None
    overridden_points: float | None
    is_stale: bool
    is_held: bool
    verdicts: list[dict[str, Any]]
    error: str | None
    items: list[StudentItem]
    is_typed: bool


class StudentCell(msgspec.Struct, frozen=True):
    """A cell for its student to read. `source` is empty for an unanswered question."""

    role: str
    is_code: bool
    source: str
    attachments: dict[str, Any]
    outputs: Any  # unvalidated, as the student may have uploaded it
    mark: StudentMark | None
    comment: str | None
    is_void: bool = False


class StudentSection(msgspec.Struct, frozen=True):
    title: str
    cells: list[StudentCell]
    tally: Tally


class StudentSubmission(msgspec.Struct, frozen=True):
    """All that the feedback page knows. `will_retry` means that the course caused no mark."""

    is_graded: bool
    will_retry: bool = False
    cause: str | None = None
    total: Tally = Tally()
    repairs: list[str] = []
    sections: list[StudentSection] = []


class Redactor:
    """Redacts the submissions of one assignment. The cells of `void_keys` are in no tally."""

    def __init__(
        self, course: Course, assignment: Assignment, void_keys: Collection[CellKey] = ()
    ) -> None:
        self._course, self._assignment, self._void_keys = course, assignment, void_keys

    def redact_submission(
        self, student: str, result: Result | None, marks: Mapping[CellKey, Mark]
    ) -> StudentSubmission:
        """`result` is None after ``nbgrader autograde``."""
        if result and not result.graded:
            # The cause of a retry is for the instructor, and may quote a declaration.
            # Any other cause quotes only the submission's file names.
            return StudentSubmission(False, result.retry, None if result.retry else result.cause)
        is_secret_readable = self._is_secret_readable_at_start(result)
        result = result or Result(student, self._assignment.name)
        sections = []
        for title, group in groupby(
            self._redact_cells(result, marks, is_secret_readable), key=lambda item: item[0]
        ):
            _, definitions, cells = zip(*group, strict=True)
            if any(cell.role != "given" or cell.outputs for cell in cells):
                tally = self._compute_tally(filter(None, definitions), marks)
                sections.append(StudentSection(title, list(cells), tally))
        total = self._compute_tally(self._assignment.iterate_cells(), marks)
        return StudentSubmission(True, total=total, repairs=result.repairs, sections=sections)

    @cached_property
    def _rubrics(self) -> dict[CellKey, Rubric]:
        return load_rubrics(self._course, self._assignment)

    def _list_items(self, cell: AssignmentCell, mark: Mark) -> list[StudentItem]:
        """The selected items and the missed positive ones, once this answer has a mark by them."""
        if mark.items is None:
            return []
        rubric, selected = self._rubrics.get(cell.key), {item.id: item for item in mark.items}
        items = {item.id: item for item in (rubric.items if rubric else ())} | selected
        return [
            StudentItem(item.text, item.points, item.id in selected)
            for item in items.values()
            if item.id in selected or item.points > 0
        ]

    def _compute_tally(
        self, cells: Iterable[AssignmentCell], marks: Mapping[CellKey, Mark]
    ) -> Tally:
        return compute_tally((cell for cell in cells if cell.key not in self._void_keys), marks)

    @cached_property
    def _has_private_files(self) -> bool:
        name = self._assignment.name
        source_files = list_files_recursively(self._course.get_source_directory(name))
        released_files = list_files_recursively(self._course.get_release_directory(name))
        notebooks = {f"{notebook.name}.ipynb" for notebook in self._assignment.notebooks}
        return bool(source_files.keys() - released_files.keys() - notebooks)

    def _is_secret_readable_at_start(self, result: Result | None) -> bool:
        if result is None:  # nbgrader runs the submission with source/ in reach
            return True
        # A notebook that the source has lost may have run first, with hidden tests.
        if result.files.keys() - {notebook.name for notebook in self._assignment.notebooks}:
            return True
        return self._has_private_files if result.format == 1 else result.private_files

    def _redact_cells(
        self, result: Result, marks: Mapping[CellKey, Mark], is_secret_readable: bool
    ) -> Iterator[tuple[str, AssignmentCell | None, StudentCell]]:
        """Each cell in execution order, with its section's title and its definition."""
        assignment, cell_results = self._assignment, {cell.key: cell for cell in result.cells}
        for notebook in (notebook.name for notebook in assignment.notebooks):
            uploaded_outputs = None
            for cell in read_graded_cells(self._course, assignment, notebook, result.student):
                definition = cell.definition
                cell_result = cell_results.get(definition.key) if definition else None
                is_secret_readable = is_secret_readable or _exposes_secret(cell, cell_result)
                if cell.role == "removed":
                    continue
                if cell.role == "test" or not cell.is_code:
                    outputs = []
                elif is_secret_readable:
                    if uploaded_outputs is None:
                        uploaded_outputs = self._read_uploaded_outputs(result, notebook)
                    outputs = uploaded_outputs.get(cell.source.strip(), [])
                else:
                    outputs = cell.stored.get("outputs", [])
                is_unanswered = definition and list(definition.key) in result.unanswered
                items = (
                    self._list_items(definition, get_mark(definition, marks)) if definition else []
                )
                student_cell = StudentCell(
                    role=cell.role,
                    is_code=cell.is_code,
                    source="" if is_unanswered else self._redact_source(cell),
                    attachments=_redact_attachments(cell),
                    outputs=outputs,
                    mark=_redact_mark(definition, marks, cell_result, is_secret_readable, items),
                    comment=get_mark(definition, marks).manual_comment if definition else None,
                    is_void=definition is not None and definition.key in self._void_keys,
                )
                has_prefix = len(assignment.notebooks) > 1 and cell.question != notebook
                title = f"{notebook}: {cell.question}" if has_prefix else cell.question
                yield title, definition, student_cell

    def _redact_source(self, cell: GradedCell) -> str:
        """nbgrader restores a deleted answer cell from the gradebook, with its marking guide."""
        source, regions = cell.source, self._assignment.regions
        for region in (regions.marking_guide, regions.hidden_tests):
            if region.begin in source:
                source = region.remove_content(source)
        return source

    def _read_uploaded_outputs(self, result: Result, notebook: str) -> dict[str, Any]:
        directory = self._course.get_submitted_directory(result.student, result.assignment)
        path = directory / result.files.get(notebook, f"{notebook}.ipynb")
        cells = read_cells(path) if is_file_inside(path, directory) else []
        return {join_text(cell.get("source")).strip(): cell.get("outputs", []) for cell in cells}


def _exposes_secret(cell: GradedCell, cell_result: CellResult | None) -> bool:
    """Whether the cell ran code that students lack. Its source may have changed since grading."""
    if cell.was_locked and cell.stored.get("cell_type") == "code":
        executed_source = join_text(cell.stored.get("source"))
        if cell.role == "removed" or executed_source.strip() != cell.source.strip():
            return True
    has_hidden_tests = cell.definition is not None and cell.definition.has_hidden_tests
    return has_hidden_tests or (cell_result is not None and cell_result.hidden)


def _redact_attachments(cell: GradedCell) -> dict[str, Any]:
    """A restored answer cell may carry the model answer's attachments."""
    if not (cell.definition and cell.definition.solution_attachments):
        return cell.attachments
    secret_names = cell.definition.solution_attachments.keys() - cell.definition.student_attachments
    secret_bundles = [_join_bundle(cell.definition.solution_attachments[n]) for n in secret_names]
    return {
        name: bundle
        for name, bundle in cell.attachments.items()
        if _join_bundle(bundle) not in secret_bundles
    }


def _join_bundle(bundle: dict[str, Any]) -> str:
    return "".join(map(join_text, bundle.values()))


def _redact_mark(
    cell: AssignmentCell | None,
    marks: Mapping[CellKey, Mark],
    cell_result: CellResult | None,
    is_secret_readable: bool,
    items: list[StudentItem],
) -> StudentMark | None:
    if cell is None or cell.max_points is None:
        return None
    mark, verdicts, error = get_mark(cell, marks), [], None
    # A held test may be at fault itself, so its failure says nothing about the student's work.
    is_held = cell_result is not None and cell_result.hold_reason is not None
    if cell_result and not is_held:
        verdicts, error = cell_result.checks, cell_result.error
        if is_secret_readable:
            # The submission can call `check` too, and could encode a secret in a series of calls.
            by_name = {v["name"]: v for v in verdicts if v["name"] in cell.grading_source}
            verdicts = [_redact_verdict(by_name[name]) for name in sorted(by_name)]
            error = error and (cell_result.safe_error or _GENERIC_ERROR)
    is_overridden = cell.role == "test" and mark.manual not in (None, mark.auto)
    return StudentMark(
        name=cell.name,
        tally=compute_tally([cell], marks),
        extra_credit=mark.extra if mark.score is not None else None,
        overridden_points=mark.auto if is_overridden else None,
        is_stale=mark.stale,
        is_held=is_held,
        verdicts=verdicts,
        error=error,
        items=items,
        is_typed=mark.is_typed,
    )


def _redact_verdict(verdict: dict[str, Any]) -> dict[str, Any]:
    details, safe_hint = verdict["details"].items(), verdict.get("safe_hint")
    return {
        "name": verdict["name"],
        "outcome": verdict["outcome"],
        "summary": _SAFE_SUMMARIES.get(verdict["outcome"], ""),
        "details": {key: text for key, text in details if key.startswith(_SAFE_DETAIL_LABELS)},
        "hint": verdict["hint"] if safe_hint is None else safe_hint,
    }
