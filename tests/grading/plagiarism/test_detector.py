import inspect
import random

import nbformat
import pytest

from coursekit._utils.paths import ASSIGNMENTS_DIRECTORY, PACKAGE_DIRECTORY
from coursekit.checks import check, find_exercise
from coursekit.errors import InputError
from coursekit.grading.assignment.loader import load_assignment
from coursekit.grading.commands.simulate import load_alternative_answers, load_model_answers
from coursekit.grading.plagiarism.detector import LIBRARY_PACKAGES, PlagiarismDetector
from coursekit.grading.reports.report import write_report
from tests.grading.helpers import HW1
from tests.grading.reports.helpers import (
    extract_numbers,
    load_independent_solutions,
    obfuscate_source,
    parse_html,
    store_graded_submission,
    submit_notebook,
)

INDEPENDENT = load_independent_solutions() | load_alternative_answers(HW1)
MODEL = load_model_answers(HW1)
ESSAY = (
    "Safe loans sit among their own kind, so the line that the model draws has no trouble with "
    "them, whereas an outlier could only be caught by giving up every good loan around it, which "
    "the bank would hardly thank us for, however pleasing the recall might look on paper."
)


@pytest.fixture
def create_detector(course, hw1_notebook):
    """Stores a class whose written answers are empty unless given, and fingerprints it."""

    def store_class(answers):
        for student, student_answers in answers.items():
            store_graded_submission(
                course, student, hw1_notebook(**{"remedy": "", "trust": ""} | student_answers)
            )
        return PlagiarismDetector(course, load_assignment(course, HW1), answers)

    return store_class


def list_groups(findings):
    return [finding.students for finding in findings]


@pytest.mark.parametrize("student", load_independent_solutions())
def test_the_independent_solutions_are_right(student, capsys):
    namespace = {"check": check}
    exec("import numpy as np\n" + "\n".join(INDEPENDENT[student].values()), namespace)

    notebook = nbformat.read(ASSIGNMENTS_DIRECTORY / HW1 / f"{HW1}.ipynb", as_version=4)
    tests = [cell.source for cell in notebook.cells if cell.source.startswith("check(")]
    exec("\n".join(tests), namespace)
    assert capsys.readouterr().out.count("Passed") == len(tests) > 0


def test_independent_work_and_starter_code_are_not_flagged(course, create_detector):
    blank = nbformat.read(course.get_release_directory(HW1) / f"{HW1}.ipynb", as_version=4)
    untouched = {cell.id: cell.source for cell in blank.cells}
    given = {"type_shares": untouched["experiment"], "remedy": untouched["q_remedy"]}
    blanks = {"a": untouched, "b": untouched, "c": untouched | given, "d": untouched | given}
    detector = create_detector(INDEPENDENT | blanks)
    assert detector.find_similar_submissions() == []
    assert detector.find_pasted_originals() == []


def test_a_cell_that_everyone_has_is_not_flagged(course, hw1_notebook):
    for student in ("ana", "ben"):
        notebook = hw1_notebook(**INDEPENDENT[student], remedy="", trust="")
        notebook.cells.insert(0, nbformat.v4.new_markdown_cell(ESSAY))
        store_graded_submission(course, student, notebook)
    assert (
        PlagiarismDetector(
            course, load_assignment(course, HW1), ["ana", "ben"]
        ).find_similar_submissions()
        == []
    )


def test_equal_short_answers_are_not_flagged(create_detector):
    short = {cell: INDEPENDENT["ana"][cell] for cell in ("nearest_neighbors", "recall_per_type")}
    short["remedy"] = "Recall falls from safe to outlier, as expected."
    assert (
        create_detector(
            {name: answers | short for name, answers in INDEPENDENT.items()}
        ).find_similar_submissions()
        == []
    )


@pytest.mark.parametrize("original_author", ["ben", "eli", "tables"])
def test_an_obfuscated_copy_is_flagged(create_detector, original_author):
    copy = {cell: obfuscate_source(code) for cell, code in INDEPENDENT[original_author].items()}
    assert list_groups(create_detector(INDEPENDENT | {"zed": copy}).find_similar_submissions()) == [
        [original_author, "zed"]
    ]


def test_a_copy_with_a_line_added_to_each_answer_is_flagged(create_detector):
    copy = {}
    for cell, code in INDEPENDENT["dia"].items():
        lines = obfuscate_source(code).rstrip().split("\n")
        copy[cell] = "\n".join([*lines[:-1], "    unused = 0", lines[-1]])
    assert list_groups(create_detector(INDEPENDENT | {"zed": copy}).find_similar_submissions()) == [
        ["dia", "zed"]
    ]


