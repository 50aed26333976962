"""``coursekit lab``: a learner's own directory with the walkthroughs and assignments."""

import os
import shutil
import subprocess
import sys
import sysconfig
from collections.abc import Sequence
from dataclasses import dataclass, field
from importlib.util import find_spec
from pathlib import Path

from msgspec.structs import replace

from coursekit._utils.paths import ASSIGNMENTS_DIRECTORY, NOTEBOOKS_DIRECTORY
from coursekit.errors import CoursekitError
from coursekit.grading.commands.init import list_built_in_assignments
from coursekit.grading.common.files import (
    TEMPLATES_DIRECTORY,
    list_content_files,
    write_file_atomically,
)
from coursekit.grading.common.records import read_record
from coursekit.grading.distribution.handout import MANIFEST_FILENAME, HandoutManifest
from coursekit.grading.updates.directory import DirectoryUpdate
from coursekit.grading.updates.origins import read_origins

START_NOTEBOOK = Path("notebooks", "00_start.ipynb")
_MATERIAL_DIRECTORIES = ("notebooks", "assignments")


@dataclass(frozen=True)
class LabSummary:
    """With `is_older_handout`, only missing files were added."""

    update: DirectoryUpdate
    due_dates: dict[str, str] = field(default_factory=dict)
    is_older_handout: bool = False


def find_coursework_directory() -> Path:
    """The coursework directory that contains the working directory, or else ./coursework."""
    for directory in (Path.cwd(), *Path.cwd().parents):
        if (directory / START_NOTEBOOK).is_file():
            is_original = _is_handout(directory) or _is_checkout(directory)
            return Path("coursework") if is_original else directory
    return Path("coursework")


def copy_material(directory: Path, *, solutions: bool = False) -> LabSummary:
    """Add the course to `directory`, and update its questions and tests. Answers are kept."""
    if _is_checkout(directory):
        raise CoursekitError(f"{directory} holds the source notebooks: choose another directory.")
    origins = read_origins(directory, _MATERIAL_DIRECTORIES)
    paths: dict[str, Path] = {}
    files = _create_solutions() if solutions else {}
    manifest = HandoutManifest(origins.issued)
    if _is_handout(Path()):
        manifest = read_record(Path(MANIFEST_FILENAME), HandoutManifest)
        paths = _list_files(Path("notebooks")) | _list_files(Path("assignments"))
    elif ASSIGNMENTS_DIRECTORY.is_dir() and not origins.issued:  # a class's questions may differ
        paths = _list_files(NOTEBOOKS_DIRECTORY)
        files |= _create_assignments()
    elif not (directory / START_NOTEBOOK).is_file():
        raise CoursekitError("Run this command in the directory that handout.zip unpacked to.")
    files = {name: path.read_bytes() for name, path in paths.items()} | files

    if is_older := manifest.issued < origins.issued:
        files = {name: files[name] for name in files if not os.path.lexists(directory / name)}
    # Stored cases are nobody's work, and must follow an instructor's correction.
    for name in [name for name in files if name.endswith(".cases.json")]:
        write_file_atomically(directory / name, files.pop(name))
    origins = replace(origins, issued=max(origins.issued, manifest.issued))
    update = DirectoryUpdate(directory, origins, files, is_coursework=True)
    update.apply_changes()
    for change in update.changes:
        if change.name in paths and os.access(paths[change.name], os.X_OK | os.W_OK):
            shutil.copymode(paths[change.name], directory / change.name)
    return LabSummary(update, {} if is_older else manifest.due_dates, is_older)


def _is_handout(directory: Path) -> bool:
    has_material = (directory / START_NOTEBOOK).is_file() and (directory / "README.md").is_file()
    return has_material and any(directory.glob("coursekit-*.whl"))


def _is_checkout(directory: Path) -> bool:
    return (directory / START_NOTEBOOK).is_file() and (directory / "coursekit" / "cli").is_dir()


def _list_files(directory: Path) -> dict[str, Path]:
    return {f"{directory.name}/{name}": directory / name for name in list_content_files(directory)}


def _create_assignments() -> dict[str, bytes]:
    import nbformat

    from coursekit.grading.assignment.preprocess import preprocess_assignment
    from coursekit.grading.release import create_case_files

    files: dict[str, bytes] = {}
    for name in list_built_in_assignments():
        preprocessed = preprocess_assignment(name, ASSIGNMENTS_DIRECTORY / name)
        contents = create_case_files(preprocessed.assignment)
        for filename, notebook in preprocessed.student_notebooks.items():
            contents[filename] = f"{nbformat.writes(notebook)}\n".encode()
        files |= {f"assignments/{name}/{filename}": data for filename, data in contents.items()}
    return files


def _create_solutions() -> dict[str, bytes]:
    names = list_built_in_assignments()  # it refuses in the student build, which lacks nbformat

    import nbformat

    from coursekit.grading.commands.simulate import remove_delimiters

    files = {}
    for name in names:
        solution = nbformat.read(ASSIGNMENTS_DIRECTORY / name / f"{name}.ipynb", as_version=4)
        for cell in solution.cells:
            cell.source = remove_delimiters(cell.source)
        files[f"solutions/{name}.ipynb"] = nbformat.writes(solution).encode()
    return files


def open_jupyterlab(directory: Path, options: Sequence[str] = ()) -> int:
    """Run JupyterLab in `directory` until it is shut down, and return its exit status."""
    if find_spec("jupyterlab") is None:
        raise CoursekitError("JupyterLab is not installed: run python -m pip install jupyterlab.")
    os.chdir(directory)
    # Terminals find `coursekit` without an active environment. The configuration turns off
    # nbgrader's panels, which show only errors where there is no course and no exchange.
    prefixes = {
        "PATH": sysconfig.get_path("scripts"),
        "JUPYTER_CONFIG_PATH": str(TEMPLATES_DIRECTORY / "jupyter"),
    }
    for name, prefix in prefixes.items():
        os.environ[name] = os.pathsep.join(filter(None, [prefix, os.environ.get(name)]))
    command = [sys.executable, "-m", "jupyterlab", f"--ServerApp.root_dir={Path.cwd()}"]
    command.append(f"--LabApp.default_url=/lab/tree/{START_NOTEBOOK.as_posix()}")
    if hasattr(os, "geteuid") and os.geteuid() == 0:  # as in a container
        command.append("--allow-root")
    if shell := os.environ.get("SHELL"):  # the default can be a login shell, which resets PATH
        command.append(f"--ServerApp.terminado_settings={ {'shell_command': [shell]} }")
    if os.name == "posix":  # exec, so that JupyterLab gets Ctrl-C and other signals itself
        sys.stdout.flush()
        os.execv(sys.executable, [*command, *options])
    return subprocess.call([*command, *options])
