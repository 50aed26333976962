import json
import subprocess
import sys
import time
from contextlib import contextmanager

from nbgrader.api import Gradebook

from tests.grading.helpers import HW1, create_jupyter_environment

SERVER_OPTIONS = [
    "--allow-root",
    "--no-browser",
    "--ip=127.0.0.1",
    "--port=0",
    "--ServerApp.jpserver_extensions=jupyter_lsp=False",
    "--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate",
    "--LabApp.news_url=None",
    "--LabApp.extension_manager=readonly",
]


def get_submission_id(course, student):
    with Gradebook(course.db_url, course.course_id) as gradebook:
        return gradebook.find_submission_notebook(HW1, HW1, student).id


def get_submission_path(course, student):
    """The URL of the marking page, relative to formgrader's."""
    return f"submissions/{get_submission_id(course, student)}/"


@contextmanager
def run_server(course, directory, module, *arguments):
    """Run a command that starts a Jupyter server in the course, and yield the server's info."""
    log_path = directory / "server.log"
    with log_path.open("wb") as log:
        server = subprocess.Popen(
            [sys.executable, "-m", module, *arguments, *SERVER_OPTIONS],
            cwd=course.root,
            env=create_jupyter_environment(directory),
            stdout=log,
            stderr=log,
        )
    try:
        while not list(directory.glob("JUPYTER_RUNTIME_DIR/jpserver-*-open.html")):
            assert server.poll() is None, log_path.read_text()
            time.sleep(0.1)
        yield json.loads(next(directory.glob("JUPYTER_RUNTIME_DIR/jpserver-*.json")).read_text())
    finally:
        server.terminate()
        server.wait()
