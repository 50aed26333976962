import shutil
from pathlib import Path

import nbformat
import pytest

from coursekit._utils.paths import ASSIGNMENTS_DIRECTORY
from coursekit.errors import CoursekitError
from coursekit.grading.commands import init
from coursekit.grading.commands.simulate import fill_answers
from coursekit.grading.commands.update import update_course
from coursekit.grading.course.layout import Course
from tests.grading.helpers import HW1, edit_source, get_grade_id, write_files


@pytest.fixture(autouse=True)
def newer_version(new_course, tmp_path, monkeypatch):
    """A coursekit with two reworded questions in hw1, and one more assignment."""
    for name in (HW1, "project"):
        shutil.copytree(ASSIGNMENTS_DIRECTORY / name, tmp_path / name)
    path = tmp_path / HW1 / f"{HW1}.ipynb"
    nbformat.write(fill_answers(nbformat.read(path, 4), {"title": "New", "q_shares": "New"}), path)
    monkeypatch.setattr(init, "ASSIGNMENTS_DIRECTORY", tmp_path)


def read_sources(course):
    cells = nbformat.read(course.list_notebooks(HW1)[0], 4).cells
    return {get_grade_id(cell): cell.source for cell in cells}


def test_update_keeps_edits_and_lists_conflicts(course):
    edit_source(course, lambda _, cells: cells["title"].update(source="Mine"))
    edit_source(course, lambda _, cells: cells["q_recall"].update(source="Mine too"))
    before = read_sources(course)
    assert update_course(course, dry_run=True).changed == [HW1]
    assert read_sources(course) == before
    (change,) = update_course(course).update.changes
    assert read_sources(course) == before | {"q_shares": "New"}
    actions = {cell.after["id"]: cell.action for cell in change.cells}
    assert actions == {"title": "conflict", "q_shares": "updated"}
    assert not update_course(course).changed


def test_an_assignment_with_submissions_is_updated_only_by_name(course):
    write_files(course.root, {f"submitted/ann/{HW1}/{HW1}.ipynb": "{}"})
    before = read_sources(course)
    assert (update_course(course).skipped, read_sources(course)) == ([HW1], before)
    assert update_course(course, ["HW1"]).changed == [HW1]
    assert read_sources(course)["title"] == "New"


def test_a_new_assignment_is_added_only_by_name_and_a_deleted_one_stays_deleted(course):
    assert (update_course(course).available, course.list_assignments()) == (["project"], [HW1])
    update_course(course, ["project"])
    assert course.list_assignments() == [HW1, "project"]
    shutil.rmtree(course.get_source_directory("project"))
    assert (update_course(course).available, course.list_assignments()) == ([], [HW1])


def test_an_unknown_assignment_is_refused(course):
    with pytest.raises(CoursekitError, match="hw7"):
        update_course(course, ["hw7"])


def test_a_course_of_the_first_release_updates_without_conflicts(tmp_path):
    shutil.unpack_archive(Path(__file__).with_name("course_0.1.0.tar.xz"), tmp_path / ".course")
    course = Course(tmp_path.resolve() / ".course")
    assert update_course(course).skipped == [HW1]
    (change,) = update_course(course, [HW1]).update.changes
    assert not change.has_conflict
    assert read_sources(course)["title"] == "New"
    assert (course.root / ".gitignore").is_file()
