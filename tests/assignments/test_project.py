"""The project's references against the library, and what its checks accept."""

from dataclasses import replace
from functools import partial

import nbformat
import numpy as np
import pytest
from sklearn.ensemble import RandomForestClassifier

from coursekit.checks import answer, judge
from coursekit.checks.exercises.project import predict_lazily
from coursekit.checks.exercises.project.baseline import FAST, generate_baseline_input
from coursekit.checks.exercises.project.quality import (
    BETTER,
    PATTERNS,
    generate_table_input,
    predict_with_patterns,
    score_standard_rule,
)
from coursekit.fca import LazyFCAClassifier
from coursekit.grading.commands.grade import grade_assignment
from coursekit.grading.commands.init import init_course
from coursekit.grading.commands.simulate import fill_answers, load_model_answers
from coursekit.grading.lms.collect import collect_submissions
from coursekit.grading.release import release_assignment
from coursekit.patterns import PatternClassifier


@pytest.mark.parametrize("n", [5, 6, 9, 41, 200])
@pytest.mark.parametrize("seed", range(3))
def test_the_reference_is_the_librarys_baseline(n, seed):
    X, y, queries = generate_baseline_input(np.random.default_rng(seed), n).values()
    expected = LazyFCAClassifier(rule="generators").fit(X, y).predict(queries)
    np.testing.assert_array_equal(predict_lazily(X, y, queries), expected)


def test_the_meets_of_the_known_mistakes_are_the_librarys():
    X, y, queries, _ = generate_table_input(np.random.default_rng(0), 80).values()
    predicted = predict_with_patterns(
        X, y, queries, nominal_columns=["plan", "region"], score=score_standard_rule
    )
    expected = PatternClassifier(rule="standard").fit(X, y).predict(queries)
    np.testing.assert_array_equal(predicted, expected)


@pytest.mark.parametrize("model", [LazyFCAClassifier, PatternClassifier, RandomForestClassifier])
def test_library_models_are_forbidden(model):
    class Wrapped(model):
        pass

    assert judge([BETTER.visible], partial(answer, Wrapped)).outcome == "forbidden"


def test_test_labels_never_reach_the_student():
    for exercise in (BETTER, PATTERNS):
        assert list(exercise.visible.cases[0].arguments) == ["X_train", "y_train", "X_test"]


@pytest.mark.slow
def test_the_loops_that_set_the_time_limit_are_right_but_too_slow():
    source = load_model_answers("project")["baseline_class"]
    loops = source.replace("hypothesis.issubset", "lambda row: (hypothesis & row) == hypothesis")
    namespace = {"np": np}
    exec(loops, namespace)
    largest = replace(FAST.visible, cases=FAST.visible.cases[-1:])
    assert judge([largest], partial(answer, namespace["Baseline"])).outcome == "slow"


@pytest.mark.slow
def test_a_students_data_file_is_available_during_grading(tmp_path):
    course = init_course(tmp_path / "course", ["project"])
    release_assignment(course, "project")
    blank_notebook = nbformat.read(
        course.get_release_directory("project") / "project.ipynb", as_version=4
    )
    reader_source = 'print("ages", datasets.read_table("mine.csv").X["age"].sum())'
    upload = tmp_path / "download" / "ann"
    upload.mkdir(parents=True)
    nbformat.write(fill_answers(blank_notebook, {"data": reader_source}), upload / "project.ipynb")
    (upload / "mine.csv").write_text("age,ill\n40,yes\n31,no\n52,no\n", encoding="utf-8")

    collect_submissions(course, "project", upload.parent)
    grade_assignment(course, "project", sandbox=False)
    graded = nbformat.read(
        course.get_autograded_directory("ann", "project") / "project.ipynb", as_version=4
    )
    (cell,) = (cell for cell in graded.cells if cell.source == reader_source)
    assert cell.outputs[0].text == "ages 123.0\n"
