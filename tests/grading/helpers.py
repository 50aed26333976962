"""What the tests of grading and of the LMS share."""

import io
import os
import subprocess
import sys
import zipfile
from pathlib import Path

import nbformat
from nbgrader.api import Gradebook

from coursekit.grading.assignment.preprocess import preprocess_assignment

HW1 = "hw1_typology"
KERNEL_METADATA = {
    "kernelspec": {"name": "python3", "display_name": "Python 3", "language": "python"}
}


def create_cell(name, source, create=nbformat.v4.new_code_cell, **options):
    """A cell with nbgrader's metadata."""
    flags = dict.fromkeys(("grade", "solution", "locked", "task"), False)
    metadata = {"grade_id": name, "schema_version": 3} | flags | options
    return create(source, id=name, metadata={"nbgrader": metadata})


def get_grade_id(cell):
    return cell.metadata.get("nbgrader", {}).get("grade_id")


def create_student_version(path, course=None):
    """The source notebook at `path`, as students receive it."""
    return preprocess_assignment(path.parent.name, path.parent, course).student_notebooks[path.name]


def insert_code_cells(notebook, *sources):
    """Insert cells below the title and the setup cell of a built-in assignment."""
    notebook.cells[2:2] = map(nbformat.v4.new_code_cell, sources)
    return notebook


def write_files(directory, files):
    """`files` maps relative paths to notebooks, text or bytes."""
    for name, content in files.items():
        if isinstance(content, dict):
            content = nbformat.v4.writes(nbformat.from_dict(content))
        (directory / name).parent.mkdir(parents=True, exist_ok=True)
        (directory / name).write_bytes(content.encode() if isinstance(content, str) else content)


def write_source(course, assignment, cells):
    course.get_source_directory(assignment).mkdir(parents=True, exist_ok=True)
    notebook = nbformat.v4.new_notebook(cells=cells, metadata=KERNEL_METADATA)
    nbformat.write(notebook, course.get_source_directory(assignment) / f"{assignment}.ipynb")


def edit_source(course, edit):
    """Call `edit` with the cells of hw1: as a list, and by name."""
    (path,) = course.list_notebooks(HW1)
    notebook = nbformat.read(path, as_version=4)
    edit(notebook.cells, {get_grade_id(cell): cell for cell in notebook.cells})
    nbformat.write(notebook, path)


def create_zip_archive(files, day=1):
    """The bytes of a zip of {name or ZipInfo: content}, with entries dated on a day of 2030."""
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, content in files.items():
            info = zipfile.ZipInfo(name, (2030, 1, day, 0, 0, 0)) if isinstance(name, str) else name
            archive.writestr(info, content, zipfile.ZIP_DEFLATED)
    return buffer.getvalue()


def save_manual_mark(course, student, cell, points=None, comment=None, *, assignment=HW1):
    """Mark an answer through nbgrader's own API, as formgrader does."""
    with Gradebook(course.db_url, course.course_id) as gradebook:
        if points is not None:
            grade = gradebook.find_grade(cell, assignment, assignment, student)
            grade.manual_score, grade.needs_manual_grade = points, False
        if comment:
            gradebook.find_comment(cell, assignment, assignment, student).manual_comment = comment
        gradebook.db.commit()


def create_jupyter_environment(directory):
    """Jupyter's settings and state go to `directory`, and this Python is on the PATH."""
    variables = ("JUPYTER_CONFIG_DIR", "JUPYTER_DATA_DIR", "JUPYTER_RUNTIME_DIR", "IPYTHONDIR")
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    return os.environ | {name: str(directory / name) for name in variables} | {"PATH": path}


def run_command(module, *arguments, cwd, env=None):
    """Run a command of coursekit or nbgrader, which must succeed, and return what it printed."""
    command = [sys.executable, "-m", module, *map(str, arguments)]
    process = subprocess.run(command, cwd=cwd, env=env, capture_output=True, encoding="utf-8")
    assert process.returncode == 0, process.stdout + process.stderr
    return process.stdout + process.stderr
