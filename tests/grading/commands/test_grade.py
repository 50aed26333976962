"""Grading again: only what changed, and with no marker's work lost."""

import itertools
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import nbformat
import psutil
import pytest
from nbgrader.api import Gradebook

from coursekit.errors import CoursekitError
from coursekit.grading.commands.grade import grade_assignment
from coursekit.grading.commands.simulate import load_model_answers, simulate_class
from coursekit.grading.results import RESULT_FILENAME, load_results
from coursekit.grading.storage.gradebook.cells import sync_assignment
from coursekit.grading.storage.validity import find_outdated_students
from tests.grading.harness import HAS_SANDBOX, GradingHarness
from tests.grading.helpers import HW1, edit_source, save_manual_mark


@pytest.fixture
def harness(course):
    return GradingHarness(course)


def add_test(cells, cells_by_id):
    role = cells_by_id["shares"].metadata.nbgrader | {"grade_id": "extra", "points": 0.5}
    source = "assert sum(type_shares(np.array(['S'])).values()) == 100"
    cells.append(nbformat.v4.new_code_cell(source, metadata={"nbgrader": role}))
    cells_by_id["shares"].source += "\nassert 'extra' not in type_shares.__code__.co_varnames"


@pytest.mark.slow
def test_a_term_of_changes(harness, hw1_notebook):
    course = harness.course
    harness.submit_work("ann", hw1_notebook(type_shares=""))
    shares = load_model_answers(HW1)["type_shares"].replace("(types)", "(types, extra=0)", 1)
    harness.submit_work("bob", hw1_notebook(type_shares=shares))
    grade_assignment(course, HW1, sandbox=False)
    for student in ("ann", "bob"):
        save_manual_mark(harness.course, student, "remedy", 2, "Good.")
        save_manual_mark(harness.course, student, "trust", 1)

    resubmission = hw1_notebook(trust="On second thoughts, no.")
    harness.submit_work(
        "ann", {"a.ipynb": resubmission, "timestamp.txt": "2030-02-01 22:59:00.0 UTC"}
    )
    assert find_outdated_students(course, HW1) == {"ann"}
    summary = grade_assignment(course, HW1, sandbox=False)
    assert (summary.graded, summary.unchanged, summary.changed) == (["ann"], ["bob"], ["ann"])
    assert harness.list_failed_tests("ann") == set()
    assert harness.get_result("ann").changed == [[HW1, "trust"]]

    edit_source(course, add_test)
    assert sorted(grade_assignment(course, HW1, sandbox=False).graded) == ["ann", "bob"]
    assert (harness.list_failed_tests("bob"), harness.get_marks("bob")["extra"].auto) == (
        {"shares"},
        0.5,
    )
    assert not any("edited" in note for note in harness.get_result("bob").repairs)
    for student in ("ann", "bob"):
        remedy, trust = (harness.get_marks(student)[cell] for cell in ("remedy", "trust"))
        assert (remedy.score, remedy.comment, remedy.stale) == (2, "Good.", False)
        assert (trust.score, trust.stale) == (1, student == "ann")
    with Gradebook(course.db_url, course.course_id) as gradebook:
        ann, bob = (gradebook.find_submission(HW1, student) for student in ("ann", "bob"))
        assert (ann.needs_manual_grade, bob.needs_manual_grade) == (True, False)
        assert (bob.score, bob.max_score, ann.timestamp.hour) == (16.5, 20.5, 22)

    harness.submit_work("bob", {f"{HW1}.ipynb": ""})
    assert "bob" in grade_assignment(course, HW1, sandbox=False).no_mark
    assert (
        harness.get_marks("bob")["numeric"].score,
        harness.get_marks("bob")["remedy"].score,
    ) == (None, 2)

    edit_source(course, lambda cells, cells_by_id: cells.remove(cells_by_id["extra"]))
    sync_assignment(course, HW1)
    assert "extra" not in harness.get_marks("ann")
    edit_source(course, lambda cells, cells_by_id: cells.remove(cells_by_id["remedy"]))
    with pytest.raises(CoursekitError, match=r"remedy.*ann.*bob"):
        sync_assignment(course, HW1)
    assert harness.get_marks("ann")["remedy"].score == 2


