import pytest

from coursekit.errors import InputError
from tests.grading.helpers import HW1
from tests.grading.lms.helpers import HW2, CourseDriver, find_notes


@pytest.fixture
def driver(tmp_path):
    """Without a late policy, zoe has 95% in hw1 and 100% in hw2."""
    driver = CourseDriver.copy_graded_course(tmp_path)
    driver.add_assignment("project")
    return driver


def write_weights(driver, **weights):
    driver.write_settings("\n".join(f"assignments.{k}.weight = {v}" for k, v in weights.items()))


def test_uncollected_weight_is_named(driver):
    write_weights(driver, hw1=20, hw2=20, project=60)
    result = driver.export(course_total=True, lms_format="canvas")
    assert result.weights == {HW1: 0.2, HW2: 0.2}
    assert find_notes(result, "60%") == ["project: 60%"]
    assert result.rows[-1][-1] == "97.5"


def test_assignments_without_weights_have_equal_fractions(driver):
    write_weights(driver)
    assert find_notes(driver.export(), "33.33%") == ["project: 33.33%"]


@pytest.mark.parametrize(
    ("weights", "student", "total"),
    [
        ({}, "zoe", "97.5"),
        ({"hw1": 1, "hw2": 4}, "zoe", "99"),
        ({"hw1": 0, "hw2": 1}, "open", "0"),  # a pending mark of weight 0 does not matter
        ({"hw1": 0, "hw2": 0}, "zoe", ""),
    ],
)
def test_weighted_total(driver, weights, student, total):
    write_weights(driver, **weights)
    assert driver.export_columns("total %")[student] == [total]


def test_missing_weight_stops_the_export(driver):
    write_weights(driver, hw1=1)
    with pytest.raises(InputError, match=HW2):
        driver.export()
