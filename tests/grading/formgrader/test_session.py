"""Marking by question, without a server."""

import json
import re
import shutil
from concurrent.futures import ThreadPoolExecutor

import msgspec
import pytest
from nbformat.v4 import new_markdown_cell, new_output
from nbgrader.api import Gradebook

from coursekit.errors import CoursekitError, InputError
from coursekit.grading.assignment.digests import compute_tests_digest
from coursekit.grading.assignment.loader import load_assignment
from coursekit.grading.assignment.plan import load_plan
from coursekit.grading.commands.explain import explain_student
from coursekit.grading.commands.mark import get_hub_url, mark_answer, prepare_page
from coursekit.grading.course.students import load_students
from coursekit.grading.formgrader.session import MarkingSession, PageRequest
from coursekit.grading.lms.export import export_marks
from coursekit.grading.reports.feedback import write_feedback
from coursekit.grading.scoring.final_marks import CourseMarks
from coursekit.grading.storage.gradebook import leases
from coursekit.grading.storage.gradebook.answers import ReasonRequiredError
from coursekit.grading.storage.gradebook.history import read_mark_history
from coursekit.grading.storage.gradebook.marks import read_marks
from coursekit.grading.storage.rubrics import load_rubrics
from tests.grading.helpers import HW1, edit_source, save_manual_mark, write_files
from tests.grading.reports.helpers import (
    SCRIPT,
    assert_inert,
    encode_png,
    extract_numbers,
    parse_html,
    store_graded_submission,
    submit_notebook,
)

STUDENTS = ["ana", "ben", "cem", "dia"]
KEY = (HW1, "remedy")


@pytest.fixture(scope="module")
def shared_course(new_course, hw1_notebook):
    course = new_course()
    for student in STUDENTS:
        store_graded_submission(course, student, hw1_notebook())
    return course


@pytest.fixture
def course(shared_course, tmp_path):
    return type(shared_course)(shutil.copytree(shared_course.root, tmp_path / "course").resolve())


@pytest.fixture
def request_as(course):
    def create_session(marker="Mia", **fields):
        request = msgspec.convert({"question": "/".join(KEY)} | fields, PageRequest)
        return MarkingSession(course, HW1, marker, request)

    return create_session


def get_answer_id(course, student):
    with Gradebook(course.db_url, course.course_id) as gradebook:
        return gradebook.find_grade("remedy", HW1, HW1, student).id


def list_scores(course):
    return [read_marks(course, HW1)[student][KEY].score for student in STUDENTS]


def edit_guide(course, edit):
    edit_source(course, lambda _, c: c["q_remedy"].update(source=edit(c["q_remedy"].source)))


def mark_class(course):
    """ana has the item `trend`, ben too but with a typed mark, cem has another, and dia none."""
    for student, items in zip(STUDENTS, (["trend", "gain"], [1], ["cause"], []), strict=True):
        mark_answer(course, "hw1", student, "remedy", items, marker="Mia")
    save_manual_mark(course, "ben", "remedy", 2.25)
    assert list_scores(course) == [1, 2.25, 0.5, 0]


def test_editing_points_on_the_page_rescores_all_but_typed_marks(course, request_as):
    mark_class(course)
    request_as("Tom", edits=[{"id": "trend", "points": "1,5"}], reason="Too low.").edit_rubric()
    assert list_scores(course) == [2, 2.25, 0.5, 0]
    change = read_mark_history(course, "ana")[-1]
    assert (change.old_value, change.new_value, change.author) == (1, 2, "Tom")
    assert change.source == "rubric" and "Too low." in change.reason
    request_as(edits=[{"id": "trend", "points": "1"}]).edit_rubric()
    assert list_scores(course) == [1.5, 2.25, 0.5, 0]


def test_a_typed_mark_stays_typed_when_it_returns_to_the_rubric_total(course, request_as):
    mark_class(course)
    save_manual_mark(course, "ben", "remedy", 0.5)
    request_as(edits=[{"id": "trend", "points": "1"}]).edit_rubric()
    assert list_scores(course) == [1.5, 0.5, 0.5, 0]


