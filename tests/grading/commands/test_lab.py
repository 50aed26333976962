import re
import zipfile
from pathlib import Path

import nbformat
import pytest

from coursekit._utils.paths import CONTENT_DIRECTORY
from coursekit.errors import CoursekitError
from coursekit.grading.commands.lab import copy_material, find_coursework_directory
from coursekit.grading.commands.simulate import fill_answers
from coursekit.grading.distribution.handout import write_handout
from coursekit.grading.release import release_assignment
from tests.grading.helpers import HW1, edit_source, write_files

NOTEBOOK = f"assignments/{HW1}/{HW1}.ipynb"


def test_lab_adds_blank_assignments_and_overwrites_no_work(tmp_path, monkeypatch):
    write_files(tmp_path, {NOTEBOOK: "my work"})
    changes = copy_material(tmp_path, solutions=True).update.changes
    assert (tmp_path / NOTEBOOK).read_text() == "my work"
    assert [change.name for change in changes if change.action != "added"] == [NOTEBOOK]
    project = tmp_path / "assignments/project/project.ipynb"
    assert "NotImplementedError" in project.read_text("utf-8")
    assert (tmp_path / "assignments" / HW1 / "hw1.cases.json").is_file()
    solution = (tmp_path / "solutions" / f"{HW1}.ipynb").read_text("utf-8")
    assert "ddof=1" in solution and "Oversampling moves the boundary" in solution
    assert "BEGIN" not in solution
    monkeypatch.chdir(project.parent)
    assert find_coursework_directory() == tmp_path


def test_lab_never_writes_into_the_repository(monkeypatch):
    monkeypatch.chdir(CONTENT_DIRECTORY)
    assert find_coursework_directory() == Path("coursework")
    with pytest.raises(CoursekitError, match="source notebooks"):
        copy_material(Path())


def test_only_a_newer_handout_corrects_a_question(course, tmp_path, monkeypatch):
    def unpack_handout(name):
        with zipfile.ZipFile(write_handout(course)) as archive:
            archive.extractall(tmp_path / name)
        return next((tmp_path / name).iterdir())

    def run_lab(working_directory):
        monkeypatch.chdir(working_directory)
        return copy_material(path.parents[2])

    path, first = tmp_path / "coursework" / NOTEBOOK, unpack_handout("first")
    run_lab(first)
    start_page = (first / "notebooks/00_start.ipynb").read_text("utf-8")
    assert re.findall(r"\(\.\./(assignments/.*?)\)", start_page) == [NOTEBOOK]
    nbformat.write(fill_answers(nbformat.read(path, 4), {"remedy": "My answer"}), path)
    edit_source(course, lambda _, cells: cells["q_shares"].update(source="### 6. Corrected"))
    settings = 'timezone = "Europe/Berlin"\n[assignments.hw1]\ndue = "2030-02-01 18:00"'
    write_files(course.root, {"course.toml": settings})
    release_assignment(course, HW1)
    summary = run_lab(second := unpack_handout("second"))
    assert [cell.question for cell in summary.update.changes[0].cells] == ["6. Corrected"]
    assert summary.due_dates == {HW1: "Friday 2030-02-01 at 18:00 (Europe/Berlin)"}
    assert summary.due_dates[HW1] in (second / "README.md").read_text()
    corrected = path.read_text("utf-8")
    assert "6. Corrected" in corrected and "My answer" in corrected
    assert run_lab(first).is_older_handout
    run_lab(tmp_path)  # the installed package has the question's first wording
    assert path.read_text("utf-8") == corrected
