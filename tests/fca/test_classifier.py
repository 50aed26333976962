import pickle
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.metrics import f1_score
from sklearn.model_selection import GridSearchCV, cross_val_score

from coursekit import datasets
from coursekit.fca import Binarizer, LazyFCAClassifier
from coursekit.patterns import PatternClassifier
from tests.lazy import reference

ENGINES = ("packed", "bitarray", "sets")


def generate_table(seed, n=40, width=15, classes=3, density=0.6):
    rng = np.random.default_rng(seed)
    X = rng.random((n + 6, width)) < density
    X[0], X[-1], X[-2] = False, False, True
    return X[:n], rng.permutation(np.arange(n) % classes), X[n:]


@pytest.mark.parametrize("engine", ENGINES)
@pytest.mark.parametrize("width", [1, 6, 7, 70])
def test_counts_follow_the_definition(engine, width):
    X, y, queries = generate_table(width, width=width)
    model = LazyFCAClassifier(engine=engine).fit(X, y)
    expected = [
        reference.count_sets(x, reference.convert_to_sets(X), y)
        for x in reference.convert_to_sets(queries)
    ]
    np.testing.assert_array_equal(reference.stack_counts(model.counts(queries)), expected)


@pytest.mark.parametrize("n", [511, 512, 513, 1024, 1025, 2100, 4700])
def test_packed_equals_bitarray_across_block_edges(n):
    X, y, queries = generate_table(n, n=n, width=14, classes=2)
    packed_model, bitarray_model = (
        LazyFCAClassifier(engine=engine).fit(X, y) for engine in ENGINES[:2]
    )
    np.testing.assert_array_equal(packed_model.counts(queries), bitarray_model.counts(queries))
    np.testing.assert_array_equal(
        packed_model.class_scores(queries), bitarray_model.class_scores(queries)
    )


def test_batch_scores_equal_single_query_scores():
    X, y, _ = generate_table(0, n=900)
    model = LazyFCAClassifier("ratio-support").fit(X, y)
    single_scores = [model.class_scores(X[[i]])[0] for i in range(0, 900, 50)]
    np.testing.assert_array_equal(model.class_scores(X)[::50], single_scores)


@pytest.mark.parametrize("rule", reference.RULES)
@pytest.mark.parametrize("alpha", [0, 0.1, 1, 2.5])
@pytest.mark.parametrize(("classes", "min_cardinality"), [(2, 1), (2, 0), (4, 4)])
def test_rules_follow_the_definition(rule, alpha, classes, min_cardinality):
    X, y, queries = generate_table(classes, n=41, width=10, classes=classes)
    model = LazyFCAClassifier(rule, alpha=alpha, min_cardinality=min_cardinality).fit(X, y)
    expected = [
        reference.compute_scores(
            reference.count_sets(x, reference.convert_to_sets(X), y),
            y,
            rule,
            alpha,
            min_cardinality,
        )
        for x in reference.convert_to_sets(queries)
    ]
    np.testing.assert_allclose(model.class_scores(queries), np.array(expected, float), rtol=1e-12)
    assert model.predict(queries).tolist() == [reference.select_winner(s, rule) for s in expected]
    shares = model.predict_proba(queries)
    np.testing.assert_allclose(shares.sum(axis=1), 1)
    np.testing.assert_array_equal(shares.argmax(axis=1), model.predict(queries))


def test_default_alphas():
    X, y, _ = generate_table(0)
    assert [LazyFCAClassifier(r).fit(X, y).alpha_ for r in reference.RULES] == [None, 0, 0, 1]


def test_a_share_of_counterexamples_is_not_lost_to_rounding():
    X = np.arange(101)[:, None] < 30  # the first row, and 29 of the 100 others
    model = LazyFCAClassifier("standard", alpha=0.29).fit(X, np.arange(101) == 0)
    assert model.class_scores([[True]])[0, 1] == 1


@pytest.mark.parametrize("rule", reference.RULES)
def test_a_tie_goes_to_the_first_class(rule):
    model = LazyFCAClassifier(rule).fit([[True, False], [False, True]], [True, False])
    with pytest.warns(UserWarning, match=rule):
        assert model.predict([[True, True], [False, False]]).tolist() == [False, False]
    assert model.predict_proba([[False, False]]).tolist() == [[0.5, 0.5]]


@pytest.mark.parametrize("engine", ENGINES)
def test_random_batches(engine):
    X, y, queries = generate_table(1, density=0.8)
    y[:2] = 7  # a class smaller than a batch
    model = LazyFCAClassifier("standard", engine=engine, n_batches=9, batch_size=3).fit(X, y)
    batches = reference.get_batches(model)
    assert [(set(y[b]), len(set(b))) for b in batches[::9]] == [
        ({0}, 3), ({1}, 3), ({2}, 3), ({7}, 2),
    ]  # fmt: skip
    expected = np.array(
        [
            reference.count_sets(x, reference.convert_to_sets(X), y, batches)
            for x in reference.convert_to_sets(queries)
        ]
    )
    np.testing.assert_array_equal(reference.stack_counts(model.counts(queries)), expected)
    voting = (expected[..., 1] == 0) & (expected[..., 2] > 0)
    np.testing.assert_allclose(model.class_scores(queries), voting.reshape(-1, 4, 9).mean(axis=2))
    assert reference.get_batches(model.fit(X, y)) == batches
    assert reference.get_batches(model.set_params(random_state=1).fit(X, y)) != batches


