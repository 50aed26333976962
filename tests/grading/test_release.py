"""Students get what they need, and no secret."""

import base64
import io
import json
import os
import subprocess
import sys
import zipfile

import nbformat
import pytest
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook, new_output

from coursekit.errors import CoursekitError
from coursekit.grading.assignment.delimiters import DelimiterError
from coursekit.grading.common.files import list_content_files
from coursekit.grading.distribution.handout import write_handout
from coursekit.grading.release import UndecidedFilesError, release_assignment
from tests.grading.harness import DOUBLE_SOURCE, create_test, hide
from tests.grading.helpers import HW1, create_cell, edit_source, run_command, write_files

SECRET = "S3CRET" * 4  # also valid base64
CONFIG = """c.IncludeHeaderFooter.footer = 'footer.ipynb'
c.CourseDirectory.ignore.append('key.csv')
c.ClearMarkScheme.enforce_metadata = False
c.GenerateAssignment.post_convert_hook = 'coursekit.grading.release.after_generate_assignment'"""
PUBLIC_FILES = [".settings", "data/patients.csv", "ps1.ipynb", "tool.sh"]


def read_archive(content):
    """The bytes of all members, of nested archives too."""
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        members = map(archive.read, archive.namelist())
        return b"".join(read_archive(m) if m.startswith(b"PK\3\4") else m for m in members)


@pytest.fixture
def harness(create_harness):
    """A course with `SECRET` in every secret location."""
    answer = create_cell(
        "figure",
        "![](attachment:model.png)",
        new_markdown_cell,
        grade=True,
        solution=True,
        points=1,
    )
    answer.attachments = {"model.png": {"image/png": SECRET}}
    guide = f"![](attachment:q.png)\n=== BEGIN MARK SCHEME ===\n{SECRET}\n=== END MARK SCHEME ==="
    question = create_cell("question", guide, new_markdown_cell, locked=True)
    question.attachments = {"q.png": {"image/png": base64.b64encode(b"public").decode()}}
    code = create_cell("code", f"x = '{SECRET}'", solution=True)
    code.outputs = [new_output("stream", text=SECRET)]
    given = new_code_cell(
        "# key.csv has the key\nglob('data/*.csv'), open('.settings')\n!./tool.sh"
    )
    tests = {"test": hide(f"assert open('labels.csv').read() == '{SECRET}'")}
    harness = create_harness(tests, question, answer, code, given, config=CONFIG)
    notebook = nbformat.read(harness.source_directory / "ps1.ipynb", as_version=4)
    notebook.metadata.widgets = {"state": {"outputs": SECRET}}
    secret_names = [
        "labels.csv",
        "key.csv",
        "notes/marking.md",
        ".ipynb_checkpoints/ps1.ipynb",
        ".git/x",
    ]
    files = dict.fromkeys(secret_names, SECRET) | dict.fromkeys(PUBLIC_FILES, "public")
    write_files(harness.source_directory, files | {"ps1.ipynb": notebook})
    (harness.source_directory / "tool.sh").chmod(0o755)
    write_files(
        harness.course.root,
        {"footer.ipynb": new_notebook(cells=[create_test("footer", hide(f"'{SECRET}'"))])},
    )
    harness.write_settings(withheld=["notes"])
    return harness


@pytest.mark.parametrize("command", [("coursekit", "release"), ("nbgrader", "generate_assignment")])
def test_no_secret_is_released_or_handed_out(harness, command):
    course, directory = harness.course, harness.course.get_release_directory("ps1")
    run_command(*command, "ps1", cwd=course.root)
    paths = sorted(path for path in directory.rglob("*") if path.is_file())
    assert [path.relative_to(directory).as_posix() for path in paths] == PUBLIC_FILES
    assert os.access(directory / "tool.sh", os.X_OK)
    assert list(nbformat.read(directory / "ps1.ipynb", 4).cells[2].attachments) == ["q.png"]
    handout = write_handout(course).read_bytes()
    assert b"ps1/.settings" in handout
    assert SECRET.encode() not in read_archive(handout) + b"".join(p.read_bytes() for p in paths)


def test_an_undecided_file_stops_the_release_and_changes_nothing(harness):
    release_assignment(harness.course, "ps1")
    write_files(harness.source_directory, {"solutions.py": SECRET, "data/answers.csv": SECRET})
    with pytest.raises(UndecidedFilesError) as raised:
        release_assignment(harness.course, "ps1")
    assert raised.value.filenames == ["data/answers.csv", "solutions.py"]
    assert list_content_files(harness.course.get_release_directory("ps1")) == PUBLIC_FILES


@pytest.mark.slow
def test_an_undecided_file_stops_stock_nbgrader_too(harness):
    write_files(harness.source_directory, {"solutions.py": SECRET})
    command = [sys.executable, "-m", "nbgrader", "generate_assignment", "ps1"]
    process = subprocess.run(command, cwd=harness.course.root, capture_output=True, text=True)
    assert (process.returncode, "solutions.py" in process.stderr) == (1, True)
    assert list_content_files(harness.course.get_release_directory("ps1")) == []


def test_files_that_are_only_in_the_release_stay_and_are_listed(harness):
    assert release_assignment(harness.course, "ps1").extra == []
    (harness.source_directory / "data" / "patients.csv").unlink()
    write_files(harness.course.get_release_directory("ps1"), {"errata.txt": "x"})
    assert release_assignment(harness.course, "ps1").extra == ["data/patients.csv", "errata.txt"]


