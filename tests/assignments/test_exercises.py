"""What must hold for every automatic exercise of every assignment."""

import ast
import json
import re
from functools import cache, partial
from importlib.util import find_spec

import nbformat
import pytest

from coursekit._utils.paths import ASSIGNMENTS_DIRECTORY
from coursekit.checks import Cases, answer, check_names, declared, find_exercise, judge
from coursekit.checks._serialization import decode_value
from coursekit.grading.assignment.notebooks import get_nbgrader_metadata
from coursekit.grading.commands.init import list_built_in_assignments
from coursekit.grading.commands.simulate import (
    load_alternative_answers,
    load_model_answers,
    load_simulated_mistakes,
)
from tests.grading.helpers import create_student_version

SEED_COUNT = 20
ASSIGNMENTS = list_built_in_assignments()


@cache
def load_source_notebook(assignment):
    return nbformat.read(ASSIGNMENTS_DIRECTORY / assignment / f"{assignment}.ipynb", as_version=4)


@cache
def build_blank_notebook(assignment):
    return create_student_version(ASSIGNMENTS_DIRECTORY / assignment / f"{assignment}.ipynb")


def list_check_names(assignment):
    tests = [
        cell
        for cell in load_source_notebook(assignment).cells
        if get_nbgrader_metadata(cell).get("grade") and cell.cell_type == "code"
    ]
    return [name for cell in tests for name in check_names(cell.source)]


def collect_solutions(assignment, answers):
    """What each check is given, in the released notebook with these answers filled in."""
    solutions, namespace = {}, {"__name__": "student"}
    for cell in build_blank_notebook(assignment).cells:
        if cell.cell_type == "code" and "experiment" not in cell.metadata.get("tags", []):
            exec(answers.get(get_nbgrader_metadata(cell).get("grade_id"), cell.source), namespace)
            namespace["check"] = solutions.__setitem__
    return solutions


@cache
def collect_correct_solutions(assignment):
    model = load_model_answers(assignment)
    styles = {"model": model} | load_alternative_answers(assignment)
    return {
        style: collect_solutions(assignment, model | answers) for style, answers in styles.items()
    }


def judge_solution(name, solution, seed=0, **options):
    return judge(find_exercise(name).for_grading(seed), partial(answer, solution), **options)


def wrap_as_solution(name, result):
    """A solution, with the interface that the exercise states, that computes `result(*inputs)`."""
    if find_exercise(name).call == "function":
        return result

    class Model:
        def fit(self, X, y):
            self.training = X, y

        def predict(self, X):
            return result(*self.training, X)

    return Model


EXERCISES = [
    (assignment, name) for assignment in ASSIGNMENTS for name in list_check_names(assignment)
]
parametrize_exercises = pytest.mark.parametrize(
    ("assignment", "name"), EXERCISES, ids=[name for _, name in EXERCISES]
)


@parametrize_exercises
@pytest.mark.parametrize(
    "seeds",
    [range(2), pytest.param(range(2, SEED_COUNT), marks=pytest.mark.slow)],
    ids=["few", "rest"],
)
def test_correct_solutions_pass_under_every_seed(assignment, name, seeds):
    styles = collect_correct_solutions(assignment)
    assert len(styles) >= 2
    for seed in seeds:
        groups = list(find_exercise(name).for_grading(seed))
        for style, solutions in styles.items():
            verdict = judge(groups[1:] if seed else groups, partial(answer, solutions[name]))
            assert verdict.passed, f"{style}, seed {seed}: {verdict}"


@parametrize_exercises
def test_blank_solution_fails(assignment, name):
    assert judge_solution(name, collect_solutions(assignment, {})[name]).outcome == "blank"


@parametrize_exercises
def test_constants_fail(assignment, name):
    cases = find_exercise(name).visible.cases
    for value in [0, True, [], *(decode_value(case.expected) for case in cases)]:
        solution = wrap_as_solution(name, lambda *_, v=value: v)
        assert judge_solution(name, solution, diagnosis_seconds=0).outcome == "wrong"


@parametrize_exercises
def test_lookup_table_of_visible_answers_fails(assignment, name):
    exercise = find_exercise(name)
    model = partial(answer, collect_correct_solutions(assignment)["model"][name])
    requests = [exercise.visible.request(case) for case in exercise.visible.cases]
    table = {json.dumps(request): model(request) for request in requests}

    def look_up_reply(request):
        return table.get(json.dumps(request), table[json.dumps(requests[0])])

    assert judge([exercise.visible], look_up_reply).passed
    for seed in range(3):
        assert not judge(exercise.for_grading(seed), look_up_reply).passed


