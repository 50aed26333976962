"""The student build: coursekit without source notebooks and declarations."""

import base64
import hashlib
import io
import re
import zipfile
from collections.abc import Collection
from importlib.metadata import metadata
from pathlib import Path

from coursekit import __version__
from coursekit._utils.paths import BUILT_IN_DIRECTORY, DATA_DIRECTORY, PACKAGE_DIRECTORY
from coursekit.grading.common.files import compute_files_digest, list_files_recursively

_WITHHELD_PREFIXES = ("_content/", "checks/exercises/")
# A notebook server has JupyterLab already, and only instructors need nbgrader.
_REQUIREMENT_MARKERS = {"jupyterlab": "; extra == 'lab'", "nbgrader": None}
_EXTRAS = ("boost", "cnn", "lab")


def list_student_files() -> dict[str, Path]:
    """The files of the student build, by their path in an installation."""
    package_files = list_files_recursively(PACKAGE_DIRECTORY).items()
    files = {name: path for name, path in package_files if not name.startswith(_WITHHELD_PREFIXES)}
    files |= {
        f"_content/data/{n}": path for n, path in list_files_recursively(DATA_DIRECTORY).items()
    }
    return {f"coursekit/{name}": path for name, path in files.items()}


def create_zip_archive(files: dict[str, bytes], executables: Collection[str] = ()) -> bytes:
    """The same files always give the same bytes: entries carry no time."""
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, content in files.items():
            entry = zipfile.ZipInfo(name)
            entry.external_attr = (0o100755 if name in executables else 0o100644) << 16
            archive.writestr(entry, content, zipfile.ZIP_DEFLATED)
    return buffer.getvalue()


def build_wheel(*, with_declarations: bool = False) -> tuple[str, bytes]:
    """The wheel's file name and content, made from the installed files with no build tool."""
    paths = list_student_files()
    if with_declarations:  # for a grader, never for students
        declarations = list_files_recursively(BUILT_IN_DIRECTORY).items()
        paths |= {f"coursekit/checks/exercises/{name}": path for name, path in declarations}
    files = {name: path.read_bytes() for name, path in paths.items()}
    label = "grader" if with_declarations else "student"
    # pip replaces an installed build only if the version differs.
    version = f"{__version__}+{label}.g{compute_files_digest(files)[:8]}"
    dist_info = f"coursekit-{version}.dist-info"
    texts = {
        "METADATA": _format_metadata(version),
        "WHEEL": "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
        "entry_points.txt": "[console_scripts]\ncoursekit = coursekit.cli:main\n",
    }
    files |= {f"{dist_info}/{name}": text.encode() for name, text in texts.items()}
    record = [f"{name},sha256={_hash_content(data)},{len(data)}\n" for name, data in files.items()]
    files[f"{dist_info}/RECORD"] = "".join([*record, f"{dist_info}/RECORD,,\n"]).encode()
    return f"coursekit-{version}-py3-none-any.whl", create_zip_archive(files)


def _hash_content(content: bytes) -> str:
    return base64.urlsafe_b64encode(hashlib.sha256(content).digest()).decode().rstrip("=")


def _format_metadata(version: str) -> str:
    installed = metadata("coursekit")
    lines = ["Metadata-Version: 2.1", "Name: coursekit", f"Version: {version}", "License: MIT"]
    lines += [f"{key}: {installed[key]}" for key in ("Summary", "Requires-Python")]
    lines += [f"Provides-Extra: {extra}" for extra in _EXTRAS]
    for requirement in installed.get_all("Requires-Dist", []):
        extra = re.search(r"extra == .(\w+)", requirement)
        marker = _REQUIREMENT_MARKERS.get(re.split(r"[^\w-]", requirement)[0], "")
        if marker is not None and (extra is None or extra[1] in _EXTRAS):
            lines.append(f"Requires-Dist: {requirement}{marker}")
    return "\n".join(lines) + "\n"
