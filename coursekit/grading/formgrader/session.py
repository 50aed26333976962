"""What the page for marking by question can request. Each method returns JSON data."""

import re
import time
from functools import lru_cache
from pathlib import Path
from typing import Any

import msgspec

from coursekit.errors import InputError
from coursekit.grading.assignment.loader import load_assignment
from coursekit.grading.course.layout import Course
from coursekit.grading.course.students import STUDENTS_FILENAME, Students, load_students
from coursekit.grading.reports.anonymity import NameMask
from coursekit.grading.reports.markup import render_markdown
from coursekit.grading.reports.question import render_answer, render_question
from coursekit.grading.results import load_result
from coursekit.grading.scoring.policy import find_void_keys
from coursekit.grading.scoring.tally import get_mark
from coursekit.grading.storage.autograded import (
    compute_work_version,
    list_other_files,
    read_graded_cells,
)
from coursekit.grading.storage.gradebook.answers import Decision, save_decision
from coursekit.grading.storage.gradebook.database import open_transaction
from coursekit.grading.storage.gradebook.history import (
    ChangeOrigin,
    read_mark_history,
    read_markers,
)
from coursekit.grading.storage.gradebook.leases import (
    count_answers,
    find_answer,
    lease_answers,
    list_answers,
)
from coursekit.grading.storage.gradebook.marks import Mark, read_marks
from coursekit.grading.storage.gradebook.rescoring import (
    ItemEdit,
    count_selected_items,
    edit_rubric,
    refresh_rubrics,
)

Response = dict[str, Any]

_STUDENTS_CACHE_SECONDS = 30  # names may also come from the gradebook


