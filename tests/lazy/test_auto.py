"""The `auto` rule: predictions, explanations and invariances."""

import pickle
from dataclasses import dataclass

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from sklearn.ensemble import RandomForestClassifier
from sklearn.kernel_ridge import KernelRidge
from sklearn.metrics import f1_score
from sklearn.model_selection import StratifiedKFold, cross_val_predict, cross_val_score
from sklearn.preprocessing import scale

from coursekit import datasets
from coursekit._lazy.auto import index, voter
from coursekit._lazy.auto.layout import Queries
from coursekit._lazy.auto.similarity import KERNELS, SimilarityModel
from coursekit.fca import LazyFCAClassifier
from coursekit.patterns import ANYTHING, Pattern, PatternClassifier

FULL_WEIGHT = pytest.approx(1)


def generate_mixed_table(row_count, seed=0):
    """Numbers, categories and sets with missing values, and three noisy classes."""
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(
        {
            "age": rng.integers(18, 80, row_count).astype(float),
            "dose": rng.integers(0, 400, row_count) / 4,
            "colour": rng.choice(["red", "green", "blue"], row_count),
            "likes": [
                {t for t in ("tea", "jazz", "golf") if rng.random() < 0.5} for _ in range(row_count)
            ],
        }
    )
    y = (X.age > 50).astype(int) + ((X.colour == "red") & X.likes.map(lambda s: "tea" in s))
    y = np.where(rng.random(row_count) < 0.1, rng.integers(3, size=row_count), y)
    return X.mask(rng.random(X.shape) < 0.08), y


def get_hypotheses(model, query, top=None):
    return model._voter.explain_query(model._encode_queries(query), top, model.class_weights_)


def compute_extent(hypothesis, rows):
    """The plain definition of the rows that a hypothesis covers."""
    return [
        i
        for i in range(len(rows))
        if all(low <= rows.numbers[i, j] <= high for j, (low, high) in hypothesis.intervals.items())
        and np.isnan(rows.numbers[i, list(hypothesis.missing)]).all()
        and set(hypothesis.attributes) <= set(rows.get_attributes(i))
        and set(hypothesis.absent).isdisjoint(rows.get_attributes(i))
        and all(
            pattern <= (rows.objects[i, j] or ANYTHING) for j, pattern in hypothesis.objects.items()
        )
    ]


def assert_hypotheses_match_definition(model, X, y, query):
    hypotheses = get_hypotheses(model, query) + get_hypotheses(model, query, top=3)
    rows = model._encode_queries(X)
    encoded = model._encode_queries(query)
    assert hypotheses
    for hypothesis in hypotheses:
        covered = compute_extent(hypothesis, rows)
        assert compute_extent(hypothesis, encoded) == [0]
        assert list(hypothesis.examples) == [
            i for i in covered if y[i] == model.classes_[hypothesis.label]
        ]
        assert (hypothesis.support, hypothesis.counterexamples) == (
            len(hypothesis.examples),
            len(covered) - hypothesis.support,
        )


@pytest.mark.parametrize("row", range(4))
def test_hypotheses_cover_the_query_and_their_counts_match_the_definition(row):
    X, y = generate_mixed_table(150)
    queries = generate_mixed_table(4, seed=1)[0]
    queries.loc[0, ["age", "colour"]] = np.nan
    queries.loc[1, "colour"] = "unseen"
    assert_hypotheses_match_definition(PatternClassifier().fit(X, y), X, y, queries.iloc[[row]])


def test_explained_weights_sum_to_the_weighted_vote_of_the_hypotheses():
    X = generate_mixed_table(200)[0].dropna()
    y = ((X.age > 50) ^ (X.dose > 30)).to_numpy()
    model = PatternClassifier().fit(X, y)
    model._voter._blend = None
    for row in range(5):
        query = X.iloc[[row]].assign(age=49.5 + row / 4)
        sizes, votes = np.bincount(y), np.zeros(2)
        for hypothesis in get_hypotheses(model, query):
            votes[hypothesis.label] += hypothesis.weight
            weight_ratio = (sizes[hypothesis.label] / sizes[1 - hypothesis.label]) ** 0.5
            votes[1 - hypothesis.label] += (
                hypothesis.weight * hypothesis.counterexamples / hypothesis.support * weight_ratio
            )
        np.testing.assert_allclose(votes, model.class_scores(query)[0])


