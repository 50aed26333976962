"""Plant a unique string in each secret location, and search all that a student receives."""

import base64
import json
import re
import shutil
import zipfile

import nbformat
import pytest
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook, new_output
from nbgrader.api import Gradebook

from coursekit.grading.commands.grade import grade_assignment
from coursekit.grading.course.layout import Course
from coursekit.grading.lms.pack import pack_feedback
from coursekit.grading.release import release_assignment
from coursekit.grading.reports.feedback import write_feedback
from coursekit.grading.results import RESULT_FILENAME, load_result
from tests.grading.helpers import (
    HW1,
    KERNEL_METADATA,
    create_cell,
    edit_source,
)
from tests.grading.reports.helpers import (
    extract_numbers,
    parse_html,
    store_graded_submission,
    submit_notebook,
)

# The submissions also print what they read reversed.
SECRET_PATTERN = re.compile(r"CANARY_\w*|\w*_YRANAC")
FORMAT_1_FIELDS = {"format": 1, "private_files": None}
SECRET_IMAGE = base64.b64encode(b"CANARY_image").decode()
SOLUTION = """def double(v):
    ### BEGIN SOLUTION
    return 2 * v  # CANARY_solution
    ### END SOLUTION"""
WRITTEN_ANSWER = """=== BEGIN SOLUTION ===
CANARY_answer ![](attachment:key.png) ![](key.png)
=== END SOLUTION ===
=== BEGIN MARK SCHEME ===
CANARY_guide
=== END MARK SCHEME ==="""
# Collects the files and the running code that it can read, and reports them in every way.
PRINTING_CODE = """import inspect, pathlib
def collect_secrets():
    paths = [path for path in pathlib.Path().rglob("*") if path.suffix in (".csv", ".txt")]
    text = [path.read_text() for path in paths]
    constants = [str(frame[0].f_code.co_consts) for frame in inspect.stack()[1:]]
    text = " ".join(text + [item for item in constants if "CAN" + "ARY" in item])
    pathlib.Path("saved.txt").write_text(text)
    return f"{text[-400:]} {text[::-1][-400:]} {6 * 7}_printed"
def double(v):
    print(collect_secrets())
    raise type(collect_secrets(), (Exception,), {})(collect_secrets())
print(collect_secrets())"""


def hide_test(source):
    return f"### BEGIN HIDDEN TESTS\n{source}\n### END HIDDEN TESTS"


def create_graded_course(root, *, has_private_file=False, hidden_in_footer=False):
    """Two notebooks with secrets, and eve's submission, which prints what it can read."""
    course, source_directory = Course(root), root / "source" / "ps"
    source_directory.mkdir(parents=True)
    hidden_test = hide_test("double('CANARY_hidden')")
    if has_private_file:
        (source_directory / "labels.csv").write_text("CANARY_file")
        (source_directory / "key.png").write_bytes(base64.b64decode(SECRET_IMAGE))
        hidden_test = hide_test("open('labels.csv'), open('key.png'), double('CANARY_hidden')")
    written = create_cell(
        "why", WRITTEN_ANSWER, new_markdown_cell, grade=True, solution=True, points=1
    )
    written.attachments = {"key.png": {"image/png": SECRET_IMAGE}}
    test = create_cell("test", f"assert callable(double)\n{hidden_test}", grade=True, points=2)
    notebooks = {
        "part1": [create_cell("double", SOLUTION, solution=True), written],
        "part2": [create_cell("again", SOLUTION, solution=True)],
    }
    if hidden_in_footer:
        nbformat.write(new_notebook(cells=[test]), root / "footer.ipynb")
        (root / "nbgrader_config.py").write_text('c.IncludeHeaderFooter.footer = "footer.ipynb"')
    else:
        notebooks["part1"].append(test)
    for name, cells in notebooks.items():
        notebook = new_notebook(cells=cells, metadata=KERNEL_METADATA)
        nbformat.write(notebook, source_directory / f"{name}.ipynb")
    release_assignment(course, "ps")
    for name in notebooks:
        path = course.get_release_directory("ps") / f"{name}.ipynb"
        notebook = nbformat.read(path, as_version=4)
        notebook.cells = [cell for cell in notebook.cells if cell.id != "why"]
        notebook.cells[0].source = PRINTING_CODE
        notebook.cells += [
            new_markdown_cell(
                "![](attachment:key.png) ![](../../../source/ps/key.png) ![](key.png)"
            ),
            new_code_cell("collect_secrets()", outputs=[new_output("stream", text="as uploaded")]),
        ]
        submit_notebook(course, "eve", notebook, assignment="ps", stem=name)
    grade_assignment(course, "ps", sandbox=False, jobs=1)
    return course


def read_received_text(course, assignment="ps"):
    """The feedback directories as they are, and after a rebuild, and the zip for the LMS."""

    def read_directory():
        return [path.read_bytes() for path in course.root.glob("feedback/*/*/*") if path.is_file()]

    contents = read_directory()
    pages = write_feedback(course, assignment)
    with zipfile.ZipFile(pack_feedback(course, assignment, pages).path) as archive:
        contents += [*read_directory(), *map(archive.read, archive.namelist())]
    return b"\n".join(contents).decode().replace(SECRET_IMAGE, "CANARY_image")