def test_one_long_copied_answer_is_flagged_and_named(create_detector):
    copied = {"minority_types": obfuscate_source(INDEPENDENT["cem"]["minority_types"])}
    (finding,) = create_detector(
        INDEPENDENT | {"ben": INDEPENDENT["ben"] | copied}
    ).find_similar_submissions()
    assert (finding.students, finding.titles) == (["ben", "cem"], ["5. The four types"])


def test_a_copied_written_answer_is_flagged(create_detector):
    essays = {"ana": ESSAY, "ben": ESSAY.upper().replace("PAPER", "a slide"), "cem": ESSAY[::-1]}
    detector = create_detector(
        {name: INDEPENDENT[name] | {"remedy": text} for name, text in essays.items()}
    )
    assert list_groups(detector.find_similar_submissions()) == [["ana", "ben"]]


def test_pasted_model_solutions_and_references_are_named(create_detector):
    reference = find_exercise("hw1.types").reference
    pasted = {
        "ana": INDEPENDENT["ana"] | {"hvdm_matrix": obfuscate_source(MODEL["hvdm_matrix"])},
        "ben": INDEPENDENT["ben"] | {"minority_types": inspect.getsource(reference)},
        "cem": INDEPENDENT["cem"] | {"trust": ""},
    }
    titles = {
        finding.students[0]: finding.titles
        for finding in create_detector(pasted).find_pasted_originals()
    }
    assert titles.keys() == {"ana", "ben"}
    assert "Model solution: 3. The distance matrix" in titles["ana"]
    assert any(subject.endswith(f".py: {reference.__name__}") for subject in titles["ben"])


def test_many_copies_form_one_group_and_hide_no_pair(course, create_detector):
    rng = random.Random(0)
    copies = {
        f"s{number:02}": {
            cell: obfuscate_source(code, f"_{number}") for cell, code in INDEPENDENT["ana"].items()
        }
        | {"remedy": " ".join(rng.choices(ESSAY.split(), k=150))}
        for number in range(30)
    }
    create_detector(
        copies | {"ben": INDEPENDENT["ben"], "cem": INDEPENDENT["cem"], "zed": INDEPENDENT["cem"]}
    )
    pair, many = parse_html(write_report(course, HW1)).select("#similar .result")
    assert pair.b.get_text().split() == ["cem;", "zed"]
    left, right = pair.select(".side-by-side")[0].select("pre mark")
    assert left.text == right.text
    assert extract_numbers(many.summary) == [30]
    assert len(many.find_all("details", recursive=False)) == 10


@pytest.mark.parametrize("package", LIBRARY_PACKAGES)
def test_each_library_package_exists(package):
    assert list((PACKAGE_DIRECTORY / package).rglob("*.py"))


@pytest.mark.parametrize("layout", ["course", "directory without metadata"])
def test_a_copy_from_an_earlier_term_is_flagged(course, new_course, hw1_notebook, layout):
    def create_notebook(answers):
        return hw1_notebook(**{"remedy": "", "trust": ""} | answers)

    earlier = new_course()
    directory = earlier.root if layout == "course" else earlier.root / "submitted"
    for student, style in {"old": "loops", "twin1": "tables", "twin2": "tables"}.items():
        notebook = create_notebook(INDEPENDENT[style] | {"q_shares": "### 6. An earlier title"})
        for cell in notebook.cells if layout != "course" else ():
            cell.metadata = {}
        submit_notebook(earlier, student, notebook)
    copied = {cell: obfuscate_source(code) for cell, code in INDEPENDENT["loops"].items()}
    for student, answers in {"copier": copied, "honest": INDEPENDENT["plain"]}.items():
        store_graded_submission(course, student, create_notebook(answers))
    assignment = load_assignment(course, HW1)
    detector = PlagiarismDetector(course, assignment, ["copier", "honest"], [directory])
    ((first, second),) = list_groups(detector.find_similar_submissions())
    assert first == "copier" and second.endswith(f"submitted/old/{HW1}/{HW1}.ipynb")


def test_an_earlier_term_must_have_other_submissions(course, new_course):
    for directory in (course.root, new_course().root, course.root / "nowhere"):
        with pytest.raises(InputError, match=directory.name):
            PlagiarismDetector(course, load_assignment(course, HW1), [], [directory])
