"""``coursekit init NEXT --from LAST``: a new term with the last one's material and no students."""

import os
import shutil
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import tomlkit

from coursekit.errors import CoursekitError
from coursekit.grading.commands.init import validate_new_directory, write_gitignore
from coursekit.grading.common.files import (
    TEMPLATES_DIRECTORY,
    list_content_files,
    write_file_atomically,
)
from coursekit.grading.course.config import CONFIG_FILENAME, get_option
from coursekit.grading.course.layout import STEPS, Course
from coursekit.grading.course.settings import SETTINGS_FILENAME, load_settings
from coursekit.grading.updates.origins import ORIGINS_FILENAME

# The keys of an assignment's table that neither name a student nor belong to one term.
_REUSABLE_KEYS = ["late", "weight", "out_of", "lms_column", "files", "test_files", "withheld"]
_REUSABLE_KEYS += ["accepted_tests", "forbidden_libraries"]


@dataclass(frozen=True)
class NextTerm:
    """`not_copied` are the last term's top-level names. `undated` need a new due date."""

    course: Course
    not_copied: list[str]
    undated: list[str]


def init_next_term(directory: Path, last_directory: Path) -> NextTerm:
    """Copy the assignments, declarations, rubrics and settings. Nothing is overwritten."""
    validate_new_directory(directory)
    last = Course(last_directory.resolve())
    if not (last.root.is_dir() and last.list_assignments()):
        raise CoursekitError(f"{last_directory} has no assignments: name a course directory.")
    undated = [name for name, rules in load_settings(last).assignments.items() if rules.due]
    names = _list_material(last)
    if existing := [name for name in names if os.path.lexists(directory / name)]:
        raise CoursekitError(f"{directory} has {existing[0]} already: choose a new directory.")
    for name in names:
        (directory / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(last.root / name, directory / name)
    write_file_atomically(directory / SETTINGS_FILENAME, _format_settings(last).encode())
    course = _separate_configuration(directory.resolve(), last)
    write_gitignore(course)
    (directory / "exercises").mkdir(exist_ok=True)
    copied = {name.partition("/")[0] for name in names} | {SETTINGS_FILENAME, "exercises"}
    others = [path.name for path in last.root.glob("[!._]*") if path.name not in copied]
    return NextTerm(course, sorted(others), undated)


def _list_material(course: Course) -> list[str]:
    """Relative paths. Material that lies outside the course's root stays shared."""
    directories = [course.root / "exercises", course.root / "rubrics"]
    directories += map(course.get_source_directory, course.list_assignments())
    source = course.get_step_directory("source")
    if not any(course.get_step_directory(step).is_relative_to(source) for step in STEPS[1:]):
        directories.append(source)
    paths = [path / name for path in directories for name in list_content_files(path)]
    for option in ("header", "footer"):
        paths.append(course.root / get_option(course.config, "IncludeHeaderFooter", option, ""))
    paths += [course.root / ORIGINS_FILENAME, course.root / CONFIG_FILENAME]
    paths += course.root.glob("*.py")  # plugins that the configuration imports
    names = {Path(os.path.relpath(path, course.root)) for path in paths if path.is_file()}
    return sorted(name.as_posix() for name in names if name.parts[0] != "..")


def _format_settings(last: Course) -> str:
    """The last term's values in a new course.toml. Its comments may name students, and stay out."""
    path = last.root / SETTINGS_FILENAME
    table = tomlkit.parse(path.read_text("utf-8-sig") if path.exists() else "").unwrap()
    assignments = table.pop("assignments", {})
    document: Any = tomlkit.parse((TEMPLATES_DIRECTORY / SETTINGS_FILENAME).read_text("utf-8"))
    for key, value in table.items():
        if key in document:
            document[key].update(value)
        else:
            document[key] = value
    text = tomlkit.dumps(document)
    for name, rules in assignments.items():
        reusable = {key: value for key, value in rules.items() if key in _REUSABLE_KEYS}
        heading, *lines = tomlkit.dumps({"assignments": {name: {"due": ""} | reusable}}).split("\n")
        lines[0] = f'# due = "{rules["due"]}"  # last term' if "due" in rules else '# due = ""'
        text += "\n" + "\n".join([heading, *lines])
    return text


def _separate_configuration(root: Path, last: Course) -> Course:
    """Override each option under which the new term would share the last one's records."""
    path, course = root / CONFIG_FILENAME, Course(root)
    options = {}
    if (root / course.get_option("root", ".")).resolve() != root:
        options["root"] = str(root)
    if course.db_url == last.db_url:
        options["db_url"] = ""
    for step in STEPS[1:]:
        if course.get_step_directory(step).resolve() == last.get_step_directory(step).resolve():
            options[f"{step}_directory"] = step
    if last.course_id:  # the exchange files submissions under it
        options["course_id"] = root.name + "-next" * (root.name == last.course_id)
    if options:
        lines = ["", "# This term's own records, apart from the last term's."]
        lines += [f"c.CourseDirectory.{name} = {value!r}" for name, value in options.items()]
        content = path.read_bytes() if path.exists() else b""
        write_file_atomically(path, content + "\n".join([*lines, ""]).encode())
    return Course(root)
