import pytest

from tests.grading.formgrader.helpers import run_server
from tests.grading.reports.conftest import (  # noqa: F401
    browser,
    graded_course,
    open_page,
    shared_graded_course,
)


@pytest.fixture
def open_formgrader(graded_course, open_page, tmp_path):  # noqa: F811
    """Starts JupyterLab in the course. Each call logs in a new marker, and opens `path`."""
    with run_server(graded_course, tmp_path, "jupyterlab") as info:

        def open_path(path):
            page = open_page(base_url=f"{info['url']}formgrader/")
            page.goto(f"gradebook?token={info['token']}")
            page.goto(path)
            return page

        yield open_path
