import zipfile

import pytest
from nbgrader.api import Gradebook

from coursekit.errors import CoursekitError
from coursekit.grading.commands.grade import grade_assignment
from coursekit.grading.commands.simulate import load_simulated_mistakes
from coursekit.grading.lms.collect import collect_submissions
from coursekit.grading.reports.concerns import ConcernKind
from coursekit.grading.reports.feedback import write_feedback
from coursekit.grading.reports.report import write_report
from coursekit.grading.results import load_result
from coursekit.grading.storage.gradebook.cells import sync_assignment
from coursekit.grading.storage.gradebook.marks import read_marks
from tests.grading.helpers import HW1, edit_source, save_manual_mark
from tests.grading.reports.helpers import (
    SCRIPT,
    assert_inert,
    extract_numbers,
    extract_text,
    parse_html,
    store_graded_submission,
    submit_notebook,
)


@pytest.fixture(scope="module")
def report(shared_graded_course, tmp_path_factory):
    return parse_html(
        write_report(shared_graded_course, HW1, tmp_path_factory.mktemp("report") / "page.html")
    )


def extract_bin_counts(report):
    return [int(count.text) for count in report.select(".histogram b")]


def extract_concerns(report):
    """The reason of each concern, by its students' labels and its kind."""
    return {
        (extract_text(row.div.div), row.select_one(".badge").text): row.p.text
        for row in report.select("#review .result")
    }


def test_the_distribution_leaves_out_what_has_no_mark(report):
    assert extract_numbers(report.select_one("#distribution p")) == [13.33, 14, 14]
    assert extract_bin_counts(report) == [0] * 8 + [1, 2]
    assert extract_numbers(report.select("#students tr")[-1]) == []


def test_the_hardest_exercise_and_its_mistake_come_first(report):
    assert extract_text(report.select("#hardest tr")[1]) == "1. Numeric terms numeric 67% 2 of 3"
    (row,) = report.select("#mistakes tr")[1:]
    assert (row.b.text, row.select("td")[1].text) == (load_simulated_mistakes(HW1)[0].mistake, "1")


def test_a_half_marked_question_is_not_ranked_by_its_blank_answers(graded_course):
    save_manual_mark(graded_course, "ana", "remedy", 0)
    assert "remedy" not in extract_text(
        parse_html(write_report(graded_course, HW1)).select_one("#hardest")
    )


def test_submissions_to_review_are_named_with_the_reason(report, shared_graded_course):
    concerns = extract_concerns(report)
    cause = load_result(shared_graded_course, "dia", HW1).cause
    assert concerns["dia", ConcernKind.NO_MARK] == cause.replace("`", "")
    assert ("李雷 (ben)", ConcernKind.REPAIRED) in concerns


def test_the_copy_is_shown_and_names_stay_text(report):
    assert_inert(report)
    assert [extract_text(names) for names in report.select("#similar b")] == [
        "李雷 (ben) ; =1+1 (cem)"
    ]
    assert f"O'Brien, Zoë {SCRIPT} (ana)" in report.select_one("#students").text


def test_what_is_left_to_mark_shrinks_and_totals_follow(graded_course, hw1_notebook):
    submit_notebook(graded_course, "late", hw1_notebook())
    for student in ("ana", "ben", "cem"):
        save_manual_mark(graded_course, student, "remedy", 0)
    save_manual_mark(graded_course, "ana", "trust", 3)
    report = parse_html(write_report(graded_course, HW1))
    (pending,) = report.select("#pending .result")
    assert extract_text(pending).endswith("trust 2 of 3 李雷 (ben) ; =1+1 (cem)")
    assert ("late", ConcernKind.NOT_GRADED) in extract_concerns(report)
    for student in ("ben", "cem"):
        save_manual_mark(graded_course, student, "trust", 0)
    report = parse_html(write_report(graded_course, HW1))
    assert extract_numbers(report.select_one("#distribution p")) == [14.33, 14, 20]
    assert extract_bin_counts(report) == [0] * 7 + [3, 0, 0]