def test_editing_the_guide_rescores_and_keeps_results_valid(course):
    mark_class(course)
    digest = compute_tests_digest(load_plan(course, HW1))
    item = "- [1] Reworded and moved {#trend}\n=== END"
    edit_guide(course, lambda s: s.replace("{#trend}", "{#other}").replace("=== END", item))
    page = parse_html(write_feedback(course, HW1)["ana"])
    assert list_scores(course) == [1.5, 2.25, 0.5, 0]
    assert compute_tests_digest(load_plan(course, HW1)) == digest
    assert "Reworded and moved" in page.select(".rubric .earned")[1].text
    assert (len(page.select(".rubric .earned")), len(page.select(".rubric .missed"))) == (2, 5)
    assert len(page.select(".rubric")) == 1  # the unmarked question shows no items
    assert "About 80 more bad loans are caught" not in page.text and "{#" not in page.text
    assert parse_html(write_feedback(course, HW1)["ben"]).select(".typed")


def test_an_item_that_left_the_guide_counts_until_it_is_replaced(course, request_as):
    mark_class(course)
    edit_guide(course, lambda s: s.replace("Gives the cause", "X").replace("{#cause}", "{#new}"))
    retired = [i for i in request_as().load_question()["rubric"]["items"] if i["is_retired"]]
    assert [(item["id"], item["answer_count"]) for item in retired] == [("cause", 1)]
    assert list_scores(course)[2] == 0.5
    removal = {"id": "cause", "is_removed": True, "replacement_id": "new"}
    request_as(edits=[removal, {"id": "new", "points": "2"}]).edit_rubric()
    assert list_scores(course) == [1, 2.25, 2, 0]


def test_a_file_copy_carries_added_items_and_no_student_data(course, request_as, new_course):
    mark_class(course)
    request_as(edits=[{"text": "Too long", "points": "-0.5"}]).edit_rubric()
    next_course = new_course()
    shutil.copytree(course.root / "rubrics", next_course.root / "rubrics")
    item = load_rubrics(next_course, load_assignment(next_course, HW1))[KEY].items[-1]
    assert (item.text, item.points) == ("Too long", -0.5)
    text = (course.root / "rubrics" / f"{HW1}.json").read_text("utf-8")
    assert json.loads(text)["version"] == 1 and '"ana"' not in text and "Mia" not in text
    shutil.rmtree(course.root / "rubrics")
    request_as().load_question()
    assert list_scores(course) == [1, 2.25, 0.5, 0]


@pytest.mark.parametrize(
    "edit",
    [
        {"text": " ", "points": "1"},
        {"text": "New", "points": "many"},
        {"id": "gain", "points": "4"},
        {"id": "gain", "text": "valid"},
        {"id": "gain", "is_removed": True},
        {"id": "unknown", "points": "1"},
    ],
)
def test_an_invalid_rubric_edit_changes_nothing(request_as, edit):
    rubric = request_as().load_question()["rubric"]
    with pytest.raises(InputError):
        request_as(edits=[{"text": "Valid", "points": "1"}, edit]).edit_rubric()
    assert request_as().load_question()["rubric"] == rubric


def test_a_correction_needs_a_reason_and_is_logged_also_at_equal_points(course):
    mark_answer(course, HW1, "ana", "remedy", [1], marker="Mia")
    mark_answer(course, HW1, "ana", "remedy", [1], marker="Mia", comment="Only a comment.")
    with pytest.raises(ReasonRequiredError):
        mark_answer(course, HW1, "ana", "remedy", [2], marker="Tom")
    assert mark_answer(course, HW1, "ana", "remedy", [2], marker="Tom", reason="Wrong item") == 0.5
    changes = [c for c in read_mark_history(course, "ana") if c.cell == "remedy"]
    assert [(c.author, c.reason) for c in changes] == [("Mia", ""), ("Tom", "Wrong item")]


@pytest.mark.parametrize(
    ("student", "cell", "items", "named"),
    [("ana", "numeric", [1], "numeric"), ("ana", "remedy", [0], "0"), ("x", "trust", [1], "trust")],
)
def test_mark_answer_refuses_unknown_arguments(course, student, cell, items, named):
    with pytest.raises(InputError, match=named):
        mark_answer(course, HW1, student, cell, items, marker="Mia")


def test_exactly_one_of_concurrent_decisions_is_saved(course, request_as):
    answer_id = get_answer_id(course, "ana")
    sessions = [request_as(answer_id=answer_id, decision={"points": f"1,{n}"}) for n in range(6)]
    with ThreadPoolExecutor(6) as pool:
        outcomes = list(pool.map(MarkingSession.save_answer, sessions))
    assert sum(outcome["is_saved"] for outcome in outcomes) == 1
    assert {float(outcome["decision"]["points"]) for outcome in outcomes} == {
        list_scores(course)[0]
    }


