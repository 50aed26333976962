import pytest
from sklearn import metrics

from coursekit.checks import find_exercise
from coursekit.checks._serialization import decode_value


def compute_precision_recall(actual, predicted):
    options = {"average": "binary", "zero_division": 0}
    return metrics.precision_recall_fscore_support(actual, predicted, **options)[:2]


@pytest.mark.parametrize(
    ("name", "compute_expected"),
    [
        ("precision_recall", compute_precision_recall),
        ("nothing_flagged", compute_precision_recall),
        ("macro_f1", lambda *labels: metrics.f1_score(*labels, average="macro")),
        ("average_precision", metrics.average_precision_score),
        ("tied_scores", metrics.average_precision_score),
    ],
)
def test_expected_answers_equal_those_of_scikit_learn(name, compute_expected):
    for group in find_exercise(f"imbalance.{name}").for_grading(1):
        for case in group.cases:
            expected = compute_expected(*map(decode_value, case.arguments.values()))
            assert decode_value(case.expected) == pytest.approx(expected)
