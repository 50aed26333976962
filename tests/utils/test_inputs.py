"""Common representations of tables and labels, through every method that accepts them."""

from decimal import Decimal

import numpy as np
import pandas as pd
import pytest
from sklearn.svm import LinearSVC

from coursekit import fca, patterns, tab2img, typology, vdbc
from coursekit.errors import InputError

TABLE = pd.DataFrame(np.random.default_rng(0).integers(0, 99, (30, 2)), columns=["a", "b"])
Y = np.where(TABLE["a"] > 60, "yes", "no").tolist()
MIXED_TYPE_METHODS = {
    "typology": lambda X, y: typology.categorize(X, y).distances,
    "cross_validate": lambda X, y: vdbc.cross_validate(X, y, folds=2).mauc,
    "compare_models": lambda X, y: tab2img.compare_models(
        X, y, models=["MLP"], folds=2, epochs=1, scoring="neg_log_loss"
    ),
}
ALL_METHODS = MIXED_TYPE_METHODS | {
    "VDBC": lambda X, y: vdbc.VDBC().fit(X, y).predict_proba(X),
    "Tab2Img": lambda X, y: tab2img.Tab2Img().fit_transform(X, y),
}


@pytest.mark.parametrize("method", ALL_METHODS)
def test_object_columns_of_numbers_are_numeric(method):
    stored = TABLE.astype(object).assign(b=TABLE["b"].map(Decimal))
    np.testing.assert_allclose(ALL_METHODS[method](stored, Y), ALL_METHODS[method](TABLE, Y))
    assert (stored.dtypes == "object").all()


@pytest.mark.parametrize("method", MIXED_TYPE_METHODS)
def test_date_objects_and_nullable_text_equal_native_dtypes(method):
    days = pd.Timestamp("2020-01-01") + pd.to_timedelta(TABLE["b"], "D")
    strings = pd.Series([None, "red", "blue"] * 10)
    stored = TABLE.assign(b=days.dt.date, c=strings.astype("string"))
    native = TABLE.assign(c=strings.astype("category"))
    np.testing.assert_allclose(
        MIXED_TYPE_METHODS[method](stored, Y), MIXED_TYPE_METHODS[method](native, Y)
    )


@pytest.mark.parametrize("method", ALL_METHODS)
def test_text_among_numbers_is_named(method):
    with pytest.raises(InputError, match=r"'b'.*'many'"):
        ALL_METHODS[method](TABLE.assign(b=[*TABLE["b"][1:], "many"]), Y)


@pytest.mark.parametrize("method", MIXED_TYPE_METHODS)
@pytest.mark.filterwarnings("ignore:In column 'b' most rows")
def test_numeric_text_causes_warning(method):
    with pytest.warns(UserWarning, match=r"'b'.*to_numeric"):
        MIXED_TYPE_METHODS[method](TABLE.assign(b=[*map(str, TABLE["b"][1:]), "?"]), Y)


@pytest.mark.parametrize("method", ALL_METHODS)
def test_nan_among_string_labels_is_rejected(method):
    with pytest.raises(InputError, match="NaN"):
        ALL_METHODS[method](TABLE, [np.nan, *Y[1:]])


@pytest.mark.parametrize("method", ALL_METHODS)
def test_labels_can_be_objects_or_a_column(method):
    codes = (TABLE["a"] > 60).astype(int)
    expected = ALL_METHODS[method](TABLE, codes)
    np.testing.assert_allclose(ALL_METHODS[method](TABLE, codes.astype(object)), expected)
    if method != "VDBC":  # which warns, as scikit-learn requires
        np.testing.assert_allclose(ALL_METHODS[method](TABLE, codes.to_frame()), expected)


def test_probabilities_are_rejected_as_predictions():
    result = typology.categorize(TABLE, TABLE["a"] > 60)
    with pytest.raises(InputError, match=r"0\.9"):
        typology.recall_per_type(result, [0.0] + [0.9] * 29)
    assert typology.recall_per_type(result, np.ones(30))["safe"] == 1


def test_named_columns_are_matched_by_name():
    model = vdbc.VDBC().fit(TABLE, Y)
    scores = pd.DataFrame(model.predict_proba(TABLE), columns=model.classes_)
    assert vdbc.mauc(Y, scores[["yes", "no"]]) == vdbc.mauc(Y, scores.to_numpy()) > 0.9
    with pytest.raises(InputError, match=r"\['a', 'b'\]"):
        vdbc.plot_cells(model, TABLE[["b", "a"]], Y)


def test_cross_validation_requires_predict_proba():
    with pytest.raises(InputError, match="predict_proba"):
        vdbc.cross_validate(TABLE, Y, model=LinearSVC())


@pytest.mark.parametrize("model", [fca.Binarizer(), patterns.PatternClassifier("standard")])
def test_lazy_classifiers_warn_about_numeric_text(model):
    with pytest.warns(UserWarning, match=r"'b'.*to_numeric"):
        model.fit(TABLE.assign(b=[*map(str, TABLE["b"][1:]), "?"]), Y)


@pytest.mark.filterwarnings("error")
def test_feature_names_format_time_zones_and_negative_durations():
    X = pd.DataFrame({"late": pd.to_timedelta([-36, 48], "h")})
    X["day"] = pd.to_datetime(["2020-01-01 09:00", "2020-01-02 09:00"]).tz_localize("Asia/Tokyo")
    names = fca.Binarizer(scaling="interordinal").fit(X).get_feature_names_out()
    assert {"late ≤ -1 days 12:00:00", "late ≥ 2 days", "day ≥ 2020-01-02"} <= set(names)


def test_long_rule_wraps_between_conditions():
    X = pd.DataFrame({f"question {j}": ["yes", "no"] for j in range(12)})
    model = fca.LazyFCAClassifier("standard", engine="sets").fit(X, ["a", "b"])
    lines = str(model.explain(X.iloc[0])).splitlines()[1:-1]
    assert len(lines) > 1
    assert all(line.endswith("= yes") and len(line) <= 100 for line in lines)


@pytest.mark.parametrize("labels", [[0, 1], [7, 3], ["a", "b"], [(0, "a"), (0, "b")]])
@pytest.mark.parametrize(
    "estimator",
    [
        vdbc.VDBC(),
        tab2img.Tab2Img(),
        fca.Binarizer(),
        fca.LazyFCAClassifier(),
        patterns.PatternClassifier(),
    ],
    ids=lambda estimator: type(estimator).__name__,
)
def test_reordered_columns_are_refused(estimator, labels):
    table = TABLE.set_axis(labels, axis=1)
    apply = getattr(estimator.fit(table, Y), "predict", None) or estimator.transform
    assert apply(table).shape[0] == len(table)
    with pytest.raises(ValueError, match=r"columns|feature names"):
        apply(table.iloc[:, ::-1])