def test_markers_lease_different_answers_until_none_is_left(request_as, monkeypatch):
    with ThreadPoolExecutor(2) as pool:
        responses = pool.map(MarkingSession.lease_answers, [request_as("A"), request_as("B")])
        first, second = (response["answer_ids"] for response in responses)
    assert len({*first, *second}) == 4
    assert request_as("A").lease_answers()["answer_ids"] == first
    taken = [request_as(marker).lease_answers()["answer_ids"] for marker in "CDE"]
    assert sorted(taken) == sorted([[first[1]], [second[1]], []])
    monkeypatch.setattr(leases, "LEASE_SECONDS", -1)
    request_as("A").lease_answers()
    response = request_as("E").lease_answers()
    assert (response["answer_ids"], response["other_markers"]) == (first[:1], ["B", "C", "D"])


def test_an_answer_is_anonymous_and_inert_and_has_its_figure(course, request_as, hw1_notebook):
    notebook = hw1_notebook(remedy=f"By zoë O'Brien, [z1234](https://x.org/z1234). {SCRIPT}")
    index = next(i for i, cell in enumerate(notebook.cells) if cell.id == "remedy")
    notebook.cells[index - 2].outputs = [new_output("display_data", {"image/png": encode_png()})]
    notebook.cells.insert(index + 1, new_markdown_cell("An addition."))
    directory = submit_notebook(course, "z1234", notebook, name="O'Brien, Zoë")
    (directory / "z1234 notes.pdf").write_text("%PDF")
    store_graded_submission(course, "z1234", notebook)
    answer_id = get_answer_id(course, "z1234")
    session = request_as(answer_id=answer_id)
    answer, whole = session.load_answer(), request_as(answer_id=answer_id, is_whole_notebook=True)
    responses = [answer, whole.load_answer(), session.list_answers(), session.lease_answers()]
    assert not any(word in str(responses) for word in ("z1234", "Brien", "'ana'"))
    assert_inert(page := parse_html(answer["html"]))
    assert page.select(".context img") and "An addition." in page.select_one(".answer").text
    assert answer["files"] == ["File 1.pdf"]
    assert extract_numbers(parse_html(answer["title"])) == [
        sorted(a["id"] for a in responses[2]["answers"]).index(answer_id) + 1
    ]
    named = request_as(answer_id=answer_id, shows_names=True).load_answer()
    assert (named["title"], named["files"]) == ("O'Brien, Zoë (z1234)", ["z1234 notes.pdf"])


def test_on_a_hub_the_page_is_on_the_users_server(monkeypatch):
    monkeypatch.delenv("JUPYTERHUB_PUBLIC_URL", raising=False)
    monkeypatch.setenv("JUPYTERHUB_SERVICE_PREFIX", "/user/mia/")
    assert get_hub_url("formgrader/mark/a/") == "/user/mia/formgrader/mark/a/"


def test_a_void_question_is_not_offered(course, request_as):
    write_files(course.root, {"course.toml": 'assignments.hw1.void = ["remedy"]'})
    page = request_as().load_question()
    assert [page["question"]] == [each["key"] for each in page["questions"]] == [f"{HW1}/trust"]
    assert request_as().lease_answers()["answer_ids"] == []
    write_files(course.root, {"course.toml": 'assignments.hw1.void = ["remedy", "trust"]'})
    with pytest.raises(CoursekitError, match=HW1):
        prepare_page(course, HW1)


@pytest.mark.parametrize(
    "run_command",
    [
        lambda course: export_marks(course, course.root / "marks.csv"),
        lambda course: explain_student(course, "ana"),
    ],
)
def test_commands_apply_an_edited_rubric_and_readers_do_not(course, run_command):
    mark_class(course)
    edit_guide(course, lambda text: re.sub(r"\[0.5\](?=[^\[]*#trend)", "[1]", text))
    CourseMarks(course, load_students(course)).get_assignment(HW1).compute_member_marks()
    assert list_scores(course) == [1, 2.25, 0.5, 0]
    run_command(course)
    assert list_scores(course) == [1.5, 2.25, 0.5, 0]
