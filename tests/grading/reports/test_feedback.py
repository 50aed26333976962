import re
from pathlib import Path

import nbformat
import pytest
from nbformat.v4 import new_code_cell, new_markdown_cell, new_output

from coursekit.errors import CoursekitError
from coursekit.grading.commands.grade import grade_assignment
from coursekit.grading.commands.simulate import load_model_answers, load_simulated_mistakes
from coursekit.grading.course.layout import Course
from coursekit.grading.release import release_assignment
from coursekit.grading.reports.feedback import write_feedback
from coursekit.grading.reports.report import write_report
from coursekit.grading.results import load_result
from tests.grading.helpers import (
    HW1,
    create_cell,
    save_manual_mark,
    write_source,
)
from tests.grading.reports.helpers import (
    SCRIPT,
    assert_inert,
    encode_png,
    extract_numbers,
    extract_text,
    parse_html,
    store_graded_submission,
    submit_notebook,
)


def load_page(course, student, assignment=HW1):
    return parse_html(course.get_feedback_directory(student, assignment) / f"{assignment}.html")


def extract_points(page):
    return {
        extract_text(row.td): extract_text(row.select("td")[1].span)
        for row in page.select("#summary tr")
    }


def test_grade_writes_points_with_the_failing_input_and_hint(shared_graded_course):
    page, result = (
        load_page(shared_graded_course, "ana"),
        load_result(shared_graded_course, "ana", HW1),
    )
    assert extract_numbers(page.select_one(".headline")) == [12, 14]
    assert extract_points(page)["1. Numeric terms"] == "0 / 2"
    assert extract_points(page)["5. The four types"] == "3 / 3"
    assert not re.search(r"\d", extract_points(page)["9. Whom does oversampling help?"])
    (verdict,) = result.cells[0].verdicts
    assert verdict.mistake == load_simulated_mistakes(HW1)[0].mistake
    assert verdict.hint.replace("`", "") in page.get_text()
    assert set(verdict.details.values()) <= {pre.text for pre in page.select(".result pre")}


def test_own_answers_figures_and_formulas_are_shown_and_scripts_stay_text(shared_graded_course):
    page = load_page(shared_graded_course, "ana")
    assert_inert(page)
    assert page.select("img[src^='data:image/png']")
    assert "result.append" in page.get_text()
    assert any(formula.mfrac and "h" in formula.text for formula in page.select("math"))
    assert f"O'Brien, Zoë {SCRIPT}" in page.header.text
    assert any("<script>window.ran" in part.text for part in page.select(".prose"))
    assert any("<script>window.ran" in part.text for part in page.select("div.output"))


def test_no_guide_solution_or_path_is_in_the_file(shared_graded_course):
    path = shared_graded_course.get_feedback_directory("ben", HW1) / f"{HW1}.html"
    text = parse_html(path).get_text() + path.read_text("utf-8")
    for secret in ("MARK SCHEME", "Marking guide", "Half a point", str(shared_graded_course.root)):
        assert secret not in text
    for answer in load_model_answers(HW1).values():
        assert max(answer.splitlines(), key=len).strip()[:80] not in text


def test_repairs_are_listed(shared_graded_course):
    (repair,) = load_result(shared_graded_course, "ben", HW1).repairs
    assert (
        repair.replace("`", "")
        in load_page(shared_graded_course, "ben").select_one("#summary").text
    )


def test_no_mark_is_not_a_zero(shared_graded_course):
    page = load_page(shared_graded_course, "dia")
    assert extract_numbers(page.select_one(".headline")) == []
    assert load_result(shared_graded_course, "dia", HW1).cause.replace("`", "") in page.text
    assert not page.select(".badge")


def test_manual_marks_and_comments_are_shown_and_zero_is_a_mark(graded_course):
    save_manual_mark(
        graded_course, "ana", "remedy", 2.5, f"Good, but $n_t$ is **not** constant. {SCRIPT}"
    )
    save_manual_mark(graded_course, "ana", "trust", 0)
    save_manual_mark(graded_course, "ana", "numeric", 1)
    save_manual_mark(graded_course, "ana", "numeric_terms", comment="Nearly.")
    page = parse_html(write_feedback(graded_course, HW1)["ana"])
    assert_inert(page)
    assert extract_numbers(page.select_one(".headline")) == [15.5, 20]
    assert extract_points(page)["10. How far can you trust a type?"] == "0 / 3"
    assert extract_numbers(page.select_one(".overridden")) == [0]
    first, second = page.select(".box .prose")
    assert (extract_text(first), extract_text(second.strong), bool(second.math)) == (
        "Nearly.",
        "not",
        True,
    )


def test_late_work_shows_raw_and_final_marks(graded_course):
    settings = f"""timezone = "UTC"
    [late]
    percent_per_day = 10
    [assignments.{HW1}]
    due = 2030-01-01T12:00:00"""
    (graded_course.root / "course.toml").write_text(settings)
    (graded_course.get_submitted_directory("ben", HW1) / "timestamp.txt").write_text(
        "2030-01-02 13:00:00 UTC"
    )
    for name in ("remedy", "trust"):
        save_manual_mark(graded_course, "ben", name, 3)
    page = parse_html(write_feedback(graded_course, HW1)["ben"])
    assert extract_numbers(page.select_one(".headline")) == [20, 20]
    assert extract_numbers(page.select_one("#late")) == [2, 20, 16]
    (graded_course.root / "course.toml").write_text(f"{settings}\nextensions.benn = 2")
    with pytest.raises(CoursekitError, match="benn"):  # ben's penalty would be wrong
        write_feedback(graded_course, HW1)