@pytest.mark.parametrize(
    ("first_line", "last_line"),
    [
        ("=== BEGIN MARKING SCHEME ===", "=== END MARKING SCHEME ==="),
        ("=== BEGIN MARK SHEME ===", "=== END MARK SCHEME ==="),
        ("=== begin mark scheme ===", "=== end mark scheme ==="),
        ("### BEGIN HIDDEN TEST", "### END HIDDEN TEST"),
        ("### BEGIN_SOLUTION", "### END_SOLUTION"),
        ("### START SOLUTION", "### END SOLUTION"),
        ("### BEIGN HIDDEN TESTS", ""),
        ("### END HIDDEN TESTS", ""),
        ("### HIDDEN TESTS BEGIN", "### HIDDEN TESTS END"),
        ("### HIDDEN TESTS", ""),
        ("### BEGIN SECRET TESTS", ""),
        ("### BEGINHIDDENTESTS", ""),
        ("=== BEGIN GRADING SCHEME ===", ""),
        ("=== MARK SCHEME ===", ""),
    ],
)
def test_a_misspelt_delimiter_stops_the_release(create_harness, first_line, last_line):
    harness = create_harness({}, new_markdown_cell(f"Why?\n{first_line}\n{SECRET}\n{last_line}"))
    with pytest.raises(DelimiterError) as raised:
        release_assignment(harness.course, "ps1")
    assert raised.value.line == first_line
    assert not harness.course.get_release_directory("ps1").exists()


def test_ordinary_headings_are_not_delimiters(create_harness):
    text = "# Solution\n## End of part 1\nBegin your solution here\nStart with the hidden layer"
    code = "start = solution[0]\nstate = hidden\n# Begin your solution\nend = solution.t"
    tests = {"labelled": f"### HIDDEN TESTS\n{hide('assert 1')}\nassert 2"}
    harness = create_harness(tests, new_markdown_cell(text), new_code_cell(code))
    release_assignment(harness.course, "ps1")
    assert list_content_files(harness.course.get_release_directory("ps1")) == ["ps1.ipynb"]


def test_stock_nbgrader_releases_the_same_built_in_assignment(course):
    directory = course.get_release_directory(HW1)
    expected = {path.name: json.loads(path.read_bytes()) for path in directory.iterdir()}
    run_command("nbgrader", "generate_assignment", HW1, "--force", cwd=course.root)
    assert {path.name: json.loads(path.read_bytes()) for path in directory.iterdir()} == expected
    assert set(expected) == {f"{HW1}.ipynb", "hw1.cases.json", "outline.progress.cases.json"}


def test_a_broken_source_is_named_and_leaves_the_release_unchanged(course):
    path = course.get_release_directory(HW1) / f"{HW1}.ipynb"
    expected = path.read_bytes()
    edit_source(course, lambda cells, _: cells[3].update(source="### BEGIN SOLUTION"))
    with pytest.raises(CoursekitError, match=r"hw1_typology\.ipynb"):
        release_assignment(course, HW1)
    assert path.read_bytes() == expected


def test_a_new_handout_unpacks_beside_the_old_one(course):
    def list_top_directories():
        with zipfile.ZipFile(write_handout(course)) as archive:
            return {name.partition("/")[0] for name in archive.namelist()}

    first = list_top_directories()
    write_files(course.get_release_directory("hw2"), {"hw2.ipynb": "{}"})
    assert (len(first), len(first | list_top_directories())) == (1, 2)


def test_a_copy_with_the_solutions_stops_the_release(create_harness):
    harness = create_harness({}, new_markdown_cell("See paired.py and tour/intro.ipynb."))
    solved = new_notebook(cells=[new_code_cell("def double(x):\n    return 2 * x")])
    files = dict.fromkeys(["paired.py", "tour/intro.ipynb"], DOUBLE_SOURCE)
    write_files(harness.source_directory, files | {"ps1_solutions.ipynb": solved})
    with pytest.raises(UndecidedFilesError) as raised:
        release_assignment(harness.course, "ps1")
    assert raised.value.filenames == [*files, "ps1_solutions.ipynb"]


def test_hand_written_files_in_the_release_are_kept(create_harness):
    harness = create_harness({})
    write_files(harness.source_directory, {"stats.py": SECRET, "output/.gitkeep": ""})
    harness.write_settings(withheld=["stats.py"])
    files = {"lecture.ipynb": new_notebook(cells=[new_code_cell("1")]), "stats.py": "# stub"}
    write_files(harness.course.get_release_directory("ps1"), files)
    summary = release_assignment(harness.course, "ps1")
    assert (summary.released, summary.extra) == (["ps1.ipynb", "output/.gitkeep"], list(files))


def test_a_released_file_that_is_edited_and_then_withheld_is_withdrawn(harness):
    write_files(harness.source_directory, {"notes.md": "first"})
    harness.write_settings("assignments.ps1", files=["notes.md"], withheld=["notes/"])
    assert "notes.md" in release_assignment(harness.course, "ps1").released
    write_files(harness.source_directory, {"notes.md": "second"})
    harness.write_settings("assignments.ps1", withheld=["notes.md", "notes/"])
    release_assignment(harness.course, "ps1")
    assert list_content_files(harness.course.get_release_directory("ps1")) == PUBLIC_FILES