def test_top_rule_is_the_rule_that_generated_the_labels():
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.integers(10, size=(400, 12)), columns=list("abcdefghijkl"))
    y = (X.c >= 6) & (X.h <= 4)
    best = PatternClassifier().fit(X, y).explain(X[y].iloc[0]).rules.iloc[0]
    assert (best["rule"], best["support"]) == ("c ≥ 6 and h ≤ 4", y.sum())
    assert best["counterexamples"] == 0


def test_a_category_is_named_where_that_covers_the_same_rows():
    X = pd.DataFrame({"colour": ["red", "green", "blue"] * 10})
    explanation = PatternClassifier().fit(X, X.colour == "blue").explain({"colour": "blue"})
    assert explanation.rules[["rule", "weight"]].to_numpy().tolist() == [
        ["colour = blue", FULL_WEIGHT]
    ]
    assert explanation.scores[True] == 1


@pytest.mark.parametrize("n_rows", [voter.MIN_ROWS_FOR_THREADS - 1, voter.MIN_ROWS_FOR_THREADS])
def test_vote_does_not_depend_on_the_query_batch(n_rows):
    model = PatternClassifier().fit(*generate_mixed_table(n_rows))
    queries = generate_mixed_table(1100, seed=1)[0]
    batch_votes = model.predict_proba(queries)
    np.testing.assert_array_equal(model.predict_proba(queries[::-1])[::-1], batch_votes)
    for row in [*range(15), 1099]:
        np.testing.assert_array_equal(model.predict_proba(queries.iloc[[row]])[0], batch_votes[row])


def test_threads_change_neither_the_vote_nor_its_explanation(monkeypatch):
    X, y = generate_mixed_table(voter.MIN_ROWS_FOR_THREADS - 1)
    single_threaded = PatternClassifier().fit(X, y)
    votes, rules = single_threaded.predict_proba(X), single_threaded.explain(X[:1]).rules
    monkeypatch.setattr(voter, "MIN_ROWS_FOR_THREADS", 0)
    threaded = PatternClassifier().fit(X, y)
    np.testing.assert_allclose(threaded.predict_proba(X), votes)
    pd.testing.assert_frame_equal(threaded.explain(X[:1]).rules, rules)


def test_only_the_seed_changes_the_vote():
    X, y = generate_mixed_table(100)
    model = PatternClassifier().fit(X, y)
    votes = model.predict_proba(X)
    np.testing.assert_array_equal(PatternClassifier().fit(X, y).predict_proba(X), votes)
    np.testing.assert_array_equal(pickle.loads(pickle.dumps(model)).predict_proba(X), votes)
    assert (PatternClassifier(random_state=1).fit(X, y).predict_proba(X) != votes).any()


@pytest.mark.parametrize("ends", [[10, 11, 12, 203], [70, 140, 203], range(190, 209)])
def test_partial_fit_equals_fit_after_a_batch_that_repeats_the_tuning(ends):
    X, y = generate_mixed_table(ends[-1])
    X = X.drop(columns="likes")
    model = PatternClassifier()
    for start, end in zip([0, *ends], ends, strict=False):
        model.partial_fit(X[start:end], y[start:end])
    fitted_at_once = PatternClassifier().fit(X, y)
    np.testing.assert_array_equal(model.predict_proba(X), fitted_at_once.predict_proba(X))


def test_a_row_appended_between_tunings_votes_at_once():
    X, y = generate_mixed_table(194)
    model = PatternClassifier().fit(X[:193], y[:193])
    blend, probabilities = model._voter._blend, model.predict_proba(X[193:])[0]
    model.partial_fit(X[193:], y[193:])
    assert model._voter._blend is blend
    assert model.predict_proba(X[193:])[0, y[193]] > probabilities[y[193]]


def test_a_class_in_the_last_rows_of_a_sorted_table_is_predicted():
    y = np.repeat([0, 1, 2], [128, 128, 20])
    X = y[:, None] + np.random.default_rng(0).normal(scale=0.3, size=(276, 10))
    assert PatternClassifier().fit(X, y).predict_proba([[2.0] * 10])[0, 2] > 0.9


