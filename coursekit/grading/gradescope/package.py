"""Write the autograder zip: two scripts, coursekit, and a course with one assignment."""

import ast
import glob
import json
import sys
from contextlib import suppress
from dataclasses import asdict, dataclass
from importlib import metadata
from pathlib import Path

import msgspec

from coursekit.grading.assignment.digests import compute_tests_digest
from coursekit.grading.assignment.plan import GradingPlan, load_plan
from coursekit.grading.common.files import (
    TEMPLATES_DIRECTORY,
    compute_digest,
    list_content_files,
    write_file_atomically,
)
from coursekit.grading.course.config import CONFIG_FILENAME, get_option
from coursekit.grading.course.layout import Course
from coursekit.grading.distribution.student_build import build_wheel, create_zip_archive

MANIFEST_FILENAME = "autograder.json"
COURSE_DIRECTORY = "course"
_SCRIPTS = ("setup.sh", "run_autograder")
# Marks can depend on these, whether or not the model solution imports them.
_PINNED_DISTRIBUTIONS = ("nbgrader", "numpy", "scipy", "pandas", "scikit-learn")
# They name this machine's paths, databases and students.
_LOCAL_SECTIONS = ("CourseDirectory", "Exchange", "IncludeHeaderFooter")


class AutograderManifest(msgspec.Struct):
    """`plan_digest` shows whether the packed course defines the same tests as the original."""

    assignment: str
    plan_digest: str
    format: int = 1


@dataclass(frozen=True)
class AutograderSummary:
    path: Path
    automatic_points: float
    manual_points: float


def write_autograder(course: Course, name: str) -> AutograderSummary:
    """Write gradescope/NAME.zip, for an assignment that is released."""
    plan = load_plan(course, name)
    wheel_name, wheel = build_wheel(with_declarations=True)
    files = {
        # A checkout on Windows may have converted the line ends.
        **{s: (TEMPLATES_DIRECTORY / "gradescope" / s).read_text().encode() for s in _SCRIPTS},
        wheel_name: wheel,
        "python-version": f"{sys.version_info.major}.{sys.version_info.minor}\n".encode(),
        "requirements.txt": _format_requirements(course, plan).encode(),
        MANIFEST_FILENAME: msgspec.json.encode(AutograderManifest(name, compute_plan_digest(plan))),
    }
    files |= {f"{COURSE_DIRECTORY}/{n}": data for n, data in _collect_course(course, plan).items()}
    executables = [f"{COURSE_DIRECTORY}/source/{name}/{f}" for f in plan.executable_files]
    path = course.root / "gradescope" / f"{name}.zip"
    write_file_atomically(path, create_zip_archive(files, {*_SCRIPTS, *executables}))
    cells = plan.assignment.graded_cells
    automatic_points = sum(cell.max_points or 0 for cell in cells if cell.role == "test")
    manual_points = sum(cell.max_points or 0 for cell in cells if cell.role != "test")
    return AutograderSummary(path, automatic_points, manual_points)


def compute_plan_digest(plan: GradingPlan) -> str:
    """Of the tests, and of which of them and of their files are hidden."""
    hidden_cells = [cell.name for cell in plan.assignment.iterate_cells() if cell.has_hidden_tests]
    return compute_digest([compute_tests_digest(plan), *hidden_cells, *sorted(plan.private_files)])


def _collect_course(course: Course, plan: GradingPlan) -> dict[str, bytes]:
    """Only what grading reads: no gradebook, roster, submission or withheld file."""
    name = plan.assignment.name
    release_directory = course.get_release_directory(name)
    paths = {f"source/{name}/{path.name}": path for path in course.list_notebooks(name)}
    paths |= {
        f"release/{name}/{filename}": release_directory / filename
        for filename in list_content_files(release_directory)
    }
    for other in set(course.list_released_assignments()) - {name}:
        # The students' versions suffice to recognize a notebook of another assignment.
        notebooks = course.get_release_directory(other).glob("*.ipynb")
        paths |= {f"source/{other}/{path.name}": path for path in notebooks}
    paths |= {path.name: path for path in course.root.glob("autotests.yml")}
    options = _list_portable_options(course)
    for part in ("header", "footer"):
        if filename := get_option(course.config, "IncludeHeaderFooter", part, ""):
            paths[f"{part}.ipynb"] = course.root / filename
            options[f"IncludeHeaderFooter.{part}"] = f"{part}.ipynb"
    config = "".join(f"c.{key} = {value!r}\n" for key, value in options.items())
    return {
        **{filename: path.read_bytes() for filename, path in paths.items()},
        **{f"source/{name}/{filename}": content for filename, content in plan.files.items()},
        **{f"exercises/{filename}": content for filename, content in plan.declarations.items()},
        CONFIG_FILENAME: config.encode(),
        "course.toml": _format_settings(plan).encode(),
    }


def _list_portable_options(course: Course) -> dict[str, object]:
    """nbgrader's options that are plain data, from whichever of its files set them."""
    options: dict[str, object] = {"CourseDirectory.ignore": list(course.ignore_patterns)}
    for section, values in course.config.items():
        if isinstance(values, dict) and not section.startswith(_LOCAL_SECTIONS):
            for key, value in values.items():
                with suppress(ValueError, SyntaxError):
                    options[f"{section}.{key}"] = ast.literal_eval(repr(value))
    return options


def _format_settings(plan: GradingPlan) -> str:
    """The course's own course.toml names students and other assignments."""
    tables = {
        "limits": asdict(plan.limits),
        f"assignments.{json.dumps(plan.assignment.name, ensure_ascii=False)}": {
            "files": [glob.escape(name) for name in sorted(plan.files.keys() - plan.private_files)],
            "test_files": [glob.escape(name) for name in sorted(plan.private_files)],
            "accepted_tests": plan.accepted_tests,
            "forbidden_libraries": plan.forbidden_libraries,
        },
    }
    lines = []
    for title, values in tables.items():
        lines += [f"[{title}]"]
        lines += [f"{key} = {json.dumps(each, ensure_ascii=False)}" for key, each in values.items()]
    return "\n".join(lines) + "\n"


def _format_requirements(course: Course, plan: GradingPlan) -> str:
    """The installed versions of what the model solution imports, and the course's own list."""
    distributions = metadata.packages_distributions()
    modules = {module.partition(".")[0] for module in plan.imports} - {"coursekit"}
    names = {
        *_PINNED_DISTRIBUTIONS,
        *(n for module in modules for n in distributions.get(module, ())),
    }
    # An index has no local versions, such as 2.4.0+cpu.
    lines = [f"{name}=={metadata.version(name).partition('+')[0]}" for name in sorted(names)]
    lines += [path.read_text("utf-8-sig") for path in course.root.glob("requirements.txt")]
    return "\n".join(lines) + "\n"
