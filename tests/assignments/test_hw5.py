"""The references of homework 5 equal the library and SciPy."""

import numpy as np
import pytest
from scipy.signal import correlate
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from coursekit.checks.exercises.hw5 import experiment, images, layout
from coursekit.tab2img import Tab2Img


@pytest.mark.parametrize("constant", [False, True])
@pytest.mark.parametrize("seed", range(5))
def test_the_images_are_those_of_the_library(seed, constant):
    X, y, is_test = images.generate_split_input(
        np.random.default_rng(seed), 14, constant=constant
    ).values()
    pipeline = make_pipeline(StandardScaler(), Tab2Img()).fit(X[~is_test], y[~is_test])
    r = layout.compute_correlations(X[~is_test], y[~is_test])
    np.testing.assert_allclose(r, pipeline[-1].correlations_, atol=1e-12)
    image_sets = images.split_images(X, y, is_test)
    for reference_images, part in zip(image_sets, (~is_test, is_test), strict=True):
        np.testing.assert_allclose(reference_images, pipeline.transform(X[part]), atol=1e-5)
        table = images.convert_to_table(
            reference_images, layout.order_columns(r), np.array(layout.list_pixels(len(r)))
        )
        np.testing.assert_allclose(table, pipeline[0].transform(X[part]), atol=1e-12)


def test_the_convolution_is_scipys_correlation():
    input_images, kernel = experiment.generate_kernel_input(np.random.default_rng(0), 6).values()
    expected = correlate(input_images, kernel[None], mode="valid", method="direct")
    np.testing.assert_array_equal(experiment.convolve_images(input_images, kernel), expected)
