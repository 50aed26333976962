"""The commands that create assignments and hand them out."""

from typing import TYPE_CHECKING, Annotated

import typer

from coursekit.cli._course import open_course

if TYPE_CHECKING:
    from coursekit.grading.course.layout import Course

app = typer.Typer()


@app.command("new")
def run_new(name: Annotated[str, typer.Argument(help="Such as hw7_sales.")]) -> None:
    """Write a new assignment, with one question of each kind to start from."""
    from coursekit.grading.commands.new import create_assignment

    with open_course() as course:
        print(f"Wrote {create_assignment(course, name)}")
        print(f"Edit it in JupyterLab, then run `coursekit verify {name}`.")


@app.command("release")
def run_release(
    assignment: Annotated[str | None, typer.Argument(help="By default, all of them.")] = None,
    gradescope: Annotated[
        bool, typer.Option("--gradescope", help="Also write an autograder zip for Gradescope.")
    ] = False,
) -> None:
    """Write the students' version of an assignment, and handout.zip."""
    from coursekit.grading.distribution.handout import write_handout
    from coursekit.grading.release import release_assignment

    with open_course() as course:
        names = [course.resolve_assignment(assignment)] if assignment else course.list_assignments()
        for name in names:
            summary = release_assignment(course, name)
            print(f"Released {name}: {', '.join(summary.released)}")
            if summary.withheld:
                print(f"  Withheld: {', '.join(summary.withheld)}")
            if summary.extra:
                directory = course.get_release_directory(name)
                print(f"  Released, but not from the source: {', '.join(summary.extra)}")
                print(f"  To withdraw one, delete it in {directory}, and release again.")
            if gradescope:
                _write_autograder(course, name)
        print(f"Give students {write_handout(course)}")


def _write_autograder(course: "Course", name: str) -> None:
    from coursekit.grading.gradescope.package import write_autograder

    summary = write_autograder(course, name)
    print(f"  Upload {summary.path} to Gradescope. It holds the solutions: keep it from students.")
    print(
        f"  Set the autograder's points to {summary.automatic_points:g}, and those of manual "
        f"grading to {summary.manual_points:g}."
    )
