import csv
import re

import pytest

from coursekit.grading.assignment.loader import load_assignment
from coursekit.grading.commands.demo import create_demo_course
from coursekit.grading.commands.init import list_built_in_assignments
from coursekit.grading.commands.simulate import load_alternative_answers
from coursekit.grading.course.layout import Course
from coursekit.grading.plagiarism.detector import PlagiarismDetector
from tests.grading.helpers import HW1, run_command


def parse_shares(output, kind):
    marks = re.findall(rf"{kind} +([\d.]+) / ([\d.]+)", output)
    return [float(points) / float(max_points) for points, max_points in marks]


@pytest.mark.slow
def test_the_demo_grades_a_dozen_simulated_students(tmp_path):
    output = run_command("coursekit", "demo", tmp_path, cwd=tmp_path)
    assert len(re.findall(r"^sim\d\d ", output, re.MULTILINE)) == 12
    assert parse_shares(output, "correct, [a-zA-Z ]+?") == [1] * 4
    assert parse_shares(output, "blank") == [0]
    assert all(0 < share < 1 for share in parse_shares(output, "(?:mistakes?|half done)"))
    for label in ("Report", "Feedback", "Marks", "Handout"):
        path = re.search(rf"{label}: +(\S+)", output)[1]
        assert (tmp_path / path).stat().st_size > 0

    course = Course(tmp_path)
    detector = PlagiarismDetector(course, load_assignment(course, HW1), course.list_students(HW1))
    assert [group.students for group in detector.find_similar_submissions()] == [["sim02", "sim09"]]
    assert detector.find_pasted_originals() == []
    with (tmp_path / "marks.csv").open(encoding="utf-8-sig") as file:
        totals = [row["total %"] for row in csv.DictReader(file)]
    assert (totals[0], totals[8], totals[10]) == ("100", "", "90")  # marked; waiting; late


def test_a_second_demo_leaves_the_first_alone(tmp_path):
    (tmp_path / "demo").mkdir()
    (tmp_path / "demo" / "gradebook.db").touch()
    assert create_demo_course(tmp_path / "demo").root == tmp_path / "demo-2"


@pytest.mark.slow
def test_the_demo_of_the_whole_course(tmp_path):
    output = run_command("coursekit", "demo", tmp_path, "--all", cwd=tmp_path)
    count = sum(len(load_alternative_answers(name)) for name in list_built_in_assignments()[1:])
    assert parse_shares(output, r"correct, as a group \(\w+\)") == [1] * count
    assert all((tmp_path / path).is_file() for path in re.findall(r"Feedback: (\S+)", output))
