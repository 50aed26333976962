import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils import estimator_checks
from tab2img.converter import Tab2Img as ReferenceTab2Img

from coursekit import datasets
from coursekit.errors import InputError
from coursekit.tab2img import EXPECTED_FAILED_CHECKS, Tab2Img, _blocks


def generate_table(column_count, row_count=60):
    rng = np.random.default_rng(column_count)
    return rng.normal(size=(row_count, column_count)), rng.integers(0, 3, row_count)


def build_reference_images(X, y):
    r = [-2 if np.ptp(column) == 0 else np.corrcoef(column, y)[0, 1] for column in X.T]
    order = sorted(range(len(r)), key=lambda j: -round(r[j], 11))
    side = int(np.ceil(np.sqrt(len(r))))
    pixels = [p for s in range(side) for i in range(s + 1) for p in dict.fromkeys([(i, s), (s, i)])]
    images = np.zeros((len(X), side, side), np.float32)
    for j, (row, column) in zip(order, pixels, strict=False):
        images[:, row, column] = X[:, j]
    return images


@estimator_checks.parametrize_with_checks([Tab2Img(), Tab2Img(flatten=True)])
def test_scikit_learn_checks(estimator, check):
    check(estimator)


@pytest.mark.filterwarnings("ignore:X (has|does not have valid) feature names")
@pytest.mark.parametrize("name", EXPECTED_FAILED_CHECKS)
def test_listed_checks_fail_only_without_flatten(name):
    check = getattr(estimator_checks, name)
    check("Tab2Img", Tab2Img(flatten=True))
    with pytest.raises((AssertionError, ValueError)):
        check("Tab2Img", Tab2Img())


def test_layout_equals_published_figure():
    y = np.array([-1.0, 0, 1])
    X = np.column_stack([y + slant * np.array([1, -2, 1]) for slant in range(9)])
    layout = Tab2Img().fit(pd.DataFrame(X, columns=list("123456789")), y).layout()
    assert ["".join(row) for row in layout.to_numpy()] == ["125", "347", "689"]


@pytest.mark.parametrize("column_count", [1, 2, 3, 4, 5, 10, 54, 128])
def test_equals_tab2img_package(column_count):
    X, y = generate_table(column_count)
    expected = ReferenceTab2Img().fit_transform(X, y)
    np.testing.assert_array_equal(Tab2Img().fit_transform(X, y), expected, strict=True)


@pytest.mark.parametrize("convert", [np.array, np.asfortranarray, pd.DataFrame, np.ndarray.tolist])
@pytest.mark.parametrize("column_count", [7, 129, 300])
def test_wide_tables_with_constant_and_tied_columns(column_count, convert, monkeypatch):
    monkeypatch.setattr(_blocks, "_BLOCK_CELLS", 64)  # many blocks, on several threads
    monkeypatch.setattr(_blocks, "TASK_CELLS", 128)
    X, y = generate_table(column_count)
    X[:, 0], X[:, 4], X[:, 5], X[:, 6] = 0.1, -7, 3 * X[:, 2] + 1, X[:, 2]
    images = Tab2Img().fit(convert(X), pd.Series(y, index=y)).transform(convert(X))
    np.testing.assert_array_equal(images, build_reference_images(X, y), strict=True)


def test_long_dataframe_with_mixed_dtypes():
    X, y = generate_table(4, row_count=300_000)
    frame = pd.DataFrame({"a": X[:, 0], "b": X[:, 1] > y, "c": y + (X[:, 2] > 0), "d": X[:, 3]})
    frame = frame.astype({"c": "Int64", "d": "float32"})
    expected = build_reference_images(frame.to_numpy(float), y)
    np.testing.assert_array_equal(Tab2Img().fit_transform(frame, y), expected)


def test_correlations_are_accurate_with_large_offsets():
    X, y = generate_table(5)
    X = X.round(2) * 100
    expected = np.corrcoef(X.T, y)[-1, :-1]
    model = Tab2Img().fit(X.round() + 1e12, y + 1e9)
    np.testing.assert_allclose(model.correlations_, expected, atol=1e-9)


