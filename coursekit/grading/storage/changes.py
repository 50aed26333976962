"""Find the manual marks that were given for other work than a new result's."""

from collections import defaultdict

from coursekit.grading.assignment.model import Assignment, AssignmentNotebook, CellKey
from coursekit.grading.assignment.notebooks import InvalidNotebookError, parse_notebook
from coursekit.grading.assignment.source_text import normalize_whitespace
from coursekit.grading.course.layout import Course
from coursekit.grading.results import Result, load_result
from coursekit.grading.storage.gradebook.marks import read_marks

_Work = dict[str | None, str]


def find_changed_answers(
    course: Course, assignment: Assignment, result: Result, notebooks: dict[str, bytes]
) -> list[CellKey]:
    """Call it before `result` and its `notebooks`, by file name, replace the stored ones."""
    student = result.student
    marks = read_marks(course, assignment.name, student).get(student, {})
    marks = {key: mark for key, mark in marks.items() if mark.manual is not None}
    changed_keys = {key for key, mark in marks.items() if mark.stale}
    if not (marks and result.graded):
        return sorted(changed_keys)

    # An overridden test that now gives other points needs its marker's attention too.
    for test in result.cells:
        if test.key in marks and not test.manual:
            points = {marks[test.key].auto, test.points}
            changed_keys |= {test.key} if len(points - {None}) > 1 else set()
    previous = load_result(course, student, assignment.name)
    previous_digest = previous.submission_digest if previous and previous.graded else ""
    if previous_digest == result.submission_digest:
        return sorted(changed_keys)

    directory = course.get_autograded_directory(student, assignment.name)
    for notebook in assignment.notebooks:
        filename = f"{notebook.name}.ipynb"
        new = _extract_work(notebook, notebooks[filename])
        try:
            old = _extract_work(notebook, (directory / filename).read_bytes())
        except (OSError, InvalidNotebookError):
            old = None  # nothing shows that the marks still apply
        for cell in (cell for cell in notebook.cells if cell.key in marks):
            if old is None:
                is_changed = True
            elif cell.role != "answer":
                is_changed = "".join(old.values()) != "".join(new.values())
            elif new.get(cell.name) or old.get(cell.name):
                is_changed = old.get(cell.name) != new.get(cell.name)
            else:  # the mark may be for another of the submitted files
                is_changed = bool(previous_digest) and list(cell.key) not in result.unanswered
            changed_keys |= {cell.key} if is_changed else set()
    return sorted(changed_keys)


def _extract_work(notebook: AssignmentNotebook, content: bytes) -> _Work:
    """The student's text by answer, each with the student's own cells below it."""
    released_texts = {normalize_whitespace(cell.student_source) for cell in notebook.cells}
    work: _Work = defaultdict(str)
    answer_name = None
    for cell in parse_notebook(content):
        flags, text = cell.nbgrader_metadata, normalize_whitespace(cell.source)
        if "grade_id" in flags:
            answer_name = flags["grade_id"] if flags.get("solution") else None
        if (answer_name or "grade_id" not in flags) and text not in released_texts:
            work[answer_name] += text + (str(cell.attachments) if cell.attachments else "")
    return work