def test_a_check_that_is_not_declared_stops_the_run_and_clears_no_mark(harness, hw1_notebook):
    harness.submit_work("ann", hw1_notebook())
    harness.grade_class()
    edit_source(
        harness.course,
        lambda _, cells_by_id: cells_by_id["shares"].update(source='check("hw1.x", len)'),
    )
    with pytest.raises(CoursekitError, match=r"'hw1\.x'"):
        grade_assignment(harness.course, HW1, sandbox=False)
    assert harness.list_failed_tests("ann") == set()


def start_grading(course, *options):
    command = [sys.executable, "-m", "coursekit", "grade", HW1, *options]
    return psutil.Popen(command, cwd=course.root, stdout=subprocess.PIPE, text=True)


def wait_for_results(course, count, process):
    while len(list(course.get_step_directory("feedback").glob("*/*/*.html"))) < count:
        assert process.poll() is None
        time.sleep(0.02)


@pytest.mark.slow
@pytest.mark.parametrize(
    "signal_number", [signal.SIGINT, getattr(signal, "SIGKILL", signal.SIGTERM)]
)
def test_a_killed_run_is_finished_by_two_that_start_at_once(harness, signal_number):
    course, options = harness.course, [] if HAS_SANDBOX else ["--no-sandbox"]
    simulate_class(course, HW1, 12)
    killed = start_grading(course, *options)
    wait_for_results(course, 3, killed)
    descendants = killed.children(recursive=True)
    killed.send_signal(signal_number)
    killed.communicate()
    survivors = psutil.wait_procs(descendants, timeout=20)[1]
    assert [p for p in survivors if p.status() != psutil.STATUS_ZOMBIE] == []
    finished_students = {s for s, result in load_results(course, HW1).items() if result.fingerprint}
    assert 2 <= len(finished_students) < 12
    modification_times = {
        s: (course.get_autograded_directory(s, HW1) / RESULT_FILENAME).stat().st_mtime_ns
        for s in finished_students
    }

    reports = [
        run.communicate()[0]
        for run in [start_grading(course, *options), start_grading(course, *options)]
    ]
    assert sorted(int(report.split()[1]) for report in reports) == [0, 12 - len(finished_students)]
    assert modification_times == {
        s: (course.get_autograded_directory(s, HW1) / RESULT_FILENAME).stat().st_mtime_ns
        for s in finished_students
    }
    with Gradebook(course.db_url, course.course_id) as gradebook:
        scores = {s.student_id: s.score for s in gradebook.assignment_submissions(HW1)}
    assert scores == {s: result.points for s, result in load_results(course, HW1).items()}
    assert len(scores) == 12


@pytest.mark.slow
def test_two_markers_work_during_a_regrade(harness):
    students = list(simulate_class(harness.course, HW1, 4))
    grade_assignment(harness.course, HW1, sandbox=False)
    regrade = start_grading(harness.course, "--force", "--no-sandbox")

    def mark_repeatedly(cell):
        saved_points = {}
        for points, student in enumerate(itertools.cycle(students)):
            if points >= len(students) and regrade.poll() is not None:
                return saved_points
            assert harness.get_marks(student)[cell].manual == saved_points.get(student)
            save_manual_mark(harness.course, student, cell, saved_points.setdefault(student, 0) + 1)
            saved_points[student] += 1
            time.sleep(0.05)

    with ThreadPoolExecutor(2) as pool:
        remedy, trust = pool.map(mark_repeatedly, ["remedy", "trust"])
    assert "4 graded" in regrade.communicate()[0]
    assert {s: harness.get_marks(s)["remedy"].manual for s in students} == remedy
    assert {s: harness.get_marks(s)["trust"].manual for s in students} == trust
