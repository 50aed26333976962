import numpy as np
import pandas as pd
import pytest
from bs4 import BeautifulSoup
from imblearn.over_sampling import SMOTE
from imblearn.pipeline import make_pipeline
from imblearn.under_sampling import TomekLinks
from scipy import stats
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import make_scorer, recall_score
from sklearn.model_selection import RepeatedStratifiedKFold, cross_validate
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.preprocessing import StandardScaler

from coursekit import datasets, imbalance
from coursekit.errors import InputError
from tests.grading.helpers import run_command

HABERMAN = datasets.load("haberman")
QUICK = {"classifier": GaussianNB(), "repeats": 1, "folds": 3}


@pytest.mark.parametrize(
    "remedy", ["none", "weights", TomekLinks(), SMOTE(random_state=1)], ids=str
)
def test_scores_and_intervals_equal_a_plain_pipeline(remedy):
    y, options = HABERMAN.y == "died", {"classifier": LogisticRegression(), "repeats": 2}
    comparison = imbalance.compare_remedies(HABERMAN.X, y, remedies=[remedy], **options)
    model = LogisticRegression(class_weight="balanced" if remedy == "weights" else None)
    samplers = [] if isinstance(remedy, str) else [remedy]
    expected = cross_validate(
        make_pipeline(StandardScaler(), *samplers, model),
        HABERMAN.X,
        y,
        cv=RepeatedStratifiedKFold(n_splits=5, n_repeats=2, random_state=0),
        scoring={"f1": "f1_macro", "specificity": make_scorer(recall_score, pos_label=False)},
    )
    row, scores = comparison.summary().iloc[-1], expected["test_f1"]
    assert row["macro_f1"] == pytest.approx(scores.mean())
    assert row["false_alarm_rate"] == pytest.approx(1 - expected["test_specificity"].mean())
    error = np.sqrt(scores.var(ddof=1) * (1 / 10 + 1 / 4))
    assert row["macro_f1 ±"] == pytest.approx(stats.t.ppf(0.975, 9) * error)


@pytest.mark.parametrize("kinds", [["number"], ["category"], ["number", "category", "datetime"]])
def test_each_remedy_takes_mixed_types_and_missing_values(kinds):
    table = datasets.load("hepatitis")
    days = pd.Timestamp("2020-01-01") + pd.to_timedelta(table.X["age"], "D")
    X = table.X.assign(day=days, empty=np.nan).select_dtypes(kinds)
    comparison = imbalance.compare_remedies(X, table.y, **QUICK)
    assert tuple(comparison.summary().index) == imbalance.REMEDIES
    assert comparison.summary()["recall"].min() > 0.2
    counts = pd.Series(comparison.typology.counts)
    pooled = comparison.recall_per_type() @ counts[counts > 0] / counts.sum()
    assert pooled.to_numpy() == pytest.approx(comparison.summary()["recall"].to_numpy(), abs=0.03)


def test_random_labels_give_no_skill_and_no_recommendation():
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(400, 5)), rng.random(400) < 0.15
    diagnosis = imbalance.diagnose(X, y, classifier=KNeighborsClassifier(1), repeats=1)
    summary = diagnosis.comparison.summary()
    assert "weights" not in summary.index
    assert (summary["recall"] - summary["false_alarm_rate"]).max() < 0.15  # a leak would give 0.8
    assert diagnosis.remedy == "none" and "Do not rely" in diagnosis.recommendation


def test_twelve_separable_rows_are_found_with_the_default_classifier():
    y = np.arange(300) < 12
    X = np.random.default_rng(0).normal(size=(300, 1)) + 20 * y[:, None]
    diagnosis = imbalance.diagnose(X, y, remedies=[], repeats=1)
    assert diagnosis.comparison.summary().loc["none", "macro_f1"] > 0.95
    assert "Do not rely" not in diagnosis.recommendation


def test_a_gain_within_noise_is_called_so():
    diagnosis = imbalance.diagnose(HABERMAN.X, HABERMAN.y, remedies=["weights"], **QUICK)
    assert diagnosis.remedy == "none" and "within noise" in diagnosis.recommendation


def test_with_costs_the_simplest_helpful_remedy_is_recommended(tmp_path):
    y = HABERMAN.y.map({"died": "<script>$x^$", "survived": "ok"})
    diagnosis = imbalance.diagnose(HABERMAN.X, y, classifier=LogisticRegression(), miss_cost=10)
    assert diagnosis.remedy == "threshold"
    diagnosis.write_report(tmp_path / "page.html", "<b>title")
    page = BeautifulSoup((tmp_path / "page.html").read_text("utf-8"), "html.parser")
    assert not page.select("script") and page.h1.text == "<b>title"
    assert page.select_one(".chosen b").text == "threshold"
    assert page.select_one("#recommendation").text.split() == diagnosis.recommendation.split()


@pytest.mark.parametrize(
    ("labels", "options", "fragment"),
    [
        (["a"] * 306, {}, "one class"),
        (["a"] * 297 + ["b"] * 9, {}, "9 rows"),
        (HABERMAN.y, {"minority": "survived"}, "majority"),
        (HABERMAN.y, {"remedies": ["smote"]}, "SMOTE"),
        (HABERMAN.y, {"miss_cost": 0}, "miss_cost"),
    ],
)
def test_unusable_input_is_refused(labels, options, fragment):
    with pytest.raises(InputError, match=fragment):
        imbalance.diagnose(HABERMAN.X, labels, **options)


@pytest.mark.slow
def test_the_command_writes_the_page_with_the_defaults(tmp_path):
    datasets.write_table(datasets.load("german-credit"), tmp_path / "loans.csv")
    arguments = ["loans.csv", "--miss-cost", 5, "-o", "report.html"]
    assert "Tune the decision threshold" in run_command(
        "coursekit", "diagnose", *arguments, cwd=tmp_path
    )
    page = BeautifulSoup((tmp_path / "report.html").read_text("utf-8"), "html.parser")
    assert (len(page.select("img")), len(page.select("#remedies tr"))) == (4, 8)