def test_a_page_stays_small(course, hw1_notebook):
    notebook = hw1_notebook(remedy="word " * 200_000, trust="The last answer.")
    figure = new_output("display_data", {"image/png": encode_png() + "A" * 400_000})
    long_output = new_output("stream", text="x" * 1_000_000)
    notebook.cells[2:2] = [new_code_cell("show()", outputs=[figure] * 8 + [long_output])]
    notebook.cells[3:3] = [new_code_cell("print(1)\n" * 20) for _ in range(2000)]
    store_graded_submission(course, "ana", notebook)
    path = write_feedback(course, HW1)["ana"]
    assert path.stat().st_size < 2_000_000
    page = parse_html(path)
    assert len(page.select("img")) == 3
    assert page.select("#truncated")
    assert "The last answer." in page.text and "980,000" in page.text


def test_feedback_before_grading_names_the_remedy(course, hw1_notebook):
    submit_notebook(course, "ana", hw1_notebook())
    with pytest.raises(CoursekitError, match="coursekit grade"):
        write_feedback(course, HW1)


def test_a_restored_answer_cell_does_not_bring_its_marking_guide(tmp_path):
    course, answer = Course(tmp_path), "=== BEGIN SOLUTION ===\nNecks.\n=== END SOLUTION ===\n"
    answer += "=== BEGIN MARK SCHEME ===\nGiraffes.\n=== END MARK SCHEME ==="
    cells = [create_cell("ask", "Why are some animals so tall?", new_markdown_cell, locked=True)]
    cells.append(create_cell("why", answer, new_markdown_cell, grade=True, solution=True, points=1))
    write_source(course, "ps", cells)
    submit_notebook(course, "eve", {"cells": cells[:1]}, assignment="ps")
    grade_assignment(course, "ps", sandbox=False)
    page = load_page(course, "eve", "ps")
    assert page.select("#pending") and "Giraffes" not in page.text


def test_a_fault_of_the_course_is_not_quoted_to_the_student(course, hw1_notebook):
    cause = "Fix the declaration, which raised AssertionError('expected 42')."
    store_graded_submission(
        course, "ana", hw1_notebook(), status="no mark", cause=cause, retry=True
    )
    page = parse_html(write_feedback(course, HW1)["ana"])
    assert page.select("#retry") and "expected 42" not in page.text


def test_a_held_test_is_pending_and_its_reason_is_withheld(course, hw1_notebook):
    held = {"points": None, "hold_reason": "The model fails it.", "error": "KeyError: 'answer'"}
    store_graded_submission(course, "ana", hw1_notebook(), cell_fields={"numeric": held})
    page = parse_html(write_feedback(course, HW1)["ana"])
    assert extract_numbers(page.select_one(".headline")) == [12, 12]
    assert extract_numbers(page.select_one("#pending")) == [3, 8, 20]
    assert held["hold_reason"] not in page.text and "KeyError" not in page.text
    save_manual_mark(course, "ana", "numeric", 2)
    page = parse_html(write_feedback(course, HW1)["ana"])
    assert extract_numbers(page.select_one(".headline")) == [14, 14]


def test_a_test_in_a_footer_notebook_counts(tmp_path):
    course = Course(tmp_path)
    footer = [create_cell("footer_test", "assert True", grade=True, points=4)]
    nbformat.write(nbformat.v4.new_notebook(cells=footer), tmp_path / "footer.ipynb")
    (tmp_path / "nbgrader_config.py").write_text('c.IncludeHeaderFooter.footer = "footer.ipynb"')
    write_source(course, "ps", [create_cell("test", "assert 1 + 1 == 2", grade=True, points=6)])
    release_assignment(course, "ps")
    notebook = nbformat.read(course.get_release_directory("ps") / "ps.ipynb", as_version=4)
    submit_notebook(course, "ana", notebook, assignment="ps")
    grade_assignment(course, "ps", sandbox=False)
    assert extract_numbers(load_page(course, "ana", "ps").select_one(".headline")) == [10, 10]
    report = parse_html(write_report(course, "ps"))
    assert extract_numbers(report.select_one("#students tr")) == [10, 10]


def test_an_interrupted_write_keeps_the_earlier_page(graded_course, monkeypatch):
    def write_partially(path, content):
        path.write_text("<html>")
        raise KeyboardInterrupt

    paths = [write_feedback(graded_course, HW1)["ana"], write_report(graded_course, HW1)]
    contents = [path.read_bytes() for path in paths]
    monkeypatch.setattr(Path, "write_bytes", write_partially)
    for write in (write_feedback, write_report):
        with pytest.raises(KeyboardInterrupt):
            write(graded_course, HW1)
    assert [path.read_bytes() for path in paths] == contents
    assert list(paths[0].parent.iterdir()) == paths[:1]
