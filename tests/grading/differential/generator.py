"""Generate a small plain nbgrader course, and simulated submissions, from a seed."""

import json
import random

import nbformat
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook

from tests.grading.differential.templates import (
    BODIES,
    EDITABLE_FILE_TEST,
    FILLERS,
    PREAMBLES,
    SHARED_FILE_TEST,
    TESTS,
    Template,
)
from tests.grading.helpers import KERNEL_METADATA, create_cell, get_grade_id, write_files

ASSIGNMENT = "ps1"
STUDENTS = ("right", "wrong", "blank")
STEPS = ("source", "release", "submitted", "autograded")
CONFIG_LOCATIONS = (
    "course",
    "config directory",
    "home",
    "json",
    "jupyter_config",
    "other directory",
)
OPTIONS = [
    {
        "ClearSolutions.begin_solution_delimeter": "<<< MINE",
        "ClearSolutions.end_solution_delimeter": ">>> MINE",
    },
    {
        "ClearHiddenTests.begin_test_delimeter": "HIDE FROM HERE",
        "ClearHiddenTests.end_test_delimeter": "SHOW AGAIN",
    },
    {
        "ClearSolutions.code_stub": {"python": "...  # your code"},
        "ClearSolutions.text_stub": "TODO",
    },
    {f"CourseDirectory.{step}_directory": f"my {step}" for step in STEPS},
    {"CourseDirectory.directory_structure": "{assignment_id}/{nbgrader_step}/{student_id}"},
    {"CourseDirectory.directory_structure": "{nbgrader_step}/{assignment_id}/{student_id}"},
    {"CourseDirectory.db_url": "sqlite:///ROOT/marks.sqlite"},
    {"NbGrader.db_url": "sqlite:///ROOT/old_option.sqlite"},
    {"CourseDirectory.ignore": ["key.csv", "drafts", ".ipynb_checkpoints", "__pycache__"]},
    {"CourseDirectory.groupshared": True},
    {"CourseDirectory.course_id": "ml101"},
    {"CourseDirectory.student_id_exclude": "blank"},
    {"IncludeHeaderFooter.header": "header.ipynb"},
    {"IncludeHeaderFooter.footer": "footer.ipynb"},
    {"Autograde.exclude_overwriting": {ASSIGNMENT: ["editable.py"]}},
    {"Execute.timeout": 90},
    {"ExecutePreprocessor.timeout": None},
    {"LockCells.lock_all_cells": True},
    {"IgnorePattern.enabled": True, "IgnorePattern.pattern": "benign"},
    {"ClearHiddenTests.enforce_metadata": False, "ClearSolutions.enforce_metadata": False},
]
DELIMITER_OPTIONS = {
    "BEGIN SOLUTION": "ClearSolutions.begin_solution_delimeter",
    "END SOLUTION": "ClearSolutions.end_solution_delimeter",
    "BEGIN HIDDEN TESTS": "ClearHiddenTests.begin_test_delimeter",
    "END HIDDEN TESTS": "ClearHiddenTests.end_test_delimeter",
}


