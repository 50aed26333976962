"""Render what the marker of one question reads: the question, and each student's answer."""

import re
from collections.abc import Sequence

from coursekit.grading.assignment.model import Assignment, AssignmentCell
from coursekit.grading.assignment.rubric_syntax import parse_guide
from coursekit.grading.course.layout import Course
from coursekit.grading.reports.content import ContentRenderer
from coursekit.grading.reports.templates import render_template
from coursekit.grading.storage.autograded import GradedCell

MAX_CONTEXT_CELLS = 6


def render_question(course: Course, assignment: Assignment, cell: AssignmentCell) -> str:
    """The question's text, the guide's prose and the model answer."""
    return render_template(
        "question_text.html",
        cell=cell,
        prompts=_list_prompts(assignment, cell),
        guide=parse_guide(cell).prose,
        model_answer=assignment.get_model_answer(cell) if cell.role == "answer" else "",
        renderer=ContentRenderer([course.get_source_directory(assignment.name)], scale=20),
    ).decode()


def render_answer(
    course: Course,
    assignment: Assignment,
    cell: AssignmentCell,
    student: str,
    cells: Sequence[GradedCell],
    *,
    is_whole_notebook: bool = False,
) -> str:
    """The answer, then the code and outputs that it refers to. `cells` are its notebook's."""
    index = next(i for i, c in enumerate(cells) if c.definition and c.definition.key == cell.key)
    end = index + 1
    while end < len(cells) and _continues_answer(cells[end], cell):
        end += 1
    prompt = " ".join(c.student_source for c in _list_prompts(assignment, cell))
    name = assignment.name
    directories = [course.get_submitted_directory(student, name), course.get_source_directory(name)]
    return render_template(
        "question_answer.html",
        answer_cells=cells if is_whole_notebook else cells[index + (cell.role == "task") : end],
        context_cells=[] if is_whole_notebook else _select_context(cells[:index], cell, prompt),
        renderer=ContentRenderer(directories, scale=20),
    ).decode()


def _list_prompts(assignment: Assignment, cell: AssignmentCell) -> list[AssignmentCell]:
    """The text under the cell's heading since the previous graded cell, or else before that."""
    prompts: list[AssignmentCell] = []
    is_closed = False
    for other in assignment.iterate_cells():
        if other.key == cell.key:
            break
        if (other.notebook, other.question) != (cell.notebook, cell.question):
            prompts, is_closed = [], False
        elif other.max_points is not None:
            is_closed = True
        elif other.role == "given" and other.cell_type != "code":
            prompts, is_closed = [other] if is_closed else [*prompts, other], False
    return [*([] if is_closed else prompts), cell] if cell.role == "task" else prompts


def _continues_answer(cell: GradedCell, question: AssignmentCell) -> bool:
    if question.role == "task" and cell.role == "answer" and cell.definition:
        return cell.question == question.question and cell.definition.max_points is None
    return cell.role == "added"


def _select_context(
    earlier_cells: Sequence[GradedCell], question: AssignmentCell, prompt: str
) -> list[GradedCell]:
    """The work under the question's heading, and the last output before it if that is needed."""
    work = [c for c in earlier_cells if c.role in ("answer", "added") or _has_outputs(c)]
    section = [cell for cell in work if cell.question == question.question]
    previous = [c for c in work if c.question != question.question and _has_outputs(c)]
    is_self_contained = question.cell_type == "code" or any(map(_has_outputs, section))
    if is_self_contained and not re.search(r"\babove\b", prompt):
        previous = []
    return (previous[-1:] + section)[-MAX_CONTEXT_CELLS:]


def _has_outputs(cell: GradedCell) -> bool:
    return cell.role != "test" and bool(cell.stored.get("outputs"))