class PageRequest(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """The parameters of all actions. `question` is NOTEBOOK/CELL, or "" for the first open one."""

    question: str = ""
    answer_id: str = ""
    shows_names: bool = False
    is_whole_notebook: bool = False
    skipped_ids: frozenset[str] = frozenset()
    decision: Decision = Decision()
    previous: Decision = Decision()
    work_version: str = ""
    reason: str = ""
    edits: list[ItemEdit] = []


class MarkingSession:
    """One request of a marker. Unless it asks for names, no response identifies a student."""

    def __init__(self, course: Course, assignment: str, marker: str, request: PageRequest) -> None:
        self._course, self._name, self._marker, self._request = course, assignment, marker, request
        self._assignment = load_assignment(course, assignment)
        cells = (cell for cell in self._assignment.graded_cells if cell.is_manually_graded)
        self._cells = {"/".join(cell.key): cell for cell in cells}
        self._void_keys = find_void_keys(course, self._assignment)
        if not (cell := self._cells.get(request.question or self._find_open_question())):
            raise InputError(f"{assignment} has no written question {request.question!r}.")
        self._cell = cell

    def load_question(self) -> Response:
        if self._cell.key in self._void_keys:  # as after a reload
            self._cell = self._cells.get(self._find_open_question(), self._cell)
        html = render_question(self._course, self._assignment, self._cell)
        return {"question": "/".join(self._cell.key), "html": html} | self._describe_state()

    def lease_answers(self) -> Response:
        if self._cell.key in self._void_keys:  # since the page opened it
            return {"answer_ids": [], "other_markers": []} | self._describe_state()
        current_id, skipped_ids = self._request.answer_id, self._request.skipped_ids
        with open_transaction(self._course) as db:
            ids, markers = lease_answers(
                db, self._name, self._cell.key, self._marker, current_id, skipped_ids
            )
        return {"answer_ids": ids, "other_markers": markers} | self._describe_state()

    def load_answer(self) -> Response:
        course, assignment, cell = self._course, self._assignment, self._cell
        student, number = self._find_answer()
        mark = get_mark(cell, read_marks(course, self._name, student)[student])
        cells = read_graded_cells(course, assignment, cell.notebook, student)
        is_whole = self._request.is_whole_notebook
        html = render_answer(course, assignment, cell, student, cells, is_whole_notebook=is_whole)
        students, result = _get_students(course), load_result(course, student, self._name)
        if not self._request.shows_names:
            identifiers = _list_identifiers(students, self._name, student)
            html = NameMask(identifiers, assignment.student_text).mask_html(html)
        return self._describe_mark(student, mark) | {
            "id": self._request.answer_id,
            "title": self._get_title(number, students, student),
            "html": str(html),
            "files": list(self.list_files()),
            "work_version": compute_work_version(course, assignment, student, cells),
            "is_graded": result is None or result.graded,
        }

    def save_answer(self) -> Response:
        request, (student, _) = self._request, self._find_answer()
        outcome = save_decision(
            self._course,
            self._assignment,
            self._cell.key,
            student,
            request.decision,
            ChangeOrigin("mark", request.reason.strip(), self._marker),
            previous=request.previous,
            work_version=request.work_version,
        )
        return {"is_saved": outcome.is_saved} | self._describe_mark(student, outcome.mark)

    def list_answers(self) -> Response:
        students, markers = _get_students(self._course), read_markers(self._course, self._name)
        with open_transaction(self._course) as db:
            rows = list_answers(db, self._name, self._cell.key)
        answers = [
            {
                "id": row.id,
                "title": self._get_title(number, students, row.student_id),
                "points": row.points,
                "is_pending": bool(row.is_pending),
                "marker": markers.get((row.student_id, self._cell.key)),
            }
            for number, row in enumerate(rows, 1)
        ]
        return {"answers": answers}

    def edit_rubric(self) -> Response:
        edits, options = self._request.edits, {"reason": self._request.reason}
        edit_rubric(
            self._course, self._assignment, self._cell.key, edits, marker=self._marker, **options
        )
        return self._describe_state()

    def preview_comment(self) -> Response:
        return {"html": str(render_markdown(self._request.decision.comment))}

    def list_files(self) -> dict[str, Path]:
        """The student's other files, by the names that the marker sees."""
        files = list_other_files(self._course, self._assignment, self._find_answer()[0])
        if self._request.shows_names:
            return files
        suffixes = (re.search(r"\.\w{1,5}$|$", name) for name in files)
        names = [f"File {index}{match and match[0]}" for index, match in enumerate(suffixes, 1)]
        return dict(zip(names, files.values(), strict=True))

    def _find_answer(self) -> tuple[str, int]:
        with open_transaction(self._course) as db:
            return find_answer(db, self._name, self._cell.key, self._request.answer_id)

    def _get_title(self, number: int, students: Students, owner_id: str) -> str:
        if self._request.shows_names:
            return students.get_submission_label(owner_id, self._name)
        return f"Answer {number}"

    def _find_open_question(self) -> str:
        questions = self._list_questions()
        open_questions = [q for q in questions if q["done_count"] < q["answer_count"]]
        return next((question["key"] for question in open_questions + questions), "")

    def _list_questions(self) -> list[Response]:
        cells = {key: cell for key, cell in self._cells.items() if cell.key not in self._void_keys}
        with open_transaction(self._course) as db:
            counts = [count_answers(db, self._name, cell.key) for cell in cells.values()]
        titles = [cell.question for cell in cells.values()]
        return [
            {
                "key": key,
                "title": cell.question + f" ({key})" * (titles.count(cell.question) > 1),
                "done_count": done_count,
                "answer_count": count,
            }
            for (key, cell), (done_count, count) in zip(cells.items(), counts, strict=True)
        ]

    def _describe_state(self) -> Response:
        """The progress, and the rubric with the items that only marked answers still have."""
        rubric = refresh_rubrics(self._course, self._assignment)[self._cell.key]
        selected = count_selected_items(self._course, self._name, self._cell.key)
        counts = {item.id: count for item, count in selected.items()}
        current_ids = {item.id for item in rubric.items}
        items = [
            {
                "id": item.id,
                "text": item.text,
                "html": str(render_markdown(item.text)),
                "points": item.points,
                "answer_count": counts.get(item.id, 0),
                "is_in_guide": item.source is not None,
                "is_retired": item.id not in current_ids,
            }
            for item in (*rubric.items, *(i for i in selected if i.id not in current_ids))
        ]
        points = {"max_points": rubric.max_points, "base_points": rubric.base_points}
        return {"rubric": {"items": items, **points}, "questions": self._list_questions()}

    def _describe_mark(self, student: str, mark: Mark) -> Response:
        history = read_mark_history(self._course, student, self._name)
        return {
            "decision": msgspec.to_builtins(Decision.from_mark(mark)),
            "is_marked": mark.manual is not None,
            "is_stale": mark.stale,
            "is_blank": mark.auto is not None,
            "extra_credit": mark.extra,
            "history": msgspec.to_builtins(
                [c for c in history if (c.notebook, c.cell) == self._cell.key]
            ),
        }


def _get_students(course: Course) -> Students:
    """Indexing a large class takes longer than all the rest of a request."""
    path = course.root / STUDENTS_FILENAME
    modified_at = path.stat().st_mtime_ns if path.exists() else 0
    return _load_cached_students(course, modified_at, time.monotonic() // _STUDENTS_CACHE_SECONDS)


@lru_cache(maxsize=1)
def _load_cached_students(course: Course, *_: float) -> Students:
    return load_students(course)


def _list_identifiers(students: Students, assignment: str, owner_id: str) -> list[str]:
    """The names and ids of a student, or of a group and its members."""
    group = students.get_groups(assignment).get_group(owner_id)
    identifiers = [group.name] if group else []
    for student in map(students.__getitem__, {owner_id, *(group.member_ids if group else ())}):
        identifiers += [student.id, student.name, *student.identifiers.values()]
    return identifiers
