"""Release and grade one generated course with stock nbgrader and with coursekit, and compare."""

import json
import multiprocessing
import os
import runpy
import sqlite3
import stat
import sys
from contextlib import closing
from pathlib import Path

from platformdirs import user_cache_path

from tests.grading.differential.generator import ASSIGNMENT, GeneratedCourse

CONTEXT = multiprocessing.get_context("forkserver")  # importing nbgrader takes seconds
CONTEXT.set_forkserver_preload(["nbgrader.apps", "coursekit.grading.release", __name__])
MARKS_QUERY = """
SELECT s.student_id, n.name, c.name, g.auto_score FROM grade g
JOIN base_cell c ON c.id = g.cell_id
JOIN notebook n ON n.id = c.notebook_id
JOIN submitted_notebook sn ON sn.id = g.notebook_id
JOIN submitted_assignment s ON s.id = sn.assignment_id"""


def run_module(arguments, working_directory, variables, log_path):
    os.environ.update(variables)
    os.chdir(working_directory)
    with open(log_path, "a") as log:
        os.dup2(log.fileno(), 1)
        os.dup2(log.fileno(), 2)
    sys.argv = list(arguments)
    runpy.run_module(arguments[0], run_name="__main__")


def record_outcome(course, directory, commands):
    """Run the release command and the grade command. Returns the released files and the marks."""
    root, working_directory, variables = course.write_course(directory)
    variables["XDG_CACHE_HOME"] = str(user_cache_path())
    variables["PATH"] = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    for arguments in commands:
        options = (arguments, working_directory, variables, directory / "log")
        (process := CONTEXT.Process(target=run_module, args=options)).start()
        process.join()
        if arguments is commands[0]:
            assert process.exitcode == 0, (directory / "log").read_text()
            course.write_submissions(root)
    release, outcome = course.get_directory(root, "release"), {}
    for path in filter(Path.is_file, release.rglob("*")):
        content = json.loads(path.read_bytes()) if path.suffix == ".ipynb" else path.read_text()
        outcome[f"file {path.relative_to(release)}"] = content
    outcome["group can write"] = all(p.stat().st_mode & stat.S_IWGRP for p in release.iterdir())
    databases = sorted([*root.glob("*.db"), *root.glob("*.sqlite")])
    outcome["databases"] = [path.name for path in databases]
    with closing(sqlite3.connect(databases[0])) as database:
        for student, notebook, cell, points in database.execute(MARKS_QUERY):
            outcome[f"mark {student} {cell} {notebook}"] = points
    return outcome


def run_nbgrader(course, directory):
    commands = [
        ("nbgrader", "generate_assignment", ASSIGNMENT),
        ("nbgrader", "autograde", ASSIGNMENT),
    ]
    return record_outcome(course, directory / "nbgrader", commands)


def run_coursekit(course, directory, sandbox):
    option = "--sandbox" if sandbox else "--no-sandbox"
    commands = [("coursekit", "release"), ("coursekit", "grade", ASSIGNMENT, "--jobs=1", option)]
    return record_outcome(course, directory / "coursekit", commands)


def apply_deviations(course, outcome):
    """nbgrader's outcome, with the points that coursekit deliberately gives instead."""
    return {
        key: course.deviations.get(tuple(key.split()[1:3]), value) for key, value in outcome.items()
    }


def compare_course(seed, directory, sandbox):
    """The expected outcome, and coursekit's."""
    course = GeneratedCourse(seed)
    expected = apply_deviations(course, run_nbgrader(course, directory))
    return expected, run_coursekit(course, directory, sandbox)