class GeneratedCourse:
    """`deviations` gives, by student and cell, coursekit's points where it deliberately differs."""

    def __init__(self, seed):
        self._random = rng = random.Random(seed)
        self.options = {k: v for group in OPTIONS if rng.random() < 0.15 for k, v in group.items()}
        if self.options.get("CourseDirectory.directory_structure", "").startswith("{assignment"):
            self.options.pop("CourseDirectory.groupshared", None)  # nbgrader fails on the two
        self.config_location = CONFIG_LOCATIONS[seed % len(CONFIG_LOCATIONS)]
        self.has_settings_file = rng.random() < 0.3
        self.files, self.answers, self.deviations = {}, {"right": {}, "wrong": {}}, {}
        self._question_count, self._shows_resource_warnings = 0, False
        names = rng.choice([["sheet"]] * 4 + [["part1", "part2"], ["Part 10", "Part 9"]])
        self.notebooks = {name: self._create_cells(name) for name in names}
        if len(names) > 1:
            first, second = self.notebooks.values()
            first.append(
                new_code_cell("shared = open('shared.txt', 'w')\nshared.write('2')", id="w")
            )
            second += self._create_question(SHARED_FILE_TEST)
        cells = self.notebooks[names[0]]
        if "CourseDirectory.ignore" in self.options:
            self.files |= {"key.csv": "secret", "drafts/notes.txt": "secret"}
            cells.append(new_code_cell("# compare with key.csv", id="comment"))
        if "Autograde.exclude_overwriting" in self.options:
            self.files["editable.py"] = "TWO = 2"
            self.deviations["wrong", "why"] = None  # the edited file may hold that answer
            cells += self._create_question(EDITABLE_FILE_TEST)
        if "IgnorePattern.enabled" in self.options:
            source = "import sys\nif FUNC(2) != 4:\n    print('benign', file=sys.stderr)"
            cells += self._create_question(Template(source))

    def _create_cells(self, name):
        rng = self._random
        cells = [new_markdown_cell(f"# The exercises of {name}", id="title")]
        for index in range(rng.randint(2, 5)):
            if rng.random() < 0.4:
                filler = rng.choice(FILLERS)
                self._shows_resource_warnings |= "simplefilter" in filler.source
                metadata = {"tags": list(filler.tags)}
                cells.append(new_code_cell(filler.source, id=f"filler{index}", metadata=metadata))
            cells += self._create_question(rng.choice(TESTS))
        if rng.random() < 0.5:
            cells.append(
                create_cell(
                    "why", "Because.", new_markdown_cell, grade=True, solution=True, points=2
                )
            )
            self.answers["right"]["why"] = "It is a sum."
        if rng.random() < 0.3:
            text = "Draw it.\n=== BEGIN MARK SCHEME ===\nAxes.\n=== END MARK SCHEME ==="
            cells.append(
                create_cell("draw", text, new_markdown_cell, task=True, locked=True, points=1)
            )
        return cells

    def _create_question(self, template):
        rng, name = self._random, f"double{self._question_count}"
        self._question_count += 1
        points, is_plain = rng.choice([1, 2, 2.5, 4]), template is TESTS[0] or template is TESTS[1]

        def fill_in(text):
            for default, option in DELIMITER_OPTIONS.items():
                text = text.replace(default, self.options.get(option, default))
            return text.replace("FUNC", name).replace("POINTS", str(points))

        self.files |= {fill_in(path): fill_in(text) for path, text in template.files.items()}
        shares = dict(template.shares)
        if "ClearSolutions.code_stub" in self.options and shares.keys() == {"wrong"}:
            shares["blank"] = shares["wrong"]  # this stub returns None and raises no error
        if self._shows_resource_warnings and "open(" in template.source:
            shares["right"] = 1  # nbgrader fails it for the warning about an unclosed file
        for student, expression in (("right", "2 * x"), ("wrong", "x + 3")):
            body, writes_stderr = rng.choice(BODIES)
            if writes_stderr and not (is_plain or template.source.startswith("%run -i")):
                body, writes_stderr = "pass", False
            function = f"def {name}(x):\n    {body}\n    return {expression}"
            self.answers[student][name] = f"{rng.choice(PREAMBLES)}\n{function}".lstrip()
            if writes_stderr and student == "right":
                shares[student] = 1
        for student, share in shares.items():
            self.deviations[student, f"test_{name}"] = share and share * points
        solution = "def FUNC(x):\n    ### BEGIN SOLUTION\n    return 2 * x\n    ### END SOLUTION"
        test = create_cell(
            f"test_{name}", fill_in(template.source), grade=True, locked=True, points=points
        )
        test.metadata.tags = list(template.tags)
        return [create_cell(name, fill_in(solution), solution=True), test]

    def get_directory(self, root, step, student="."):
        structure = "{nbgrader_step}/{student_id}/{assignment_id}"
        return root / self.options.get("CourseDirectory.directory_structure", structure).format(
            nbgrader_step=self.options.get(f"CourseDirectory.{step}_directory", step),
            student_id=student,
            assignment_id=ASSIGNMENT,
        )

    def write_course(self, directory):
        """Returns the course's root, and the directory and variables to run commands with."""
        root, home = directory / "course", directory / "home"
        notebooks = {f"{name}.ipynb": create_notebook(c) for name, c in self.notebooks.items()}
        write_files(source := self.get_directory(root, "source"), self.files | notebooks)
        for path in source.glob("*.sh"):
            path.chmod(0o755)
        header = [create_cell("header", "HEADER_VALUE = 2", locked=True)]
        footer = [
            create_cell("footer", "assert 'shared' not in 'x'", grade=True, locked=True, points=4)
        ]
        write_files(
            root, {"header.ipynb": create_notebook(header), "footer.ipynb": create_notebook(footer)}
        )
        write_files(root, {"course.toml": ""} if self.has_settings_file else {})

        options, working_directory = dict(self.options), root
        variables = {"HOME": str(home), "JUPYTER_CONFIG_DIR": str(directory / "config")}
        path = directory / "config" / "nbgrader_config.py"
        match self.config_location:
            case "course":
                path = root / path.name
            case "home":
                path, variables["JUPYTER_CONFIG_DIR"] = home / ".jupyter" / path.name, ""
            case "json":
                path = root / "nbgrader_config.json"
            case "jupyter_config":
                path = path.with_name("jupyter_config.py")
            case "other directory":
                options["CourseDirectory.root"], working_directory = "ROOT", home
        text = "".join(f"c.{name} = {value!r}\n" for name, value in options.items())
        if path.suffix == ".json":
            sections = {}
            for name, value in options.items():
                sections.setdefault(name.split(".")[0], {})[name.split(".")[1]] = value
            text = json.dumps(sections)
        write_files(path.parent, {path.name: text.replace("ROOT", str(root))})
        home.mkdir(exist_ok=True)
        return root, working_directory, variables

    def write_submissions(self, root):
        release = self.get_directory(root, "release")
        for student in STUDENTS:
            files = {"editable.py": "TWO = 3"} if student == "wrong" else {}
            for path in release.glob("*.ipynb"):
                files[path.name] = notebook = nbformat.read(path, as_version=4)
                for cell in notebook.cells:
                    cell.source = self.answers.get(student, {}).get(get_grade_id(cell), cell.source)
            if "editable.py" not in self.files:
                files.pop("editable.py", None)
            write_files(self.get_directory(root, "submitted", student), files)


def create_notebook(cells):
    return new_notebook(cells=cells, metadata=KERNEL_METADATA)
