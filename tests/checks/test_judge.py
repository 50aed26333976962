import itertools
import json
import statistics
import sys
import warnings
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict, replace
from functools import partial

import pytest

from coursekit.checks import Exercise, Mistake, NoAnswer, Score, Verdict, answer, judge
from coursekit.errors import MissingExtraError

MEAN = Exercise(
    "toy.mean",
    inputs=lambda rng, size: {"values": (rng.choice(90, size, replace=False) + 1).tolist()},
    reference=lambda values: sum(values) / len(values),
    sizes=(1, 2, 3, 4, 5, 8),
    forbid=["statistics:fmean"],
    mistakes=[
        Mistake("median", statistics.median, "This is the median."),
        Mistake("midrange", lambda v: (min(v) + max(v)) / 2, "Use all the values."),
        Mistake("first", lambda v: v[0], "This is only the first value."),
        Mistake("sum", sum, "Divide by the count."),
    ],
)


def judge_solution(solution, exercise=MEAN, seed=0):
    return judge(exercise.for_grading(seed), partial(answer, solution))


def test_a_failure_shows_the_smallest_input_both_answers_and_the_hint():
    verdict = judge_solution(lambda values: print("adding") or sum(values))
    a, b = MEAN.visible.cases[1].arguments["values"]
    assert verdict.details == {
        "Input": f"values = [{a}, {b}]",
        "Expected": str((a + b) / 2),
        "Your result": str(a + b),
        "Your code printed": "adding",
    }
    assert str(verdict).splitlines()[1] == "Hint: Divide by the count."
    assert Verdict(**json.loads(json.dumps(asdict(verdict)))) == verdict


def test_larger_cases_distinguish_mistakes_with_the_same_first_reply():
    assert judge_solution(lambda v: (max(v) + min(v)) * 0.5).mistake == "midrange"
    assert judge_solution(lambda v: statistics.median(v)).mistake == "median"


def test_coincidental_match_with_a_mistake_gives_no_hint():
    verdict = judge_solution(lambda v: v[0] if len(v) < 3 else -1)
    assert (verdict.outcome, verdict.hint) == ("wrong", None)


def test_an_error_names_the_students_line():
    def compute_mean(values):
        return statistics.mean(values[1:])

    verdict = judge_solution(compute_mean)
    assert verdict.outcome == "error"
    assert "StatisticsError" in verdict.summary
    assert verdict.details["The line that raised it"] == "return statistics.mean(values[1:])"


@pytest.mark.parametrize(
    ("solution", "outcome", "fragment"),
    [
        (lambda v: None, "wrong", "`return`"),
        (lambda v: sys.exit(), "error", "SystemExit"),
        (lambda: 1, "error", "TypeError"),
        (lambda v: itertools.count(), "error", "1,000,000"),
    ],
)
def test_summary_names_the_cause_of_a_failure(solution, outcome, fragment):
    verdict = judge_solution(solution)
    assert verdict.outcome == outcome
    assert fragment in verdict.summary


@pytest.mark.parametrize(
    ("error", "errno", "missing_module"),
    [
        (OSError(28, "No space left on device"), 28, None),
        (OSError("first", "second"), None, None),
        (ModuleNotFoundError("text", name="torch"), None, "torch"),
        (MissingExtraError("text", name="xgboost"), None, "xgboost"),
        (ImportError("cannot import name", name="numpy"), None, None),
        (NameError("text", name="total"), None, None),
    ],
)
def test_error_reply_has_errno_and_missing_module(error, errno, missing_module):
    def raise_error(values):
        raise error

    assert answer(raise_error, MEAN.visible.request(MEAN.visible.cases[0])) == {
        "error": type(error).__name__,
        "message": str(error),
        "line": "raise error",
        "errno": errno,
        "missing_module": missing_module,
        "printed": "",
    } | ({"undefined_name": "total"} if isinstance(error, NameError) else {})


def test_warnings_output_and_allowed_mutation_do_not_fail_a_check(capsys):
    def compute_mean_with_side_effects(values):
        warnings.warn("careful", stacklevel=1)
        print("x" * 10**6, file=sys.stderr)
        count = len(values)
        return sum(values.pop() for _ in range(count)) / count

    exercise = replace(MEAN, allow_mutation=True)
    assert judge_solution(compute_mean_with_side_effects, exercise).passed
    assert judge_solution(compute_mean_with_side_effects, exercise).passed
    assert capsys.readouterr() == ("", "")


