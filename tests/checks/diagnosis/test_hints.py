from dataclasses import replace
from functools import partial

import numpy as np
import pytest

from benchmarks import bench_checks
from coursekit.checks import Mistake, answer, judge
from coursekit.checks._diagnosis.relations import find_relations
from coursekit.checks._diagnosis.relations.values import Answer
from coursekit.checks._diagnosis.sentences import SENTENCES
from coursekit.checks._probe import isolation
from coursekit.checks._probe.edits import TIERS
from tests.checks.helpers import (
    CENTER,
    DIAGNOSIS_SECONDS,
    SQUARES,
    judge_cell,
    judge_function,
    run_cell,
)

LOOP = "def f(v):\n    out = []\n    for x in v:\n        out.append(x * x)\n    return out"
METHOD = """class Base:
    def power(self, x):
        return x * 2
class Model(Base):
    def power(self, x):
        return super().power(x)
def f(v):
    return [Model().power(x) for x in v]"""
RECURSIVE = "def f(v):\n    return [v[0] + v[0]] + f(v[1:]) if v else []"


@pytest.mark.parametrize(
    ("exercise", "source", "kind", "line_number"),
    [
        (SQUARES, LOOP.replace("    return", "        return"), "return_in_loop", 5),
        (SQUARES, LOOP.replace("x * x", "x ^ 2"), "caret", 4),
        (SQUARES, LOOP.replace("return out", "print(out)"), "print_for_return", 5),
        (SQUARES, LOOP.replace("out.append(x * x)", "out + [x * x]"), "discarded_result", 4),
        (SQUARES, LOOP.replace("out.append", "out = out.append"), "none_result", 4),
        (SQUARES, LOOP.replace("in v", "in data") + "\ndata = [1]", "global", 3),
        (SQUARES, LOOP.replace("\n", "\n    raise NotImplementedError\n", 1), "leftover_raise", 2),
        (SQUARES, "def f(v): return [v[i] ** 2 for i in range(1, len(v))]", "off_by_one", 1),
        (SQUARES, METHOD, "operator", 3),
        (SQUARES, RECURSIVE, "operator", 2),
        (CENTER, "def f(X, k): return k * (X - X.mean())", "axis", 1),
        (CENTER, "def f(X, k): return k * X - X.mean(0)", "precedence", 1),
    ],
)
def test_hint_names_the_kind_of_slip_and_its_line(exercise, source, kind, line_number):
    hint = judge_cell(exercise, source).hint
    assert SENTENCES[kind] in hint or (kind == "global" and "`data` is a global" in hint)
    assert f"line {line_number}," in hint
    assert source.splitlines()[line_number - 1].strip() in hint


def test_each_kind_of_edit_has_a_sentence():
    assert {kind for tier in TIERS for kind in tier} <= SENTENCES.keys()


@pytest.mark.parametrize(
    ("body", "fragments"),
    [
        ("X @ np.ones(9)", ["(2, 3)", "(9,)"]),
        ("X[k, 0]", ["(2, 3)", "`k` is `2`"]),
        ("1 if X > 0 else 0", ["whole array"]),
        ("k / (k - 2)", ["`k - 2` is 0"]),
        ("pd.DataFrame(X)", ["`pandas`"]),
        ("__import__('pandas').DataFrame(X)['age']", ["no key `'age'`"]),
        ("X.tolist().shape", ["list of length 2", "`shape`"]),
        ("f(X)", ["f(X, k)", "1 argument"]),
    ],
)
def test_exception_is_explained_by_its_operands(body, fragments):
    verdict = judge_cell(CENTER, f"def f(X, k):\n    return {body}")
    assert all(fragment in verdict.hint for fragment in [*fragments, "line 2,"]), verdict.hint
    assert not any(fragment in verdict.safe_hint for fragment in fragments)


@pytest.mark.parametrize(
    ("transform", "fragment"),
    [
        (np.transpose, "transposed"),
        (lambda x: x + 1, "too large by 1"),
        (lambda x: x * 100, "100 times"),
        (lambda x: x * 4, "4 times"),
        (lambda x: (x * 100).round(1), "percentages"),
        (lambda x: x / len(x), "common factor"),
        (lambda x: x.round(1), "rounded"),
        (np.trunc, "fractions"),
        (lambda x: np.roll(x, 1, 0), "another order"),
        (lambda x: x[0], "first item"),
        (lambda x: [x], "nested"),
        (lambda x: 7, "same result"),
    ],
)
def test_relation_between_answers_is_named(transform, fragment):
    rng = np.random.default_rng(0)
    tables = [9 * rng.random((size, size + 1)) for size in (3, 4, 5)]
    answers = [Answer({}, table, transform(table)) for table in tables]
    assert fragment in next(find_relations(answers, answers)).text