def test_text_labels_are_encoded_and_numeric_labels_kept():
    X, codes = generate_table(9)
    strings, numbers = np.array(["a", "b", "c"])[codes], np.array([2, 10, 100])[codes]
    reversed_categories = pd.Series(pd.Categorical(strings, ["c", "b", "a"]))
    for y in (
        strings,
        strings.tolist(),
        pd.Series(strings),
        reversed_categories,
        pd.DataFrame({"y": strings}),
    ):
        np.testing.assert_array_equal(
            Tab2Img().fit_transform(X, y), build_reference_images(X, codes)
        )
    for y in numbers, numbers.astype(object), pd.Series(numbers, dtype="category"):
        np.testing.assert_array_equal(
            Tab2Img().fit_transform(X, y), build_reference_images(X, numbers)
        )


@pytest.mark.parametrize("flatten", [False, True])
@pytest.mark.parametrize("order", ["correlation", "columns", "random"])
def test_inverse_transform_restores_table(order, flatten):
    wine = datasets.load("wine")
    model = Tab2Img(order=order, flatten=flatten, random_state=0)
    restored = model.inverse_transform(model.fit_transform(wine.X, wine.y))
    pd.testing.assert_frame_equal(restored, wine.X.astype(np.float32))
    assert (model.order_.tolist() == list(range(13))) == (order == "columns")


def test_output_columns_have_source_names():
    wine = datasets.load("wine")
    pixels = Tab2Img(flatten=True).set_output(transform="pandas").fit_transform(wine.X, wine.y)
    pd.testing.assert_frame_equal(pixels[list(wine.X)], wine.X.astype(np.float32))
    assert sorted(set(pixels) - set(wine.X)) == ["blank_2_3", "blank_3_2", "blank_3_3"]


def test_grid_search_works():
    wine = datasets.load("wine")
    pipeline = make_pipeline(StandardScaler(), Tab2Img(flatten=True), LogisticRegression())
    search = GridSearchCV(pipeline, {"tab2img__order": ["correlation", "columns"]}, cv=3)
    assert search.fit(wine.X, wine.y).best_score_ > 0.9


@pytest.mark.parametrize(
    ("column", "y", "pattern"),
    [
        ([1, np.nan, 3], [0, 1, 1], "1.*'b'.*NaN"),
        (pd.array([1, None, 3]), [0, 1, 1], "1.*'b'.*NaN"),
        ([1, 2, np.inf], [0, 1, 1], "2.*'b'.*inf"),
        ([1e39, 2, 3], [0, 1, 1], "0.*'b'.*float32"),
        (pd.Categorical([1, 2, 1]), [0, 1, 1], "'b'.*categorical"),
        ([1, 2, 3], [0, 1], "3.*2"),
        ([1, 2, 3], ["a", None, "b"], r"1.*\by\b"),
        ([1, 2, 3], ["a", "a", "a"], r"\by\b.*class"),
    ],
)
def test_invalid_input_is_named(column, y, pattern):
    with pytest.raises(InputError, match=pattern):
        Tab2Img().fit_transform(pd.DataFrame({"a": [1, 2, 4], "b": column}), y)


def test_invalid_order_and_image_shape_are_named():
    X, y = generate_table(5)
    with pytest.raises(InputError, match="'best'"):
        Tab2Img(order="best").fit(X, y)
    with pytest.raises(InputError, match=r"\(rows, 3, 3\)"):
        Tab2Img().fit(X, y).inverse_transform(X)


def test_the_similarity_layout_reunites_the_pixels_of_shuffled_digits():
    digits = datasets.load("digits")
    permutation = np.random.default_rng(0).permutation(64)
    X = digits.X.to_numpy()[:, permutation]
    model = Tab2Img(order="similarity").fit(X, digits.y)
    true_positions = np.column_stack(np.divmod(permutation, 8))
    were_adjacent = np.abs(true_positions[:, None] - true_positions).sum(axis=2) == 1
    touch = np.abs(model.positions_[:, None] - model.positions_).max(axis=2) == 1
    assert touch[were_adjacent].mean() > 0.5  # 0.1 for a random layout
    np.testing.assert_array_equal(model.inverse_transform(model.transform(X)), X)


@pytest.mark.parametrize("columns", [[0], [0, 1, 2, 3, 3], [0] * 6, [0, 1, 2, 3, 4, 5, 5]])
def test_the_similarity_layout_places_each_equal_or_constant_column_once(columns):
    X = np.column_stack([np.random.default_rng(0).random((9, 5)), np.ones(9)])[:, columns]
    model = Tab2Img(order="similarity").fit(X, np.arange(9))
    assert sorted(model.order_) == list(range(len(columns)))