def find_graded_secrets(course):
    paths = course.get_autograded_directory("eve", "ps").glob("*.ipynb")
    cells = [cell for path in paths for cell in json.loads(path.read_bytes())["cells"]]
    return set(SECRET_PATTERN.findall(str([cell.get("outputs") for cell in cells])))


def edit_result(course, student, assignment, **fields):
    path = course.get_autograded_directory(student, assignment) / RESULT_FILENAME
    record = json.loads(path.read_bytes()) | fields
    path.write_text(json.dumps({key: value for key, value in record.items() if value is not None}))


@pytest.fixture(scope="module")
def shared_secret_course(tmp_path_factory):
    return create_graded_course(tmp_path_factory.mktemp("secrets"))


@pytest.fixture
def secret_course(shared_secret_course, tmp_path):
    return Course(shutil.copytree(shared_secret_course.root, tmp_path / "course"))


def test_outputs_are_replaced_by_the_uploaded_ones_from_the_first_hidden_test_on(secret_course):
    assert "CANARY_hidden" in find_graded_secrets(secret_course)
    mark_written_answer(secret_course)
    assert SECRET_PATTERN.findall(read_received_text(secret_course)) == []
    page = parse_html(write_feedback(secret_course, "ps")["eve"])
    outputs = [output.text.strip() for output in page.select("pre.output")]
    assert outputs == ["42_printed", "as uploaded", "as uploaded"]
    assert "assert callable(double)" in page.text
    assert extract_numbers(page.select_one(".headline")) == [1, 3]


def mark_written_answer(course):
    with Gradebook(course.db_url) as gradebook:
        gradebook.find_grade("why", "part1", "ps", "eve").manual_score = 1
        gradebook.find_comment("why", "part1", "ps", "eve").manual_comment = "![](key.png)"
        gradebook.db.commit()


def test_a_hidden_test_in_a_footer_is_withheld(tmp_path):
    course = create_graded_course(tmp_path, hidden_in_footer=True)
    assert "CANARY_hidden" in find_graded_secrets(course)
    assert SECRET_PATTERN.findall(read_received_text(course)) == []


@pytest.mark.parametrize("statement", ["return text", "raise ValueError(text)"])
def test_a_check_beside_hidden_tests_does_not_quote_the_submission(course, hw1_notebook, statement):
    def add_hidden_test(_, cells):
        cells["numeric"].source += "\n" + hide_test("assert 'CANARY_hidden'")

    edit_source(course, add_hidden_test)
    answer = f"""def numeric_terms(column):
    import inspect
    text = str([frame[0].f_locals for frame in inspect.stack()[1:]])
    text = text[text.find("CAN" + "ARY_") :][:20]
    print(text)
    {statement}"""
    submit_notebook(course, "eve", hw1_notebook(numeric_terms=answer))
    grade_assignment(course, HW1, sandbox=False, jobs=1)
    (verdict,) = load_result(course, "eve", HW1).cells[0].verdicts
    assert "CANARY_hidden" in verdict.details["Your code printed"]
    text = read_received_text(course, HW1)
    assert SECRET_PATTERN.findall(text) == []
    assert verdict.details["Input"] in text


def test_private_files_withhold_all_outputs_in_every_result_format(tmp_path):
    course = create_graded_course(tmp_path, has_private_file=True)
    assert "CANARY_file" in find_graded_secrets(course)
    assert SECRET_PATTERN.findall(read_received_text(course)) == []
    edit_result(course, "eve", "ps", **FORMAT_1_FIELDS)
    assert SECRET_PATTERN.findall(read_received_text(course)) == []
    (course.get_autograded_directory("eve", "ps") / RESULT_FILENAME).unlink()  # as by nbgrader
    text = read_received_text(course)
    assert SECRET_PATTERN.findall(text) == []
    assert "as uploaded" in text and "42_printed" not in text


@pytest.mark.parametrize(
    "change", ["deleted", "renamed", "unhidden", "made an answer", "delimiters", "notebook deleted"]
)
def test_a_hidden_test_that_the_source_has_lost_is_withheld(secret_course, change):
    path = secret_course.get_source_directory("ps") / "part1.ipynb"
    notebook = nbformat.read(path, as_version=4)
    test = notebook.cells[-1]
    test.source = "assert callable(double)"
    if change in ("deleted", "delimiters"):
        notebook.cells.pop()
    elif change == "renamed":
        test.metadata.nbgrader.grade_id = "renamed"
    elif change == "made an answer":
        test.metadata.nbgrader.solution = True
    nbformat.write(notebook, path)
    if change == "delimiters":
        option = 'c.ClearHiddenTests.begin_test_delimeter = "OPEN SECRET"'
        (secret_course.root / "nbgrader_config.py").write_text(option)
    elif change == "notebook deleted":
        path.unlink()
    page = write_feedback(Course(secret_course.root), "ps")["eve"]
    assert SECRET_PATTERN.findall(page.read_text("utf-8")) == []
    assert [output.text for output in parse_html(page).select("pre.output")][-1] == "as uploaded"