def test_unrelated_answers_have_no_relation():
    rng = np.random.default_rng(0)
    answers = [Answer({}, *rng.random((2, size))) for size in (3, 4, 5)]
    assert not list(find_relations(answers, answers))


def test_dependence_on_calls_and_ignored_arguments_need_no_source():
    calls = []
    stateful = judge_function(SQUARES, lambda v: calls.extend(x * x for x in v) or calls)
    assert "called again" in stateful.hint
    assert "`k`" in judge_function(CENTER, lambda X, k: np.sin(X)).hint


def test_confirmed_pattern_outranks_a_declared_mistake_with_the_same_answers():
    mistake = Mistake("first", lambda v: [v[0] ** 2], "The question asks for all values.")
    exercise = replace(SQUARES, mistakes=[mistake])
    assert judge_cell(exercise, "def f(v): return [v[0] * v[0]]").hint == mistake.hint
    verdict = judge_cell(exercise, LOOP.replace("    return", "        return"))
    assert verdict.mistake is None
    assert verdict.hint.startswith(SENTENCES["return_in_loop"])


def test_no_probe_holds_an_expected_value_or_edits_on_new_cases():
    solution, requests = run_cell(LOOP.replace("x * x", "x + x"))["f"], []

    def ask(request):
        requests.append(request)
        return answer(solution, request)

    assert "line 4," in judge([SQUARES.visible], ask, diagnosis_seconds=DIAGNOSIS_SECONDS).hint
    assert not any(str(case.expected) in str(requests) for case in SQUARES.visible.cases)
    requests.clear()
    judge(list(SQUARES.for_grading(0))[1:], ask)
    assert "TryEdits" not in str(requests)


@pytest.mark.parametrize("reply", [None, {}, {"cpu_seconds": 0, "results": [{"kind": "other"}]}])
def test_malformed_probe_reply_leaves_the_outcome(reply):
    ask = partial(answer, lambda v: v)
    assert judge([SQUARES.visible], lambda r: reply if "probe" in r else ask(r)).outcome == "wrong"


def test_without_fork_all_evidence_but_edits_remains(monkeypatch):
    monkeypatch.setattr(isolation, "CAN_FORK", False)
    monkeypatch.delattr("os.fork")
    assert SENTENCES["caret"] in judge_cell(SQUARES, LOOP.replace("x * x", "x ^ 2")).hint
    assert "(9,)" in judge_cell(CENTER, "def f(X, k): return X @ np.ones(9)").hint


@pytest.mark.slow
def test_novice_slips_get_hints_that_quote_a_line_of_the_cause():
    for slip in bench_checks.load_slips():
        verdict, _ = bench_checks.judge_solution(slip, diagnosis_seconds=5)
        assert verdict.hint, slip.cause
        if "See line" in verdict.hint:
            assert any(f"line {n}," in verdict.hint for n in slip.cause_lines), slip.cause


@pytest.mark.slow
def test_reference_solutions_pass_if_correct_and_get_a_hint_if_wrong(shared):
    for solution in bench_checks.load_shared_solutions(shared / "expected/novice_solutions.jsonl"):
        verdict, _ = bench_checks.judge_solution(solution, diagnosis_seconds=5)
        assert (verdict.passed, bool(verdict.hint)) == (not solution.cause, bool(solution.cause))


@pytest.mark.slow
@pytest.mark.parametrize(
    ("cause", "kind"),
    [
        ("both names alias one list", "aliasing"),
        ("=+ typo", "reversed_update"),
        ("includes a == b", "self_pair"),
        ("mean of a generator", "conversion"),
        ("*2 instead of **2", "operator"),
        ("row list not reset", "not_reset"),
        ("assigns into a copy made by chained fancy indexing", "repeated_index"),
        ("math.sqrt on an array", "scalar_function"),
        ("if instead of elif appends twice", "missing_elif"),
        ("digit zero for the letter O", "spelling"),
        ("index() finds the first duplicate", "first_index"),
        ("s never grows", "missing_increment"),
        ("side rounded down", "rounding_direction"),
        ("slice ends at k, not i + k", "slice_end"),
        ("indices swapped", "swapped"),
        ("indexes with an array of two", "array_index"),
    ],
)
def test_slip_in_a_homework_gets_the_sentence_of_its_kind(cause, kind):
    slips = bench_checks.load_slips(bench_checks.THIRD_SLIPS_PATH)
    (slip,) = (slip for slip in slips if slip.cause == cause)
    assert SENTENCES[kind] in bench_checks.judge_solution(slip, diagnosis_seconds=5)[0].hint
