"""Honest accidents, graded as one class. Each costs only what it must."""

import copy
import json

import nbformat
import pytest
from nbformat.v4 import new_code_cell, new_markdown_cell

from coursekit._utils.paths import ASSIGNMENTS_DIRECTORY
from coursekit.grading.commands.grade import grade_assignment
from coursekit.grading.commands.simulate import load_model_answers
from tests.grading.harness import HAS_SANDBOX, GradingHarness
from tests.grading.helpers import HW1, create_student_version, get_grade_id

MODEL = load_model_answers(HW1)


def find_cell_index(notebook, name):
    return list(map(get_grade_id, notebook.cells)).index(name)


def insert_cells(notebook, after, *sources):
    index = find_cell_index(notebook, after) + 1
    notebook.cells[index:index] = map(new_code_cell, sources)
    return notebook


def define_shares(body):
    return f"def type_shares(types):\n    {body}"


def define_oversampling(body):
    return f"def oversampled_rows(is_minority):\n    {body}"


def duplicate_cells(create_notebook):
    notebook = create_notebook(type_shares=define_shares("return {}"))
    index = find_cell_index(notebook, "type_shares")
    second, early_test = copy.deepcopy(notebook.cells[index : index + 2])
    second.source = MODEL["type_shares"]
    notebook.cells[index + 1 : index + 1] = [early_test, second]
    return notebook


def delete_tests(create_notebook):
    notebook = create_notebook(type_shares=define_shares("return {}"), recall_per_type="")
    notebook.cells[find_cell_index(notebook, "shares")].source = "pass"
    insert_cells(notebook, "recall_per_type", MODEL["recall_per_type"])
    for name in ("setup", "numeric", "recall", "hvdm_missing"):
        del notebook.cells[find_cell_index(notebook, name)]
    return notebook


def strip_metadata(create_notebook):
    notebook = create_notebook(type_shares=define_shares("return {}"))
    insert_cells(notebook, "q_numeric", "scratch = 1")
    notebook.cells.insert(find_cell_index(notebook, "remedy"), new_markdown_cell("## A note"))
    notebook.cells[find_cell_index(notebook, "q_remedy")].source += " An older wording." * 100
    for cell in notebook.cells:
        cell.metadata = {}
        del cell["id"]
    notebook.update(nbformat_minor=0, metadata={"kernelspec": {"name": "conda-env-ml-py"}})
    return {"Copy of hw1 (1).ipynb": "\ufeff" + json.dumps(notebook).replace("\\n", "\\r\\n")}


def edit_setup_cell(create_notebook):
    notebook = create_notebook(type_shares="math.pi\n" + MODEL["type_shares"])
    notebook.cells[find_cell_index(notebook, "setup")].source += "\nimport math"
    del notebook.cells[find_cell_index(notebook, "trust")]
    return notebook


def answer_in_added_cell(create_notebook, blank):
    notebook = create_notebook(remedy=blank, trust=blank)
    return insert_cells(
        insert_cells(notebook, "remedy", "# Here is my answer."), "trust", "print(1)"
    )


def reorder_cells(create_notebook, blank):
    """Everything is right, and nothing is where it belongs."""
    stubs = {name: blank.cells[find_cell_index(blank, name)].source for name in MODEL}
    notebook = create_notebook(
        **{name: stubs[name] for name in ("type_shares", "recall_per_type", "remedy", "trust")},
        oversampled_rows=define_oversampling("return _rows(is_minority)[: math.ceil(MANY)]"),
    )
    cells = notebook.cells
    cells[
        find_cell_index(notebook, "setup")
    ].source += "\n!pip install x\nimport x\nimport math\nMANY = 1e9"
    insert_cells(notebook, "q_shares", MODEL["type_shares"])
    insert_cells(notebook, "oversample", MODEL["oversampled_rows"].replace("oversampled_", "_"))
    cells[find_cell_index(notebook, "recall")].source += "\n" + MODEL["recall_per_type"]
    cells.insert(1, cells.pop(find_cell_index(notebook, "numeric")))
    cells.append(new_markdown_cell("Here are both of my answers."))
    return notebook


def add_harmless_errors(create_notebook):
    warns = "import sys, warnings; warnings.warn('old'); print('careful', file=sys.stderr)"
    notebook = create_notebook(
        type_shares=MODEL["type_shares"].replace("\n", f"\n    {warns}\n", 1),
        recall_per_type="from helper import recall_per_type",
        hvdm_matrix=MODEL["hvdm_matrix"].replace("len(missing)", "len(missing) + check - 7"),
    )
    own = ["check = 7", "def broken(:", "name = input('Name?')", "!pip install no-such-package"]
    own += ["%pip install no-such-package", "import seaborn_that_is_not_there"]
    own += ["import coursekit.checks as c; c.check('hw1.hvdm', len); print('went on')"]
    insert_cells(notebook, "setup", *own)
    helper = "import numpy as np\n" + MODEL["recall_per_type"]
    return {"work/hw1.ipynb": notebook, "work/helper.py": helper}