def test_forbidden_code_is_detected_under_an_alias_and_in_a_thread():
    from statistics import fmean as aliased_mean

    def compute_in_thread(values):
        with ThreadPoolExecutor(1) as pool:
            return pool.submit(aliased_mean, values).result()

    previous_trace = sys.gettrace()
    for solution in (aliased_mean, lambda v: aliased_mean(v), compute_in_thread):
        verdict = judge_solution(solution)
        assert verdict.outcome == "forbidden"
        assert "fmean of statistics" in verdict.summary
    assert judge_solution(statistics.mean).passed
    assert sys.gettrace() is previous_trace


def test_only_importing_forbidden_code_is_allowed(tmp_path, monkeypatch):
    (tmp_path / "toy_library.py").write_text("def one():\n    return 1\nONE = one()\n")
    monkeypatch.syspath_prepend(tmp_path)
    exercise = replace(MEAN, forbid=["toy_library"])
    assert judge_solution(
        lambda v: __import__("toy_library") and statistics.mean(v), exercise
    ).passed
    assert (
        judge_solution(lambda v: __import__("toy_library").one(), exercise).outcome == "forbidden"
    )


def test_seed_determines_the_cases():
    first, repeated, other = (list(MEAN.for_grading(seed))[1] for seed in (1, 1, 2))
    assert first == repeated != other


def test_a_request_holds_no_answer():
    request = MEAN.visible.request(MEAN.visible.cases[0])
    assert set(request) == {"arguments", "call", "forbid"}


@pytest.mark.parametrize(
    "reply", [None, [], {}, {"value": {"a": 1, "b": 2}}, {"error": 3}, {"passed": True}]
)
def test_a_malformed_reply_fails(reply):
    assert judge([MEAN.visible], lambda request: reply).outcome == "error"


def test_no_reply_names_the_input():
    def raise_timeout(request):
        raise NoAnswer("It ran out of time.")

    verdict = judge([MEAN.visible], raise_timeout)
    assert (verdict.outcome, verdict.summary) == ("stopped", "It ran out of time.")
    assert verdict.details["Input"].startswith("values = [")


def test_a_time_limit_fails_right_answers():
    assert judge_solution(statistics.mean, replace(MEAN, time_limit=lambda v: 0)).outcome == "slow"
    assert judge_solution(statistics.mean, replace(MEAN, time_limit=lambda v: 1e12)).passed


def test_a_classifier_is_scored_on_labels_that_are_withheld():
    def generate_inputs(rng, size):
        x = rng.normal(size=(2, size))
        return {"X": x[0], "y": x[0] > 0, "X_test": x[1], "y_test": x[1] > 0}

    exercise = Exercise(
        "toy.sign",
        inputs=generate_inputs,
        reference=lambda X, y, X_test, y_test: {"truth": y_test, "at_least": 0.9},
        sizes=[50],
        compare=Score("macro_f1"),
        call="fit_predict",
        withheld=["y_test"],
    )

    class Threshold:
        threshold = 0

        def fit(self, X, y):
            pass

        def predict(self, X):
            return self.threshold < X

    assert judge_solution(Threshold, exercise).passed
    Threshold.threshold = 99
    verdict = judge_solution(Threshold, exercise)
    assert "0.900" in verdict.summary
    assert "y_test" not in str(verdict)
    assert "Expected" not in verdict.details


def test_none_on_a_later_case_is_an_answer_and_not_a_missing_return():
    verdict = judge_solution(lambda values: values[0] if len(values) == 1 else None)
    assert verdict.outcome == "wrong"
    assert "None" in verdict.summary
    assert "`return`" not in verdict.summary


@pytest.mark.parametrize(
    ("entry", "outcome"),
    [
        ("coursekit.fca", "forbidden"),
        ("coursekit.fca:predict_stream", "forbidden"),
        ("coursekit.fca:Stream", "forbidden"),
        ("coursekit.fca:compare", "passed"),
        ("coursekit.patterns", "passed"),
    ],
)
def test_forbidding_fca_covers_its_implementation_package(entry, outcome):
    from sklearn.dummy import DummyClassifier

    from coursekit.fca import predict_stream

    def compute_mean(values):
        predict_stream(DummyClassifier(), [[0], [1]], [0, 1], 1)
        return statistics.mean(values)

    assert judge_solution(compute_mean, replace(MEAN, forbid=[entry])).outcome == outcome
