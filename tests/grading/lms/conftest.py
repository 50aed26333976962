import pytest

from tests.grading.lms.helpers import CourseDriver


@pytest.fixture
def driver(tmp_path):
    return CourseDriver(tmp_path)


@pytest.fixture
def graded_driver(tmp_path):
    return CourseDriver.copy_graded_course(tmp_path)
