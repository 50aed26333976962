"""Students' versions of assignments, made by nbgrader's own preprocessors."""

import contextlib
import filecmp
import json
import os
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import msgspec
import nbformat

from coursekit.checks import OUTLINE_FILENAME, Outline, OutlineCell, check_names, store_cases
from coursekit.checks.catalog import NOTEBOOK_CASES_SUFFIX, serialize_cases
from coursekit.errors import CoursekitError, InputError
from coursekit.grading.assignment.answer_key import AnswerKey
from coursekit.grading.assignment.delimiters import validate_delimiters
from coursekit.grading.assignment.files import (
    classify_files,
    find_solved_notebooks,
    list_source_files,
)
from coursekit.grading.assignment.model import Assignment, AssignmentCell
from coursekit.grading.assignment.notebooks import get_nbgrader_metadata, read_cells
from coursekit.grading.assignment.plan import GradingPlan, load_plan
from coursekit.grading.assignment.preprocess import (
    create_converter,
    prepare_for_students,
    preprocess_assignment,
)
from coursekit.grading.assignment.rubric_syntax import validate_rubrics
from coursekit.grading.common.files import compute_digest, list_content_files, write_file_atomically
from coursekit.grading.common.records import read_record, write_record
from coursekit.grading.course.layout import STATE_DIRECTORY, Course
from coursekit.grading.course.settings import load_settings


class UndecidedFilesError(InputError):
    """`filenames` lie beside the source notebooks, and may or may not be for students."""

    def __init__(self, assignment: str, filenames: list[str]) -> None:
        listing = ", ".join(filenames[:20]) + ", ..." * (len(filenames) > 20)
        super().__init__(
            f"{assignment} was not released, as it is not certain whether students should get "
            f"{listing}. Under [assignments.{assignment}] in course.toml, list each in `files` to "
            "release it, in `test_files` if only tests read it, or in `withheld`. Patterns and "
            "directories work. A notebook cannot be withheld: move it out of the source directory."
        )
        self.filenames = filenames


@dataclass(frozen=True)
class ReleaseSummary:
    """The source directory's files. `extra` are in release/, but do not come from it."""

    released: list[str]
    withheld: list[str]
    extra: list[str]


class _ReleaseRecord(msgspec.Struct):
    """The digest of each file that the last release wrote, besides the notebooks."""

    digests: dict[str, str] = {}


def release_assignment(course: Course, name: str) -> ReleaseSummary:
    """Write release/<name>, and update the gradebook's cells. A refusal changes nothing."""
    from coursekit.grading.storage.gradebook.cells import sync_assignment

    converter, directory = create_converter(course), course.get_release_directory(name)
    converter.coursedir.assignment_id, converter.coursedir.student_id = name, "."
    converter.notebooks = list(map(str, course.list_notebooks(name)))
    with course.acquire_lock(name):
        with contextlib.chdir(course.root):
            converter.run_pre_convert_hook()
        preprocessed = preprocess_assignment(name, course.get_source_directory(name), course)
        files = _collect_files(course, preprocessed.assignment)
        sync_assignment(course, name)
        for filename, notebook in preprocessed.student_notebooks.items():
            write_file_atomically(directory / filename, f"{nbformat.writes(notebook)}\n".encode())
        for path in directory.glob("*.ipynb"):
            is_generated = any("checksum" in get_nbgrader_metadata(c) for c in read_cells(path))
            if is_generated and path.name not in preprocessed.student_notebooks:  # it was renamed
                path.unlink()
        summary = _write_files(course, name, files)
        if converter.post_convert_hook is not after_generate_assignment:
            with contextlib.chdir(course.root):
                converter.run_post_convert_hook()
    return summary


def after_generate_assignment(notebooks: list[str], **_: Any) -> None:
    """nbgrader's hook: make what ``nbgrader generate_assignment`` wrote equal to our release."""
    source, course = Path(notebooks[0]).resolve().parent, Course.find()
    names = course.list_assignments()
    name = next(name for name in names if course.get_source_directory(name).resolve() == source)
    directory = course.get_release_directory(name)
    try:
        files = _collect_files(course, preprocess_assignment(name, source, course).assignment)
    except CoursekitError as error:
        _remove_source_files(course, name, keep=set())
        for path in directory.glob("*.ipynb"):
            path.unlink()
        raise SystemExit(f"Error: {error}") from error  # nbgrader would ignore an exception
    for path in directory.glob("*.ipynb"):
        prepare_for_students(notebook := nbformat.read(path, as_version=4))
        write_file_atomically(path, f"{nbformat.writes(notebook)}\n".encode())
    _write_files(course, name, files)