def test_a_class_that_the_kernel_sample_misses_is_predicted():
    X = np.random.default_rng(0).normal(size=(12_000, 3))
    y = (X.sum(axis=1) > 0).astype(int)
    X[:8, 0], y[:8] = X[:8, 0] + 9, 2
    assert PatternClassifier().fit(X, y).predict([[9.0, 0, 0]]).tolist() == [2]


def test_a_slanted_boundary_is_learnt_better_than_by_a_forest():
    X = np.random.default_rng(0).normal(size=(1500, 10))
    y = X.sum(axis=1) > 0
    auto_score, forest_score = (
        model.fit(X[:1100], y[:1100]).score(X[1100:], y[1100:])
        for model in (PatternClassifier(), RandomForestClassifier(random_state=0))
    )
    assert auto_score > max(forest_score + 0.03, 0.95)


def test_left_out_similarity_scores_equal_those_of_refitted_kernel_ridge():
    rng = np.random.default_rng(0)
    X, truth = rng.normal(size=(30, 3)), np.eye(3)[np.arange(30) % 3]
    model = SimilarityModel(Queries(X, np.zeros(31, int), np.zeros(0, int)), truth)
    for (gamma, penalty), scores in zip(KERNELS, model.left_out_scores, strict=True):
        scaled = scale(X) / np.sqrt(6 if gamma else 3)
        ridge = KernelRidge(penalty, kernel="rbf" if gamma else "linear", gamma=gamma)
        expected = cross_val_predict(ridge, scaled, truth - 1 / 3, cv=30) + 1 / 3
        np.testing.assert_allclose(scores, expected, atol=0.005)


def test_a_missing_number_is_evidence():
    X = pd.DataFrame(np.random.default_rng(0).normal(size=(200, 3)), columns=list("abc"))
    y = np.arange(200) % 4 == 0
    X["b"] = X["b"].mask(y)
    model = PatternClassifier().fit(X[:150], y[:150])
    assert (model.predict(X[150:]) == y[150:]).all()
    assert model.explain(X.iloc[152]).rules["rule"][0] == "b missing"
    assert model.explain(X.iloc[153]).rules["rule"][0] == "b known"


def test_an_attribute_of_four_rows_in_5000_identifies_their_class():
    X = pd.DataFrame({"code": ["rare"] * 4 + ["a", "b"] * 2498})
    model = PatternClassifier().fit(X, X.code == "rare")
    assert model.explain({"code": "rare"}).rules["rule"][0] == "code = rare"
    assert model.predict(X[3:5]).tolist() == [True, False]


def test_text_without_spaces_is_split_into_words():
    rng, y = np.random.default_rng(0), np.arange(80) % 2
    characters = [chr(0x4E00 + i) for i in range(40)]
    texts = ["".join(rng.choice(characters, 8)) + ["免费", "会议"][label] for label in y]
    X = pd.DataFrame({"mail": texts})
    assert PatternClassifier().fit(X[:60], y[:60]).score(X[60:], y[60:]) == 1


def test_bitset_of_a_newly_frequent_attribute_includes_earlier_rows(monkeypatch):
    monkeypatch.setattr(index, "MAX_ROWS_PER_OCCURRENCE", 10)
    X = np.zeros((70, 2), bool)
    X[[3, 20, *range(60, 70)], 0] = True
    y = X[:, 0]
    model = LazyFCAClassifier(rule="auto").fit(X[:60], y[:60])
    assert [hypothesis.attributes for hypothesis in get_hypotheses(model, X[[3]])] == [[]]
    model.partial_fit(X[60:], y[60:])
    assert [
        (hypothesis.attributes, hypothesis.support) for hypothesis in get_hypotheses(model, X[[3]])
    ] == [([0], 12)]


def test_noise_makes_hypotheses_stop_earlier():
    rng = np.random.default_rng(0)
    X = rng.random((600, 3))
    y = X[:, 0] + X[:, 1] > 1
    assert PatternClassifier().fit(X, y).min_extent_ <= 5
    assert PatternClassifier().fit(X, y ^ (rng.random(600) < 0.3)).min_extent_ >= 20


@dataclass(frozen=True)
class Prefix(Pattern):
    start: str

    def meet(self, other):
        starts = (self.start[:row_count] for row_count in range(len(self.start) + 1))
        shared = max(filter(other.start.startswith, starts))
        return Prefix(shared) if shared else ANYTHING


