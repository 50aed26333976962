"""Write one self-contained page on the class."""

import statistics
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

from coursekit.errors import CoursekitError
from coursekit.grading.assignment.loader import load_assignment
from coursekit.grading.assignment.model import AssignmentCell, CellKey
from coursekit.grading.common.files import validate_output_path, write_file_atomically
from coursekit.grading.course.layout import Course
from coursekit.grading.course.students import load_students
from coursekit.grading.reports.concerns import find_concerns
from coursekit.grading.reports.marker_means import compute_marker_means
from coursekit.grading.reports.student_cards import generate_student_cards
from coursekit.grading.reports.templates import render_template
from coursekit.grading.results import Result, load_results
from coursekit.grading.scoring.final_marks import CourseMarks
from coursekit.grading.scoring.rubric_sync import sync_required_rubrics
from coursekit.grading.scoring.tally import compute_tally, get_mark
from coursekit.grading.storage.gradebook.history import read_markers
from coursekit.grading.storage.gradebook.marks import Mark, read_marks

ClassMarks = Mapping[str, Mapping[CellKey, Mark]]

HISTOGRAM_BIN_COUNT = 10


@dataclass(frozen=True)
class Distribution:
    """The totals if `is_complete`, and otherwise the automatic points, which are comparable."""

    is_complete: bool
    max_points: float
    mean: float
    median: float
    bin_counts: list[int]


@dataclass(frozen=True)
class CellStatistics:
    """How the class did on one graded cell. `mean_fraction` is of its maximum points."""

    cell: AssignmentCell
    mean_fraction: float
    full_mark_count: int
    pending_students: list[str]


@dataclass(frozen=True)
class MistakeStatistics:
    name: str
    hint: str
    check_names: list[str]
    student_count: int


def write_report(
    course: Course,
    assignment: str,
    output: Path | None = None,
    *,
    earlier_terms: Sequence[Path] = (),
) -> Path:
    """Write the report, by default to reports/<assignment>.html, and return its path.

    `earlier_terms` are directories with submissions that the class is also compared with.
    """
    # These import SciPy, which is slow.
    from coursekit.grading.plagiarism.detector import PlagiarismDetector
    from coursekit.grading.reports.comparisons import render_findings

    output = output or course.root / "reports" / f"{assignment}.html"
    validate_output_path(output, ".html", ".htm")
    model, results = load_assignment(course, assignment), load_results(course, assignment)
    sync_required_rubrics(course, [assignment])
    stored_marks, students = read_marks(course, assignment), course.list_students(assignment)
    marks = {
        student: stored_marks[student]
        for student in students
        if student in stored_marks and (student not in results or results[student].graded)
    }
    if not marks and not results:
        raise CoursekitError(f"Nothing is graded yet: run `coursekit grade {assignment}` first.")
    class_list = load_students(course)
    assignment_marks = CourseMarks(course, class_list).get_assignment(assignment)
    policy, final_marks = assignment_marks.policy, assignment_marks.compute_member_marks()
    cells, detector = policy.cells, PlagiarismDetector(course, model, marks, earlier_terms)
    concerns = find_concerns(course, policy, results, marks, final_marks, class_list.get_name)
    page = render_template(
        "report.html",
        title=model.title,
        timestamp=datetime.now().astimezone(),
        get_label=lambda student: class_list.get_submission_label(student, assignment),
        get_name=class_list.get_name,
        final_marks=final_marks,
        policy=policy,
        students=students,
        results=results,
        tallies={student: compute_tally(cells, marks[student]) for student in marks},
        distribution=_compute_distribution(cells, marks),
        cell_statistics=[_compute_cell_statistics(cell, marks) for cell in cells],
        mistakes=_count_mistakes(results),
        marker_means=compute_marker_means(cells, marks, read_markers(course, assignment)),
        anchors={student: f"student-{number}" for number, student in enumerate(students, 1)},
        student_cards=generate_student_cards(
            course, model, results, marks, policy.void_keys, output
        ),
        concerns=concerns,
        review_count=len({student for concern in concerns for student in concern.students}),
        similar_groups=render_findings(detector.find_similar_submissions()),
        pasted_groups=render_findings(detector.find_pasted_originals()),
    )
    write_file_atomically(output, page)
    return output


def _compute_distribution(
    cells: Sequence[AssignmentCell], marks: ClassMarks
) -> Distribution | None:
    tallies = [compute_tally(cells, student_marks) for student_marks in marks.values()]
    is_complete = not any(tally.pending_count for tally in tallies)
    if not is_complete:
        tests = [cell for cell in cells if cell.role == "test"]
        tallies = [compute_tally(tests, student_marks) for student_marks in marks.values()]
    totals = [tally.earned for tally in tallies if not tally.pending_count]
    if not totals or not (max_points := tallies[0].possible):
        return None
    bins = (int(total / max_points * HISTOGRAM_BIN_COUNT + 1e-9) for total in totals)
    counts = Counter(min(max(index, 0), HISTOGRAM_BIN_COUNT - 1) for index in bins)
    mean, median = statistics.fmean(totals), statistics.median(totals)
    bin_counts = [counts[index] for index in range(HISTOGRAM_BIN_COUNT)]
    return Distribution(is_complete, max_points, mean, median, bin_counts)


def _compute_cell_statistics(cell: AssignmentCell, marks: ClassMarks) -> CellStatistics:
    scores_by_student = {student: get_mark(cell, marks[student]).score for student in marks}
    pending_students = [student for student, score in scores_by_student.items() if score is None]
    scores = [score for score in scores_by_student.values() if score is not None]
    max_points = cell.max_points or 0.0
    mean_fraction = statistics.fmean(scores) / max_points if scores and max_points else 0.0
    full_mark_count = sum(score >= max_points - 1e-9 for score in scores)
    return CellStatistics(cell, mean_fraction, full_mark_count, pending_students)


def _count_mistakes(results: Mapping[str, Result]) -> list[MistakeStatistics]:
    """Known mistakes, most frequent first. One that fails two checks counts a student once."""
    students, check_names = defaultdict(set), defaultdict(set)
    for result in results.values():
        for verdict in (verdict for cell in result.cells for verdict in cell.checks):
            if verdict["mistake"]:
                key = verdict["mistake"], verdict.get("safe_hint") or verdict["hint"] or ""
                students[key].add(result.student)
                check_names[key].add(verdict["name"])
    mistakes = [
        MistakeStatistics(*key, sorted(check_names[key]), len(students[key])) for key in students
    ]
    return sorted(mistakes, key=lambda mistake: -mistake.student_count)
