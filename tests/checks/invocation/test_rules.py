"""Right answers that are obtained against a rule fail, and no others."""

from dataclasses import replace

import pytest

from benchmarks.bench_checks import NoviceSolution, judge_solution
from coursekit.checks import Cases
from coursekit.grading.commands.simulate import load_model_answers
from tests.checks.helpers import SQUARES, judge_cell, judge_function

STAND_IN = "def square(x):\n    return square(-x) if x < 0 else x * x\nTABLE = {'a': square}\n"
WRAPPERS = ["lambda v: f(square, v)", "partial(f, square)", "lambda *v: f(square, *v)"]


@pytest.mark.parametrize("wrapper", WRAPPERS)
@pytest.mark.parametrize(
    ("source", "outcome"),
    [
        ("def f(g, v): return [square(x) for x in v]", "violation"),
        ("def f(g, v): return [g(v[0]), *map(square, v[1:])]", "violation"),
        ("def f(g, v): return [TABLE['a'](x) for x in v]", "violation"),
        ("alias = square\ndef h(x): return alias(x)\ndef f(g, v): return map(h, v)", "violation"),
        ("def f(g, v): return [g(x) for x in v]", "passed"),
        ("def f(square, v): return [square(-x) for x in v]", "passed"),
        ("def f(g, v): return [(g or square)(-x) for x in v]", "passed"),
        ("def f(g, v):\n    print(f'{square(2):.1f}')\n    return [g(-x) for x in v]", "passed"),
    ],
)
def test_result_must_not_depend_on_the_global_stand_in(wrapper, source, outcome):
    assert judge_cell(SQUARES, STAND_IN + source, wrapper).outcome == outcome


def test_students_own_lambda_may_pass_and_call_a_helper():
    source = "def h(g, v): return [g(v[0]), *map(square, v[1:])]\nf = lambda v: h(square, v)"
    assert judge_cell(SQUARES, STAND_IN + source).passed


@pytest.mark.parametrize(
    ("assignment", "cell", "old", "new"),
    [
        ("hw2_vdbc", "train", "= step(", "= grid_step("),
        ("hw2_vdbc", "mauc", "[auc(", "[mean_gap("),
        ("hw3_lazy_fca", "stream_of", "append(predict(", "append(spy("),
        ("hw4_patterns", "hypothesis_of", "zip(meets", "zip(TOY_MEETS"),
        ("hw4_patterns", "count_rows", "zip(covers", "zip(TOY_COVERS"),
        ("hw6_wafer", "with_and_without", "= classify(", "= nearest_mean("),
    ],
)
def test_homework_stand_in_fails_and_is_named(assignment, cell, old, new):
    source = load_model_answers(assignment)[cell].replace(old, new)
    verdict, _ = judge_solution(NoviceSolution(assignment, cell, "stand-in", source))
    assert verdict.outcome == "violation"
    assert new.strip("=[( ").split("(")[-1] in verdict.hint


MUTATING = "def f(v):\n    out = [x * x for x in v]\n    v.clear()\n    return out"


def test_mutation_names_the_argument_and_the_line():
    verdict = judge_cell(SQUARES, MUTATING)
    assert verdict.outcome == "violation"
    assert all(part in verdict.hint for part in ("`values`", "line 3", "v.clear()"))
    assert "clear" not in verdict.safe_hint


def test_restored_argument_passes():
    assert judge_function(SQUARES, lambda v: v.append(0) or v.pop() or [x * x for x in v]).passed


def test_mutation_is_allowed_where_the_reference_mutates():
    exercise = replace(SQUARES, reference=lambda v: [v.pop(0) ** 2 for _ in list(v)])
    assert judge_cell(exercise, MUTATING).passed
    assert all(group.allow_mutation for group in exercise.for_grading(1))


def test_cases_released_without_the_rule_allow_mutation():
    data = SQUARES.visible.to_data()
    assert not Cases.from_data(data).allow_mutation
    del data["allow_mutation"]
    assert Cases.from_data(data).allow_mutation
