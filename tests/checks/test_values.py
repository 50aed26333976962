"""A value is compared with the model solution's, and students receive only its form."""

import json
from functools import partial

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure

from coursekit.checks import Cases, answer, judge
from coursekit.checks.authoring import create_exercise
from coursekit.errors import CoursekitError

FLOATS = np.random.default_rng(0).normal(size=(40, 3)) * 100
TABLE = pd.DataFrame({"shop": list("nsenw"), "sales": [2.5, 1.5, 7.0, 5.0, 1.5]})
GROUPS = TABLE.groupby("shop")["sales"].sum()
RANKING = GROUPS.sort_values(ascending=False, kind="stable")
DATED = pd.DataFrame({"day": pd.to_datetime(["2020-01-01", None]), "n": pd.array([1, None])})


def draw_figure(draw):
    draw((figure := Figure()).subplots())
    return figure


LINE = draw_figure(lambda axes: axes.plot([1, 2, 3], [4, 6, 5]))
BARS = draw_figure(lambda axes: axes.bar(GROUPS.index, GROUPS))
POINTS = draw_figure(lambda axes: axes.scatter(*FLOATS.T[:2]))


def judge_value(model, value, *, is_grading=True, **options):
    exercise = create_exercise("own.value", model, **options)
    released = Cases.from_data(json.loads(json.dumps(exercise.visible.to_data())))
    return judge(exercise.for_grading(0) if is_grading else [released], partial(answer, value))


@pytest.mark.parametrize(
    ("model", "right", "wrong", "options"),
    [
        (675.1, np.float32(675.1), 675.2, {}),
        (3e-7, 3.00001e-7, 0.0, {}),
        (1e-17, 0, 0.001, {}),
        (1_000_000, 1e6, 1_000_001, {}),
        (100, 101, 103, {"atol": 2}),
        (0.5, 0.504, 0.51, {"rtol": 0.01}),
        (float("nan"), np.float32("nan"), 0.0, {}),
        (True, np.True_, False, {}),
        ("Paris", " Paris\n", "paris", {}),
        ("Paris", "paris", "Rome", {"ignore_case": True}),
        ("b", " (B) ", "a", {}),
        ("median", "Median", "mean", {"choices": ["mean", "median"]}),
        (2, "2", 1, {"choices": [1, 2, 3]}),
        ({"a", "c"}, ["C", "a"], ["a"], {}),
        (["a", "c"], "c and A", "a, b, c", {"choices": "abcd"}),
        (["c", "a"], ("c", "a"), ["a", "c"], {"ignore_order": False}),
        ({"red", "blue"}, ["blue", "red"], {"red"}, {}),
        (FLOATS, FLOATS.astype("float32").tolist(), FLOATS[::-1], {}),
        (FLOATS, FLOATS.astype("float32")[::-1], FLOATS[:, ::-1], {"ignore_order": True}),
        ([1, 2], pd.Series([1, 2]), [2, 1], {}),
        (GROUPS, GROUPS[::-1].to_dict(), GROUPS.set_axis(list("wsne")), {}),
        ({"b": 1, "a": 2}, pd.Series({"a": 2, "b": 1}), {"a": 1, "b": 2}, {}),
        (RANKING, RANKING.iloc[[0, 1, 3, 2]], RANKING[::-1], {}),
        (TABLE[1:], TABLE[1:].reset_index()[["sales", "shop"]], TABLE[:0:-1], {}),
        (TABLE, TABLE[::-1].astype({"shop": "category"}), TABLE.round(), {"ignore_order": True}),
        (TABLE.iloc[[1, 4, 0]], TABLE.iloc[[4, 1, 0]], TABLE.iloc[[0, 1, 4]], {}),
        (RANKING, RANKING, RANKING.iloc[[0, 1, 3, 2]], {"ignore_order": False}),
        (DATED, DATED.astype({"day": "M8[s]", "n": float}), DATED[::-1], {}),
        (
            LINE,
            draw_figure(lambda a: (a.plot([1, 2, 3], [4, 6, 5], "ro--"), a.axhline(5))).axes[0],
            draw_figure(lambda a: a.plot([4, 6, 5])),
            {},
        ),
        (
            BARS,
            draw_figure(lambda a: RANKING.plot.barh(ax=a)),
            draw_figure(lambda a: a.bar(GROUPS.index, GROUPS[::-1])),
            {},
        ),
        (
            POINTS,
            draw_figure(lambda a: a.plot(*FLOATS[::-1].T[:2].astype("float32"), "o")),
            draw_figure(lambda a: a.scatter(*FLOATS.T[1::-1])),
            {},
        ),
        *[
            (*(draw_figure(partial(draw, x=abs(x))) for x in (FLOATS, FLOATS, FLOATS + 9)), {})
            for draw in (
                lambda a, x: a.hist(x[:, 0]),
                lambda a, x: a.figure.colorbar(a.imshow(x)),
                lambda a, x: a.pie(x[0]),
            )
        ],
    ],
)
def test_only_grading_distinguishes_right_from_wrong(model, right, wrong, options):
    assert judge_value(model, right, **options).passed
    assert judge_value(model, wrong, **options).outcome == "wrong"
    for value in (right, wrong):
        assert judge_value(model, value, is_grading=False, **options).is_provisional


@pytest.mark.parametrize(
    ("model", "other", "options"),
    [
        (675.1, 3, {}),
        ("Paris", "Rio", {}),
        (True, False, {}),
        ("a", "b", {"choices": "abc"}),
        ({"a"}, {"b", "c"}, {}),
        ({"red"}, {"green", "blue"}, {}),
        (GROUPS, GROUPS.rename(str.upper) * 2, {}),
        (TABLE, TABLE[::-1], {}),
        (LINE, BARS, {}),
    ],
)
def test_released_cases_and_failures_are_independent_of_the_answer(model, other, options):
    first, second = (create_exercise("own.value", value, **options) for value in (model, other))
    assert first.visible == second.visible
    assert judge_value(model, other, **options) == judge_value(other, model, **options)


@pytest.mark.parametrize(
    ("model", "value", "named"),
    [
        (1.5, "1.5", "number"),
        (1.5, len, "number"),
        (FLOATS, FLOATS.T, "(40, 3)"),
        (TABLE, TABLE[["shop"]], "sales"),
        ("b", "ab", "option"),
        (LINE, Figure(), "empty"),
    ],
)
def test_the_students_check_names_a_wrong_form(model, value, named):
    verdict = judge_value(model, value, is_grading=False)
    assert verdict.outcome == "wrong"
    assert named in verdict.summary


@pytest.mark.parametrize("value", [None, ...])
def test_a_placeholder_is_blank(value):
    assert judge_value(1, value).outcome == "blank"


@pytest.mark.parametrize(
    ("model", "options"),
    [
        (None, {}),
        (object(), {}),
        (Figure(), {}),
        (["a", "c"], {}),
        ("d", {"choices": "abc"}),
        (1, {"tolerance": 2}),
        (1, {"atol": -1}),
        (1, {"rtol": "1%"}),
        (len, {}),
    ],
)
def test_an_unusable_model_value_is_refused(model, options):
    with pytest.raises(CoursekitError, match=r"own\.value"):
        create_exercise("own.value", model, **options)
