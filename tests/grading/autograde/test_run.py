"""The files that a submission runs with."""

import pytest
from nbformat.v4 import new_code_cell, new_notebook

from tests.grading.harness import RIGHT, create_test
from tests.grading.helpers import KERNEL_METADATA, create_cell, write_files

TESTS = {
    "dotfile": "assert open('.settings').read() == 'x'",
    "executable": "import subprocess\nassert subprocess.check_output('./tool.sh') == b'x\\n'",
    "glob": "import glob\nassert len(glob.glob('data/*.txt')) == 2",
    "own_dotfile": "assert open('.gitignore').read() == 'mine'",
    "editable": "assert open('editable.txt').read() == 'mine'",
    "own_notebook": "import nbformat\nassert nbformat.read('ps1.ipynb', 4).cells[0].source",
    "ignored": "import os\nassert not os.path.exists('key.csv')",
}
FILES = {".settings": "x", "tool.sh": "#!/bin/sh\necho x", "data/a.txt": "", "data/b.txt": ""}
CONFIG = """c.CourseDirectory.ignore.append('key.csv')
c.Autograde.exclude_overwriting = {'ps1': ['editable.txt']}"""


@pytest.mark.parametrize("has_settings", [False, True])
def test_tests_find_their_files_with_and_without_course_toml(create_harness, has_settings):
    harness = create_harness(TESTS, config=CONFIG)
    write_files(harness.source_directory, FILES | {"editable.txt": "theirs", "key.csv": ""})
    write_files(harness.course.root, {"course.toml": ""} if has_settings else {})
    (harness.source_directory / "tool.sh").chmod(0o755)
    own_files = {"work/.gitignore": "mine", "work/editable.txt": "mine"}
    harness.submit_work(
        "ann", {"work/renamed.ipynb": harness.create_notebook(double=RIGHT)} | own_files
    )
    harness.grade_class()
    assert harness.get_points("ann") == dict.fromkeys(TESTS, 3)


def test_notebooks_share_a_directory_but_no_variables(create_harness):
    writer = new_code_cell("file = open('shared.txt', 'w')\nfile.write(str(double(2)))")
    harness = create_harness({"first": "assert double(2) == 4"}, writer)
    cells = [
        create_test("second", "assert open('shared.txt').read() == '4' and 'double' not in dir()"),
        create_cell("crash", "pass", solution=True),
        create_test("third", "assert open('shared.txt').read() == '4'"),
    ]
    write_files(
        harness.source_directory, {"ps2.ipynb": new_notebook(cells=cells, metadata=KERNEL_METADATA)}
    )
    first = harness.create_notebook(double=RIGHT)
    second = harness.create_notebook("ps2", crash="import os; os._exit(1)")
    harness.submit_work("ann", {"ps1.ipynb": first, "ps2.ipynb": second})
    harness.submit_work("bob", {"ps1.ipynb": first})
    harness.grade_class()
    assert harness.get_points("ann") == {"first": 3, "second": 3, "third": 3}
    assert harness.get_points("bob") == {"first": 3, "second": 0, "third": 0}


def test_a_footers_test_counts(create_harness):
    config = "c.IncludeHeaderFooter.footer = 'footer.ipynb'"
    harness = create_harness(
        {"a": "assert double(1) == 2", "b": "assert double(2) == 4"}, config=config
    )
    footer = [create_test("footer", "assert double(3) == 6", points=4)]
    write_files(harness.course.root, {"footer.ipynb": new_notebook(cells=footer)})
    harness.submit_answers(ann=RIGHT)
    harness.grade_class()
    assert (harness.get_result("ann").points, harness.get_result("ann").max_points) == (10, 10)


def test_the_instructors_private_copy_of_an_editable_file_is_only_the_models(create_harness):
    config = "c.Autograde.exclude_overwriting = {'ps1': ['mylib.py']}"
    harness = create_harness({"test": "assert open('mylib.py').read()"}, config=config)
    write_files(harness.source_directory, {"mylib.py": "TWO = 2"})
    harness.write_settings(test_files=["mylib.py"])
    harness.submit_answers(ann=RIGHT)
    assert harness.grade_class().blank_passes == {}
    assert harness.get_points("ann") == {"test": 0}