def test_resubmitted_flagged_and_late_work_is_listed_for_review(graded_course, hw1_notebook):
    save_manual_mark(graded_course, "ben", "remedy", 1)
    submit_notebook(graded_course, "ben", hw1_notebook(remedy="Second thoughts."))
    with Gradebook(graded_course.db_url, graded_course.course_id) as gradebook:
        gradebook.find_submission_notebook(HW1, HW1, "cem").flagged = True
        gradebook.db.commit()
    due = f"[assignments.{HW1}]\ndue = 2030-01-01T12:00:00Z"
    (graded_course.root / "course.toml").write_text(f'timezone = "UTC"\n{due}')
    (graded_course.get_submitted_directory("cem", HW1) / "timestamp.txt").write_text(
        "2030-01-01 13:00:00 UTC"
    )

    def list_kinds(label):
        concerns = extract_concerns(parse_html(write_report(graded_course, HW1)))
        return {kind for labels, kind in concerns if labels == label}

    assert ConcernKind.OUTDATED in list_kinds("李雷 (ben)")
    assert list_kinds("=1+1 (cem)") == {ConcernKind.FLAGGED, ConcernKind.LATE}
    grade_assignment(graded_course, HW1, sandbox=False, jobs=1, students=["ben"])
    assert list_kinds("李雷 (ben)") == {ConcernKind.ANSWER_CHANGED}
    assert parse_html(write_feedback(graded_course, HW1)["ben"]).select(".stale")


@pytest.mark.parametrize("is_synced", [False, True])
def test_a_mark_above_a_reduced_maximum_is_capped_kept_and_named(graded_course, is_synced):
    for name in ("remedy", "trust"):
        save_manual_mark(graded_course, "cem", name, 3)
    edit_source(graded_course, lambda _, cells: cells["trust"].metadata.nbgrader.update(points=0))
    if is_synced:
        sync_assignment(graded_course, HW1)
    page = parse_html(write_feedback(graded_course, HW1)["cem"])
    assert extract_numbers(page.select_one(".headline")) == [17, 17]
    report = parse_html(write_report(graded_course, HW1))
    assert extract_numbers(report.select("#students .right")[2]) == [17, 17]
    assert "trust" in extract_concerns(report)["=1+1 (cem)", ConcernKind.ABOVE_MAXIMUM]
    assert read_marks(graded_course, HW1)["cem"][HW1, "trust"].manual == 3


def test_a_held_test_is_listed_with_its_reason_and_is_no_zero(course, hw1_notebook):
    held = {"points": None, "hold_reason": "The model solution fails it."}
    store_graded_submission(course, "ana", hw1_notebook(), cell_fields={"numeric": held})
    store_graded_submission(course, "ben", hw1_notebook())
    report = parse_html(write_report(course, HW1))
    assert held["hold_reason"] in extract_concerns(report)["ana", ConcernKind.HELD]
    assert extract_numbers(report.select_one("#distribution p")) == [14, 14, 14]
    assert extract_numbers(report.select_one("#students tr")) == [12, 12]
    assert "numeric" not in [code.text for code in report.select("#hardest code")]
    save_manual_mark(course, "ana", "numeric", 2)
    assert ("ana", ConcernKind.HELD) not in extract_concerns(parse_html(write_report(course, HW1)))


def test_a_file_that_collect_refused_is_named(graded_course, tmp_path):
    (tmp_path / "download" / "eve").mkdir(parents=True)
    with zipfile.ZipFile(tmp_path / "download" / "eve" / "work.zip", "w") as archive:
        archive.writestr("../outside.txt", "text")
    collect_submissions(graded_course, HW1, tmp_path / "download")
    concerns = extract_concerns(parse_html(write_report(graded_course, HW1)))
    assert "outside.txt" in concerns["eve", ConcernKind.FILE_REFUSED]
    store_graded_submission(
        graded_course, "eve", {}, status="no mark", cause="There is no notebook."
    )
    assert "outside.txt" in parse_html(write_feedback(graded_course, HW1)["eve"]).text


def test_a_report_before_grading_names_the_remedy(course):
    with pytest.raises(CoursekitError, match="coursekit grade"):
        write_report(course, HW1)


@pytest.mark.slow
@pytest.mark.parametrize("scheme", ["light", "dark"])
def test_the_pages_fit_a_phone_load_nothing_and_run_nothing(graded_course, open_page, scheme):
    save_manual_mark(
        graded_course, "ana", "remedy", 2, "$$" + " + ".join(["x_i^2"] * 40) + "$$ " + "long" * 60
    )
    for path in (write_report(graded_course, HW1), *write_feedback(graded_course, HW1).values()):
        page, requests = open_page(viewport={"width": 340, "height": 700}, color_scheme=scheme), []
        page.on("request", lambda request, urls=requests: urls.append(request.url))
        page.goto(path.as_uri())
        page.evaluate("document.querySelectorAll('details').forEach(d => d.open = true)")
        assert page.evaluate("document.documentElement.scrollWidth") <= 340
        assert page.evaluate("window.ran") is None
        assert requests == [path.as_uri()]
        red = page.evaluate("getComputedStyle(document.body).backgroundColor.match(/\\d+/)[0]")
        assert (int(red) < 128) == (scheme == "dark")