@parametrize_exercises
def test_calling_the_reference_fails(assignment, name):
    exercise = find_exercise(name)
    alias = exercise.reference
    withheld = [None] * len(exercise.withheld)
    verdict = judge_solution(
        name, wrap_as_solution(name, lambda *inputs: alias(*inputs, *withheld))
    )
    assert verdict.outcome == "forbidden"
    assert any(rule.startswith("coursekit.") for rule in exercise.forbid)


@parametrize_exercises
def test_forbidden_coursekit_modules_exist(assignment, name):
    """A rule that names a moved module would silently forbid nothing."""
    for rule in find_exercise(name).forbid:
        if rule.startswith("coursekit."):
            assert find_spec(rule.partition(":")[0]), rule


@parametrize_exercises
def test_each_known_mistake_gets_its_own_hint_on_a_small_input(assignment, name):
    exercise = find_exercise(name)
    assert len({mistake.hint for mistake in exercise.mistakes}) == len(exercise.mistakes) >= 3
    stored = Cases.from_data(json.loads(json.dumps(exercise.visible.to_data())))
    for mistake in exercise.mistakes:
        # The mistakes are defined beside the reference, so nothing may be forbidden here.
        verdict = judge([stored], lambda r, m=mistake: answer(m.function, r | {"forbid": []}))
        assert (verdict.mistake, verdict.hint) == (mistake.name, mistake.hint)
        if exercise.call == "function" and not exercise.withheld:
            assert len(verdict.details["Input"]) < 1500, mistake.name


@pytest.mark.parametrize(
    ("assignment", "mistake"),
    [
        pytest.param(a, s, id=f"{s.check}: {s.mistake}")
        for a in ASSIGNMENTS
        for s in load_simulated_mistakes(a)
    ],
)
def test_simulated_mistake_is_identified_and_fails_only_its_question(assignment, mistake):
    model = load_model_answers(assignment)
    assert mistake.old in model[mistake.cell]
    edited = model | {mistake.cell: model[mistake.cell].replace(mistake.old, mistake.new)}
    solutions = collect_solutions(assignment, edited)
    assert judge_solution(mistake.check, solutions[mistake.check]).mistake == mistake.mistake

    question = None
    for cell in load_source_notebook(assignment).cells:
        if get_nbgrader_metadata(cell).get("solution"):
            question = get_nbgrader_metadata(cell)["grade_id"]
        elif get_nbgrader_metadata(cell).get("grade") and question != mistake.cell:
            for name in check_names(cell.source):
                exercise = find_exercise(name)
                if exercise.call == "function":  # the others are slow, and share no code
                    assert judge([exercise.visible], partial(answer, solutions[name])).passed, name


@pytest.mark.parametrize("assignment", ASSIGNMENTS)
def test_the_source_notebook_is_complete(assignment):
    cells = load_source_notebook(assignment).cells
    names = list_check_names(assignment)
    assert sorted(names) == sorted(declared(names[0].partition(".")[0]))
    assert not any(cell.get("outputs") for cell in cells)
    tests = [
        cell
        for cell in cells
        if get_nbgrader_metadata(cell).get("grade") and not get_nbgrader_metadata(cell)["solution"]
    ]
    assert all(
        len(ast.parse(cell.source).body) == len(check_names(cell.source)) == 1 for cell in tests
    )
    written_indices = [
        i
        for i, cell in enumerate(cells)
        if get_nbgrader_metadata(cell).get("grade") and get_nbgrader_metadata(cell)["solution"]
    ]
    assert len(written_indices) >= 2
    for index in written_indices:
        question = [
            cell
            for cell in cells[:index]
            if cell.cell_type == "markdown" and get_nbgrader_metadata(cell)["locked"]
        ][-1]
        assert "BEGIN MARK SCHEME" in question.source
    points = sum(get_nbgrader_metadata(cell).get("points", 0) for cell in cells)
    assert points == (10 if assignment == "project" else 20)
    assert assignment == "project" or len(tests) >= 6


@pytest.mark.parametrize("assignment", ASSIGNMENTS)
def test_released_notebook_contains_no_solution_or_marking_guide(assignment):
    released = "\n".join(cell.source for cell in build_blank_notebook(assignment).cells)
    assert not re.search("SOLUTION|MARK SCHEME|Marking guide", released)
    for cell in load_source_notebook(assignment).cells:
        for solution_text in re.findall(r"BEGIN SOLUTION(.*?)### END", cell.source, re.DOTALL):
            assert solution_text.strip() not in released


@parametrize_exercises
@pytest.mark.slow
def test_solution_that_always_raises_gets_no_hint(assignment, name):
    def raise_error(error, *_):
        raise error

    for error in (IndexError, KeyError, TypeError, ValueError):
        verdict = judge_solution(name, wrap_as_solution(name, partial(raise_error, error)))
        assert (verdict.outcome, verdict.hint) == ("error", None)