def create_case_files(
    assignment: Assignment, course_root: Path | None = None, key: AnswerKey | None = None
) -> dict[str, bytes]:
    """The ``*.cases.json`` files of the checks that students see."""
    tests = assignment.graded_cells if GradingPlan(assignment).uses_checks else []
    names = [name for cell in tests for name in check_names(cell.student_source)]
    own_cases = key.visible_cases if key else {}
    modules: dict[str, dict[str, Any]] = {}
    for name in sorted(own_cases.keys() & check_names(assignment.student_text)):
        modules.setdefault(name.partition(".")[0], {})[name] = json.loads(own_cases[name])
    files = {
        m + NOTEBOOK_CASES_SUFFIX: serialize_cases(cases).encode() for m, cases in modules.items()
    }
    if "show_progress(" in assignment.student_text:
        files[OUTLINE_FILENAME] = msgspec.json.encode(_create_outline(assignment))
    with tempfile.TemporaryDirectory() as directory:
        store_cases(set(names) - own_cases.keys(), Path(directory), course_root)
        return files | {path.name: path.read_bytes() for path in Path(directory).iterdir()}


def _create_outline(assignment: Assignment) -> Outline:
    def describe_cell(cell: AssignmentCell) -> OutlineCell:
        names = list(check_names(cell.student_source))
        is_deferred = cell.has_hidden_tests or not names or "assert " in cell.student_source
        points = cell.max_points or 0.0
        return OutlineCell(cell.question, points, names, cell.is_manually_graded, is_deferred)

    notebooks = assignment.notebooks
    return Outline([[describe_cell(c) for c in n.cells if c.max_points] for n in notebooks])


def _collect_files(course: Course, assignment: Assignment) -> dict[str, bytes]:
    """What students get besides the notebooks. Raises if a secret may be released."""
    validate_delimiters(assignment)
    validate_rubrics(assignment)
    source = course.get_source_directory(assignment.name)
    settings = load_settings(course).get_assignment(assignment.name)
    roles = classify_files(source, assignment, settings, course.ignore_patterns)
    if undecided := roles.undecided + find_solved_notebooks(assignment, settings):
        raise UndecidedFilesError(assignment.name, undecided)
    files = {name: (source / name).read_bytes() for name in roles.released}
    key = load_plan(course, assignment.name).answer_key
    key.raise_errors()
    return files | create_case_files(assignment, course.root, key)


def _write_files(course: Course, name: str, files: dict[str, bytes]) -> ReleaseSummary:
    source, directory = course.get_source_directory(name), course.get_release_directory(name)
    _remove_source_files(course, name, keep=set(files))
    for path in directory.glob(f"*{NOTEBOOK_CASES_SUFFIX}"):  # an outdated one has priority
        path.unlink()
    for filename, content in files.items():
        write_file_atomically(path := directory / filename, content)
        if os.access(source / filename, os.X_OK):
            path.chmod(path.stat().st_mode | 0o111)
    digests = {filename: compute_digest([content]) for filename, content in files.items()}
    write_record(_get_record_path(course, name), _ReleaseRecord(digests))
    source_files = list_source_files(source)
    notebooks = [path.name for path in course.list_notebooks(name)]
    extra = [f for f in list_content_files(directory) if f not in files and f not in notebooks]
    return ReleaseSummary(
        released=notebooks + [filename for filename in source_files if filename in files],
        withheld=[filename for filename in source_files if filename not in files],
        extra=[filename for filename in extra if not filename.endswith(".cases.json")],
    )


def _get_record_path(course: Course, assignment: str) -> Path:
    return course.root / STATE_DIRECTORY / f"{assignment}.released.json"


def _remove_source_files(course: Course, assignment: str, keep: set[str]) -> None:
    """Delete the copies of source files, also of earlier versions. Handwritten files stay."""
    source = course.get_source_directory(assignment)
    directory = course.get_release_directory(assignment)
    digests = read_record(_get_record_path(course, assignment), _ReleaseRecord).digests
    for path in sorted(directory.rglob("*"), reverse=True):  # a directory follows its files
        name = path.relative_to(directory).as_posix()
        is_notebook = path.parent == directory and path.suffix == ".ipynb"
        if name in keep or is_notebook or not (source / name).exists():
            continue
        if path.is_dir():
            with contextlib.suppress(OSError):  # it is not empty
                path.rmdir()
        elif digests.get(name) == compute_digest([path.read_bytes()]) or filecmp.cmp(
            source / name, path, shallow=False
        ):
            path.unlink()