@pytest.mark.parametrize("engine", ENGINES)
def test_partial_fit_equals_fit_with_new_categories_and_classes(engine):
    rng = np.random.default_rng(0)
    X = pd.DataFrame({c: rng.choice(list("abcdefg"), 60) for c in "xyz"})
    y = np.array(["m", "z"] * 10 + ["a", "m", "z", "n"] * 10)
    model = LazyFCAClassifier(engine=engine)
    for batch in (slice(2), slice(2, 3), slice(3, 30), slice(30, 60)):
        model.partial_fit(X[batch], y[batch])
    fitted_at_once = LazyFCAClassifier(engine=engine).fit(X, y)
    np.testing.assert_array_equal(model.counts(X[:9]), fitted_at_once.counts(X[:9]))
    np.testing.assert_array_equal(model.predict(X[:9]), fitted_at_once.predict(X[:9]))


@pytest.mark.parametrize("rule", [*reference.RULES, "leave-one-out"])
def test_a_class_without_rows_is_not_predicted(rule):
    model = LazyFCAClassifier(rule).partial_fit([["a"], ["b"]], [1, 1], classes=[0, 1])
    assert model.predict([["a"], ["c"]]).tolist() == [1, 1]


def test_leave_one_out_equals_refitting_without_each_row():
    X, y, _ = generate_table(3, n=30, width=8)
    model = LazyFCAClassifier("leave-one-out").fit(X, y)
    rows = reference.convert_to_sets(X)
    training_sets = [(rows[:i] + rows[i + 1 :], np.delete(y, i)) for i in range(30)]
    counts = [
        reference.count_sets(x, *training_set)
        for x, training_set in zip(rows, training_sets, strict=True)
    ]
    expected_scores = {}
    for rule, alpha in model._voter.candidate_scores:
        predicted = [
            reference.select_winner(reference.compute_scores(c, labels, rule, alpha), rule)
            for c, (_, labels) in zip(counts, training_sets, strict=True)
        ]
        expected_scores[rule, alpha] = f1_score(y, predicted, average="macro")
    assert model._voter.candidate_scores == pytest.approx(expected_scores)
    assert expected_scores[model.rule_, model.alpha_] == pytest.approx(
        max(expected_scores.values())
    )


@pytest.mark.parametrize(
    "convert",
    [
        np.ndarray.tolist,
        pd.DataFrame,
        sparse.csc_array,
        lambda X: X.astype(int),
        lambda X: np.where(X, 1, np.nan),
        lambda X: pd.DataFrame(X).astype("boolean").where(X),
    ],
)
def test_a_boolean_matrix_is_not_binarized(convert):
    X, y, queries = generate_table(0)
    model = LazyFCAClassifier().fit(convert(X), y)
    assert model.binarizer_ is None
    expected = LazyFCAClassifier().fit(X, y).counts(queries)
    np.testing.assert_array_equal(model.counts(convert(queries)), expected)


def test_any_other_table_is_scaled_on_the_training_rows():
    data = datasets.load("hepatitis")
    train, test, y = data.X[:100], data.X[100:], data.y[:100]
    binarizer = Binarizer().fit(train)
    scaled = LazyFCAClassifier().fit(binarizer.transform(train), y)
    model = pickle.loads(pickle.dumps(LazyFCAClassifier().fit(train, y)))
    np.testing.assert_array_equal(model.counts(test), scaled.counts(binarizer.transform(test)))


@pytest.mark.filterwarnings("error")
def test_the_default_separates_fruit_on_which_the_baseline_ties():
    X, y = pd.DataFrame({"colour": ["red"] * 3 + ["green"] * 3}), ["apple"] * 3 + ["pear"] * 3
    assert LazyFCAClassifier().fit(X, y).predict(X).tolist() == y
    with pytest.warns(UserWarning, match="generators"):
        assert set(LazyFCAClassifier("generators").fit(X, y).predict(X)) == {"apple"}


def test_the_default_classifies_digits_as_the_pattern_classifier_does():
    data = datasets.load("digits")
    predicted, expected = (
        model.fit(data.X[::3], data.y[::3]).predict(data.X[1::3])
        for model in (LazyFCAClassifier(), PatternClassifier())
    )
    np.testing.assert_array_equal(predicted, expected)
    assert np.mean(predicted == data.y[1::3]) > 0.95


@pytest.mark.parametrize(
    "options", [{"engine": "packed"}, {"engine": "sets"}, {"min_cardinality": 1}, {"n_batches": 5}]
)
def test_an_option_of_the_plain_rules_selects_the_baseline(options):
    X, y, _ = generate_table(0)
    assert LazyFCAClassifier(**options).fit(X, y).rule_ == "generators"


def test_counts_under_the_default_equal_those_of_the_baseline_after_partial_fit():
    data = datasets.load("hepatitis")
    X, y = data.X.assign(unknown=np.nan), data.y
    counts, expected = (
        model.fit(X[:100], y[:100]).partial_fit(X[100:140], y[100:140]).counts(X[140:])
        for model in (LazyFCAClassifier(), LazyFCAClassifier("generators"))
    )
    np.testing.assert_array_equal(counts, expected)


def test_grid_search_sets_binarizer_parameters():
    data = datasets.load("iris")
    model = LazyFCAClassifier("standard", binarizer=Binarizer())
    search = GridSearchCV(model, {"binarizer__n_bins": [2, 4]}, cv=3).fit(data.X, data.y)
    assert search.best_params_ == {"binarizer__n_bins": 4}
    default_scores = cross_val_score(LazyFCAClassifier("standard"), data.X, data.y, cv=3)
    assert search.best_score_ == default_scores.mean()


def test_the_plain_engines_load_neither_numba_nor_matplotlib():
    code = (
        "import sys; from coursekit import fca, patterns\n"
        "for engine in ('sets', 'bitarray'):\n"
        "    fca.LazyFCAClassifier(engine=engine).fit([[1], [2]], [0, 1]).predict([[2]])\n"
        "print({'numba', 'matplotlib', 'networkx'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"
