"""Who gets each file beside a source notebook."""

import pytest
from nbformat.v4 import new_code_cell, new_markdown_cell

from coursekit.grading.assignment.files import classify_files
from coursekit.grading.assignment.loader import load_assignment
from coursekit.grading.course.settings import AssignmentSettings
from tests.grading.harness import create_test, hide
from tests.grading.helpers import create_cell, write_files

NAMES = ["train.csv", "labels.csv", "solution.py", "more.py", ".settings", "img/a.png", "img/b.png"]
NAMES += ["data/1.txt", "data/answers.txt"]
FILES = dict.fromkeys(NAMES, "") | {"tools.py": "from more import x"}


@pytest.fixture
def classify(create_harness):
    def classify_with(*cells, **settings):
        harness = create_harness({}, *cells)
        write_files(harness.source_directory, FILES | {".DS_Store": "", "old/a.ipynb": ""})
        assignment = load_assignment(harness.course, "ps1")
        return classify_files(harness.source_directory, assignment, AssignmentSettings(**settings))

    return classify_with


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("open('train.csv'), open('.settings')", [".settings", "train.csv"]),
        ("open('other/train.csv')", []),
        ("def f():\n    'Compare with labels.csv.'", []),
        ("!head train.csv", ["train.csv"]),
        ("open('pretrain.csv'), open('train.csv.gz')", []),
        ("x = 1  # compare with labels.csv", []),
        ("import os, tools", ["more.py", "tools.py"]),
        ("%run more", ["more.py"]),
        ("Path('img') / 'a.png'", ["img/a.png"]),
        ("glob('img/*.png')", ["img/a.png", "img/b.png"]),
        ("os.walk('./img/')", ["img/a.png", "img/b.png"]),
        ("open(f'img/{name}.png')", ["img/a.png", "img/b.png"]),
        ("glob('data/*.txt')", ["data/1.txt"]),
        ("open('data/answers.txt')", ["data/answers.txt"]),
        ("os.listdir('.'), glob('*'), open(f'{name}.csv')", []),
    ],
)
def test_code_releases_the_files_that_it_certainly_uses(classify, source, expected):
    roles = classify(new_code_cell(source))
    assert roles.released == expected
    assert roles.undecided == sorted(FILES.keys() - expected)
    assert roles.withheld == ["old/a.ipynb"]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Load train.csv.", ["train.csv"]),
        ("![plot](./img/a.png)", ["img/a.png"]),
        ("Import the `tools` module.", ["more.py", "tools.py"]),
        ("Write `tools`, and submit `more.ipynb`.", []),
        ("Use more tools to write a solution.", []),
        ("Do not look for solution.py.", []),
    ],
)
def test_prose_releases_the_files_that_it_names(classify, text, expected):
    assert classify(new_markdown_cell(text)).released == expected


def test_a_file_of_the_hidden_tests_is_not_released_even_if_a_glob_matches_it(classify):
    test = create_test("test", hide("open('labels.csv')"))
    roles = classify(test)
    assert (roles.test_files, "labels.csv" in roles.undecided) == (["labels.csv"], False)
    roles = classify(test, new_code_cell("glob('*.csv')"))
    assert (roles.released, "labels.csv" in roles.undecided) == (["train.csv"], True)


def test_a_file_that_only_the_model_solution_reads_is_undecided(classify):
    roles = classify(create_cell("answer", "open('train.csv')", solution=True))
    assert (roles.released, "train.csv" in roles.undecided) == ([], True)


def test_the_settings_decide_everything(classify):
    roles = classify(
        new_code_cell("open('train.csv')"),
        files=("*",),
        test_files=("data",),
        withheld=("*.csv", "sol*"),
    )
    assert (roles.undecided, roles.test_files) == ([], ["data/1.txt", "data/answers.txt"])
    assert roles.withheld == ["labels.csv", "solution.py", "train.csv"]
    assert "img/a.png" in roles.released


@pytest.mark.parametrize(
    "cell",
    [
        new_markdown_cell("You are scored against img/a.png, which you do not get."),
        new_code_cell("join('img', 'b.png'), join('data', 'a.png')"),
    ],
)
def test_weak_evidence_does_not_release_a_hidden_tests_file(classify, cell):
    roles = classify(cell, create_test("test", hide("open('img/a.png')")))
    assert "img/a.png" in set(roles.undecided) & set(roles.test_files) - set(roles.released)


def test_data_that_the_question_the_solution_and_hidden_tests_use_is_released(classify):
    answer = create_cell("answer", "open('train.csv')", solution=True)
    test = create_test("test", hide("open('train.csv')"))
    assert classify(new_markdown_cell("Load train.csv."), answer, test).released == ["train.csv"]


@pytest.mark.parametrize("source", ["%%writefile more.py\nx = 1", "open('more.py', 'w').write('')"])
def test_the_model_solutions_output_is_undecided_and_absent_during_grading(classify, source):
    roles = classify(
        create_cell("answer", source, solution=True), create_test("test", "import more")
    )
    assert "more.py" in set(roles.undecided) - {*roles.released, *roles.test_files}