def generate_text(rng, positive):
    return " ".join(rng.permutation([f"w{i}" for i in rng.choice(60, 8)] + ["free"] * positive))


def generate_graph(rng, positive):
    path = nx.path_graph(5)
    labels = [*rng.choice(list("CH"), 3), *("NO" if positive else rng.choice(["NC", "CO"]))]
    nx.set_node_attributes(path, dict(enumerate(labels)), "label")
    return path


@pytest.mark.parametrize(
    ("kind", "generate_value"),
    [
        ("text", generate_text),
        ("graph", generate_graph),
        ("set", lambda rng, positive: set(generate_text(rng, positive).split())),
        (Prefix, lambda rng, positive: "SN"[positive] + str(rng.integers(1000))),
    ],
)
def test_every_pattern_type_is_learnt_and_explained(kind, generate_value):
    rng = np.random.default_rng(0)
    y = rng.integers(2, size=130)
    X = pd.DataFrame(
        {"noise": rng.random(130), "value": [generate_value(rng, int(label)) for label in y]}
    )
    X.loc[5, "value"] = None
    model = PatternClassifier(patterns={"value": kind}).fit(X[:100], y[:100])
    assert np.mean(model.predict(X[100:]) == y[100:]) >= 0.95
    assert_hypotheses_match_definition(model, X[:100], y, X.iloc[[100]])
    assert_hypotheses_match_definition(model, X[:100], y, X.iloc[[5]])


def test_a_boolean_matrix_can_be_classified_by_an_absent_attribute():
    X = pd.DataFrame(np.random.default_rng(0).random((200, 9)) < 0.3, columns=list("abcdefghi"))
    model = LazyFCAClassifier(rule="auto").fit(X[:150], X.d[:150])
    assert (model.predict(X[150:]) == X.d[150:]).all()
    assert model.explain(X[~X.d].iloc[-1]).rules["rule"][0] == "not (d)"


@pytest.mark.parametrize(
    "values", [[1e18, 1e18 + 128], [-1e308, 1e308], [0, 5e-324], [1, np.nextafter(1, 2)]]
)
@pytest.mark.parametrize("repeats", [4, voter.MIN_ROWS_FOR_BLENDING])
@pytest.mark.filterwarnings("error")
def test_extreme_and_adjacent_numbers_are_separated(values, repeats):
    X, y = np.array(values * repeats)[:, None], [0, 1] * repeats
    assert PatternClassifier().fit(X, y).predict(X).tolist() == y


@pytest.mark.parametrize("repeats", [3, 20])
def test_without_a_usable_value_the_larger_class_wins(repeats):
    X = pd.DataFrame({"constant": 1.0, "missing": [np.nan] * 3 * repeats})
    model = PatternClassifier().fit(X, list("abb" * repeats))
    assert model.predict(X[:1]).tolist() == ["b"]
    assert model.explain(X[:1]).rules["rule"].tolist() == ["anything"]


def test_a_class_without_rows_gets_no_votes():
    model = PatternClassifier().partial_fit([[1.0], [2.0]], [1, 1], classes=[0, 1, 2])
    assert model.predict_proba([[1.5]]).tolist() == [[0, 1, 0]]


def test_many_small_classes():
    y = np.arange(450) % 150
    X = y[:, None] + np.random.default_rng(0).random((450, 2)) / 4
    model = PatternClassifier().fit(X[:300], y[:300])
    assert f1_score(y[300:], model.predict(X[300:]), average="macro") > 0.95


@pytest.mark.slow
def test_macro_f1_is_within_tolerance_of_a_random_forest():
    folds = StratifiedKFold(5, shuffle=True, random_state=0)
    differences = []
    for name in ("sonar", "haberman", "breast-recurrence", "heart"):
        table = datasets.load(name)
        auto_score, forest_score = (
            cross_val_score(model, X, table.y, cv=folds, scoring="f1_macro").mean()
            for model, X in [
                (PatternClassifier(), table.X),
                (RandomForestClassifier(random_state=0), pd.get_dummies(table.X)),
            ]
        )
        differences.append(auto_score - forest_score)
    assert np.mean(differences) > -0.01
