"""Commands that import submissions and return results."""

from collections import Counter
from pathlib import Path
from typing import Annotated

import typer

from coursekit.cli._course import open_course
from coursekit.cli._output import print_line

app = typer.Typer()

Assignment = Annotated[str, typer.Argument(metavar="ASSIGNMENT", help="Such as hw1.")]
Encoding = Annotated[
    str | None,
    typer.Option(metavar="NAME", help="That of a table that is not UTF-8, such as cp1252."),
]
Partial = Annotated[
    bool, typer.Option("--partial", help="Count written answers that are not marked yet as 0.")
]


@app.command("collect")
def run_collect(
    assignment: Assignment,
    download: Annotated[
        Path, typer.Argument(metavar="ZIP_OR_DIR", help="From the LMS, or a directory per student.")
    ],
    rosters: Annotated[
        list[Path] | None,
        typer.Option(
            "--roster",
            metavar="FILE",
            help="A class list: the LMS's gradebook file, Moodle's worksheet, or your own.",
        ),
    ] = None,
    times: Annotated[
        Path | None, typer.Option(metavar="FILE", help="A table of students and submission times.")
    ] = None,
    groups: Annotated[
        Path | None, typer.Option(metavar="FILE", help="A table of groups and their members.")
    ] = None,
    student: Annotated[
        str | None, typer.Option(metavar="ID", help="Import all files as this student's work.")
    ] = None,
    replace: Annotated[
        bool, typer.Option("--replace", help="Make it count even if it is older.")
    ] = False,
    encoding: Encoding = None,
) -> None:
    """Import a download from an LMS or GitHub Classroom, or plain directories."""
    from coursekit.grading.common.notes import format_count
    from coursekit.grading.lms.collect import collect_submissions

    with open_course() as course:
        result = collect_submissions(
            course,
            assignment,
            download,
            rosters=rosters or (),
            times=times,
            groups=groups,
            student=student,
            replace=replace,
            encoding=encoding,
        )
    for roster in result.rosters:
        rows, headings = format_count(len(roster.rows), "row"), ", ".join(roster.used_headings)
        print_line(f"{roster.filename}: {rows}, read by {headings}")
    for item in result.submissions.values():
        files = ", ".join(item.filenames[:3]) + " ..." * (len(item.filenames) > 3) or "no files"
        attempts = f" ({item.attempt_count} attempts)" if item.attempt_count > 1 else ""
        print_line(f"  {item.outcome:9} {item.label}: {files}{attempts}")
    outcomes = Counter(item.outcome for item in result.submissions.values())
    counts = ", ".join(f"{count} {outcome}" for outcome, count in outcomes.items())
    total = format_count(len(result.submissions), "submission")
    print(f"Collected {total} of {result.assignment} ({result.lms_label}): {counts}.")
    _print_notes(result.notes)


@app.command("feedback")
def run_feedback(
    assignment: Assignment,
    lms_format: Annotated[
        str | None,
        typer.Option(
            "--format",
            metavar="LMS",
            help="canvas, moodle, blackboard, brightspace or plain. By default, the download's.",
        ),
    ] = None,
    output: Annotated[Path | None, typer.Option("--output", "-o", help="The zip.")] = None,
) -> None:
    """Rebuild the feedback pages from the current marks, and pack them for return."""
    from coursekit.grading.common.notes import format_count
    from coursekit.grading.lms.pack import pack_feedback
    from coursekit.grading.reports.feedback import write_feedback

    with open_course() as course:
        assignment = course.resolve_assignment(assignment)
        pages = write_feedback(course, assignment)
        result = pack_feedback(
            course, assignment, pages, lms_format=lms_format and lms_format.lower(), output=output
        )
    page_count = format_count(result.page_count, "page")
    print(f"Packed {page_count} in {result.path}. {result.instructions}")
    _print_notes(result.notes)


@app.command("report")
def run_report(
    assignment: Assignment,
    output: Annotated[Path | None, typer.Option("--output", "-o", help="The page.")] = None,
    earlier_terms: Annotated[
        list[Path] | None,
        typer.Option(
            "--compare", metavar="DIR", help="An earlier term to check for copies. Can be repeated."
        ),
    ] = None,
) -> None:
    """Write one HTML page on how the class did."""
    from coursekit.grading.reports.report import write_report

    with open_course() as course:
        name = course.resolve_assignment(assignment)
        print(f"Wrote {write_report(course, name, output, earlier_terms=earlier_terms or ())}.")


@app.command("export")
def run_export(
    output: Annotated[Path, typer.Option("--output", "-o", metavar="FILE", help="The CSV file.")],
    assignments: Annotated[
        list[str] | None,
        typer.Argument(metavar="[ASSIGNMENT]...", help="By default, all that were submitted."),
    ] = None,
    lms_format: Annotated[
        str | None,
        typer.Option(
            "--format", metavar="FORMAT", help="csv, canvas, moodle, blackboard or brightspace."
        ),
    ] = None,
    template: Annotated[
        Path | None, typer.Option(metavar="FILE", help="The LMS's own file, to fill in.")
    ] = None,
    column: Annotated[
        str | None, typer.Option(metavar="HEADING", help="The LMS's column for these marks.")
    ] = None,
    total: Annotated[
        bool, typer.Option("--total", help="Give the LMS the weighted total, out of 100.")
    ] = False,
    partial: Partial = False,
    encoding: Encoding = None,
) -> None:
    """Write the marks for a spreadsheet or the LMS, with late penalties and weights."""
    from coursekit.grading.common.notes import format_count
    from coursekit.grading.lms.export import export_marks
    from coursekit.grading.scoring.final_marks import format_mark

    with open_course() as course:
        result = export_marks(
            course,
            output,
            assignments=assignments or (),
            lms_format=lms_format and lms_format.lower(),
            template=template,
            column=column,
            course_total=total,
            partial=partial,
            encoding=encoding,
        )
    print(f"Wrote {result.path}.")
    for item in result.columns:
        line = f"  {item.name}: {format_count(item.mark_count, 'final mark')}"
        if item.heading:
            line += f" in {item.heading!r}, out of {format_mark(item.maximum)}"
            line += f", scaled from {format_mark(item.out_of)}" * (item.maximum != item.out_of)
        if count := result.penalty_counts.get(item.name):
            line += f"; {count:,} with a late penalty"
        print_line(line)
    if result.weights:
        parts = ", ".join(f"{name} {format_mark(100 * w)}%" for name, w in result.weights.items())
        parts += f", with drop_lowest = {result.drop_count}" * bool(result.drop_count)
        print(f"  total: the weighted mean of {parts}; work not submitted counts as 0")
    _print_notes(result.notes)


@app.command("explain")
def run_explain(
    student: Annotated[
        str, typer.Argument(metavar="STUDENT", help="An id, user name, e-mail address or name.")
    ],
    partial: Partial = False,
) -> None:
    """Show a student's marks from each question to the course total, and who changed them."""
    from coursekit.cli._explanation import print_explanation
    from coursekit.grading.commands.explain import explain_student

    with open_course() as course:
        print_explanation(explain_student(course, student, partial=partial))


def _print_notes(notes: dict[str, list[str]]) -> None:
    for heading, items in notes.items():
        print()
        print_line(f"{heading} ({len(items)}):")
        for item in items:
            print_line(f"  {item}")
