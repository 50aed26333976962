"""``coursekit mark``: open the page for marking by question, or mark an answer from Python."""

import os
from collections.abc import Iterable, Sequence
from urllib.parse import quote

from coursekit.errors import CoursekitError, InputError
from coursekit.grading.assignment.loader import load_assignment
from coursekit.grading.course.layout import Course
from coursekit.grading.course.student_index import StudentLookupError
from coursekit.grading.course.students import load_students
from coursekit.grading.scoring.policy import find_void_keys
from coursekit.grading.storage.gradebook.answers import Decision, save_decision
from coursekit.grading.storage.gradebook.history import ChangeOrigin
from coursekit.grading.storage.gradebook.marks import list_recorded_students
from coursekit.grading.storage.gradebook.rescoring import refresh_rubrics


def mark_answer(
    course: Course,
    assignment: str,
    student: str,
    cell: str,
    items: Iterable[int | str],
    *,
    marker: str,
    comment: str = "",
    reason: str = "",
) -> float:
    """Mark an answer by its rubric as the page does, and return its points.

    Parameters
    ----------
    student : str
        Any name or identifier of a student, or of their group.
    cell : str
        The answer's id, or NOTEBOOK/ID.
    items : iterable of int or str
        The items that apply: their numbers on the page, from 1, or their labels.
    reason : str
        Required to change an existing mark.
    """
    model = load_assignment(course, course.resolve_assignment(assignment))
    rubrics = refresh_rubrics(course, model)
    if len(keys := [key for key in rubrics if cell in (key[1], "/".join(key))]) != 1:
        choices = ", ".join(map(model.get_cell_label, rubrics))
        raise InputError(f"cell={cell!r} must name one written question: choose from {choices}.")
    ids: dict[int | str, str] = {}
    for number, item in enumerate(rubrics[keys[0]].items, 1):
        ids[number] = ids[(item.source and item.source.label) or item.id] = item.id
    items = list(items)
    if unknown := [item for item in items if item not in ids]:
        raise InputError(f"The rubric of {cell!r} has no item {unknown[0]!r}: use {list(ids)}.")
    decision = Decision(frozenset(ids[item] for item in items), comment=comment)
    origin = ChangeOrigin("mark", reason, marker)
    try:
        owner_id = _find_owner(course, model.name, student)
    except StudentLookupError as error:
        raise InputError(f"Cannot mark {cell!r}: {error}.") from None
    return save_decision(course, model, keys[0], owner_id, decision, origin).mark.manual or 0.0


def _find_owner(course: Course, assignment: str, text: str) -> str:
    """The id of the graded submission that counts for the student or group that `text` names."""
    if text in (recorded_ids := list_recorded_students(course, assignment)) and (
        course.get_submitted_directory(text, assignment).is_dir()
    ):
        return text
    students = load_students(course)
    groups = students.get_groups(assignment)
    group = groups.find_by_name(text, exact=True)
    ids = [group.id] if group else [each.id for each in students.resolve_person(text)]
    if not (owner_ids := recorded_ids.intersection(map(groups.get_owner_id, ids))):
        raise StudentLookupError(f"{text!r} has no graded submission of {assignment}")
    return min(owner_ids)


def prepare_page(course: Course, assignment: str) -> str:
    """Check that there is something to mark. Returns the page's path below the server's URL."""
    model = load_assignment(course, name := course.resolve_assignment(assignment))
    void_keys = find_void_keys(course, model)
    if not any(c.is_manually_graded and c.key not in void_keys for c in model.graded_cells):
        raise CoursekitError(f"Nothing needs marking: {name} has no written question that counts.")
    if not list_recorded_students(course, name):
        raise CoursekitError(f"Nothing is graded yet: run `coursekit grade {name}` first.")
    refresh_rubrics(course, model)
    return f"formgrader/mark/{quote(name, safe='')}/"


def get_hub_url(path: str) -> str | None:
    """The URL of `path` on the user's own server, if this process runs on a JupyterHub."""
    if not (prefix := os.environ.get("JUPYTERHUB_SERVICE_PREFIX")):
        return None
    return (os.environ.get("JUPYTERHUB_PUBLIC_URL") or prefix).rstrip("/") + f"/{path}"


def run_server(course: Course, path: str, options: Sequence[str] = ()) -> None:
    """Run JupyterLab in the course until it is shut down, with `path` as its start page."""
    # `adopt` patches formgrader only once that is imported. It also serves a plain course here.
    import nbgrader.server_extensions.formgrader.handlers  # noqa: F401
    from jupyterlab.labapp import LabApp

    from coursekit.grading.formgrader import adopt

    os.chdir(course.config_directory or course.root)  # formgrader reads the configuration there
    adopt(course.root)
    arguments = [f"--ServerApp.root_dir={course.root}", f"--LabApp.default_url=/{path}"]
    if hasattr(os, "geteuid") and os.geteuid() == 0:  # as in a container
        arguments.append("--allow-root")
    LabApp.launch_instance([*arguments, *options])
