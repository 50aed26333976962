"""The policy of course.toml against a plain definition, in exact arithmetic."""

import random
from datetime import datetime, timedelta
from fractions import Fraction
from itertools import combinations

import pytest

from coursekit.errors import InputError
from coursekit.grading.commands.explain import explain_student
from coursekit.grading.scoring.totals import select_dropped
from coursekit.grading.storage.validity import find_outdated_students
from tests.grading.helpers import HW1
from tests.grading.lms.helpers import BLACKBOARD, CANVAS, HW2, SETTINGS, CourseDriver, find_notes

DUE_DATES = {"a": datetime(2020, 5, 1), "b": datetime(2020, 3, 1), "c": datetime(2020, 4, 1)}
STUDENTS = [f"s{number}" for number in range(10)]


def compute_mean(fractions, weights):
    return sum(weights[n] * fractions[n] for n in fractions) / sum(weights[n] for n in fractions)


def find_best_mean(fractions, weights, drop_count):
    subsets = combinations(fractions, max(1, len(fractions) - drop_count))
    return max(compute_mean({name: fractions[name] for name in kept}, weights) for kept in subsets)


def compute_plain_marks(policy, work, student):
    """The final mark of each submission, and the total."""
    balance, finals, fractions = policy["slip_days"], {}, {}
    for name in sorted(DUE_DATES, key=DUE_DATES.get):
        is_excused, is_void = student in policy["excused"][name], name == policy["void"]
        maximum = 8 if is_void else 10
        if (name, student) in work:
            automatic, written, late_days = work[name, student]
            raw = Fraction(automatic + (0 if is_void else written))
            base = raw if policy["percent_of"] == "earned" else maximum
            penalties = [  # by slip days used
                min(raw, base * Fraction(min(policy["cap"], 20 * (late_days - used)), 100))
                for used in range(1 + min(late_days, 0 if is_excused else balance))
            ]
            balance -= penalties.index(min(penalties))
            finals[name] = max(
                0, raw - min(penalties) + policy["adjustments"].get((name, student), 0)
            )
        if not is_excused:
            fractions[name] = Fraction(finals.get(name, 0)) / maximum
    return finals, 100 * find_best_mean(fractions, policy["weights"], policy["drop_lowest"])


def format_settings(policy):
    lines = [
        'timezone = "UTC"',
        f"total.drop_lowest = {policy['drop_lowest']}",
        f"[late]\npercent_per_day = 20\nmax_percent = {policy['cap']}",
        f"slip_days = {policy['slip_days']}\npercent_of = {policy['percent_of']!r}",
    ]
    for name, due in DUE_DATES.items():
        lines += [f"[assignments.{name}]", f"due = {due}", f"weight = {policy['weights'][name]}"]
        lines += [
            f"excused = {policy['excused'][name]}",
            f"void = {['why'] * (name == policy['void'])}",
        ]
        for (assignment, student), points in policy["adjustments"].items():
            if assignment == name:
                lines.append(f'adjustments.{student} = {{points = {points}, reason = "Why"}}')
    return "\n".join(lines)


def create_policy(rng, work):
    return {
        "slip_days": rng.randint(0, 4),
        "drop_lowest": rng.randint(0, 2),
        "cap": rng.choice([20, 50, 100]),
        "percent_of": rng.choice(["earned", "possible"]),
        "void": rng.choice(list(DUE_DATES)),
        "weights": {name: rng.choice([1, 1, 2, 7]) for name in DUE_DATES},
        "excused": {name: rng.sample(STUDENTS, 2) * (name != "a") for name in DUE_DATES},
        "adjustments": {key: rng.choice([-3, 1]) for key in rng.sample(sorted(work), 3)},
    }


def test_export_and_explain_equal_the_plain_definition(tmp_path):
    rng, driver, work = random.Random(0), CourseDriver(tmp_path, DUE_DATES), {}
    for name, due in DUE_DATES.items():
        rows = {
            student: (rng.choice([0, 1, 4, 8]), rng.choice([0, 2]), rng.choice([0, 1, 2, 3, 6]))
            for student in rng.sample(STUDENTS, 9)
        }
        times = "".join(f"{s},{due + timedelta(days=row[2])}\n" for s, row in rows.items())
        driver.collect({f"{s}/{name}.ipynb": "" for s in rows}, name, times=f"id,time\n{times}")
        driver.record_points({student: row[:2] for student, row in rows.items()}, name)
        work |= {(name, student): row for student, row in rows.items()}
    for _ in range(12):
        driver.write_settings(format_settings(policy := create_policy(rng, work)))
        totals = driver.export_columns("total %", assignment="a")
        alone = driver.export_columns("final", assignment="a", assignments=["a"])
        for student in STUDENTS:
            finals, total = compute_plain_marks(policy, work, student)
            assert float(*totals[student]) == pytest.approx(total, abs=0.0051)
            assert float(alone[student][0] or -1) == pytest.approx(finals.get("a", -1), abs=0.0051)
        explanation = explain_student(driver.course, student)
        assert explanation.total.percent == pytest.approx(total)
        explained = {a.policy.name: a.marks.mark.final for a in explanation.assignments if a.marks}
        assert explained == pytest.approx(finals)


