"""Wrong solutions that differ from the model only on particular inputs."""

from functools import partial

import pytest

from coursekit.checks import answer, find_exercise, judge
from coursekit.grading.commands.simulate import load_model_answers
from tests.assignments.test_exercises import collect_solutions


@pytest.mark.parametrize(
    ("assignment", "function", "name", "old", "new"),
    [
        ("hw2_vdbc", "nearest_rows", "hw2.nearest", "X - X[i]", "(X - X[i]) ** 2"),
        ("hw2_vdbc", "nearest_rows", "hw2.nearest", "X - X[i]", "abs(X) - abs(X[i])"),
        ("hw2_vdbc", "predict", "hw2.predict", "seeds - row", "(seeds - row) ** 2"),
        ("hw4_patterns", "to_interval", "hw4.interval", "(t for", "(int(t) for"),
        ("hw4_patterns", "class_scores", "hw4.scores_alpha", "size >= 1", "size >= alpha"),
        ("hw5_tab2img", "convolve", "hw5.convolve", "weight *", "int(weight) *"),
        (
            "imbalance",
            "macro_f1",
            "imbalance.macro_f1",
            "1d(actual, predicted",
            "1d(actual, predicted[1]",
        ),
        (
            "imbalance",
            "precision_recall",
            "imbalance.precision_recall",
            "precision, hit_count / actual.sum()",
            "tuple(sorted((precision, hit_count / actual.sum())))",
        ),
    ],
)
def test_wrong_solution_fails_visible_and_seeded_cases(assignment, function, name, old, new):
    model = load_model_answers(assignment)
    cell = next(cell for cell, source in model.items() if f"def {function}(" in source)
    assert old in model[cell]
    solution = collect_solutions(assignment, model | {cell: model[cell].replace(old, new)})[name]
    for group in find_exercise(name).for_grading(0):
        assert judge([group], partial(answer, solution), diagnosis_seconds=0).outcome == "wrong"


@pytest.mark.parametrize(
    ("assignment", "cell", "name", "old", "new"),
    [
        ("hw2_vdbc", "training_step", "hw2.step_ties", "X[i], axis=1).min()", "X[i])"),
        ("hw2_vdbc", "training_step", "hw2.step_seed", "and to_seeds.min()", "and to_seeds[-1]"),
        ("hw2_vdbc", "training_step", "hw2.step_seed", "and to_seeds.min()", "and to_seeds[0]"),
        ("hw2_vdbc", "training_step", "hw2.step_ties", ".all()", "[0]"),
        ("hw2_vdbc", "training_step", "hw2.step_ties", ".all()", "[-1]"),
        ("hw2_vdbc", "train", "hw2.train", "range(len(X))", "range(1, len(X))"),
        ("hw2_vdbc", "train", "hw2.train", "range(len(X))", "range(len(X) - 1)"),
        ("hw3_lazy_fca", "closure_of", "hw3.closure", "in context:", "in context[1:]:"),
        ("hw3_lazy_fca", "closure_of", "hw3.closure", "in context:", "in context[:-1]:"),
        ("hw4_patterns", "to_attributes", "hw4.attributes", "s if low", "s[:-1] if low"),
        ("hw4_patterns", "to_attributes", "hw4.attributes", "s if high", "s[1:] if high"),
        ("hw2_vdbc", "nearest_rows", "hw2.nearest_ties", "1e-9", "1e-3"),
        ("hw2_vdbc", "training_step", "hw2.step_ties", "neighbors * tie", "neighbors * 1.01"),
        ("hw2_vdbc", "training_step", "hw2.step_ties", "min() * tie", "min() * 1.01"),
        ("hw2_vdbc", "predict", "hw2.predict_ties", "1e-9", "1e-2"),
        ("hw2_vdbc", "nearest_rows", "hw2.nearest_ties", "* (1 + 1e-9)", "+ 1e-9"),
        ("hw2_vdbc", "training_step", "hw2.step_ties", "neighbors * tie", "neighbors + 1e-9"),
        ("hw2_vdbc", "training_step", "hw2.step_ties", "min() * tie", "min() + 1e-9"),
        ("hw2_vdbc", "predict", "hw2.predict_ties", "* (1 + 1e-9)", "+ 1e-9"),
        ("hw2_vdbc", "nearest_rows", "hw2.nearest_ties", "X - X[i]", "abs(X) - X[i]"),
        ("hw2_vdbc", "training_step", "hw2.step_row", "return X[i]", "return abs(X[i])"),
        ("hw2_vdbc", "train", "hw2.train", "append(point)", "append(abs(point))"),
        ("hw2_vdbc", "predict", "hw2.predict_ties", "seeds - row", "abs(seeds) - row"),
        ("hw2_vdbc", "pair_auc", "hw2.auc", "> negative", "> abs(negative)"),
        ("hw2_vdbc", "mauc", "hw2.mauc", "scores[y == a, a]", "abs(scores[y == a, a])"),
        ("hw3_lazy_fca", "count_with_bits", "hw3.count_bits", "columns[0]", "columns[1]"),
        ("hw4_patterns", "categories", "hw4.category_meet", "if p == q", "if p is q"),
        ("hw4_patterns", "categories", "hw4.category_covers", "or p == q", "or p is q"),
        ("hw4_patterns", "graph_parts", "hw4.graph", "    parts = set", "        parts = set"),
        ("hw4_patterns", "hypothesis_of", "hw4.hypothesis", "in pattern", "in set(pattern)"),
        ("hw4_patterns", "count_rows", "hw4.count", "== label", "is label"),
        ("hw4_patterns", "count_rows", "hw4.count", "== label", "in label"),
        ("hw4_patterns", "class_scores", "hw4.scores", "== name", "is name"),
        ("hw4_patterns", "class_scores", "hw4.scores", "== name", "in name"),
        ("hw5_tab2img", "correlations", "hw5.constant", "X.min(axis=0)", "X.min()"),
        ("hw5_tab2img", "column_order", "hw5.order_ties", "np.isnan(r)", "np.isnan(r[0])"),
        ("hw5_tab2img", "split_images", "hw5.split", "(X - mean)", "(abs(X) - mean)"),
        ("hw5_tab2img", "convolve", "hw5.convolve", "weight * images", "weight * abs(images)"),
        ("hw5_tab2img", "p_value", "hw5.p_value", ">= score", ">= abs(score)"),
        ("hw5_tab2img", "to_images", "hw5.images", "side, side))", "side, side), int)"),
        ("hw5_tab2img", "to_table", "hw5.table", "len(order)))", "len(order)), int)"),
        ("hw6_wafer", "with_and_without", "hw6.experiment", "(X - mean)", "X"),
        ("hw6_wafer", "with_and_without", "hw6.experiment", "(X - mean)", "(X - X.mean(axis=0))"),
        ("hw6_wafer", "with_and_without", "hw6.experiment", "std(axis=0)", "std(axis=0, ddof=1)"),
    ],
)
def test_mutant_fails_a_visible_case(assignment, cell, name, old, new):
    model = load_model_answers(assignment)
    assert old in model[cell]
    solutions = collect_solutions(assignment, model | {cell: model[cell].replace(old, new)})
    cases = find_exercise(name).visible
    verdict = judge([cases], partial(answer, solutions[name]), diagnosis_seconds=0)
    raising_checks = ("hw3.count_bits", "hw4.graph", "hw6.experiment")
    assert verdict.outcome == ("error" if name in raising_checks else "wrong")