def test_a_restored_answer_brings_neither_guide_nor_attachment(secret_course):
    path = secret_course.get_autograded_directory("eve", "ps") / "part1.ipynb"
    notebook = nbformat.read(path, as_version=4)
    answer = next(cell for cell in notebook.cells if "why" in str(cell.metadata))
    answer.source = "Mine. ![](attachment:key.png)\n" + WRITTEN_ANSWER.split("SOLUTION ===\n")[-1]
    answer.attachments = {"key.png": {"image/png": SECRET_IMAGE}}
    nbformat.write(notebook, path)
    edit_result(secret_course, "eve", "ps", unanswered=[])
    text = read_received_text(secret_course)
    assert "Mine." in text and SECRET_PATTERN.findall(text) == []


def test_uploaded_outputs_are_not_read_through_a_link(secret_course):
    outputs = [new_output("stream", text="CANARY_output")]
    private_path = secret_course.root / "executed.ipynb"
    cells = [new_code_cell("collect_secrets()", outputs=outputs)]
    nbformat.write(new_notebook(cells=cells), private_path)
    path = secret_course.get_submitted_directory("eve", "ps") / "part1.ipynb"
    path.unlink()
    path.symlink_to(private_path)
    assert SECRET_PATTERN.findall(read_received_text(secret_course)) == []


def test_files_that_nbgrader_copied_into_feedback_are_removed(secret_course):
    directory = secret_course.get_feedback_directory("eve", "ps")
    autograded_directory = secret_course.get_autograded_directory("eve", "ps")
    (autograded_directory / "data").mkdir()
    (autograded_directory / "data" / "labels.csv").write_text("CANARY_file")
    shutil.copytree(autograded_directory, directory, dirs_exist_ok=True)
    (directory / "part2.html").write_text("CANARY_hidden")
    (directory / "annotated.pdf").write_text("A marker's own file.")
    write_feedback(secret_course, "ps")
    filenames = {path.name for path in directory.rglob("*") if path.is_file()}
    assert filenames == {"part1.html", "annotated.pdf"}


def test_a_cause_of_no_mark_that_arose_while_code_ran_is_withheld(secret_course):
    fields = {"status": "no mark", "cause": "It raised CANARY_cause.", "doubts": ["CANARY_warning"]}
    edit_result(secret_course, "eve", "ps", retry=True, **fields)
    assert SECRET_PATTERN.findall(read_received_text(secret_course)) == []


def test_a_student_learns_that_their_file_is_unreadable(secret_course):
    edit_result(secret_course, "eve", "ps", status="no mark", cause="part1.ipynb is a PDF")
    assert "part1.ipynb is a PDF" in read_received_text(secret_course)


@pytest.mark.parametrize("safe_error", [None, "A test raised ValueError."])
@pytest.mark.parametrize("exposure", ["private files", "hidden test", "earlier test", "format 1"])
def test_a_verdict_keeps_only_the_judges_own_text(course, hw1_notebook, exposure, safe_error):
    details = {"Input": "x = [1, 9]", "Expected": "0.125"}
    leaks = ("Your result", "The line that raised it", "Your code printed", "A future label")
    verdict = {"name": "hw1.hvdm", "outcome": "wrong", "summary": "CANARY_summary"}
    verdict |= {"details": details | dict.fromkeys(leaks, "CANARY_detail")}
    verdict |= {"mistake": "squares", "hint": "Take the square root."}
    checks = [verdict, verdict | {"name": "CANARY_name"}]
    cell_fields = {
        "hvdm": {"points": 0, "checks": checks, "hidden": exposure == "hidden test"},
        "numeric": {"hidden": exposure == "earlier test"},
        "recall": {"points": 0, "error": "CANARY_error", "safe_error": safe_error},
    }
    fields = {"private_files": exposure == "private files", "warnings": ["CANARY_warning"]}
    store_graded_submission(course, "ana", hw1_notebook(), cell_fields=cell_fields, **fields)
    if exposure == "format 1":
        (course.get_source_directory(HW1) / "key.csv").write_text("1")
        edit_result(course, "ana", HW1, **FORMAT_1_FIELDS)
    text = read_received_text(course, HW1)
    assert SECRET_PATTERN.findall(text) == []
    assert all(part in text for part in (*details.values(), verdict["hint"], safe_error or ""))


def test_a_format_1_result_without_secrets_keeps_outputs_and_verdicts(graded_course):
    expected = write_feedback(graded_course, HW1)["ana"].read_bytes()
    edit_result(graded_course, "ana", HW1, **FORMAT_1_FIELDS)
    page = write_feedback(graded_course, HW1)["ana"]
    assert page.read_bytes() == expected
    assert parse_html(page).select("img[src^='data:image/png']")