def test_dropped_assignments_give_the_best_mean():
    rng = random.Random(0)
    for _ in range(500):
        names, count = "abcdefg"[: rng.randint(1, 7)], rng.randint(0, 4)
        fractions = {name: rng.choice([0, 0.5, 1, rng.random()]) for name in names}
        weights = {name: rng.choice([0.01, 0.1, 0.1, 0.6]) for name in names}
        dropped = select_dropped(fractions, weights, count)
        kept = {name: fractions[name] for name in names if name not in dropped}
        assert len(dropped) == min(count, len(names) - 1)
        assert compute_mean(kept, weights) == pytest.approx(
            find_best_mean(fractions, weights, count)
        )


def test_tie_drops_the_first_name():
    assert select_dropped({"c": 0.5, "b": 0.5, "a": 1}, dict.fromkeys("abc", 1), 1) == ["b"]


@pytest.mark.parametrize(
    ("first_file", "first_points", "budget", "final"),
    [
        ("adaking_LATE_1_1_a.ipynb", (8, 2), 2, ""),  # the time is unknown
        ("ada/a.ipynb", (0, None), 1, ""),  # a mark of 0 would use no slip day
        ("ada/a.ipynb", (8, None), 1, "9"),
        ("ada/a.ipynb", (0, None), 2, "10"),
        ("ada/a.ipynb", (0, 0), 1, "10"),
    ],
)
def test_pending_earlier_work_holds_a_mark_only_if_it_matters(
    tmp_path, first_file, first_points, budget, final
):
    driver = CourseDriver(tmp_path)
    driver.write_settings(
        f'timezone = "UTC"\nlate = {{percent_per_day = 10, slip_days = {budget}}}\n'
        "assignments = {hw1.due = 2020-02-01, hw2.due = 2020-03-01}"
    )
    times = None if "LATE" in first_file else "id,time\nada,2020-02-02 10:00"
    driver.collect({first_file: ""}, roster="id,name,canvas id\nada,Ada King,1", times=times)
    driver.collect({"ada/a.ipynb": ""}, HW2, times="id,time\nada,2020-03-02 10:00")
    driver.record_points({"ada": first_points})
    driver.record_points({"ada": (8, 2)}, HW2)
    assert driver.export_columns("final", assignment=HW2, assignments=[HW2]) == {"ada": [final]}
    assert bool(find_notes(driver.export(assignments=[HW2]), "earlier")) == (final == "")


@pytest.fixture
def driver(tmp_path):
    return CourseDriver.copy_graded_course(tmp_path)


def test_policy_needs_no_regrade_and_a_void_answer_no_mark(driver):
    settings = SETTINGS.replace("[late]", "[total]\ndrop_lowest = 1\n[late]\nslip_days = 1")
    driver.write_settings(settings + 'void = ["why"]\nexcused = [102]')
    assert find_outdated_students(driver.course, HW1) == set()
    columns = driver.export_columns("final", "out of", "total %")
    assert [columns["open"], columns["pdf"]] == [["8", "8", "100"], ["", "8", ""]]


def test_excusal_is_uploaded_where_the_lms_takes_it(driver):
    driver.write_settings(SETTINGS + 'excused = ["zoe"]')
    assert driver.export(CANVAS.format("", "", "")).rows[3][6] == "EX"
    result = driver.export(BLACKBOARD.format(""))
    assert result.rows[1][0].endswith('\t""') and find_notes(result, "excused")


@pytest.mark.parametrize(
    ("line", "named_values"),
    [
        ('void = ["whyy"]', "whyy.*why"),
        ('void = ["why", "test"]', "void"),
        ('void = "why"', "void"),
        ('excused = ["zoey"]', "zoey.*zoe"),
        ('excused = ["李雷"]', "li1 or li2"),
        ('not_submitted = ["nobody"]', "nobody"),
        ('adjustments.zoey = {points = 1, reason = "x"}', "zoey"),
        ("adjustments.zoe = {points = 1}", "reason"),
        ("adjustments.zoe = 1", "reason"),
        ("late.slip_days = 1", "slip_days"),
        ("[total]\ndrop_lowest = 0.5", "drop_lowest"),
    ],
)
def test_faulty_rule_stops_the_export(driver, line, named_values):
    driver.write_settings(SETTINGS + line)
    with pytest.raises(InputError, match=named_values):
        driver.export()