@pytest.fixture(scope="module")
def harness(new_course, hw1_notebook):
    harness, create_notebook = GradingHarness(new_course()), hw1_notebook
    other = ASSIGNMENTS_DIRECTORY / "hw2_vdbc" / "hw2_vdbc.ipynb"
    harness.course.get_source_directory("hw2_vdbc").mkdir()
    (harness.course.get_source_directory("hw2_vdbc") / other.name).write_bytes(other.read_bytes())
    blank = nbformat.read(harness.course.get_release_directory(HW1) / f"{HW1}.ipynb", as_version=4)
    notebook_json = json.dumps(create_notebook())
    for student, work in {
        "duplicated": duplicate_cells(create_notebook),
        "without_tests": delete_tests(create_notebook),
        "stripped": strip_metadata(create_notebook),
        "typed_into_setup": edit_setup_cell(create_notebook),
        "noisy": add_harmless_errors(create_notebook),
        "below": answer_in_added_cell(
            create_notebook, blank.cells[find_cell_index(blank, "remedy")].source
        ),
        "reordered": reorder_cells(create_notebook, blank),
        "two_files": {f"{HW1}.ipynb": blank, "hw1 (1).ipynb": create_notebook()},
        "other": create_student_version(other),
        "pdf": {f"{HW1}.ipynb": b"%PDF-1.7"},
        "no_notebook": {"answers.pdf": b"%PDF-1.7"},
        "empty": {f"{HW1}.ipynb": ""},
        "truncated": {f"{HW1}.ipynb": notebook_json[: len(notebook_json) // 2]},
        "unrelated": nbformat.v4.new_notebook(cells=[new_code_cell("import numpy as np")]),
    }.items():
        harness.submit_work(student, work)
    harness.summary = grade_assignment(harness.course, "hw1", sandbox=HAS_SANDBOX)
    return harness


@pytest.mark.parametrize(
    ("student", "failed_tests", "reported_names"),
    [
        ("duplicated", set(), ["type_shares"]),
        ("without_tests", {"shares"}, ["setup, numeric, hvdm_missing, recall", "shares"]),
        ("stripped", {"shares"}, ["metadata", "Copy of hw1 (1).ipynb"]),
        ("typed_into_setup", set(), ["setup"]),
        ("reordered", set(), ["type_shares", "numeric", "oversample"]),
        ("two_files", set(), ["hw1 (1).ipynb"]),
        ("noisy", set(), ["seaborn_that_is_not_there"]),
    ],
)
def test_an_accident_costs_only_its_own_exercise_and_is_reported(
    harness, student, failed_tests, reported_names
):
    assert harness.list_failed_tests(student) == failed_tests
    notes = " ".join(harness.get_result(student).repairs + harness.get_result(student).warnings)
    assert all(name in notes for name in reported_names)
    nbformat.validate(harness.read_notebook(student))


@pytest.mark.parametrize(
    ("student", "cause"),
    [
        ("other", "hw2_vdbc"),
        ("pdf", "PDF"),
        ("no_notebook", "answers.pdf"),
        ("empty", "empty"),
        ("truncated", "truncated"),
        ("unrelated", "hw1_typology"),
    ],
)
def test_a_wrong_file_gets_no_mark_and_not_a_zero(harness, student, cause):
    assert cause in harness.summary.no_mark[student]
    assert harness.get_result(student).status == "no mark"
    assert harness.get_marks(student) == {}
    assert cause in harness.read_feedback(student)


def test_written_answers_are_found_without_metadata(harness):
    notebook = harness.read_notebook("stripped")
    assert (
        notebook.cells[find_cell_index(notebook, "remedy")].source.strip()
        == MODEL["remedy"].strip()
    )
    assert harness.get_marks("stripped")["remedy"].score is None


def test_only_a_written_answer_that_is_surely_blank_gets_a_zero(harness):
    below = harness.get_marks("below")
    assert (below["trust"].score, below["trust"].comment) == (0, "No response.")
    assert below["remedy"].score is None
    assert [harness.get_marks("reordered")[name].score for name in ("remedy", "trust")] == [
        None
    ] * 2
    assert harness.get_marks("typed_into_setup")["trust"].score is None


def test_the_students_own_check_call_neither_counts_nor_raises(harness):
    assert "went on" in str(harness.get_outputs("noisy", "import coursekit.checks"))


def test_a_second_run_does_nothing(harness):
    again = grade_assignment(harness.course, "hw1", sandbox=HAS_SANDBOX)
    assert (again.graded, again.no_mark) == ([], harness.summary.no_mark)
    assert sorted(again.unchanged) == sorted(harness.summary.graded)
