"""Render formgrader's page for marking one submitted notebook."""

from typing import Any

from coursekit.grading.assignment.loader import load_assignment
from coursekit.grading.assignment.rubric_syntax import remove_labels
from coursekit.grading.course.layout import Course
from coursekit.grading.course.students import load_students
from coursekit.grading.reports.content import ContentRenderer
from coursekit.grading.reports.templates import render_template
from coursekit.grading.results import Result, load_result
from coursekit.grading.scoring.policy import find_void_keys
from coursekit.grading.scoring.tally import get_mark
from coursekit.grading.storage.autograded import (
    compute_work_version,
    list_other_files,
    read_graded_cells,
)
from coursekit.grading.storage.gradebook.marks import read_marks
from coursekit.grading.storage.gradebook.rescoring import sync_rubrics


def render_marking_page(course: Course, resources: dict[str, Any]) -> bytes:
    """The page for the submission that formgrader's `resources` describe."""
    student, name = resources["student"], resources["assignment_id"]
    assignment = load_assignment(course, name)
    result = load_result(course, student, name) or Result(student, name)
    cells = read_graded_cells(course, assignment, resources["notebook_id"], student)
    sync_rubrics(course, name)
    marks = read_marks(course, name, student).get(student, {})
    directories = [course.get_submitted_directory(student, name), course.get_source_directory(name)]
    label = load_students(course).get_submission_label(student, name)
    return render_template(
        "marking.html",
        resources=resources | {"student": label, "last_name": None},
        assignment=assignment,
        result=result,
        cells=cells,
        void_keys=find_void_keys(course, assignment),
        cell_results={cell.key: cell for cell in result.cells},
        marks={cell.key: get_mark(cell, marks) for cell in assignment.iterate_cells()},
        work_version=compute_work_version(course, assignment, student, cells),
        other_files=list_other_files(course, assignment, student),
        remove_labels=remove_labels,
        renderer=ContentRenderer(directories, scale=20),
    )
