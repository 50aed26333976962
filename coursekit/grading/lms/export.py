"""`coursekit export`: write marks for a spreadsheet or an LMS."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from coursekit.errors import InputError
from coursekit.grading.common.files import (
    replace_atomically,
    validate_output_path,
)
from coursekit.grading.common.notes import Notes
from coursekit.grading.course.layout import Course
from coursekit.grading.course.settings import load_settings
from coursekit.grading.course.students import Students, load_students
from coursekit.grading.lms.adapters.protocol import LmsAdapter, MarkColumn
from coursekit.grading.lms.adapters.registry import GENERIC_ADAPTER, get_adapter, read_roster
from coursekit.grading.lms.export_table import (
    build_detailed_rows,
    build_lms_rows,
    list_ids,
    write_csv,
)
from coursekit.grading.lms.filler import (
    ExportedColumn,
    MarkSource,
    TemplateFiller,
)
from coursekit.grading.lms.matching import RowMatches, enroll_students
from coursekit.grading.lms.roster import Roster
from coursekit.grading.lms.template import (
    describe_column,
    record_exemptions,
)
from coursekit.grading.scoring.final_marks import (
    CourseMarks,
    format_mark,
    list_collected_assignments,
)
from coursekit.grading.scoring.review import review_marks
from coursekit.grading.scoring.rubric_sync import sync_required_rubrics
from coursekit.grading.scoring.totals import compute_total, compute_weights

TOTAL_NAME = "Course total"


@dataclass
class ExportResult:
    """`weights` has the fraction of the whole course of each assignment in the total.

    `penalty_counts` has, by assignment, the number of students with a late penalty.
    """

    path: Path
    columns: list[ExportedColumn] = field(default_factory=list)
    weights: dict[str, float] = field(default_factory=dict)
    drop_count: int = 0
    penalty_counts: dict[str, int] = field(default_factory=dict)
    notes: Notes = field(default_factory=Notes)


def export_marks(
    course: Course,
    output: Path,
    *,
    assignments: Sequence[str] = (),
    lms_format: str | None = None,
    template: Path | None = None,
    column: str | None = None,
    course_total: bool = False,
    partial: bool = False,
    encoding: str | None = None,
) -> ExportResult:
    """Write the marks, with the late policy and the weights of course.toml applied.

    Parameters
    ----------
    course, output
    assignments : sequence of str
        By default, all that have a submission.
    lms_format : str, optional
        The name of an LMS, or "csv" for one column per question. By default, that of `template`,
        or else "csv".
    template : Path, optional
        A gradebook file from the LMS. The output is this file with the marks filled in.
    column : str, optional
        The heading of the one column to fill.
    course_total : bool
        Export the weighted total, out of 100, instead of each assignment's mark.
    partial : bool
        Count unmarked written answers as 0, and late work of unknown time as on time.
    encoding : str, optional
        That of the template, if it is not UTF-8 or UTF-16.
    """
    settings, students = load_settings(course), load_students(course)
    course_names = course.list_assignments()
    names = list(dict.fromkeys(map(course.resolve_assignment, assignments)))
    names = names or list_collected_assignments(course)
    validate_output_path(output, ".csv", ".tsv", ".txt", ".xls")  # some LMSs name text files .xls
    if template and output.exists() and output.samefile(template):
        raise InputError(f"{output} is the template: give the output another name.")
    roster = read_roster(template, settings, encoding=encoding) if template else None
    adapter = _select_adapter(lms_format, roster)
    is_worksheet = adapter.is_per_assignment and not course_total
    if is_worksheet:
        names = [_select_assignment(names, roster, students, adapter)]
    if column and len(names) > 1 and not course_total:
        raise InputError(f"--column takes one assignment's marks: name one of {', '.join(names)}.")
    columns = [describe_column(name, course_names, settings) for name in names]
    if column and not course_total:
        columns = [replace(columns[0], title=column)]

    result, matches, roster_times = ExportResult(output), {}, {}
    if roster:
        scope = TOTAL_NAME if course_total else names[0]
        matches = enroll_students(students, roster, scope, result.notes)
        _flag_incomparable_students(students, roster, matches)
        # An exemption from another assignment saves slip days.
        others = [
            describe_column(n, course_names, settings) for n in course_names if n not in names
        ]
        exemption_columns = record_exemptions(roster, [*columns, *others], matches)
        if is_worksheet:  # `collect` may not have read it
            times = roster.read_times(settings.lms_timezone)
            roster_times[scope] = {s.id: time for i, time in times.items() for s in matches[i]}
    sync_required_rubrics(course, names)
    course_marks = CourseMarks(course, students, partial=partial, roster_times=roster_times)
    marks = [course_marks.get_assignment(name) for name in names]
    for each in marks:
        each.validate_rules()
        each.reader.preload_class()
    is_detailed = adapter is GENERIC_ADAPTER and not roster
    if course_total or is_detailed:
        _set_weights(result, compute_weights(settings, names, course_names), names)
        result.drop_count = min(settings.total.drop_lowest, len(names) - 1)
    people = [
        records
        for records in students.list_people()
        if not records[0].is_test_account
        or any(each.get_student_marks(list_ids(records)) for each in marks)
    ]
    people_ids = list(map(list_ids, people))
    for each in marks:
        is_in_total = bool(result.weights.get(each.name))
        review_marks(course_marks, each.name, people_ids, result.notes, is_in_total=is_in_total)
        records = filter(None, map(each.get_student_marks, people_ids))
        result.penalty_counts[each.name] = sum(
            bool(r.mark.penalty) for r in records if not r.mark.is_excused
        )

    def get_total(ids: list[str]) -> float | None:
        return compute_total(marks, result.weights, ids, result.drop_count).percent

    getters = {
        replace(each, out_of=m.policy.out_of): MarkSource(m.get_final_mark, m.policy.is_excused)
        for each, m in zip(columns, marks, strict=True)
    }
    if course_total:
        getters = {MarkColumn(TOTAL_NAME, TOTAL_NAME, column or "", 100.0): MarkSource(get_total)}
    if roster:
        filler = TemplateFiller(roster, matches, people, students, result.notes)
        if course_total and any(result.weights[n] for n in names if n not in exemption_columns):
            filler.skip_unattributed_exemptions(set(exemption_columns.values()))
        result.columns = filler.fill_columns(getters, require_all=bool(assignments))
        with replace_atomically(output) as temporary_path:
            roster.sheet.write(temporary_path)
        return result

    rows = (
        build_detailed_rows(people, marks, get_total)
        if is_detailed
        else build_lms_rows(adapter, people, getters, result.notes)
    )
    write_csv(output, rows, adapter)
    for each_column, source in getters.items():
        counted_ids = (ids for ids in people_ids if not source.is_excused(ids))
        mark_count = sum(source.get_mark(ids) is not None for ids in counted_ids)
        result.columns.append(ExportedColumn(each_column.name, mark_count, each_column.out_of))
    return result


def _select_adapter(lms_format: str | None, roster: Roster | None) -> LmsAdapter:
    requested = GENERIC_ADAPTER if lms_format in (None, "csv") else get_adapter(str(lms_format))
    if roster is None:
        return requested
    detected = get_adapter(roster.lms_name)
    if lms_format and detected not in (requested, GENERIC_ADAPTER):
        raise InputError(
            f"{roster.filename} comes from {detected.label}, not {lms_format}: leave out --format."
        )
    return detected


def _select_assignment(
    names: list[str], roster: Roster | None, students: Students, adapter: LmsAdapter
) -> str:
    """The one assignment of a worksheet. Its scoped identifiers may determine it."""
    matches = [
        name
        for name in names
        if any(
            ":" in kind and students.find_by_identifier(kind, value)
            for row in (roster.rows if roster else ())
            for kind, value in row.get_identifiers(name).items()
        )
    ]
    if len(matches or names) > 1:
        raise InputError(
            f"{adapter.label} takes one assignment at a time: name one, as in "
            f"`coursekit export {names[0]}`."
        )
    return (matches or names)[0]


def _flag_incomparable_students(students: Students, roster: Roster, matches: RowMatches) -> None:
    """A student with none of the template's kinds of identifier may be that of any empty row."""
    matched_ids = {student.id for records in matches.values() for student in records}
    for student in students:
        if student.id not in matched_ids and roster.columns.keys().isdisjoint(student.identifiers):
            student.is_unlisted = True


def _set_weights(result: ExportResult, weights: dict[str, float], names: list[str]) -> None:
    result.weights = {name: weights[name] for name in names}
    omitted = {name: weight for name, weight in weights.items() if weight and name not in names}
    for name, weight in omitted.items():
        heading = f"The total leaves out {format_mark(100 * sum(omitted.values()))}% of the course"
        result.notes.add(heading, f"{name}: {format_mark(100 * weight)}%")
