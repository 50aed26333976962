"""handout.zip: the student build, the walkthroughs and the assignments released so far."""

import os
import re
import tempfile
from datetime import UTC, date, datetime
from pathlib import Path

import msgspec

from coursekit._utils.paths import NOTEBOOKS_DIRECTORY
from coursekit.checks import store_cases
from coursekit.grading.common.files import (
    TEMPLATES_DIRECTORY,
    compute_files_digest,
    list_content_files,
    list_files_recursively,
    write_file_atomically,
)
from coursekit.grading.common.records import encode_record
from coursekit.grading.course.layout import Course
from coursekit.grading.course.settings import load_settings
from coursekit.grading.distribution.student_build import build_wheel, create_zip_archive

MANIFEST_FILENAME = "handout.json"


class HandoutManifest(msgspec.Struct):
    """`issued` is an ISO time in UTC, by which `coursekit lab` tells the newer of two handouts."""

    issued: str = ""
    due_dates: dict[str, str] = {}


def write_handout(course: Course) -> Path:
    """Write the course's handout.zip."""
    paths = {f"notebooks/{n}": p for n, p in list_files_recursively(NOTEBOOKS_DIRECTORY).items()}
    for assignment in course.list_released_assignments():
        directory = course.get_release_directory(assignment)
        paths |= {
            f"assignments/{assignment}/{n}": directory / n for n in list_content_files(directory)
        }
    for path in course.get_step_directory("release").glob("[!.]*"):  # such as a syllabus
        paths |= {f"assignments/{path.name}": path} if path.is_file() else {}
    files = {name: path.read_bytes() for name, path in paths.items()}
    # The start page links to all homeworks, and this handout may hold only some.
    files["notebooks/00_start.ipynb"] = re.sub(
        rb"\[([^][]+)\]\(\.\./(assignments/[^)]+)\)",
        lambda link: link[0] if link[2].decode() in paths else link[1],
        files["notebooks/00_start.ipynb"],
    )
    with tempfile.TemporaryDirectory() as temporary_directory:
        store_cases(["start.ratio"], Path(temporary_directory))
        cases = Path(temporary_directory, "start.cases.json").read_bytes()
    wheel_name, wheel = build_wheel()
    due_dates = _format_due_dates(course)
    due_lines = "".join(f"- `{name}` is due on {time}.\n" for name, time in due_dates.items())
    readme = (TEMPLATES_DIRECTORY / "handout.md").read_text("utf-8")
    readme = readme.format(wheel=wheel_name, due_dates=due_lines and f"\n{due_lines}")
    files |= {"notebooks/start.cases.json": cases, wheel_name: wheel, "README.md": readme.encode()}
    # Each handout unpacks into a directory of its own, never over last week's.
    top = f"handout-{date.today()}-{compute_files_digest(files)[:8]}"
    manifest = HandoutManifest(datetime.now(UTC).isoformat(timespec="microseconds"), due_dates)
    files[MANIFEST_FILENAME] = encode_record(manifest)
    archive = create_zip_archive(
        {f"{top}/{name}": content for name, content in files.items()},
        executables={f"{top}/{name}" for name, path in paths.items() if os.access(path, os.X_OK)},
    )
    write_file_atomically(course.root / "handout.zip", archive)
    return course.root / "handout.zip"


def _format_due_dates(course: Course) -> dict[str, str]:
    settings = load_settings(course)
    times = {name: settings.get_assignment(name).due for name in course.list_released_assignments()}
    return {name: f"{t:%A %Y-%m-%d at %H:%M} ({t.tzinfo})" for name, t in times.items() if t}
